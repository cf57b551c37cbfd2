"""Nodes' logs as CSV or JSON Lines: writing them, reading them back, and merging them."""

import csv
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path

from wayside.errors import WaysideError
from wayside.logs.dating import Record
from wayside.logs.fields import (
    ADDED,
    COMMON,
    COUNT,
    FIELDS,
    FORMAT,
    LATER,
    OWN,
    VERSION,
    version_of,
)
from wayside.text import csv_cell

__all__ = ["FIELDS", "VERSION", "as_csv", "as_json_lines", "merge", "read_exports"]

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
# Names that promise a format that is not written.
_OTHER_FORMATS = re.compile(r"\.(xls[xmb]?|ods|tsv|html?|xml|pdf|parquet|zip|gz|bz2|xz)")
_NAMED = {*COMMON, *OWN, *ADDED}


def check_name(path: Path, as_json: bool = False) -> None:
    """Refuse a name for an export that promises another format."""
    suffix = path.suffix.lower()
    if _OTHER_FORMATS.fullmatch(suffix) or (as_json and suffix == ".csv"):
        formats = "--json writes .jsonl" if as_json else "a log is written as .csv or .jsonl"
        raise WaysideError(f"{path}: {formats}. Change the name. A spreadsheet opens .csv.")


def merge(records: Iterable[Record]) -> list[Record]:
    """Each record once, by node and then in the order in which they happened."""
    from wayside.logs import columns, merging

    given = list(records)
    rows, more = merging.chosen(columns.numbered([columns.from_records(given)]))
    return [
        given[row] if given[row].get("run", "") == run else given[row] | {"run": run}
        for row, run in zip(rows, more["run"], strict=True)
    ]


def read_exports(paths: Iterable[str | Path]) -> list[Record]:
    """The records of these files, in either form, merged."""
    from wayside.logs import columns, merging, reading

    return columns.to_records(merging.merged(reading.read_together(paths)))


def _as_object(record: Record) -> Record:
    ordered = {FORMAT: version_of(record)} | dict.fromkeys(COMMON) | record
    if record.get("run"):
        return ordered
    # It is of release 0.1.0, and stays as that wrote it.
    added = (*ADDED, "motion")
    return {name: value for name, value in ordered.items() if value or name not in added}


def as_json_lines(records: Iterable[Record]) -> str:
    return "".join(json.dumps(_as_object(record)) + "\n" for record in records)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return csv_cell(value)
    return int(value) if isinstance(value, bool) else value


def _cells(record: Record) -> dict[str, object]:
    cells = {name: _cell(value) for name, value in record.items() if name in _NAMED}
    cells.update((csv_cell(COUNT + name), n) for name, n in record.get("counts", {}).items())
    cells.update((csv_cell(name), n) for name, n in record.get("motion", {}).items())
    return cells | {FORMAT: version_of(record)}


def header_for(records: list[Record]) -> list[str]:
    """The CSV's columns."""
    classes = dict.fromkeys(name for record in records for name in record.get("counts", ()))
    moving = {name for record in records for name in record.get("motion", ())}
    motions = sorted(moving, key=lambda name: (name.rstrip("0123456789_"), len(name), name))
    first = [name for name in (*COMMON, *OWN) if name not in (*ADDED, *LATER)]
    later = [name for name in LATER if any(name in record for record in records)]
    counts = (csv_cell(COUNT + name) for name in classes)
    return [FORMAT, *first, *counts, *ADDED, *later, *map(csv_cell, motions)]


def as_rows(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def rows_under(header: list[str], records: Iterable[Record]) -> str:
    return as_rows(map(_cells(record).get, header) for record in records)


def as_csv(records: list[Record]) -> str:
    header = header_for(records)
    return as_rows([header]) + rows_under(header, records)
