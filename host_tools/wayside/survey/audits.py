"""Reading what someone counted by eye: a row a vehicle, or totals by class."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.recording.label_file import is_audacity, read_labels
from wayside.survey import recordings
from wayside.survey.count_columns import COUNT, Counts, could_count, counts_in
from wayside.survey.layout import Layout
from wayside.survey.names import merged, named, outcomes_of, words
from wayside.survey.speed_column import speeds_kmh
from wayside.survey.tables import Source, source_of
from wayside.survey.totals import names_in
from wayside.survey.traffic import BACKGROUND, Traffic
from wayside.tables import Column, Table, read_table
from wayside.tables.times import DAY_S, Clock, Written, read_times

_REVIEW = "review-1"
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
    speed_kmh: Floats
    row: Ints
    """Where in the table's columns of times each item stands."""
    starts: Written | Floats
    """Times as written, or seconds into a recording."""
    ends: Written | Floats | None = None
    """For totals: when each ends, or how many seconds it lasts."""
    review: Source | None = None
    """The table, if `review` wrote it. It then has the count's own clock, and says what was
    watched."""

    def times_s(self, traffic: Traffic, clock: Clock) -> tuple[Floats, Floats | None]:
        """Each item's start and end by this site's clock. They are NaN if that cannot be told."""
        if self.review and self.review.seconds is not None:
            seconds = self.review.seconds
            return (self._origins_s(seconds, traffic, clock) + seconds)[self.row], None
        start_s = _placed(self.starts, self.row, traffic, clock)
        if not isinstance(self.ends, Written):
            return start_s, None if self.ends is None else start_s + self.ends[self.row]
        end_s = _placed(self.ends, self.row, traffic, clock)
        end_s[(end_s < start_s) & (self.ends.clock_s[self.row] == 0)] += DAY_S
        if (backward := end_s <= start_s).any():
            place = self.ends.place(self.row[backward.argmax()])
            raise WaysideError(f"{place}: the end is not after the start. Correct it.")
        return start_s, end_s

    def watched_s(self, traffic: Traffic, clock: Clock) -> Floats | None:
        """The spans that were watched, if the audit says."""
        if not self.review or self.review.seconds is None:
            return None
        origin_s = self._origins_s(self.review.seconds, traffic, clock)
        rows = np.arange(len(origin_s))
        return recordings.stretches_s(self.review.table, "watched", rows, origin_s)

    def _origins_s(self, seconds: Floats, traffic: Traffic, clock: Clock) -> Floats:
        time_s = _placed(self.starts, np.arange(len(seconds)), traffic, clock)
        return recordings.origins_s(time_s, seconds)


def _placed(times: Written | Floats, rows: Ints, traffic: Traffic, clock: Clock) -> Floats:
    if not isinstance(times, Written):
        return times[rows] + (np.nan if traffic.origin_s is None else traffic.origin_s)
    if np.isnan(times.day_s).all():
        # Times of day alone will do if the site has only one day.
        time_s = traffic.vehicles["time_s"]
        edges = time_s[~np.isnan(time_s)][[0, -1]] if np.isfinite(time_s).any() else ()
        days = {datetime.fromtimestamp(at, clock.zone).toordinal() for at in edges}
        if len(days) == 1:
            day_s = (days.pop() - datetime(1970, 1, 1).toordinal()) * DAY_S
            times = replace(times, day_s=np.full(len(times.day_s), day_s))
    return times.utc(clock.zone, rows)[0]


def _check_counts(table: Table, column: Column, blanks: bool) -> None:
    """A tally sheet with a column for each class may leave its zeros blank."""
    counts = np.nan_to_num(table.numbers(column), nan=0 if blanks else -1)
    if (odd := (counts < 0) | (counts % 1 != 0) | (counts > _MOST_VEHICLES)).any():
        raise WaysideError(
            f"{table.place(column, int(odd.argmax()))}: give a whole number of vehicles, "
            "with 0 for none."
        )


def _counts(source: Source) -> list[Counts]:
    """The columns of counts. There are none if each row is a vehicle."""
    table, roles = source.table, source.roles
    others = roles.others(table)
    columns = [column for column in others if COUNT.fullmatch(words(column.name))][:1]
    spans = roles.end or roles.minutes or (roles.time and words(roles.time.name) == "start")
    if not roles.label and (spans or columns):
        columns = [c for c in others if c in columns or could_count(c, fractions=False)]
    for column in columns:
        _check_counts(table, column, blanks=len(columns) > 1)
    return counts_in(table, columns) if columns else []


