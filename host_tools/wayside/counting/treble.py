"""Stereo that was compressed hard, so that both channels carry the same treble.

That treble stands still between the microphones, and hides the sweep that the bass still has.
"""

import numpy as np

from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.voices import Swing

_FRAME = 32  # samples, for bands of 250 Hz
_BANDS = slice(4, 15)  # from 1 kHz, since any two microphones share their bass
_ALIKE = 0.6
_TAPS = 41
_MARGIN = 0.8  # the filter's corner is this far below


def merged_from_hz(pair: Swing) -> int | None:
    """The frequency above which the two channels are in phase throughout, if there is one."""
    frames = pair[: len(pair) // _FRAME * _FRAME].T.reshape(2, -1, _FRAME)
    first, second = np.fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))[..., _BANDS]
    alike = np.cos(np.angle(first * second.conj())).mean(axis=0) > _ALIKE
    merged = int(np.cumprod(alike[::-1]).sum())
    return (_BANDS.stop - merged) * RATE_HZ // _FRAME if merged >= 3 else None


def without_treble(second: Swing, from_hz: int) -> Swing:
    """Only the second microphone loses it. The first, which a model hears, stays whole."""
    corner = 2 * _MARGIN * from_hz / RATE_HZ
    taps = np.sinc(corner * (np.arange(_TAPS) - _TAPS // 2)) * np.hamming(_TAPS)
    return np.convolve(second, (taps / taps.sum()).astype(np.float32), "same")
