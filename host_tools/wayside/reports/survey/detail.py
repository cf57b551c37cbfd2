"""What follows a site's first page: its tables, and what was covered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from wayside.reports.charts import COLOURS
from wayside.reports.page import Marked, Page
from wayside.reports.survey import charts, words
from wayside.reports.survey.answers import coverage
from wayside.reports.survey.charts import LEAST_SPEEDS
from wayside.reports.survey.document import Document, ways_of
from wayside.reports.survey.method import for_a_client, notes_of
from wayside.reports.survey.tables import headway_titles, split, unwatched
from wayside.reports.survey.words import NONE, number, share
from wayside.survey import SiteSurvey
from wayside.survey.site import WEEKDAYS
from wayside.survey.speeds import Speeds
from wayside.survey.statistics import Peak
from wayside.survey.traffic import BACKGROUND

_MOST_OPEN_ROWS = 62
_MOST_HOURS = 62 * 24  # that a page lists; the workbook has any number
_MOST_WAYS = 3  # whose speeds fit side by side
_NO_DATA = Marked("", 0, "blank")


def _peak(peak: Peak | None) -> str:
    return f"{peak.start:%H:%M} ({peak.vehicles:,})" if peak else NONE


@dataclass(frozen=True)
class Detail:
    page: Page
    document: Document
    site: SiteSurvey
    level: int
    """Of its headings."""
    charted: bool

    def add(self) -> None:
        site = self.site
        kinds = words.kind_tables(self.document, site)
        sections = (
            ("Before and after", site.change and site.change.compared, self._change),
            ("Directions and classes", kinds, lambda: self._tables(kinds)),
            ("Day by day", site.days, self._days),
            ("The week, hour by hour", np.isfinite(site.week).any(), self._week),
            (
                "Speed by hour",
                max(h.vehicles for h in site.speeds_by_hour) >= LEAST_SPEEDS,
                self._speeds,
            ),
            ("Convoys", site.convoys, self._convoys),
            ("The audit", site.audit, self._audit),
            ("Coverage", True, self._coverage),
        )
        for at, (title, _, add) in enumerate(section for section in sections if section[1]):
            named = f"{site.name}: {title.lower()}" if self.level > 2 else title
            self.page.heading(
                named, self.level, new_page=self.charted and bool(site.days) and not at
            )
            add()

    def _change(self) -> None:
        document, site, change = self.document, self.site, self.site.change
        if not change:
            return
        self.page.text(f"The first day after the change was {words.day(change.date)}.")
        self.page.table(*words.change_table(document, change))
        traffic = f"Traffic on each day{', estimated' * site.sampled}."
        captions = {False: change.adt and traffic, True: change.p85_kmh and "Speed on each day."}
        self.page.charts(
            (charts.across_the_change(document, site, of_speed), caption)
            for of_speed, caption in captions.items()
            if self.charted and caption
        )

    def _tables(self, tables: list[words.Table]) -> None:
        for table in tables:
            self.page.table(*table)

    def _days(self) -> None:
        site, days = self.site, self.site.days
        most = max(site.by_day.vehicles.max(), 1)
        speeds = [day.figures for day in site.measured.during(site.by_day)]
        shown = words.speed_columns(self.document, speeds)
        header, lines = words.table_of(
            {
                "Estimated": [number(day.estimate) for day in days],
                "Time covered": [share(day.uptime) for day in days],
                "Morning peak": [_peak(day.morning_peak) for day in days],
                "Evening peak": [_peak(day.evening_peak) for day in days],
                f"85th, {self.document.unit}": shown["85th percentile"],
                "Over the limit": shown["Over the limit"],
            }
        )
        absent = Marked("no data", 0, "blank")
        rows: list[tuple[object, ...]] = []
        for before, day, line in zip([days[0], *days], days, lines, strict=False):
            if (skipped := (day.date - before.date).days - 1) > 0:
                which = f"{skipped:,} days" if skipped > 1 else words.day(day.date - timedelta(1))
                rows.append((which, absent, *[NONE] * len(header)))
            name = words.day(day.date).replace(" ", "\xa0") + "?" * day.uncertain
            count = day.vehicles
            bar = absent if count is None else Marked(number(count), count / most, "bar")
            rows.append((name + "*" * (not day.whole), bar, *line))
        folded = f"All {len(days):,} days" * (len(rows) > _MOST_OPEN_ROWS)
        self.page.table(("Day", "Counted", *header), rows, folded=folded)
        marks = {
            "* Not a whole day, so not in the daily average.": not site.by_day.whole.all(),
            "? Some of its times are uncertain.": site.by_day.uncertain.any(),
            "Peaks are estimates.": site.sampled and site.peak_hour,
            "The days are too many to print. The workbook lists them.": folded,
        }
        if any(marks.values()):
            self.page.aside(" ".join(text for text, used in marks.items() if used))

    def _week(self) -> None:
        week, (days, means) = self.site.week, self.site.weekdays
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
        totals = zip(means[:, :, :BACKGROUND].sum(axis=(1, 2)), days, strict=True)
        rows.append(["Day", *(number(total) if some else _NO_DATA for total, some in totals)])
        self.page.table(("", *(name[:3] for name in WEEKDAYS)), rows, grid=True)
        self.page.aside(
            f"Mean vehicles {'estimated' if self.site.sampled else 'counted'} in whole hours and "
            "days." + " Hatched times have none." * any(_NO_DATA in row for row in rows)
        )

    def _speeds(self) -> None:
        document, site = self.document, self.site
        ways = {name: way for way, name in ways_of(site).items() if way >= 0}
        hourly = {"All": site.speeds_by_hour}
        if 1 < len(ways) <= len(COLOURS):
            hourly = {name: site.measured.going(w).by_hour(site.hours) for name, w in ways.items()}
        if self.charted:
            caption = "Speed through the day." + " The line is the limit." * bool(document.limit)
            pair = [(charts.speed_by_hour(document, site), caption)]
            if document.limit:
                pair.append((charts.speeding_by_hour(hourly), "Speeding through the day."))
            self.page.charts(pair)
        if len(hourly) > _MOST_WAYS:
            hourly = {"All": site.speeds_by_hour}
        titles = {"85th percentile": f"85th, {document.unit}"}
        titles |= {name: name for name in ("Over the limit", "Well over") if document.limit}
        columns: list[Sequence[str]] = []
        for hours in hourly.values():
            enough = [hour if hour.vehicles >= LEAST_SPEEDS else Speeds(0) for hour in hours]
            columns += map(words.speed_columns(document, enough).__getitem__, titles)
        lines = enumerate(zip(*columns, strict=True))
        self.page.table(
            ("Hour", *list(titles.values()) * len(hourly)),
            [(f"{hour:02}:00", *line) for hour, line in lines if set(line) != {NONE}],
            grid=True,
            groups=[("", 1), *((name, len(titles)) for name in hourly)],
        )
        self.page.aside(f"Over all days. An hour needs {LEAST_SPEEDS} speeds to be shown.")

    def _convoys(self) -> None:
        if not (convoys := self.site.convoys):
            return
        close = f"at most {convoys.gap_s:g} s behind another"
        said = (
            f"{convoys.vehicles:,} vehicles came in {convoys.convoys:,} convoys, where each "
            f"follower was {close}. The largest had {convoys.largest:,}."
            if convoys.convoys
            else f"No vehicle was counted {close}."
        )
        said += f" The median time between vehicles was {convoys.median_headway_s:,.1f} s."
        periods = self.site.traffic.periods
        if (periods["deaf_s"] > periods["rest_s"]).any():
            said += " A counter that is busy with one vehicle misses those close behind it."
        self.page.text(said)
        bars = [Marked(number(n), n / max(convoys.headways), "bar") for n in convoys.headways]
        rows = zip(headway_titles(), bars, strict=True)
        self.page.table(("Headway", "Vehicles"), rows, folded="Headways")

    def _audit(self) -> None:
        self.page.text(words.audit_sentence(self.site))
        self.page.table(*words.audit_table(self.site))

    def _coverage(self) -> None:
        site, page = self.site, self.page
        page.text(for_a_client([coverage(site), *site.doubts, *notes_of(site)]))
        page.text(for_a_client(site.estimates.notes))
        if gaps := site.gaps:
            rows = [[f"{words.day(at)} {at:%Y, %H:%M}" for at in gap] for gap in gaps]
            folded = "Gaps in the data" * (len(rows) > _MOST_OPEN_ROWS)
            page.table(("No data from", "Until"), rows, "<<", folded=folded)
        if len(site.hours) > _MOST_HOURS:
            page.aside("The survey's workbook lists every hour and every 15 minutes.")
        elif site.hours.resolved.any():
            self._hours()

    def _hours(self) -> None:
        site, hours = self.site, self.site.hours
        columns = split(site, hours.counts, unwatched(hours), crossed=False)
        counts = np.column_stack([hours.vehicles, *columns.values()]).astype(float)
        counts[~(hours.known & hours.resolved)] = np.nan
        self.page.table(
            ("Hour", "Time covered", "Counted", *map("".join, columns)),
            [
                (
                    f"{start:%Y-%m-%d %H:%M}{'?' * uncertain}",
                    share(uptime),
                    *(_NO_DATA if np.isnan(count) else number(count) for count in row),
                )
                for start, uncertain, uptime, row in zip(
                    hours.starts(site.zone),
                    *(each.tolist() for each in (hours.uncertain, hours.uptime, counts)),
                    strict=True,
                )
            ],
            ">",
            folded="Every hour, by class and direction",
        )
