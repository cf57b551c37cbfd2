"""Attributes and SPODEs in the order of their worth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Dataset
from wayside.learn.binning import Binned, spread_rows
from wayside.learn.cuts import n_log2_n
from wayside.learn.ensemble import Ensemble
from wayside.learn.reference import log_joints

_SAMPLE_ROWS = 3000


def most_informative(rows: Binned) -> list[int]:
    """The attributes, by what each alone says about the class."""
    counts, table = rows.counts(), n_log2_n(len(rows.y))
    known = rows.known_counts(counts)
    within = table[counts.sum(axis=1)] - table[counts].sum(axis=1)
    overall = table[known.sum(axis=1)] - table[known].sum(axis=1)
    return np.argsort(np.add.reduceat(within, rows.first_bins) - overall, kind="stable").tolist()


def best_first(
    scores: NDArray[Any], truth: NDArray[Any], importance: NDArray[Any]
) -> Iterator[int]:
    """Yields the SPODEs, each the one that most lowers the Brier score of the sum so far.

    `scores` is estimators by classes by rows: the natural log of NB's joint, then each SPODE's.
    `truth` is classes by rows.
    """
    joints = np.exp(scores - scores.max(axis=(0, 1)), dtype=np.float64) + 1e-300
    total, waiting = joints[0], list(range(len(scores) - 1))
    while waiting:
        trials = total + joints[1:][waiting]
        trials /= trials.sum(axis=1, keepdims=True)
        trials -= truth
        best = waiting.pop(int((np.einsum("ecr,ecr->er", trials, trials) @ importance).argmin()))
        total = total + joints[1 + best]
        yield best


def by_worth(ensemble: Ensemble, training: Dataset) -> Ensemble:
    """The same SPODEs, with those that help the training rows most in front."""
    sample = training.take(spread_rows(len(training), _SAMPLE_ROWS))
    joints = log_joints(ensemble, sample.columns_for(ensemble.attributes))
    scores = np.ascontiguousarray(joints.transpose(1, 2, 0)) * np.log(2)
    truth = np.arange(len(ensemble.classes))[:, None] == sample.y
    order = best_first(scores, truth, np.ones(len(sample)))
    return replace(ensemble, spodes=tuple(ensemble.spodes[place] for place in order))
