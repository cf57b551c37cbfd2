"""A table as it was read, before any column has been given a role."""

import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest

MAX_COLUMNS = 4096
MAX_ROWS = 5_000_000
MAX_CELLS = 200_000_000


def check_size(source: str, rows: int, columns: int) -> None:
    for count, limit, what, cure in (
        (columns, MAX_COLUMNS, "columns", "Keep the columns that a node can measure"),
        (rows, MAX_ROWS, "rows", "Use a sample of the rows"),
        (rows * columns, MAX_CELLS, "cells", "Use a sample of the rows, or fewer columns"),
    ):
        if count > limit:
            raise WaysideError(f"{source}: more than {limit:,} {what}, the limit. {cure}.")


def fold(name: str) -> str:
    """What is left of a name once letter case, spacing and Unicode form are set aside."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(2 * MAX_COLUMNS)
def _words(name: str) -> tuple[str, ...]:
    """Weight kg, weight_kg and R's weight.kg are one name."""
    return tuple(fold(name).replace("_", " ").replace(".", " ").split())


def not_a_number(cell: str) -> str:
    return f"{cell[:40]!r} is not a number. Correct the cell, or empty it to mark it as missing."


def spell(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Column:
    """Cells as numbers, as text, or both: a column of small integers may be wanted as either."""

    name: str
    numbers: Floats
    """NaN where a cell is missing or is not a number."""
    texts: tuple[str, ...] = ()
    codes: Ints | None = None
    """Indices into `texts`, -1 where missing. None for a column of many distinct numbers."""
    numeric: bool = True
    declared: bool = False
    """The file lists this column's values, so their order and letter case are meant."""
    time: bool = False
    fault: tuple[int, str] | None = None
    """The first row that cannot be read as a number, and why."""

    def coded(self) -> tuple[tuple[str, ...], Ints]:
        """The distinct cells as text, and each row's index into them (-1 where missing)."""
        if self.codes is not None:
            return self.texts, self.codes
        present = ~np.isnan(self.numbers)
        values, inverse = np.unique(self.numbers[present], return_inverse=True)
        codes = np.full(len(present), -1, dtype=np.int32)
        codes[present] = inverse
        return tuple(map(spell, values)), codes

    def take(self, rows: Ints) -> "Column":
        """These rows, which are in order. A cell that none of them has is forgotten."""
        numbers, fault = self.numbers[rows], self.fault
        if self.codes is None:
            fault = fault and (min(int(np.searchsorted(rows, fault[0])), len(rows) - 1), fault[1])
            return replace(self, numbers=numbers, fault=fault)
        used, codes = np.unique(np.append(self.codes[rows], -1), return_inverse=True)
        texts, codes = tuple(self.texts[code] for code in used[1:]), codes[:-1] - 1
        if fault and self.codes[fault[0]] in used:
            fault = int(np.argmax(self.codes[rows] == self.codes[fault[0]])), fault[1]
        elif fault:
            words = np.flatnonzero(np.isnan(numbers) & (codes >= 0))
            fault = (int(words[0]), not_a_number(texts[codes[words[0]]])) if len(words) else None
        return replace(self, numbers=numbers, texts=texts, codes=codes, fault=fault)


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    columns: tuple[Column, ...]
    lines: Ints
    """Each row's line in the file, for messages."""
    named: bool = True
    """False if the file had no header, so that the names are ours."""
    sparse: bool = False
    """True for LIBSVM, where a column that the file never mentions is all zeros."""
    titles: tuple[str, ...] = ()
    """The lines above the header."""

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def find(self, name: str) -> Column | None:
        """The column of that name, or else the only one that is the same words."""
        for column in self.columns:
            if column.name == name:
                return column
        alike = [column for column in self.columns if _words(column.name) == _words(name)]
        if len(alike) > 1:
            raise WaysideError(
                f"{self.source}: {name!r} could be column {alike[0].name!r} or "
                f"{alike[1].name!r}. Rename one of them."
            )
        return alike[0] if alike else None

    def column(self, name: str) -> Column:
        found = self.find(name)
        if found is None:
            raise WaysideError(f"{self.source}: no column {name!r}. {suggest(name, self.names)}")
        return found

    def take(self, rows: Ints) -> "Table":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])

    def place(self, column: Column, row: int) -> str:
        return f"{self.source}, line {self.lines[row]}, column {column.name!r}"

    def numbers(self, column: Column) -> Floats:
        """The column as numbers. Raises if a cell is neither a number nor missing."""
        if column.fault:
            row, why = column.fault
            raise WaysideError(f"{self.place(column, row)}: {why}")
        return column.numbers
