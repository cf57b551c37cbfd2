"""The rows that `tuned` fits its weights to."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import ndtri

from wayside.dataset import Dataset, Floats, Ints
from wayside.learn.attributes import Column
from wayside.learn.binning import Binned

Singles = NDArray[np.float32]

_REPEAT_EVERY = 3
_REPEAT_IMPORTANCE = 0.45
_UNREAD_SHARES = 0.2, 0.9
_CORRECTION_SD_NATS = 0.45
_SMOOTH_OVER = 0.25  # share of the rows over which a numeric attribute's correction bends


def class_importance(dataset: Dataset, balance: bool) -> Floats:
    """For each row, 1, or with `balance` what makes every class count the same."""
    if not balance:
        return np.ones(len(dataset))
    rows = np.bincount(dataset.y)
    return len(dataset) / np.count_nonzero(rows) / rows[dataset.y]


def row_importance(dataset: Dataset, balance: bool) -> Floats:
    """Rows of one group resemble each other, so n of them count for about the root of n."""
    importance = class_importance(dataset, balance)
    if dataset.groups is None:
        return importance
    return importance / np.sqrt(len(dataset) / len(np.unique(dataset.groups)))


class Sample:
    """The chosen rows, and some of them again with attributes unread, as a node may leave them."""

    def __init__(
        self,
        rows: Binned,
        columns: Sequence[Column],
        chosen: Ints,
        importance: Floats,
        random: np.random.Generator,
    ) -> None:
        again = chosen[::_REPEAT_EVERY]
        self.origin = np.concatenate([chosen, again])
        self.rows = rows.take(self.origin)
        unread = random.random((len(columns), len(again))) < random.uniform(
            *_UNREAD_SHARES, len(again)
        )
        self.rows.codes[:, len(chosen) :][unread] = rows.total_bins
        self.importance = importance[self.origin].astype(np.float32)
        self.importance[len(chosen) :] *= _REPEAT_IMPORTANCE
        self.truth = (np.arange(rows.class_count)[:, None] == self.rows.y).astype(np.float32)
        """Classes by rows."""
        self._columns = columns

    @cached_property
    def one_hot(self) -> csr_array:
        """Rows by all bins."""
        codes = self.rows.codes.T
        starts = np.arange(len(codes) + 1) * codes.shape[1]
        cells = np.ones(codes.size, np.float32), codes.ravel(), starts
        return csr_array(cells, shape=(len(codes), self.rows.total_bins + 1))[:, :-1]

    @cached_property
    def bin_importance(self) -> Floats:
        return self.one_hot.T @ self.importance.astype(np.float64)

    def correction_shapes(self) -> csr_array:
        """All bins by shapes. A correction sums them, in amounts that are a priori N(0, 1)."""
        masses = np.split(self.bin_importance, self.rows.first_bins[1:])
        blocks = [
            _smooth_shapes(mass) if column.numeric and len(mass) > 1 else np.eye(len(mass))
            for column, mass in zip(self._columns, masses, strict=True)
        ]
        return _CORRECTION_SD_NATS * on_diagonal(blocks)


def on_diagonal(blocks: Sequence[Floats]) -> csr_array:
    """As SciPy's `block_diag`, whose checks on each block take longer than a small table's fit."""
    corners = np.cumsum([(0, 0), *(block.shape for block in blocks)], axis=0)
    cells = [np.argwhere(block) + corners[place] for place, block in enumerate(blocks)]
    values = np.concatenate([block[block != 0] for block in blocks])
    return csr_array((values, tuple(np.concatenate(cells).T)), shape=tuple(corners[-1]))


def _smooth_shapes(mass: Floats) -> Floats:
    """A slope and gentle bends, each zero on average so that an unread value is a typical one."""
    share = (mass + 1e-3) / (mass + 1e-3).sum()
    middle = share.cumsum() - share / 2
    bends = np.exp(-(((middle[:, None] - middle) / _SMOOTH_OVER) ** 2) / 2)
    slope = ndtri(middle)
    centre = np.eye(len(mass)) - share
    sizes, shapes = np.linalg.eigh(centre @ (bends + np.outer(slope, slope)) @ centre.T)
    matter = sizes > sizes[-1] * 1e-3
    return shapes[:, matter] * np.sqrt(sizes[matter])
