"""Lining a table up with what a model was trained on."""

from collections.abc import Sequence

import numpy as np

from wayside.dataset import Attribute, Floats, Ints
from wayside.errors import WaysideError, suggest, warn
from wayside.tables import cells
from wayside.tables.attached import bare_numbers
from wayside.tables.table import Column, Table, fold


def _indices(table: Table, column: Column, levels: Sequence[str]) -> Ints:
    """Each row's index into `levels`: by spelling, else case aside, else by value. Or -1."""
    exact = {level: i for i, level in enumerate(levels)}
    folded = {fold(level): i for i, level in enumerate(levels)}
    by_value = {cells.number(level): i for i, level in enumerate(levels) if cells.is_number(level)}
    texts, codes = column.coded()
    recode = np.full(len(texts) + 1, -1)
    unknown = []
    for code, row in zip(*np.unique(codes, return_index=True), strict=True):
        if code >= 0:
            text = texts[code]
            found = exact.get(text, folded.get(fold(text), by_value.get(column.numbers[row], -1)))
            recode[code] = found
            if found < 0:
                unknown.append(row)
    if unknown:
        row = min(unknown)
        more = f" and {len(unknown) - 1} other values" if len(unknown) > 1 else ""
        warn(
            f"{table.place(column, row)}: the model does not know {texts[codes[row]][:40]!r}"
            f"{more}. Such cells count as missing."
        )
    return recode[codes]


def _by_position(table: Table, attributes: Sequence[Attribute]) -> Sequence[Column | None]:
    if len(table.columns) - len(attributes) not in (0, 1):
        raise WaysideError(
            f"{table.source}: with no header, its {len(table.columns)} columns cannot be matched "
            f"to the model's {len(attributes)} attributes. Add a header line that names them."
        )
    warn(f"{table.source}: with no header, columns are taken in the model's order.")
    return table.columns[: len(attributes)]


def _by_name(table: Table, attributes: Sequence[Attribute]) -> Sequence[Column | None]:
    columns = [table.find(attribute.name) for attribute in attributes]
    absent = [a.name for a, column in zip(attributes, columns, strict=True) if column is None]
    if not absent or (table.sparse and all(n[:1] == "f" and n[1:].isdigit() for n in absent)):
        return columns
    if not table.named:
        return _by_position(table, attributes)
    spare = [column.name for column in table.columns if column not in columns]
    more = f" and {len(absent) - 1} more" if len(absent) > 1 else ""
    hint = f" {suggest(absent[0], spare)}" if spare else ""
    raise WaysideError(
        f"{table.source}: the model needs the column {absent[0]!r}{more}. Add it, with empty "
        f"cells if it was not measured, or rename one.{hint}"
    )


def match_columns(table: Table, attributes: Sequence[Attribute]) -> Floats:
    """The rows as `attributes` would have them, matched by name in any order or letter case.

    A nominal cell becomes an index into its attribute's levels; a missing or unknown one, NaN.
    """
    x = np.zeros((len(table), len(attributes)), order="F")
    for i, column in enumerate(_by_name(table, attributes)):
        levels = attributes[i].levels
        if column is None:
            continue
        if levels is None:
            x[:, i] = table.numbers(bare_numbers(table, column, wanted=True))
        else:
            indices = _indices(table, column, levels)
            x[:, i] = np.where(indices < 0, np.nan, indices)
    return x


def match_labels(table: Table, target: str, classes: Sequence[str]) -> Ints:
    """Each row's index into `classes` by column `target`; -1 if it is missing or unknown."""
    return _indices(table, table.column(target), classes)
