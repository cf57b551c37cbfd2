"""A recording of any length and rate, a piece at a time, at the node's rate."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import soundfile
import soxr

from wayside.audio.clips import open_sound
from wayside.errors import WaysideError, warn
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.voices import Swing

PIECE_S = 16


def pieces(name: str, columns: Sequence[int]) -> Iterator[Swing]:
    """Those channels of a file, in counts about zero. They join as if resampled whole."""
    with open_sound(name) as sound:
        seconds = _seconds(sound, columns, name)
        if sound.samplerate != RATE_HZ:
            seconds = _resampled(seconds, sound.samplerate, len(columns))
        while some := list(islice(seconds, PIECE_S)):
            piece = np.vstack(some)
            if not np.isfinite(piece).all():
                raise WaysideError(f"{name}: has samples that are not numbers. Export it again.")
            if len(piece):
                yield piece * np.float32(MID_RAIL)


def _resampled(seconds: Iterator[Swing], rate_hz: int, channels: int) -> Iterator[Swing]:
    resampler = soxr.ResampleStream(rate_hz, RATE_HZ, channels)
    yield from map(resampler.resample_chunk, seconds)
    yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True)


def _seconds(sound: soundfile.SoundFile, columns: Sequence[int], name: str) -> Iterator[Swing]:
    """So little at a time stays in the processor's cache, and little is lost to a damaged end."""
    every = list(columns) == list(range(sound.channels))
    done_s = 0
    try:
        while len(second := sound.read(sound.samplerate, dtype="float32", always_2d=True)):
            yield second if every else second.take(columns, axis=1)
            done_s += 1
    except soundfile.LibsndfileError:
        if not done_s:
            raise
        warn(f"{name}: is cut off or damaged after {done_s:,} s. The rest is not counted.")
