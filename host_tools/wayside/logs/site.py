"""What logs say of one site."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.logs.dating import Record
from wayside.logs.fields import TOTALS
from wayside_node.vehicle import BACKGROUND

_UNPLANNED = ("power", "watchdog", "crash")


@dataclass(frozen=True)
class About:
    """What the node knew of itself, and what its node.toml called things. Empty if unknown."""

    microphones: int = 0
    model_kind: str = ""
    """`road`, `demonstration` or `trained`."""
    geometry: str = ""
    """`given`, if it was told the distances to the lanes."""
    title: str = ""
    place: str = ""
    author: str = ""
    right: str = ""
    left: str = ""


@dataclass(frozen=True)
class Vehicles:
    """Single detections, background included, in order of time. The undated come last."""

    utc_s: NDArray[np.float64]
    """Seconds after 1970, or NaN."""
    uncertain: NDArray[np.bool_]
    result: NDArray[np.int8]
    """An index into `wayside_node.vehicle.RESULTS`."""
    label: NDArray[np.int32]
    """An index into the site's classes, or -1."""
    direction: NDArray[np.int8]
    """0 for unknown, 1 for right and 2 for left."""
    speed_kmh: NDArray[np.float64]
    """NaN if unknown."""
    free: NDArray[np.bool_]
    """In free flow: more than 4 s behind the last of its direction, and into a stretch."""
    poor: NDArray[np.bool_]
    """Heard at reduced effort, by a released node."""


@dataclass(frozen=True)
class Periods:
    """The times of which the log tells, in order. Any other time is a gap.

    Each is a quarter of an hour as a rule, or an hour in a released log.
    """

    utc_s: NDArray[np.float64]
    length_s: NDArray[np.int64]
    deaf_s: NDArray[np.int64]
    """All the time in which a vehicle would have been missed, listening or not."""
    uncertain: NDArray[np.bool_]
    rest: NDArray[np.int32]
    """The vehicles whose single records are gone: by period, by direction, and then background,
    unsure, counted and each class."""
    rest_speeds: NDArray[np.int32]
    """Those of them with a speed: by period, direction and bin. Bins are 5 km/h wide."""
    rest_free_speeds: NDArray[np.int32]
    """The part of those in free flow. It is unknown where `pairs` is."""
    lowest_kmh: NDArray[np.int8]
    """Bin k starts at 5k km/h and this: 1, or 0 in a released log."""
    heard_s: NDArray[np.int64]
    """The time in which it listened. The rest does not depend on the traffic."""
    stage: NDArray[np.int8]
    """The lowest effort, as an index into `wayside_node.energy.effort.STAGE_NAMES`."""
    poor: NDArray[np.bool_]
    """Whether a released node listened at reduced effort in it."""
    doubts: NDArray[np.int64]
    """The bits ONE_MICROPHONE and GEOMETRY."""
    pairs: NDArray[np.int64]
    """The pairs among all its vehicles that passed within PAIR_S of each other, or -1."""


@dataclass(frozen=True)
class Site:
    """A name on a board, for as long as it bore it.

    Each vehicle is once in `vehicles` or once in `periods.rest`, or else is `gone`.
    """

    name: str
    board: str
    classes: list[str]
    models: list[str]
    vehicles: Vehicles
    periods: Periods
    gone: int
    """Vehicles that the node is known to have counted, and that no log holds."""
    records: list[Record]
    """All but the vehicles'. An hour with `heard_s` repeats its quarters."""
    about: About = About()

    def _count(self, singles: Any = True, periods: Any = True) -> int:
        rest = self.periods.rest[:, :, BACKGROUND:].sum(axis=(1, 2))
        return int(((self.vehicles.result != BACKGROUND) & singles).sum() + (rest * periods).sum())

    @property
    def total(self) -> int:
        """The vehicles that the logs hold, dated or not. Background is none."""
        return self._count()

    @property
    def undated(self) -> int:
        return self._count(np.isnan(self.vehicles.utc_s), np.isnan(self.periods.utc_s))

    @property
    def uncertain(self) -> int:
        """Those that have a time, which may be wrong."""
        return self._count(self.vehicles.uncertain, self.periods.uncertain) - self.undated

    @property
    def notes(self) -> list[str]:
        """What is gone or uncertain, and how much of it, in sentences."""
        hours = [record for record in self.records if record["kind"] in TOTALS]
        busy = {(h["run"], h["boot"] + 1) for h in hours if any(h["counts"].values())}
        boots = [record for record in self.records if record["kind"] == "boot"]
        cuts = sum(b["cause"] in _UNPLANNED and (b["run"], b["boot"]) in busy for b in boots)
        said = (
            (self.gone, "Vehicles that were counted but are in none of these logs"),
            (self._count(singles=False), "Vehicles known only from totals"),
            (self.undated, "Vehicles with no date, because the node was never told the time"),
            (self.uncertain, "Vehicles whose times are uncertain, as after a loss of power"),
            (cuts, "Power cuts and resets that may each have lost the minutes before them"),
        )
        return [f"{text}: {count:,}." for count, text in said if count]
