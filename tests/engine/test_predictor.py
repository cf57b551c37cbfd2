"""The stand-alone classifier, as `wayside export` writes it, against the NumPy twin."""

import json
import subprocess
import sys
from array import array

import numpy as np
import pytest

from tests.support import ROOT, files_in
from tests.support.models import extreme_model, mixed_dataset, paper_model
from tests.support.package import package_json
from tests.support.runtimes import require
from wayside.device.build import architecture
from wayside.device.library import library_files, library_sources
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, load, with_sections
from wayside.twin import Twin
from wayside_node.energy.ledger import SPODES, Ledger
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import MAX_READING, MISSING, Model
from wayside_node.predict import Predictor
from wayside_node.service.engine_bench import sample_rows
from wayside_sim.runtimes import mpy_flags, run_script

SCRIPT = """
import json, os, sys
from array import array
from wayside_node.predict import Predictor

def refusal(call, *arguments):
    try:
        call(*arguments)
    except ValueError as error:
        return str(error)

def quietly(label, readings):
    if sys.implementation.name != "micropython":
        return label(readings)
    import micropython
    micropython.heap_lock()
    found = label(readings)
    micropython.heap_unlock()
    return found

def answers(predictor, row):
    readings = predictor.readings(row)
    named = dict(zip(predictor.attribute_names(), row))
    shares = [round(16384 * p) for p in predictor.probabilities(named)]
    budgets = predictor.predict(tuple(row), 0), predictor.predict(row, within_us=0)
    label = quietly(predictor.label, readings)
    return list(readings), label, budgets, predictor.predict(row), shares

before = sorted(os.listdir())
found = {}
for name, rows in json.load(open("rows.json")).items():
    predictor = Predictor(name)
    found[name] = [answers(predictor, row) for row in rows]

predictor = Predictor("three.wsm", 2, "vrpcl")
good = predictor.readings([1, 2.5, None, float("nan"), "low", "unheard of", None])
wrong = [array(kind, [1] * 7) for kind in "fhdbq"]
wrong += [good[1:], list(good), bytes(28), None, 7, 1.5]
calls = predictor.label, predictor.pool.admit
found["kinds"] = [refusal(call, x) for x in wrong for call in calls]
found["odd"] = list(good), list(predictor.readings([1e30, -1e30, float("inf"), -0.0, 0, 0, 0]))
found["halves"] = list(predictor.readings([0.125, -0.125, 0.375, 1e-30, 0, 0, 0]))
found["text"] = refusal(predictor.predict, [1, None, "3", 4, "low", "low", "low"])
predictor.pool.admit(good)
found["steps"] = predictor.pool.refine(2), predictor.pool.refine(within_us=0)
found["touched"] = sorted(os.listdir()) != before
print(json.dumps(found))
"""


def in_units(classifier, x):
    def cell(value, attribute):
        if np.isnan(value):
            return None
        return attribute.levels[int(value)] if attribute.levels else value

    return [list(map(cell, row, classifier.attributes)) for row in x.tolist()]


def case(dataset, classifier, rows=6):
    return classifier, dataset.columns_for(classifier.attributes)[:rows]


@pytest.fixture(scope="module")
def cases():
    found = {}
    shapes = {"two": (2, 16), "three": (3, 16), "four": (4, 16), "five": (5, 16), "bytes": (3, 8)}
    for name, (classes, bits) in shapes.items():
        dataset = mixed_dataset(classes=classes)
        found[f"{name}.wsm"] = case(dataset, paper_model(dataset, bits)[1])
    sharpness = np.linspace(1, 4095, 8).astype("<u2").tobytes()
    calibrated = with_sections(found["four.wsm"][0].blob, {b"CALB": sharpness}, required=False)
    found["four.wsm"] = Classifier(calibrated), found["four.wsm"][1]
    found["overflowing.wsm"] = case(*extreme_model(24, 4, 3), rows=3)
    released = load(ROOT / "tests/samples/model-v1.wsm")
    readings = np.array(list(sample_rows(released.model, 4)), float)
    found["released.wsm"] = released, readings / 10.0 ** np.array(released.model.scales)
    return found


