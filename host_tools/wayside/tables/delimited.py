"""CSV, TSV and their relatives, with the separator worked out from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from wayside.errors import WaysideError
from wayside.tables import cells
from wayside.tables.aligned import aligned_rows, cuts_of
from wayside.tables.columns import Row
from wayside.tables.sheet import SAMPLE_ROWS, table_from_cells
from wayside.tables.table import Table

# In order of preference: "1,5;2,5" splits evenly at commas too, but nobody means that.
_SEPARATORS = "\t;|, "
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_TERMINATOR = re.compile(r";+ *$")
_BRACKETED = re.compile(r"^\s*[(\[]([^()\[\]]*,[^()\[\]]*)[)\]],? *$")  # a printed tuple or list


def _split(lines: Iterable[str], separator: str, quote: str) -> "csv._reader":  # type: ignore[name-defined]
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _evenness(sample: list[str], separator: str) -> float:
    """The share of lines that `separator` splits into the same number of cells."""
    try:
        rows = _split((line.rstrip("\n;") for line in sample), separator, '"')
        widths = Counter(len(row) for row in rows if any(row))
    except csv.Error:
        return 0
    split = [count for width, count in widths.items() if width > 1]
    return max(split, default=0) / max(1, widths.total())


def _choose_separator(sample: list[str]) -> str:
    scores = {separator: _evenness(sample, separator) for separator in _SEPARATORS[:-1]}
    best = max(scores.values())
    if best < 0.5:
        words = [word.rpartition(":")[2] for word in sample[-1].split()]
        if sum(map(cells.is_number, words)) >= len(words) / 2 and _evenness(sample, " ") >= 0.5:
            return " "
    if best == 0:
        return ","
    return next(separator for separator, score in scores.items() if score >= 0.9 * best)


def _choose_quote(sample: list[str], separator: str) -> str:
    text, edge = "".join(sample), re.escape(separator)
    single = re.search(rf"(?m)(^|{edge}) *'[^'\n]*' *({edge}|\r?$)", text)
    return "'" if single and '"' not in text else '"'


def _rows(
    source: str, lines: Iterable[str], separator: str, quote: str, skip: int
) -> Iterator[Row]:
    reader = _split(lines, separator, quote)
    start = skip + 1
    try:
        for row in reader:
            end = skip + reader.line_num
            # A cell may hold a line break, but not whole rows of the table.
            if end > start and any(
                "\n" in cell and cell.count(separator) >= max(1, len(row) - 1) for cell in row
            ):
                raise csv.Error
            yield start, row
            start = end + 1
    except csv.Error:
        raise WaysideError(
            f"{source}, line {start}: a quote is never closed, or a cell is far too long. "
            "Close or remove the quote."
        ) from None


def _most(sample: list[str], pattern: re.Pattern[str]) -> bool:
    return sum(1 for line in sample if pattern.search(line)) > len(sample) / 2


def read_delimited(source: str, lines: Iterator[str]) -> Table:
    sample = list(islice(lines, SAMPLE_ROWS))
    if _most(sample, cells.STAMP):
        lines = (cells.STAMP.sub("", line) for line in lines)
        sample = [cells.STAMP.sub("", line) for line in sample]
    if _most(sample, _BRACKETED):
        lines = (_BRACKETED.sub(r"\1", line) for line in lines)
        sample = [_BRACKETED.sub(r"\1", line) for line in sample]
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    if hint:
        del sample[0]
    telling = [line for line in sample if line.strip() and not line.startswith("#")] or [""]
    separator = hint[1] if hint and hint[1] in _SEPARATORS else _choose_separator(telling)
    quote = _choose_quote(telling, separator)
    lines = chain(sample, lines)
    if (separator == " " or _evenness(telling, separator) < 0.5) and (cuts := cuts_of(telling)):
        return table_from_cells(source, aligned_rows(lines, cuts), ".")
    if separator != ";" and _most(telling, _TERMINATOR):
        lines = (_TERMINATOR.sub("", line) for line in lines)
    rows = _rows(source, lines, separator, quote, 1 if hint else 0)
    return table_from_cells(source, rows, "," if separator == ";" else ".")
