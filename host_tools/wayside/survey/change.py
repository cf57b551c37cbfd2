"""Before and after a change to the road, with each weekday compared with its like.

The day is the unit: its figure is its weekday's usual one, plus the change, plus chance. How much
chance there is comes from how the days differ, and is never taken as less than counting explains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.intervals import Intervals
from wayside.survey.speeds import Measured
from wayside.survey.statistics import means_by
from wayside.survey.traffic import OTHERS
from wayside.tables.times import DAY_S, Mask

# Their risks add up to less than a tenth, which is then the risk of claiming any false change.
SPEED_LEVEL = 0.95
COUNT_LEVEL = 0.98
_LEAST_VEHICLES = 10  # for a day to have a share or a percentile
_MOST_LOST = 0.02  # of a usual day's vehicles
_P85_VARIANCE = 2.35  # of a normal sample's 85th percentile, over that of its mean
_LEAST_FOR_SPELLS = 14  # degrees of freedom. With fewer, a run of like days cannot be told
_MOST_LIKENESS = 0.8
_SPELL_KMH = 1.5  # assumed: what a wet or a dark week can do to the speeds


@dataclass(frozen=True)
class Difference:
    before: float
    after: float
    low: float | None
    high: float | None
    """Of after less before. None if there are too few days to tell how days differ."""
    days_before: int
    days_after: int

    @property
    def beyond_chance(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


@dataclass(frozen=True)
class Change:
    """A figure is None unless some weekday has it on both sides."""

    date: date
    """The first day after the change."""
    adt: Difference | None
    heavy_share: Difference | None
    p85_kmh: Difference | None
    mean_kmh: tuple[float, float] | None
    over_limit: tuple[float, float] | None
    """These two are before and after, on the days of `p85_kmh`, and are not tested."""

    @property
    def compared(self) -> bool:
        return bool(self.adt or self.heavy_share or self.p85_kmh)


class _Days:
    """The `usable` days whose weekday is on both sides of the change."""

    def __init__(self, weekday: Ints, after: Mask, usable: Mask) -> None:
        both = np.intersect1d(weekday[usable & after], weekday[usable & ~after])
        self.kept = usable & np.isin(weekday, both)
        self.after = after[self.kept]
        self._weekday = np.searchsorted(both, weekday[self.kept])
        cell = self._weekday * 2 + self.after
        self.weight = 1 / np.bincount(cell)[cell]
        """Of each kept day, so that every weekday counts once on each side."""

    def difference(
        self,
        values: Floats,
        least_variance: Floats,
        sizes: Floats,
        level: float,
        sides: Sequence[float] | None = None,
        spell: float = 0,
    ) -> Difference:
        """Of the kept days' `values`, which weigh by their `sizes`. `sides` replaces the means.

        If the days are too few to show spells of weather, the interval allows for one of `spell`.
        """
        from scipy.special import stdtrit

        weekday, after, weekdays = self._weekday, self.after, self._weekday.max() + 1
        weight = self.weight * np.bincount(weekday, self.weight * sizes)[weekday]
        contrast = np.where(after, weight, -weight) / weight[after].sum()
        if sides is None:
            sides = [
                np.average(values[at], weights=(self.weight * sizes)[at]) for at in (~after, after)
            ]
        before_mean, after_mean = map(float, sides)
        days = int((~after).sum()), int(after.sum())
        freedom = len(values) - weekdays - 1
        if freedom < 1:
            return Difference(before_mean, after_mean, None, None, *days)

        design = np.column_stack([np.eye(weekdays)[weekday], after])
        residuals = values - design @ np.linalg.lstsq(design, values)[0]
        squares = residuals @ residuals
        variance = max(squares / freedom * (contrast @ contrast), least_variance @ contrast**2)
        least_half = spell * (freedom < _LEAST_FOR_SPELLS)
        if freedom >= _LEAST_FOR_SPELLS and squares:
            # A wet week or a holiday makes neighbouring days alike, so they are worth fewer.
            # So few days understate that, so the likeness is taken near the top of its range.
            likeness = residuals[1:] @ residuals[:-1] / squares + 1.5 / np.sqrt(len(values))
            likeness = np.clip(likeness, 0, _MOST_LIKENESS)
            worth = (1 - likeness) / (1 + likeness)
            variance, freedom = variance / worth, freedom * worth
        half = max(float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance)), least_half)
        centre, shown = float(contrast @ values), after_mean - before_mean
        ends = min(centre - half, shown), max(centre + half, shown)
        return Difference(before_mean, after_mean, *ends, *days)


def _smooth_p85(rows: Measured) -> float:
    """With equal speeds spread out, since a step of a whole km/h would look like a change."""
    kmh, at = np.unique(rows.rows["kmh"], return_inverse=True)
    weights = np.bincount(at, rows.rows["weight"])
    return float(np.interp(0.85, (weights.cumsum() - weights / 2) / weights.sum(), kmh))


def _speeds(days: _Days, daily: list[Measured]) -> tuple[Difference, list[Measured]]:
    """The 85th percentile's difference, and all the vehicles of each side."""
    sides = []
    for side in (~days.after, days.after):
        rows = np.concatenate([daily[at].rows for at in np.flatnonzero(side)])
        sizes = [len(daily[at].rows) for at in np.flatnonzero(side)]
        rows["weight"] *= np.repeat(days.weight[side], sizes)
        sides.append(Measured(rows, daily[0].limit_kmh))
    found = days.difference(
        np.array([_smooth_p85(day) for day in daily]),
        np.array([_P85_VARIANCE * day.rows["kmh"].var() / len(day.rows) for day in daily]),
        np.array([day.rows["weight"].sum() for day in daily], float),
        SPEED_LEVEL,
        [side.figures.p85 or 0.0 for side in sides],
        _SPELL_KMH,
    )
    return found, sides


