"""train, inspect, classify and evaluate, as a user runs them."""

import csv
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from tests.support.models import mixed_dataset
from tests.support.runtimes import RUNTIMES, require
from wayside.learn import reference
from wayside.modelfile import load
from wayside.training import DataOptions, TrainOptions, load_data, train, trained_rows

ODD_CLASSES = ["=cmd|' /C calc'!A0", 'лёгкий, "малый"', "[red]\x1b[31m<b>"]


def write_table(path, classes=("bus", "car", "tram"), rows=240):
    dataset = mixed_dataset(rows=rows, nominal=1)
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.writer(stream)
        writer.writerow([*(attribute.name for attribute in dataset.attributes), "day", "label"])
        for row, (x, y) in enumerate(zip(dataset.x, dataset.y, strict=True)):
            cells = ["" if np.isnan(value) else value for value in x]
            level = cells[-1] and dataset.attributes[-1].levels[int(x[-1])]
            writer.writerow([*cells[:-1], level, f"day {row // 20}", classes[y]])
    return path


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "road.csv")


@pytest.fixture
def model(wayside, table):
    path = table.with_suffix(".wsm")
    assert wayside("train", table, "-o", path, "--group", "day", "--method", "paper").status == 0
    return path


def rows_of(ran):
    assert ran.status == 0, ran.err
    return list(csv.DictReader(io.StringIO(ran.out)))


def test_by_default_every_attribute_is_read_and_every_spode_runs(wayside, model, table):
    answers = rows_of(wayside("classify", model, table))
    given = list(csv.DictReader(table.open()))
    assert list(answers[0]) == ["row", "label", "spodes", "reads", "p_bus", "p_car", "p_tram"]
    assert [int(answer["row"]) for answer in answers] == list(range(1, 241))
    for answer, row in zip(answers, given, strict=True):
        assert (int(answer["reads"]), int(answer["spodes"])) == (
            5,
            5 - list(row.values()).count(""),
        )
        assert sum(float(answer[f"p_{c}"]) for c in ("bus", "car", "tram")) == pytest.approx(
            1, 1e-3
        )
    assert (
        np.mean([a["label"] == row["label"] for a, row in zip(answers, given, strict=True)]) > 0.6
    )


def test_a_row_with_no_values_is_answered_with_a_warning(wayside, model, table):
    header, *rows = table.read_text().splitlines()
    table.write_text("\n".join([header, "-,-,-,-,?,,", *rows]))
    ran = wayside("classify", model, table)
    assert rows_of(ran)[0]["spodes"] == "0"
    assert "road.csv, row 1: no attribute has a value" in ran.err


def test_steps_and_allowances_are_for_each_pool(wayside, model, table):
    def spodes_by_pool(*options):
        answers = rows_of(wayside("classify", model, table, "--pool", 10, *options))
        return set(np.reshape([int(answer["spodes"]) for answer in answers], (-1, 10)).sum(axis=1))

    assert spodes_by_pool("--steps", 7) == {7}
    assert spodes_by_pool("--steps", 0) == {0}
    prices = json.loads(wayside("inspect", model, "--json").out)
    allowance_uj = int(10 * prices["nb_uj"] + 12 * prices["step_uj"])
    (steps,) = spodes_by_pool("--allowance-uj", allowance_uj)
    assert steps == (allowance_uj - 10 * prices["nb_uj"]) // prices["step_uj"]


@pytest.mark.parametrize("runtime", ["cpython", *RUNTIMES])
def test_runtimes_print_the_same_text(wayside, model, tmp_path, runtime):
    if runtime != "cpython":
        require(runtime)
    few = write_table(tmp_path / "few.csv", rows=21)
    command = "classify", model, few, "--steps", 9, "--scheduler", "hybrid", "--stop", "exact"
    assert rows_of(wayside(*command, "--runtime", runtime)) == rows_of(wayside(*command))


def test_the_float_runtime_is_close_but_not_the_same(wayside, model, table):
    integers, floats = (
        np.array([float(row["p_bus"]) for row in rows_of(wayside("classify", model, table, *how))])
        for how in ((), ("--runtime", "float"))
    )
    assert 0 < np.abs(integers - floats).max() < 0.001


@pytest.mark.parametrize("method", ["paper", "tuned"])
@pytest.mark.parametrize("max_bytes", [1500, 2500])
def test_the_cap_holds_for_the_whole_file_and_train_says_what_went(
    wayside, tmp_path, method, max_bytes
):
    table, model = write_table(tmp_path / "road.csv", rows=3000), tmp_path / "road.wsm"
    options = "--ignore", "day", "--method", method, "--max-bytes", max_bytes
    ran = wayside("train", table, "-o", model, *options)
    assert ran.status == 0
    assert model.stat().st_size <= max_bytes
    assert "SPODE" in ran.err


