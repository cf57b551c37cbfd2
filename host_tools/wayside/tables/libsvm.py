"""LIBSVM's sparse rows, `label index:value ...`, in which SensIT is published."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from wayside.errors import WaysideError
from wayside.tables.columns import Heading, Row, gather
from wayside.tables.table import Table, check_size

ROW = re.compile(r"([^\s:]+\s+)?(qid:\d+\s+)?(\d{1,9}:[^\s:,;]++\s*+)++")
_INDEX = re.compile(r"(?<!\S)(\d{1,9}):")


def _uncommented(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    texts = (line.partition("#")[0].strip() for line in lines)
    return ((line, text) for line, text in enumerate(texts, 1) if text)


def _rows(source: str, lines: Iterable[str], first: int, last: int) -> Iterator[Row]:
    column_of = {str(index): index - first for index in range(first, last + 1)}
    for line, text in _uncommented(lines):
        entries = text.split()
        label = "" if ":" in entries[0] else entries.pop(0)
        if "," in label:
            raise WaysideError(
                f"{source}, line {line}: the row has several labels, {label[:40]!r}. "
                "Give each row one class."
            )
        row = ["0"] * len(column_of) + [label]
        for entry in entries:
            index, _, value = entry.partition(":")
            column = column_of.get(index.lstrip("0") or "0")
            if column is not None and index and value:
                row[column] = value
            elif index != "qid":
                raise WaysideError(
                    f"{source}, line {line}: {entry[:40]!r} is not a LIBSVM entry. "
                    "Write index:value."
                )
        yield line, row


def read_libsvm(source: str, open_lines: Callable[[], Iterator[str]]) -> Table:
    """The columns are f1, f2, ... and then `label`. A first pass finds how many there are."""
    first = last = 1
    for count, (_, text) in enumerate(_uncommented(open_lines()), 1):
        indices = [first, last, *map(int, _INDEX.findall(text))]
        first, last = min(indices), max(indices)
        check_size(source, count, last - first + 2)
    headings = [Heading(f"f{index}", "numeric") for index in range(first, last + 1)]
    rows = _rows(source, open_lines(), first, last)
    return replace(gather(source, [*headings, Heading("label")], rows), sparse=True)
