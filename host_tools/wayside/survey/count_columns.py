"""Which columns of a table of totals hold counts, and of which class and direction."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.survey.names import ROAD_USER, SUM, WAY, words
from wayside.tables import Column, Table

COUNT = re.compile(rf"(vehicle |traffic )?(counts?|vehicles|volume|flow)|traffic|{SUM.pattern}")
_BAND = re.compile(r"(\D*\d+ ?(-|\u2013|to) ?\d+|\D*[<>]=? ?\d+|\D*\d+ ?\+)\D*")
_NO_COUNT = re.compile(
    r"\b(speeds?|km ?h|kph|mph|[vp] ?\d\d|\d\dth|mean|avg|average|median|max|min|percent(age|ile)?"
    r"|pct|share|occupancy|headway|gap|length|weight|axles?|confidence|score|id|no|nr|num|number"
    r"|index|row|code|year|month|week|weekday|day|hour|minute|interval|duration|period|time|status"
    r"|flag|quality|temp|temperature|rain|wind|humidity|battery|volt(s|age)?|rssi|lat|latitude|lon"
    r"|longitude|easting|northing|pcu|uncertain|station|sensor|device)\b"
)
_WORDY = re.compile(r"^(number|num|no|nr|n) (of )?| per (hour|day|interval|\d+ ?min\w*)$")
_MOST_COLUMNS = 200
_MOST_IN_A_CELL = 2_000_000


@dataclass(frozen=True, eq=False)
class Counts:
    """One column of counts."""

    name: str
    values: Floats
    """NaN where a cell is empty, or negative, as some counters mark the time they were off."""
    label: str = ""
    direction: str = ""


def counted_in(name: str) -> str:
    """The words of a column's name, in which "Number of cars per hour" is "cars"."""
    return _WORDY.sub("", words(name))


def is_known(column: Column) -> bool:
    """Whether its name says that it counts something."""
    name = counted_in(column.name)
    plain = not _NO_COUNT.search(name) and "%" not in column.name
    return plain and bool(COUNT.fullmatch(name) or ROAD_USER.search(name) or WAY.search(name))


def could_count(column: Column, fractions: bool) -> bool:
    """`fractions` is whether counts may have been scaled up."""
    values = column.numbers[~np.isnan(column.numbers)]
    if not (column.numeric and len(values)):
        return False
    if is_known(column):
        return True
    barred = _NO_COUNT.search(words(column.name)) or "%" in column.name
    constant = len(values) > 3 and values[0] != 0 and not np.ptp(values)
    whole = fractions or not (values % 1).any()
    return bool(whole and not constant and (not barred or _BAND.fullmatch(column.name)))


def _values(table: Table, column: Column) -> Floats:
    values = table.numbers(column)
    if (odd := (values > _MOST_IN_A_CELL) | (values < -1)).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: {values[odd][0]:g} is no count of "
            "vehicles. Empty the cell, or name the columns of counts with --column count=NAME."
        )
    return np.where(values < 0, np.nan, values)


def _meaning(name: str, alone: bool) -> tuple[str, str]:
    """The class and the direction that a column's name gives."""
    plain = counted_in(name)
    way = WAY.search(plain)
    if way and way[0] == plain:
        return "", name
    rest = " ".join(plain.replace(way[0], " ", 1).split()) if way else plain
    rest = re.sub(r"^(count|total|volume) | (count|total|volume)$", "", rest)
    nameless = COUNT.fullmatch(rest) or _BAND.fullmatch(name)
    if nameless or (alone and not ROAD_USER.search(rest)):
        return "", way[0] if way else ""
    return name if rest == words(name) else rest, way[0] if way else ""


def _same(one: Floats, other: Floats) -> bool:
    """Scaled counts were each rounded, so their sums differ a little."""
    slack = 0.1 if (one % 1).any() else 0
    return bool(np.mean(np.abs(one - other) <= slack) >= 0.98 and one.any())


def _run_that_makes(total: Floats, parts: list[Floats], least: int) -> range | None:
    """The first run of at least `least` neighbouring parts whose sum is the total."""
    sums = np.cumsum([0, *(part.sum() for part in parts)])
    for first, end in combinations(range(len(sums)), 2):
        near = abs(sums[end] - sums[first] - total.sum()) <= 0.02 * total.sum()
        run = parts[first:end]
        if near and sum(map(np.any, run)) >= least and _same(total, np.sum(run, axis=0)):
            return range(first, end)
    return None


def _parts(values: dict[str, Floats]) -> tuple[list[str], Floats | None]:
    """The columns that count each vehicle once, and what a total has beyond them."""
    names, filled = list(values), {name: np.nan_to_num(own) for name, own in values.items()}
    totals = [name for name in names if COUNT.fullmatch(counted_in(name))]
    # The smallest go first, so that a grand total finds its parts side by side.
    for name in sorted(values, key=lambda name: filled[name].sum()):
        others = [other for other in names if other != name]
        kin = [other for other in others if words(other).startswith(words(name) + " ")]
        runs = (
            _run_that_makes(filled[name], [filled[other] for other in among], least)
            for among, least in ((kin, 1), (others, 1 if name in totals else 2))
        )
        if len(filled[name]) > 2 and any(runs):
            names = others
    parts = [name for name in names if name not in totals]
    # Counts by direction may stand beside the same vehicles by class, or by speed.
    for cut in range(len(parts) - 2, 1, -1):
        halves = [np.sum([filled[n] for n in half], axis=0) for half in (parts[:cut], parts[cut:])]
        if run := _run_that_makes(halves[1], [filled[name] for name in parts[:cut]], 2):
            by_class = any(ROAD_USER.search(words(name)) for name in parts[cut:])
            parts = parts[: run.start] + parts[cut:] if by_class else parts[:cut]
            return _parts({name: values[name] for name in values if name in parts + totals})
    if not totals:
        return parts, None
    total = max(totals, key=lambda name: filled[name].sum())
    beyond = filled[total] - np.sum([filled[name] for name in parts], axis=0)
    if not parts or np.mean(beyond < -0.5) > 0.02:
        return [total], None
    return parts, beyond.clip(0) if (beyond > 0.5).any() else None


def counts_in(table: Table, columns: list[Column], as_given: bool = False) -> list[Counts]:
    """No total is among them beside its parts, unless they are wanted `as_given`."""
    if len(columns) > _MOST_COLUMNS:
        raise WaysideError(
            f"{table.source}: more than {_MOST_COLUMNS} columns look like counts. Name the right "
            "ones with --column count=NAME."
        )
    values = {column.name: _values(table, column) for column in columns}
    names, beyond = (list(values), None) if as_given else _parts(values)
    # "Mill Path IN" and "Mill Path OUT" share the name of their site.
    heads, _, tails = zip(*(name.rpartition(" ") for name in names), strict=True)
    shared = len(names) > 1 and len(set(heads)) == 1 and not ROAD_USER.search(words(heads[0]))
    titles = tails if shared and all(WAY.fullmatch(words(tail)) for tail in tails) else names
    found = [
        Counts(name, values[name], *_meaning(title, len(names) == 1))
        for name, title in zip(names, titles, strict=True)
    ]
    return found if beyond is None else [*found, Counts("", beyond)]