def expected(classifier, x):
    twin, readings = Twin(classifier.model), classifier.readings(x)
    costs, spodes = twin.answer(readings)
    names, shares = classifier.classes, twin.probabilities(costs, spodes).tolist()
    nb = twin.nb_costs(readings).argmin(axis=1).tolist()
    return [
        [row, first, [names[first]] * 2, names[last], share]
        for row, first, last, share in zip(
            readings.tolist(), nb, costs.argmin(axis=1), shares, strict=True
        )
    ]


def on_cpython(script, files, folder):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("runtime", "arch"),
    [
        ("cpython", None),
        pytest.param("micropython", "any", marks=pytest.mark.micropython),
        pytest.param("micropython", None, marks=pytest.mark.micropython),
        pytest.param("pico", None, marks=pytest.mark.pico),
    ],
)
def test_every_runtime_gives_the_twins_answers(cases, runtime, arch, tmp_path):
    rows = {name: in_units(*one) for name, one in cases.items()}
    files = {name: one[0].blob for name, one in cases.items()}
    files["rows.json"] = json.dumps(rows).encode()
    if runtime == "cpython":
        found = json.loads(on_cpython(SCRIPT, files, tmp_path))
    else:
        require(runtime)
        files |= library_files(arch or architecture(mpy_flags(runtime)))
        found = json.loads(run_script(runtime, SCRIPT, files))
    for name, one in cases.items():
        assert found[name] == expected(*one), name
    assert all('array("i")' in (text or "") for text in found["kinds"]), found["kinds"]
    low = cases["three.wsm"][0].attributes[4].levels.index("low")
    assert found["odd"] == [
        [100, 250, MISSING, MISSING, low, MISSING, MISSING],
        [MAX_READING, -MAX_READING, MAX_READING, 0, MISSING, MISSING, MISSING],
    ]
    assert found["halves"][:4] == [12, -13, 37, 0]
    assert found["text"].startswith("n2 is not a number. Pass a dictionary or a list of 7 values")
    assert (found["steps"], found["touched"]) == ([2, 0], False)


@pytest.fixture
def saved(cases, tmp_path):
    cases["three.wsm"][0].save(tmp_path / "three.wsm")
    return tmp_path / "three.wsm"


ROW = {"n0": 1.0, "n1": -2, "n2": None, "n3": 0.5, "k0": "low", "k1": "mid", "k2": "high"}


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({**ROW, "n4": 1}, "there are other names"),
        ({key.upper(): value for key, value in ROW.items()}, "there is no n0"),
        ({**ROW, "n1": [2]}, "n1 is not a number"),
        ({**ROW, "n3": 10**400}, "n3 is not a number"),
        *[(odd, "wrong length or type") for odd in ([1] * 6, [1] * 8, "1234567", None, 3.5, [])],
    ],
)
def test_wrong_values_are_told_what_to_pass(saved, values, why):
    with pytest.raises(WaysideError, match=f"^{why}. Pass .* n0, n1, n2, n3, k0, k1, k2.$"):
        Predictor(saved).predict(values)


def test_a_missing_or_wrong_file_is_named(tmp_path):
    with pytest.raises(WaysideError, match=r"none\.wsm: cannot be opened"):
        Predictor(tmp_path / "none.wsm")
    with pytest.raises(WaysideError, match=r"busy-road\.csv: not a Wayside model"):
        Predictor(ROOT / "models/busy-road.csv")


def test_four_byte_integers_of_any_container_are_readings(saved):
    predictor = Predictor(saved, 1)
    readings = predictor.readings(ROW)
    assert isinstance(readings, array)
    predictor.pool.admit(np.array(readings, np.int32))
    assert predictor.pool.nb_label(0) == predictor.label(readings)


