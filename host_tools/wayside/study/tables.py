"""Reading many tables whose columns differ, with one set of options."""

from collections.abc import Sequence
from pathlib import Path

from wayside.dataset import Dataset
from wayside.errors import WaysideError
from wayside.tables import dataset_from, read_table


def load_tables(
    paths: Sequence[str | Path],
    targets: Sequence[str] = (),
    ignore: Sequence[str] = (),
    groups: Sequence[str] = (),
) -> list[Dataset]:
    """A name applies to the tables that have such a column, and some table must have it.

    A table's class is the first of `targets` that it has, or else its last column.
    """
    tables = [read_table(path) for path in paths]
    for name in (*targets, *ignore, *groups):
        if len(tables) == 1:
            tables[0].column(name)
        if not any(table.find(name) for table in tables):
            raise WaysideError(f"None of the tables has a column {name!r}. Check its spelling.")
    return [
        dataset_from(
            table,
            next(filter(table.find, targets), None),
            filter(table.find, ignore),
            next(filter(table.find, groups), None),
        )
        for table in tables
    ]
