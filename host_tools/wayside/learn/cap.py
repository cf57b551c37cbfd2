"""Making a model fit a size, and saying what that cost.

A model gives things up in this order:

1. Nominal attributes whose values mostly name a single row.
2. Numeric bins, least informative cut first, until the four largest SPODEs fit or 6 bins are left.
   Failing that, it settles for two SPODEs with 4 bins or more, or for one. On 2,000 rows or more,
   `tuned` prefers 3 bins for superparents and 8 for the rest.
3. The SPODEs that are worth least. `paper` runs those that remain in column order.
4. If even that fails, naive Bayes gets the room first. Bins fall to 8 (`tuned`) or 4 (`paper`),
   the rarest nominal values become missing, and then the least useful attributes go.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wayside.errors import WaysideError
from wayside.learn.attributes import Column, bins_of
from wayside.learn.size import size_bytes
from wayside_node.model import layout

DEFAULT_MAX_BYTES = 64 * 1024
"""A model of this size stays in a Pico's RAM beside a microphone node's firmware."""

MOST_SPODES = 12
"""What `tuned` fits, unless more are asked for."""

MAX_ENTRIES = 100_000_000
"""Table entries in a model with no cap: 800 MB while it is in floats."""

_CANDIDATE_ENTRIES = 20_000_000
_ONE_CANDIDATES_ENTRIES = 4_000_000
_BIN_LIMITS = (layout.MAX_BINS, 256, 128, 64, 48, 32, 24, 16, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2)
# Numeric bins at most, and the SPODEs that must then fit, in the order that they are tried.
_COMPROMISES = (
    *((limit, 4) for limit in _BIN_LIMITS if limit >= 6),
    (6, 2),
    (5, 2),
    (4, 2),
    (6, 1),
)
_COARSE_BINS = 6  # rather than leave every attribute so few, only the superparents give bins up
_CHILD_BINS = 8
_PARENT_BINS = 3


@dataclass(frozen=True)
class Cap:
    source: str
    classes: tuple[str, ...]
    max_bytes: int | None
    entry_bits: int
    max_cycles: int | None = None
    """For naive Bayes's label. Only `tuned` heeds it."""
    most_spodes: int = MOST_SPODES

    def size_bytes(self, columns: Sequence[Column], parents: Iterable[int]) -> int:
        parent_rows = [columns[parent].bins for parent in parents]
        attributes = [column.kept for column in columns]
        return size_bytes(attributes, self.classes, bins_of(columns), parent_rows, self.entry_bits)

    def holds(self, columns: Sequence[Column], parents: Sequence[int] = ()) -> bool:
        bins = bins_of(columns)
        if self.max_bytes is not None:
            return bool(
                len(columns) <= layout.MAX_ATTRIBUTES
                and len(parents) <= layout.MAX_SPODES
                and bins.sum() <= layout.MAX_BINS
                and self.size_bytes(columns, parents) <= self.max_bytes
            )
        entries = (1 + int(bins[list(parents)].sum())) * int(bins.sum()) * len(self.classes)
        if entries > MAX_ENTRIES:
            widest = max(columns, key=lambda column: column.bins)
            raise WaysideError(
                f"{self.source}: with no size cap the model would have {entries:,} table entries, "
                f"and the limit is {MAX_ENTRIES:,}. Set --max-bytes, or --ignore wide columns: "
                f"{widest.attribute.name!r} has {widest.bins:,} bins."
            )
        return True

    def candidates(self, columns: Sequence[Column], best_first: Iterable[int]) -> list[int]:
        """The superparents worth trying: each fits on its own, and all fit in memory."""
        row_entries = int(bins_of(columns).sum()) * len(self.classes)
        parents, entries = [], 0
        for parent in best_first:
            more = columns[parent].bins * row_entries
            room = min(_CANDIDATE_ENTRIES - entries, _ONE_CANDIDATES_ENTRIES)
            if more <= room and self.holds(columns, [parent]):
                parents.append(parent)
                entries += more
        return parents

    def affordable(self, columns: Sequence[Column], preferred: Iterable[int]) -> list[int]:
        """The superparents that fit, taken in the order of preference."""
        parents: list[int] = []
        for parent in preferred:
            if self.holds(columns, [*parents, parent]):
                parents.append(parent)
        return parents

    def with_room_for_spodes(self, columns: Sequence[Column]) -> list[Column] | None:
        """The finest bins that leave room for a few SPODEs, if any that are not too coarse do."""
        for limit, spodes in _COMPROMISES:
            coarser = _coarser(columns, limit)
            widest = np.argsort(-bins_of(coarser))[:spodes].tolist()
            if self.holds(coarser, widest):
                return coarser
        return None

    def with_narrow_parents(
        self, wanted: Sequence[Column], columns: Sequence[Column], ranked: Sequence[int]
    ) -> tuple[list[Column], list[int]] | None:
        """Other bins and their superparents, if `columns` are coarse and two SPODEs fit so.

        A SPODE takes a row for each bin of its superparent, so those bins cost the most.
        """
        finest = [
            max((c.bins for c in each if c.numeric), default=0) for each in (columns, wanted)
        ]
        if len(columns) < len(wanted) or not finest[0] <= _COARSE_BINS < finest[1]:
            return None
        narrow, parents = _coarser(wanted, _CHILD_BINS), list[int]()
        for parent in ranked[: len(wanted) // 2]:
            trial = list(narrow)
            (trial[parent],) = _coarser([narrow[parent]], _PARENT_BINS)
            if self.holds(trial, [*parents, parent]):
                narrow = trial
                parents.append(parent)
        return (narrow, parents) if len(parents) > 1 else None

    def for_naive_bayes(
        self, columns: Sequence[Column], best_first: Sequence[int], fewest_bins: int
    ) -> list[Column]:
        """Fits NB alone: by coarser bins down to `fewest_bins`, and then by fewer attributes."""
        for limit in _BIN_LIMITS:
            coarser = [column.limited(limit) for column in columns]
            for trial in (_coarser(columns, limit), coarser):
                if self.holds(trial):
                    return trial
            if limit <= fewest_bins:
                kept: list[int] = []
                for i in best_first:
                    if self.holds([coarser[k] for k in (*kept, i)]):
                        kept.append(i)
                if kept:
                    return [coarser[k] for k in sorted(kept)]
        least = min(self.size_bytes([column], ()) for column in coarser)
        raise WaysideError(
            f"{self.source}: the size cap leaves {self.max_bytes:,} bytes for the tables, and the "
            f"smallest, with one attribute, take {least:,}. Raise --max-bytes."
        )


def given_up(
    wanted: Sequence[Column], columns: Sequence[Column], spodes_wanted: int, spodes: int
) -> tuple[str, ...]:
    """What fitting the cap cost, in sentences."""
    kept = {column.attribute.name: column.bins for column in columns}
    dropped = [c for c in wanted if c.attribute.name not in kept]
    coarser = [c for c in wanted if kept.get(c.attribute.name, c.bins) < c.bins]
    losses = []
    if dropped:
        losses.append(f"Left out {named(dropped)}.")
    if numeric := [column for column in coarser if column.numeric]:
        most = max(kept[column.attribute.name] for column in numeric)
        losses.append(f"Gave {named(numeric)} fewer bins, {most} at most.")
    if nominal := [column for column in coarser if not column.numeric]:
        losses.append(f"The rarer values of {named(nominal)} count as missing.")
    if spodes < spodes_wanted:
        losses.append(f"There is room for {spodes} of {spodes_wanted} SPODEs.")
    return tuple(losses)


def _coarser(columns: Sequence[Column], limit: int) -> list[Column]:
    return [column.limited(limit) if column.numeric else column for column in columns]


def named(columns: Sequence[Column]) -> str:
    names = [repr(column.attribute.name) for column in columns]
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(names[:4]) + more
