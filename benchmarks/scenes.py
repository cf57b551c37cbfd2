"""The street clips and the rain clips."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import DATA
from wayside.audio import AudioOptions
from wayside.audio.clips import read_swing
from wayside.audio.folder import sound_files

STREET, RAIN = DATA / "vehicles/street", DATA / "vehicles/rain"

Wave = NDArray[np.float32]


@cache
def rain(half: str) -> list[Wave]:
    """The "tuning" half of the rain clips, or the "held-out" one: every other clip by name."""
    first = ("tuning", "held-out").index(half)
    return [_wave(RAIN / name) for name in sound_files(RAIN)[first::2]]


def _wave(path: Path) -> Wave:
    swing = read_swing(path, AudioOptions())[:, 0]
    return (swing - swing.mean()).astype(np.float32)
