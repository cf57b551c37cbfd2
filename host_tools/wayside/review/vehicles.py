"""`count`'s table, and where in the recordings each of its vehicles is."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.review.sources import Source, lone_source, named_sources
from wayside.tables import Table, read_table
from wayside.tables.counted import heard_in

_LONGEST_S = 1e9


class Vehicle(NamedTuple):
    time_s: float
    direction: str = ""
    label: str = ""
    confidence: float | None = None
    speed_kmh: float | None = None


@dataclass(frozen=True)
class Counted:
    name: str
    vehicles: list[Vehicle]
    """In order of time."""
    sources: list[Source]
    """In order of time. None overlaps the next."""
    began: datetime | None
    """When `time_s` was 0."""

    @property
    def fingerprint(self) -> str:
        """It outlives another model's labels, and a spreadsheet's way of saving the table."""
        times = " ".join(f"{vehicle.time_s:.2f}" for vehicle in self.vehicles)
        return "c" + hashlib.sha256(times.encode()).hexdigest()[:11]

    def source_at(self, time_s: float) -> Source | None:
        return next((s for s in self.sources[::-1] if s.start_s <= time_s <= s.end_s), None)

    def clock_at(self, time_s: float) -> datetime | None:
        return self.began and self.began + timedelta(seconds=time_s)


def read_counted(path: Path, recordings: Sequence[Path]) -> Counted:
    """`recordings` are files or folders."""
    table = read_table(path)
    times_s = _seconds(table, "time_s")
    rows = map(
        Vehicle,
        times_s.round(2).tolist(),
        [text.lower() for text in _texts(table, "direction")],
        _texts(table, "label"),
        _numbers(table, "confidence"),
        _numbers(table, "speed_kmh"),
    )
    vehicles = sorted(rows, key=lambda vehicle: vehicle[:2])
    if table.find("file") is None:
        sources = lone_source(table.source, recordings, float(times_s.max()))
    else:
        places = zip(
            _texts(table, "file"),
            times_s.tolist(),
            _seconds(table, "file_s").tolist(),
            strict=True,
        )
        heard_s = heard_in(_texts(table, "heard"), table.source)
        sources = named_sources(table.source, recordings, places, heard_s)
    return Counted(path.name, vehicles, sources, _began(table, times_s))


def _texts(table: Table, name: str) -> list[str]:
    if (column := table.find(name)) is None:
        return [""] * len(table)
    texts, codes = column.coded()
    plain = [*(text.removeprefix("'") for text in texts), ""]  # without a spreadsheet's guard
    return [plain[code] for code in codes.tolist()]


def _numbers(table: Table, name: str) -> Sequence[float | None]:
    if (column := table.find(name)) is None:
        return [None] * len(table)
    numbers = table.numbers(column)
    return np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()


def _seconds(table: Table, name: str) -> Floats:
    if (column := table.find(name)) is None:
        raise WaysideError(
            f"{table.source}: has no column {name!r}. Give the table that `wayside count` printed."
        )
    seconds = table.numbers(column)
    if (odd := ~((seconds >= 0) & (seconds < _LONGEST_S))).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: give the seconds from the recording's "
            "start, or remove the row."
        )
    return seconds


def _began(table: Table, times_s: Floats) -> datetime | None:
    try:
        return datetime.fromisoformat(_texts(table, "time")[0]) - timedelta(seconds=times_s[0])
    except ValueError:
        return None  # `time_s` alone places an audit
