"""Reading an export, as `wayside log` wrote it or as a spreadsheet saved it again."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wayside.errors import WaysideError
from wayside.logs.columns import (
    Columns,
    Damaged,
    cells_of,
    floats,
    from_cells,
    joined,
    numbered,
    take,
    totals_in,
)
from wayside.logs.exports import as_rows
from wayside.logs.fields import COMMON, COUNT, FORMAT, MOTION, OWN, TEXTS, VERSION
from wayside.tables.streams import open_bytes, text_blocks
from wayside.tables.xlsx import xlsx_rows
from wayside.text import csv_cell

_CSV_ROWS, _JSON_ROWS = 100_000, 20_000  # that are converted at a time
_MOST_TITLE_ROWS = 20
_HEAD_BYTES = 1 << 16
_WORKBOOK = b"PK\3\4"
_HEADER = re.compile(r'(^|[\t;|,])[" ]*wayside[_ ]log[" ]*([\t;|,]|$)', re.IGNORECASE)
_PREFIX = re.compile(r"^(right_|left_)?(count_|free_kmh_|kmh_|unsure$|counted$)", re.IGNORECASE)
_KNOWN = {FORMAT, "run", *COMMON, *OWN}
_CURE = "Give a file that `wayside log` wrote."


def _blocks(path: str | Path) -> Iterator[str]:
    with open_bytes(path) as stream:
        if stream.read(4) != _WORKBOOK:
            yield from text_blocks(str(path), stream)
            return
        rows = (cells for _, cells in xlsx_rows(str(path), stream))
        while text := as_rows(islice(rows, _JSON_ROWS)):
            yield text


def _is_json(line: str) -> bool:
    return line.startswith("{") and f'"{FORMAT}"' in line


def _find_start(lines: Iterator[str]) -> tuple[str, list[str]]:
    """The header or the first object, if there is one, and the lines with text above it."""
    above: list[str] = []
    for line in islice(lines, _MOST_TITLE_ROWS):
        if _is_json(line) or _HEADER.search(line):
            return line, above
        if line.strip('\t;|," \n'):
            above.append(line)
    return "", above


def is_export(path: str | Path) -> bool:
    """Whether `wayside log` wrote this file, as against any other table."""
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    # The name that is looked for is ASCII, so there is no need to read on to learn the encoding.
    text = io.StringIO(head.replace(b"\0", b"").decode("ascii", "ignore"), None)
    if head.startswith(_WORKBOOK):
        text = io.StringIO(next(_blocks(path), ""))
    return bool(_find_start(text)[0])


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and csv_cell(cell[1:]) == cell else cell


def _gather(cells: Columns, rows: NDArray[np.intp], names: dict[str, str]) -> NDArray[Any]:
    """For each of these rows, the cells of these columns that are filled, under new names."""
    gathered = np.empty(len(cells["kind"]), object)
    gathered[rows] = [{} for _ in rows]
    for column, name in names.items():
        numbers = floats(cells[column][rows])
        filled = ~np.isnan(numbers)
        counts = np.where(np.isfinite(numbers), numbers, -1)[filled].astype(np.int64)
        for totals, count in zip(gathered[rows[filled]], counts.tolist(), strict=True):
            totals[name] = count
    return gathered


class _Text(io.TextIOBase):
    """Blocks of text as a file, so that a large log is never in memory whole."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks = filter(None, blocks)

    def read(self, size: int | None = -1) -> str:
        return next(self._blocks, "")


