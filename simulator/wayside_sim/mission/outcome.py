"""What came of a simulated deployment."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside_node.store.reader import read_log

OTHER_RESULTS = ("unsure", "background", "counted", "missed")
"""The columns of a confusion matrix that follow the classes."""


class Moment(NamedTuple):
    day: float
    charge: float
    volts: float
    stage: int
    believed_j: float
    """What the node's own gauge says it has spent."""
    share: float = 1.0
    """Of the time, for which its governor plans to listen."""


class Step(NamedTuple):
    """A vehicle's answer after naive Bayes, or after one more SPODE."""

    slot: int
    spodes: int
    probabilities: tuple[float, ...]


class Motion(NamedTuple):
    """Of the vehicles found, as in `wayside_sim.scoring.Scores`. None if the node cannot tell."""

    right_directions: float | None = None
    speed_error: float | None = None
    speed_bias: float | None = None


@dataclass
class Story:
    """One convoy as the node refined it."""

    day: float = 0.0
    truths: list[int] = field(default_factory=list)
    """Each slot's class, or -1 for a false trigger."""
    steps: list[Step] = field(default_factory=list)


@dataclass
class Outcome:
    seed: int
    mission_days: float
    days_alive: float
    ended_by: str
    """"mission", or what first stopped the node: "shutdown" or "brown-out"."""
    classes: tuple[str, ...]
    confusion: list[list[int]]
    """True classes by reported classes and then OTHER_RESULTS. Each vehicle is in it once."""
    reported: list[int]
    """How many of each class the node's log claims, false and repeated detections included."""
    false_detections: int
    counted_twice: int
    resets: int
    spodes: int
    stage_days: dict[str, float]
    energy_j: dict[str, float]
    drawn_j: float
    harvested_j: float
    charge_left: float
    awake_s: float
    timeline: list[Moment]
    files: dict[str, bytes]
    """The node's flash, which holds its log."""
    story: Story | None = None
    wakes: int = 0
    """The times that a latch switched the board on."""
    motion: Motion = field(default_factory=Motion)
    heard: list[tuple[float, float]] = field(default_factory=list)
    """From when to when it listened, in seconds from the start."""
    passed_s: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0), compare=False)
    """When each vehicle passed."""

    @property
    def heard_share(self) -> float:
        return min(1.0, sum(end - start for start, end in self.heard) / self.mission_days / 86_400)

    @cached_property
    def vehicles_heard(self) -> int:
        """Those that passed while it listened."""
        return int(np.sum(np.searchsorted(np.ravel(self.heard), self.passed_s, "right") % 2))

    @property
    def found_heard(self) -> int:
        """Those that it reported. It reports none from outside the time heard."""
        return self.vehicles - self.count("missed") - self.count("background")

    @property
    def survived(self) -> bool:
        return self.ended_by == "mission"

    @property
    def vehicles(self) -> int:
        """All that passed during the mission, whether or not the node was alive."""
        return sum(map(sum, self.confusion))

    @property
    def classified(self) -> int:
        return sum(sum(row[: len(self.classes)]) for row in self.confusion)

    @property
    def correct(self) -> int:
        return sum(row[label] for label, row in enumerate(self.confusion))

    @cached_property
    def logged(self) -> int:
        """The vehicles in the totals that reached the flash, which is what a report would say."""
        totals = {name: data for name, data in self.files.items() if not name.startswith("log-")}
        hours = [record for record in read_log(totals) if record["kind"] == "hour"]
        return sum(sum(h["counts"].values()) + h["unsure"] + h["counted"] for h in hours)

    @property
    def imbalance(self) -> float:
        """What the battery gave against what the loads took, as a share. It should be nothing."""
        used_j = sum(self.energy_j.values())
        return abs(self.drawn_j + self.harvested_j - used_j) / used_j

    def count(self, result: str) -> int:
        """How many vehicles came to one of OTHER_RESULTS."""
        column = len(self.classes) + OTHER_RESULTS.index(result)
        return sum(row[column] for row in self.confusion)

    def summary(self) -> dict[str, Any]:
        """The figures that `wayside simulate --json` prints."""
        plain = (
            "seed mission_days days_alive survived ended_by vehicles classified correct "
            "false_detections counted_twice resets spodes stage_days energy_j drawn_j harvested_j "
            "charge_left awake_s classes confusion reported wakes logged heard_share "
            "vehicles_heard found_heard"
        )
        figures = {name: getattr(self, name) for name in plain.split()}
        figures |= self.motion._asdict()
        return figures | {result: self.count(result) for result in OTHER_RESULTS}
