"""A survey's raw counts as a tidy CSV."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from wayside.reports.survey.document import outcomes_of, ways_of
from wayside.reports.survey.tables import Row, unwatched
from wayside.survey import Intervals, SiteSurvey, Survey
from wayside.text import csv_cell

COLUMNS = ("site", "start", "minutes", "direction", "label", "vehicles", "uptime", "uncertain")


def _finest(site: SiteSurvey) -> tuple[Intervals, Intervals, Intervals]:
    """Quarters, but an hour or a day in their place where only longer totals are known."""
    quarters, hours, days = site.quarters, site.hours, site.by_day
    day_of_hour, hour_of_quarter = days.index_of(hours.start_s), hours.index_of(quarters.start_s)
    by_day = np.isin(np.arange(len(days)), day_of_hour[~hours.resolved])
    return (
        quarters.take(~(hours.summed | by_day[day_of_hour])[hour_of_quarter]),
        hours.take(hours.summed & ~by_day[day_of_hour]),
        days.take(by_day),
    )


def _tidy_rows(site: SiteSurvey) -> Iterator[Row]:
    ways, outcomes = list(ways_of(site)) or [-1], outcomes_of(site)
    cells = [
        (csv_cell(site.traffic.directions[way]) if way >= 0 else "", csv_cell(site.outcomes[at]))
        for way in ways
        for at in outcomes
    ]

    def picked(counts: Any) -> Any:
        return counts[:, ways][:, :, outcomes].reshape(len(counts), len(cells)).tolist()

    def known_counts(table: Intervals) -> Any:
        unknown = unwatched(table) | ~table.known[:, None]
        return picked(np.where(unknown[:, :, None], -1, table.counts))

    rows = [
        row
        for table in _finest(site)
        for row in zip(
            table.start_s.tolist(),
            (start.isoformat() for start in table.starts(site.zone)),
            (table.length_s // 60).astype(int).tolist(),
            known_counts(table),
            table.uptime.round(4).tolist(),
            table.uncertain.astype(int).tolist(),
            strict=True,
        )
    ]
    if site.undated:
        counts = picked((site.totals - site.by_day.counts.sum(axis=0))[None])[0]
        rows.append((np.inf, "", "", counts, "", 1))
    name = csv_cell(site.name)
    for _, start, minutes, counts, *state in sorted(rows, key=lambda row: row[0]):
        for cell, count in zip(cells, counts, strict=True):
            yield name, start, minutes, *cell, count if count >= 0 else "", *state


def tidy_csv(survey: Survey) -> str:
    """A row for each site, quarter of an hour, direction and label. Each vehicle is in one."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for site in survey.sites:
        writer.writerows(_tidy_rows(site))
    return text.getvalue()
