"""Giving a table's columns their roles: attributes, class and group."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from wayside.dataset import Attribute, Dataset, Floats, Ints
from wayside.errors import WaysideError, WaysideWarning, warn
from wayside.tables.attached import bare_numbers
from wayside.tables.reader import read_table
from wayside.tables.table import Column, Table, fold, spell

MAX_CLASSES = 255
_FEWEST_TICKS = 10
_ID_NAME = re.compile(r"(.*[ _.-])?(id|uuid|serial)|index|row")  # not "refractive index"
_TIME_NAME = re.compile(r"(.*[ _.-])?(date|datetime|timestamp|epoch)")


class SuspectColumn(WaysideWarning):
    """A column that is unlikely to be something that a sensor reads."""

    def __init__(self, text: str, column: str = "") -> None:
        super().__init__(text)
        self.column = column


def _key(text: str) -> str:
    """What two spellings of one value share. Single letters keep their case, as codes do."""
    return text if len(text) == 1 else fold(text)


def categories(table: Table, column: Column) -> tuple[tuple[str, ...], Ints]:
    """A column's values in a fixed order, and each row's index into them (-1 where missing)."""
    texts, codes = column.coded()
    if column.declared:
        return texts, codes
    used, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    as_numbers = column.numeric and not column.fault
    spellings: dict[str | float, list[int]] = {}
    for i in np.argsort(-counts, kind="stable"):
        if used[i] >= 0:
            text = texts[used[i]]
            key = column.numbers[first_rows[i]] if as_numbers else _key(text)
            spellings.setdefault(key, []).append(used[i])
    recode = np.full(len(texts) + 1, -1, dtype=np.int32)
    levels: list[str] = []
    merged = []
    for key in sorted(spellings):
        commonest, *others = (texts[code] for code in spellings[key])
        recode[spellings[key]] = len(levels)
        levels.append(commonest if isinstance(key, str) or commonest.isdigit() else spell(key))
        if not as_numbers:
            merged += [f"{other!r} as {commonest!r}" for other in others]
    if merged:
        warn(
            f"{table.source}, column {column.name!r}: some values differ only by case or spaces. "
            f"Reading {', '.join(merged[:5])}{', ...' if len(merged) > 5 else ''}."
        )
    return tuple(levels), recode[codes]


def _classes(table: Table, column: Column) -> tuple[tuple[str, ...], Ints]:
    where = f"{table.source}, column {column.name!r}"
    cure = "Name the class column with --target"
    if column.numeric:
        values = np.unique(column.numbers[~np.isnan(column.numbers)])
        many = len(values) > max(20, len(table) // 4) or len(values) > MAX_CLASSES
        if many or ((values % 1 != 0).any() and len(values) > min(10, len(table) // 2)):
            raise WaysideError(
                f"{where}: {len(values)} different numbers look like a measurement, not "
                f"classes. {cure}, or group the values into a few bands."
            )
    classes, y = categories(table, column)
    counts = np.bincount(y[y >= 0], minlength=len(classes))
    if len(classes) > MAX_CLASSES:
        raise WaysideError(f"{where}: {len(classes)} classes; the limit is {MAX_CLASSES}. {cure}.")
    if np.count_nonzero(counts) < 2:
        found = f"every row is {classes[counts.argmax()]!r}" if counts.any() else "it is empty"
        raise WaysideError(f"{where}: {found}, and two classes are needed. {cure}, or add rows.")
    if counts.max() == 1 and len(table) > 10:
        raise WaysideError(f"{where}: every row has a different value, like an ID. {cure}.")
    if single := [repr(name) for name, count in zip(classes, counts, strict=True) if count == 1]:
        warn(
            f"{where}: only one row each has the class {', '.join(single[:8])}, too few to learn "
            "or test it. Check the spelling, or add rows."
        )
    if (y < 0).any():
        line = table.lines[np.argmax(y < 0)]
        warn(
            f"{where}: {(y < 0).sum()} rows with no class are left out, the first on line {line}."
        )
    return classes, y


def _suspicion(column: Column, attribute: Attribute, values: Floats) -> str | None:
    """Why this column is unlikely to be something that a sensor reads."""
    name = fold(column.name)
    if column.time or _TIME_NAME.fullmatch(name):
        return "a date or time"
    if _ID_NAME.fullmatch(name):
        return "an ID"
    if len(values) < 20:
        return None
    if attribute.levels is not None and len(attribute.levels) > len(values) / 2:
        return "an ID or a time"
    if _follows_the_rows(values, attribute.levels is None):
        return "a row number or time, since it follows the order of the rows"
    return None


def _follows_the_rows(values: Floats, ordered: bool) -> bool:
    """Numbers that go one way, though they may rest or start again; words that never come back."""
    values = values[~np.isnan(values)]
    steps = np.diff(values)
    changes = np.count_nonzero(steps)
    if not ordered:
        return bool(_FEWEST_TICKS <= changes < len(np.unique(values)))
    against = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0))
    return bool(changes >= _FEWEST_TICKS and against <= changes // 10)


def _attribute(table: Table, column: Column) -> tuple[Attribute, Floats]:
    if column.numeric:
        return Attribute(column.name), table.numbers(column)
    levels, codes = categories(table, column)
    if not levels:
        return Attribute(column.name), np.full(len(table), np.nan)
    mostly_numbers = 2 * np.isfinite(column.numbers).sum() >= (codes >= 0).sum()
    if column.fault and mostly_numbers and not column.declared:
        row = column.fault[0]
        warn(
            f"{table.place(column, row)}: {levels[codes[row]]!r} stands among numbers, "
            "so the whole column is read as categories."
        )
    keys = {text: fold(text) for text in column.texts}
    uses = Counter(keys.values())
    merged = tuple((t, key) for t, key in keys.items() if uses[key] > 1 and not t.isascii())
    return Attribute(column.name, levels, merged), np.where(codes < 0, np.nan, codes)


def _groups(table: Table, column: Column, kept: np.ndarray) -> Ints:
    _, codes = categories(table, column)
    if (absent := (codes < 0) & kept).any():
        place = table.place(column, int(absent.argmax()))
        raise WaysideError(f"{place}: the group is missing. Give every row one.")
    return codes[kept].astype(np.int64)


def dataset_from(
    table: Table, target: str | None = None, ignore: Iterable[str] = (), group: str | None = None
) -> Dataset:
    """The labelled rows of `table`. The arguments are those of `load_dataset`."""
    names = [ignore] if isinstance(ignore, str) else ignore
    left_out = [table.column(name) for name in names]
    group_column = table.column(group) if group else None
    used = [c for c in table.columns if c not in left_out and c is not group_column]
    class_column = table.column(target) if target else (used or table.columns)[-1]
    inputs = [column for column in used if column is not class_column]
    if class_column is group_column:
        raise WaysideError(f"{table.source}: {group!r} is the class. Group by another column.")
    if not inputs:
        raise WaysideError(
            f"{table.source}: there is no column to learn from besides {class_column.name[:60]!r}."
            " Separate columns with commas, semicolons or tabs, and do not ignore them all."
        )
    classes, y = _classes(table, class_column)
    kept = y >= 0
    x = np.empty((int(kept.sum()), len(inputs)), order="F")
    attributes = []
    for i, column in enumerate(inputs):
        attribute, values = _attribute(table, bare_numbers(table, column))
        x[:, i] = values[kept]
        attributes.append(attribute)
        if suspicion := _suspicion(column, attribute, values):
            text = (
                f"{table.source}, column {column.name!r}: this looks like {suspicion}. A node "
                "cannot sense that, and it can make a model score too well. Use --ignore."
            )
            warnings.warn(SuspectColumn(text, column.name), stacklevel=2)
    groups = _groups(table, group_column, kept) if group_column else None
    y = y[kept].astype(np.int64)
    return Dataset(table.source, tuple(attributes), x, classes, y, groups, class_column.name)


def load_dataset(
    path: str | Path,
    target: str | None = None,
    ignore: Iterable[str] = (),
    group: str | None = None,
) -> Dataset:
    """Read a table for training.

    The class is column `target`, or else the last one that is neither ignored nor the group.
    Rows that share a value of column `group` are never split between training and testing.
    """
    return dataset_from(read_table(path), target, ignore, group)
