"""Keeping some minutes of what the detector saw, however long the recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

STRIP_S = 60
MOST_STRIPS = 12


@dataclass(frozen=True)
class SoundMap:
    start_s: float
    frame_s: float
    rows: NDArray[Any]
    """Frames by delays: the microphones' correlation. With one microphone, its level in cdB."""
    delays_ms: Sequence[float]


class MapKeeper:
    """Keeps every minute of a short recording, and minutes at even intervals of a long one."""

    def __init__(self, length_s: float, frame_s: float) -> None:
        last = max(0, math.ceil(length_s / STRIP_S) - 1)
        self._frame_s = frame_s
        self._starts_s: dict[int, float] = {}
        self._parts: dict[int, list[NDArray[Any]]] = {
            round(strip): [] for strip in np.linspace(0, last, MOST_STRIPS).tolist()
        }

    def add(self, first_s: float, rows: NDArray[Any]) -> None:
        times_s = first_s + np.arange(len(rows)) * self._frame_s
        strips = times_s // STRIP_S
        for strip in self._parts.keys() & set(strips.astype(int).tolist()):
            self._starts_s.setdefault(strip, float(times_s[strips == strip][0]))
            self._parts[strip].append(rows[strips == strip])

    def maps(self, delays_ms: Sequence[float]) -> list[SoundMap]:
        return [
            SoundMap(start_s, self._frame_s, np.vstack(self._parts[strip]), delays_ms)
            for strip, start_s in sorted(self._starts_s.items())
        ]
