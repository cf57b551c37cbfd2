"""Counts and uptime by quarter of an hour, hour and day of the local clock."""

from dataclasses import dataclass, fields, replace
from datetime import date, datetime, timedelta, tzinfo
from typing import Self

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.survey.periods import spans_of, united
from wayside.survey.sampling import pools_of, scaled, unplanned
from wayside.survey.traffic import BACKGROUND, OTHERS, Rows, Traffic, core_of, within
from wayside.tables.times import DAY_S, HOUR_S, Mask, midnight_s, offsets_at

QUARTER_S = 900
WHOLE = 0.99
"""An interval is whole if it was counted or sampled soundly, in all directions, for this share."""
_MOST_CELLS = 50_000_000
_MOST_DAYS = 7500
_ROUNDING_S = 1e-4
_LONGER = 1.2  # a node may close its period a little late


@dataclass(frozen=True, eq=False)
class Intervals:
    """Arrays with a row an interval. Days of which nothing is known have no intervals."""

    start_s: Floats
    """Since 1970, in UTC."""
    offset_s: Floats
    """How far the local clock was ahead of UTC at the start."""
    length_s: Floats
    counts: Ints
    """Intervals by directions (then unknown) by classes (then unsure, counted and background)."""
    estimated: Floats
    """`counts`, or if the counter was off for a time by plan, the estimate of what passed."""
    variance: Floats
    """What that scaling adds to the error of `passed`."""
    running_s: Floats
    deaf_s: Floats
    """All of `running_s` in which a new vehicle would have been missed."""
    rest_s: Floats
    """The part of `deaf_s` that `estimated` makes up for."""
    jam_s: Floats
    """The part of `deaf_s` that neither a plan nor passing vehicles explain."""
    poor_s: Floats
    """The time heard in a way that spoils the count."""
    blind_s: Floats
    """Intervals by directions (then unknown): the time for which each was not being counted."""
    grain_s: Floats
    """The length of the longest total that has a part in it, or 0."""
    uncertain: Mask

    def __len__(self) -> int:
        return len(self.start_s)

    @property
    def vehicles(self) -> Ints:
        return self.counts[:, :, :BACKGROUND].sum(axis=(1, 2))

    @property
    def passed(self) -> Floats:
        """`vehicles`, scaled up like `estimated`."""
        return self.estimated[:, :, :BACKGROUND].sum(axis=(1, 2))

    @property
    def heard_s(self) -> Floats:
        return (self.running_s - self.deaf_s).clip(0)

    @property
    def listening_s(self) -> Floats:
        """`heard_s`, and the time for which it was busy with a vehicle."""
        return (self.running_s - self.rest_s - self.jam_s).clip(0)

    @property
    def sampled(self) -> Mask:
        """Whether `passed` is an estimate."""
        return self.rest_s > _ROUNDING_S

    @property
    def poor(self) -> Mask:
        return self.poor_s > (1 - WHOLE) * self.length_s

    @property
    def blind(self) -> Mask:
        """Intervals by directions (then unknown): True where a zero is not a count."""
        return self.blind_s > (1 - WHOLE) * self.length_s[:, None]

    @property
    def summed(self) -> Mask:
        """Some of its vehicles survive only in totals that are longer than a quarter."""
        return self.grain_s > _LONGER * QUARTER_S

    @property
    def resolved(self) -> Mask:
        """False where its count is only a share of some longer total."""
        return self.grain_s <= _LONGER * self.length_s

    @property
    def uptime(self) -> Floats:
        """The share of each interval in which a new vehicle would have been noticed."""
        return np.clip(self.heard_s / self.length_s, 0, 1)

    @property
    def known(self) -> Mask:
        """False for a gap in the data, whose zeros are not counts."""
        return (self.heard_s > _ROUNDING_S) | (self.vehicles > 0)

    @property
    def whole(self) -> Mask:
        sound_s = self.running_s - self.jam_s - self.poor_s - self.blind_s.max(axis=1)
        return (sound_s >= WHOLE * self.length_s) & self.resolved

    @property
    def local_s(self) -> Floats:
        return self.start_s + self.offset_s

    @property
    def hour_of_day(self) -> Ints:
        return (self.local_s % DAY_S // HOUR_S).astype(int)

    @property
    def weekday(self) -> Ints:
        """0 is Monday."""
        return ((self.local_s // DAY_S + 3) % 7).astype(int)

    def starts(self, zone: tzinfo) -> list[datetime]:
        return [datetime.fromtimestamp(start_s, zone) for start_s in self.start_s.tolist()]

    def index_of(self, time_s: Floats) -> Ints:
        return np.searchsorted(self.start_s, time_s, "right") - 1

    def take(self, rows: Ints | Mask) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[rows] for f in fields(self)})

    def times(self, gain: float) -> Self:
        return replace(self, estimated=self.estimated * gain, variance=self.variance * gain**2)

    def joined(self, begins: Mask) -> Self:
        """Longer intervals, one from each of these that `begins` one."""
        firsts = np.flatnonzero(begins)
        sums = {
            name: (np.maximum if name == "grain_s" else np.add).reduceat(
                values, firsts, dtype=values.dtype
            )
            for name, values in vars(self).items()
            if name not in ("start_s", "offset_s") and len(firsts)
        }
        return replace(self.take(firsts), **sums)


def _quarters_in(edges_s: Floats, start_s: Floats, length_s: Floats) -> tuple[Ints, Ints]:
    """Pairs of a span and a quarter that it touches."""
    first, last = (
        np.searchsorted(edges_s, at, "right") - 1 for at in (start_s, start_s + length_s)
    )
    sizes = last - np.maximum(first, 0) + 1
    span = np.repeat(np.arange(len(sizes)), sizes)
    return span, last[span] - (np.arange(len(span)) - (np.cumsum(sizes) - sizes)[span])


def _spread(edges_s: Floats, start_s: Floats, length_s: Floats, amounts: Floats | Mask) -> Floats:
    """Each quarter's part of the `amounts` that are spread evenly over these spans."""
    span, quarter = _quarters_in(edges_s, start_s, length_s)
    end_s = np.minimum(edges_s[quarter] + QUARTER_S, (start_s + length_s)[span])
    overlap_s = np.maximum(end_s - np.maximum(edges_s[quarter], start_s[span]), 0)
    shares = overlap_s / np.maximum(length_s[span], _ROUNDING_S)
    return np.bincount(quarter, shares * amounts[span], len(edges_s)).astype(float)


def _quarters_s(traffic: Traffic, periods: Rows, time_s: Floats, zone: tzinfo) -> Floats:
    """The start of every quarter of each local day that has a period or a vehicle."""
    spans = [(at, max(at, end - _ROUNDING_S)) for at, end in united(spans_of(periods)).T.tolist()]
    strays = ~within(time_s, periods["start_s"], periods["start_s"] + periods["length_s"])
    spans += [(at, at) for at in np.unique(time_s[strays] // 60 * 60).tolist()]
    days: set[date] = set()
    for first_s, last_s in spans:
        first, last = (datetime.fromtimestamp(at, zone).date() for at in (first_s, last_s))
        days.update(first + timedelta(n) for n in range(min((last - first).days, _MOST_DAYS) + 1))
    cells = len(days) * 96 * (len(traffic.directions) + 1) * (len(traffic.classes) + len(OTHERS))
    if len(days) > _MOST_DAYS or cells > _MOST_CELLS:
        raise WaysideError(
            f"{traffic.name}: from {min(days)} to {max(days)} is too long for one survey. "
            "Choose a part with --from and --to."
        )
    quarters = (
        np.arange(midnight_s(day, zone), midnight_s(day + timedelta(1), zone), QUARTER_S)
        for day in sorted(days)
    )
    return np.concatenate([[], *quarters])


def tabulate(traffic: Traffic, zone: tzinfo) -> tuple[Intervals, Intervals, Intervals]:
    """The dated traffic by quarters, by hours and by days."""
    vehicles = traffic.vehicles[~np.isnan(traffic.vehicles["time_s"])]
    periods = traffic.periods[~np.isnan(traffic.periods["start_s"])]
    start_s = _quarters_s(traffic, periods, vehicles["time_s"], zone)
    offset_s = offsets_at(start_s, zone)
    local_s = start_s + offset_s
    new_day = np.diff(local_s // DAY_S, prepend=-np.inf) > 0
    new_hour = new_day | (local_s % HOUR_S == 0)

    shape = (len(start_s), len(traffic.directions) + 1, len(traffic.classes) + len(OTHERS))
    quarter = np.searchsorted(start_s, vehicles["time_s"], "right") - 1
    cell = (quarter * shape[1] + vehicles["direction"] % shape[1]) * shape[2]
    cell += vehicles["outcome"] % shape[2]
    counts = np.bincount(cell, vehicles["count"], np.prod(shape)).astype(int).reshape(shape)

    # Periods whose times are uncertain may overlap.
    spans_s = periods["start_s"], periods["length_s"]
    once = QUARTER_S / np.maximum(_spread(start_s, *spans_s, periods["length_s"]), QUARTER_S)

    def over_periods(amounts: Floats) -> Floats:
        return _spread(start_s, *spans_s, amounts) * once

    core_s, core_length_s = core_of(periods)
    hours = [
        np.searchsorted(start_s[new_hour], at, "right") for at in (core_s, core_s + core_length_s)
    ]
    # A total that runs over two hours of the clock can only be shared out between them.
    shared = periods["summed"] & (hours[0] != hours[1]) & (core_length_s < HOUR_S)
    doubted = periods["uncertain"] | shared
    uncertain = _spread(start_s, core_s, core_length_s, doubted) > 0
    uncertain[quarter[vehicles["uncertain"]]] = True
    grain_s = np.zeros(len(start_s))
    summed = periods["summed"]
    span, covered = _quarters_in(start_s, core_s[summed], core_length_s[summed])
    # Totals of ten minutes make up hours, but not quarters.
    across_s = HOUR_S * (np.bincount(span, minlength=summed.sum()) > 1)
    np.maximum.at(grain_s, covered, np.maximum(periods["length_s"][summed], across_s)[span])
    blind_s = np.zeros(shape[:2])
    for way in range(len(traffic.directions)) if periods["blind"].any() else ():
        blind_s[:, way] = over_periods(periods["length_s"] * (periods["blind"] >> way & 1))

    running_s, jam_s = over_periods(periods["length_s"]), over_periods(periods["jam_s"])
    rest_s = over_periods(periods["rest_s"] * ~periods["filled"])
    # A day that is all but whole is not worth scaling.
    day = np.cumsum(new_day) - 1
    rest_s *= (np.bincount(day, rest_s) > (1 - WHOLE) * np.bincount(day, running_s))[day]
    estimated, variance = counts.astype(float), np.zeros(len(start_s))
    if rest_s.any():
        sampled_s = (running_s - jam_s - rest_s).clip(0)
        lost = unplanned(start_s, sampled_s + rest_s, sampled_s)
        pool, unheard = pools_of(local_s, sampled_s + rest_s * ~lost, sampled_s)
        jam_s, rest_s = jam_s + rest_s * (lost | unheard), rest_s * ~(lost | unheard)
        heard = counts[:, :, :BACKGROUND].sum(axis=(1, 2))
        estimated, variance = scaled(counts, heard, pool, sampled_s + rest_s, sampled_s)
    quarters = Intervals(
        start_s=start_s,
        offset_s=offset_s,
        length_s=np.full(len(start_s), float(QUARTER_S)),
        counts=counts,
        estimated=estimated,
        variance=variance,
        running_s=running_s,
        deaf_s=over_periods(periods["deaf_s"]),
        rest_s=rest_s + over_periods(periods["rest_s"] * periods["filled"]),
        jam_s=jam_s,
        poor_s=over_periods(periods["length_s"] * periods["poor"]),
        blind_s=blind_s,
        grain_s=grain_s,
        uncertain=uncertain,
    )
    return quarters, quarters.joined(new_hour), quarters.joined(new_day)
