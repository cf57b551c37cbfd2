"""The float schedulers, against the paper's worked examples and a step-by-step pool."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support.models import mixed_dataset
from wayside.errors import WaysideError
from wayside.learn.anytime import Histories, step_order
from wayside.learn.fit import fit
from wayside.learn.reference import log_joints, probabilities
from wayside.learn.schedulers import RULES, log_overlap, refine_pool, schedule


def after_two(*rows):
    """Histories whose second state holds each row's two opinions."""
    return Histories.of(np.log2(np.maximum(rows, 1e-300)))


TABLE_2 = after_two(
    [[0.55, 0.45], [0.55, 0.45]], [[0.75, 0.25], [0.35, 0.65]], [[0.95, 0.05], [0.55, 0.45]]
)
TABLE_6 = after_two([[0.8, 0.1, 0.1], [0.6, 0.2, 0.2]], [[0.8, 0.2, 0], [0.6, 0, 0.4]])


def priorities(histories, scheduler):
    return RULES[scheduler](histories)[:, 1]


def test_table_2_outputs_and_margins():
    assert TABLE_2.leading_probabilities[:, 1, 0] == pytest.approx([0.55, 0.55, 0.75])
    assert priorities(TABLE_2, "mmif") == pytest.approx([0.1, 0.1, 0.5])


def test_table_2_variances_are_sums_of_squares_in_the_text():
    assert 2 * priorities(TABLE_2, "vrpcl") ** 2 == pytest.approx([0, 0.08, 0.08])
    assert priorities(TABLE_2, "vaoacl") == pytest.approx(priorities(TABLE_2, "vrpcl"))


def test_table_2_kullback_leibler_distances():
    assert -priorities(TABLE_2, "skld") == pytest.approx([0, 0.9912, 1.5834], abs=5e-5)


@pytest.mark.parametrize("rule", ["hybrid", "hybrid-overlap"])
def test_table_2_hybrid_takes_the_second_then_the_third_then_the_first(rule):
    assert priorities(TABLE_2, rule).argsort().tolist() == [1, 2, 0]


def test_appendix_a_tells_the_two_variances_apart():
    squares = 2 * TABLE_6.deviation[:, 1] ** 2
    assert squares[:, 0] == pytest.approx([0.02, 0.02])
    assert squares.sum(axis=1) == pytest.approx([0.03, 0.12])  # printed as if they were means
    fourth, fifth = priorities(TABLE_6, "vaoacl")
    assert fifth < fourth


@pytest.mark.parametrize(
    ("margin", "first", "second"),
    [
        (0.1, 0.2, 0.2),
        (0.5, 0.3, 0.1),
        (0.5, 0.1, 0.3),
        (0.02, 0.3, 0.1),
        (0.02, 0.1, 0.3),
        (0, 0.2, 0.2),
    ],
)
def test_overlap_is_the_least_area_over_splits_between_the_means(margin, first, second):
    splits = np.linspace(0, margin, 5001)
    areas = stats.norm.cdf(splits, margin, first) + stats.norm.sf(splits, 0, second)
    found = log_overlap(np.array([margin]), np.array([[first, second]]))
    assert np.exp(found[0]) == pytest.approx(areas.min(), abs=1e-6)


def stated_priority(scheduler, joints):
    """Each rule as the paper's appendix words it, from one row's joints so far."""
    done = len(joints) - 1
    each = joints / joints.sum(axis=1, keepdims=True)
    p = joints.sum(axis=0) / joints.sum()
    best, second = np.argsort(-p)[:2]
    margin, sigma = p[best] - p[second], each.std(axis=0)
    if scheduler in ("fcfs", "rr", "mmif", "doubt"):
        doubt = np.log2(p[best] / p[second]) * (done + 1)
        return {"fcfs": 0, "rr": done, "mmif": margin, "doubt": doubt}[scheduler]
    if scheduler == "hybrid":
        return (1, margin / (sigma[best] + sigma[second])) if done else (0, margin)
    if not done:
        return 0, 0
    skl = np.mean([((a - b) * np.log2(a / b)).sum() for a, b in combinations(each, 2)])
    return 1, -{"vrpcl": sigma[best], "vaoacl": sigma.mean(), "skld": skl}[scheduler]


@pytest.mark.parametrize("scheduler", sorted(RULES.keys() - {"hybrid-overlap", "random"}))
def test_order_is_that_of_choosing_afresh_at_every_step(scheduler):
    random = np.random.default_rng(1)
    joints = random.random((9, 7, 4)) ** 3 * random.random((9, 7, 1))
    usable = random.random((9, 7)) < 0.8
    usable[:, 0], usable[4, 1:] = True, False
    rows = [row[keep] for row, keep in zip(joints, usable, strict=True)]
    done, expected = [0] * len(rows), []
    while waiting := [i for i, row in enumerate(rows) if done[i] < len(row) - 1]:
        chosen = min(waiting, key=lambda i: stated_priority(scheduler, rows[i][: done[i] + 1]))
        expected.append(chosen)
        done[chosen] += 1
    histories = Histories.of(np.where(usable[..., None], np.log2(joints), -np.inf))
    assert schedule(histories, scheduler).tolist() == expected


@given(st.lists(st.lists(st.integers(0, 3), max_size=5), min_size=1, max_size=6))
def test_sorting_gives_the_greedy_order_whatever_the_ties(rows):
    priority = np.array([row + [0] * (5 - len(row)) for row in rows])
    found = step_order(priority, np.array([len(row) for row in rows]))
    queues, expected = [list(row) for row in rows], []
    while any(queues):
        expected.append(min((queue[0], i) for i, queue in enumerate(queues) if queue)[1])
        queues[expected[-1]].pop(0)
    assert found.tolist() == expected


def test_a_pool_runs_from_naive_bayes_to_the_whole_ensemble():
    dataset = mixed_dataset()
    ensemble, x = fit(dataset, "paper"), dataset.x[:20]
    nb = np.exp2(log_joints(ensemble, x)[:, 0])
    assert refine_pool(ensemble, x, "mmif", 0).probabilities == pytest.approx(
        nb / nb.sum(1)[:, None]
    )
    assert refine_pool(ensemble, x, "mmif", 7).spodes.sum() == 7
    whole = refine_pool(ensemble, x, "hybrid-overlap")
    assert whole.spodes.tolist() == (~np.isnan(x)).sum(axis=1).tolist()
    assert whole.probabilities == pytest.approx(probabilities(ensemble, x))
    with pytest.raises(WaysideError, match="Did you mean 'mmif'"):
        refine_pool(ensemble, x, "mif")
