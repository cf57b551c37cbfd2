"""Tables of totals: a row for each interval, with one or more columns of counts."""

from dataclasses import replace
from zlib import crc32

import numpy as np
import pandas as pd

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.survey.count_columns import (
    COUNT,
    Counts,
    could_count,
    counted_in,
    counts_in,
    is_known,
)
from wayside.survey.layout import Layout
from wayside.survey.names import check_count, merged, named, outcomes_of, words
from wayside.survey.periods import periods_of
from wayside.survey.roles import Roles
from wayside.survey.speed_column import speed_column
from wayside.survey.traffic import Rows, Traffic, in_order, single_vehicles
from wayside.tables import Column, Table
from wayside.tables.times import DAY_S, HOUR_S, Clock, Written, read_times

_LEAST_STEP_S = 60
_USUAL_STEP_S = 300  # the least that is common
_LEAST_RUN = 4  # equal steps, which show that the table has changed its interval
_NAME_THEM = "--column count=NAME"


def _row_keys(columns: list[Column | None], size: int) -> Ints:
    """A number for each row, which is the same where these columns are."""
    keys = np.zeros(size, np.int64)
    for column in filter(None, columns):
        codes = pd.factorize(column.numbers if column.codes is None else column.codes)[0] + 1
        keys = pd.factorize(keys * (codes.max() + 1) + codes)[0]
    return keys


def _grid_s(wall_s: Floats, least_share: float) -> float:
    """The step that so many of the times are after the one before, or 0 if there is none."""
    steps_s = np.diff(np.unique(wall_s[~np.isnan(wall_s)]))
    usual_s = float(np.quantile(steps_s, 0.25, method="lower")) if len(steps_s) else np.inf
    even = np.abs(steps_s - usual_s) <= 0.05 * usual_s
    return usual_s * (usual_s >= 0.95 * _LEAST_STEP_S and even.sum() >= least_share * len(even))


def _rows_come_evenly(table: Table, roles: Roles) -> bool:
    """Vehicles whose times were rounded are on a grid too, but in uneven numbers."""
    keys = [roles.time, roles.date, roles.end, roles.site, roles.label, roles.direction]
    distinct = np.unique(_row_keys([*table.columns], len(table)), return_index=True)[1]
    sizes = np.bincount(_row_keys(keys, len(table))[distinct])
    return bool(np.mean(sizes == np.median(sizes)) >= 0.9)


def _is_row_number(column: Column, wall_s: Floats) -> bool:
    steps = np.diff(column.numbers[np.lexsort((column.numbers, wall_s))])
    return len(steps) > 0 and bool(np.mean(steps == 1) > 0.9)


def counts_of(table: Table, roles: Roles, layout: Layout, written: Written) -> list[Counts]:
    """The columns of counts. There are none if each row is a vehicle."""
    if (given := layout.named(table, "count")) is not None:
        return counts_in(table, given, as_given=True) if given else []
    wall_s = written.day_s + np.nan_to_num(written.clock_s)
    speed = speed_column(table, layout)
    numbers = [c for c in roles.others(table) if c.numeric and c is not speed]
    numbers = [column for column in numbers if not _is_row_number(column, wall_s)]
    columns = [column for column in numbers if could_count(column, roles.uptime is not None)]
    known = [column for column in columns if is_known(column) and (column.numbers != 1).any()]
    if not numbers:
        return []
    # A table that gives a class or a speed is of vehicles, unless much says otherwise.
    plain = not (roles.label or speed)
    stated = roles.minutes or (roles.time and roles.end) or not np.nansum(wall_s % 60)
    if known and (stated or _grid_s(wall_s, 0.8)):
        return counts_in(table, known if roles.label else columns)
    if totals := [column for column in known if COUNT.fullmatch(counted_in(column.name))]:
        raise WaysideError(
            f"{table.source}: its column {totals[0].name!r} looks like totals, but its times are "
            "not evenly spaced. Add a column 'end', or give --column count= if each row is one "
            "vehicle."
        )
    step_s = _grid_s(wall_s, 0.7) if len(np.unique(wall_s)) > 2 else 0
    if step_s < (1 if plain and columns else _USUAL_STEP_S) or not _rows_come_evenly(table, roles):
        return []
    if columns and (not roles.label or len(columns) == 1):
        return counts_in(table, columns)
    if varying := [column.name for column in numbers if len(column.coded()[0]) > 2]:
        raise WaysideError(
            f"{table.source}: its rows come every {step_s / 60:,.0f} minutes, as totals do. Give "
            f'--column "count={varying[0]}" with the column of counts, or --column count= if each '
            "row is one vehicle."
        )
    return []


