"""A survey as sheets of real dates and numbers. None and NaN stand for what is not known."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from wayside.reports.survey.answers import coverage
from wayside.reports.survey.document import Document, span_of, ways_of
from wayside.reports.survey.method import for_a_client, method, notes_of
from wayside.reports.survey.tables import (
    Row,
    band_rows,
    change_rows,
    class_rows,
    headway_titles,
    split,
    unwatched,
)
from wayside.survey import Estimate, Intervals, SiteSurvey
from wayside.survey.profiles import average_day
from wayside.survey.site import WEEKDAYS
from wayside.survey.speeds import Speeds
from wayside.survey.statistics import Peak
from wayside.survey.traffic import BACKGROUND
from wayside.tables.times import Mask

# How a column is shown, in a spreadsheet's terms.
TEXT, WHOLE, TENTHS, SHARE = "@", "#,##0", "#,##0.0", "0.0%"
DATE, MOMENT, PLAIN = "yyyy-mm-dd", "yyyy-mm-dd hh:mm", "General"
YES_NO = '"yes";;"no"'
WEEK, AVERAGE_DAY, BANDS = "Week", "Average day", "Speed bands"

Columns = list[tuple[str, str]]
"""Each one's heading and format."""
_COUNTED = ("Vehicles", WHOLE)
_ESTIMATE = [("Estimate", WHOLE), ("90% low", WHOLE), ("90% high", WHOLE)]
_PEAKS = [
    column
    for half in ("Morning", "Evening")
    for column in ((f"{half} peak hour", MOMENT), (f"{half} peak vehicles", WHOLE))
]


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Columns
    rows: Iterable[Row]


def _wall(moment: datetime) -> datetime:
    return moment.replace(tzinfo=None)


def _ends(estimate: Estimate | None) -> Row:
    return (estimate.estimate, estimate.low, estimate.high) if estimate else (None,) * 3


def _peak(peak: Peak | None) -> Row:
    return (_wall(peak.start), peak.vehicles) if peak else (None, None)


