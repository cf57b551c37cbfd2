"""Smoothed tables for `tuned`, and what they say of rows that they did not count.

Weights fitted to a table's own training rows would trust it too much. So each table is also made
once without each fold, and a row's evidence is read from the table that left it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints
from wayside.learn.attributes import Column
from wayside.learn.binning import Binned
from wayside.learn.sample import Sample, Singles

_LEAK = 0.2  # of a numeric bin's count, to each neighbour
_NB_PRIOR_ROWS = 1.0  # a bin, spread as the attribute is over all classes
_SPODE_PRIOR_ROWS = 5.0  # spread as NB has it


@dataclass(frozen=True, eq=False)
class Evidence:
    """One estimator's terms in nats, each split into what favours a class and what does not."""

    for_class: Floats
    """Superparent bins by all bins by classes: log P(bin | class, parent) / P(bin | parent)."""
    for_estimator: Floats
    """Superparent bins by all bins: log P(bin | parent) / P(bin). Eq. 3 weighs SPODEs by it."""
    held_for_class: Singles
    """Attributes by classes by sampled rows."""
    held_for_estimator: Singles
    """A sum for each sampled row."""
    usable: NDArray[np.bool_]
    """The sampled rows that hold the superparent."""


class Witness:
    """Gives the evidence of NB and of any SPODE."""

    def __init__(self, rows: Binned, columns: Sequence[Column], fold_of: Ints) -> None:
        self.rows = rows
        self._fold_of = fold_of
        self._folds = int(fold_of.max()) + 1
        self._leak = np.concatenate([[_LEAK * c.numeric] * (c.bins - 1) + [0] for c in columns])
        counts = _leaked(_without_each(rows.counts_by(fold_of, self._folds)), self._leak)
        overall = counts.sum(axis=-1, keepdims=True) + 1
        prior_rows = _NB_PRIOR_ROWS * rows.bins[:, None].astype(np.float64)
        self._nb = self._shrunk(counts, overall / self._per_bin(overall), prior_rows)
        self._prior = (rows.class_counts() + 1) / (len(rows.y) + rows.class_count)
        self._marginal = self._nb @ self._prior
        self._nb_for_class = np.log(self._nb / self._marginal[..., None])

    def naive_bayes(self, sample: Sample) -> Evidence:
        for_class = self._nb_for_class[:, None]
        return self._evidence(None, for_class, np.zeros(for_class.shape[:-1]), sample)

    def spode(self, parent: int, sample: Sample) -> Evidence:
        rows, own = self.rows, self.rows.own_bins(parent)
        slots = int(rows.bins[parent]) + 1
        by_fold = rows.counts_by(self._fold_of * slots + rows.values(parent), self._folds * slots)
        counts = _without_each(by_fold.reshape(self._folds, slots, *by_fold.shape[1:])[:, :-1])
        counts = _leaked(counts, self._leak)
        counts = _leaked(counts.swapaxes(1, 2), self._leak[own]).swapaxes(1, 2)
        likelihood = self._shrunk(counts, self._nb[:, None], _SPODE_PRIOR_ROWS)
        class_given_parent = np.exp(self._nb_for_class[:, own]) * self._prior
        marginal = (likelihood @ class_given_parent[..., None])[..., 0]
        for_class = np.log(likelihood / marginal[..., None])
        for_class[:, :, own] = self._nb_for_class[:, None, own]
        for_estimator = np.log(marginal / self._marginal[:, None])
        for_estimator[:, :, own] = 0
        return self._evidence(parent, for_class, for_estimator, sample)

    def _evidence(
        self, parent: int | None, for_class: Floats, for_estimator: Floats, sample: Sample
    ) -> Evidence:
        rows = sample.rows
        tables, values, bins, classes = for_class.shape
        value = np.zeros_like(rows.y) if parent is None else rows.values(parent)
        usable = value < values
        cells = rows.codes + (self._fold_of[sample.origin] * values + value * usable) * (bins + 1)
        padded = np.zeros((classes + 1, tables, values, bins + 1), np.float32)
        padded[:-1, ..., :-1] = np.moveaxis(for_class, -1, 0)
        padded[-1, ..., :-1] = for_estimator
        held = padded.reshape(classes + 1, -1).take(cells, axis=1)
        return Evidence(
            for_class[-1],
            for_estimator[-1],
            np.ascontiguousarray(held[:-1].swapaxes(0, 1)),
            held[-1].sum(axis=0),
            usable,
        )

    def _per_bin(self, counts: Floats) -> Floats:
        return self.rows.known_counts(counts).repeat(self.rows.bins, axis=-2)

    def _shrunk(self, counts: Floats, towards: Floats, prior_rows: Floats | float) -> Floats:
        weight = np.broadcast_to(prior_rows, (len(self.rows.bins), 1)).repeat(self.rows.bins, 0)
        return (counts + weight * towards) / (self._per_bin(counts) + weight)


def _without_each(by_fold: Ints) -> Floats:
    """The counts without each fold in turn, and last with them all."""
    whole = by_fold.sum(axis=0, keepdims=True, dtype=np.float64)
    return np.concatenate([whole - by_fold, whole])


def _leaked(counts: Floats, leak: Floats) -> Floats:
    """Neighbours on the next-to-last axis trade a share of their counts, in place."""
    if leak.any():
        flow = np.diff(counts, axis=-2) * leak[:-1, None]
        counts[..., :-1, :] += flow
        counts[..., 1:, :] -= flow
    return counts
