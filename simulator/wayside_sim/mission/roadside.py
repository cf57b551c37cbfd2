"""A simulated board beside a two-way road, for a node that finds each vehicle's passing."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from wayside_node.audio import plain
from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import BLOCK, BLOCK_MS, GEOPHONE, MICROPHONE, RATE_HZ, SENSORS
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.pass_source import PassSource
from wayside_node.board import Stream
from wayside_node.model import Model
from wayside_node.settings import NO_PIN, Options, Settings
from wayside_node.vehicle import Vehicle
from wayside_sim.mission.board import SimBoard
from wayside_sim.mission.scenario import Scenario
from wayside_sim.mission.supply import Supply
from wayside_sim.sound.counts import MID_RAIL, Counts
from wayside_sim.sound.road import Site
from wayside_sim.sound.scene import SAMPLE_US, Scene
from wayside_sim.twins import audio_twin, sweep_twin
from wayside_sim.world.traffic import Passage

_BLOCK_US = 1000 * BLOCK_MS
_READING_US = 10_000  # as on the board, a block about to be overwritten is lost
_RUN_BLOCKS = 32  # mixed and measured at once


def site_of(options: Options) -> Site:
    """The road that node.toml describes, as the board hears it. An ADC takes its pins in turn."""
    stated_m = options.right_lane_mm / 1000, options.left_lane_mm / 1000
    lanes_m = stated_m if all(stated_m) else Site.lanes_m
    late = -options.channel_offset_us * RATE_HZ / 1e6 or (0 if options.i2s else 0.5)
    return Site(options.spacing_mm / 1000, lanes_m, second_late_samples=late)


class RoadsideBoard(SimBoard):
    """The firmware's source hears every block. `sounds` are the `passages` again."""

    make_source: Callable[..., Any]

    def __init__(
        self,
        scenario: Scenario,
        supply: Supply,
        passages: Iterator[Passage],
        arrived: Callable[[Passage], None],
        settings: Settings,
        model: Model,
        sounds: Iterator[Passage],
    ) -> None:
        super().__init__(scenario, supply, passages, arrived)
        sensors = [channel.sensor for channel in FrontEnd(model).channels]
        two = settings.audio.second_microphone_pin != NO_PIN
        voices, speed_kmh = scenario.examples.voices, scenario.road.speed_kmh
        site = site_of(settings.audio)
        self.scene = Scene(sounds, voices, speed_kmh, site, 1 + two, GEOPHONE in sensors)
        lanes = [(sensor, -1 if sensor == GEOPHONE else 0) for sensor in sensors]
        self.stream: Any = _Converter(self, lanes + [(MICROPHONE, 1)] * two)
        self.stamp_us: int | None = None
        """When the vehicle last sensed passed, by the source's word."""
        self.make_source = partial(_StampingSource, kernel=self.stream)

    def take_stamp_us(self) -> int | None:
        stamp_us, self.stamp_us = self.stamp_us, None
        return stamp_us

    def idle_until(self, time_us: int) -> None:
        if time_us > self.now_us:
            self._supply.idle_us += time_us - self.now_us
            self.awake_us += time_us - self.now_us
            self.now_us = time_us
        if self.coming.start_us <= self.now_us:
            self.catch_up()

    def open_stream(self, pins: Sequence[int], rate_hz: int, block_samples: int) -> Stream:
        self.stream.start(self.claim_backlog() or self.now_us)
        return self.stream


class _StampingSource(PassSource):
    """It tells the board when each vehicle passed, for the score."""

    _board: RoadsideBoard

    def fill(self, vehicle: Vehicle, outcome: int) -> None:
        now_ms = 1000 * vehicle.uptime_s + vehicle.ms
        super().fill(vehicle, outcome)
        ago_ms = now_ms - 1000 * vehicle.uptime_s - vehicle.ms
        self._board.stamp_us = self._board.now_us - 1000 * ago_ms


class _Converter(Stream):
    """The board's stream, and a kernel that answers for its blocks from the NumPy twins."""

    name = "twin"
    accumulate = staticmethod(plain.accumulate)
    cepstrum = staticmethod(plain.cepstrum)

    def __init__(self, board: RoadsideBoard, lanes: list[tuple[int, int]]) -> None:
        """Each lane is a sensor, and its column of the scene."""
        self._board, self._lanes = board, lanes
        self.sweep = SimpleNamespace(SoundMap=lambda *sizes: _SoundMap(*sizes, stream=self))
        self.blocks = 0
        self.start(0)

    def start(self, since_us: int) -> None:
        self._due_us = since_us + _BLOCK_US
        self.index = _RUN_BLOCKS

    def next_block(self) -> "array[int]":
        board = self._board
        late_us = board.now_us - self._due_us
        missed = max(0, (late_us + _READING_US) // _BLOCK_US + 2 - board.backlog_blocks)
        self.overruns += missed
        self.blocks += 1
        full_us = self._due_us + missed * _BLOCK_US
        self.behind_ms = max(0, board.now_us - full_us) // 1000
        board.idle_until(full_us)
        self._due_us = full_us + _BLOCK_US
        self.index += 1 + missed
        if self.index >= _RUN_BLOCKS:
            self._mix((full_us - _BLOCK_US) // SAMPLE_US)
        block: Any = self.run[self.index * BLOCK :][:BLOCK].reshape(-1).data
        return block

    def _mix(self, first: int) -> None:
        counts = self._board.scene.counts(first, _RUN_BLOCKS * BLOCK)
        self.run: Counts = counts.take([column for _, column in self._lanes], axis=1)
        for lane, (sensor, _) in enumerate(self._lanes):
            if self._board.failed(SENSORS[sensor]):
                self.run[:, lane] = MID_RAIL
        self.index = 0
        self._measures: dict[int, list[Any]] = {}

    def close(self) -> None:
        """There is nothing to stop."""

    def measure(self, block: "array[int]", channel: Channel, spectral: bool) -> Any:
        if channel.lane not in self._measures:
            measured = audio_twin.measure(self.run[:, channel.lane], channel.sensor)
            self._measures[channel.lane] = measured.tolist()
        return self._measures[channel.lane][self.index]


class _SoundMap(sweep_twin.SoundMap):
    """It works out the rest of the stream's run at once, which is far quicker than by blocks."""

    def __init__(self, *sizes: Any, stream: _Converter) -> None:
        super().__init__(*sizes)
        self._stream = stream
        self._next: tuple[Any, int] = None, 0

    def hear(self, block: Any) -> None:
        run, index = self._stream.run, self._stream.index
        if self._next[0] is not run or self._next[1] != index:
            self.prepare(run[index * BLOCK :])
        self._next = run, index + 1
        super().hear(block)

    def skip(self) -> None:
        self._next = None, 0
        super().skip()
