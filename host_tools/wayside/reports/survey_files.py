"""A survey as an Excel workbook, and as a tidy CSV."""

import csv
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

import numpy as np

from wayside.errors import WaysideError
from wayside.reports.survey_tables import MOMENT, TEXT, Row, outcomes_of, sheets, ways_of
from wayside.survey import SiteSurvey, Survey
from wayside.text import csv_cell, printable
from wayside_sim.files import unwritable

COLUMNS = ("site", "start", "minutes", "direction", "label", "vehicles", "uptime", "uncertain")
_TITLE = "Wayside traffic survey"
_MOST_ROWS = 1_048_575  # below a sheet's header


@contextmanager
def _book(stream: io.BytesIO) -> Iterator[Any]:
    """Its rows wait in temporary files, which a full disk must not leave behind."""
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder:
        try:
            book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": folder})
            yield book
            book.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            cause = error if isinstance(error, OSError) else error.args[0]
            raise unwritable(f"The workbook's draft in {tempfile.gettempdir()}", cause) from None


def workbook(survey: Survey, units: str = "kmh") -> bytes:
    """A sheet for each table. No cell is a formula or a link."""
    if sum(len(site.quarters) for site in survey.sites) > _MOST_ROWS:
        raise WaysideError(
            "The survey has more rows than a sheet can hold. Write a .csv file, or choose a part "
            "with --from and --to."
        )
    stream = io.BytesIO()
    with _book(stream) as book:
        book.set_properties({"title": _TITLE})
        bold = book.add_format({"bold": True, "text_wrap": True, "bottom": 1, "valign": "top"})
        for table in sheets(survey, units):
            sheet = book.add_worksheet(table.title)
            for at, (heading, form) in enumerate(table.columns):
                width = 120 if heading == "Note" else 17 if form in (TEXT, MOMENT) else 12
                style = book.add_format({"num_format": form, "text_wrap": heading == "Note"})
                sheet.set_column(at, at, width, style)
                sheet.write_string(0, at, printable(heading), bold)
            styles = [book.add_format({"num_format": form}) for _, form in table.columns]
            line = 0
            for line, row in enumerate(table.rows, 1):
                for at, value in enumerate(row):
                    if isinstance(value, str):
                        sheet.write_string(line, at, printable(value))
                    elif isinstance(value, bool):
                        sheet.write_boolean(line, at, value)
                    elif isinstance(value, date):
                        sheet.write_datetime(line, at, value, styles[at])
                    elif value is not None:
                        sheet.write_number(line, at, value)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, line, len(table.columns) - 1)
    return stream.getvalue()


def _tidy_rows(site: SiteSurvey) -> Iterator[Row]:
    ways, outcomes = ways_of(site) or {-1: ""}, outcomes_of(site)
    cells = [
        (csv_cell(ways[way]) if way >= 0 else "", csv_cell(site.outcomes[outcome]))
        for way in ways
        for outcome in outcomes
    ]

    def picked(counts: Any) -> Any:
        return counts[:, list(ways)][:, :, outcomes].reshape(len(counts), len(cells)).tolist()

    # An hour of which only a total is left has one row in place of its four.
    summed = site.hours.summed[site.hours.index_of(site.quarters.start_s)]
    rows = [
        row
        for table in (site.quarters.take(~summed), site.hours.take(site.hours.summed))
        for row in zip(
            table.start_s.tolist(),
            (start.isoformat() for start in table.starts(site.zone)),
            (table.length_s // 60).astype(int).tolist(),
            table.known.tolist(),
            picked(table.counts),
            table.uptime.round(4).tolist(),
            table.uncertain.astype(int).tolist(),
            strict=True,
        )
    ]
    if site.undated:
        counts = picked((site.totals - site.by_day.counts.sum(axis=0))[None])[0]
        rows.append((np.inf, "", "", True, counts, "", 1))
    name = csv_cell(site.name)
    for _, start, minutes, known, counts, *state in sorted(rows, key=lambda row: row[0]):
        for cell, count in zip(cells, counts, strict=True):
            yield name, start, minutes, *cell, count if known else "", *state


def tidy_csv(survey: Survey) -> str:
    """A row for each site, quarter of an hour, direction and label. Each vehicle is in one."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for site in survey.sites:
        writer.writerows(_tidy_rows(site))
    return text.getvalue()
