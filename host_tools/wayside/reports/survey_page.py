"""The page that `wayside report` writes: for each site the figures first, and then the detail."""

from datetime import timedelta
from typing import TYPE_CHECKING

import numpy as np

from wayside.reports import survey_words as words
from wayside.reports.page import Marked, Page
from wayside.reports.survey_tables import UNITS, headway_titles, in_units, notes_of, split, ways_of
from wayside.reports.survey_words import NONE, number, share
from wayside.survey import SiteSurvey, Survey
from wayside.survey.site import WEEKDAYS
from wayside.survey.statistics import Peak
from wayside.survey.traffic import BACKGROUND

if TYPE_CHECKING:
    from wayside_sim.mission import Outcome

_MOST_OPEN_ROWS = 32
_MOST_HOURS = 62 * 24  # that a page lists; the workbook has any number
_NO_DATA = Marked("", 0, "blank")


def survey_page(survey: Survey, units: str = "kmh", predicted: "Outcome | None" = None) -> Page:
    """`predicted` is the simulation of the node.toml that the nodes were flashed with."""
    sites = survey.sites
    title = f"Traffic survey: {sites[0].name if len(sites) == 1 else f'{len(sites)} sites'}"
    zone = f"Times are {survey.options.zone}."
    page = Page(title, f"{words.dates(sites[0])}. {zone}" if len(sites) == 1 else zone)
    if len(sites) > 1:
        _overview(page, sites, units)
    for site in sites:
        if len(sites) > 1:
            page.heading(site.name)
            page.aside(f"{words.dates(site)}.")
        _site(page, site, units, 2 + (len(sites) > 1))
    if survey.nodes:
        # Only this part draws with Matplotlib, which is slow to import.
        from wayside.reports.health import add_health
        from wayside.reports.logs import health_of

        add_health(page, list(map(health_of, survey.nodes)), predicted)
    return page


def _overview(page: Page, sites: list[SiteSurvey], units: str) -> None:
    columns = {
        "Counted": [number(site.vehicles) for site in sites],
        "Passed, 90% interval": [words.interval(site.estimates.total) for site in sites],
        "A day": [number(site.adt) for site in sites],
        "Peak hour": [number(p.vehicles if (p := site.peak_hour) else None) for site in sites],
        f"85th percentile, {UNITS[units][0]}": [
            number(in_units(site.speed_kmh, units)[1], 1) for site in sites
        ],
    }
    columns = {name: cells for name, cells in columns.items() if set(cells) != {NONE}}
    page.table(("Site", *columns), zip((s.name for s in sites), *columns.values(), strict=True))


def _site(page: Page, site: SiteSurvey, units: str, level: int) -> None:
    page.figures(words.figures(site, units))
    page.table(*words.class_table(site))
    page.aside(" ".join(site.estimates.notes))
    if notes := notes_of(site):
        page.warning(" ".join(notes))
    if not np.isnan(site.week).all():
        page.heading("The week at a glance", level)
        _week(page, site)
    if site.days:
        page.heading("Day by day", level)
        _days(page, site)
    if site.speed_kmh.vehicles or site.traffic.directions:
        page.heading("Direction and speed", level)
        _motion(page, site, units)
    if convoys := site.convoys:
        page.heading("Convoys and headways", level)
        close = f"at most {convoys.gap_s:g} s behind another"
        said = (
            f"{convoys.vehicles:,} vehicles came in {convoys.convoys:,} convoys, where each "
            f"follower was {close}. The largest had {convoys.largest:,}."
            if convoys.convoys
            else f"No vehicle was counted {close}."
        )
        said += f" The median headway was {convoys.median_headway_s:,.1f} s."
        if site.traffic.periods["deaf_s"].any():
            said += " A node that is busy with one vehicle misses those close behind it."
        page.text(said)
        bars = [Marked(number(n), n / max(convoys.headways), "bar") for n in convoys.headways]
        page.table(
            ("Headway", "Vehicles"), zip(headway_titles(), bars, strict=True), folded="Headways"
        )
    if site.audit:
        page.heading("The audit", level)
        page.text(words.audit_sentence(site))
        page.table(*words.audit_table(site))
    if site.days:
        _hours(page, site)


