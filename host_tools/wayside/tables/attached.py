"""Numbers with the same text about them in every row, as serial monitors and loggers print."""

import re
from dataclasses import replace

import numpy as np

from wayside.errors import WaysideError, warn
from wayside.tables import cells
from wayside.tables.table import Column, Table

_NUMBER = re.compile(r"((?:(?<![^\W_])[-+])?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)")
_FEW = 10  # distinct cells that may still be the names of categories, such as "zone 1"


def bare_numbers(table: Table, column: Column, wanted: bool = False) -> Column:
    """The column as the numbers within its cells, if they measure something or are `wanted`."""
    if not column.fault or column.codes is None or column.declared or column.time:
        return column
    used = np.unique(column.codes[column.codes >= 0])
    split = [_NUMBER.split(column.texts[code]) for code in used]  # text, number, text, ...
    if len(split) < 2 or len({tuple(parts[::2]) for parts in split}) > 1:
        return column
    first = split[0]
    varying = [at for at in range(1, len(first), 2) if any(p[at] != first[at] for p in split)]
    figures = [parts[varying[-1]] for parts in split]
    before, after = "".join(first[: varying[-1]]), "".join(first[varying[-1] + 1 :])
    fractions = any(not figure.lstrip("+-").isdigit() for figure in figures)
    many = len(used) > max(_FEW, len(table) / 2)
    if len(varying) > 1:
        if many and fractions and not column.numeric and re.search(r"[\s:=|;]", before):
            raise WaysideError(
                f"{table.place(column, int(np.argmax(column.codes == used[0])))}: "
                f"{before[:40]!r} is attached to the number {figures[0]}, and every row is alike. "
                "Remove that text, or put the file's separator after it."
            )
        return column
    padded = not fractions and any(re.match(r"0\d", figure) for figure in figures)
    named = before.rstrip().endswith((":", "="))
    measured = named or column.numeric or (many and not padded) or (fractions and len(used) > _FEW)
    mark = cells.decimal_mark(figures)
    if not (measured or wanted) or (fractions and not mark) or "(" in before[-1:]:
        return column  # an accountant's (7) is negative, and 1,234 proves no decimal mark
    values = np.full(len(column.texts) + 1, np.nan)
    values[used] = np.array([cells.number(figure, mark or ".") for figure in figures], float)
    if np.isnan(values[used]).any():
        return column
    warn(
        f"{table.source}, column {column.name!r}: reading {column.texts[used[0]][:40]!r} as "
        f"{figures[0]}, since every row has {(before + ' ' + after).strip()[:40]!r} attached."
    )
    return replace(column, numbers=values[column.codes], numeric=True, fault=None)
