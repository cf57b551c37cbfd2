"""Making a model fit a size, and saying what that cost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wayside.dataset import Dataset
from wayside.errors import WaysideError
from wayside.learn.binning import Binned
from wayside.learn.cuts import n_log2_n
from wayside.learn.layout import Column, binned, bins_of, without_identifiers

MAX_ENTRIES = 100_000_000
"""Table entries in a model with no cap: 800 MB while it is in floats."""

_BIN_LIMITS = (256, 128, 64, 48, 32, 24, 16, 12, 10, 8, 6, 5, 4, 3, 2)
_FEWEST_BINS_FOR_SPODES = 6  # below this, bins are worth more than the SPODEs that they displace
_SPODES_WANTED = 4


@dataclass(frozen=True)
class Cap:
    source: str
    classes: tuple[str, ...]
    max_bytes: int | None
    entry_bits: int

    def size_bytes(self, columns: Sequence[Column], parents: Iterable[int]) -> int:
        from wayside.modelfile import size_bytes

        parent_rows = [columns[parent].bins for parent in parents]
        attributes = [column.kept for column in columns]
        return size_bytes(attributes, self.classes, bins_of(columns), parent_rows, self.entry_bits)

    def holds(self, columns: Sequence[Column], parents: Sequence[int] = ()) -> bool:
        if self.max_bytes is not None:
            return self.size_bytes(columns, parents) <= self.max_bytes
        bins = bins_of(columns)
        entries = (1 + int(bins[list(parents)].sum())) * int(bins.sum()) * len(self.classes)
        if entries > MAX_ENTRIES:
            widest = max(columns, key=lambda column: column.bins)
            raise WaysideError(
                f"{self.source}: with no size cap the model would have {entries:,} table entries, "
                f"and the limit is {MAX_ENTRIES:,}. Set --max-bytes, or --ignore wide columns: "
                f"{widest.attribute.name!r} has {widest.bins:,} bins."
            )
        return True

    def affordable(self, columns: Sequence[Column], preferred: Iterable[int]) -> list[int]:
        """The superparents that fit, taken in the order of preference."""
        parents: list[int] = []
        for parent in preferred:
            if self.holds(columns, [*parents, parent]):
                parents.append(parent)
        return parents

    def shrink(self, dataset: Dataset, wanted: Sequence[Column]) -> list[Column]:
        """Columns that leave room for a few SPODEs if they can, and for NB in any case."""
        columns = without_identifiers(dataset, wanted) or list(wanted)
        for limit in (int(bins_of(columns).max()), *_BIN_LIMITS):
            coarser = [c.limited(limit) if c.numeric else c for c in columns]
            widest = np.argsort(-bins_of(coarser))[:_SPODES_WANTED].tolist()
            if self.holds(coarser, widest if limit > _FEWEST_BINS_FOR_SPODES else ()):
                return coarser
            if limit <= 4:
                break
        return self._most_informative(dataset, coarser)

    def _most_informative(self, dataset: Dataset, columns: Sequence[Column]) -> list[Column]:
        for limit in _BIN_LIMITS:
            coarser = [column.limited(limit) for column in columns]
            if limit >= 4 and self.holds(coarser):
                return coarser
            if limit <= 4:
                kept: list[int] = []
                for i in np.argsort(-information_bits(binned(dataset, coarser)), kind="stable"):
                    if self.holds([coarser[k] for k in (*kept, i)]):
                        kept.append(i)
                if kept:
                    return [coarser[k] for k in sorted(kept)]
        least = min(self.size_bytes([column], ()) for column in coarser)
        raise WaysideError(
            f"{self.source}: no model fits in {self.max_bytes:,} bytes. The smallest, with one "
            f"attribute, takes {least:,}. Raise --max-bytes."
        )

    def given_up(
        self, wanted: Sequence[Column], columns: Sequence[Column], parents: Sequence[int]
    ) -> tuple[str, ...]:
        kept = {column.attribute.name: column.bins for column in columns}
        dropped = [c for c in wanted if c.attribute.name not in kept]
        coarser = [c for c in wanted if kept.get(c.attribute.name, c.bins) < c.bins]
        losses = []
        if dropped:
            losses.append(f"Left out {_named(dropped)}.")
        if numeric := [column for column in coarser if column.numeric]:
            most = max(kept[column.attribute.name] for column in numeric)
            losses.append(f"Gave {_named(numeric)} fewer bins, {most} at most.")
        if nominal := [column for column in coarser if not column.numeric]:
            losses.append(f"The rarer values of {_named(nominal)} count as missing.")
        if len(parents) < len(columns):
            losses.append(f"Kept {len(parents)} of {len(columns)} SPODEs.")
        return tuple(losses)


def information_bits(rows: Binned) -> np.ndarray:
    """What each attribute alone says about the class, summed over the rows."""
    counts, table = rows.counts(), n_log2_n(len(rows.y))
    known = rows.known_counts(counts)
    within = table[counts.sum(axis=1)] - table[counts].sum(axis=1)
    overall = table[known.sum(axis=1)] - table[known].sum(axis=1)
    return overall - np.add.reduceat(within, rows.first_bins)


def _named(columns: Sequence[Column]) -> str:
    names = [repr(column.attribute.name) for column in columns]
    more = f" and {len(names) - 4} more" if len(names) > 4 else ""
    return ", ".join(names[:4]) + more
