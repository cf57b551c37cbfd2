"""Sound for a simulated node: synthetic vehicles, and recordings played as traffic."""

from wayside_sim.sound.counts import Counts, to_counts
from wayside_sim.sound.playback import Playback
from wayside_sim.sound.synthetic import BACKGROUND, synthetic_background, synthetic_clips

__all__ = [
    "BACKGROUND",
    "Counts",
    "Playback",
    "synthetic_background",
    "synthetic_clips",
    "to_counts",
]
