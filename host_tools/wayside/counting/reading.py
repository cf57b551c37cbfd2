"""A recording of any length and rate, a piece at a time, at the node's rate."""

from collections.abc import Iterator, Sequence

import numpy as np
import soundfile
import soxr

from wayside.audio.clips import open_sound
from wayside.errors import WaysideError, warn
from wayside_node.audio.layout import RATE_HZ
from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.voices import Swing

PIECE_S = 16


def pieces(name: str, columns: Sequence[int]) -> Iterator[Swing]:
    """Those channels of a file, in counts about zero. They join as if resampled whole."""
    with open_sound(name) as sound:
        if sound.samplerate == RATE_HZ:
            yield from _read(sound, columns, name)
            return
        resampler = soxr.ResampleStream(sound.samplerate, RATE_HZ, len(columns))
        for piece in _read(sound, columns, name):
            if len(resampled := resampler.resample_chunk(piece)):
                yield resampled
        rest = resampler.resample_chunk(np.empty((0, len(columns)), np.float32), last=True)
        if len(rest):
            yield rest


def _read(sound: soundfile.SoundFile, columns: Sequence[int], name: str) -> Iterator[Swing]:
    done_s = 0
    while True:
        seconds: list[Swing] = []
        try:
            while len(seconds) < PIECE_S:
                second = sound.read(sound.samplerate, dtype="float32", always_2d=True)
                if not len(second):
                    break
                seconds.append(second.take(columns, axis=1))
        except soundfile.LibsndfileError:
            if not (done_s or seconds):
                raise
            warn(
                f"{name}: is cut off or damaged after {done_s + len(seconds):,} s. The rest is "
                "not counted."
            )
        if seconds:
            piece = np.vstack(seconds)
            if not np.isfinite(piece).all():
                raise WaysideError(f"{name}: has samples that are not numbers. Export it again.")
            yield piece * np.float32(MID_RAIL)
        if len(seconds) < PIECE_S:
            return
        done_s += PIECE_S
