"""Tables with a row a vehicle: `count`'s output, another counter's, or a list kept by eye."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, warn
from wayside.survey.silences import running_periods
from wayside.survey.traffic import (
    COUNTED,
    OTHERS,
    UNSURE,
    Rows,
    Traffic,
    in_order,
    single_vehicles,
)
from wayside.tables import Column, Table, read_table
from wayside.tables.table import fold
from wayside.tables.times import Clock, read_times

KMH_PER_MPH = 1.609344
TIME = ("time", "timestamp", "datetime", "date time", "date/time")
LABEL = ("label", "class", "type", "vehicle type", "size")
COUNT = ("count", "vehicles", "total")
_SPEEDS = {"speedkmh": 1.0, "speedkph": 1.0, "speedmph": KMH_PER_MPH}
_MOST_KMH = 1000
_MOST = {"classes": 255, "directions": 16, "sites": 500}


def first_of(table: Table, names: Sequence[str]) -> Column | None:
    return next((column for column in map(table.find, names) if column is not None), None)


def _natural(name: str) -> list[str]:
    """A key that puts class 10 after class 9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", fold(name))]


def merged(names: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The names once each, whatever their case, and the index of each given one. Then comes -1."""
    spelling: dict[str, str] = {}
    for name in names:
        spelling.setdefault(fold(name), name)
    index = {key: at for at, key in enumerate(sorted(spelling, key=_natural))}
    return tuple(map(spelling.__getitem__, index)), np.array(
        [*(index[fold(n)] for n in names), -1]
    )


def named(table: Table, column: Column | None, kind: str) -> tuple[tuple[str, ...], Ints]:
    """A column's distinct names, and each row's index into them, or -1 where it is empty."""
    if column is None:
        return (), np.full(len(table), -1)
    texts, codes = column.coded()
    used = np.unique(codes[codes >= 0])
    if len(used) > _MOST[kind]:
        raise WaysideError(
            f"{table.source}: column {column.name!r} names more than {_MOST[kind]} {kind}, the "
            "limit. Rename it if it holds something else."
        )
    names, index = merged([texts[code] for code in used])
    return names, np.where(codes < 0, -1, index[np.searchsorted(used, codes)])


def outcomes_of(names: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The classes among these labels, and each label's outcome. Then comes that of no label."""
    plain = [fold(name).strip("()") for name in names]
    classes = [name for name, word in zip(names, plain, strict=True) if word not in OTHERS]
    codes = [
        OTHERS.index(word) - len(OTHERS) if word in OTHERS else classes.index(name)
        for name, word in zip(names, plain, strict=True)
    ]
    return tuple(classes), np.array([*codes, COUNTED])


def read_vehicles(table: Table) -> tuple[tuple[str, ...], tuple[str, ...], Rows]:
    """The classes, the directions, and the rows without their times."""
    label = first_of(table, LABEL)
    if label is None:
        warn(f"{table.source}: has no column 'label', so its vehicles have no class.")
    labels, codes = named(table, label, "classes")
    classes, outcomes = outcomes_of(labels)
    rows = single_vehicles(len(table))
    rows["outcome"] = outcomes[codes]
    if (confidence := table.find("confidence")) is not None:
        rows["outcome"][(codes < 0) & (confidence.numbers > 0)] = UNSURE
    directions, rows["direction"] = named(table, table.find("direction"), "directions")
    rows["speed_kmh"] = _speeds_kmh(table)
    return classes, directions, rows


def _speeds_kmh(table: Table) -> Floats:
    for column in table.columns:
        if scale := _SPEEDS.get(re.sub(r"[\W_]", "", fold(column.name))):
            speeds = table.numbers(column) * scale
            if (odd := (speeds < 0) | (speeds > _MOST_KMH)).any():
                raise WaysideError(
                    f"{table.place(column, int(odd.argmax()))}: {column.numbers[odd][0]:g} is no "
                    "speed. Empty the cell, and keep directions in a column 'direction'."
                )
            return speeds
    for name in table.names:
        if fold(name).startswith("speed"):
            warn(
                f"{table.source}: column {name!r} does not say its unit, so it is left out. "
                "Name it speed_kmh or speed_mph."
            )
    return np.full(len(table), np.nan)


def seconds_in(table: Table) -> Floats | None:
    """The column `time_s`: seconds into a recording."""
    if (column := table.find("time_s")) is None:
        return None
    seconds = table.numbers(column)
    if (odd := ~((seconds >= 0) & (seconds < 7e9))).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: give the seconds from the recording's "
            "start, or remove the row."
        )
    return seconds


