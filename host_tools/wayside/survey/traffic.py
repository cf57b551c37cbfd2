"""What was counted at one site, whether by a node or in a table."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints

Rows = NDArray[Any]
Mask = NDArray[np.bool_]

HOUR_S = 3600
DAY_S = 86_400
OTHERS = ("unsure", "counted", "background")
"""The outcomes that follow the classes. Their codes count back from the end."""
UNSURE, COUNTED, BACKGROUND = range(-len(OTHERS), 0)

VEHICLE = np.dtype(
    [
        ("time_s", "f8"),  # since 1970, in UTC; NaN if undated
        ("outcome", "i2"),  # a class, or one of OTHERS
        ("direction", "i2"),  # -1 if unknown
        ("speed_kmh", "f8"),  # NaN if unknown
        ("single", "?"),  # False for one of a total, whose time is only somewhere in its period
        ("uncertain", "?"),
    ]
)
PERIOD = np.dtype(
    [
        ("start_s", "f8"),
        ("length_s", "f8"),
        ("deaf_s", "f8"),
        ("jam_s", "f8"),  # the part of `deaf_s` that passing vehicles do not explain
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
    models: tuple[str, ...] = ()
    """The hashes of the models that gave its labels, as far as known."""
    background: str = OTHERS[BACKGROUND]
    """The model's class that is no vehicle."""
    notes: tuple[str, ...] = ()

    def outcomes(self, vehicles: Rows) -> Ints:
        """How many of these came to each class, and then to each of OTHERS."""
        width = len(self.classes) + len(OTHERS)
        return np.bincount(vehicles["outcome"] % width, minlength=width)

    def between(self, start_s: float, end_s: float) -> Self:
        """The part that is dated from `start_s` to before `end_s`."""
        time_s, periods = self.vehicles["time_s"], self.periods
        first_s = np.maximum(periods["start_s"], start_s)
        length_s = np.minimum(periods["start_s"] + periods["length_s"], end_s) - first_s
        inside = length_s > 0
        periods = periods[inside]
        for field in ("deaf_s", "jam_s"):
            periods[field] *= length_s[inside] / periods["length_s"]
        periods["start_s"], periods["length_s"] = first_s[inside], length_s[inside]
        notes = self.notes
        if undated := np.sum(np.isnan(time_s) & (self.vehicles["outcome"] != BACKGROUND)):
            notes += (f"{undated:,} vehicles have no date, so the range leaves them out.",)
        vehicles = self.vehicles[(time_s >= start_s) & (time_s < end_s)]
        return replace(self, vehicles=vehicles, periods=periods, notes=notes)


def in_order(vehicles: Rows) -> Rows:
    return vehicles[np.argsort(vehicles["time_s"], kind="stable")]


def core_of(periods: Rows) -> tuple[Floats, Floats]:
    """The start and length of each period without its edges, where its totals are placed."""
    edge_s = np.minimum(_LATE_S, periods["length_s"] / 4)
    return periods["start_s"] + edge_s, periods["length_s"] - 2 * edge_s


def within(time_s: Floats, start_s: Floats, end_s: Floats) -> Mask:
    """Whether each time is in any of the spans, which may overlap and need not be in order."""
    begun = np.searchsorted(np.sort(start_s), time_s, "right")
    return begun > np.searchsorted(np.sort(end_s), time_s, "right")
