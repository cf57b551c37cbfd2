"""Nodes' logs as CSV or JSON Lines: writing them, reading them back, and merging them."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from wayside.errors import WaysideError
from wayside.logs.dating import Record
from wayside.tables.streams import read_lines
from wayside.text import csv_cell
from wayside_node import vehicle

VERSION = 1
_FORMAT = "wayside_log"  # the first column or key, which holds the version
_COMMON = ("kind", "utc", "utc_uncertain", "id", "name", "model", "boot", "uptime_s")
_TEXTS = {
    *("kind", "utc", "id", "name", "model", "result", "stage", "label"),
    *("firmware", "kernels", "cause", "code", "text"),
}
_ANSWER = ("label", "confidence", "result")
_DETAILS = [name for name in vehicle.NAMES[:-2] if name not in _COMMON + _ANSWER]
# Each kind's own fields. They are the CSV's columns too, in this order.
FIELDS = {
    "vehicle": " ".join([*_ANSWER, *_DETAILS]),
    "hour": "length_s deaf_s stage supply_mv spent_mj elapsed_s background unsure counted",
    "heartbeat": "stage supply_mv usb spent_mj free_heap early_wakes dropped_lines lost_records",
    "boot": "supply_mv firmware kernels cause",
    "error": "code text count",
    "anchor": "utc_s",
}
_COUNT = "count_"  # before a class's name, heads the column of an hour's count of it
_SAME_MOMENT_S = 3600
_CURE = "Give a file that `wayside log` wrote, unedited."


def _key(record: Record) -> tuple[Any, ...]:
    telling = ("boot", "uptime_s", "ms", "number", "utc_s")
    return (
        record["id"],
        *(record.get(name, 0) for name in telling),
        record["kind"],
        record.get("code", ""),
    )


def _same(one: Record, other: Record) -> bool:
    """A wiped board counts its boots anew, so equal keys at different times are two records."""
    if one["utc_uncertain"] or other["utc_uncertain"]:
        return True
    gap = datetime.fromisoformat(one["utc"]) - datetime.fromisoformat(other["utc"])
    return abs(gap.total_seconds()) < _SAME_MOMENT_S


def _worth(record: Record) -> tuple[int, int, bool]:
    """An hour that was fetched while still open is superseded by its longer copy."""
    others = sum(record.get(name, 0) for name in ("background", "unsure", "counted"))
    counted = others + sum(record.get("counts", {}).values())
    return record.get("length_s", 0), counted, not record["utc_uncertain"]


def merge(records: Iterable[Record]) -> list[Record]:
    """Each record once, by node and then in the order in which they happened."""
    found: dict[tuple[Any, ...], list[Record]] = {}
    for record in records:
        copies = found.setdefault(_key(record), [])
        at = next((at for at, copy in enumerate(copies) if _same(copy, record)), None)
        if at is None:
            copies.append(record)
        elif _worth(record) >= _worth(copies[at]):
            copies[at] = record
    return [record for key in sorted(found) for record in found[key]]


def as_json_lines(records: Iterable[Record]) -> str:
    ordered = ({_FORMAT: VERSION} | dict.fromkeys(_COMMON) | record for record in records)
    return "".join(json.dumps(record) + "\n" for record in ordered)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return csv_cell(value)
    return int(value) if isinstance(value, bool) else value


def as_csv(records: list[Record]) -> str:
    classes = dict.fromkeys(name for record in records for name in record.get("counts", ()))
    own = dict.fromkeys(" ".join(FIELDS.values()).split())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([_FORMAT, *_COMMON, *own, *(csv_cell(_COUNT + name) for name in classes)])
    for record in records:
        counts = record.get("counts", {})
        cells = (_cell(record.get(name)) for name in (*_COMMON, *own))
        writer.writerow([VERSION, *cells, *map(counts.get, classes)])
    return text.getvalue()


def _from_cells(row: dict[str, str]) -> Record:
    record: Record = {_FORMAT: int(row[_FORMAT])}
    if record[_FORMAT] != VERSION:
        return record
    for name in (*_COMMON, *FIELDS[row["kind"]].split()):
        cell = row[name]
        guarded = cell.startswith("'") and csv_cell(cell[1:]) == cell
        record[name] = cell[guarded:] if name in _TEXTS else int(cell)
    if record["kind"] == "hour":
        counts = {name: cell for name, cell in row.items() if name.startswith(_COUNT) and cell}
        record["counts"] = {name[len(_COUNT) :]: int(cell) for name, cell in counts.items()}
    return record | {"utc": record["utc"] or None, "utc_uncertain": bool(record["utc_uncertain"])}


def _checked(record: Record) -> Record:
    """Only the fields of its kind. Raises KeyError, TypeError or ValueError if one is amiss."""
    kept: Record = {}
    for name in (*_COMMON, *FIELDS[record["kind"]].split()):
        wanted = bool if name == "utc_uncertain" else str if name in _TEXTS else int
        undated = name == "utc" and record[name] is None and record["utc_uncertain"]
        if type(record[name]) is not wanted and not undated:
            raise TypeError(name)
        kept[name] = record[name]
    if kept["utc"] is not None and datetime.fromisoformat(kept["utc"]).tzinfo is None:
        raise ValueError("utc")
    if kept["kind"] == "hour":
        kept["counts"] = {name: int(count) for name, count in record["counts"].items()}
    return kept


def _read(path: str | Path) -> Iterator[Record]:
    lines: Iterator[str] = (line for line in read_lines(path) if line.strip())
    first = next(lines, "")
    if first and _FORMAT not in first[: len(_FORMAT) + 3]:
        raise WaysideError(f"{path}: is not a Wayside log. {_CURE}")
    lines, is_json = chain([first], lines), first.startswith("{")
    rows = map(json.loads, lines) if is_json else map(_from_cells, csv.DictReader(lines))
    number = 1
    try:
        for record in rows:
            if record[_FORMAT] != VERSION:
                raise WaysideError(
                    f"{path}: has log format {record[_FORMAT]}, and this Wayside reads "
                    f"format {VERSION}. Upgrade Wayside."
                )
            yield _checked(record)
            number += 1
    except WaysideError:
        raise
    except (
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        csv.Error,
    ):
        raise WaysideError(f"{path}: record {number} is damaged. {_CURE}") from None


def read_exports(paths: Iterable[str | Path]) -> list[Record]:
    """The records of these files, in either form, merged."""
    return merge(record for path in paths for record in _read(path))
