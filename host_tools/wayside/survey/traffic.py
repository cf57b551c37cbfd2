"""What was counted at one site, whether by a node or in a table."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints
from wayside.tables.times import Mask

Rows = NDArray[Any]
OTHERS = ("unsure", "counted", "background")
"""The outcomes that follow the classes. Their codes count back from the end."""
UNSURE, COUNTED, BACKGROUND = range(-len(OTHERS), 0)

VEHICLE = np.dtype(
    [
        ("time_s", "f8"),  # since 1970, in UTC; NaN if undated
        ("outcome", "i2"),  # a class, or one of OTHERS
        ("direction", "i2"),  # -1 if unknown
        ("lane", "i2"),  # tells a direction's lanes apart, where a table does; or else 0
        ("speed_kmh", "f8"),  # NaN if unknown
        ("count", "i4"),  # how many vehicles the row is. One that has a speed is always 1
        ("free", "?"),  # one of a node's total, which the node found to be in free flow
        ("single", "?"),  # False for one of a total, whose time is only somewhere in its period
        ("uncertain", "?"),
    ]
)
PERIOD = np.dtype(
    [
        ("start_s", "f8"),
        ("length_s", "f8"),
        ("deaf_s", "f8"),  # all the time in which a new vehicle would have been missed
        ("rest_s", "f8"),  # the part of `deaf_s` in which it was off by plan
        ("jam_s", "f8"),  # the part that neither a plan nor passing vehicles explain
        ("blind", "u2"),  # a bit for each direction that was not being counted
        ("poor", "?"),  # it listened in a way that spoils the count
        ("filled", "?"),  # its totals came already scaled up for `rest_s`
        ("summed", "?"),  # some of its vehicles survive only in a total
        ("uncertain", "?"),
    ]
)
_LATE_S = 120  # a node may close its hour this late


@dataclass(frozen=True, eq=False)
class Traffic:
    name: str
    classes: tuple[str, ...]
    directions: tuple[str, ...]
    vehicles: Rows
    """Of VEHICLE, in order of time, with the undated last. Background sounds are among them."""
    periods: Rows
    """Of PERIOD: when the counter was running. Other time is a gap."""
    dated: bool = True
    """False if times are seconds into a recording."""
    origin_s: float | None = None
    """When its recording began."""
    span_s: tuple[float, float] | None = None
    """When its data begin and end, if that may be beyond its periods."""
    models: tuple[str, ...] = ()
    """The hashes of the models that gave its labels, as far as known."""
    background: str = OTHERS[BACKGROUND]
    """The model's class that is no vehicle."""
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    """What a reader must know before trusting any figure."""
    microphones: int = 0
    """The fewest that it counted with. 0 if that is unknown, or it did not count by sound."""
    by_one_microphone: float = 0
    """The share of its vehicles that were counted with only one."""
    by_trigger: float = 0
    """The share that a node counted by its trigger alone."""
    model_kind: str = ""
    """"road" for the ready model of that name, "demonstration", or else what the input says."""
    title: str = ""
    place: str = ""
    author: str = ""
    direction_names: tuple[tuple[str, str], ...] = ()
    """Pairs of a direction and the name that the input wants shown for it."""

    @property
    def demonstration(self) -> bool:
        return self.model_kind == "demonstration"

    @property
    def extent_s(self) -> tuple[float, float] | None:
        """From its start to its end, with any gaps there. None if no period has a date."""
        start_s = self.periods["start_s"]
        ends_s = np.concatenate([self.span_s or (), start_s, start_s + self.periods["length_s"]])
        ends_s = ends_s[~np.isnan(ends_s)]
        return (float(ends_s.min()), float(ends_s.max())) if len(ends_s) else None

    def outcomes(self, vehicles: Rows) -> Ints:
        """How many of these came to each class, and then to each of OTHERS."""
        width = len(self.classes) + len(OTHERS)
        return np.bincount(vehicles["outcome"] % width, vehicles["count"], width).astype(int)

    def between(self, start_s: float, end_s: float) -> Self:
        """The part that is dated from `start_s` to before `end_s`."""
        time_s, periods = self.vehicles["time_s"], self.periods
        first_s = np.maximum(periods["start_s"], start_s)
        length_s = np.minimum(periods["start_s"] + periods["length_s"], end_s) - first_s
        inside = length_s > 0
        periods = periods[inside]
        for field in ("deaf_s", "rest_s", "jam_s"):
            periods[field] *= length_s[inside] / periods["length_s"]
        periods["start_s"], periods["length_s"] = first_s[inside], length_s[inside]
        notes = self.notes
        if undated := total_of(self.vehicles[np.isnan(time_s)]):
            notes += (f"{undated:,} vehicles have no date, so the range leaves them out.",)
        vehicles = self.vehicles[(time_s >= start_s) & (time_s < end_s)]
        span_s = self.span_s and (max(self.span_s[0], start_s), min(self.span_s[1], end_s))
        span_s = span_s if span_s and span_s[0] < span_s[1] else None
        return replace(self, vehicles=vehicles, periods=periods, span_s=span_s, notes=notes)


def single_vehicles(size: int) -> Rows:
    """Rows of one vehicle each, of which nothing is known yet."""
    rows = np.zeros(size, VEHICLE)
    rows["outcome"], rows["direction"], rows["speed_kmh"] = COUNTED, -1, np.nan
    rows["count"], rows["single"] = 1, True
    return rows


def total_of(vehicles: Rows) -> int:
    """How many vehicles these rows are. Background sounds are none."""
    return int(vehicles["count"][vehicles["outcome"] != BACKGROUND].sum())


def heard_well(traffic: Traffic) -> Traffic:
    """As if the counter had been deaf whenever it heard poorly."""
    periods, vehicles = traffic.periods.copy(), traffic.vehicles
    poor = periods[periods["poor"]]
    for field in ("deaf_s", "jam_s"):
        periods[field][periods["poor"]] = poor["length_s"]
    periods["poor"] = False
    spoiled = within(vehicles["time_s"], poor["start_s"], poor["start_s"] + poor["length_s"])
    return replace(traffic, vehicles=vehicles[~spoiled], periods=periods)


def in_order(vehicles: Rows) -> Rows:
    return vehicles[np.argsort(vehicles["time_s"], kind="stable")]


def listening_s(periods: Rows) -> Floats:
    """For each period, the time in which it was listening or busy with a vehicle."""
    return periods["length_s"] - periods["rest_s"] - periods["jam_s"]


def core_of(periods: Rows) -> tuple[Floats, Floats]:
    """The start and length of each period without its edges, where its totals are placed."""
    edge_s = np.minimum(_LATE_S, periods["length_s"] / 4)
    return periods["start_s"] + edge_s, periods["length_s"] - 2 * edge_s


def within(time_s: Floats, start_s: Floats, end_s: Floats) -> Mask:
    """Whether each time is in any of the spans, which may overlap and need not be in order."""
    begun = np.searchsorted(np.sort(start_s), time_s, "right")
    return begun > np.searchsorted(np.sort(end_s), time_s, "right")
