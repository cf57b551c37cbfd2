"""Clips played as traffic to a simulated node's converter."""

from array import array
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wayside_node.audio import plain
from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import BLOCK, BLOCK_MS
from wayside_node.board import Stream
from wayside_sim.sound.counts import Counts, to_counts, to_swing
from wayside_sim.sound.synthetic import synthetic_background
from wayside_sim.twins import audio_twin

_BLOCK_US = 1000 * BLOCK_MS
_READING_US = 10_000  # as on the board, a block about to be overwritten is lost


class _Track:
    """Whole blocks of sound, each sensor's measured when it is first heard."""

    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.blocks = len(counts) // BLOCK
        self._measures: dict[int, list[Any]] = {}
        self._lanes: dict[tuple[int, ...], memoryview] = {}

    def samples(self, block: int, sensors: tuple[int, ...]) -> Any:
        if sensors not in self._lanes:
            self._lanes[sensors] = self.counts[:, sensors].flatten().data
        size = BLOCK * len(sensors)
        return self._lanes[sensors][block * size : (block + 1) * size]

    def measures(self, block: int, sensor: int) -> Any:
        if sensor not in self._measures:
            self._measures[sensor] = audio_twin.measure(self.counts[:, sensor], sensor).tolist()
        return self._measures[sensor][block]


class Playback(Stream):
    """A board's `Stream`, and a kernel for its `PassSource` that answers from the NumPy twin.

    Clips and the looping `background` are samples by microphone and geophone, wired to `pins`.
    `now_us` reads the simulated clock, and `wait_us` moves it on. A clip is heard in whole blocks,
    which shifts it by under 128 ms, so that its blocks are measured only once.
    """

    name = "twin"
    accumulate = staticmethod(plain.accumulate)
    cepstrum = staticmethod(plain.cepstrum)

    def __init__(
        self,
        clips: Sequence[Counts],
        now_us: Callable[[], int],
        wait_us: Callable[[int], None],
        background: Counts | None = None,
        pins: Sequence[int] = (26, 27),
    ) -> None:
        self._clips, self._now_us, self._wait_us, self._pins = clips, now_us, wait_us, list(pins)
        self._background = _Track(synthetic_background() if background is None else background)
        self._tracks: dict[int, _Track] = {}
        self._queue: deque[tuple[int, _Track]] = deque()
        self._heard = self._background, 0
        self._sensors: tuple[int, ...] = ()
        self._due_us = 0
        self._blocks = 2

    def begin(self, clip: int, at_ms: int) -> None:
        """Play a clip from then on. Clips are given in order of time, and may overlap."""
        start = at_ms // BLOCK_MS
        self._forget_before(self._now_us() // _BLOCK_US - self._blocks)
        began, last = self._queue[-1] if self._queue else (0, None)
        if last and began + last.blocks > start:
            track = self._over(self._clips[clip], last.counts[(start - began) * BLOCK :])
        else:
            if clip not in self._tracks:
                self._tracks[clip] = self._over(self._clips[clip], self._background.counts[:0])
            track = self._tracks[clip]
        self._queue.append((start, track))

    def _over(self, clip: Counts, earlier: Counts) -> _Track:
        """The clip over what is left of earlier ones, and then over the background."""
        clip = clip[: len(clip) // BLOCK * BLOCK]
        after = np.arange(len(earlier), len(clip)) % len(self._background.counts)
        swing = to_swing(np.vstack([earlier, self._background.counts[after]]))
        swing[: len(clip)] += to_swing(clip)
        return _Track(to_counts(swing))

    def _forget_before(self, block: int) -> None:
        while len(self._queue) > 1 and self._queue[1][0] <= block:
            self._queue.popleft()

    def open(
        self, pins: Sequence[int], since_us: int | None = None, blocks: int = 2
    ) -> "Playback":
        """What a board's `open_stream` returns. It may have begun earlier, in a longer ring."""
        self._sensors = tuple(self._pins.index(pin) for pin in pins)
        self._due_us = (self._now_us() if since_us is None else since_us) + _BLOCK_US
        self._blocks = blocks
        return self

    def next_block(self) -> "array[int]":
        now_us = self._now_us()
        missed = max(0, (now_us - self._due_us + _READING_US) // _BLOCK_US + 2 - self._blocks)
        self.overruns += missed
        full_us = self._due_us + missed * _BLOCK_US
        if full_us > now_us:
            self._wait_us(full_us - now_us)
        self.behind_ms = (now_us - full_us) // 1000 if now_us > full_us else 0
        self._due_us = full_us + _BLOCK_US
        block = (full_us - _BLOCK_US // 2) // _BLOCK_US
        self._forget_before(block)
        start, track = self._queue[0] if self._queue else (0, None)
        if not (track and 0 <= block - start < track.blocks):
            track = self._background
            start = block - block % track.blocks
        self._heard = track, block - start
        return track.samples(block - start, self._sensors)

    def close(self) -> None:
        """There is nothing to stop."""

    def measure(self, block: "array[int]", channel: Channel, spectral: bool) -> "array[int]":
        """The measures of the block last served. Its bands are there even if not asked for."""
        track, index = self._heard
        return track.measures(index, channel.sensor)
