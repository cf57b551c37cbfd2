"""Gathering rows of text into typed columns, a block at a time so that text never piles up."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.tables import cells
from wayside.tables.table import Column, Table, check_size, not_a_number

Row = tuple[int, list[str]]
"""A line number and that line's cells."""

_BLOCK_CELLS = 50_000  # larger blocks are slower: they leave the processor's cache
_MANY = 1024  # distinct cells, past which a column of numbers stops keeping their spelling
_FEW = 10  # distinct numbers that may still be the names of categories


@dataclass(frozen=True)
class Heading:
    """A column's name, and whatever the file declares about it."""

    name: str
    kind: str = "unknown"  # or "numeric", "nominal", "text", "time"
    levels: tuple[str, ...] = ()


class _Codes(dict[str, int]):
    def __missing__(self, cell: str) -> int:
        self[cell] = code = len(self)
        return code


class _Gatherer:
    """One column: distinct cells and codes, until it proves to be many different numbers."""

    def __init__(self, heading: Heading, table_mark: str | None) -> None:
        self.heading = heading
        self.mark = table_mark
        self.seen = _Codes()
        self.codes: list[Ints] = []
        self.numbers = array("d")
        self.fault: tuple[int, str] | None = None
        self.may_be_dense = heading.kind in ("unknown", "numeric")

    def add(self, block: Sequence[str]) -> None:
        if self.numbers:
            self.numbers.frombytes(self._parse(block).tobytes())
            return
        self.codes.append(np.fromiter(map(self.seen.__getitem__, block), np.int32, len(block)))
        if self.may_be_dense and len(self.seen) > _MANY:
            column = self.finish()
            self.may_be_dense = column.numeric
            if column.numeric:
                self.numbers.frombytes(column.numbers.tobytes())
                self.fault = column.fault
                self.seen, self.codes = _Codes(), []

    def _parse(self, block: Sequence[str]) -> Floats:
        joined = "\0".join(block)
        # float() would take 1_000, and 1.234 where that means a thousand and more.
        if "_" not in joined and (self.mark != "," or "." not in joined):
            plain = joined.replace(",", ".").split("\0") if self.mark == "," else block
            try:
                values = np.fromiter(map(float, plain), np.float64, len(block))
                if not np.isinf(values).any():
                    return values
            except ValueError:
                pass
        parsed = [cells.number(cells.tidy(cell), self.mark or ".") for cell in block]
        if None in parsed and not self.fault:
            row = parsed.index(None)
            self.fault = (len(self.numbers) + row, not_a_number(block[row]))
        return np.array(parsed, dtype=np.float64)

    def finish(self) -> Column:
        if self.numbers:
            return Column(self.heading.name, np.frombuffer(self.numbers), fault=self.fault)
        texts, codes = self._distinct()
        spread = texts[:: len(texts) // _MANY + 1]
        if (
            self.heading.kind == "unknown"
            and len(texts) > _MANY
            and all(map(cells.is_time, spread))
        ):
            # Trying each of a million times as a number would take most of the reading.
            fault = int(np.argmax(codes == 0)), not_a_number(texts[0])
            numbers = np.full(len(codes), math.nan)
            return Column(self.heading.name, numbers, texts, codes, False, time=True, fault=fault)
        doubt = self._settle_mark(texts)
        parsed = [cells.number(text, self.mark or ".") for text in texts]
        values = np.array([*parsed, math.nan], dtype=np.float64)
        counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        words = [i for i, value in enumerate(parsed) if value is None and counts[i]]
        column = Column(self.heading.name, values[codes], texts, codes)
        if words:
            row = int(np.argmax(codes == words[0]))
            column = replace(column, fault=(row, not_a_number(texts[words[0]])))
        elif doubt is not None:
            why = (
                f"{texts[doubt]!r} could be a decimal or a number in the thousands. "
                "Save the file with a decimal point and no thousands separator."
            )
            column = replace(column, fault=(int(np.argmax(codes == doubt)), why))
        kind = self.heading.kind
        if kind == "unknown":
            kind = _guess_kind(texts, values[:-1], counts, words)
        if kind == "numeric":
            # Among numbers, "-" and "none" are missing too.
            absent = [value is not None and math.isnan(value) for value in parsed]
            return replace(column, codes=np.where(np.array([*absent, True])[codes], -1, codes))
        return replace(column, numeric=False, declared=kind == "nominal", time=kind == "time")

    def _distinct(self) -> tuple[tuple[str, ...], Ints]:
        """The cells without their stray spaces, declared values first and missing ones as -1."""
        index = _Codes()
        for level in self.heading.levels:
            index[level]
        absent = {"?"} if self.heading.kind == "nominal" else cells.MISSING
        recode = [
            index[text] if text in index or text not in absent else -1
            for text in map(cells.tidy, self.seen)
        ]
        return tuple(index), np.array(recode, dtype=np.int32)[np.concatenate(self.codes)]

    def _settle_mark(self, texts: Sequence[str]) -> int | None:
        """Chooses the decimal mark. Returns a cell that could be read in two ways, if any."""
        if self.heading.kind != "unknown":
            return None
        own = cells.decimal_mark(texts)
        if own:
            self.mark = own
            return None
        # With no proof in the column, a separator is a decimal mark only if it is the table's.
        foreign = "." if self.mark == "," else ","
        return next((i for i, t in enumerate(texts) if foreign in t and cells.is_number(t)), None)


def _guess_kind(texts: Sequence[str], values: Floats, counts: Ints, words: list[int]) -> str:
    if not words:
        return "numeric"
    is_number = ~np.isnan(values)
    number_rows, word_rows = int(counts[is_number].sum()), int(counts[words].sum())
    if number_rows > word_rows or is_number.sum() > _FEW * len(words):
        # Doors "2", "4" and "5more" are categories. Measurements with a stray word are not.
        whole = bool((values[is_number] % 1 == 0).all())
        categories = whole and is_number.sum() <= _FEW and word_rows > max(1, number_rows // 20)
        return "text" if categories else "numeric"
    sample = [texts[i] for i in words[:200]]
    if sum(map(cells.is_time, sample)) > 0.9 * len(sample):
        return "time"
    measured = len(words) > _FEW or len(words) > word_rows / 2
    return "numeric" if measured and all(map(cells.is_quantity, sample)) else "text"


def gather(
    source: str, headings: Sequence[Heading], rows: Iterable[Row], mark: str | None = "."
) -> Table:
    """A table of `rows`, each as wide as `headings`. `mark` is the file's usual decimal mark."""
    check_size(source, 0, len(headings))
    gatherers = [_Gatherer(heading, mark) for heading in headings]
    lines = array("q")
    remaining = iter(rows)
    while block := list(islice(remaining, max(100, _BLOCK_CELLS // len(headings)))):
        check_size(source, len(lines) + len(block), len(headings))
        lines.extend(line for line, _ in block)
        by_column = zip(*(row for _, row in block), strict=True)
        for gatherer, column in zip(gatherers, by_column, strict=True):
            gatherer.add(column)
    columns = tuple(gatherer.finish() for gatherer in gatherers) if lines else ()
    return Table(source, columns, np.array(lines))
