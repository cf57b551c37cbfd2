"""A survey as an Excel workbook: the answers and their charts, and then a sheet for each table."""

import io
import math
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any

from wayside.errors import WaysideError
from wayside.reports.survey.answers import answers, comparison, when
from wayside.reports.survey.document import Document, ways_of
from wayside.reports.survey.method import for_a_client
from wayside.reports.survey.sheets import AVERAGE_DAY, BANDS, MOMENT, TEXT, WEEK, Sheet, sheets
from wayside.survey import SiteSurvey
from wayside.text import printable
from wayside_sim.files import unwritable

_MOST_ROWS = 1_048_575  # below a sheet's header
_A4 = 9
_PAGE_COLUMNS = 12
_NOTE_WIDTH = 110
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_WIDTHS = (24, 74)  # of the overview's columns, in characters
_WIDTH_PX, _CHART_ROWS, _ROW_PX, _LINE_PT = 690, 13, 20, 15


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


def _lines(text: str, width: int) -> int:
    """Rows are given their heights, since not every program fits them to wrapped text."""
    return len(textwrap.wrap(text, width)) or 1


def _add_table(book: Any, table: Sheet) -> None:
    sheet = book.add_worksheet(table.title)
    head = {"bold": True, "text_wrap": True, "bottom": 1, "valign": "top", "bg_color": "#eef5fa"}
    styles, lines = [], 1
    for at, (heading, form) in enumerate(table.columns):
        wide = {"Note": _NOTE_WIDTH, "Figure": 24}.get(
            heading, 17 if form in (TEXT, MOMENT) else 15
        )
        style = {"num_format": form, "text_wrap": heading == "Note", "valign": "top"}
        styles.append(book.add_format(style))
        sheet.set_column(at, at, wide, styles[at])
        side = {"align": "left" if form == TEXT else "right"}
        sheet.write_string(0, at, printable(heading), book.add_format(head | side))
        lines = max(lines, _lines(heading, wide))
    sheet.set_row(0, _LINE_PT * (lines + 1))  # the last line is for the filters' buttons
    line = 0
    for line, row in enumerate(table.rows, 1):
        if table.columns[-1][0] == "Note":
            sheet.set_row(line, _LINE_PT * _lines(row[-1], _NOTE_WIDTH))
        for at, value in enumerate(row):
            if isinstance(value, str):
                sheet.write_string(line, at, printable(value))
            elif isinstance(value, bool):
                sheet.write_boolean(line, at, value)
            elif isinstance(value, date):
                sheet.write_datetime(line, at, value, styles[at])
            elif value is not None and not math.isnan(value):
                sheet.write_number(line, at, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, line, len(table.columns) - 1)
    sheet.set_paper(_A4)
    sheet.set_landscape()
    sheet.fit_to_pages(math.ceil(len(table.columns) / _PAGE_COLUMNS), 0)
    sheet.repeat_rows(0)
    sheet.set_footer("&L&A&R&P of &N")


