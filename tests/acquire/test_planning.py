"""Calibration, what training chooses, and `wayside acquire`."""

import csv
import json
from itertools import product

import numpy as np
import pytest

from tests.support import uci
from tests.support.models import mixed_dataset
from tests.support.reads import COSTS, planned
from wayside.acquire.costs import parse_costs
from wayside.acquire.orders import Subsets
from wayside.acquire.policies import AdaptiveGreedy, Problem
from wayside.acquire.prices import Prices
from wayside.acquire.scores import Scores
from wayside.acquire.trials import on_node
from wayside.errors import WaysideError
from wayside.learn import margin
from wayside.learn.folds import folds
from wayside.tables import load_dataset
from wayside.training import TrainOptions, train
from wayside.twin import Twin
from wayside_node.model import MISSING
from wayside_node.sensing.plan import Plan


def changed_share(classifier, readings, read):
    twin = Twin(classifier.model)
    early = twin.nb_costs(np.where(read, readings, MISSING)).argmin(axis=1)
    return np.mean(early != twin.nb_costs(readings).argmin(axis=1))


@pytest.mark.parametrize("seed", range(10))
def test_calibration_finds_the_lowest_safe_threshold_as_a_full_search_does(seed):
    random = np.random.default_rng(seed)
    leads = random.integers(0, 40, (60, 5))
    agrees = random.random(leads.shape) < 0.5 + leads / 80
    agrees[:, -1] = True

    def disagreement(threshold):
        taken = margin.steps_taken(leads, np.array([threshold]))
        return np.mean(~agrees[np.arange(60), taken - 1])

    wanted = seed / 50
    unsafe = [threshold for threshold in range(1, 42) if disagreement(threshold) > wanted]
    level = margin.calibrate(leads, agrees, wanted)
    assert margin.thresholds(level, np.ones(1))[0] == max(unsafe, default=0) + 1


@pytest.mark.parametrize("wanted", [0.01, 0.08])
def test_new_rows_disagree_about_as_often_as_was_asked(wanted):
    dataset = mixed_dataset(rows=6000, numeric=10)
    past, new = dataset.take(np.arange(3000)), dataset.take(np.arange(3000, 6000))
    classifier = train(past, TrainOptions(method="paper", disagreement=wanted)).classifier
    readings = classifier.readings_of(new)
    found = changed_share(classifier, readings, on_node(classifier, readings, "margin").read)
    assert wanted * 0.4 < found < wanted * 1.6


def test_an_impossible_disagreement_is_refused():
    with pytest.raises(WaysideError, match="one in a hundred"):
        train(mixed_dataset(), TrainOptions(method="paper", disagreement=5))


def test_training_keeps_a_tree_only_if_it_is_cheaper_and_there_is_room():
    dataset, sheet = mixed_dataset(classes=4), parse_costs({"read_uj": 50_000})
    options = {"method": "paper", "costs": sheet}
    adaptive = train(dataset, TrainOptions(**options)).classifier
    tree_bytes = 2 * len(Plan(adaptive.model).tree)
    assert tree_bytes

    cap = len(adaptive.blob) - tree_bytes // 2
    assert len(train(dataset, TrainOptions(**options, max_bytes=cap)).classifier.blob) <= cap


@pytest.mark.parametrize(("read_uj", "futile"), [(1, True), (50_000, False)])
def test_training_says_when_deciding_costs_more_than_the_exact_stop_saves(read_uj, futile):
    options = TrainOptions(method="paper", costs=parse_costs({"read_uj": read_uj}))
    notes = train(mixed_dataset(classes=4), options).notes
    assert any("saves nothing" in note for note in notes) == futile


def test_a_vote_is_proved_only_when_no_completion_could_change_it():
    classifier, readings = planned(costs=False)
    scores, spodes = Scores(classifier), [0, 1]
    values = scores.values(readings[:40])
    problem = Problem(scores.vote(spodes), scores.frequencies(values), [1] * 7)
    orders = AdaptiveGreedy(problem).reads(values, [classifier.model.parents[s] for s in spodes])
    assert min(map(len, orders)) < 7
    for row, order in zip(values, orders, strict=True):
        choices = ([v] if i in order else range(scores.sizes[i]) for i, v in enumerate(row))
        assert len(set(scores.voted(spodes, np.array(list(product(*choices)))))) == 1


