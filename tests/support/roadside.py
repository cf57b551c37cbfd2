"""The whole node beside a road of sound, with a comparator on its trigger pin."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from wayside.modelfile import Classifier
from wayside_node.audio.framing import BLOCK_MS, MICROPHONE
from wayside_node.audio.pass_source import PassSource
from wayside_node.board import Board, Stream
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_sim.mission.flash import Flash
from wayside_sim.sound import Counts, Playback
from wayside_sim.twins import audio_twin

_BLOCK_US = 1000 * BLOCK_MS


class Roadside(Board):
    """`road` is samples by sensors. The pin is high while the first is over `trigger_db`.

    `results` collects the vehicles that it reports, and `switched` each
    (time in ms, sensor, on) of its rails.
    """

    def __init__(self, road: Counts, trigger_db: float) -> None:
        self.storage = Flash(lambda: None)
        self.now_us = self._asked_us = 0
        self.results: list[dict[str, Any]] = []
        self.switched: list[tuple[int, str, bool]] = []
        self.on_result = self.results.append
        levels = audio_twin.level_cdb(audio_twin.measure(road[:, 0], MICROPHONE), MICROPHONE)
        self._end_us = len(levels) * _BLOCK_US
        self._loud_us = np.append(np.flatnonzero(levels > 100 * trigger_db) * _BLOCK_US, 1 << 60)
        self._playback = Playback([], lambda: self.now_us, self._pass, road)
        self.kernel: Playback | None = self._playback

    def run(self, classifier: Classifier, **settings: Any) -> Node:
        """Boot a node, and let it run to the end of the road."""
        model, source = (
            Model(io.BytesIO(classifier.blob)),
            partial(PassSource, kernel=self.kernel),
        )
        node = Node(self, Settings(settings), model, make_source=source)
        while self.now_us < self._end_us:
            node.step()
        node.stop()
        node.meter.post()
        return node

    def _pass(self, duration_us: int) -> None:
        self.now_us += duration_us

    def _next_loud_us(self, since_us: int) -> int:
        return int(self._loud_us[self._loud_us.searchsorted(since_us - _BLOCK_US, "right")])

    def ticks_ms(self) -> int:
        return self.now_us // 1000 & 0x3FFFFFFF

    def ticks_us(self) -> int:
        return self.now_us & 0x3FFFFFFF

    def sleep(self, duration_ms: int, wake: bool) -> None:
        until_us = self.now_us + 1000 * duration_ms
        if wake:
            until_us = min(until_us, max(self.now_us, self._next_loud_us(self.now_us)))
        self.now_us = until_us

    def wait(self, duration_ms: int) -> None:
        self.now_us += 1000 * duration_ms

    def worked(self, use: int, duration_us: int) -> None:
        self.now_us += duration_us

    def triggered(self) -> bool:
        since_us, self._asked_us = self._asked_us, self.now_us
        return self._next_loud_us(since_us) <= self.now_us

    def power(self, sensor: str, on: bool) -> None:
        self.switched.append((self.now_us // 1000, sensor, on))

    def open_stream(self, pins: Sequence[int], rate_hz: int, block_samples: int) -> Stream:
        return self._playback.open(pins)
