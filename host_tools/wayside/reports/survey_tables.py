"""A survey as tables of real dates and numbers. None stands for what is not known."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from wayside.survey import Estimate, Intervals, SiteSurvey, Survey
from wayside.survey.site import WEEKDAYS
from wayside.survey.speeds import Speeds
from wayside.survey.statistics import HEADWAY_EDGES_S, Peak
from wayside.survey.tables import KMH_PER_MPH
from wayside.survey.traffic import BACKGROUND, COUNTED, OTHERS, UNSURE
from wayside.tables.times import Mask

Row = Sequence[Any]
UNITS = {"kmh": ("km/h", 1.0), "mph": ("mph", KMH_PER_MPH)}
"""Each unit's name, and how many km/h it is."""

# How a column is shown, in a spreadsheet's terms.
TEXT, WHOLE, TENTHS, SHARE = "@", "#,##0", "#,##0.0", "0.0%"
DATE, MOMENT, PLAIN = "yyyy-mm-dd", "yyyy-mm-dd hh:mm", "General"
_ESTIMATE = [("Estimate", WHOLE), ("90% low", WHOLE), ("90% high", WHOLE)]


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[tuple[str, str]]
    """Each one's heading and format."""
    rows: Iterable[Row]


def title_of(site: SiteSurvey, outcome: int) -> str:
    """A class's name, or in brackets what else became of a vehicle."""
    return site.traffic.classes[outcome] if outcome >= 0 else f"({OTHERS[outcome]})"


def outcomes_of(site: SiteSurvey) -> list[int]:
    """Every class, and of the vehicles with none, the kinds that this site has."""
    others = [outcome for outcome in (UNSURE, COUNTED) if site.totals[:, outcome].any()]
    return [*range(len(site.traffic.classes)), *others]


def ways_of(site: SiteSurvey) -> dict[int, str]:
    ways = dict(enumerate(site.traffic.directions))
    return ways | ({-1: "(no direction)"} if ways and site.totals[-1, :BACKGROUND].any() else {})


def split(site: SiteSurvey, counts: Any, crossed: bool = True) -> dict[tuple[str, str], Any]:
    """Columns of `counts` by class, by direction and by both, under (class, direction)."""
    outcomes, ways = outcomes_of(site), ways_of(site).items()
    columns = {(title_of(site, at), ""): counts[:, :, at].sum(axis=1) for at in outcomes}
    columns |= {("", name): counts[:, way, :BACKGROUND].sum(axis=1) for way, name in ways}
    for way, name in ways if crossed else ():
        columns |= {(title_of(site, at), name): counts[:, way, at] for at in outcomes}
    return columns


