"""A simulated board with a microphone and a geophone."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import BLOCK, BLOCK_MS, SENSORS
from wayside_node.audio.source import AudioSource
from wayside_node.board import Stream
from wayside_sim.mission.board import SimBoard
from wayside_sim.mission.scenario import Scenario
from wayside_sim.mission.supply import Supply
from wayside_sim.sound import Playback
from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.twins import audio_twin
from wayside_sim.world.traffic import NO_VEHICLE, Passage


class HearingBoard(SimBoard):
    """Each passage plays its clip. A false trigger has only the background to be heard."""

    def __init__(
        self,
        scenario: Scenario,
        supply: Supply,
        passages: Iterator[Passage],
        arrived: Callable[[Passage], None],
        pins: Sequence[int],
    ) -> None:
        def heard(passage: Passage) -> None:
            arrived(passage)
            # What passed while the node was dead or deaf needs no mixing.
            if passage.example != NO_VEHICLE and passage.end_us + 1000 * BLOCK_MS > self.now_us:
                self._playback.begin(passage.example, passage.start_us // 1000)

        super().__init__(scenario, supply, passages, heard)
        clips = scenario.examples.clips
        self._playback = Playback(clips, lambda: self.now_us, self._idle, pins=pins)
        kernel = _Failing(self._playback, self) if self._fails_us else self._playback
        self.make_source = partial(AudioSource, kernel=kernel)

    def _idle(self, duration_us: int) -> None:
        self._supply.idle_us += duration_us
        self.now_us += duration_us
        self.awake_us += duration_us
        if self.coming.start_us <= self.now_us:
            self.catch_up()

    def open_stream(self, pins: Sequence[int], rate_hz: int, block_samples: int) -> Stream:
        return self._playback.open(pins, self.claim_backlog(), self.backlog_blocks)


class _Failing:
    """An audio kernel to which a failed sensor is silent."""

    def __init__(self, playback: Playback, board: SimBoard) -> None:
        self.name, self.accumulate = playback.name, playback.accumulate
        self.cepstrum = playback.cepstrum
        self._playback, self._board = playback, board
        flat = np.full(BLOCK, MID_RAIL, dtype=np.uint16)
        self._silence = [
            audio_twin.measure(flat, sensor)[0].tolist() for sensor in range(len(SENSORS))
        ]

    def measure(self, block: "array[int]", channel: Channel, spectral: bool) -> Any:
        if self._board.failed(SENSORS[channel.sensor]):
            return self._silence[channel.sensor]
        return self._playback.measure(block, channel, spectral)
