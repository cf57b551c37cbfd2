"""The integer schedulers against their rules, stated again in plain floats."""

import io
import itertools
import math
import statistics
from array import array

import numpy as np
import pytest

from tests.support.models import mixed_dataset, paper_model
from wayside.answering import PoolOptions, classify
from wayside.twin import Twin, scheduler_keys
from wayside_node.energy.ledger import Ledger
from wayside_node.engine import workspace
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import Model


def normalised(values):
    return [value / sum(values) for value in values]


def priority(name, joints):
    """Least goes first. `joints` are those of naive Bayes and of the SPODEs run so far."""
    done = len(joints) - 1
    answer = normalised([sum(column) for column in zip(*joints, strict=True)])
    first, second = sorted(range(len(answer)), key=lambda c: -answer[c])[:2]
    margin = answer[first] - answer[second]
    posteriors = [normalised(joint) for joint in joints]
    sigmas = [statistics.pstdev(column) for column in zip(*posteriors, strict=True)]
    if name in ("vrpcl", "vaoacl", "skld", "hybrid") and not done:
        return -1000 + (margin if name == "hybrid" else 0)
    distances = [
        sum((a - b) * math.log2(a / b) for a, b in zip(p, q, strict=True))
        for p, q in itertools.combinations(posteriors, 2)
    ]
    return {
        "fcfs": lambda: 0,
        "rr": lambda: done,
        "mmif": lambda: margin,
        "vrpcl": lambda: -sigmas[first],
        "vaoacl": lambda: -statistics.mean(sigmas),
        "skld": lambda: -statistics.mean(distances),
        "hybrid": lambda: min(margin / (sigmas[first] + sigmas[second] + 1e-12), 128),
        "doubt": lambda: math.log2(answer[first] / answer[second]) * (done + 1),
    }[name]()


def filled(classifier, readings, scheduler):
    pool = Pool(classifier.model, Ledger(), len(readings), scheduler)
    pool.trace = []
    for row in readings.tolist():
        pool.admit(array("i", row))
    return pool


@pytest.mark.parametrize("name", SCHEDULERS)
@pytest.mark.parametrize("classes", [2, 4])
def test_every_step_goes_where_the_float_rule_sends_it(name, classes):
    dataset = mixed_dataset(seed=classes, classes=classes)
    _, classifier = paper_model(dataset)
    readings = classifier.readings_of(dataset)
    gaps = np.diff(np.sort(Twin(classifier.model).nb_costs(readings))[:, :2])[:, 0]
    readings = readings[np.sort(np.argsort(gaps)[[*range(0, 96, 8), 150, 290]])]  # two are sure
    history = Twin(classifier.model).history(readings)
    joints = np.exp2(-history.alone / workspace.BIT).tolist()
    pool = filled(classifier, readings, name)
    assert pool.refine() == history.spodes.sum()

    done, decisive = [0] * len(readings), 0
    for slot in pool.trace:
        waiting = [row for row, spodes in enumerate(history.spodes) if done[row] < spodes]
        priorities = {row: priority(name, joints[row][: done[row] + 1]) for row in waiting}
        least = min(priorities.values())
        # Only a near tie may go the other way. A sigma of a few last bits is coarse, but only
        # vehicles whose classes are far apart have one.
        share = 0 if least < -900 else 0.1 if name == "hybrid" and least > 20 else 0.02
        near = [row for row, p in priorities.items() if p == pytest.approx(least, share, 1e-3)]
        if all(priorities[row] == least for row in near) and least != 128:
            near = near[:1]  # an exact tie goes by arrival
        assert slot in near
        decisive += len(near) == 1
        done[slot] += 1
    assert decisive >= len(pool.trace) / 2


@pytest.mark.parametrize("name", SCHEDULERS)
@pytest.mark.parametrize("seed", range(4))
def test_the_twin_has_the_firmwares_keys_and_answers(name, seed):
    dataset = mixed_dataset(seed, classes=2 + seed, numeric=3 + 4 * seed)
    _, classifier = paper_model(dataset, entry_bits=8 if seed % 2 else 16)
    readings = classifier.readings_of(dataset)[:6]
    history = Twin(classifier.model).history(readings)
    keys = scheduler_keys(history, name)
    for row in range(len(readings)):
        pool = filled(classifier, readings[row : row + 1], name)
        for done in range(history.spodes[row]):
            assert pool.wanting()
            assert pool.work[pool.work[workspace.TREE] + 2] == keys[row, done]
            pool.refine(1)
            assert list(pool.costs(0)) == history.costs[row, done + 1].tolist()
        assert not pool.wanting()

    x = dataset.columns_for(classifier.attributes)[:37]
    for options in (PoolOptions(name, 10, steps=25), PoolOptions(name, 10)):
        firmware, twin = (classify(classifier, x, options, r) for r in ("cpython", "numpy"))
        for field in ("labels", "spodes", "reads", "costs", "probabilities"):
            assert np.array_equal(getattr(firmware, field), getattr(twin, field)), field


def test_doubt_leaves_a_settled_vehicle_alone():
    dataset = mixed_dataset(numeric=12)
    _, classifier = paper_model(dataset)
    readings = classifier.readings_of(dataset)[:40]
    history = Twin(classifier.model).history(readings)
    pool = Pool(Model(io.BytesIO(classifier.blob)), Ledger(), 40, "doubt", settled_bits=3)
    for row in readings.tolist():
        pool.admit(array("i", row))
    pool.refine()
    settled = np.diff(np.sort(history.costs)[..., :2])[..., 0] >= 3 * workspace.BIT
    expected = np.where(settled.any(axis=1), settled.argmax(axis=1), history.spodes)
    assert [pool.spodes(slot) for slot in range(40)] == expected.tolist()
    assert 0 < expected.sum() < history.spodes.sum()


def test_a_new_scheduler_takes_one_function(monkeypatch):
    def most_refined_first(work, record):
        return 1000 - work[record + workspace.DONE] - work[record + workspace.LEFT]

    monkeypatch.setitem(SCHEDULERS, "fullest", (most_refined_first, workspace.EXTERNAL, False))
    dataset = mixed_dataset(missing=0.3)
    _, classifier = paper_model(dataset)
    readings = classifier.readings_of(dataset)[:8]
    pool = filled(classifier, readings, "fullest")
    pool.refine()
    spodes = Twin(classifier.model).history(readings).spodes
    order = np.argsort(-spodes, kind="stable")
    assert pool.trace == order.repeat(spodes[order]).tolist()


def test_the_lookup_tables_follow_their_functions():
    for cost in range(0, 18 * 4096, 7):
        share = 2 ** (-cost / 4096)
        assert workspace.weight(cost) == pytest.approx(32768 * share, abs=3.5)
        expected = 100_000 - 4096 * math.log2(1 + share)
        assert workspace.cost_of_sum(100_000 + cost, 100_000) == pytest.approx(expected, abs=3)
    for value in (0, 1, 2, 3, 4, 99, 100, 2**28, 2**30 - 1):
        assert workspace.isqrt(value) == math.isqrt(value)
