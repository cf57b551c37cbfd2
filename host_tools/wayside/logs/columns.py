"""Records as NumPy columns, in which a million of them are quick and small."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wayside.logs.dating import Record
from wayside.logs.fields import ADDED, COMMON, FIELDS, LATER, OWN, TEXTS, TOTALS, names_of

Columns = dict[str, NDArray[Any]]
"""A column for each field. `utc` is in seconds, or NaN. A missing number is ABSENT."""

ABSENT = -1
_TALLIES = ("counts", "motion")  # the dictionaries of an hour or a quarter
# So few records have these that they share a column, `words`, as a dictionary.
_WORDS = [name for name in LATER if name in TEXTS]
_OPTIONAL = {*ADDED, *LATER}
_LARGEST = 1 << 40
_NAMES = [name for name in (*COMMON, "run", *OWN) if name not in ("kind", *_WORDS)]
_KINDS_WITH = {n: [kind for kind in FIELDS if n in names_of(kind)] for n in _NAMES}


class Damaged(ValueError):
    def __init__(self, row: int, field: str) -> None:
        self.row, self.field = row, field


def cells_of(frame: pd.DataFrame) -> Columns:
    return {name: column.to_numpy() for name, column in frame.items()}


def _texts(
    cells: NDArray[Any], needed: NDArray[np.bool_], as_text: Callable[[Any], str]
) -> NDArray[Any]:
    codes = np.full(len(cells), -1)
    codes[needed], distinct = pd.factorize(cells if needed.all() else cells[needed])
    return np.array([*map(as_text, distinct), ""], object)[codes]


def floats(cells: NDArray[Any]) -> NDArray[np.float64]:
    """NaN for an empty cell, and infinity for one that holds no whole number."""
    if cells.dtype.kind == "i" and np.abs(cells).max(initial=0) < _LARGEST:
        return cells.astype(float)
    numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) < _LARGEST)
    return np.where(whole | pd.isna(cells), numbers, np.inf)


def _seconds(cells: NDArray[Any]) -> NDArray[np.float64]:
    times = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce", cache=False)
    stamps = times.tz_localize(None).to_numpy("datetime64[ms]")
    return np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64) / 1000)


def from_cells(
    cells: Columns, size: int, checked: bool = False, as_text: Callable[[Any], str] = str
) -> Columns:
    """From a table's raw columns. If `checked`, a record that lacks a field raises Damaged."""
    nothing = np.full(size, np.nan)
    codes, distinct = pd.factorize(cells.get("kind", nothing))
    present = np.array([*map(str, distinct), ""], object)
    columns: Columns = {"kind": present[codes]}
    kinds = {kind: (present == kind)[codes] for kind in FIELDS}
    faults = [(~np.any(list(kinds.values()), axis=0), "kind")]
    for name, having in _KINDS_WITH.items():
        needed = np.any([kinds[kind] for kind in having], axis=0)
        if name not in cells and name not in _OPTIONAL:
            faults.append((needed, name))
        own = cells.get(name, nothing)
        if name in TEXTS:
            columns[name] = _texts(own, needed, as_text)
        elif name != "utc":
            numbers = floats(own[needed])
            known = np.isfinite(numbers)
            if (wrong := np.isinf(numbers) if name in _OPTIONAL else ~known).any():
                faults.append((np.isin(np.arange(size), np.flatnonzero(needed)[wrong]), name))
            numbers[~known] = ABSENT
            narrow = np.min_scalar_type(-1 - int(np.abs(numbers).max(initial=1)))
            columns[name] = np.full(size, ABSENT, narrow)
            columns[name][needed] = numbers
    written = cells.get("utc", nothing)
    columns["utc"] = _seconds(written)
    columns["utc_uncertain"] = columns["utc_uncertain"] != 0
    if (undated := np.isnan(columns["utc"])).any():
        faults.append((undated & (pd.notna(written) | ~columns["utc_uncertain"]), "utc"))
    totals = np.any([kinds[kind] for kind in TOTALS], axis=0)
    for name in _TALLIES:
        columns[name] = np.empty(size, object)
        given = cells.get(name, nothing)[totals]
        columns[name][totals] = [each if isinstance(each, dict) else {} for each in given]
    nodes = np.flatnonzero(kinds["node"])
    every = np.ones(len(nodes), bool)
    words = [_texts(cells.get(name, nothing)[nodes], every, as_text) for name in _WORDS]
    columns["words"] = np.empty(size, object)
    columns["words"][nodes] = [
        dict(zip(_WORDS, row, strict=True)) for row in zip(*words, strict=True)
    ]
    found = [(int(rows.argmax()), name) for rows, name in faults if rows.any()]
    if checked and found:
        raise Damaged(*min(found, key=lambda fault: fault[0]))
    return columns


def from_records(records: Sequence[Record]) -> Columns:
    return from_cells(cells_of(pd.DataFrame(records, dtype=object)), len(records))


def take(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def joined(parts: list[Columns]) -> Columns:
    """One after another. The parts are emptied on the way, so that memory is not doubled."""
    parts = parts or [from_records([])]
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def numbered(files: list[Columns]) -> Columns:
    """Joined, with a column `file` that says which each record came from."""
    sizes = [len(columns["kind"]) for columns in files]
    return joined(files) | {"file": np.repeat(np.arange(len(files), dtype=np.int32), sizes)}


def _written(utc_s: NDArray[np.float64], with_ms: bool) -> list[str | None]:
    stamps = np.rint(np.nan_to_num(utc_s) * 1000).astype("datetime64[ms]")
    texts = np.datetime_as_string(stamps, "ms" if with_ms else "s", "UTC").astype(object)
    texts[np.isnan(utc_s)] = None
    return list(texts)


def to_records(columns: Columns) -> list[Record]:
    records = np.full(len(columns["kind"]), None)
    for kind in FIELDS:
        rows = np.flatnonzero(columns["kind"] == kind)
        names = [*names_of(kind), *(_TALLIES if kind in TOTALS else ())]
        values = {
            name: [each[name] for each in columns["words"][rows]]
            if name in _WORDS
            else columns[name][rows].tolist()
            for name in names
        }
        values["utc"] = _written(columns["utc"][rows], kind == "vehicle")
        for name in set(ADDED).intersection(names) - TEXTS:
            values[name] = [None if value == ABSENT else value for value in values[name]]
        made = [dict(zip(names, each, strict=True)) for each in zip(*values.values(), strict=True)]
        for name in set(LATER).intersection(names) - TEXTS:
            for at in np.flatnonzero(columns[name][rows] == ABSENT).tolist():
                del made[at][name]
        records[rows] = made
    return list(records)


def totals_in(columns: Columns) -> NDArray[np.intp]:
    """The rows of hours and quarters."""
    return np.flatnonzero(np.any([columns["kind"] == kind for kind in TOTALS], axis=0))


def counted(columns: Columns) -> NDArray[np.int64]:
    """The vehicles in each hour or quarter, without background. Other records give 0."""
    hours = totals_in(columns)
    totals = np.zeros(len(columns["kind"]), np.int64)
    totals[hours] = [sum(counts.values()) for counts in columns["counts"][hours]]
    for name in ("unsure", "counted"):
        totals[hours] += columns[name][hours].clip(0)
    return totals