def _ends(source: Source, starts: Written | Floats, clock: Clock) -> Written | Floats:
    table, roles = source.table, source.roles
    if roles.time and roles.end and isinstance(starts, Written):
        ends = read_times(table, roles.end, None, clock.date_order)
        day_s = np.where(np.isnan(ends.day_s), starts.day_s, ends.day_s)
        offset_s = np.where(np.isnan(ends.day_s), starts.offset_s, ends.offset_s)
        return replace(ends, day_s=day_s, offset_s=offset_s)
    if roles.minutes:
        if (odd := ~(table.numbers(roles.minutes) > 0)).any():
            place = table.place(roles.minutes, int(odd.argmax()))
            raise WaysideError(f"{place}: give the minutes for which this row was counted.")
        return roles.minutes.numbers * 60
    if isinstance(starts, Written) and roles.time:
        # Rows that follow each other evenly, within the hour, are as long as their step.
        steps_s = np.diff(np.unique(np.nan_to_num(starts.day_s) + starts.clock_s))
        if len(steps_s) > 1 and np.median(steps_s) == steps_s.min() <= 3600:
            return np.full(len(table), steps_s.min())
    raise WaysideError(
        f"{table.source}: does not say how long its totals were counted for. Give it the columns "
        "start and end, or start and minutes."
    )


def _from_labels(path: str | Path) -> Audit:
    """Each of Audacity's labels stands for a vehicle at its middle."""
    labels = read_labels(path)
    names, codes = merged([label.name for label in labels])
    classes, outcomes = outcomes_of(names)
    row = np.flatnonzero(outcomes[codes[:-1]] != BACKGROUND)
    return Audit(
        source=str(path),
        site=None,
        classes=classes,
        label=np.maximum(outcomes[codes[row]], -1),
        count=np.ones(len(row), int),
        directions=(),
        direction=np.full(len(row), -1),
        speed_kmh=np.full(len(row), np.nan),
        row=row,
        starts=np.array([(label.start_s + label.end_s) / 2 for label in labels]),
    )


def _is_review(table: Table) -> bool:
    found = recordings.format_of(table)
    if found.startswith("count-") or table.find("review_of"):
        raise WaysideError(
            f"{table.source}: is not a count by eye of all that passed, so it is no audit. Give "
            "the table that `wayside review` makes of a stretch reviewed in order."
        )
    if found.startswith("review-") and found != _REVIEW:
        raise WaysideError(f"{table.source}: has the format {found}. Upgrade Wayside to read it.")
    return found == _REVIEW and all(map(table.find, ("watched", "time_s")))


def read_audits(path: str | Path, layout: Layout, clock: Clock) -> list[Audit]:
    """One audit, or one for each name in a column `site`."""
    if is_audacity(path):
        return [audit for audit in [_from_labels(path)] if len(audit.row)]
    table = read_table(path)
    reviewed = _is_review(table)
    source = source_of(table, layout, clock.date_order)
    table, roles = source.table, source.roles
    if (starts := source.written or source.seconds) is None:
        raise WaysideError(
            f"{path}: does not say when it was counted. A row a vehicle needs the columns time "
            f"and label. {_TOTALS}"
        )
    totals = [] if reviewed else _counts(source)
    speed_kmh = np.full(len(table), np.nan) if totals else speeds_kmh(table, layout)[0]
    if not (roles.label or totals or np.isfinite(speed_kmh).any()):
        raise WaysideError(f"{path}: has no column 'label'. Add one with each class. {_TOTALS}")
    counts = totals or [Counts("", np.ones(len(table)))]
    labels, label = names_in(table, roles.label, [c.label for c in counts], "classes")
    directions, way = names_in(table, roles.direction, [c.direction for c in counts], "directions")
    classes, outcomes = outcomes_of(labels)
    sites, site_of = named(table, roles.site, "sites")
    outcome, row = outcomes[label.ravel()], np.tile(np.arange(len(table)), len(counts))
    count = np.nan_to_num([column.values for column in counts]).ravel().astype(int)
    real = outcome != BACKGROUND
    return [
        Audit(
            source=str(path),
            site=sites[site] if site >= 0 else None,
            classes=classes,
            label=np.maximum(outcome[own], -1),
            count=count[own],
            directions=directions,
            direction=way.ravel()[own],
            speed_kmh=speed_kmh[row[own]],
            row=row[own],
            starts=starts,
            ends=_ends(source, starts, clock) if totals else None,
            review=source if reviewed else None,
        )
        for site in np.unique(site_of[row[real]])
        for own in [real & (site_of[row] == site)]
    ]
