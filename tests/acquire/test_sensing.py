"""The firmware's stop rules on CPython, against brute force and the host's policies."""

import random
import struct
from array import array
from itertools import groupby, product

import numpy as np
import pytest

from tests.support import ROOT
from tests.support.models import extreme_model
from tests.support.reads import planned, problem_of, with_tree
from wayside.acquire.policies import AdaptiveDualGreedy, AdaptiveGreedy, FixedOrder
from wayside.acquire.scores import Scores
from wayside.acquire.trials import on_node
from wayside.errors import WaysideError
from wayside.learn import margin
from wayside.modelfile import Classifier, load, with_sections
from wayside.twin import Twin
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import DECIDE, FEATURES, SENSORS, Energy, Ledger
from wayside_node.model import MISSING
from wayside_node.sensing import plan
from wayside_node.sensing.source import COUNTED, SENSED
from wayside_node.sensing.table import TableSource
from wayside_node.service.replay import Replay
from wayside_node.settings import Settings


def orders_of(classifier, readings, stop):
    replay = Replay(classifier.model, Ledger(), stop)
    return [replay.sense(array("i", row)) for row in readings.tolist()]


def nb_labels(classifier, readings):
    return Twin(classifier.model).nb_costs(readings).argmin(axis=1)


class Rig:
    """A source on a board that notes what is asked of it."""

    def __init__(self, classifier, row, **values):
        self.row, self.events, self.on = row, [], set()
        self.ledger, settings = Ledger(90_000), Settings(values)
        self.effort = Effort(settings)
        self.source = TableSource(self, classifier.model, self.ledger, settings, self.warn)
        self.readings = array("i", [7] * len(row))

    def warn(self, code, text):
        self.events.append(("warn", text))

    def power(self, sensor, on):
        (self.on.add if on else self.on.discard)(sensor)
        self.events.append(("on" if on else "off", sensor))

    def wait(self, duration_ms):
        self.events.append(("wait", duration_ms))

    def read(self, sensor, attribute):
        assert self.on == ({sensor} if sensor else set())
        return int(self.row[attribute])

    def sense(self):
        return self.source.sense(self.readings, self.effort)

    def spent_uj(self, use):
        return self.ledger.spent(Energy(), use).microjoules()


@pytest.mark.parametrize(("seed", "classes", "bits"), [(0, 3, 16), (1, 2, 16), (2, 5, 8)])
def test_the_exact_stop_comes_just_when_no_completion_could_change_the_label(seed, classes, bits):
    classifier, readings = planned(seed, classes, bits, costs=False)
    scores = Scores(classifier)

    def possible_labels(values, read):
        choices = ([v] if i in read else range(scores.sizes[i]) for i, v in enumerate(values))
        completions = np.array(list(product(*choices)))
        return set((scores.prior + scores.added(completions).sum(axis=1)).argmin(axis=1))

    orders = orders_of(classifier, readings[:60], "exact")
    assert min(map(len, orders)) < 7
    for values, order in zip(scores.values(readings[:60]), orders, strict=True):
        assert len(possible_labels(values, order)) == 1
        assert len(possible_labels(values, order[:-1])) > 1


def test_the_exact_stop_keeps_the_label_among_ties():
    dataset, classifier = extreme_model(12, 4, 0)
    readings = np.random.default_rng(0).choice([0, 1, MISSING], (300, 12))
    read = on_node(classifier, readings, "exact").read
    early = nb_labels(classifier, np.where(read, readings, MISSING))
    assert (early == nb_labels(classifier, readings)).all()
    assert read.mean() < 1
    assert len(dataset.classes) > len(set(early)) > 1


@pytest.mark.parametrize("costs", [False, True])
@pytest.mark.parametrize("policy", [AdaptiveGreedy, AdaptiveDualGreedy])
def test_a_whole_tree_reads_just_what_its_policy_does(policy, costs):
    classifier, readings = planned(costs=costs)
    problem, values = problem_of(classifier, readings)
    whole = (readings != MISSING).all(axis=1)
    found = orders_of(with_tree(classifier, readings, 30_000, policy), readings[whole], "exact")
    assert found == policy(problem).reads(values[whole])


def test_with_no_tree_the_node_reads_as_the_fixed_order_policy_does():
    classifier, readings = planned()
    problem, values = problem_of(classifier, readings)
    found = orders_of(with_tree(classifier, readings, 0), readings, "exact")
    assert found == FixedOrder(problem, range(7)).reads(values)


def test_leaving_a_cut_short_tree_keeps_the_label_and_wakes_no_sensor_twice():
    classifier, readings = planned()
    classifier = with_tree(classifier, readings, 20)
    for row, label in zip(readings, nb_labels(classifier, readings), strict=True):
        rig = Rig(classifier, row, stop="exact")
        assert rig.sense() == SENSED
        woken = [sensor for event, sensor in rig.events if event == "on"]
        assert len(woken) == len(set(woken))
        assert not rig.on
        assert nb_labels(classifier, np.array([rig.readings]))[0] == label