def _week(page: Page, site: SiteSurvey) -> None:
    week, (days, means) = site.week, site.weekdays
    most = max(np.nanmax(week), 1)
    rows: list[list[object]] = [
        [
            f"{hour:02}:00",
            *(_NO_DATA if np.isnan(n) else Marked(number(n), n / most, "shade") for n in row),
        ]
        for hour, row in enumerate(week.T.tolist())
    ]
    (heard,) = np.nonzero(~np.isnan(week).all(axis=0))
    rows = rows[heard[0] : heard[-1] + 1]
    totals = means[:, :, :BACKGROUND].sum(axis=(1, 2))
    rows.append(
        ["Day", *(number(n) if some else _NO_DATA for n, some in zip(totals, days, strict=True))]
    )
    page.table(("", *(name[:3] for name in WEEKDAYS)), rows, grid=True)
    page.aside("Mean vehicles counted in whole hours and days. Where there is none it is hatched.")


def _peak(peak: Peak | None) -> str:
    return f"{peak.start:%H:%M} ({peak.vehicles:,})" if peak else NONE


def _days(page: Page, site: SiteSurvey) -> None:
    most = max(site.by_day.vehicles.max(), 1)
    rows: list[tuple[object, ...]] = []
    for before, day in zip([site.days[0], *site.days], site.days, strict=False):
        if (absent := (day.date - before.date).days - 1) > 0:
            which = f"{absent:,} days" if absent > 1 else words.day(day.date - timedelta(1))
            rows.append((which, Marked("no data", 0, "blank"), "0%", NONE, NONE))
        count = Marked("no data", 0, "blank")
        if day.vehicles is not None:
            count = Marked(number(day.vehicles), day.vehicles / most, "bar")
        name = (
            words.day(day.date).replace(" ", "\xa0") + "?" * day.uncertain + "*" * (not day.whole)
        )
        rows.append(
            (name, count, share(day.uptime), _peak(day.morning_peak), _peak(day.evening_peak))
        )
    long = len(rows) > _MOST_OPEN_ROWS
    header = ("Day", "Counted", "Uptime", "Morning peak", "Evening peak")
    page.table(header, rows, folded=f"All {len(site.days):,} days" * long)
    marks = {
        "* Not a whole day, so not in the daily average.": not site.by_day.whole.all(),
        "? Some of its times are uncertain.": site.by_day.uncertain.any(),
    }
    if any(marks.values()):
        page.aside(" ".join(text for text, used in marks.items() if used))


def _motion(page: Page, site: SiteSurvey, units: str) -> None:
    unit, width = UNITS[units][0], 4 if site.speed_kmh.vehicles else 2
    speeds = site.speeds_by_direction
    counts = site.totals[:, :BACKGROUND].sum(axis=1)
    rows = [(name, counts[way], speeds.get(name)) for way, name in ways_of(site).items()]
    by_class = [(name, one.vehicles, one) for name, one in site.speeds_by_class.items()]
    for heading, counted, found, folded in (
        ("Direction", "Counted", [*rows, ("All", site.vehicles, site.speed_kmh)], ""),
        ("Class", "With a speed", [row for row in by_class if row[1]], "Speed by class"),
    ):
        if found:
            page.table(
                (heading, counted, f"Mean, {unit}", f"85th percentile, {unit}")[:width],
                [
                    (name, number(count), *(number(v, 1) for v in in_units(speed, units)))[:width]
                    for name, count, speed in found
                ],
                folded=folded,
            )


def _hours(page: Page, site: SiteSurvey) -> None:
    if gaps := site.gaps:
        rows = [[f"{at:%Y-%m-%d %H:%M}" for at in gap] for gap in gaps]
        page.table(("From", "To"), rows, "<<", folded="Gaps in the data")
    hours = site.hours
    if len(hours) > _MOST_HOURS:
        page.aside("The workbook (-o F.xlsx) lists every hour and every 15 minutes.")
        return
    columns = split(site, hours.counts, crossed=False)
    counts = np.column_stack([hours.vehicles, *columns.values()]).tolist()
    page.table(
        ("Hour", "Uptime", "Counted", *map("".join, columns)),
        [
            (
                f"{start:%Y-%m-%d %H:%M}{'?' * bool(hours.uncertain[at])}",
                share(uptime),
                *(number(count) if known else _NO_DATA for count in counts[at]),
            )
            for at, (start, uptime, known) in enumerate(
                zip(hours.starts(site.zone), hours.uptime, hours.known, strict=True)
            )
        ],
        ">",
        folded="Every hour, by class and direction",
    )
