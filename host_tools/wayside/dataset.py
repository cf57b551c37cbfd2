"""Labelled rows, as every learner takes them, whether from a table or from recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Attribute:
    name: str
    levels: tuple[str, ...] | None = None
    """A nominal attribute's values. None for a numeric one."""
    spellings: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    """Each spelling beyond ASCII that was merged with another, and what the two share."""


@dataclass(frozen=True, eq=False)
class Dataset:
    source: str
    """Where the rows came from, for messages."""
    attributes: tuple[Attribute, ...]
    x: Floats
    """Rows by attributes. A nominal cell is an index into `levels`; a missing one is NaN."""
    classes: tuple[str, ...]
    y: Ints
    """Each row's index into `classes`."""
    groups: Ints | None = None
    """Rows that share a number are never split between training and testing."""
    target: str = "label"

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | NDArray[np.bool_]) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, x=self.x[rows], y=self.y[rows], groups=groups)

    def columns_for(self, wanted: Sequence[Attribute]) -> Floats:
        """The columns of `x` that `wanted` names, with nominal cells indexing its levels."""
        index = {attribute.name: i for i, attribute in enumerate(self.attributes)}
        x = self.x[:, [index[attribute.name] for attribute in wanted]]
        for column, attribute in zip(x.T, wanted, strict=True):
            levels = self.attributes[index[attribute.name]].levels
            if levels and attribute.levels is not None and levels != attribute.levels:
                code = {level: i for i, level in enumerate(attribute.levels)}
                recode = np.array([code.get(level, np.nan) for level in levels])
                known = ~np.isnan(column)
                column[known] = recode[column[known].astype(int)]
        return x
