"""Hours of road, made by laying the street clips over the rain clips."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import DATA
from wayside.audio import AudioOptions
from wayside.audio.clips import read_swing
from wayside.audio.folder import labelled_files, sound_files
from wayside.dataset import Ints
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.counts import Counts, to_counts

STREET, RAIN = DATA / "vehicles/street", DATA / "vehicles/rain"
RAIN_COUNTS = 30  # rms
_CONVOY = 5
_BETWEEN_CONVOYS_S = (15, 45)
_FADE = RATE_HZ // 2

Wave = NDArray[np.float32]


@dataclass(frozen=True)
class Scene:
    counts: Counts
    spans_s: NDArray[np.float64]
    """Each vehicle's start and end."""
    clips: NDArray[np.intp]
    """Which street clip each vehicle is."""

    @property
    def hours(self) -> float:
        return len(self.counts) / RATE_HZ / 3600


@cache
def street() -> list[Wave]:
    return [_wave(STREET / name) for name in labelled_files(STREET)[0]]


@cache
def rain(half: str) -> list[Wave]:
    """The "tuning" half of the rain clips, or the "held-out" one: every other clip by name."""
    first = ("tuning", "held-out").index(half)
    return [_wave(RAIN / name) for name in sound_files(RAIN)[first::2]]


def _wave(path: Path) -> Wave:
    swing = read_swing(path, AudioOptions())[:, 0]
    return (swing - swing.mean()).astype(np.float32)


def scene(
    half: str,
    above_db: float = 10,
    gap_s: float = 2,
    levelled: bool = True,
    seed: int = 0,
    clips: Ints | None = None,
) -> Scene:
    """Street clips in convoys of five, `gap_s` from one's end to the next one's start."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(street()) if clips is None else clips)
    spans, at = [], 0
    for place, clip in enumerate(order):
        pause_s = gap_s if place % _CONVOY else random.uniform(*_BETWEEN_CONVOYS_S)
        at += round(pause_s * RATE_HZ)
        spans.append((at, at + len(street()[clip])))
        at = spans[-1][1]
    swing = _rainfall(rain(half), at + 15 * RATE_HZ, levelled, random)
    for clip, (start, end) in zip(order, spans, strict=True):
        wave = street()[clip]
        swing[start:end] += wave * (RAIN_COUNTS * 10 ** (above_db / 20) / wave.std())
    return Scene(to_counts(swing), np.array(spans) / RATE_HZ, order)


def _rainfall(
    clips: list[Wave], samples: int, levelled: bool, random: np.random.Generator
) -> Wave:
    """The clips in seeded order, cross-faded at equal power. Unlevelled, their median is kept."""
    typical = np.median([clip.std() for clip in clips])
    rising = np.sin(np.linspace(0, np.pi / 2, _FADE, dtype=np.float32))
    faded = [
        clip * np.float32(RAIN_COUNTS / (clip.std() if levelled else typical)) for clip in clips
    ]
    for clip in faded:
        clip[:_FADE] *= rising
        clip[-_FADE:] *= rising[::-1]
    swing = np.zeros(samples + len(clips) * max(map(len, clips)) + _FADE, dtype=np.float32)
    at = 0
    while at < samples + _FADE:
        for index in random.permutation(len(faded)):
            swing[at : at + len(faded[index])] += faded[index]
            at += len(faded[index]) - _FADE
    return swing[_FADE : samples + _FADE]


@dataclass(frozen=True)
class Score:
    once: float
    """The share of vehicles with exactly one detection, which touches no other vehicle."""
    twice: float
    missed: float
    false_per_hour: float


def score(road: Scene, detections_s: NDArray[np.float64]) -> Score:
    """`detections_s` has each detection's start and end."""
    starts, ends = detections_s.reshape(-1, 2).T
    touches = (starts < road.spans_s[:, 1:]) & (ends > road.spans_s[:, :1])
    each, vehicles_touched = touches.sum(axis=1), touches.sum(axis=0)
    shared = (touches & (vehicles_touched > 1)).any(axis=1)
    return Score(
        float(np.mean((each == 1) & ~shared)),
        float(np.mean(each > 1)),
        float(np.mean(each == 0)),
        float(np.sum(vehicles_touched == 0) / road.hours),
    )
