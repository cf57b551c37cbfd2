"""Dates and times of day as people and spreadsheets write them, and the zone that they are in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside.tables.table import Column, Table

Mask = NDArray[np.bool_]
HOUR_S = 3600
DAY_S = 86_400

_EPOCH = datetime(1970, 1, 1)
_YEARS = range(1970, 2200)
_MOMENT = re.compile(
    r"(?P<date>.*?)(?:(?:^|,?\s+|T)(?P<clock>\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?|\.\d\d\.\d\d)"
    r"(?:\s?[ap]\.?m\.?)?)\s?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE,
)
_ORDERS = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
_PLAIN = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)\w*", re.IGNORECASE)
_EXAMPLE = "Write it as 2024-05-17 08:30:15."
_STEP_BACK_S = 300  # rows may be a little out of order without the clocks having changed


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        pass
    names = sorted(available_timezones())
    cities = [zone for zone in names if zone.casefold().endswith("/" + name.casefold())]
    offer = suggest(cities[0] if cities else name, names)
    cure = offer if offer.startswith("Did") else "Give a name such as Europe/Oslo."
    raise WaysideError(f"--timezone {name}: no such zone. {cure}")


def zone_at(offset_h: float) -> tzinfo:
    return timezone(timedelta(minutes=round(offset_h * 60)))


def midnight_s(day: date, zone: tzinfo) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()


@dataclass(frozen=True)
class Clock:
    """How to read times that do not say their own zone, and dates such as 03/04/2024."""

    zone: tzinfo = UTC
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *_ORDERS):
            raise WaysideError(f"--dates {self.date_order}: give dmy, mdy or ymd.")


@dataclass(frozen=True, eq=False)
class Written:
    """A column of times as they stand. Each part is NaN where a cell lacks it."""

    day_s: Floats
    clock_s: Floats
    offset_s: Floats
    place: Callable[[int], str]

    def utc(self, zone: tzinfo, rows: Ints) -> tuple[Floats, Mask]:
        """These rows' moments, and which fall in an hour that came twice and cannot be told."""
        for part, name in ((self.clock_s, "time of day"), (self.day_s, "date")):
            if (lacking := np.isnan(part[rows])).any():
                raise WaysideError(
                    f"{self.place(rows[lacking.argmax()])}: there is no {name}. {_EXAMPLE} "
                    "Or give the columns date and time."
                )
        wall_s, offset_s = (self.day_s + self.clock_s)[rows], self.offset_s[rows]
        local = np.flatnonzero(np.isnan(offset_s))
        first_s, second_s = _offsets_s(wall_s[local], zone)
        if (skipped := first_s < second_s).any():
            raise WaysideError(
                f"{self.place(rows[local[skipped.argmax()]])}: the clocks of {zone} skipped this "
                "time. If the counter's clock was not put forward, give --utc-offset instead."
            )
        offset_s[local] = first_s
        doubtful = np.zeros(len(rows), bool)
        twice = np.flatnonzero(first_s > second_s)
        night = wall_s[local[twice]] // (30 * DAY_S)
        for each in np.unique(night):
            repeated = twice[night == each][:: 1 if wall_s[0] <= wall_s[-1] else -1]
            (back,) = np.nonzero(np.diff(wall_s[local[repeated]]) < -_STEP_BACK_S)
            if len(back) == 1:
                offset_s[local[repeated[back[0] + 1 :]]] = second_s[repeated[0]]
            else:
                doubtful[local[repeated]] = True
        return wall_s - offset_s, doubtful


