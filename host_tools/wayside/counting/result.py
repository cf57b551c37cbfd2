"""What `count` found."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from wayside.counting.labels import ModelNote
from wayside.counting.maps import SoundMap
from wayside.counting.setup import Setup
from wayside.errors import warn
from wayside.tables.table import fold
from wayside_sim.scoring import WITHIN_S, Crossing, Scores, score


class Counted(NamedTuple):
    """One vehicle. What is not known is None."""

    time_s: float
    """Its closest approach, from the start of the first file."""
    direction: str | None
    speed_kmh: float | None
    label: str | None
    confidence: int | None
    """The label's probability, in percent."""


class Detail(NamedTuple):
    """Where and how a vehicle was heard. docs/counting.md describes these columns."""

    file: str
    file_s: float
    microphones: int
    geometry: str
    doubts: tuple[str, ...]


@dataclass(frozen=True)
class Count:
    recording: str
    start: datetime | None
    start_from: str
    heard: list[tuple[float, float]]
    """Each stretch's start and end, as `time_s`."""
    setup: Setup
    lanes_m: tuple[float | None, float | None]
    model: ModelNote
    vehicles: list[Counted]
    details: list[Detail]
    """One for each of `vehicles`."""
    background: list[Counted]
    """Sounds that were found, and that the model took for no vehicle."""
    maps: list[SoundMap]
    classes: tuple[str, ...]
    cautions: list[str]
    """The warnings about the sound."""

    @property
    def duration_s(self) -> float:
        return self.heard[-1][1] if self.heard else 0.0

    @property
    def heard_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.heard)

    @property
    def local(self) -> bool:
        """Whether `start` has the road's offset from UTC. Recorders write UTC anywhere."""
        ahead = self.start.utcoffset() if self.start else None
        return bool(ahead) or (ahead is not None and self.start_from == "--start")

    def scores(self, truth: Iterable[Crossing]) -> Scores:
        """Against the vehicles that really passed. Letter case does not tell labels apart."""
        truth, edges_s = list(truth), np.reshape(self.heard, (-1, 2)) + np.r_[-WITHIN_S, WITHIN_S]
        within = [t for t in truth if ((edges_s[:, 0] <= t[0]) & (t[0] <= edges_s[:, 1])).any()]
        if len(within) < len(truth):
            warn(
                f"{self.recording}: ends at {self.duration_s:,.0f} s, and did not hear "
                f"{len(truth) - len(within):,} of the true times. They are left out: check that "
                "they are this recording's, and count from its start."
            )
        within, told = _folded(within), _folded(self.vehicles)
        if {one.label for one in within}.isdisjoint(map(fold, self.classes)):
            within = [one._replace(label=None) for one in within]  # they are not the model's
        return score(within, told)


def _folded(vehicles: Iterable[Crossing | Counted]) -> list[Crossing]:
    return [Crossing(*one[:3], one.label and fold(one.label)) for one in vehicles]
