"""A recording of any length and rate, a piece at a time, at the node's rate."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import soundfile

from wayside.audio.clips import open_sound
from wayside.errors import WaysideError, warn
from wayside_node.audio.layout import RATE_HZ
from wayside_sim.sound.counts import MID_RAIL
from wayside_sim.sound.voices import Swing

PIECE_S = 16
_FILTER_SAMPLES = 12  # at the slower rate: a little more than the resampling filter reaches


def pieces(name: str, columns: Sequence[int]) -> Iterator[Swing]:
    """Those channels of a file, in counts about zero. They join as if resampled whole."""
    with open_sound(name) as sound:
        yield from _resampled(sound, columns, name)


def _resampled(sound: soundfile.SoundFile, columns: Sequence[int], name: str) -> Iterator[Swing]:
    common = math.gcd(RATE_HZ, sound.samplerate)
    up, down = RATE_HZ // common, sound.samplerate // common
    read = _read(sound, columns, name)
    if up == down:
        yield from read
        return
    from scipy.signal import resample_poly

    # Whole steps of `down` samples, so that each piece begins on one of the new samples.
    margin = down * math.ceil(_FILTER_SAMPLES / min(up, down))
    piece = next(read, None)
    before = np.empty((0, len(columns)), np.float32)
    while piece is not None:
        following = next(read, None)
        after = before[:0] if following is None else following[:margin]
        resampled = resample_poly(np.vstack([before, piece, after]), up, down, padtype="edge")
        yield resampled[len(before) * up // down :][: math.ceil(len(piece) * up / down)]
        before, piece = piece[-margin:], following


def _read(sound: soundfile.SoundFile, columns: Sequence[int], name: str) -> Iterator[Swing]:
    done_s = 0
    while True:
        seconds: list[Swing] = []
        try:
            while len(seconds) < PIECE_S:
                second = sound.read(sound.samplerate, dtype="float32", always_2d=True)
                if not len(second):
                    break
                seconds.append(second[:, columns])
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
