"""Splitting rows for cross-validation.

scikit-learn's splitters will not do: they refuse a table whose classes all have fewer rows than
there are folds, and a seed must give the same model whichever version of it is installed.
"""

from dataclasses import replace

import numpy as np

from wayside.dataset import Dataset, Ints
from wayside.errors import WaysideError, warn


def folds(dataset: Dataset, count: int = 10, seed: int = 0) -> list[tuple[Ints, Ints]]:
    """Training and test rows for each fold: stratified, groups whole, test rows shuffled.

    With fewer rows or groups than `count`, each is a fold of its own, and a warning says so.
    """
    if count < 2:
        raise WaysideError(f"Cross-validation needs at least 2 folds, not {count}.")
    units, unit = _unit_count(dataset), "row" if dataset.groups is None else "group"
    if units < 2:
        raise WaysideError(
            f"{dataset.source}: one {unit} cannot be split into folds. Add more {unit}s."
        )
    if units < count:
        warn(f"{dataset.source}: only {units} {unit}s, so {units} folds instead of {count}.")
        count = units
    random = np.random.default_rng(seed)
    if dataset.groups is None:
        fold_of = _deal_rows(dataset.y, count, random)
    else:
        fold_of = _deal_groups(dataset.y, dataset.groups, count, random)
    return [
        (np.flatnonzero(fold_of != fold), random.permutation(np.flatnonzero(fold_of == fold)))
        for fold in range(count)
    ]


def lone_classes(dataset: Dataset) -> list[int]:
    """The classes whose rows all lie in one group, and so would vanish with it."""
    if dataset.groups is None:
        return []
    classes = len(dataset.classes)
    pairs = np.unique(dataset.groups.astype(np.int64) * classes + dataset.y)
    return np.flatnonzero(np.bincount(pairs % classes) == 1).tolist()


def inner_folds(dataset: Dataset, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Folds for use within training. Groups stay whole, but for the rows of `lone_classes`.

    Each such class is cut into runs of rows, so that neighbours in time mostly stay together.
    """
    if dataset.groups is not None and (lone := lone_classes(dataset)):
        groups = dataset.groups.astype(np.int64)
        for label in lone:
            rows = np.flatnonzero(dataset.y == label)
            groups[rows] = groups.max() + 1 + np.arange(len(rows)) * count // len(rows)
        dataset = replace(dataset, groups=groups)
    if _unit_count(dataset) < 2:
        return [(np.arange(len(dataset)),) * 2]
    return folds(dataset, min(count, _unit_count(dataset)), seed)


def _unit_count(dataset: Dataset) -> int:
    """The most folds that there can be."""
    return len(dataset) if dataset.groups is None else len(np.unique(dataset.groups))


def _deal_rows(y: Ints, count: int, random: np.random.Generator) -> Ints:
    shuffled = random.permutation(len(y))
    fold_of = np.empty(len(y), dtype=np.intp)
    fold_of[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % count
    return fold_of


def _deal_groups(y: Ints, groups: Ints, count: int, random: np.random.Generator) -> Ints:
    """Large groups first, each to the fold that has least of the classes that it brings."""
    group_of = np.unique(groups, return_inverse=True)[1]
    shares = np.zeros((group_of.max() + 1, int(y.max()) + 1))
    np.add.at(shares, (group_of, y), 1 / np.bincount(y)[y])
    # Sizes are blurred so that each seed gives other folds.
    sizes = shares.sum(axis=1) * random.uniform(0.5, 1, len(shares))
    held = np.zeros((count, shares.shape[1]))
    fold_of = np.empty(len(shares), dtype=np.intp)
    for turn, group in enumerate(np.argsort(-sizes)):
        fold = turn if turn < count else int(np.argmin(held @ shares[group]))
        fold_of[group] = fold
        held[fold] += shares[group]
    return fold_of[group_of]
