"""Fitting every entry of the SPODEs' tables to the labels, so that they learn interactions.

The fit starts from the tables that counted these very rows. With few rows those already explain
the labels, and little moves; with many, the entries go where the labels lead.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from wayside.dataset import Floats
from wayside.learn.attributes import Column
from wayside.learn.sample import Sample, Singles, on_diagonal
from wayside.learn.weights import likeliest, log_loss

# Chosen on the development tables.
_CHANGE_SD_NATS = 0.6
_EASED = 0.8
_SMOOTH_OVER = 0.1  # share of a numeric attribute's bins that change together
_EARLY_IMPORTANCE = 0.6  # of the answer after only some SPODEs, where a node may stop
_ITERATIONS = 20


def fitted_entries(
    tables: Sequence[Floats],
    parents: Sequence[int],
    columns: Sequence[Column],
    nb_scores: Floats,
    sample: Sample,
    random: np.random.Generator,
) -> list[Floats]:
    """Each table is superparent bins by all bins by classes, in nats, with its prior within.

    `nb_scores` is classes by sampled rows.
    """
    start = _EASED * np.concatenate(tables)
    count, classes = len(parents), len(nb_scores)
    chosen, usable = _chosen_entries(parents, sample)
    spread = chosen.T
    smoothing = [_smoothing(column) for column in columns]
    by_parent, by_bin = on_diagonal([smoothing[i] for i in parents]), on_diagonal(smoothing)

    def added(entries: Floats) -> Singles:
        sums = chosen @ entries.reshape(-1, classes).astype(np.float32)
        return sums.reshape(count, -1, classes).swapaxes(1, 2)

    scores = np.empty((1 + count, *nb_scores.shape), np.float32)
    scores[0], scores[1:] = nb_scores, np.where(usable[:, None], added(start), -np.inf)
    stops = count ** random.random(usable.shape[1])
    not_run = np.where(np.arange(1 + count)[:, None, None] > stops, -np.inf, 0).astype(np.float32)

    def smoothed(amounts: Floats, parent: csr_array, child: csr_array) -> Floats:
        rows = (parent @ amounts.reshape(len(start), -1)).reshape(start.shape).swapaxes(0, 1)
        return (child @ rows.reshape(len(rows), -1)).reshape(rows.shape).swapaxes(0, 1)

    back = by_parent.T, by_bin.T

    def loss_and_slopes(amounts: Floats) -> tuple[float, list[Floats]]:
        trial = scores.copy()
        trial[1:] += added(smoothed(amounts, by_parent, by_bin))
        loss, slope = log_loss(trial, sample)
        early_loss, early_slope = log_loss(trial + not_run, sample)
        slope += _EARLY_IMPORTANCE * early_slope
        by_entry = spread @ slope[1:].swapaxes(1, 2).reshape(-1, classes)
        return loss + _EARLY_IMPORTANCE * early_loss, [smoothed(by_entry, *back)]

    rows = (spread @ np.tile(sample.importance, count)).repeat(classes)
    curvature = 0.1 / classes / count * smoothed(rows, *(part.power(2) for part in back)).ravel()
    (amounts,) = likeliest(loss_and_slopes, [(_CHANGE_SD_NATS, curvature)], _ITERATIONS)
    ends = np.cumsum([len(table) for table in tables])
    return np.split(start + smoothed(amounts, by_parent, by_bin), ends[:-1])


def _chosen_entries(parents: Sequence[int], sample: Sample) -> tuple[csr_array, NDArray[np.bool_]]:
    """For each SPODE and row, the entries that it adds up, and whether it can run at all."""
    rows = sample.rows
    bins, codes = rows.bins[list(parents), None], rows.codes.T
    values = np.stack([rows.values(parent) for parent in parents])
    usable = values < bins
    known = (codes < rows.total_bins) & usable[:, :, None]
    firsts = ((values + bins.cumsum(axis=0) - bins) * rows.total_bins).astype(np.int32)
    entries = (firsts[:, :, None] + codes)[known]
    starts = np.append(0, known.sum(axis=2).cumsum()).astype(np.int32)
    shape = usable.size, int(bins.sum()) * rows.total_bins
    return csr_array((np.ones(len(entries), np.float32), entries, starts), shape=shape), usable


def _smoothing(column: Column) -> Floats:
    """Bins by amounts. A nominal attribute's bins are unrelated."""
    if not column.numeric:
        return np.eye(column.bins)
    place = np.arange(column.bins) / (_SMOOTH_OVER * column.bins)
    near = np.exp(-((place[:, None] - place) ** 2) / 2)
    near[near < 0.02] = 0
    return near / np.linalg.norm(near, axis=1, keepdims=True)