def test_the_margin_stop_follows_the_stored_thresholds():
    classifier, readings = planned(costs=False)
    scores, order = Scores(classifier), list(plan.Plan(classifier.model).order)
    costs = scores.prior + scores.added(scores.values(readings))[:, order].cumsum(axis=1)
    stored = np.array(plan.margin_thresholds(classifier.model, plan.AFTER_READS))
    taken = margin.steps_taken(margin.leads(costs), stored)
    assert orders_of(classifier, readings, "margin") == [order[:count] for count in taken]
    assert taken.mean() < on_node(classifier, readings, "exact").read.sum(axis=1).mean()


def test_reading_everything_is_charged_at_the_stated_costs():
    classifier, readings = planned()
    rig = Rig(classifier, readings[0])
    assert rig.sense() == SENSED
    assert list(rig.readings) == readings[0].tolist()
    assert sorted(ms for event, ms in rig.events if event == "wait") == [40, 500]
    assert (rig.spent_uj(SENSORS), rig.spent_uj(FEATURES)) == (150 + 750 + 10, 1860)
    assert rig.spent_uj(DECIDE) == 0


def test_deciding_is_charged():
    classifier, readings = planned()
    rig = Rig(classifier, readings[0], stop="exact")
    rig.sense()
    assert rig.spent_uj(DECIDE) > 10 * rig.source.reads > 0


@pytest.mark.parametrize("allowance_uj", [0, 19, 20, 3000, 3700, 50_000, 51_369, 51_370])
def test_an_allowance_is_never_overspent(allowance_uj):
    classifier, readings = planned()
    rig = Rig(classifier, readings[0], sensor_uj=allowance_uj)
    outcome = rig.sense()
    assert outcome == (SENSED if set(rig.readings) - {MISSING} else COUNTED)
    waiting_uj = 90 * rig.source.listened_ms
    assert rig.spent_uj(SENSORS) + rig.spent_uj(FEATURES) + waiting_uj <= allowance_uj
    assert (rig.source.reads == 7) == (allowance_uj >= 51_370)
    assert list(rig.readings).count(MISSING) >= 7 - rig.source.reads


def test_a_failing_read_leaves_the_rail_off():
    classifier, _ = planned()
    rig = Rig(classifier, ["broken"] * 6 + [0])
    with pytest.raises(ValueError, match="broken"):
        rig.sense()
    assert not rig.on


def test_the_settings_costs_regroup_the_order_by_sensor():
    classifier, readings = planned(costs=False)
    costs = {
        "version": 1,
        "awake_uw": 100_000,
        "sensors": [["even", 0, 0, 0, 1], ["odd", 0, 0, 0, 1]],
        "sensor_of": [i % 2 for i in range(7)],
        "read_uj": [1] * 7,
    }
    order = Replay(classifier.model, Ledger(), "none", costs).sense(array("i", readings[0]))
    assert len(list(groupby(attribute % 2 for attribute in order))) == 2


def test_without_thresholds_a_node_says_so_and_stops_exactly():
    _, classifier = extreme_model(12, 4, 0)
    rig = Rig(classifier, [0] * 12, stop="margin")
    rig.sense()
    assert "exact stop" in rig.events[0][1]
    assert rig.source.reads == len(orders_of(classifier, np.zeros((1, 12), int), "exact")[0])
    with pytest.raises(WaysideError, match="no thresholds"):
        Replay(classifier.model, Ledger(), "margin")


def test_an_unknown_stop_rule_is_refused():
    with pytest.raises(WaysideError, match="no stop rule 'exatc'"):
        Replay(planned()[0].model, Ledger(), "exatc")


def test_the_first_formats_sample_still_reads_as_it_did():
    classifier = load(ROOT / "tests/samples/reads-1.model")
    row = np.array([[150, -150, 0, 0, 0, 1, 2]])
    assert orders_of(classifier, row, "exact") == [[6, 5, 4, 0, 1, 2]]
    assert orders_of(classifier, row, "margin") == [[0, 1, 2, 3, 4]]


@pytest.mark.parametrize(("tag", "code"), [(b"READ", "<H"), (b"STOP", "<i")])
def test_a_newer_section_is_refused_by_name(tag, code):
    classifier, _ = planned()
    newer = Classifier(with_sections(classifier.blob, {tag: struct.pack(code, 2)}))
    with pytest.raises(WaysideError, match=f"newer Wayside.*{tag.decode()}"):
        Replay(newer.model, Ledger(), "none")


@pytest.mark.parametrize("tag", [b"COST", b"READ", b"STOP"])
def test_a_mutated_section_is_refused_or_still_keeps_the_label(tag):
    classifier, readings = planned()
    classifier, readings, rng = with_tree(classifier, readings, 60), readings[:5], random.Random(0)
    refused = 0
    for _ in range(300):
        data = bytearray(classifier.model.section(tag))
        at = rng.randrange(len(data))
        data[at : at + rng.choice([1, 1, 2, 4])] = bytes([rng.choice([0, 1, 5, 45, 57, 255])])
        mutant = Classifier(with_sections(classifier.blob, {tag: bytes(data)}))
        try:
            read = on_node(mutant, readings, "exact").read
        except WaysideError:
            refused += 1
            continue
        early = nb_labels(classifier, np.where(read, readings, MISSING))
        assert (early == nb_labels(classifier, readings)).all()
    assert 0 < refused < 300
