"""What a recording's opening says of its level and its microphones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import BLOCK, FRAME, RATE_HZ
from wayside_sim.sound.voices import Swing

_MOST_S = 600
_ENOUGH_PEAKS = 16
_WINDOW_BLOCKS = 16
_PROMINENCE_DB = 4
_LOUDEST = 8
_ABOUT_PEAK = 4 * RATE_HZ
_SILENT_DB = -120.0


@dataclass(frozen=True)
class Opening:
    """Levels are the first channel's, in dB over one count rms."""

    quiet_db: float
    loud_db: float
    peak_db: float | None
    """The median of two seconds about each peak, most of which are vehicles."""
    peaks: int
    """How many of them the excerpt holds."""
    excerpt: Swing
    """The sound about the loudest peaks, end to end, or else the first of it."""


def opening_of(pieces: Iterable[Swing]) -> Opening | None:
    """Hear enough peaks to judge by, or ten minutes. None if there is not one block of sound."""
    kept: list[Swing] = []
    levels_db = np.empty(0)
    for piece in pieces:
        whole = piece[: len(piece) // BLOCK * BLOCK]
        if kept or whole.any():  # an editor's silence says nothing
            kept.append(whole)
            levels_db = np.append(levels_db, _levels_db(whole[:, 0]))
        if len(levels_db) * BLOCK >= _MOST_S * RATE_HZ or len(_peaks(levels_db)) >= _ENOUGH_PEAKS:
            break
    if not len(levels_db):
        return None
    peaks = _peaks(levels_db)
    loudest = sorted(peaks, key=peaks.__getitem__)[-_LOUDEST:]
    heard = np.zeros(len(levels_db) * BLOCK, bool)
    for block in loudest or [0]:
        heard[max(0, block * BLOCK - _ABOUT_PEAK) : block * BLOCK + _ABOUT_PEAK] = True
    masks = np.split(heard, np.cumsum([len(piece) for piece in kept]))
    excerpt = np.vstack([piece[mask] for piece, mask in zip(kept, masks, strict=False)])
    sounding_db = levels_db[levels_db > _SILENT_DB] if levels_db.max() > _SILENT_DB else levels_db
    quiet_db, loud_db = np.percentile(sounding_db, [10, 99])
    peak_db = float(np.median(list(peaks.values()))) if peaks else None
    return Opening(quiet_db, loud_db, peak_db, len(loudest), excerpt)


def _levels_db(wave: Swing) -> NDArray[np.float64]:
    power = wave.reshape(-1, BLOCK // FRAME, FRAME).var(axis=2).astype(float)
    return (10 * np.log10(np.maximum(power, 10 ** (_SILENT_DB / 10)))).mean(axis=1)


def _peaks(levels_db: NDArray[np.float64]) -> dict[int, float]:
    """The level about each peak, by its block."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

    smooth_db = uniform_filter1d(levels_db, _WINDOW_BLOCKS)
    highest = smooth_db == maximum_filter1d(smooth_db, 2 * _WINDOW_BLOCKS)
    rise_db = smooth_db - minimum_filter1d(smooth_db, 8 * _WINDOW_BLOCKS)
    found = np.flatnonzero(highest & (rise_db >= _PROMINENCE_DB))
    return {int(block): float(smooth_db[block]) for block in found}
