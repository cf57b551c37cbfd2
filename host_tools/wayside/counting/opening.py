"""What a survey's first vehicles say of its level and its microphones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wayside.audio.decoding import Samples
from wayside.counting.stream import Chunk
from wayside.dataset import Floats, Ints
from wayside_node.audio.framing import BLOCK, FRAME, RATE_HZ

_ENOUGH_S = 240
_WINDOW_BLOCKS = 16
_PROMINENCE_DB = 4
_ABOUT_PEAK_BLOCKS = 36
_SILENT_DB = -120.0


@dataclass(frozen=True)
class Opening:
    """Levels are in dB over one count rms."""

    excerpt: Samples
    """Lanes by samples: the sound about the peaks, end to end."""
    levels_db: Floats
    """Of the excerpt: lanes by blocks."""
    peaks_db: Floats
    """Lanes by peaks, most of which are vehicles: the level of the two seconds about each."""


def openings(chunks: Iterable[Chunk], lanes: int) -> Iterator[Opening]:
    """A few minutes at a time. After the first sound, time with no peak is passed over."""
    kept: list[Opening] = []
    begun = False
    for chunk in chunks:
        own = chunk.lanes[-lanes:, slice(*chunk.own)]
        if len(own) < lanes or not own.any():  # an editor's silence says nothing
            continue
        kept.append(opening_of(own, whole=not begun))
        begun = True
        if sum(one.excerpt.shape[1] for one in kept) >= _ENOUGH_S * RATE_HZ:
            yield _joined(kept)
            kept = []
    if any(one.excerpt.size for one in kept):
        yield _joined(kept)


def opening_of(lanes: Samples, whole: bool = True) -> Opening:
    """Of lanes by whole blocks."""
    levels_db = _levels_db(lanes)
    smooth_db = _about(levels_db, _WINDOW_BLOCKS // 2).mean(axis=-1)
    peaks = _peaks(smooth_db[smooth_db.std(axis=1).argmax()])
    if not whole:
        near = _about(np.isin(np.arange(levels_db.shape[1]), peaks), _ABOUT_PEAK_BLOCKS).any(-1)
        lanes = lanes.reshape(len(lanes), -1, BLOCK)[:, near].reshape(len(lanes), -1)
        levels_db = levels_db[:, near]
    return Opening(lanes, levels_db, smooth_db[:, peaks])


def _joined(parts: list[Opening]) -> Opening:
    return Opening(
        np.hstack([one.excerpt for one in parts]),
        np.hstack([one.levels_db for one in parts]),
        np.hstack([one.peaks_db for one in parts]),
    )


def _levels_db(lanes: Samples) -> Floats:
    frames = lanes.reshape(len(lanes), -1, BLOCK // FRAME, FRAME)
    frames = frames - frames.mean(axis=-1, keepdims=True)
    power = np.vecdot(frames, frames).astype(float) / FRAME
    return (10 * np.log10(np.maximum(power, 10 ** (_SILENT_DB / 10)))).mean(axis=-1)


def _about(values: np.ndarray, half: int) -> np.ndarray:
    """Along the last axis, each value's neighbours on a new one."""
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(half, half)], "edge")
    return sliding_window_view(padded, 2 * half + 1, axis=-1)


def _peaks(smooth_db: Floats) -> Ints:
    highest = smooth_db == _about(smooth_db, _WINDOW_BLOCKS).max(axis=-1)
    rise_db = smooth_db - _about(smooth_db, 4 * _WINDOW_BLOCKS).min(axis=-1)
    return np.flatnonzero(highest & (rise_db >= _PROMINENCE_DB))
