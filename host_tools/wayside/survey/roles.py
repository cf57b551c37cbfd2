"""Which column of a table holds what: as the user says, or else by its name or its cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.survey.layout import Layout
from wayside.survey.names import ROAD_USER, SUM, WAY, named, words
from wayside.tables import Column, Table, cells
from wayside.tables.times import Written, read_times

# For each role, the names to try in turn.
_NAMES = {
    "time": (
        "(start|from|begin|beginning)",
        "time",
        "timestamp|time stamp|date ?time",
        "(start|begin) (date ?)?time|(time|interval|period|hour) (start|from|beginning)",
    ),
    "end": ("(time |interval |period |hour )?(end|ended|ending|to|until|finish|stop)( time)?",),
    "date": ("date",),
    "minutes": ("minutes|mins|(duration|length|interval|period) min(ute)?s?",),
    "label": (
        *("label", "class", "type", "vehicle type", "size"),
        "(vehicle|veh|road user|object|fhwa) (class|type|category)|class name",
        "category|classification|cls?|mode",
    ),
    "direction": ("direction", r"dir|dr|\w+ ?direction|direction (of travel|name)"),
    "lane": ("(lane|channel)( (no|number|id|name))?",),
    "uptime": ("uptime",),
    "site": ("site", "site (name|id|code)"),
}
_CLOCK = re.compile(r"\d:\d\d|\d\.\d\d\.\d\d$")
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|[^\W\d]{3}")
_RANGE = re.compile(r"(.*\d:\d\d(?: ?[ap]m)?)\s*(?:-|\u2013|to)\s*(\d\d?:\d\d(?: ?[ap]m)?)", re.I)
_LOOKED_AT = 200  # distinct cells of a column


@dataclass(frozen=True)
class Roles:
    time: Column | None
    end: Column | None
    date: Column | None
    minutes: Column | None
    label: Column | None
    direction: Column | None
    lane: Column | None
    """Parts of a direction. With no column of directions, the lanes stand for them."""
    uptime: Column | None
    site: Column | None

    def others(self, table: Table) -> list[Column]:
        """The columns that have none of these roles."""
        taken = {column.name for f in fields(self) if (column := getattr(self, f.name))}
        return [column for column in table.columns if column.name not in taken]


def matching(columns: list[Column], *patterns: str) -> Iterator[Column]:
    return (c for pattern in patterns for c in columns if re.fullmatch(pattern, words(c.name)))


def some_texts(column: Column) -> list[str]:
    return [] if column.numeric else list(column.texts[:_LOOKED_AT])


def _mostly(column: Column, pattern: re.Pattern[str]) -> bool:
    texts = some_texts(column)
    found = sum(pattern.match(words(text)) is not None for text in texts)
    return len(texts) < _LOOKED_AT and 2 * found >= len(texts) > 0


def _holds(column: Column) -> tuple[bool, bool]:
    """Whether it has dates, and whether it has times of day."""
    texts = some_texts(column)
    if not texts or not (column.time or all(map(_RANGE.fullmatch, texts))):
        return False, False
    dotted_date = cells.is_time(texts[0]) and ":" not in texts[0]
    return bool(_DATE.search(texts[0])), any(map(_CLOCK.search, texts)) and not dotted_date


def _times_by_cells(table: Table, found: dict[str, Column | None], free: list[Column]) -> None:
    """Gives the roles `time` and `date` to the only columns that could have them."""
    moments, dates, clocks = (
        [column for column in free if _holds(column) == kind]
        for kind in ((True, True), (True, False), (False, True))
    )
    if "date" not in found and len(dates) == 1:
        found["date"] = dates[0]
    date = found.get("date")
    if "time" in found or (date and _holds(date)[1]) or (found.get("end") and not moments):
        return
    if len(choice := moments or clocks) > 1:
        raise WaysideError(
            f"{table.source}: the times could be in {choice[0].name!r} or {choice[1].name!r}. "
            f'Give --column "time={choice[0].name}", or the other.'
        )
    if choice and (moments or date):
        found["time"] = choice[0]
    elif date and (hour := next(matching(free, "hour( of day)?|hr"), None)):
        found["time"] = hour


def _with_texts(column: Column, texts: list[str]) -> Column:
    return replace(column, texts=tuple(texts), codes=column.coded()[1], numeric=False)


def _spelled_out(found: dict[str, Column | None]) -> None:
    """Turns hours such as 7 or 0730, and ranges such as 07:00-07:15, into starts and ends."""
    if (time := found.get("time")) is None:
        return
    if time.numeric and found.get("date") and not time.fault and np.nanmax(time.numbers) <= 2400:
        scale = 100 if np.nanmax(time.numbers) <= 24 else 1
        clocks = (divmod(round(float(text) * scale), 100) for text in time.coded()[0])
        if not np.nansum(time.numbers % 1):
            found["time"] = _with_texts(time, [f"{hour}:{minute:02}" for hour, minute in clocks])
    elif some_texts(time) and all(map(_RANGE.fullmatch, some_texts(time))):
        ranges = [_RANGE.fullmatch(text) for text in time.texts]
        pairs = [r.groups() if r else (t, t) for r, t in zip(ranges, time.texts, strict=True)]
        # After a date, -05:00 may be an offset from UTC, of which a table has two at most.
        if not _DATE.search(pairs[0][0]) or len({end for _, end in pairs}) > 2:
            found["time"], found["end"] = (
                _with_texts(time, list(part)) for part in zip(*pairs, strict=True)
            )


def roles_of(table: Table, layout: Layout) -> Roles:
    found: dict[str, Column | None] = {}
    for role in _NAMES:
        if (given := layout.named(table, role)) is not None:
            found[role] = given[-1] if given else None
    spoken_for = [c for role in ("speed", "count", "id") for c in layout.named(table, role) or ()]

    def free() -> list[Column]:
        return [c for c in table.columns if c not in (*found.values(), *spoken_for)]

    for role, patterns in _NAMES.items():
        for column in () if role in found else matching(free(), *patterns):
            if role in ("time", "end", "date") and not _could_be_times(column):
                continue
            found[role] = column
            break
    _times_by_cells(table, found, free())
    _spelled_out(found)
    if "label" not in found:
        found["label"] = next((c for c in free() if _mostly(c, ROAD_USER)), None)
    if "direction" not in found and not table.named:
        found["direction"] = next((c for c in free() if _mostly(c, WAY)), None)
    if "direction" not in found:
        found["direction"] = found.pop("lane", None)
    if not found.get("time") and (not found.get("end") or _has_clock(found.get("date"))):
        found["time"] = found.pop("date", None)
    return Roles(**{role: found.get(role) for role in _NAMES})


def _has_clock(column: Column | None) -> bool:
    return column is not None and _holds(column)[1]


def _could_be_times(column: Column) -> bool:
    """An empty column cannot, and nor can the places in columns `from` and `to`."""
    if column.numeric:
        return not np.isnan(column.numbers).all() or column.fault is not None
    return any(re.search(r"\d[-:/. ]\w", text) for text in some_texts(column))


def without_sums(table: Table, roles: Roles) -> tuple[Table, int]:
    """Leaves out the rows whose class or direction is Total, and says how many those were."""
    sums = np.zeros(len(table), bool)
    parts = (roles.label, "classes"), (roles.direction, "directions"), (roles.lane, "lanes")
    for names, codes in (named(table, column, kind) for column, kind in parts if column):
        is_sum = [SUM.fullmatch(words(name)) is not None for name in names]
        if not all(is_sum):
            sums |= np.array([*is_sum, False])[codes]
    return table.take(np.flatnonzero(~sums)) if sums.any() else table, int(sums.sum())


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


def written_times(table: Table, roles: Roles, date_order: str | None) -> Written | None:
    """Each row's time, or its end if that is all that the table has."""
    column = roles.time or roles.end
    return read_times(table, column, roles.date, date_order) if column else None
