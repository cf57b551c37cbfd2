"""Sensing on real MicroPython and on the emulated Pico."""

import contextlib
import io
import json

import numpy as np
import pytest

from tests.support.models import extreme_model
from tests.support.reads import planned, with_tree
from tests.support.runtimes import RUNTIMES, firmware_pico, run_firmware
from wayside.acquire.costs import parse_costs
from wayside.dataset import Attribute, Dataset
from wayside.training import TrainOptions, train
from wayside_node.console.protocol import decode
from wayside_node.model import MISSING

TRACE = """
import json
from array import array
from wayside_node.energy.ledger import Ledger
from wayside_node.model import Model
from wayside_node.service.replay import Replay
from wayside_node.sensing.tally import Tally

with open("cases") as stream:
    cases = json.load(stream)
for name, stops, rows in cases:
    with open(name, "rb") as stream:
        model = Model(stream)
        for stop in stops:
            ledger = Ledger()
            replay = Replay(model, ledger, stop)
            for row in rows:
                print(replay.sense(array("i", row)))
            print([(use.joules, use.nanojoules) for use in ledger.counted + ledger.timed])
        kernels = Tally(model, ledger).kernels.NAME
    print(kernels)
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_reads_their_order_and_energy_equal_cpythons(runtime, tmp_path, monkeypatch):
    every = ["none", "exact", "margin"]
    sensors, readings = planned()
    narrow, narrow_readings = planned(2, 5, 8, costs=False)
    extreme = np.random.default_rng(0).choice([0, 1, MISSING], (3, 60))
    cases = {
        "tree": (with_tree(sensors, readings, 60), every, readings[:15]),
        "narrow": (narrow, every, narrow_readings[:15]),
        "extreme": (extreme_model(60, 5, 0)[1], ["exact"], extreme),
    }
    files = {name: classifier.blob for name, (classifier, _, _) in cases.items()}
    listed = [[name, stops, rows.tolist()] for name, (_, stops, rows) in cases.items()]
    files["cases"] = json.dumps(listed).encode()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        exec(TRACE, {})
    found = run_firmware(runtime, TRACE, files)
    assert found.count("viper") == len(cases)
    assert found.replace("viper", "plain").splitlines() == expected.getvalue().splitlines()


@pytest.mark.pico
def test_deciding_allocates_nothing_on_the_pico():
    script = """
import micropython
from wayside_node.energy.ledger import Ledger
from wayside_node.model import Model
from wayside_node.sensing.tally import Tally

def decide(tally):
    micropython.heap_lock()
    tally.start()
    for attribute in range(7):
        tally.add(attribute, 1)
        settled = tally.certain()
    tally.charge()
    micropython.heap_unlock()
    return settled

print(decide(Tally(Model(open("model", "rb")), Ledger())))
"""
    assert run_firmware("pico", script, {"model": planned()[0].blob}).strip() == "1"


@pytest.mark.pico
def test_an_unneeded_sensors_power_pin_stays_low():
    # Loud is a bus and quiet a car. In between, only the dear sensor can tell.
    rows = [(3500, 500, 0), (3500, 3500, 0), (500, 500, 1), (500, 3500, 1)] * 100
    rows += [(2000, 3500, 0), (2000, 500, 1)] * 100
    table = np.array(rows)
    attributes = (Attribute("level"), Attribute("weight"))
    dataset = Dataset("t", attributes, table[:, :2].astype(float), ("bus", "car"), table[:, 2])
    sensors = {
        "cheap": {"attributes": ["level"], "window_ms": 5},
        "dear": {"attributes": ["weight"], "window_ms": 50},
    }
    model = train(dataset, TrainOptions(method="paper", costs=parse_costs({"sensors": sensors})))
    cheap_pin, dear_pin, trigger_pin = 10, 11, 16
    settings = {
        "version": 1,
        "stop": "exact",
        "gap_ms": 100,
        "rails": {"cheap": cheap_pin, "dear": dear_pin},
        "inputs": {"level": {"pin": 26}, "weight": {"pin": 27}},
    }
    files = {
        "main.py": "from wayside_node import app\napp.main()\n",
        "model.bin": model.classifier.blob,
        "settings.json": json.dumps(settings),
    }
    with firmware_pico(files) as pico:

        def vehicle(level, weight):
            pico.run(1000)
            before = len(pico.pin_changes())
            pico.set_adc(0, level)
            pico.set_adc(1, weight)
            pico.set_pin(trigger_pin, True)
            output = pico.run(200)
            pico.set_pin(trigger_pin, False)
            lines = filter(None, map(decode, (output + pico.run(1500)).encode().splitlines()))
            (answer,) = (fields for kind, fields in lines if kind == "vehicle")
            changes = [(c.pin, c.high) for c in pico.pin_changes()[before:]]
            return answer["label"], answer["reads"], [c for c in changes if c[0] in (10, 11)]

        pico.run(20_000, until="boot")
        cheap_only = [(cheap_pin, True), (cheap_pin, False)]
        assert vehicle(3500, 500) == ("bus", 1, cheap_only)
        assert vehicle(2000, 500) == ("car", 2, [*cheap_only, (dear_pin, True), (dear_pin, False)])
