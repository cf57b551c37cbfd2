"""Stretches of a recording with their classes, as Audacity and Raven export them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from wayside.audio.folder import MAX_CLIPS
from wayside.errors import WaysideError
from wayside.recording.collection import check_class
from wayside.tables import Column, Table, read_table
from wayside.tables.cells import number, tidy
from wayside.tables.streams import read_lines
from wayside.tables.table import fold

STARTS = ("Begin Time (s)", "start_s", "start", "begin", "start time")
_ENDS = ("End Time (s)", "end_s", "end", "stop", "end time")
CLASSES = ("label", "class", "annotation", "species", "type", "size", "text", "name")
_RAVENS_OWN = re.compile(r"selection|view|channel|(begin|end) .*")
_AUDACITY_LINE = re.compile(r"\s*(-?\d[\d.,]*\s+){2}.*", re.S)


class Label(NamedTuple):
    start_s: float
    end_s: float
    name: str
    place: str


def read_labels(path: str | Path) -> list[Label]:
    """Audacity's labels, or any table of starts, ends and classes, such as Raven's selections."""
    if is_audacity(path):
        return parse_labels(read_lines(path), str(path))
    return labels_in(read_table(path))


def is_audacity(path: str | Path) -> bool:
    if Path(path).suffix.lower() == ".xlsx":
        return False
    first = next(filter(tidy, read_lines(path)), None)
    return first is None or _AUDACITY_LINE.fullmatch(first) is not None


def parse_labels(lines: Iterable[str], source: str) -> list[Label]:
    """Each line is a start and an end in seconds, and a class, with tabs between them."""

    def labels() -> Iterator[Label]:
        for at, line in enumerate(lines, 1):
            if not tidy(line) or line.startswith("\\"):  # that is the last label's frequencies
                continue
            try:
                # A spreadsheet adds quotes, empty cells, and spaces between thousands.
                cells = next(csv.reader([line], delimiter="\t"))
                start, end, name = map(tidy, cells[:3] if cells[2:] else line.split(None, 2))
                start_s, end_s = _seconds(start), _seconds(end)
            except (ValueError, csv.Error):
                start_s, end_s, name = math.nan, math.nan, ""
            yield Label(start_s, end_s, name, f"{source}, line {at}")

    return _checked(labels(), source)


def _seconds(cell: str) -> float:
    value = number(cell, "," if cell.rfind(",") > cell.rfind(".") else ".")
    return math.nan if value is None else value


def labels_in(table: Table) -> list[Label]:
    start, end, name = (first_of(table, names) for names in (STARTS, _ENDS, CLASSES))
    if not table.named and len(table.columns) >= 3:
        start, end, name = table.columns[:3]
    # In Raven the user names the column of classes.
    words = [c for c in table.columns if not (c.numeric or _RAVENS_OWN.fullmatch(fold(c.name)))]
    name = name or (words[0] if len(words) == 1 else None)
    if not (start and end and name):
        raise WaysideError(
            f"{table.source}: expected a start and an end in seconds, and a class. Export labels "
            "from Audacity, save Raven's selections with a column Annotation, or name a table's "
            "columns start_s, end_s and label."
        )
    starts_s, ends_s = table.numbers(start).tolist(), table.numbers(end).tolist()
    if (files := table.find("Begin File")) and len(set(texts(files))) > 1:
        raise WaysideError(
            f"{table.source}: its selections are of several recordings. Save each one's apart."
        )
    places = (f"{table.source}, line {line}" for line in table.lines)
    return _checked(map(Label, starts_s, ends_s, texts(name), places), table.source)


def first_of(table: Table, names: Iterable[str]) -> Column | None:
    return next(filter(None, map(table.find, names)), None)


def texts(column: Column) -> list[str]:
    """Each row's cell, empty where it is missing."""
    distinct, codes = column.coded()
    return [distinct[code] if code >= 0 else "" for code in codes]


def _checked(labels: Iterable[Label], source: str) -> list[Label]:
    kept: dict[tuple[float, float, str], Label] = {}
    for label in labels:
        if not (0 <= label.start_s <= label.end_s < 1e9 and label.name):
            raise WaysideError(
                f"{label.place}: expected a start and an end in seconds, and a class. Name every "
                "label, and export them again."
            )
        check_class(label.name, label.place)
        kept.setdefault(label[:3], label)  # Raven lists a selection once for each view
        if len(kept) > MAX_CLIPS:
            raise WaysideError(f"{source}: more than {MAX_CLIPS:,} labels, the limit. Use fewer.")
    if not kept:
        raise WaysideError(f"{source}: holds no label. Export them from Audacity again.")
    return list(kept.values())
