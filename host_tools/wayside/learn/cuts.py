"""Cutting numeric attributes into bins."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from wayside.dataset import Floats, Ints

_TIE_BITS = 1e-9  # rounding must not choose between cuts that are equally good
_FEWEST_ROWS_TO_HALVE = 4


class Tally:
    """One numeric column's distinct values, with the running count of each class."""

    def __init__(self, column: Floats, class_rows: Sequence[Ints]) -> None:
        self.values = np.unique(column[~np.isnan(column)])
        edges = np.append(self.values, np.nan)  # NaN sorts last, where the missing values are
        self.below = np.array([np.sort(column[rows]).searchsorted(edges) for rows in class_rows])
        """Classes by positions: the rows whose value lies before that position."""

    def cuts_at(self, positions: Ints) -> Floats:
        """The cut halfway between the values on either side of each position."""
        low, high = self.values[positions - 1], self.values[positions]
        middle = low / 2 + high / 2
        return np.where(middle < high, middle, low)


def n_log2_n(limit: int) -> Floats:
    """A table of n log2 n, from 0 to `limit`."""
    n = np.arange(limit + 1, dtype=np.float64)
    return n * np.log2(np.maximum(n, 1))


def mdl_positions(tally: Tally, table: Floats) -> Ints:
    """Fayyad and Irani's cuts, most informative first, so that any prefix is a coarser binning."""
    waiting: list[tuple[float, int, int, int]] = []

    def consider(start: int, end: int) -> None:
        if end - start > 1 and (split := _accepted_split(tally.below[:, start : end + 1], table)):
            heapq.heappush(waiting, (-split[0], start + split[1], start, end))

    consider(0, len(tally.values))
    positions = []
    while waiting:
        _, position, start, end = heapq.heappop(waiting)
        positions.append(position)
        consider(start, position)
        consider(position, end)
    return np.array(positions, dtype=np.intp)


def filled_positions(tally: Tally, positions: Ints, bins: int) -> Ints:
    """`positions`, then cuts that halve the fullest bin, until there are `bins` bins."""
    if len(positions) >= bins - 1:
        return positions
    rows_below = tally.below.sum(axis=0)
    filled = list(positions)
    while len(filled) < bins - 1:
        edges = np.array([0, *sorted(filled), len(tally.values)])
        rows = np.where(np.diff(edges) > 1, np.diff(rows_below[edges]), 0)
        fullest = int(rows.argmax())
        if rows[fullest] < _FEWEST_ROWS_TO_HALVE:
            break
        start, end = edges[fullest : fullest + 2]
        middle = (rows_below[start] + rows_below[end]) / 2
        filled.append(start + 1 + np.abs(rows_below[start + 1 : end] - middle).argmin())
    return np.array(filled, dtype=np.intp)


def _accepted_split(below: Ints, table: Floats) -> tuple[float, int] | None:
    """The bits that the best split saves, and its position, if it pays for its description."""
    # One array for every left side, the whole, and every right side: most splits are so small
    # that NumPy's calls cost more than its arithmetic.
    whole = below.shape[1] - 2
    counts = np.concatenate((below[:, 1:] - below[:, :1], below[:, -1:] - below[:, 1:-1]), axis=1)
    rows = counts.sum(axis=0)
    bits = table.take(rows) - table.take(counts).sum(axis=0)  # rows times class entropy
    split_bits = bits[:whole] + bits[whole + 1 :]
    best = int((split_bits <= split_bits.min() + _TIE_BITS).argmax())

    def description(part: int) -> float:
        return float(np.count_nonzero(counts[:, part]) * bits.item(part) / rows.item(part))

    price = (
        math.log2(rows.item(whole) - 1)
        + math.log2(3 ** int(np.count_nonzero(counts[:, whole])) - 2)
        - description(whole)
        + description(best)
        + description(whole + 1 + best)
    )
    saved = bits.item(whole) - split_bits.item(best)
    return (saved, best + 1) if saved > max(price, _TIE_BITS) else None
