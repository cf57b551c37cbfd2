"""Keeping some minutes of what the detector saw, however long the recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    """Keeps every minute of a short survey, and minutes at even intervals of a long one."""

    def __init__(self) -> None:
        self.maps: list[SoundMap] = []
        self._minutes = 0  # that have been heard
        self._every = 1
        self._last = -1

    def add(self, more: SoundMap) -> None:
        times_s = more.start_s + np.arange(len(more.rows)) * more.frame_s
        strips = (times_s // STRIP_S).astype(int)
        for strip in np.unique(strips).tolist():
            rows = more.rows[strips == strip]
            part = replace(more, start_s=float(times_s[strips == strip][0]), rows=rows)
            if strip != self._last:
                if self._minutes % self._every == 0:
                    self.maps.append(part)
                self._minutes, self._last = self._minutes + 1, strip
            elif _runs_into(last := self.maps[-1], part):
                self.maps[-1] = replace(last, rows=np.vstack([last.rows, rows]))
            if len(self.maps) > MOST_STRIPS:
                self.maps, self._every = self.maps[::2], 2 * self._every


def _runs_into(first: SoundMap, second: SoundMap) -> bool:
    gap_s = second.start_s - first.start_s - len(first.rows) * first.frame_s
    same = first.start_s // STRIP_S == second.start_s // STRIP_S
    return same and abs(gap_s) < first.frame_s and first.delays_ms == second.delays_ms
