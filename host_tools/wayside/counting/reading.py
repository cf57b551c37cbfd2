"""A recording of any length and rate, a piece at a time, at the node's rate."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import soxr

from wayside.audio.decoding import Sound, open_sound
from wayside.errors import warn
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.voices import Swing

_AT_ONCE = 2


def pieces(name: str, columns: Sequence[int]) -> Iterator[Swing]:
    """Those channels of a file, in counts about zero. They join as if resampled whole."""
    with open_sound(name) as sound:
        seconds = _seconds(sound, columns, name)
        if sound.rate_hz != RATE_HZ:
            seconds = _resampled(seconds, sound.rate_hz, len(columns))
        while some := list(islice(seconds, _AT_ONCE)):
            piece = np.vstack(some)
            if len(piece):
                yield piece * np.float32(MID_RAIL)


def _resampled(seconds: Iterator[Swing], rate_hz: int, channels: int) -> Iterator[Swing]:
    resampler = soxr.ResampleStream(rate_hz, RATE_HZ, channels)
    yield from map(resampler.resample_chunk, seconds)
    yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True)


def _seconds(sound: Sound, columns: Sequence[int], name: str) -> Iterator[Swing]:
    for piece in sound.pieces():
        yield piece.samples.take(columns, axis=1)
    if sound.damaged:
        warn(f"{name}: is cut off or damaged. What is left is counted.")