class _Overview:
    """The first sheet, written from top to bottom. Its charts draw on the `tables`."""

    def __init__(self, book: Any, document: Document, tables: dict[str, Sheet]) -> None:
        self._book, self._document, self._tables = book, document, tables
        self._sheet, self._line = book.add_worksheet("Overview"), 0
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(_A4)
        self._sheet.fit_to_pages(1, 0)
        for at, width in enumerate(_WIDTHS):
            self._sheet.set_column(at, at, width)
        wrapped = {"text_wrap": True, "valign": "top"}
        self._plain = book.add_format(wrapped)
        self._term = book.add_format(wrapped | {"bold": True, "font_color": "#005c91"})

    def write(self) -> None:
        document, sites, breaks = self._document, self._document.survey.sites, []
        self._title(document.heading, 16)
        if document.byline:
            self._title(document.byline, 11)
        for answer in comparison(document) if len(sites) > 1 else ():
            self._say(*answer)
        for site in sites:
            self._line += 1
            if len(sites) > 1:
                breaks.append(self._line)
                self._title(site.name, 14)
            self._say("When?", when(document, site))
            if site.doubts:
                self._say("Take care", for_a_client(site.doubts))
            for answer in answers(document, site):
                self._say(*answer)
            self._charts(site)
        self._sheet.set_h_pagebreaks(breaks[1:])

    def _title(self, text: str, size: int) -> None:
        style = self._book.add_format({"bold": size > 11, "font_size": size})
        self._sheet.write_string(self._line, 0, printable(text), style)
        self._line += 1

    def _say(self, term: str, text: str) -> None:
        lines = max(map(_lines, (term, text), _WIDTHS))
        self._sheet.set_row(self._line, _LINE_PT * lines + 5)
        self._sheet.write_string(self._line, 0, printable(term), self._term)
        self._sheet.write_string(self._line, 1, printable(text), self._plain)
        self._line += 1

    def _charts(self, site: SiteSurvey) -> None:
        counted = "Estimated vehicles" if site.sampled else "Vehicles"
        columns = [heading for heading, _ in self._tables[AVERAGE_DAY].columns]
        ways = [columns.index(name, 4) for name in ways_of(site).values()] or [3]
        self._chart(site, WEEK, "column", [2], f"{counted} an hour, through the week", 24)
        self._chart(site, AVERAGE_DAY, "line", ways, f"{counted} an hour, on the average {{}}", 3)
        title = f"Share of vehicles by speed, {self._document.unit}"
        self._chart(site, BANDS, "column", [4], title, 1)

    def _chart(
        self, site: SiteSurvey, source: str, kind: str, columns: list[int], title: str, every: int
    ) -> None:
        table = self._tables.get(source)
        own = [(n, r) for n, r in enumerate(table.rows if table else (), 1) if r[0] == site.name]
        if not (table and own):
            return
        (first, top), (last, _) = own[0], own[-1]
        chart = self._book.add_chart({"type": kind})
        for column, colour in zip(columns, _COLOURS, strict=False):
            # The values go in the chart too, for viewers that read no other sheet.
            values = [row[column] for _, row in own]
            chart.add_series(
                {
                    "name": [source, 0, column],
                    "name_data": [printable(table.columns[column][0])],
                    "categories": [source, first, 1, last, 1],
                    "categories_data": [row[1] for _, row in own],
                    "values": [source, first, column, last, column],
                    "values_data": [None if math.isnan(v) else float(v) for v in values],
                    "fill": {"color": colour},
                    "line": {"color": colour, "width": 2} if kind == "line" else {"none": True},
                    "gap": 10,
                }
            )
        chart.set_title({"name": title.format(top[2]), "name_font": {"size": 11}})
        chart.set_legend({"position": "bottom" if len(columns) > 1 else "none"})
        chart.set_x_axis({"interval_unit": every, "interval_tick": every})
        grid = {"visible": True, "line": {"color": "#e6e6e6"}}
        form = "0%" if source == BANDS else "#,##0"
        chart.set_y_axis({"min": 0, "num_format": form, "major_gridlines": grid})
        chart.set_size({"width": _WIDTH_PX, "height": _CHART_ROWS * _ROW_PX - 8})
        self._sheet.insert_chart(self._line, 0, chart, {"y_offset": 6})
        self._line += _CHART_ROWS


def workbook(document: Document) -> bytes:
    """No cell is a formula or a link."""
    if sum(len(site.quarters) for site in document.survey.sites) > _MOST_ROWS:
        raise WaysideError(
            "The survey has more rows than a sheet can hold. Write a .csv file, or choose a part "
            "with --from and --to."
        )
    tables = {table.title: table for table in sheets(document)}
    for title in tables.keys() & {WEEK, AVERAGE_DAY, BANDS}:
        tables[title] = replace(tables[title], rows=list(tables[title].rows))
    stream = io.BytesIO()
    with _book(stream) as book:
        book.set_properties({"title": printable(document.heading)})
        _Overview(book, document, tables).write()
        for table in tables.values():
            _add_table(book, table)
    return stream.getvalue()
