import json
from dataclasses import replace

import numpy as np
import pytest

from tests.support import ROOT
from tests.support.models import mixed_dataset
from wayside.errors import WaysideError
from wayside.learn.fit import fit
from wayside.learn.folds import folds
from wayside.learn.schedulers import refine_pool
from wayside.study import StudyOptions, compare, experiment
from wayside.tables import load_dataset


@pytest.fixture
def tables(tmp_path):
    """Three tables. The last has its class first, and markup in its name."""
    paths = [tmp_path / name for name in ("a.csv", "b.csv", "c&lt;.csv")]
    for seed, path in enumerate(paths):
        dataset = mixed_dataset(seed, rows=150, missing=0)
        columns, names = (
            [*dataset.x.T, dataset.y],
            [a.name for a in dataset.attributes] + ["label"],
        )
        if seed == 2:
            columns, names = columns[::-1], ["kind", *names[-2::-1]]
        np.savetxt(path, np.transpose(columns), "%g", ",", header=",".join(names), comments="")
    return [*paths, "--target", "kind", "--folds", "3", "--steps", "20,100"]


def test_curves_are_those_of_refining_each_fold_and_stopping():
    dataset = mixed_dataset()
    study = compare([dataset], StudyOptions(("rr", "hybrid"), (33, 150), folds=4))
    for place, scheduler in enumerate(study.schedulers):
        for steps in (0, 33, 150, None):
            shares = np.empty((len(dataset), 3))
            for train, test in folds(dataset, 4):
                ensemble = fit(dataset.take(train), "paper")
                shares[test] = refine_pool(
                    ensemble, dataset.x[test], scheduler, steps
                ).probabilities
            at = place, -1 if steps is None else study.steps.index(steps)
            assert study.tables[0].error[at] == np.mean(shares.argmax(axis=1) != dataset.y)
            rmse = np.sqrt(np.mean((shares - np.eye(3)[dataset.y]) ** 2))
            assert study.tables[0].rmse[at] == pytest.approx(rmse)


@pytest.mark.parametrize("method", ["paper", "tuned"])
def test_integers_follow_floats_closely_but_are_not_floats(method):
    options = StudyOptions(method=method, by_worth=True, folds=3)
    floats, integers = (
        compare([mixed_dataset()], replace(options, integers=i)).curves("rmse")
        for i in (False, True)
    )
    assert 0 < np.abs(floats - integers).max() < 0.003


def test_ordering_and_doubt_win_most_of_the_gain_early(data):
    chess = [load_dataset(data / "uci/kr-vs-kp.arff")]
    options = StudyOptions(("fcfs", "mmif", "doubt"), integers=True, folds=3)
    fcfs, mmif, _ = compare(chess, options).gain_won()[:, 1]
    _, _, doubt = compare(chess, replace(options, by_worth=True)).gain_won()[:, 1]
    assert fcfs < 0.2 < mmif < doubt
    assert doubt > 0.82


def test_the_terminal_the_json_and_the_page_tell_the_same(wayside, tables, tmp_path):
    ran = wayside("compare", *tables, "--report", tmp_path / "study.html")
    found = json.loads(wayside("compare", *tables, "--json").out)
    assert ran.status == 0
    assert [table["name"] for table in found["tables"]] == ["a.csv", "b.csv", "c&lt;.csv"]
    first, page = found["standings"][0], (tmp_path / "study.html").read_text(encoding="utf-8")
    assert sum(first["mean_rank"].values()) == pytest.approx(8 * 9 / 2)
    record = "{wins}/{losses}/{ties}".format(**first["records"]["mmif"]["fcfs"])
    for text in (f"{first['mean']['mmif']:.2%}", f"F = {first['friedman']['f']:.2f}", record):
        assert text in ran.out
        assert text in page
    assert page.count("<img") == 4
    assert "c&amp;lt;.csv" in page


def test_json_keeps_every_key_of_version_1(wayside, tables):
    def keys(value, path=""):
        if isinstance(value, dict):
            return {path}.union(*(keys(item, f"{path}.{key}") for key, item in value.items()))
        return keys(value[0], path) if isinstance(value, list) else {path}

    sample = json.loads((ROOT / "tests/samples/compare-v1.json").read_text())
    found = json.loads(wayside("compare", *tables, "--schedulers", "rr,mmif", "--json").out)
    assert found["version"] == sample["version"]
    assert keys(found) >= keys(sample)


def test_one_table_has_curves_but_no_tests(wayside, tables, tmp_path):
    ran = wayside("compare", tables[0], "--report", tmp_path / "study.html")
    assert "After 20,000 steps" in ran.out
    assert "Friedman" not in ran.out + (tmp_path / "study.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--schedulers", "mmif,hybird"], "Did you mean 'hybrid'"),
        (["--schedulers", "rr,rr"], "only once"),
        (["--schedulers", "hybrid-overlap", "--integers"], "only in floats"),
        (["--steps", "many"], "whole numbers"),
        (["--steps", "-1"], "from 0 to"),
        (["--ignore", "nothing"], "None of the tables has a column 'nothing'"),
        (["--folds", "1"], "at least 2 folds"),
    ],
)
def test_bad_options_are_named(wayside, tables, arguments, message):
    ran = wayside("compare", *tables, *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


def test_a_pool_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(experiment, "MAX_POOL_CELLS", 500)
    with pytest.raises(WaysideError, match="a pool of 30 rows has 720 estimates"):
        compare([mixed_dataset()])
