"""Tables of events, in which a tracker gives each road user several rows."""

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.layout import Layout
from wayside.survey.roles import Roles, matching
from wayside.survey.traffic import COUNTED, Rows
from wayside.tables import Column, Table

_NAMES = (
    "(track|tracker|tracking|trajectory|object|obj|target|road user|vehicle|veh) ?id|track",
    "id",
)
_APART_S = 300  # a tracker uses its numbers again, so rows further apart are of two road users
_LEAST_WITH_SEVERAL = 0.2  # of road users: fewer are coincidences, as of two lanes' row numbers
_MOST_USES = 10  # of a plain `id`, on average: a sensor's or a class's comes back for ever


def _users(column: Column, rows: Ints, time_s: Floats) -> tuple[Ints, int]:
    """A number for each row's road user, and how many different IDs there are."""
    codes = column.coded()[1][rows] if column.codes is not None else column.numbers[rows]
    codes = np.where(codes == -1, np.nan, codes)  # a row with no ID equals no other
    order = np.lexsort((time_s, codes))
    new_id = np.diff(codes[order], prepend=np.nan) != 0
    users = np.empty(len(rows), int)
    users[order] = np.cumsum(new_id | (np.diff(time_s[order], prepend=0) > _APART_S)) - 1
    return users, int(new_id.sum())


def _tracked(
    table: Table, roles: Roles, layout: Layout, rows: Ints, time_s: Floats
) -> tuple[Column, Ints] | None:
    if (given := layout.named(table, "id")) is not None:
        return (given[-1], _users(given[-1], rows, time_s)[0]) if given else None
    for column in matching(roles.others(table), *_NAMES):
        users, ids = _users(column, rows, time_s)
        sizes = np.bincount(users)
        first_s, last_s = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
        np.minimum.at(first_s, users, time_s)
        np.maximum.at(last_s, users, time_s)
        brief = np.median(last_s - first_s) <= _APART_S
        personal = ids > 1 and (column.name.lower() != "id" or len(sizes) <= _MOST_USES * ids)
        if brief and personal and np.mean(sizes > 1) >= _LEAST_WITH_SEVERAL:
            return column, users
    return None


def one_row_each(
    table: Table, roles: Roles, layout: Layout, rows: Ints, vehicles: Rows
) -> tuple[Rows, list[str]]:
    """The `vehicles` of these `rows`, with only the first of each road user's, and a note."""
    if (found := _tracked(table, roles, layout, rows, vehicles["time_s"])) is None:
        return vehicles, []
    order = np.argsort(vehicles["time_s"], kind="stable")
    vehicles, users = vehicles[order], found[1][order]
    kept = vehicles[np.unique(users, return_index=True)[1]]
    for field, known in (
        ("outcome", vehicles["outcome"] != COUNTED),
        ("direction", vehicles["direction"] >= 0),
        ("speed_kmh", ~np.isnan(vehicles["speed_kmh"])),
    ):
        owners, firsts = np.unique(users[known], return_index=True)
        kept[field][owners] = vehicles[field][known][firsts]
    return kept, [
        f"The {len(vehicles):,} rows are {len(kept):,} road users, going by the column "
        f"{found[0].name!r}. To count every row, give --column id=."
    ]
