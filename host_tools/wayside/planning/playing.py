"""A stereo recording, played once to an emulated Pico's two microphones."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np
import soxr

from wayside.audio.decoding import open_sound
from wayside.errors import WaysideError
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound.counts import MID_RAIL, Counts, to_counts, to_i2s

_AHEAD_MS = 300_000  # laid out before it is due, since a sleeping board skips time


def _pieces(path: str | Path) -> Iterator[Counts]:
    with open_sound(path) as sound:
        if sound.channels < 2:
            raise WaysideError(
                f"{path}: has one channel. Play a stereo recording, or a folder of clips."
            )
        resampler = soxr.ResampleStream(sound.rate_hz, RATE_HZ, 2)
        for piece in sound.pieces():
            pair = piece.samples[:, [0, 1 % piece.samples.shape[1]]].copy()
            yield to_counts(MID_RAIL * resampler.resample_chunk(pair))
        yield to_counts(MID_RAIL * resampler.resample_chunk(np.empty((0, 2), np.float32), True))


class Playing:
    """The file's full scale is the node's, and its left channel is the first microphone's.

    A node of analog microphones hears it on `adc_channels`.
    """

    def __init__(self, path: str | Path, adc_channels: tuple[int, ...] = ()) -> None:
        self._path, self._adc_channels = path, adc_channels
        self._pieces = _pieces(path)
        self._first = self._next_minute()
        if not len(self._first):
            raise WaysideError(f"{path}: has no sound to play. Copy it again.")

    def _next_minute(self) -> Counts:
        taken = [np.empty((0, 2), np.uint16)]
        for piece in self._pieces:
            taken.append(piece)
            if sum(map(len, taken)) >= 60 * RATE_HZ:
                break
        return np.vstack(taken)

    def _play_to_adc(self, pico: Pico, counts: Counts, at_ms: float | Literal["stream"]) -> None:
        for channel, lane in zip(self._adc_channels, counts.T, strict=False):
            pico.play(channel, lane, RATE_HZ, at_ms)

    def cue(self, pico: Pico) -> None:
        """Have it begin when the board next starts to listen."""
        pico.play_i2s(to_i2s(self._first), "stream")
        self._play_to_adc(pico, self._first, "stream")

    def drive(self, pico: Pico) -> Iterator[str]:
        """Keep a cued Pico supplied while it serves its port, and say when it begins and ends."""
        while not (starts_ms := pico.stream_starts_ms()):
            time.sleep(0.05)
        yield f"Playing {self._path}."
        at_ms = starts_ms[0] + len(self._first) * 1000 / RATE_HZ
        while len(counts := self._next_minute()):
            await_time(pico, at_ms - _AHEAD_MS)
            if pico.status().i2s_frames:
                pico.play_i2s(to_i2s(counts), at_ms)
            else:
                self._play_to_adc(pico, counts, at_ms)
            at_ms += len(counts) * 1000 / RATE_HZ
        await_time(pico, at_ms)
        yield f"{self._path} has ended."


def await_time(pico: Pico, time_ms: float) -> None:
    while pico.status().time_ms < time_ms:
        time.sleep(0.05)
