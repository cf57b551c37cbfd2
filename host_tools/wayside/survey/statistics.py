"""The figures that a traffic engineer expects of a site."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.intervals import WHOLE, Intervals
from wayside.survey.periods import spans_of, united
from wayside.survey.traffic import BACKGROUND, Rows, Traffic
from wayside.tables.times import HOUR_S, Mask

HEADWAY_EDGES_S = (0, 1, 2, 3, 5, 10, 20, 30, 60, np.inf)
_ROUNDING_S = 1e-4
_LEAST_GAP_S = 60
_NEARLY_ALL = 0.9
_ROUGHEST_PEAK = 0.1  # its standard error, as a share of it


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
    """The busiest hour that starts on a quarter, or on the hour where only totals are left.

    Nearly all of it must have been counted, or sampled well.
    """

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
        fit &= in_hour(quarters.grain_s > 1.2 * HOUR_S) == 0
        unsound_s = quarters.jam_s + quarters.poor_s + quarters.blind_s.max(axis=1)
        fit &= in_hour(quarters.running_s - unsound_s) >= _NEARLY_ALL * HOUR_S
        # The largest of many rough estimates would be mostly luck.
        passed = in_hour(quarters.passed)
        fit &= in_hour(quarters.variance) <= (_ROUGHEST_PEAK * passed) ** 2 + _ROUNDING_S
        self._vehicles = passed.round() * fit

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
    """The start and end of each stretch of its extent in which it was not running."""
    if (extent_s := traffic.extent_s) is None:
        return []
    start_s, end_s = united(spans_of(traffic.periods[~np.isnan(traffic.periods["start_s"])]))
    gaps_s = zip([extent_s[0], *end_s.tolist()], [*start_s.tolist(), extent_s[1]], strict=True)
    return [(from_s, to_s) for from_s, to_s in gaps_s if to_s - from_s > _LEAST_GAP_S]


def to_the_minute(time_s: Floats) -> bool:
    """Whether these times have lost their seconds, as a spreadsheet's CSV often does."""
    return len(time_s) > 2 and not (time_s % 60).any()


def headways_s(traffic: Traffic, vehicles: Rows) -> tuple[Floats, Floats]:
    """The times of these vehicles, and how long until the next: NaN if that is not known."""
    time_s = vehicles["time_s"]
    resting = traffic.periods["rest_s"] > (1 - WHOLE) * traffic.periods["length_s"]
    breaks_s = np.union1d(
        [at for at, _ in data_gaps(traffic)], traffic.periods["start_s"][resting]
    )
    sound = vehicles["single"][:-1] & vehicles["single"][1:]
    sound &= np.diff(np.searchsorted(breaks_s, time_s)) == 0
    if (on_the_minute := time_s % 60 == 0).sum() > 5 + len(time_s) / 20:
        sound &= ~(on_the_minute[:-1] & on_the_minute[1:])  # one of its tables has no seconds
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
