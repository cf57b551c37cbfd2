"""From values to bins, and the counts that every table is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints

_CHUNK_CELLS = 1 << 17  # small enough for a processor's cache
_FEW_CUTS = 32  # so many comparisons are quicker than a search, which mispredicts its branches


def chunks(rows: int, cells_per_row: int, cells: int = _CHUNK_CELLS) -> Iterator[slice]:
    """Runs of rows that bound the size of temporary arrays."""
    step = max(1, cells // max(1, cells_per_row))
    return (slice(start, start + step) for start in range(0, rows, step))


def spread_rows(rows: int, most: int) -> Ints:
    """All the rows, or a repeatable sample of `most` of them."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _cuts_below(column: Floats, cuts: Floats) -> Ints:
    if len(cuts) > _FEW_CUTS:
        return np.searchsorted(cuts, column)
    passed = np.ascontiguousarray(column) > cuts[:, None]
    return passed.view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.int32)


def bin_codes(x: Floats, cuts: Sequence[Floats | None], bins: Ints) -> Ints:
    """Attributes by rows: each cell's place among all bins. A missing one is past the last."""
    missing = int(bins.sum())
    codes = np.empty(x.shape[::-1], dtype=np.int32)
    for rows in chunks(len(x), x.shape[1], cells=1 << 21):
        first = 0
        for column, code, edges, count in zip(x[rows].T, codes[:, rows], cuts, bins, strict=True):
            if edges is None:
                local, known = column, (column >= 0) & (column < count)
            else:
                local, known = _cuts_below(column, edges), ~np.isnan(column)
            code[:] = np.where(known, local + first, missing)
            first += count
    return codes


@dataclass(frozen=True, eq=False)
class Binned:
    """Training rows as bins."""

    codes: Ints
    """As `bin_codes` gives them."""
    bins: Ints
    y: Ints
    class_count: int

    @property
    def total_bins(self) -> int:
        return int(self.bins.sum())

    @property
    def first_bins(self) -> Ints:
        return np.cumsum(self.bins) - self.bins

    def own_bins(self, attribute: int) -> slice:
        first = int(self.bins[:attribute].sum())
        return slice(first, first + int(self.bins[attribute]))

    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=self.class_count)

    def counts(self) -> Ints:
        """All bins by classes."""
        return self.counts_by(np.zeros_like(self.y), 1)[0]

    def values(self, attribute: int) -> Ints:
        """Each row's bin within one attribute. A missing value is past the last."""
        return np.minimum(
            self.codes[attribute] - self.own_bins(attribute).start, self.bins[attribute]
        )

    def counts_under(self, parent: int) -> Ints:
        """The superparent's bins by all bins by classes."""
        return self.counts_by(self.values(parent), int(self.bins[parent]) + 1)[:-1]

    def take(self, rows: Ints) -> "Binned":
        return replace(self, codes=self.codes[:, rows], y=self.y[rows])

    def known_counts(self, counts: NDArray[Any]) -> NDArray[Any]:
        """Sums the all-bins axis within each attribute: the rows in which it is not missing."""
        return np.add.reduceat(counts, self.first_bins, axis=-2)

    def counts_by(self, value: Ints, value_count: int) -> Ints:
        """Values by all bins by classes, given a value for each row."""
        width, classes = self.total_bins + 1, self.class_count
        size = value_count * width * classes
        base = (value.astype(np.intp) * classes + self.y) * width
        total = np.zeros(size, dtype=np.intp)
        for rows in chunks(len(base), len(self.bins), cells=max(_CHUNK_CELLS, size)):
            cells = self.codes[:, rows] + base[rows]
            total += np.bincount(cells.ravel(), minlength=size)
        return total.reshape(value_count, classes, width).swapaxes(1, 2)[:, :-1].copy()
