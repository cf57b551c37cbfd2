"""Clips strung into an endless road, for a board that is played samples rather than blocks."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wayside_node.audio.layout import RATE_HZ
from wayside_sim.sound.counts import Counts, to_counts, to_swing
from wayside_sim.sound.synthetic import synthetic_background

_CONVOY = 3
_HEADWAY_S = 3
_BETWEEN_CONVOYS_S = 12


@dataclass(frozen=True, eq=False)
class Passage:
    """Some empty road and then one vehicle, to be played straight after the last passage."""

    counts: Counts
    """Samples by microphone and geophone."""
    arrives_ms: int
    """When the trigger goes on. It stays on to the end."""
    label: str

    @property
    def duration_ms(self) -> float:
        return 1000 * len(self.counts) / RATE_HZ


def passages(clips: Sequence[Counts], labels: Sequence[str], seed: int = 0) -> Iterator[Passage]:
    """The clips in seeded order, in convoys of three over a quiet background, for ever."""
    random = np.random.default_rng(seed)
    background = to_swing(synthetic_background(seed=seed))
    for place in itertools.count():
        drawn = int(random.integers(len(clips)))
        pause_s = _HEADWAY_S if place % _CONVOY else _BETWEEN_CONVOYS_S
        swing = background[np.arange(pause_s * RATE_HZ + len(clips[drawn])) % len(background)]
        swing[pause_s * RATE_HZ :] += to_swing(clips[drawn])
        yield Passage(to_counts(swing), 1000 * pause_s, labels[drawn])