class _Sheets:
    """Each method that takes a site gives its rows of one sheet."""

    def __init__(self, document: Document) -> None:
        self.document, self.sites = document, document.survey.sites
        titles = ("Mean", "85th percentile", "Free-flow 85th percentile")
        self.speeds = [(f"{title} {document.unit}", TENTHS) for title in titles]
        self.speeds += [("Over the limit", SHARE), ("Well over", SHARE)] * bool(document.limit)
        self.sampled = any(site.sampled for site in self.sites)
        keys = (key for site in self.sites for key in split(site, site.totals[None]))
        self.keys = sorted(dict.fromkeys(keys), key=lambda key: (bool(key[1]), all(key)))
        self.ways = [way for label, way in self.keys if not label]

    def sheet(
        self, title: str, columns: Columns, rows_of: Callable[[SiteSurvey], Iterable[Row]]
    ) -> Sheet:
        rows = ((site.name, *row) for site in self.sites for row in rows_of(site))
        return Sheet(title, [("Site", TEXT), *columns], rows)

    def speed_cells(self, speeds: Speeds) -> Row:
        figures = map(self.document.speed, (speeds.mean, speeds.p85, speeds.free_flow_p85))
        return (*figures, speeds.over_limit, speeds.well_over_limit)[: len(self.speeds)]

    def split_columns(self, form: str = WHOLE) -> Columns:
        return [(", ".join(filter(None, key)), form) for key in self.keys]

    def split_rows(
        self, site: SiteSurvey, counts: Any, known: Mask, blind: Mask | None = None
    ) -> Iterator[Row]:
        """The total, and then the split. What is not known is empty, never zero."""
        own = split(site, counts, blind)
        columns = [own[key].tolist() if key in own else [None] * len(counts) for key in self.keys]
        totals = counts[:, :, :BACKGROUND].sum(axis=(1, 2)).tolist()
        for there, *cells in zip(known.tolist(), totals, *columns, strict=True):
            yield cells if there else [None] * len(cells)

    def estimated(self, table: Intervals) -> list[Row]:
        """One more cell for each interval, if any site was sampled."""
        passed = np.where(table.sampled & table.known & table.resolved, table.passed, np.nan)
        return [(value,) * self.sampled for value in passed.round(1).tolist()]

    def summary(self, site: SiteSurvey) -> Iterator[Row]:
        ends, heavy = site.adt_interval, site.heavy_share
        yield (
            *(map(_wall, span) if (span := span_of(site)) else (None, None)),
            *(site.vehicles, *_ends(site.estimates.total), site.adt),
            *((ends.low, ends.high) if ends else (None, None)),
            *(site.sampled, int(site.by_day.whole.sum()), site.heard, site.uptime),
            *((heavy.share, heavy.low, heavy.high) if heavy else (None,) * 3),
            *(*_peak(site.morning_peak), *_peak(site.evening_peak)),
            *self.speed_cells(site.speed_kmh),
        )

    def change(self, site: SiteSurvey) -> Iterator[Row]:
        rows = change_rows(self.document, site.change) if site.change else ()
        for title, _, before, after, *test in rows:
            yield title, before, after, after - before, *test

    def classes(self, site: SiteSurvey) -> Iterator[Row]:
        for name, count, estimate in class_rows(site):
            share = None if count is None or not site.vehicles else count / site.vehicles
            speeds = self.speed_cells(site.speeds_by_class.get(name, Speeds(0)))
            yield name, count, share, *_ends(estimate), *speeds

    def directions(self, site: SiteSurvey) -> Iterator[Row]:
        for way, name in ways_of(site).items():
            count = int(site.totals[way, :BACKGROUND].sum())
            yield name, count, *self.speed_cells(site.measured.going(way).figures)

    def days(self, site: SiteSurvey) -> Iterator[Row]:
        table = site.by_day
        counts = self.split_rows(site, table.counts, table.known, unwatched(table))
        for day, (total, *cells), estimate, measured in zip(
            site.days, counts, self.estimated(table), site.measured.during(table), strict=True
        ):
            yield (
                *(day.date, WEEKDAYS[day.date.weekday()], total, *estimate),
                *(day.uptime, day.whole, day.uncertain),
                *(*_peak(day.morning_peak), *_peak(day.evening_peak)),
                *(*self.speed_cells(measured.figures), *cells),
            )

    def weekdays(self, site: SiteSurvey) -> Iterator[Row]:
        days, means = site.weekdays
        counts = self.split_rows(site, means, days > 0)
        for name, count, cells in zip(WEEKDAYS, days.tolist(), counts, strict=True):
            yield name, count, *cells

    def week(self, site: SiteSurvey) -> Iterator[Row]:
        week = site.week
        for (weekday, hour), mean in np.ndenumerate(week) if np.isfinite(week).any() else ():
            yield f"{WEEKDAYS[weekday][:3]} {hour:02}:00", mean

    def average_day(self, site: SiteSurvey) -> Iterator[Row]:
        if found := average_day(site.hours):
            ways = {name: way for way, name in ways_of(site).items()}
            for hour, means in enumerate(found.vehicles):
                cells = (means[ways[name]] if name in ways else None for name in self.ways)
                yield f"{hour:02}:00", found.title, means.sum(), *cells

    def bands(self, site: SiteSurvey) -> Iterator[Row]:
        for low, high, share in band_rows(self.document, site):
            yield f"{low}-{high}", low, high, share

    def speeds_by_hour(self, site: SiteSurvey) -> Iterator[Row]:
        ways = {name: site.measured.going(way) for way, name in ways_of(site).items()}
        hourly = {name: measured.by_hour(site.hours) for name, measured in ways.items()}
        for name, hours in {"All": site.speeds_by_hour, **hourly}.items():
            for hour, speeds in enumerate(hours):
                if speeds.vehicles:
                    yield f"{hour:02}:00", name, speeds.vehicles, *self.speed_cells(speeds)

    def intervals(self, site: SiteSurvey, table: Intervals) -> Iterator[Row]:
        figures = (table.local_s, table.offset_s / 3600, table.uptime.round(4), table.uncertain)
        counts = self.split_rows(
            site, table.counts, table.known & table.resolved, unwatched(table)
        )
        for (total, *cells), estimate, local_s, offset_h, *state in zip(
            counts, self.estimated(table), *(each.tolist() for each in figures), strict=True
        ):
            start = datetime(1970, 1, 1) + timedelta(seconds=local_s)
            yield start, offset_h, total, *estimate, *state, *cells


def _convoys(site: SiteSurvey) -> Iterator[Row]:
    if found := site.convoys:
        yield (
            *(found.gap_s, found.convoys, found.vehicles, found.largest),
            *(found.median_headway_s, *found.headways),
        )


def _gaps(site: SiteSurvey) -> Iterator[Row]:
    return ((_wall(start), _wall(end)) for start, end in site.gaps)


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


