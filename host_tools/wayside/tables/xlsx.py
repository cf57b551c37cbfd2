"""The first sheet of an Excel workbook that holds a table."""

import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from wayside.errors import WaysideError, warn
from wayside.tables.columns import Row
from wayside.tables.sheet import SAMPLE_ROWS, table_from_cells
from wayside.tables.table import Table, spell


def _text(value: object) -> str:
    if isinstance(value, float):
        return spell(value)
    return "" if value is None else str(value)


def _unreadable(source: str) -> WaysideError:
    return WaysideError(f"{source}: not a readable xlsx workbook. Save it again, as xlsx or CSV.")


def _rows(source: str, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
    width = 0
    try:
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(value is not None for value in values):
                width = max(width, len(values))  # a sheet does not store trailing empty cells
                yield line, [*map(_text, values), *[""] * (width - len(values))]
    except Exception:  # openpyxl lets through whatever its zip and XML parsers raise
        raise _unreadable(source) from None


def read_xlsx(source: str, stream: IO[bytes]) -> Table:
    return table_from_cells(source, xlsx_rows(source, stream), ".")


def xlsx_rows(source: str, stream: IO[bytes]) -> Iterator[Row]:
    import openpyxl

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            sheets = openpyxl.load_workbook(stream, read_only=True, data_only=True).worksheets
        except Exception:
            raise _unreadable(source) from None
        tables = []
        for sheet in sheets:
            rows = _rows(source, sheet)
            head = list(islice(rows, SAMPLE_ROWS)) if sheet.sheet_state == "visible" else []
            if head:
                cover_page = sum(sum(map(bool, row)) > 1 for _, row in head) < 2
                tables.append((cover_page, sheet.title, chain(head, rows)))
        _, title, found = min(tables, key=lambda table: table[0], default=(True, "", chain()))
        if len(tables) > 1:
            warn(f"{source}: of {len(tables)} sheets, only {title!r} is read.")
        yield from found
