"""Finding the table in a sheet of cells: its titles, header, row names, body and footnotes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from wayside.errors import WaysideError, warn
from wayside.tables import cells, shape
from wayside.tables.columns import Heading, Row, gather
from wayside.tables.table import Column, Table, check_size, fold

SAMPLE_ROWS = 200
_MOST_NOTES = 20
_TOTALS = ("total", "totals", "sum", "grand total", "average", "mean")


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cells.tidy(cell))


def _extent(row: Sequence[str]) -> int:
    """The row's length without its trailing empty cells."""
    return next((i for i in range(len(row), 0, -1) if cells.tidy(row[i - 1])), 0)


def _names_numbers(pair: Sequence[Row], width: int) -> bool:
    """Whether these are a full row of words and then a row with numbers: a header and data."""
    texts = [[cells.tidy(cell) for cell in row] for _, row in pair]
    numbers = [any(map(cells.is_number, row)) for row in texts]
    return numbers == [False, True] and sum(c not in cells.MISSING for c in texts[0]) == width


def _skip_titles(sample: list[Row]) -> list[Row]:
    """Drops the rows above the header, which fill few of the table's columns."""
    widest = sorted(_filled(row) for _, row in sample)[len(sample) * 3 // 4]
    for start, (_, row) in enumerate(sample):
        filled = _filled(row)
        comment = row[0].startswith("#") and len(row) != len(sample[-1][1])
        row_names = len(row) == widest - 1 == filled and len(sample[start + 1 :]) > 0
        alone = filled == 1 and widest > 1 and not (row_names and _is_row_names(sample[start:]))
        short = filled < widest and _names_numbers(sample[start + 1 : start + 3], widest)
        if not (comment or alone or short) and (filled > widest / 2 or filled >= widest - 1):
            return sample[start:]
        if any(cells.is_number(cells.tidy(cell)) for cell in row[:1]) and filled > 1:
            return sample[start:]  # a data row with many gaps
    return sample


def _is_row_names(sample: Sequence[Row]) -> bool:
    """R writes a header one field short, and starts each row with a name of its own."""
    width, body = len(sample[0][1]), [row for _, row in sample[1:]]
    return (
        bool(body)
        and all(len(row) == width + 1 for row in body)
        and any(cells.tidy(row[-1]) for row in body)
        and len({row[0] for row in body}) == len(body)
        and (width > 1 or cells.is_number(body[0][0]))
    )


def _is_header(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is unlike the rows below it."""
    names = [cells.tidy(cell) for cell in first]
    if not body:
        return not any(map(cells.is_number, names))
    if len(names) > 2 and names in ([str(i + n) for i in range(len(names))] for n in (0, 1)):
        return names[0] == "0" or not any(cells.tidy(row[-1]).isdigit() for row in body)
    over_numbers, over_categories = [], []
    for i, name in enumerate(names):
        below = [cells.tidy(row[i]) for row in body if i < len(row)]
        below = [cell for cell in below if cell not in cells.MISSING]
        if name in cells.MISSING or not below:
            continue
        if sum(map(cells.is_number, below[:20])) > len(below[:20]) / 2:
            over_numbers.append(cells.is_number(name))
        elif len(set(below)) <= len(below) / 2:
            over_categories.append(name in below)
    if over_numbers and sum(over_numbers) <= len(over_numbers) / 2:
        return True
    if over_categories and not any(over_categories):
        # Names such as 125, 250, 500 are whole and rising, which a row of data seldom is.
        figures = [cells.number(name) for name in names if cells.is_number(name)]
        rising = None not in figures and figures == sorted(set(figures))  # type: ignore[type-var]
        return not figures or rising
    return not over_numbers and sum(over_categories) <= len(over_categories) / 2


def _body(source: str, rows: Iterable[Row], header: list[str] | None, width: int) -> Iterator[Row]:
    """The data rows, each `width` cells long."""
    notes: list[Row] = []  # odd rows, which are footnotes only if no data follows them
    values: set[str] = set()  # first cells that looked like a footnote's, but proved to be data
    for line, row in rows:
        plain = len(row) == width and row[-1] and row[0].lower() not in _TOTALS
        if plain and row != header and not notes:
            yield line, row
            continue
        first = cells.tidy(row[0])
        repeated = first in values or any(row[0] == held[0] for _, held in notes)
        if header and row[:width] == header[:width]:
            warn(f"{source}, line {line}: the header is repeated here; that line is left out.")
        elif first.startswith("#") and len(row) < width and first not in cells.MISSING:
            continue
        elif _is_note(first, row, width) and not repeated and len(notes) < _MOST_NOTES:
            notes.append((line, row))
        else:
            values.update(cells.tidy(held[0]) for _, held in notes)
            for numbered in (*notes, (line, row)):
                yield _fit(source, numbered, width)
            notes.clear()
    for line, row in notes:
        warn(f"{source}, line {line}: {row[0][:40]!r} starts a footer, not data; it is left out.")


def _is_note(first: str, row: Sequence[str], width: int) -> bool:
    if fold(first).rstrip(":") in _TOTALS:
        return True
    alone = _extent(row) == 1 and (width > 2 or len(row) < width)
    return alone and first not in cells.MISSING and not cells.is_number(first)


def _fit(source: str, numbered: Row, width: int) -> Row:
    line, row = numbered
    if len(row) < width or _extent(row) > width:
        cure = (
            "Give it a cell for every column, empty where the value is missing"
            if len(row) < width
            else "Put quotes around any cell that holds the separator"
        )
        raise WaysideError(
            f"{source}, line {line}: {len(row)} cells, but the table has {width} columns. {cure}."
        )
    return line, row[:width]


def check_names(source: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise WaysideError(f"{source}: {count} columns are named {name!r}. Rename them.")


def table_from_cells(source: str, rows: Iterable[Row], usual_mark: str | None) -> Table:
    """`usual_mark` is the decimal mark to assume if no cell proves one."""
    remaining: Iterator[Row]
    remaining = (row for row in rows if row[1] and (row[1][0].strip() or _filled(row[1])))
    sample = []
    for numbered in islice(remaining, SAMPLE_ROWS):
        check_size(source, 0, _extent(numbered[1]))
        sample.append(numbered)
    if not sample:
        raise WaysideError(f"{source}: the file is empty. It needs a header and rows of data.")
    if stated := shape.cell_names(sample):
        remaining = shape.without_names(source, chain(sample, remaining), stated)
        sample = list(islice(remaining, SAMPLE_ROWS))
    top, sample = sample, shape.from_header(source, _skip_titles(sample))
    titles = tuple(" ".join(row) for line, row in top if line < sample[0][0])
    first, below = sample[0][1], [row for _, row in sample[1:]]
    if _is_row_names(sample) and _is_header(["", *first], below):
        first = ["", *first]
    named = bool(stated) or _is_header(first, below)
    width = _extent(first) if named else 0
    width = max(width, min(len(first), max(map(_extent, [first, *below]))))
    shape.check_first_row(source, sample, width)
    if named:
        names = [" ".join(cells.tidy(cell).split()) for cell in first[:width]]
        names[0] = names[0].removeprefix("# ")
        sample = sample[1:]
    else:
        names = [f"column{i + 1}" for i in range(width)]
        warn(f"{source}: no header was found, so the columns are named column1 to {names[-1]}.")
    check_names(source, filter(None, names))
    mark = cells.decimal_mark(cells.tidy(cell) for _, row in sample for cell in row)
    body = _body(source, chain(sample, remaining), first if named else None, width)
    table = gather(source, [Heading(name) for name in names], body, mark or usual_mark)
    return _without_margins(replace(table, named=named, titles=titles))


def _without_margins(table: Table) -> Table:
    """Drops nameless columns that are empty or hold row names, and names the others."""
    columns: list[Column] = []
    for i, column in enumerate(table.columns):
        if column.name in ("", "Unnamed: 0"):
            texts, _ = column.coded()
            if not texts or (not columns and len(texts) == len(table)):
                continue
            column = replace(column, name=f"column{i + 1}")
            warn(f"{table.source}: column {i + 1} has no name, so it is called {column.name}.")
        columns.append(column)
    check_names(table.source, (column.name for column in columns))
    return replace(table, columns=tuple(columns))
