"""How fast a site's vehicles went: all of them, those in free flow, and those over the limit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.intervals import Intervals
from wayside.survey.statistics import headways_s, to_the_minute
from wayside.survey.traffic import BACKGROUND, Rows, Traffic
from wayside.tables.times import Mask

FREE_FLOW_S = 4
"""A vehicle is in free flow if it is more than this far behind the last of its direction."""
WELL_OVER = 1.2
"""Of the limit. A share, so that it means the same in km/h and in mph."""
BAND = 5
_MOST_BANDS = 50
_ROUNDING = 1e-6  # a speed that equals the limit is not over it, whatever unit it came in
_MEASURED = np.dtype(
    [
        ("time_s", "f8"),
        ("kmh", "f8"),
        ("weight", "f4"),
        ("direction", "i2"),
        ("outcome", "i2"),
        ("single", "?"),
        ("free", "?"),
    ]
)


@dataclass(frozen=True)
class Speeds:
    """In km/h. A figure is None if no vehicle has a speed, or if it needs a limit."""

    vehicles: int
    mean: float | None = None
    p85: float | None = None
    free_flow_vehicles: int = 0
    free_flow_p85: float | None = None
    over_limit: float | None = None
    well_over_limit: float | None = None
    """Both are shares of the vehicles that have a speed."""


def _p85(kmh: Floats, weights: Floats) -> float | None:
    if not len(kmh):
        return None
    if np.ptp(weights):
        return float(np.quantile(kmh, 0.85, weights=weights, method="inverted_cdf"))
    return float(np.quantile(kmh, 0.85))


def _in_free_flow(traffic: Traffic) -> Mask:
    """For each row of `traffic.vehicles`. One whose headway is not known is not."""
    vehicles = traffic.vehicles
    free, single = vehicles["free"].copy(), vehicles["single"]
    if free[single].any() or to_the_minute(vehicles["time_s"][single]):
        return free  # the node has told, or nobody can
    for way in range(len(traffic.directions)) or [-1]:
        lane = np.flatnonzero((vehicles["direction"] == way) & (vehicles["outcome"] != BACKGROUND))
        free[lane[1:]] |= headways_s(traffic, vehicles[lane])[1].round(3) > FREE_FLOW_S
    return free


@dataclass(frozen=True, eq=False)
class Measured:
    """The vehicles that have a speed, in order of time."""

    rows: Rows
    limit_kmh: float | None

    @classmethod
    def of(cls, traffic: Traffic, weights: Floats, limit_kmh: float | None) -> Self:
        """`weights` says how many vehicles each row of the traffic stands for."""
        vehicles = traffic.vehicles
        kept = ~np.isnan(vehicles["speed_kmh"]) & (vehicles["outcome"] != BACKGROUND)
        rows = np.zeros(kept.sum(), _MEASURED)
        if len(rows):
            for field in ("time_s", "direction", "outcome", "single"):
                rows[field] = vehicles[field][kept]
            rows["kmh"], rows["weight"] = vehicles["speed_kmh"][kept], weights[kept]
            rows["free"] = _in_free_flow(traffic)[kept]
        return cls(rows, limit_kmh)

    def take(self, rows: Mask | Ints | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    def going(self, direction: int) -> Self:
        return self.take(self.rows["direction"] == direction)

    def of_class(self, outcome: int) -> Self:
        """A node's totals do not say whose a speed was, so only single vehicles will do."""
        return self.take(self.rows["single"] & (self.rows["outcome"] == outcome))

    def during(self, intervals: Intervals) -> list[Self]:
        edges_s = intervals.start_s, intervals.start_s + intervals.length_s
        firsts, ends = np.searchsorted(self.rows["time_s"], edges_s).tolist()
        return [self.take(slice(*span)) for span in zip(firsts, ends, strict=True)]

    def by_hour(self, hours: Intervals) -> list[Speeds]:
        """For each of the 24 hours of the local clock, over all days."""
        hour = np.full(len(self.rows), -1, np.int8)
        if len(hours):
            dated = ~np.isnan(self.rows["time_s"])
            hour[dated] = hours.hour_of_day[hours.index_of(self.rows["time_s"][dated])]
        return [self.take(hour == at).figures for at in range(24)]

    @cached_property
    def figures(self) -> Speeds:
        kmh, weights, free = self.rows["kmh"], self.rows["weight"].astype(float), self.rows["free"]
        if not len(kmh):
            return Speeds(0)

        def share_over(factor: float) -> float | None:
            if self.limit_kmh is None:
                return None
            return float(np.average(kmh > self.limit_kmh * factor + _ROUNDING, weights=weights))

        return Speeds(
            len(kmh),
            float(np.average(kmh, weights=weights)),
            _p85(kmh, weights),
            int(free.sum()),
            _p85(kmh[free], weights[free]),
            share_over(1),
            share_over(WELL_OVER),
        )

    def bands(self, unit_kmh: float = 1) -> Floats:
        """The share of vehicles up to BAND units, then over that and up to twice it, and so on.

        A band includes its upper edge, as a limit does. The last of _MOST_BANDS has no end.
        """
        band = np.ceil(self.rows["kmh"] / unit_kmh / BAND - _ROUNDING).clip(1, _MOST_BANDS) - 1
        weights = np.bincount(band.astype(int), self.rows["weight"])
        return weights / (weights.sum() or 1)
