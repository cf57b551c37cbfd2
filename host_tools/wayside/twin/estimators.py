"""The twin of the kernels: bins, table sums and Eq. 3."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.engine.workspace import BIAS, LOG_SUMS, POWERS
from wayside_node.model import MISSING, Model, layout

Words = NDArray[np.int64]

_POWERS = np.array(POWERS)
_LOG_SUMS = np.array((*LOG_SUMS, 0))
_ROWS_AT_ONCE = 8192


def weight(cost: Words) -> Words:
    at = cost >> 7 & 31
    value = _POWERS[at] - ((_POWERS[at] - _POWERS[at + 1]) * (cost & 127) >> 7)
    return value >> np.minimum(cost >> 12, 16)


def _falls() -> Words:
    """How far a sum's cost lies below the lower of the two, for every gap that matters."""
    gap = np.arange(len(LOG_SUMS) << 9)
    at = gap >> 9
    return _LOG_SUMS[at] - ((_LOG_SUMS[at] - _LOG_SUMS[at + 1]) * (gap & 511) >> 9)


_FALLS = _falls()


def cost_of_sum(a: Words, b: Words) -> Words:
    return np.minimum(a, b) - _FALLS.take(np.abs(a - b), mode="clip")


@dataclass(frozen=True, eq=False)
class History:
    """Each row after naive Bayes (index 0) and after each SPODE that it can use."""

    alone: Words
    """Rows by estimators by classes: the costs of that estimator alone."""
    costs: Words
    """The same shape: the costs of Eq. 3 so far. A row that has run out keeps its last."""
    spodes: Words
    """How many SPODEs each row can use."""


class Twin:
    """Takes readings, as `Classifier.readings` gives them. The label is the lowest cost's."""

    def __init__(self, model: Model) -> None:
        self.model = model
        cells = np.frombuffer(model.needed(b"TABL"), "u1" if model.entry_bits == 8 else "<u2")
        lanes = model.entry_bytes * 8 // model.entry_bits
        self.tables = cells.reshape(-1, model.row_entries, lanes)[..., : model.class_count]
        """Rows by entries by classes, in the model's entry unit. Row 0 is naive Bayes."""
        self._flat = self.tables.reshape(-1, model.class_count).astype(np.int32)

    def bins(self, readings: NDArray[np.integer[Any]]) -> Words:
        """Each reading's bin, or -1 if it is missing or no known value."""
        model = self.model
        bins = np.empty(readings.shape, np.int64)
        for attribute, column in enumerate(readings.T):
            if model.nominal[attribute]:
                known, found = (column >= 0) & (column < model.bins[attribute]), column
            else:
                known, found = column < MISSING, np.searchsorted(model.edges(attribute), column)
            bins[:, attribute] = np.where(known, found, -1)
        return bins

    def _estimators(self, readings: NDArray[Any]) -> Iterator[tuple[Words, NDArray[np.bool_]]]:
        """Naive Bayes and then each SPODE: its costs, and the rows that can use it."""
        from scipy.sparse import csr_array  # slow, and opening a model does not need it

        model = self.model
        bins = self.bins(readings)
        entries = np.where(bins < 0, 0, bins + np.array(model.first_entry))
        entries = np.column_stack([entries, np.full(len(bins), layout.PRIOR_ENTRY)])
        ones = np.ones(entries.size, np.int32)
        starts = np.arange(len(bins) + 1) * entries.shape[1]
        chosen = csr_array((ones, entries.flatten(), starts), shape=(len(bins), len(self._flat)))
        cells = chosen.indices.reshape(entries.shape)  # rewritten, as making a matrix is slow

        def summed(rows: Words) -> Words:
            np.add(entries, rows[:, None] * model.row_entries, out=cells)
            return BIAS + (chosen @ self._flat).astype(np.int64) * model.entry_unit

        yield summed(np.zeros(len(bins), np.int64)), np.ones(len(bins), bool)
        first_row = 1
        for parent in model.parents:
            usable = (bins[:, parent] >= 0) & (bins[:, parent] < model.seen[parent])
            yield summed(np.where(usable, first_row + bins[:, parent], 0)), usable
            first_row += model.seen[parent]

    def nb_costs(self, readings: NDArray[Any]) -> Words:
        return next(self._estimators(readings))[0]

    def answer(self, readings: NDArray[Any]) -> tuple[Words, Words]:
        """The costs after every SPODE, and how many SPODEs each row had."""
        costs = np.empty((len(readings), self.model.class_count), np.int64)
        spodes = np.zeros(len(readings), np.int64)
        for start in range(0, len(readings), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            estimators = self._estimators(readings[part])
            total, _ = next(estimators)
            for alone, usable in estimators:
                total = np.where(usable[:, None], cost_of_sum(total, alone), total)
                spodes[part] += usable
            costs[part] = total
        return costs, spodes

    def costs(self, readings: NDArray[Any]) -> Words:
        return self.answer(readings)[0]

    def history(self, readings: NDArray[Any]) -> History:
        every = list(self._estimators(readings))
        usable = np.column_stack([rows for _, rows in every])
        order = np.argsort(~usable, axis=1, kind="stable")
        alone = np.take_along_axis(np.stack([c for c, _ in every], axis=1), order[..., None], 1)
        spodes = usable.sum(axis=1) - 1
        costs = alone.copy()
        for done in range(1, len(every)):
            more = cost_of_sum(costs[:, done - 1], alone[:, done])
            costs[:, done] = np.where((done <= spodes)[:, None], more, costs[:, done - 1])
        return History(alone, costs, spodes)

    def probabilities(self, costs: Words, spodes: Words | int) -> Words:
        """What the node reports, in 16384ths, for costs reached with so many SPODEs."""
        calibration = self.model.sharpness_q8
        sharpness = np.array(calibration)[spodes][..., None] if calibration else 256
        cost = np.minimum(costs - costs.min(axis=-1, keepdims=True), 0x3FFFFFF)
        shares = weight(cost * sharpness >> 8)
        total = shares.sum(axis=-1, keepdims=True)
        return ((shares << 14) + (total >> 1)) // total
