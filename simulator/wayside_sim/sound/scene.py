"""The sound of a whole mission's road, mixed only where a node listens to it."""

import random
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT
from wayside_sim.sound import air
from wayside_sim.sound.counts import MID_RAIL, Counts
from wayside_sim.sound.road import SPEED_SPREAD, Mover, Site, pass_by
from wayside_sim.sound.voices import Voice
from wayside_sim.world.lanes import HEARD_US, span_us
from wayside_sim.world.traffic import NO_VEHICLE, Passage

SAMPLE_US = 1_000_000 // RATE_HZ
_REACH = HEARD_US // SAMPLE_US
_NOISE_SAMPLES = 1 << 16
_LOOK_BACK_US = 4_000_000


@lru_cache(maxsize=256)  # the runs of a sweep share them
def _rendered(mover: Mover, site: Site, microphones: int, geophone: bool) -> NDArray[np.int16]:
    swing = pass_by(mover, site, _REACH, _REACH, microphones, geophone)
    return np.ascontiguousarray(np.clip(np.rint(swing), -30_000, 30_000), np.int16)


@lru_cache(maxsize=4)
def _noise(columns: int, rms_counts: float) -> NDArray[np.int32]:
    noise = np.random.default_rng(0)
    rows = np.vstack([air.noise(_NOISE_SAMPLES, noise), air.noise(_NOISE_SAMPLES, noise)])
    return np.ascontiguousarray(np.rint(rows[:columns].T * rms_counts), np.int32)


class Scene:
    """`road` is in order of time. Columns are the microphones, and then any geophone."""

    def __init__(
        self,
        road: Iterator[Passage],
        voices: Sequence[Voice],
        speed_kmh: float,
        site: Site,
        microphones: int,
        geophone: bool,
    ) -> None:
        self._road, self._voices, self._site = road, voices, site
        self._sensors = microphones, geophone
        self._near: deque[Passage] = deque()
        rng = random.Random("speeds")
        self._speeds_kmh = [
            [speed_kmh * voice.pace * rng.lognormvariate(0, SPEED_SPREAD) for _ in (RIGHT, LEFT)]
            for voice in voices
        ]
        self._quiet = _noise(microphones + geophone, site.noise_counts)

    def mover(self, passage: Passage) -> Mover:
        """As if it passed at time zero."""
        speed_kmh = self._speeds_kmh[passage.example][passage.left]
        return Mover(0, LEFT if passage.left else RIGHT, speed_kmh, self._voices[passage.example])

    def _from(self, time_us: int) -> Iterator[Passage]:
        """What has not yet gone by then, and all that follows."""
        near, index = self._near, 0
        while True:
            if index == len(near):
                if (passage := next(self._road, None)) is None:
                    return
                near.append(passage)
            if span_us(near[index])[1] > time_us:
                yield near[index]
            elif not index:
                near.popleft()
                continue
            index += 1

    def counts(self, first: int, samples: int) -> Counts:
        """So many samples, from that one since the mission began. Calls must not go back far."""
        at = first % _NOISE_SAMPLES
        repeats = [
            self._quiet[: at + samples - start] for start in range(0, at + samples, _NOISE_SAMPLES)
        ]
        swing = np.concatenate([repeats[0][at:], *repeats[1:]])
        for passage in self._from(first * SAMPLE_US - _LOOK_BACK_US):
            start = passage.middle_us // SAMPLE_US - _REACH - first
            if passage.start_us - HEARD_US >= (first + samples) * SAMPLE_US:
                break
            if passage.example != NO_VEHICLE and -2 * _REACH < start < samples:
                sound = _rendered(self.mover(passage), self._site, *self._sensors)
                part = sound[max(0, -start) : samples - start]
                swing[max(0, start) :][: len(part)] += part
        return np.clip(swing + MID_RAIL, 0, 2 * MID_RAIL - 1).astype(np.uint16)