@pytest.mark.parametrize("paged", [False, True])
def test_a_budget_of_steps_gives_the_twins_answer_at_that_step(cases, saved, monkeypatch, paged):
    if paged:
        monkeypatch.setattr(Model.__init__, "__defaults__", ("model", 0))
    classifier, x = cases["three.wsm"]
    twin, predictor = Twin(classifier.model), Predictor(saved)
    history = twin.history(classifier.readings(x))
    for row, values in enumerate(in_units(classifier, x)):
        for steps in range(history.spodes[row] + 1):
            shares = twin.probabilities(history.costs[row, steps][None], np.array([steps]))
            assert predictor.probabilities(values, steps) == (shares[0] / 16384).tolist()


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_pool_shares_steps_alike_with_a_ledger_or_none(cases, saved, scheduler):
    ledger, shared = Ledger(), []
    for predictor in Predictor(saved, 6, scheduler), Predictor(saved, 6, scheduler, ledger):
        for values in in_units(*cases["three.wsm"]):
            predictor.pool.admit(predictor.readings(values))
            predictor.predict(values)  # which leaves the pool alone
        assert predictor.pool.refine(11) == 11
        shared.append([predictor.pool.spodes(slot) for slot in range(6)])
    assert shared[0] == shared[1]
    assert ledger.counted[SPODES].nanojoules == 11 * predictor.pool.step_nj > 0


DEADLINES = """
import time
predictor = Predictor("deep.wsm")
row = ["yes"] * 24
def took_us(**budget):
    started = time.ticks_us()
    predictor.predict(row, **budget)
    return time.ticks_diff(time.ticks_us(), started)
least, whole = took_us(steps=0), took_us()
print(whole - least, took_us(within_us=(least + whole) // 2) - (least + whole) // 2)
"""


@pytest.mark.pico
def test_an_export_runs_the_example_and_keeps_a_deadline(wayside, tmp_path):
    require("pico")
    for arch in ("any", "armv6m"):
        ran = wayside("export", ROOT / "models/busy-road.wsm", "-o", tmp_path, "--arch", arch)
        assert ran.status == 0
    files = files_in(tmp_path)
    assert sorted(files) == sorted(["busy-road.wsm", *library_files()])
    example = (ROOT / "examples/own_program/main.py").read_text()
    files["deep.wsm"] = extreme_model(24, 40, 24)[1].blob  # too large for RAM
    *lines, times = run_script("pico", example + DEADLINES, files).splitlines()
    assert sorted(lines) == sorted(on_cpython(example, {}, tmp_path).splitlines())
    assert lines.index("tick 0") < max(i for i, line in enumerate(lines) if "together" in line)
    steps_us, late_us = map(int, times.split())
    assert -steps_us / 4 < late_us < steps_us / 10


def test_export_refuses_an_unknown_processor(wayside, tmp_path):
    ran = wayside("export", ROOT / "models/busy-road.wsm", "-o", tmp_path, "--arch", "xtensawn")
    assert (ran.status, list(tmp_path.iterdir())) == (2, [])
    assert "xtensawin" in ran.err


@pytest.mark.pico
def test_the_mip_package_is_enough():
    require("pico")
    listed = (ROOT / "predict.json").read_text(encoding="utf-8")
    assert listed == package_json(library_sources), "Run: python -m tests.support.package"
    files = {
        f"lib/{to}": (ROOT / source).read_bytes() for to, source in json.loads(listed)["urls"]
    }
    files["m"] = (ROOT / "models/busy-road.wsm").read_bytes()
    script = "from wayside_node.predict import Predictor\nprint(Predictor('m').predict([50] * 8))"
    on_host = Predictor(ROOT / "models/busy-road.wsm").predict([50] * 8)
    assert run_script("pico", script, files).split() == [on_host]