@pytest.mark.parametrize("budget", [0, 2, 5])
def test_the_fixed_subset_is_affordable_and_near_the_best_of_all(budget):
    classifier, readings = planned(costs=False)
    scores, y, prices = Scores(classifier), mixed_dataset().y, Prices([1, 2, 1, 3, 1, 1, 2])
    values = scores.values(readings)

    def accuracy(read):
        return np.mean((scores.prior + scores.added(values)[:, read].sum(axis=1)).argmin(1) == y)

    every = np.array(list(product([False, True], repeat=7)))
    chosen = Subsets(scores, values, y, prices).best(budget)
    assert prices.total(chosen[None])[0] <= budget
    assert accuracy(chosen) >= max(map(accuracy, every[prices.total(every) <= budget])) - 0.02


def test_the_exact_stop_keeps_every_label_of_real_tables(data):
    for name, dataset in uci.datasets(["colic", "labor", "soybean", "vote"]):
        classifier = train(dataset, TrainOptions(method="paper", max_bytes=None)).classifier
        readings = classifier.readings_of(dataset)
        read = on_node(classifier, readings, "exact").read
        assert changed_share(classifier, readings, read) == 0, name


def test_street_frames_save_what_the_docs_say(data):
    unused = ["freesound_id", "licence", "second"]
    dataset = load_dataset(data / "vehicles/street_frames.csv", None, unused, "recordist")
    figures = []
    for rows, held in folds(dataset, 3):
        classifier = train(dataset.take(rows), TrainOptions("paper", None)).classifier
        readings = classifier.readings_of(dataset.take(held))
        exact = on_node(classifier, readings[:500], "exact").read
        early = on_node(classifier, readings, "margin").read
        figures.append([exact.mean(), early.mean(), changed_share(classifier, readings, early)])
    exact_share, margin_share, disagreement = np.mean(figures, axis=0)
    assert exact_share <= 0.70
    assert margin_share <= 0.45
    assert disagreement <= 0.015


@pytest.fixture
def files(tmp_path):
    dataset = mixed_dataset()
    with (tmp_path / "t.csv").open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow([*(attribute.name for attribute in dataset.attributes), "label"])
        for row, label in zip(dataset.x, dataset.y, strict=True):
            cells = zip(dataset.attributes, row, strict=True)
            texts = ["" if v != v else a.levels[int(v)] if a.levels else v for a, v in cells]
            writer.writerow([*texts, dataset.classes[label]])
    planned()[0].save(tmp_path / "model")
    return tmp_path / "model", tmp_path / "t.csv"


def test_acquire_shows_every_policy(wayside, files):
    ran = wayside("acquire", *files, "--costs", COSTS, "--json")
    found = {(o["stop"], o["policy"]): o for o in json.loads(ran.out)["outcomes"]}
    assert {"node", "cheapest first", "AG", "ADG"} <= {p for stop, p in found if stop == "exact"}
    assert found["none", "node"]["cost_uj"] == 51_370
    for (stop, policy), outcome in found.items():
        assert outcome["agreement"] == 1 or stop == "margin"
        assert (outcome["deciding_uj"] > 0) == (policy == "node" and stop != "none")
        assert 0.5 < outcome["accuracy"] <= 1
    assert found["margin", "node"]["saved"] > found["exact", "node"]["saved"] > 0
    assert 0 < found["vote", "AG"]["reads"] < 7


def test_acquire_without_labels_leaves_accuracy_out(wayside, files):
    model, table = files
    table.write_text(table.read_text().replace("label", "note", 1))
    ran = wayside("acquire", model, table, "--rows", 20, "--voters", 0)
    assert (ran.status, "accuracy is left out" in ran.err) == (0, True)
    assert ran.out.splitlines()[1].split()[:3] == ["none", "node", "51,370"]
    assert "vote" not in ran.out