def test_evaluate_agrees_with_scikit_learns_metrics(wayside, table):
    found = json.loads(wayside("evaluate", table, "--group", "day", "--folds", 3, "--json").out)
    truth, labels = np.repeat(
        np.indices((3, 3)).reshape(2, 9), np.ravel(found["confusion"]), axis=1
    )
    assert len(truth) == 240
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, labels))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, labels)
    )
    assert found["agreement"] > 0.99
    assert 0.2 < found["rmse"] < (2 / 9) ** 0.5  # better than guessing
    assert "Balanced accuracy" in wayside("evaluate", table, "--ignore", "day", "--folds", 2).out


def test_held_out_groups_are_found_again_from_the_model(table):
    read_as = DataOptions(group="day")
    dataset = load_data(table, read_as)
    trained = train(dataset, TrainOptions("paper", holdout=0.25), read_as)
    used = trained_rows(trained.classifier, dataset)
    assert np.unique(np.flatnonzero(~used) // 20).tolist() == [
        0,
        1,
        5,
    ]  # stored models rely on these
    assert (
        trained.ensemble.bin_rows[: trained.ensemble.bins[0]].sum()
        == np.isfinite(dataset.x[used, 0]).sum()
    )
    assert trained_rows(trained.classifier, dataset.take(np.arange(239))) is None


def test_odd_class_names_stay_text(wayside, tmp_path):
    table, model = write_table(tmp_path / "odd.csv", ODD_CLASSES), tmp_path / "odd.wsm"
    outputs = [wayside("train", table, "-o", model, "--ignore", "day")]
    assert sorted(load(model).classes) == sorted(ODD_CLASSES)
    outputs += [
        wayside("inspect", model),
        wayside("evaluate", table, "--ignore", "day", "--folds", 2),
    ]
    outputs += [wayside("classify", model, table)]
    assert not any(ran.status or "\x1b" in ran.out + ran.err for ran in outputs)
    labels = {row["label"] for row in rows_of(outputs[-1])}
    assert labels == {"'=cmd|' /C calc'!A0", 'лёгкий, "малый"', "[red]\\x1b[31m<b>"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify {model} {table} --scheduler mimf", "Did you mean 'mmif'?"),
        ("classify {model} {table} --pool 0", "--pool 0: choose from 1"),
        ("classify {model} {table} --steps -1", "--steps -1"),
        ("classify {model} {table} --runtime piko", "Did you mean 'pico'?"),
        ("classify {model} {table} --allowance-uj 1", "does not pay for naive Bayes"),
        ("classify {table} {model}", "road.csv: not a Wayside model"),
        ("inspect {model}.gone", "road.wsm.gone: cannot be read"),
        ("train {table} -o {table}", "road.csv: is an input too"),
        ("train {table} -o {model} --max-bytes lots", "--max-bytes lots"),
        ("train {table} -o {model} --max-bytes 100", "--max-bytes"),
        ("train {table} -o {model} --entry-bits 12", "8 or 16"),
        ("train {table} -o {model} --holdout 1.5", "--holdout 1.5"),
        ("train {table} -o {model} --method best", "no method 'best'"),
        ("train {table} -o {table}/x.wsm", "cannot be written"),
        ("evaluate {table} --folds 1", "at least 2 folds"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(wayside, model, table, arguments, message):
    before = model.read_bytes(), table.read_bytes()
    ran = wayside(*(word.format(model=model, table=table) for word in arguments.split()))
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert (model.read_bytes(), table.read_bytes()) == before


def test_help_loads_no_numeric_library():
    script = (
        "import sys; from wayside import cli; cli.run(['--help']); cli.run(['train', '--help'])\n"
        "print({'numpy', 'scipy', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "classify" in ran.stdout
    assert ran.stdout.endswith("set()\n")


def test_a_closed_pipe_ends_quietly(model, tmp_path):
    header, *rows = write_table(tmp_path / "short.csv").read_text().splitlines()
    table = tmp_path / "long.csv"
    table.write_text("\n".join([header, *rows * 80]))  # far more than a pipe holds
    command = [sys.executable, "-m", "wayside", "classify", model, table]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"row,label")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_ctrl_c_ends_quietly_and_keeps_the_old_model(wayside, model, table, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = model.read_bytes()
    monkeypatch.setattr("os.fsync", interrupt)
    ran = wayside("train", table, "-o", model, "--ignore", "day")
    assert ran.status == 130
    assert model.read_bytes() == before
    assert sorted(path.name for path in model.parent.iterdir()) == ["road.csv", "road.wsm"]


def test_agreement_counts_the_labels_that_differ_from_float64s(wayside, table, monkeypatch):
    exact = reference.probabilities

    def with_one_in_four_changed(*arguments):
        shares = exact(*arguments)
        shares[::4] = np.roll(shares[::4], 1, axis=1)
        return shares

    monkeypatch.setattr(
        "wayside.evaluation.reference", SimpleNamespace(probabilities=with_one_in_four_changed)
    )
    found = json.loads(wayside("evaluate", table, "--group", "day", "--folds", 3, "--json").out)
    assert found["agreement"] == pytest.approx(0.75, abs=0.02)