def _steps_s(table: Table, wall_s: Floats) -> Floats:
    """Each row's length, from the spacing of the times."""
    times_s, of_row = np.unique(wall_s, return_inverse=True)
    if len(times_s) < 2:
        raise WaysideError(
            f"{table.source}: does not say how long its totals were counted for. Add a column "
            "'end' or 'minutes'."
        )
    steps_s = np.diff(times_s)
    sizes, uses = np.unique(steps_s, return_counts=True)
    usual_s = sizes[uses >= uses.max() / 10][0]
    run = np.cumsum(np.diff(steps_s, prepend=0) != 0)
    own = (np.bincount(run)[run] >= _LEAST_RUN) & (steps_s <= HOUR_S) | (steps_s < 1.1 * usual_s)
    lengths_s = np.where(own, steps_s, usual_s)
    return np.append(lengths_s, lengths_s[-1])[of_row]


def spans_s(
    table: Table, roles: Roles, written: Written, clock: Clock, rows: Ints, keys: Ints
) -> Floats:
    """When each of these rows' totals starts and ends. Rows of one of the `keys` are a series."""
    dates_only = np.isnan(written.clock_s[rows]).all()
    if dates_only:
        written = replace(written, clock_s=np.zeros(len(table)))
    start_s, twice = written.utc(clock.zone, rows)
    if twice.any():  # the second row of a series for one time is in the hour's second coming
        start_s += HOUR_S * (twice & pd.DataFrame({"a": keys, "b": start_s}).duplicated().values)
    wall_s = (written.day_s + written.clock_s)[rows]
    if roles.time and roles.end:
        ends = read_times(table, roles.end, None, clock.date_order)
        day_s = np.where(np.isnan(ends.day_s), written.day_s, ends.day_s)
        length_s = (day_s + ends.clock_s)[rows] - wall_s
        length_s += DAY_S * (np.isnan(ends.day_s[rows]) & (length_s <= -DAY_S / 2))
        length_s -= np.nan_to_num(ends.offset_s - written.offset_s)[rows]
        # Some write the last second or minute that a total includes: 07:00 to 07:14.
        length_s += (length_s % 60 == 59) + 60 * (length_s % 300 == 240)
    elif roles.minutes:
        length_s = table.numbers(roles.minutes)[rows] * 60
    else:
        length_s = np.full(len(rows), float(DAY_S)) if dates_only else _steps_s(table, wall_s)
        if dates_only and len(days_s := np.unique(wall_s)) > 2:
            length_s[:] = np.diff(days_s).min()
    if (odd := ~((length_s > 0) & (length_s <= DAY_S + HOUR_S))).any():
        raise WaysideError(
            f"{written.place(rows[odd.argmax()])}: a total must end after its start, and within a "
            "day of it. Correct the row's times."
        )
    if not roles.time:
        return np.array([start_s - length_s, start_s])
    if (length_s == DAY_S).all():  # a day may have 23 or 25 hours
        next_day = replace(written, day_s=written.day_s + DAY_S)
        return np.array([start_s, next_day.utc(clock.zone, rows)[0]])
    return np.array([start_s, start_s + length_s])


def series_of(table: Table, roles: Roles) -> Ints:
    return _row_keys([roles.label, roles.direction, roles.lane], len(table))


def _once_each(table: Table, roles: Roles, rows: Ints, cells: pd.DataFrame) -> Ints:
    """Which of the rows to keep. `cells` has each one's series, its start, and then its counts."""
    kept = np.flatnonzero(~cells.duplicated().to_numpy())
    again = cells.duplicated(["series", "start"]).to_numpy()
    clashes = kept[again[kept]]
    if len(clashes) > 0.1 * len(kept):
        second = clashes[0]
        first = (cells[["series", "start"]] == cells.iloc[second, :2]).all(axis=1).argmax()
        apart = (c for c in roles.others(table) if c.codes is not None and not is_known(c))
        telling = [c.name for c in apart if np.ptp(c.coded()[1][rows[[first, second]]])]
        name = (*telling, "NAME")[0]
        raise WaysideError(
            f"{table.source}, lines {table.lines[rows[first]]} and {table.lines[rows[second]]}: "
            f'two totals for one time. To add such rows up, give --column "lane={name}". To keep '
            f'them apart, give --column "site={name}", or choose some with --where.'
        )
    # An export that ended inside an interval has only a part of it.
    largest = np.argsort(-cells.iloc[:, 2:].sum(axis=1).to_numpy(), kind="stable")
    return np.sort(largest[~cells.iloc[largest].duplicated(["series", "start"]).to_numpy()])


def _check_not_running(table: Table, counts: list[Counts], rows: Ints, start_s: Floats) -> None:
    for column in counts:
        steps = np.diff(column.values[rows[np.argsort(start_s, kind="stable")]])
        if len(steps) >= 24 and (steps >= 0).all() and np.mean(steps > 0) > 0.5:
            raise WaysideError(
                f"{table.source}: column {column.name!r} never falls, so it looks like a running "
                f"total. Give each interval's own count, and name its column with {_NAME_THEM}."
            )


