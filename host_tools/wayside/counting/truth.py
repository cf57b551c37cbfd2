"""A file of the times at which vehicles really passed."""

import math
import re
from pathlib import Path

from wayside.errors import WaysideError, warn
from wayside.recording.label_file import (
    CLASSES,
    STARTS,
    Label,
    first_of,
    is_audacity,
    labels_in,
    read_labels,
    texts,
)
from wayside.tables import Column, Table, read_table
from wayside.tables.table import fold
from wayside_sim.scoring import LEFT, RIGHT, Crossing
from wayside_sim.sound import BACKGROUND

_TIMES = ("time_s", "time (s)", "seconds", "time", "t")
_SPEEDS = ("speed_kmh", "speed (km/h)", "km/h")
_DIRECTIONS = {"": None, RIGHT: RIGHT, "r": RIGHT, LEFT: LEFT, "l": LEFT}
_ELAPSED = re.compile(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")


def read_truth(path: str | Path, recording: str | Path = "") -> list[Crossing]:
    """A table with `time_s`, and perhaps `direction`, `speed_kmh` and `label`; or labels.

    A label stands for its middle. If the table has a column `file`, only the rows of `recording`
    are taken. The class `background` is no vehicle.
    """
    if is_audacity(path):
        truth = _middles(read_labels(path))
    else:
        table = read_table(path)
        time = first_of(table, _TIMES) if len(table.columns) > 1 else table.columns[0]
        if time:
            truth = _rows(table, time, Path(recording))
        elif first_of(table, STARTS) or (not table.named and table.columns[1].numeric):
            truth = _middles(labels_in(table))
        else:
            raise WaysideError(
                f"{path}: has no column time_s. Give that name to the seconds from the start of "
                "the recording."
            )
    return sorted(
        (one for one in truth if fold(one.label or "") != BACKGROUND), key=lambda t: t[0]
    )


def _middles(labels: list[Label]) -> list[Crossing]:
    return [Crossing((label.start_s + label.end_s) / 2, label=label.name) for label in labels]


def _rows(table: Table, time: Column, recording: Path) -> list[Crossing]:
    nothing = [None] * len(table)
    speed, label, file = first_of(table, _SPEEDS), first_of(table, CLASSES), table.find("file")
    if not speed and (other := first_of(table, ("speed", "speed_mph", "mph"))):
        warn(f"{table.source}: {other.name!r} is not scored. If it is km/h, call it speed_kmh.")
    rows = map(
        Crossing,
        _seconds(table, time),
        _directions(table, column) if (column := table.find("direction")) else nothing,
        [kmh if kmh > 0 else None for kmh in table.numbers(speed).tolist()] if speed else nothing,
        [text or None for text in texts(label)] if label else nothing,
    )
    if not (file and recording.name):
        return list(rows)
    names = [fold(name.replace("\\", "/").rpartition("/")[2]) for name in texts(file)]
    own = {fold(recording.name), fold(recording.stem)}
    if own.isdisjoint(names):
        warn(f"{table.source}: has no row whose file is {recording.name}.")
    return [row for row, name in zip(rows, names, strict=True) if name in own]


def _seconds(table: Table, column: Column) -> list[float]:
    """Seconds, or minutes and seconds as a player shows them."""
    found = [_ELAPSED.fullmatch(cell) for cell in texts(column)]
    if any(found):
        times_s = [
            3600 * int(m[1] or 0) + 60 * int(m[2]) + float(m[3].replace(",", ".")) if m else plain
            for m, plain in zip(found, column.numbers.tolist(), strict=True)
        ]
    else:
        times_s = column.numbers.tolist() if column.time else table.numbers(column).tolist()
    for row, time_s in enumerate(times_s):
        if not 0 <= time_s < math.inf:
            raise WaysideError(
                f"{table.place(column, row)}: expected the time from the start of the recording, "
                "as 83.5 or 1:23.5."
            )
    return times_s


def _directions(table: Table, column: Column) -> list[str | None]:
    cells = texts(column)
    for row, cell in enumerate(cells):
        if fold(cell) not in _DIRECTIONS:
            raise WaysideError(
                f"{table.place(column, row)}: {cell!r} is no direction. Write right, for the way "
                "from the first channel's microphone to the second's, or left."
            )
    return [_DIRECTIONS[fold(cell)] for cell in cells]
