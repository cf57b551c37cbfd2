"""Which attributes a model keeps, and their bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wayside.dataset import Attribute, Dataset, Floats, Ints
from wayside.learn.binning import Binned, bin_codes, chunks
from wayside.learn.cuts import Tally, filled_positions, mdl_positions, n_log2_n


@dataclass(frozen=True, eq=False)
class Column:
    """An attribute, with its cuts or its levels ranked so that the least useful go first."""

    attribute: Attribute
    ranked: Floats
    """Cuts, or indices into the attribute's levels. The most useful is first."""

    @property
    def numeric(self) -> bool:
        return self.attribute.levels is None

    @property
    def bins(self) -> int:
        return len(self.ranked) + self.numeric

    def limited(self, bins: int) -> "Column":
        return replace(self, ranked=self.ranked[: bins - self.numeric])

    @cached_property
    def kept(self) -> Attribute:
        """The attribute with only the levels that remain. The others will count as missing."""
        levels = self.attribute.levels
        if levels is None or len(levels) == len(self.ranked):
            return self.attribute
        return replace(self.attribute, levels=tuple(levels[int(i)] for i in np.sort(self.ranked)))

    @property
    def cuts(self) -> Floats | None:
        return np.sort(self.ranked) if self.numeric else None


def _level_rows(dataset: Dataset, attribute: int) -> Ints:
    """How many rows hold each level of a nominal attribute."""
    values = dataset.x[:, attribute]
    levels = dataset.attributes[attribute].levels or ()
    return np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=len(levels))


def ranked_columns(dataset: Dataset, fewest_bins: int = 1) -> list[Column]:
    """Every attribute with its MDL cuts, and after them enough others to give `fewest_bins`."""
    table = n_log2_n(len(dataset))
    class_rows = [np.flatnonzero(dataset.y == label) for label in np.unique(dataset.y)]
    columns = []
    for i, attribute in enumerate(dataset.attributes):
        if attribute.levels is None:
            tally = Tally(np.ascontiguousarray(dataset.x[:, i]), class_rows)
            positions = filled_positions(tally, mdl_positions(tally, table), fewest_bins)
            columns.append(Column(attribute, tally.cuts_at(positions)))
        elif attribute.levels:
            commonest = np.argsort(-_level_rows(dataset, i), kind="stable")
            columns.append(Column(attribute, commonest.astype(np.float64)))
    return columns


def without_identifiers(dataset: Dataset, columns: Sequence[Column]) -> list[Column]:
    """Leaves out nominal attributes whose values mostly name a single row."""
    place = {attribute.name: i for i, attribute in enumerate(dataset.attributes)}

    def identifies(column: Column) -> bool:
        rows = _level_rows(dataset, place[column.attribute.name])
        alone = np.count_nonzero(rows == 1)
        return bool(alone >= 10 and alone > rows.sum() / 2)

    return [column for column in columns if column.numeric or not identifies(column)]


def bins_of(columns: Sequence[Column]) -> Ints:
    return np.array([column.bins for column in columns], dtype=np.intp)


def binned(dataset: Dataset, columns: Sequence[Column]) -> Binned:
    attributes, cuts = [c.kept for c in columns], [c.cuts for c in columns]
    bins = bins_of(columns)
    codes = np.empty((len(columns), len(dataset)), dtype=np.int32)
    for rows in chunks(len(dataset), len(dataset.attributes), cells=1 << 22):
        part = replace(dataset, x=dataset.x[rows])
        codes[:, rows] = bin_codes(part.columns_for(attributes), cuts, bins)
    return Binned(codes, bins, dataset.y.astype(np.intp), len(dataset.classes))