def time_column(table: Table, names: Sequence[str] = TIME) -> Column | None:
    """The column of times, unless it is empty or only says that `time_s` has them."""
    column = first_of(table, (*names, "date"))
    return None if column is None or (column.numeric and not column.coded()[0]) else column


def no_times(table: Table) -> WaysideError:
    return WaysideError(
        f"{table.source}: has no column 'time', only {', '.join(table.names[:12])}. Give a "
        "node's log, or a table with a row a vehicle and the columns time and label."
    )


def _sites(table: Table, name: str, clock: Clock) -> Iterator[Traffic]:
    column, seconds = time_column(table), seconds_in(table)
    if column is None and seconds is None:
        raise no_times(table)
    counts = first_of(table, COUNT)
    if counts is not None and (counts.numbers > 1).any() and (np.diff(counts.numbers) != 1).any():
        raise WaysideError(
            f"{table.source}: its column {counts.name!r} looks like totals, and a survey needs a "
            "row a vehicle. Rename the column if it is something else; give totals to --audit."
        )
    written = column and read_times(table, column, table.find("date"), clock.date_order)
    classes, directions, vehicles = read_vehicles(table)
    sites, site_of = named(table, table.find("site"), "sites")
    for site in np.unique(site_of):
        rows = np.flatnonzero(site_of == site)
        own, origin_s, notes = vehicles[rows], 0.0, []
        if written:
            own["time_s"], own["uncertain"] = written.utc(clock.zone, rows)
            origin_s = np.nan if seconds is None else own["time_s"][0] - seconds[rows[0]]
        elif seconds is not None:
            own["time_s"] = seconds[rows]
            notes.append("Its times have no date. Give `wayside count` the recording's --start.")
        if doubtful := own["uncertain"].sum():
            notes.append(
                f"{doubtful:,} vehicles fall in the hour that came twice when the clocks went "
                "back, and the rows' order does not say in which. They stand in the first, marked "
                "as uncertain. Write the times with their offsets to settle it."
            )
        yield Traffic(
            sites[site] if site >= 0 else name,
            classes,
            directions,
            in_order(own),
            own[:0],
            dated=bool(written),
            origin_s=None if np.isnan(origin_s) else float(origin_s),
            notes=tuple(notes),
        )


def _joined(first: Traffic, second: Traffic) -> Traffic:
    """One site from two tables. What the second repeats of the first counts once."""
    classes, label = merged(first.classes + second.classes)
    directions, way = merged(first.directions + second.directions)
    parts = []
    for part, before in ((first, ((), ())), (second, (first.classes, first.directions))):
        rows = part.vehicles.copy()
        for field, index, skip in (("outcome", label, before[0]), ("direction", way, before[1])):
            known = rows[field] >= 0
            rows[field][known] = index[rows[field][known] + len(skip)]
        parts.append(rows)
    keys = [rows["time_s"] + 1j * rows["direction"] for rows in parts]
    repeated = np.isin(keys[1], keys[0])
    notes = tuple(dict.fromkeys(first.notes + second.notes))
    if repeated.any():
        notes += (f"{repeated.sum():,} rows repeat another table's, and are counted once.",)
    vehicles = in_order(np.concatenate([parts[0], parts[1][~repeated]]))
    return replace(first, classes=classes, directions=directions, vehicles=vehicles, notes=notes)


def read_tables(paths: Sequence[Path], clock: Clock, continuous: bool = False) -> list[Traffic]:
    """A site for each file, or for each name in a column `site`."""
    paths = list({path.resolve(): path for path in paths}.values())
    stems = [path.name.removesuffix(".gz").rsplit(".", 1)[0] for path in paths]
    found: dict[tuple[str, str], Traffic] = {}
    for path, stem in zip(paths, stems, strict=True):
        for site in _sites(read_table(path), stem if stems.count(stem) == 1 else str(path), clock):
            key = fold(site.name), "" if site.dated else str(path)
            found[key] = _joined(found[key], site) if key in found else site
    return [replace(site, periods=running_periods(site, continuous)) for site in found.values()]