def _csv_chunks(header: str, blocks: Iterator[str], foreign: list[str]) -> Iterator[Columns]:
    separator = max("\t;|,", key=header.count)
    padded = f"{separator} " in header or f"kind {separator}" in header
    names: list[str] = []
    for cell in next(csv.reader([header], delimiter=separator, skipinitialspace=padded)):
        name = _PREFIX.sub(lambda found: found[0].lower(), cell.strip() if padded else cell)
        name = name.strip().lower() if name.strip().lower() in _KNOWN else name
        names.append(name if name and name not in names else f"column {len(names) + 1}")
    counts = {name: name[len(COUNT) :] for name in names if name.startswith(COUNT)}
    motion = {name: name for name in names if MOTION.fullmatch(name)}
    others = [name for name in names if name not in {*_KNOWN, *counts, *motion}]
    for frame in pd.read_csv(
        _Text(blocks),
        sep=separator,
        decimal="," if separator == ";" else ".",
        skipinitialspace=padded,
        names=names,
        index_col=False,
        dtype=dict.fromkeys([*TEXTS, "utc", *others], object),
        keep_default_na=False,
        na_values=[""],
        chunksize=_CSV_ROWS,
        low_memory=True,  # twice as fast, since it works in pieces that fit the cache
    ):
        foreign += [n for n in others if not n.startswith("column ") or frame[n].notna().any()]
        cells = cells_of(frame)
        if (empty := pd.isna(cells[FORMAT])).any():
            cells = take(cells, ~(empty & pd.isna(cells["kind"])))
        hours = totals_in(cells)
        totals = {"counts": _gather(cells, hours, counts), "motion": _gather(cells, hours, motion)}
        yield cells | totals


def _json_chunks(blocks: Iterator[str], foreign: list[str]) -> Iterator[Columns]:
    filled = (line for block in blocks for line in io.StringIO(block) if not line.isspace())
    while chunk := list(islice(filled, _JSON_ROWS)):
        records = []
        for line in chunk:
            record = None
            with suppress(ValueError, RecursionError):
                record = json.loads(line)
            records.append(record if isinstance(record, dict) else {})
        frame = pd.DataFrame(records, dtype=object)
        foreign += [name for name in frame if name not in {*_KNOWN, "counts", "motion"}]
        yield {FORMAT: np.full(len(frame), None)} | cells_of(frame)


def _checked(path: str | Path, cells: Columns, as_text: Callable[[Any], str]) -> Columns:
    versions = floats(cells[FORMAT])
    if len(newer := versions[np.isfinite(versions) & ((versions < 1) | (versions > VERSION))]):
        raise WaysideError(
            f"{path}: has log format {newer[0]:.0f}, and this Wayside reads format {VERSION}. "
            "Upgrade Wayside."
        )
    if not np.isfinite(versions).all():
        raise Damaged(int(np.isfinite(versions).argmin()), FORMAT)
    columns = from_cells(cells, len(versions), True, as_text)
    for row in totals_in(columns).tolist():
        for name, count in chain(columns["counts"][row].items(), columns["motion"][row].items()):
            if type(count) is not int or not 0 <= count < 1 << 31:
                raise Damaged(row, name)
    return columns


def read_export(path: str | Path, foreign: list[str] | None = None) -> Columns:
    """One file's records. What else it holds, such as a column of notes, is put in `foreign`."""
    foreign = [] if foreign is None else foreign
    blocks = _blocks(path)
    head = io.StringIO(next(blocks, ""))
    first, above = _find_start(head)
    blocks = chain([head.read()], blocks)
    if above and not first:
        raise WaysideError(f"{path}: is not a Wayside log. {_CURE}")
    if first and FORMAT not in first.lower():
        raise WaysideError(f"{path}: its columns have been renamed. {_CURE}")
    foreign += [line.strip() for line in above if not line.startswith("sep=")]
    chunks: Iterable[Columns] = ()
    if _is_json(first):
        chunks = _json_chunks(chain([first], blocks), foreign)
    elif first:
        chunks = _csv_chunks(first, blocks, foreign)
    parts: list[Columns] = []
    number = 1
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # each cell is checked below
            for cells in chunks:
                parts.append(_checked(path, cells, str if _is_json(first) else _unguarded))
                number += len(cells[FORMAT])
    except WaysideError:
        raise
    except Damaged as fault:
        place = f"record {number + fault.row} is damaged, at {fault.field!r}"
        raise WaysideError(f"{path}: {place}. Correct it, or fetch the log again.") from None
    except (ValueError, KeyError, TypeError, OverflowError, csv.Error, pd.errors.ParserWarning):
        raise WaysideError(
            f"{path}: is damaged, at record {number} or later: its rows do not fit its header. "
            + _CURE
        ) from None
    return joined(parts)


def read_together(paths: Iterable[str | Path]) -> Columns:
    """The records of all these files, not yet merged."""
    return numbered([read_export(path) for path in paths])
