"""The figures that a traffic engineer expects of a site."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.intervals import Intervals
from wayside.survey.traffic import BACKGROUND, Rows, Traffic
from wayside.tables.times import HOUR_S, Mask

HEADWAY_EDGES_S = (0, 1, 2, 3, 5, 10, 20, 30, 60, np.inf)
_ROUNDING_S = 1e-4
_LEAST_GAP_S = 60


@dataclass(frozen=True)
class Peak:
    start: datetime
    vehicles: int
    uptime: float


@dataclass(frozen=True)
class Convoys:
    """A convoy is two or more vehicles of one direction, each at most `gap_s` behind the last."""

    gap_s: float
    convoys: int
    vehicles: int
    """How many were in a convoy."""
    largest: int
    median_headway_s: float
    headways: list[int]
    """How many headways fall between each pair of HEADWAY_EDGES_S, the lower one included."""


class Peaks:
    """The busiest hour that starts on a quarter, or on the hour where only totals are left."""

    def __init__(self, quarters: Intervals, zone: tzinfo) -> None:
        ends = np.searchsorted(quarters.start_s, quarters.start_s + HOUR_S)

        def in_hour(values: Floats | Ints | Mask) -> Floats:
            sums = np.append(0, np.cumsum(values))
            return sums[ends] - sums[:-1]

        self._start_s, self._zone = quarters.start_s, zone
        self._uptime = in_hour(quarters.uptime) / 4
        self.on_the_hour = quarters.local_s % HOUR_S == 0
        self.morning = quarters.hour_of_day < 12
        fit = (quarters.known & (in_hour(quarters.summed) == 0)) | self.on_the_hour
        self._vehicles = in_hour(quarters.passed).round() * fit

    def among(self, allowed: Mask | None = None, part: slice = slice(None)) -> Peak | None:
        """The first of the busiest, if anything passed."""
        counts = self._vehicles[part] * (True if allowed is None else allowed[part])
        if not counts.any():
            return None
        at = int(counts.argmax()) + (part.start or 0)
        start = datetime.fromtimestamp(self._start_s[at], self._zone)
        return Peak(start, int(self._vehicles[at]), round(float(self._uptime[at]), 4))


def means_by(keys: Ints, size: int, values: Floats) -> tuple[Ints, Floats]:
    """How many rows have each key, and the mean of their values, which is NaN of none."""
    rows, sums = np.bincount(keys, minlength=size), np.zeros((size, *values.shape[1:]))
    np.add.at(sums, keys, values)
    return rows, (sums.T / np.where(rows, rows, np.nan)).T


def data_gaps(traffic: Traffic) -> list[tuple[float, float]]:
    """The start and end of each stretch, between its first and last, when it was not running."""
    periods = np.sort(traffic.periods[~np.isnan(traffic.periods["start_s"])], order="start_s")
    ends_s = np.maximum.accumulate(periods["start_s"] + periods["length_s"])[:-1]
    apart = periods["start_s"][1:] - ends_s > _LEAST_GAP_S
    return list(zip(ends_s[apart].tolist(), periods["start_s"][1:][apart].tolist(), strict=True))


def to_the_minute(time_s: Floats) -> bool:
    """Whether these times have lost their seconds, as a spreadsheet's CSV often does."""
    return len(time_s) > 2 and not (time_s % 60).any()


def headways_s(traffic: Traffic, vehicles: Rows) -> tuple[Floats, Floats]:
    """The times of these vehicles, and how long until the next: NaN if that is not known."""
    time_s = vehicles["time_s"]
    breaks_s = [start_s for start_s, _ in data_gaps(traffic)]
    sound = vehicles["single"][:-1] & vehicles["single"][1:]
    sound &= np.diff(np.searchsorted(breaks_s, time_s)) == 0
    return time_s[:-1], np.where(sound, np.diff(time_s), np.nan)


def convoys_of(traffic: Traffic, gap_s: float) -> Convoys | None:
    """None if there are no single vehicles with times to the second."""
    vehicles = traffic.vehicles[traffic.vehicles["outcome"] != BACKGROUND]
    lanes = (vehicles[vehicles["direction"] == way] for way in range(-1, len(traffic.directions)))
    apart_s = np.concatenate([np.append(headways_s(traffic, lane)[1], np.nan) for lane in lanes])
    known_s = apart_s[~np.isnan(apart_s)].round(3)
    if not len(known_s) or to_the_minute(vehicles["time_s"]):
        return None
    sizes = np.diff(np.flatnonzero(~(apart_s <= gap_s + _ROUNDING_S)), prepend=-1)
    sizes = sizes[sizes > 1]
    return Convoys(
        gap_s,
        len(sizes),
        int(sizes.sum()),
        int(sizes.max(initial=0)),
        float(np.median(known_s)),
        np.histogram(known_s, HEADWAY_EDGES_S)[0].tolist(),
    )