def wall(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def span_of(site: SiteSurvey) -> tuple[datetime, datetime] | None:
    """When it began and ended."""
    periods = site.traffic.periods[~np.isnan(site.traffic.periods["start_s"])]
    if not (site.traffic.dated and len(periods)):
        return None
    first_s, last_s = periods["start_s"].min(), (periods["start_s"] + periods["length_s"]).max()
    return datetime.fromtimestamp(first_s, site.zone), datetime.fromtimestamp(last_s, site.zone)


def class_rows(site: SiteSurvey) -> Iterator[tuple[str, int | None, Estimate | None]]:
    """Each class or other outcome, with its count and its estimate. An audit may add classes."""
    estimates = {name.casefold(): (name, one) for name, one in site.estimates.classes.items()}
    counts = site.totals.sum(axis=0).tolist()
    for name, count in zip(site.traffic.classes, counts, strict=False):
        yield name, count, estimates.pop(name.casefold(), (name, None))[1]
    yield from ((name, None, one) for name, one in estimates.values())
    yield from ((title_of(site, at), counts[at], None) for at in outcomes_of(site) if at < 0)


def in_units(speeds: Speeds | None, units: str) -> tuple[float | None, float | None]:
    if speeds is None or speeds.mean is None or speeds.p85 is None:
        return None, None
    return speeds.mean / UNITS[units][1], speeds.p85 / UNITS[units][1]


def headway_titles() -> list[str]:
    edges = pairwise(HEADWAY_EDGES_S)
    return [f"{low} to {high} s" if high < np.inf else f"{low} s or more" for low, high in edges]


def _ends(estimate: Estimate | None) -> Row:
    return (estimate.estimate, estimate.low, estimate.high) if estimate else (None,) * 3


def _peak(peak: Peak | None) -> Row:
    return (wall(peak.start), peak.vehicles) if peak else (None, None)


class _Sheets:
    def __init__(self, survey: Survey, units: str) -> None:
        self.sites, self.units = survey.sites, units
        unit = UNITS[units][0]
        self.speeds = [(f"Mean {unit}", TENTHS), (f"85th percentile {unit}", TENTHS)]
        keys = (key for site in self.sites for key in split(site, site.totals[None]))
        self.keys = sorted(dict.fromkeys(keys), key=lambda key: (bool(key[1]), all(key)))

    def sheet(self, title: str, columns: Sequence[tuple[str, str]], rows_of: Any) -> Sheet:
        rows = ((site.name, *row) for site in self.sites for row in rows_of(site))
        return Sheet(title, [("Site", TEXT), *columns], rows)

    def split_columns(self, form: str = WHOLE) -> list[tuple[str, str]]:
        return [(", ".join(filter(None, key)), form) for key in self.keys]

    def split_rows(self, site: SiteSurvey, counts: Any, known: Mask) -> Iterator[Row]:
        """The total, and then the split. What is not known is empty, never zero."""
        own = split(site, counts)
        columns = [own[key].tolist() if key in own else [None] * len(counts) for key in self.keys]
        totals = counts[:, :, :BACKGROUND].sum(axis=(1, 2)).tolist()
        for there, *cells in zip(known.tolist(), totals, *columns, strict=True):
            yield cells if there else [None] * len(cells)

    def summary(self, site: SiteSurvey) -> Iterator[Row]:
        yield (
            *(map(wall, span) if (span := span_of(site)) else (None, None)),
            site.vehicles,
            *_ends(site.estimates.total),
            site.adt,
            int(site.by_day.whole.sum()),
            site.uptime,
            *_peak(site.morning_peak),
            *_peak(site.evening_peak),
            *in_units(site.speed_kmh, self.units),
        )

    def classes(self, site: SiteSurvey) -> Iterator[Row]:
        speeds = site.speeds_by_class
        for name, count, estimate in class_rows(site):
            share = None if count is None or not site.vehicles else count / site.vehicles
            yield name, count, share, *_ends(estimate), *in_units(speeds.get(name), self.units)

    def directions(self, site: SiteSurvey) -> Iterator[Row]:
        speeds = site.speeds_by_direction
        for way, name in ways_of(site).items():
            count = int(site.totals[way, :BACKGROUND].sum())
            yield name, count, *in_units(speeds.get(name), self.units)

    def days(self, site: SiteSurvey) -> Iterator[Row]:
        counts = self.split_rows(site, site.by_day.counts, site.by_day.known)
        speeds = [day.figures for day in site.measured.during(site.by_day)]
        for day, (total, *cells), speed in zip(site.days, counts, speeds, strict=True):
            yield (
                *(day.date, WEEKDAYS[day.date.weekday()], total),
                *(day.uptime, day.whole, day.uncertain),
                *(*_peak(day.morning_peak), *_peak(day.evening_peak)),
                *(*in_units(speed, self.units), *cells),
            )

    def weekdays(self, site: SiteSurvey) -> Iterator[Row]:
        days, means = site.weekdays
        counts = self.split_rows(site, means, days > 0)
        for name, count, cells in zip(WEEKDAYS, days.tolist(), counts, strict=True):
            yield name, count, *cells

    def intervals(self, site: SiteSurvey, table: Intervals, known: Mask) -> Iterator[Row]:
        figures = (table.local_s, table.offset_s / 3600, table.uptime.round(4), table.uncertain)
        for (total, *cells), local_s, offset_h, *state in zip(
            self.split_rows(site, table.counts, known), *(f.tolist() for f in figures), strict=True
        ):
            yield (
                datetime(1970, 1, 1) + timedelta(seconds=local_s),
                offset_h,
                total,
                *state,
                *cells,
            )

    def hours(self, site: SiteSurvey) -> Iterator[Row]:
        return self.intervals(site, site.hours, site.hours.known)

    def quarters(self, site: SiteSurvey) -> Iterator[Row]:
        return self.intervals(site, site.quarters, site.quarters.known & ~site.quarters.summed)


def _convoys(site: SiteSurvey) -> Iterator[Row]:
    if found := site.convoys:
        yield (
            *(found.gap_s, found.convoys, found.vehicles, found.largest),
            *(found.median_headway_s, *found.headways),
        )


def _audit(site: SiteSurvey) -> Iterator[Row]:
    if not site.audit:
        return
    said = site.audit.summary()
    for name, passed in said["passed"].items():
        row = (said["confusion"] or {}).get(name, {})
        yield from ((name, label, count) for label, count in row.items() if count)
        yield name, "(missed)" if row else "(any)", passed - sum(row.values())
    for label, reported in said["reported"].items():
        paired = sum(row[label] for row in (said["confusion"] or {}).values())
        if reported - paired:
            yield "(nothing)" if said["confusion"] else "(any)", label, reported - paired


def notes_of(site: SiteSurvey) -> list[str]:
    """What a reader has to know of the counts themselves."""
    notes, gaps = list(site.traffic.notes), site.gaps
    if gaps:
        hours = sum(end.timestamp() - start.timestamp() for start, end in gaps) / 3600
        some = "is 1 gap" if len(gaps) == 1 else f"are {len(gaps):,} gaps"
        notes.append(
            f"There {some} in the data, of {hours:,.1f} hours. No figure covers that time."
        )
    if site.traffic.dated and site.adt is None:
        notes.append("No day was counted whole, so there is no average daily traffic.")
    return notes


def sheets(survey: Survey, units: str = "kmh") -> list[Sheet]:
    """Each has all the sites. Times are those of the local clock."""
    make = _Sheets(survey, units)
    counted, zone = ("Vehicles", WHOLE), str(survey.options.zone)
    state = [("Uptime", SHARE), ("Time uncertain", PLAIN)]
    interval = [("Start", MOMENT), ("UTC offset", PLAIN), counted, *state, *make.split_columns()]

    def peaks(form: str) -> list[tuple[str, str]]:
        return [
            column
            for half in ("Morning", "Evening")
            for column in ((f"{half} peak hour", form), (f"{half} peak vehicles", WHOLE))
        ]

    def notes(site: SiteSurvey) -> Iterator[Row]:
        fixed = f"Times are {zone}. An empty count is unknown. Only estimates are corrected."
        return ((note,) for note in (fixed, *notes_of(site), *site.estimates.notes))

    summary = [("From", MOMENT), ("To", MOMENT), counted, *_ESTIMATE]
    summary += [("Average daily traffic", TENTHS), ("Whole days", WHOLE), state[0]]
    classes = [("Class", TEXT), counted, ("Share", SHARE), *_ESTIMATE, *make.speeds]
    days = [("Date", DATE), ("Weekday", TEXT), counted, state[0], ("Whole", PLAIN), state[1]]
    weekdays = [("Weekday", TEXT), ("Whole days", WHOLE), ("Mean vehicles", TENTHS)]
    convoys = [("Longest headway in a convoy, s", PLAIN), ("Convoys", WHOLE)]
    convoys += [("Vehicles in convoys", WHOLE), ("Largest", WHOLE), ("Median headway, s", TENTHS)]
    found = [
        make.sheet("Summary", [*summary, *peaks(MOMENT), *make.speeds], make.summary),
        make.sheet("Classes", classes, make.classes),
        make.sheet("Directions", [("Direction", TEXT), counted, *make.speeds], make.directions),
        make.sheet(
            "Days", [*days, *peaks(MOMENT), *make.speeds, *make.split_columns()], make.days
        ),
        make.sheet("Weekdays", [*weekdays, *make.split_columns(TENTHS)], make.weekdays),
        make.sheet("Hours", interval, make.hours),
        make.sheet("15 minutes", interval, make.quarters),
        make.sheet("Convoys", [*convoys, *((name, WHOLE) for name in headway_titles())], _convoys),
        make.sheet(
            "Data gaps",
            [("From", MOMENT), ("To", MOMENT)],
            lambda site: ((wall(start), wall(end)) for start, end in site.gaps),
        ),
    ]
    if any(site.audit for site in survey.sites):
        found.append(
            make.sheet("Audit", [("Passed", TEXT), ("Reported as", TEXT), counted], _audit)
        )
    return [*found, make.sheet("Notes", [("Note", TEXT)], notes)]