def _whole_numbers(values: Floats) -> Ints:
    """Rounded so that the sum stays right."""
    return np.diff(np.cumsum(np.nan_to_num(values)).round(), prepend=0).astype(int)


def _shares_heard(table: Table, roles: Roles, rows: Ints) -> Floats:
    if roles.uptime is None:
        return np.ones(len(rows))
    shares = np.nan_to_num(table.numbers(roles.uptime)[rows])
    return (shares / (100 if shares.max() > 1.5 else 1)).clip(0, 1)


def _periods(spans: Floats, shares: Floats, filled: bool, vehicles: Rows, of_row: Ints) -> Rows:
    """`of_row` is the index among the spans of each of the `vehicles`, which have no blanks."""
    distinct, period = np.unique(spans[0] + 1j * spans[1], return_inverse=True)
    periods = periods_of(np.array([distinct.real, distinct.imag]))
    share = np.bincount(period, shares) / np.bincount(period)
    periods["deaf_s"] = periods["rest_s"] = (1 - share) * periods["length_s"]
    periods["summed"], periods["filled"] = True, filled
    ways = vehicles["direction"]
    for way in np.unique(ways[ways >= 0]) if (vehicles["count"] == 0).any() else ():
        blank = np.bincount(period[of_row[ways == way]], minlength=len(periods)) == 0
        periods["blind"][blank] |= 1 << int(way)
    return periods[np.bincount(period[of_row], minlength=len(periods)) > 0]


def names_in(
    table: Table, column: Column | None, own: list[str], kind: str
) -> tuple[tuple[str, ...], Ints]:
    """The names, and for each column of counts each row's: the column's own, or else the row's."""
    in_rows, codes = named(table, column, kind)
    names, index = merged([*own, *in_rows])
    check_count(table.source, "its header", len(names), kind)
    by_row = index[len(own) :][codes].astype(np.int16)
    return names, np.array(
        [np.full_like(by_row, at) if at >= 0 else by_row for at in index[: len(own)]]
    )


def read_totals(
    table: Table, roles: Roles, counts: list[Counts], written: Written, clock: Clock, rows: Ints
) -> Traffic:
    """The traffic in these rows, which are of one site. An empty count is time not watched."""
    keys = series_of(table, roles)[rows]
    spans = spans_s(table, roles, written, clock, rows, keys)
    cells = {"series": keys, "start": spans[0]} | {
        str(n): c.values[rows] for n, c in enumerate(counts)
    }
    kept = _once_each(table, roles, rows, pd.DataFrame(cells))
    notes = [f"Repeated rows, counted once: {len(rows) - len(kept):,}."] * (len(kept) < len(rows))
    kept = kept[np.argsort(spans[0, kept], kind="stable")]
    rows, spans = rows[kept], spans[:, kept]
    _check_not_running(table, counts, rows, spans[0])
    labels, label = names_in(table, roles.label, [c.label for c in counts], "classes")
    directions, way = names_in(table, roles.direction, [c.direction for c in counts], "directions")
    classes, outcomes = outcomes_of(labels)

    shares = _shares_heard(table, roles, rows)
    values = np.array([column.values[rows] for column in counts])
    column, of_row = np.nonzero(~np.isnan(values) & (shares > 0))
    if not len(column):
        raise WaysideError(f"{table.source}: its counts are all empty. Give {_NAME_THEM}.")
    vehicles = single_vehicles(len(column))
    vehicles["single"], vehicles["time_s"] = False, spans.mean(axis=0)[of_row]
    vehicles["count"] = np.array(list(map(_whole_numbers, values)))[column, of_row]
    vehicles["outcome"] = outcomes[label[column, rows[of_row]]]
    vehicles["direction"] = way[column, rows[of_row]]
    vehicles["lane"] = lanes_of(table, roles)[rows[of_row]]
    filled = bool(np.nansum(values % 1))
    del cells, keys, kept, values, column, label, way  # the next step needs the most memory
    periods = _periods(spans, shares, filled, vehicles, of_row)
    minutes = np.median(periods["length_s"]) / 60
    names = ", ".join(each.name for each in counts if each.name)
    notes.insert(0, f"The table is read as totals of {minutes:,.0f} minutes, from: {names}.")
    if filled and roles.uptime:
        notes.append("Its counts have fractions, so they are taken as already scaled for uptime.")
    return Traffic("", classes, directions, in_order(vehicles), periods, notes=tuple(notes))


def lanes_of(table: Table, roles: Roles) -> Ints:
    """A number for each row's lane, which is the same in every table. 0 is none."""
    names, codes = named(table, roles.lane, "lanes")
    return np.array([*(crc32(words(name).encode()) % 32_000 + 1 for name in names), 0])[codes]