def _offsets_s(wall_s: Floats, zone: tzinfo) -> tuple[Floats, Floats]:
    """The zone's offset at each wall time's first and second coming. Clocks change on quarters."""
    quarters, inverse = np.unique(wall_s // 900, return_inverse=True)
    moments = [_EPOCH + timedelta(seconds=900 * quarter) for quarter in quarters.tolist()]
    first, second = (
        np.array([zone.utcoffset(at.replace(fold=fold)) for at in moments], "m8[s]").astype(float)
        for fold in (0, 1)
    )
    return first[inverse], second[inverse]


def offsets_at(time_s: Floats, zone: tzinfo) -> Floats:
    """How far the zone's clocks were ahead of UTC at each of these moments."""
    quarters, inverse = np.unique(time_s // 900, return_inverse=True)
    offsets = [datetime.fromtimestamp(900 * at, zone).utcoffset() for at in quarters.tolist()]
    return np.array(offsets, "m8[s]").astype(float)[inverse]


def _clock_s(text: str | None) -> float:
    if not text:
        return np.nan
    digits = text.lower().rstrip("apm. \u202f\xa0")
    half = text[len(digits) :].strip().lower()[:1]
    hour, minute, *second = re.split(":" if ":" in digits else r"\.", digits.replace(",", "."))
    hours, seconds = int(hour), float(second[0]) if second else 0.0
    if int(minute) > 59 or seconds >= 61 or hours * 60 + int(minute) > (779 if half else 1440):
        raise ValueError(text)
    return (
        (hours % 12 + 12 * (half == "p") if half else hours) * HOUR_S + int(minute) * 60 + seconds
    )


def _offset_s(text: str | None) -> float:
    if not text:
        return np.nan
    shift = datetime.fromisoformat("2000-01-01T00:00" + ("Z" if text.isalpha() else text))
    return (shift.utcoffset() or timedelta()).total_seconds()


def _day_s(text: str, formats: Sequence[str]) -> float | None:
    words = " ".join(re.split(r"[\s,./-]+", _WEEKDAY.sub("", text))).strip()
    for form in formats:
        try:
            day = datetime.strptime(words, form)
        except ValueError:
            continue
        if day.year in _YEARS:
            return (day - _EPOCH).total_seconds()
    return None


def _days_s(
    dates: dict[str, int], order: str | None, fault: Callable[[int, str], Exception]
) -> dict[str, float]:
    """Each distinct date, all read in the one order that fits them all."""
    days = {text: _day_s(text, _PLAIN) if text else np.nan for text in dates}
    numbered = [text for text, day in days.items() if day is None]
    orders = [order] if order else ["dmy", "mdy"]
    if numbered and not order:
        # Where dates have dots the day comes first, and a year that comes first has dashes.
        orders = ["dmy"] if "." in numbered[0] else orders + ["ymd"] * ("-" in numbered[0])
    readings = [[_day_s(text, _ORDERS[each]) for text in numbered] for each in orders]
    sound = [reading for reading in readings if None not in reading]
    if not sound:
        at = max(reading.index(None) for reading in readings)
        raise fault(dates[numbered[at]], f"is not a date, or not in the others' order. {_EXAMPLE}")
    for text, *meanings in zip(numbered, *sound, strict=True):
        if len(set(meanings)) > 1:
            raise fault(
                dates[text],
                "could have the day or the month first. Give --dates dmy or --dates mdy.",
            )
        days[text] = meanings[0]
    return {text: day for text, day in days.items() if day is not None}


def _iso(texts: Sequence[str]) -> Floats | None:
    """The quick way, for cells that all hold an ISO 8601 date and time."""
    if min(map(len, texts), default=0) < len("2024-05-17 08:30"):
        return None
    try:
        moments = list(map(datetime.fromisoformat, texts))
    except ValueError:
        return None
    parts = np.empty((3, len(texts)))
    parts[0] = list(map(datetime.toordinal, moments))
    parts[1] = [m.hour * HOUR_S + m.minute * 60 + m.second + m.microsecond / 1e6 for m in moments]
    offsets = map(datetime.utcoffset, moments)
    parts[2] = [np.nan if offset is None else offset.total_seconds() for offset in offsets]
    parts[0] = (parts[0] - _EPOCH.toordinal()) * DAY_S
    return parts if 0 <= parts[0].min() <= parts[0].max() < len(_YEARS) * 365 * DAY_S else None


def _parts(table: Table, column: Column, order: str | None) -> Floats:
    """Each row's day, time of day and offset."""
    if column.numeric and not column.fault and not np.isnan(column.numbers).all():
        return _unix(table, column)
    texts, codes = column.coded()

    def fault(code: int, why: str) -> WaysideError:
        place = table.place(column, int(np.argmax(codes == code)))
        return WaysideError(f"{place}: {texts[code][:40]!r} {why}")

    parts = _iso(texts)
    if parts is None:
        parts = np.empty((3, len(texts)))
        dates: dict[str, int] = {}
        written, clock_s, offset_s = [], cache(_clock_s), cache(_offset_s)
        for code, text in enumerate(texts):
            found = _MOMENT.fullmatch(text[:80])
            day, clock, zone = found.groups() if found else (text, None, None)
            try:
                parts[1, code], parts[2, code] = clock_s(clock), offset_s(zone)
            except ValueError:
                raise fault(code, f"is not a time of day. {_EXAMPLE}") from None
            dates.setdefault(day, code)
            written.append(day)
        parts[0] = list(map(_days_s(dates, order, fault).__getitem__, written))
    return np.column_stack([parts, np.full(3, np.nan)])[:, codes]


def _unix(table: Table, column: Column) -> Floats:
    seconds = column.numbers / (1000 if np.nanmin(column.numbers) > 1e11 else 1)
    if (odd := (seconds < 9e8) | (seconds > 7e9)).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: a bare number is no date. Format the "
            "column as dates and times, or name it time_s if it holds seconds into a recording."
        )
    return np.array([*np.divmod(seconds, DAY_S), seconds * 0]) * [[DAY_S], [1], [1]]


def read_times(table: Table, column: Column, dates: Column | None, order: str | None) -> Written:
    """The times in `column`. Those with no date of their own take the one in `dates`."""
    day_s, clock_s, offset_s = _parts(table, column, order)
    if dates is not None and np.isnan(day_s).any():
        day_s = np.where(np.isnan(day_s), _parts(table, dates, order)[0], day_s)
    return Written(day_s, clock_s, offset_s, lambda row: table.place(column, row))
