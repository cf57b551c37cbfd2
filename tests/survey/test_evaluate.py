"""The error bars of `evaluate`."""

import json

import numpy as np
import pytest
from scipy.stats import binomtest

from wayside.evaluation import accuracy_interval


@pytest.mark.parametrize("hits", [0, 31, 40])
def test_independent_rows_get_the_exact_binomial_interval(hits):
    exact = binomtest(hits, 40).proportion_ci(0.9)
    assert accuracy_interval(np.arange(40) < hits) == pytest.approx((exact.low, exact.high))


def test_groups_that_differ_need_the_interval_by_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(15), 60)
    held = []
    for _ in range(300):
        right = random.random(len(groups)) < random.beta(8, 2, 15)[groups]
        held.append(
            [a <= 0.8 <= b for a, b in (accuracy_interval(right, g) for g in (groups, None))]
        )
    by_groups, by_rows = np.mean(held, axis=0)
    assert 0.86 < by_groups < 0.96
    assert by_rows < 0.65


def test_evaluate_gives_the_interval_and_each_count_error(wayside, tmp_path):
    # A third of the vans look just like the cars, which outnumber them.
    rows = [(1, "car")] * 6 + [(1, "van")] + [(9, "van")] * 2
    lines = [f"{day},{x},{label}" for day in range(6) for x, label in rows]
    table = tmp_path / "t.csv"
    table.write_text("\n".join(["day,x,class", *lines]))
    line = ("evaluate", table, "--group", "day", "--folds", 2, "--method", "paper")
    found = json.loads(wayside(*line, "--json").out)
    assert (found["groups"], found["count_errors"]) == (6, pytest.approx([1 / 6, -1 / 3]))
    assert 0.7 < found["accuracy_low"] < found["accuracy"] == 8 / 9 < found["accuracy_high"] < 1
    said = wayside(*line).out
    assert "90% interval, by 6 groups" in said
    assert "-33.3%" in said
