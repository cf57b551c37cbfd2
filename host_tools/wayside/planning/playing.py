"""A stereo recording, played once to an emulated Pico's two microphones."""

import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from wayside.audio.decoding import read_stretch
from wayside.errors import WaysideError
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound.counts import MID_RAIL, Counts, to_counts, to_i2s

_PIECE_S = 60
_AHEAD_MS = 300_000  # laid out before it is due, since a sleeping board skips time


class Playing:
    """The file's full scale is the node's, and its left channel is the first microphone's.

    A node of analog microphones hears it on `adc_channels`.
    """

    def __init__(self, path: str | Path, adc_channels: tuple[int, ...] = ()) -> None:
        self._path, self._adc_channels = path, adc_channels
        self._first = self._piece(0)
        if not len(self._first):
            raise WaysideError(f"{path}: has no sound to play. Copy it again.")
        if self._first.shape[1] < 2:
            raise WaysideError(
                f"{path}: has one channel. Play a stereo recording, or a folder of clips."
            )

    def _piece(self, index: int) -> Counts:
        samples = read_stretch(self._path, index * _PIECE_S, _PIECE_S, RATE_HZ)
        return to_counts(samples[:, :2] * MID_RAIL)

    def cue(self, pico: Pico) -> None:
        """Have it begin when the board next starts to listen."""
        pico.play_i2s(to_i2s(self._first), "stream")
        for channel, lane in zip(self._adc_channels, self._first.T, strict=False):
            pico.play(channel, lane, RATE_HZ, "stream")

    def drive(self, pico: Pico) -> Iterator[str]:
        """Keep a cued Pico supplied while it serves its port, and say when it begins and ends."""
        while not (starts_ms := pico.stream_starts_ms()):
            time.sleep(0.05)
        yield f"Playing {self._path}."
        i2s, piece, at_ms = pico.status().i2s_frames > 0, self._first, starts_ms[0]
        for index in count(1):
            at_ms += len(piece) * 1000 / RATE_HZ
            if len(piece) < _PIECE_S * RATE_HZ:
                break
            await_time(pico, at_ms - _AHEAD_MS)
            piece = self._piece(index)
            if i2s:
                pico.play_i2s(to_i2s(piece), at_ms)
            for channel, lane in zip(() if i2s else self._adc_channels, piece.T, strict=False):
                pico.play(channel, lane, RATE_HZ, at_ms)
        await_time(pico, at_ms)
        yield f"{self._path} has ended."


def await_time(pico: Pico, time_ms: float) -> None:
    while pico.status().time_ms < time_ms:
        time.sleep(0.05)
