"""Nodes' logs as CSV or JSON Lines: writing them, reading them back, and merging them."""

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path

from wayside.logs.dating import Record
from wayside.logs.fields import ADDED, COMMON, COUNT, FIELDS, FORMAT, OWN, VERSION
from wayside.text import csv_cell

__all__ = ["FIELDS", "VERSION", "as_csv", "as_json_lines", "merge", "read_exports"]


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
    ordered = {FORMAT: VERSION} | dict.fromkeys(COMMON) | record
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


def as_csv(records: list[Record]) -> str:
    classes = dict.fromkeys(name for record in records for name in record.get("counts", ()))
    moving = {name for record in records for name in record.get("motion", ())}
    motions = sorted(moving, key=lambda name: (name.rstrip("0123456789"), len(name), name))
    first = [name for name in (*COMMON, *OWN) if name not in ADDED]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    counts = (csv_cell(COUNT + name) for name in classes)
    writer.writerow([FORMAT, *first, *counts, *ADDED, *map(csv_cell, motions)])
    for record in records:
        writer.writerow(
            [
                VERSION,
                *(_cell(record.get(name)) for name in first),
                *map(record.get("counts", {}).get, classes),
                *(_cell(record.get(name)) for name in ADDED),
                *map(record.get("motion", {}).get, motions),
            ]
        )
    return text.getvalue()
