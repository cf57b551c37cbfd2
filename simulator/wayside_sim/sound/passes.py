"""The node's own pass detectors over a recording, with NumPy twins as their kernels."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio import framing, plain
from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import BLOCK, BLOCK_MS, GEOPHONE, MICROPHONE
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.passes import EMPTY_AFTER, HALF_WINDOW, Passes, half_window_of
from wayside_node.audio.peaks import OVER_ONE_COUNT_CDB
from wayside_node.audio.sweep.grid import FRAME_MS
from wayside_node.audio.sweep.passes import SweptPasses
from wayside_node.errors import WaysideError
from wayside_node.model import Model
from wayside_node.settings import Options
from wayside_node.settings_check import RANGES
from wayside_node.vehicle import DIRECTIONS
from wayside_sim.sound.counts import Counts
from wayside_sim.sound.ranging import ranged, unranged
from wayside_sim.twins import audio_twin
from wayside_sim.twins.sweep_twin import SoundMap

SPACING_M = tuple(mm / 1000 for mm in RANGES["spacing_mm"])
"""The least and the most that the microphones may be apart."""

_RUN_BLOCKS = 128  # worked out at once
_KERNEL = SimpleNamespace(accumulate=plain.accumulate, cepstrum=plain.cepstrum)


@dataclass(frozen=True)
class Pass:
    time_s: float
    """Of its closest approach, from the first sample."""
    direction: str
    speed_kmh: float | None
    strength: float
    """Its score over the threshold, so 1 at least."""
    readings: list[int] | None
    """For the model, if there is one."""
    rate_per_s: float = 0.0
    """Its speed over the distance to its lane. It is only rough without `lanes_m`."""
    level_db: float = 0.0
    """Of its tyres, over white noise of one count."""


class PassFinder:
    """Give `feed` counts of any length, and then call `finish`. Memory stays bounded.

    The columns are the microphone, the second if there is one, and then the geophone if there is
    one. `on_map(first_s, rows)` gets the sound map as it is made: frames by `delays_ms`, where 256
    is the same sound in both. With one microphone its one column is the loudness, in cdB.

    Give `turn_deg` if the geometry was measured from the sound. The node's checks of it are then
    left out.
    """

    def __init__(
        self,
        microphones: int = 2,
        spacing_m: float = 0.3,
        lanes_m: tuple[float, float] | None = None,
        model: Model | None = None,
        geophone: bool = False,
        on_map: Callable[[float, NDArray[np.int16]], None] | None = None,
        offset_us: int = 0,
        turn_deg: float | None = None,
    ) -> None:
        self.warnings: list[tuple[str, str]] = []
        self._front = FrontEnd(model) if model else None
        channels = self._front.channels if self._front else [Channel(MICROPHONE)]
        if channels[-1].sensor == GEOPHONE and not geophone:
            raise WaysideError("The model needs a geophone, and the recording has none.")
        self._columns = [microphones if each.sensor else 0 for each in channels]
        self._microphones = microphones
        parts = (channels, half_window_of(model) if model else HALF_WINDOW, self._measure)
        self._map = None
        self.frame_s, self.delays_ms = BLOCK_MS / 1000, np.zeros(1)
        if microphones == 2 and channels[0].sensor == MICROPHONE:
            right_mm, left_mm = (round(1000 * lane_m) for lane_m in lanes_m or (0, 0))
            options = Options({"right_lane_mm": right_mm, "left_lane_mm": left_mm})
            self._columns.append(1)
            sizes = round(1000 * spacing_m), len(self._columns), offset_us
            self._map = SoundMap(*sizes, turn_deg or 0)
            self._passes: Passes = SweptPasses(*parts, self._map, options, self._warn)
            if turn_deg is not None:
                self._passes.pair.trust()
                self._passes.ends.judging = False
            self.frame_s = FRAME_MS / 1000
            self.delays_ms = (
                np.arange(-self._map.reach, self._map.reach + 1) * 1000 / framing.RATE_HZ
            )
        else:
            self._passes = Passes(*parts)
        self._passes.make_room()
        self._on_map = on_map
        self._rest = self._run = np.zeros((0, len(self._columns)), np.uint16)
        self._measures: dict[int, list[Any]] = {}  # of the run, by lane
        self._octaves: NDArray[Any] | None = None  # of gain in the run: blocks by lanes
        self._blocks = self._first_block = 0

    def feed(self, counts: Counts) -> list[Pass]:
        """The vehicles that became known, which is two or three seconds after they passed."""
        counts = (
            np.concatenate([self._rest, counts.reshape(len(counts), -1)[:, self._columns]])
            if len(counts)
            else self._rest
        )
        whole = len(counts) // BLOCK * BLOCK
        self._rest = counts[whole:].copy()
        found = []
        for first in range(0, whole, _RUN_BLOCKS * BLOCK):
            found += self._hear(counts[first : min(whole, first + _RUN_BLOCKS * BLOCK)])
        return found

    def feed_swing(self, swing: NDArray[np.float32]) -> list[Pass]:
        """As `feed`, for whole blocks of counts about zero that may be finer than one count, or
        beyond the converter's range. Nothing is lost to rounding or clipping."""
        found, paired = [], np.array(self._columns) < self._microphones
        for first in range(0, len(swing), _RUN_BLOCKS * BLOCK):
            lanes = swing.T[self._columns, first : first + _RUN_BLOCKS * BLOCK]
            found += self._hear(*ranged(lanes, paired))
        return found

    def finish(self) -> list[Pass]:
        """The vehicles of the last seconds."""
        heard_s, found = self._blocks * BLOCK_MS / 1000, []
        for _ in range(EMPTY_AFTER):
            self._passes.skip(True)
            found += self._taken(heard_s)
        return found

    def _hear(self, run: Counts, octaves: NDArray[Any] | None = None) -> list[Pass]:
        self._octaves = octaves
        self._run, self._measures, self._first_block = run, {}, self._blocks
        if self._map:
            self._map.prepare(run)
        found, levels = [], []
        nothing = array("H")  # the twins have had the samples
        for _ in range(len(run) // BLOCK):
            self._passes.hear(nothing)
            levels.append(self._passes.level_at(0))
            found += self._taken()
        if self._on_map:
            zero = OVER_ONE_COUNT_CDB[self._passes.channels[0].sensor]
            rows = self._map.correlations if self._map else np.array(levels)[:, None] - zero
            self._on_map(self._first_block * BLOCK_MS / 1000, rows.astype(np.int16))
        return found

    def _measure(self, block: "array[int]", channel: Channel, spectral: bool) -> Any:
        if channel.first not in self._measures:
            measured = audio_twin.measure(self._run[:, channel.first], channel.sensor)
            if self._octaves is not None:
                measured = unranged(measured, self._octaves[:, channel.first], channel.sensor)
            self._measures[channel.first] = measured.tolist()
        return self._measures[channel.first][self._blocks - self._first_block]

    def _taken(self, end_s: float = np.inf) -> list[Pass]:
        self._blocks += 1
        passes, found = self._passes, []
        while passes.take():
            time_s = (self._blocks * BLOCK_MS - passes.ago_ms) / 1000
            level_cdb = passes.level_at(passes.ago_ms // BLOCK_MS)
            rate = passes.rate if isinstance(passes, SweptPasses) and passes.direction else 0
            found.append(
                Pass(
                    min(max(0, time_s), end_s),
                    DIRECTIONS[passes.direction],
                    passes.speed_kmh or None,
                    passes.strength_percent / 100,
                    self._readings(),
                    rate * 1000 / (1024 * FRAME_MS),
                    (level_cdb - OVER_ONE_COUNT_CDB[passes.channels[0].sensor]) / 100,
                )
            )
        return found

    def _readings(self) -> list[int] | None:
        if not self._front:
            return None
        self._passes.gather(_KERNEL, self._passes.ago_ms // BLOCK_MS, self._passes.half_window)
        readings = array("i", range(len(self._front.codes)))
        self._front.read(readings)
        return readings.tolist()

    def _warn(self, code: str, text: str) -> None:
        if (code, text) not in self.warnings:
            self.warnings.append((code, text))
