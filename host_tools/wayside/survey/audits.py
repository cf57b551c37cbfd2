"""Reading what someone counted by eye: a row a vehicle, or totals by class."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.survey import tables
from wayside.survey.traffic import BACKGROUND, Traffic
from wayside.tables import Column, Table, read_table
from wayside.tables.table import fold
from wayside.tables.times import DAY_S, HOUR_S, Clock, Written, read_times

_START = ("start", "from", *tables.TIME)
_END = ("end", "to", "until")
_NOT_CLASSES = {*_START, *_END, *tables.COUNT, "date", "minutes", "site", "direction", "time_s"}
_MOST_VEHICLES = 1_000_000
_TOTALS = "Totals need the columns start, end, label and count."


@dataclass(frozen=True, eq=False)
class Audit:
    """Arrays with an item for each row, or for each cell of totals."""

    source: str
    site: str | None
    classes: tuple[str, ...]
    label: Ints
    """-1 for a vehicle whose class was not noted."""
    count: Ints
    directions: tuple[str, ...]
    direction: Ints
    row: Ints
    """Where in the table's columns of times each item stands."""
    starts: Written | Floats
    """Times as written, or seconds into a recording."""
    ends: Written | Floats | None
    """For totals: when each ends, or how many seconds it lasts."""

    def times_s(self, traffic: Traffic, clock: Clock) -> tuple[Floats, Floats | None]:
        """Each item's start and end by this site's clock. They are NaN if that cannot be told."""
        start_s = self._placed(self.starts, traffic, clock)
        if not isinstance(self.ends, Written):
            return start_s, None if self.ends is None else start_s + self.ends[self.row]
        end_s = self._placed(self.ends, traffic, clock)
        end_s[(end_s < start_s) & (self.ends.clock_s[self.row] == 0)] += DAY_S
        if (backward := end_s <= start_s).any():
            place = self.ends.place(self.row[backward.argmax()])
            raise WaysideError(f"{place}: the end is not after the start. Correct it.")
        return start_s, end_s

    def _placed(self, times: Written | Floats, traffic: Traffic, clock: Clock) -> Floats:
        if not isinstance(times, Written):
            return times[self.row] + (np.nan if traffic.origin_s is None else traffic.origin_s)
        day_s = times.day_s
        if np.isnan(day_s).all():
            # Times of day alone will do if the site has only one day.
            time_s = traffic.vehicles["time_s"]
            edges = time_s[~np.isnan(time_s)][[0, -1]] if np.isfinite(time_s).any() else ()
            days = {datetime.fromtimestamp(at, clock.zone).toordinal() for at in edges}
            if len(days) == 1:
                day_s = np.full(
                    len(day_s), (days.pop() - datetime(1970, 1, 1).toordinal()) * DAY_S
                )
        return Written(day_s, times.clock_s, times.offset_s, times.place).utc(
            clock.zone, self.row
        )[0]


def _counts(table: Table, column: Column, blank: float = np.nan) -> Ints:
    """A tally sheet with a column for each class leaves its zeros `blank`."""
    counts = np.nan_to_num(table.numbers(column), nan=blank)
    if (odd := (counts < 0) | (counts % 1 != 0) | (counts > _MOST_VEHICLES)).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: give a whole number of vehicles, "
            "with 0 for none."
        )
    return counts.astype(int)


def _ends(table: Table, starts: Written | Floats, clock: Clock) -> Written | Floats:
    """By default a total is of one hour."""
    if (end := tables.first_of(table, _END)) is not None and isinstance(starts, Written):
        ends = read_times(table, end, None, clock.date_order)
        day_s = np.where(np.isnan(ends.day_s), starts.day_s, ends.day_s)
        offset_s = np.where(np.isnan(ends.day_s), starts.offset_s, ends.offset_s)
        return Written(day_s, ends.clock_s, offset_s, ends.place)
    if (minutes := table.find("minutes")) is None:
        return np.full(len(table), float(HOUR_S))
    if (odd := ~(table.numbers(minutes) > 0)).any():
        place = table.place(minutes, int(odd.argmax()))
        raise WaysideError(f"{place}: give the minutes for which this row was counted.")
    return minutes.numbers * 60


def read_audits(path: str | Path, clock: Clock) -> list[Audit]:
    """One audit, or one for each name in a column `site`."""
    table = read_table(path)
    column, label = tables.time_column(table, _START), tables.first_of(table, tables.LABEL)
    starts = (
        read_times(table, column, table.find("date"), clock.date_order)
        if column is not None
        else tables.seconds_in(table)
    )
    if starts is None:
        raise WaysideError(
            f"{path}: does not say when it was counted. A row a vehicle needs the columns time "
            f"and label. {_TOTALS}"
        )
    row, totals = np.arange(len(table)), tables.first_of(table, tables.COUNT)
    wide = [c for c in table.columns if c.numeric and fold(c.name) not in _NOT_CLASSES]
    spans = tables.first_of(table, (*_END, "minutes", "start")) is not None
    if label is None and wide and spans:
        names, index = tables.merged([column.name for column in wide])
        codes, row = np.repeat(index[:-1], len(table)), np.tile(row, len(wide))
        count = np.concatenate([_counts(table, column, 0) for column in wide])
    elif label is None and totals is None:
        raise WaysideError(f"{path}: has no column 'label'. Add one with each class. {_TOTALS}")
    else:
        names, codes = tables.named(table, label, "classes")
        count = np.ones(len(table), int) if totals is None else _counts(table, totals)
        spans = totals is not None
    classes, outcomes = tables.outcomes_of(names)
    directions, direction = tables.named(table, table.find("direction"), "directions")
    sites, site_of = tables.named(table, table.find("site"), "sites")
    ends = _ends(table, starts, clock) if spans else None
    real = outcomes[codes] != BACKGROUND
    return [
        Audit(
            str(path),
            sites[site] if site >= 0 else None,
            classes,
            np.maximum(outcomes[codes[own]], -1),
            count[own],
            directions,
            direction[row[own]],
            row[own],
            starts,
            ends,
        )
        for site in np.unique(site_of[row[real]])
        for own in [real & (site_of[row] == site)]
    ]
