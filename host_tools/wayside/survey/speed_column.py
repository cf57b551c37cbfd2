"""A table's speeds, in km/h whatever unit it gives them in."""

import re
from collections.abc import Iterable

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError, warn
from wayside.survey.layout import SPEED_UNITS, Layout
from wayside.survey.names import words
from wayside.survey.roles import matching, some_texts
from wayside.tables import Column, Table
from wayside.tables.attached import bare_numbers

_UNIT = r"km ?h|kph|mph|m s|mps"
_NAMES = (rf"(speed|velocity|spd|v)? ?(in )?({_UNIT})", r"(vehicle )?(speed|velocity|spd)")
_OTHER_NAME = r"speed(?! limit| bin| class).*"
_MOST_KMH = 250  # counters write 255 or 999 for a speed that they could not measure


def _kmh_per_unit(texts: Iterable[str]) -> float | None:
    """The unit that these texts name, if they name only one."""
    found = {unit for text in texts for unit in re.findall(rf"\b(?:{_UNIT})\b", words(text))}
    scales = {SPEED_UNITS[unit.replace(" ", "")] for unit in found}
    return scales.pop() if len(scales) == 1 else None


def _unit_column(table: Table) -> Column | None:
    for column in table.columns:
        if (texts := some_texts(column)) and all(re.fullmatch(_UNIT, words(t)) for t in texts):
            return column
    return None


def speed_column(table: Table, layout: Layout) -> Column | None:
    if (given := layout.named(table, "speed")) is not None:
        return given[-1] if given else None
    if column := next(matching(list(table.columns), *_NAMES, _OTHER_NAME), None):
        return None if column is _unit_column(table) else column
    if units := _unit_column(table):
        before = table.columns[table.columns.index(units) - 1]
        return before if before.numeric else None
    return None


def speeds_kmh(table: Table, layout: Layout) -> tuple[Floats, list[str]]:
    """Each row's speed or NaN, and notes of those that were left out."""
    none = np.full(len(table), np.nan)
    if (column := speed_column(table, layout)) is None:
        return none, []
    # A title lists m/s among its other units, though its speeds are not in it.
    titles = [line.replace("m/s", "") for line in table.titles]
    own = _kmh_per_unit([column.name]) or _kmh_per_unit(column.texts[:1] if column.fault else ())
    scale: Floats | float | None = own or layout.kmh_per_unit or _kmh_per_unit(titles)
    if not own and (units := _unit_column(table)):
        texts, codes = units.coded()
        scale = np.array([*(_kmh_per_unit([text]) for text in texts), None], float)[codes]
    if scale is None:
        warn(
            f"{table.source}: column {column.name!r} does not say its unit, so it is left out. "
            "Give --speed-unit kmh or --speed-unit mph."
        )
        return none, []
    column = bare_numbers(table, column, wanted=True)
    speeds = table.numbers(column) * scale
    negative = np.unique(column.numbers[speeds < 0])
    if len(negative) > 1 or (len(negative) and negative[0] != -1):
        row = int(np.argmax((speeds < 0) & (column.numbers != -1)))
        raise WaysideError(
            f"{table.place(column, row)}: {column.numbers[row]:g} is no speed. Keep directions in "
            "a column 'direction', or leave the speeds out with --column speed=."
        )
    unmeasured = (speeds <= 0) | (speeds > _MOST_KMH)
    note = f"Speeds of 0 or less, or over {_MOST_KMH} km/h, are taken as not measured"
    notes = [f"{note}: {unmeasured.sum():,}."] if unmeasured.any() else []
    return np.where(unmeasured, np.nan, speeds), notes