def comparable_days(by_day: Intervals, hours: Intervals) -> Intervals:
    """The whole days, and those that lack only a time when the road is all but empty.

    A table begins with its first vehicle, so a quiet road's first night is never quite whole.
    Hours that were never counted are lacking from no day.
    """
    usual = means_by(hours.hour_of_day[hours.whole], 24, hours.passed[hours.whole])[1]
    usual = np.nan_to_num(usual)
    spoilt = hours.poor | hours.blind.any(axis=1) | ~hours.resolved
    lacking = np.where(spoilt, 1, 1 - (hours.running_s - hours.jam_s) / hours.length_s)
    lost = np.bincount(
        by_day.index_of(hours.start_s), lacking * usual[hours.hour_of_day], len(by_day)
    )
    return by_day.take(by_day.whole | (lost < _MOST_LOST * usual.sum()))


def compare(
    by_day: Intervals, hours: Intervals, measured: Measured, heavy: Mask, first_day: date
) -> Change:
    """`heavy` says which of the classes are heavy vehicles."""
    whole = comparable_days(by_day, hours)
    after = whole.local_s // DAY_S >= (first_day - date(1970, 1, 1)).days
    adt = heavy_share = p85 = mean = over = None

    days = _Days(whole.weekday, after, np.full(len(whole), by_day.whole.any()))
    if days.kept.any():
        passed, scaling = whole.passed[days.kept], whole.variance[days.kept]
        adt = days.difference(passed, passed + scaling, np.ones(len(passed)), COUNT_LEVEL)

    classed = whole.counts[:, :, : -len(OTHERS)].sum(axis=(1, 2))
    days = _Days(whole.weekday, after, (classed >= _LEAST_VEHICLES) & heavy.any())
    if days.kept.any():
        classes = whole.estimated[days.kept, :, : -len(OTHERS)].sum(axis=1)
        sizes = classes.sum(axis=1)
        shares = classes[:, heavy].sum(axis=1) / sizes
        least = shares.mean() * (1 - shares.mean()) / classed[days.kept]
        heavy_share = days.difference(shares, least, sizes, COUNT_LEVEL)

    daily = measured.during(whole)
    sizes = np.array([len(day.rows) for day in daily])
    days = _Days(whole.weekday, after, sizes >= _LEAST_VEHICLES)
    if days.kept.any():
        p85, sides = _speeds(days, [daily[at] for at in np.flatnonzero(days.kept)])
        first, second = (side.figures for side in sides)
        mean = first.mean or 0.0, second.mean or 0.0
        if first.over_limit is not None and second.over_limit is not None:
            over = first.over_limit, second.over_limit
    return Change(first_day, adt, heavy_share, p85, mean, over)