def _notes(document: Document) -> Iterator[Row]:
    for site in document.survey.sites:
        for note in (coverage(site), *site.doubts, *notes_of(site), *site.estimates.notes):
            if said := for_a_client([note]):
                yield site.name, said
    yield (
        None,
        "An empty count is unknown. Columns of vehicles are as counted, with no correction.",
    )
    yield from ((None, f"{term}: {meaning}") for term, meaning in method(document))


def sheets(document: Document) -> list[Sheet]:
    """Each has all the sites. Times are those of the local clock."""
    make, unit = _Sheets(document), document.unit
    mark = ", estimated" * make.sampled
    counted = [_COUNTED, *[("Estimated vehicles", WHOLE)] * make.sampled]
    uptime, uncertain = ("Uptime", SHARE), ("Time uncertain", YES_NO)

    summary = [("From", MOMENT), ("To", MOMENT), _COUNTED, *_ESTIMATE]
    summary += [("Average daily traffic", TENTHS), ("Daily 90% low", WHOLE)]
    summary += [("Daily 90% high", WHOLE), ("Averages and peaks are estimates", YES_NO)]
    summary += [("Whole days", WHOLE), ("Time covered", SHARE), uptime]
    summary += [(f"Heavy {part}", SHARE) for part in ("share", "90% low", "90% high")]
    change = [("Figure", TEXT), *((t, TENTHS) for t in ("Before", "After", "Difference"))]
    change += [("Low", TENTHS), ("High", TENTHS), ("More than chance", YES_NO)]
    change += [("Days before", WHOLE), ("Days after", WHOLE)]
    classes = [("Class", TEXT), _COUNTED, ("Share", SHARE), *_ESTIMATE, *make.speeds]
    days = [("Date", DATE), ("Weekday", TEXT), *counted, uptime, ("Whole", YES_NO), uncertain]
    mean = (f"Mean vehicles{mark}", TENTHS)
    weekdays = [("Weekday", TEXT), ("Whole days", WHOLE), mean, *make.split_columns(TENTHS)]
    average = [("Hour", TEXT), ("Of", TEXT), mean, *((way, TENTHS) for way in make.ways)]
    bands = [("Band", TEXT), (f"Over, {unit}", WHOLE), (f"Up to, {unit}", WHOLE), ("Share", SHARE)]
    hourly = [("Hour", TEXT), ("Direction", TEXT), ("With a speed", WHOLE), *make.speeds]
    interval = [("Start", MOMENT), ("UTC offset", PLAIN), *counted, uptime, uncertain]
    interval += make.split_columns()
    convoys = [("Longest headway in a convoy, s", PLAIN), ("Convoys", WHOLE)]
    convoys += [("Vehicles in convoys", WHOLE), ("Largest", WHOLE), ("Median headway, s", TENTHS)]
    audit = [("Passed", TEXT), ("Reported as", TEXT), _COUNTED]

    timed = any(site.speed_kmh.vehicles for site in make.sites)
    return [
        make.sheet("Summary", [*summary, *_PEAKS, *make.speeds], make.summary),
        *[make.sheet("Before and after", change, make.change)] * bool(make.sites[0].change),
        make.sheet("Classes", classes, make.classes),
        make.sheet("Directions", [("Direction", TEXT), _COUNTED, *make.speeds], make.directions),
        *[make.sheet(BANDS, bands, make.bands)] * timed,
        *[make.sheet("Speed by hour", hourly, make.speeds_by_hour)] * timed,
        make.sheet("Days", [*days, *_PEAKS, *make.speeds, *make.split_columns()], make.days),
        make.sheet("Weekdays", weekdays, make.weekdays),
        make.sheet(WEEK, [("Hour", TEXT), mean], make.week),
        make.sheet(AVERAGE_DAY, average, make.average_day),
        make.sheet("Hours", interval, lambda site: make.intervals(site, site.hours)),
        make.sheet("15 minutes", interval, lambda site: make.intervals(site, site.quarters)),
        make.sheet("Convoys", [*convoys, *((name, WHOLE) for name in headway_titles())], _convoys),
        make.sheet("Data gaps", [("From", MOMENT), ("To", MOMENT)], _gaps),
        *[make.sheet("Audit", audit, _audit)] * any(site.audit for site in make.sites),
        Sheet("Notes", [("Site", TEXT), ("Note", TEXT)], _notes(document)),
    ]
