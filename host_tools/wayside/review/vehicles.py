"""`count`'s table, and where in the recordings each of its vehicles is."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayside.audio.decoding import length_s, open_sound
from wayside.audio.folder import files_of
from wayside.dataset import Floats
from wayside.errors import WaysideError, warn
from wayside.tables import Table, read_table
from wayside.tables.counted import heard_in

_SLACK_S = 1.0  # between a file's stated length and its decoded one
_LONGEST_S = 1e9


class Vehicle(NamedTuple):
    time_s: float
    direction: str = ""
    label: str = ""
    confidence: float | None = None
    speed_kmh: float | None = None


class Source(NamedTuple):
    """A recording, placed on the table's `time_s`."""

    path: Path
    start_s: float
    end_s: float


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
    found = (folder / name for folder, names in map(files_of, recordings) for name in names)
    files = list({file.resolve(): file for file in found}.values())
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
    return Counted(path.name, vehicles, _sources(table, times_s, files), _began(table, times_s))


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


def _sources(table: Table, times_s: Floats, files: Sequence[Path]) -> list[Source]:
    if table.find("file") is None:
        if len(files) != 1:
            raise WaysideError(
                f"{table.source}: has no column 'file', so it is of one recording. Give only that."
            )
        return [_placed(table, files[0], 0.0, float(times_s.max()))]
    starts_s = times_s - _seconds(table, "file_s")
    rows_of: dict[str, list[int]] = {}
    for row, name in enumerate(_texts(table, "file")):
        rows_of.setdefault(name.replace("\\", "/"), []).append(row)
    spans_s = sorted((times_s[rows].min(), times_s[rows].max()) for rows in rows_of.values())
    if any(later[0] < earlier[1] - _SLACK_S for earlier, later in pairwise(spans_s)):
        raise WaysideError(
            f"{table.source}: its files overlap in time_s, as if several counts had been joined. "
            "Review each count's own table."
        )
    path_of = _paired(table, list(rows_of), files)
    sources = sorted(
        (
            _placed(table, path_of[name], float(starts_s[rows[0]]), float(times_s[rows].max()))
            for name, rows in rows_of.items()
            if name in path_of
        ),
        key=lambda source: source.start_s,
    )
    heard_s = heard_in(_texts(table, "heard"), table.source)
    cut = []
    for one, next_s in zip(sources, [*(s.start_s for s in sources[1:]), np.inf], strict=True):
        # A file that was cut off states more than `count` could hear of it.
        heard_until_s = max(heard_s[heard_s[:, 0] < one.end_s - _SLACK_S, 1], default=np.inf)
        cut.append(
            one._replace(end_s=float(min(one.end_s, next_s, round(heard_until_s + 0.1, 2))))
        )
    return cut


def _paired(table: Table, names: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    """The table's names are only matched against the given files, and never opened themselves."""
    if len(names) == len(files) == 1 and Path(names[0]).stem == files[0].stem:
        return {names[0]: files[0]}  # perhaps converted since
    by_ending: dict[str, list[Path]] = {}
    for path in files:
        parts = path.absolute().parts
        for first in range(len(parts)):
            by_ending.setdefault("/".join(parts[first:]), []).append(path)
    path_of = {name: by_ending[name][0] for name in names if len(by_ending.get(name, ())) == 1}
    if not path_of:
        raise WaysideError(
            f"{table.source}: is a count of {names[0]}, which is not among the recordings. Give "
            "the files or the folder that `wayside count` was given."
        )
    if lacking := [name for name in names if name not in path_of]:
        warn(
            f"{table.source}: {len(lacking):,} of its {len(names):,} recordings were not given, "
            f"such as {lacking[0]}. Their vehicles are not shown."
        )
    return path_of


def _placed(table: Table, path: Path, start_s: float, last_s: float) -> Source:
    with open_sound(path) as sound:
        lasts_s = sound.stated_s
    if last_s > start_s + lasts_s:
        lasts_s = length_s(path)  # slow, but some files understate their length
    if last_s > start_s + lasts_s + _SLACK_S:
        raise WaysideError(
            f"{path}: ends after {lasts_s:,.0f} s, and {table.source} has a vehicle at "
            f"{last_s - start_s:,.0f} s. Give the recording that was counted."
        )
    return Source(path, round(start_s, 2), round(max(start_s + lasts_s, last_s), 2))
