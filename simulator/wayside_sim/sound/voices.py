"""What a vehicle sounds like to someone who travels with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import RATE_HZ

Swing = NDArray[np.float32]
"""Sound at 8 kHz, in counts about zero."""

REFERENCE_M = 6.0
LOOP = 1 << 15  # samples: about four seconds
_FINE = 4  # linear interpolation is clean enough between samples this much finer
_SMOOTH = 2000  # samples over which a clip's rise and fall is measured
_FADE = 400


class Loop:
    """A steady sound that repeats, and can be read between its samples."""

    def __init__(self, wave: NDArray[Any]) -> None:
        self._wave = np.asarray(wave, dtype=np.float32)
        self._fine: Swing | None = None

    def at(self, samples: NDArray[np.float32]) -> Swing:
        """The sound at positions of zero or more."""
        if self._fine is None:
            fine = np.fft.irfft(np.fft.rfft(self._wave - self._wave.mean()), _FINE * LOOP) * _FINE
            self._fine = np.append(fine, fine[0])
        places = samples * np.float32(_FINE)
        whole = np.floor(places)
        index = whole.astype(np.intp) & (_FINE * LOOP - 1)
        before = self._fine.take(index)
        return before + (self._fine[1:].take(index) - before) * (places - whole)


@dataclass(frozen=True, eq=False)
class Voice:
    """Both loops are as loud as they would be from REFERENCE_M."""

    label: str
    sound: Loop
    axles_m: tuple[float, ...] = (-1.35, 1.35)
    """Where the sound comes from, ahead of the vehicle's middle."""
    ground: Loop | None = None
    pace: float = 1.0
    """Its speed over the road's usual one, where that shaped its sound."""


def voice_of(
    clip: NDArray[Any], label: str, axles_m: tuple[float, ...] = Voice.axles_m, pace: float = 1.0
) -> Voice:
    """The voice of a recorded pass: its loudest two seconds, with their rise and fall taken out.

    `clip` is in counts about zero: a microphone's samples, or samples by microphone and geophone.
    """
    columns = np.asarray(clip, dtype=float).reshape(len(clip), -1).T
    columns = columns - columns.mean(axis=1, keepdims=True)
    middle = int(np.argmax(_loudness(columns[0])))
    first = max(0, min(middle - RATE_HZ, len(clip) - 2 * RATE_HZ))
    loops = [_steadied(column[first : first + 2 * RATE_HZ]) for column in columns]
    return Voice(label, loops[0], axles_m, loops[1] if len(loops) > 1 else None, pace)


def _loudness(wave: NDArray[Any]) -> NDArray[Any]:
    from scipy.ndimage import uniform_filter1d

    return np.sqrt(np.maximum(uniform_filter1d(wave**2, _SMOOTH), 1e-6))


def _steadied(wave: NDArray[Any]) -> Loop:
    loudness = _loudness(wave)
    wave = wave * (np.percentile(loudness, 90) / loudness)
    # Equal pieces, each fading into the next, and the last into the first.
    fade = min(_FADE, len(wave) // 4)
    step = 1 << ((len(wave) - fade).bit_length() - 1)
    rise = np.sin(np.linspace(0, np.pi / 2, fade))
    starts = np.linspace(0, len(wave) - step - fade, LOOP // step).astype(int)
    loop = np.zeros(LOOP + fade)
    for index, start in enumerate(starts):
        piece = wave[start : start + step + fade].copy()
        piece[:fade] *= rise
        piece[step:] *= rise[::-1]
        loop[index * step : (index + 1) * step + fade] += piece
    loop[:fade] += loop[LOOP:]
    return Loop(loop[:LOOP])
