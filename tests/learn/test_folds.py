from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.models import mixed_dataset
from wayside.errors import WaysideError, WaysideWarning
from wayside.learn.folds import folds, inner_folds


@given(st.lists(st.integers(0, 2), min_size=10, max_size=60), st.integers(2, 10), st.booleans())
def test_every_row_is_tested_once_and_never_by_a_model_that_saw_its_group(y, count, grouped):
    rows = np.arange(len(y))
    groups = rows % 11 * 7 if grouped else None
    dataset = replace(mixed_dataset(rows=len(y)), y=np.array(y), groups=groups)
    splits = folds(dataset, count)
    assert sorted(np.concatenate([test for _, test in splits])) == rows.tolist()
    for train, test in splits:
        assert len(test)
        assert sorted([*train, *test]) == rows.tolist()
        assert not grouped or not set(groups[train]) & set(groups[test])
    if not grouped:
        per_class = np.array([np.bincount(dataset.y[test], minlength=3) for _, test in splits])
        assert np.ptp(per_class, axis=0).max() <= 1


def test_groups_of_a_rare_class_are_spread_over_the_folds():
    groups = np.arange(400) // 10
    dataset = replace(mixed_dataset(rows=400), y=(groups < 5).astype(int), groups=groups)
    assert [dataset.y[test].sum() for _, test in folds(dataset, 5)] == [10] * 5


@pytest.mark.parametrize("groups", [None, np.arange(300) % 30])
def test_the_seed_decides_the_folds_and_their_order(groups):
    dataset = replace(mixed_dataset(), groups=groups)
    first, again, other = (folds(dataset, 5, seed)[0][1].tolist() for seed in (1, 1, 2))
    assert first == again != sorted(first)
    assert set(first) != set(other)


def test_too_few_groups_are_explained():
    dataset = replace(mixed_dataset(), groups=np.arange(300) // 100)
    with pytest.warns(WaysideWarning, match="only 3 groups"):
        assert len(folds(dataset, 10)) == 3
    with pytest.raises(WaysideError, match="one group cannot be split"):
        folds(dataset.take(np.arange(100)), 10)
    with pytest.raises(WaysideError, match="at least 2 folds"):
        folds(dataset, 1)


def test_training_never_holds_out_the_only_group_of_a_class():
    dataset = mixed_dataset()
    for train, _ in inner_folds(replace(dataset, groups=dataset.y), 3, 0):
        assert set(dataset.y[train]) == {0, 1, 2}
