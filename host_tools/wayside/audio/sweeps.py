"""Finding the sweeps of the delay between two microphones, with no knowledge of their geometry.

Delays are in samples at 8 kHz, and are positive when the second microphone hears a sound later.
"""

from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wayside_node.audio.framing import RATE_HZ

Map = NDArray[np.float32]
"""DELAYS by frames: the microphones' correlation, in deviations of its noise."""

FRAME = 512
FRAME_S = FRAME / RATE_HZ
STEP = 0.25
DELAYS = np.arange(-40, 40 + STEP, STEP)
STRONG = 4.0
_BINS = np.arange(20, 236)  # 300 to 3,700 Hz, which is above the wind
_NOISE = 1.15 / np.sqrt(2 * len(_BINS))
_LEAST_WIDTH = 2.0  # from end to end
_SHARP_WIDTH = 8.0
_RATES = 0.4 * 1.3 ** np.arange(12)  # speed over distance, a second
_HALF = 40  # frames either side of a passing
_COLUMNS = 25  # across a sweep, whatever its width
_PART_EDGES = (-0.7, -0.25, 0.25, 0.7)
_LEAST_SCORE = 0.3  # of a ridge that has each frame to itself
_APART = 24  # frames
_SECOND = 16  # frames


class Sweep(NamedTuple):
    frame: int
    rate: float
    """Positive if the delay rises."""
    score: float


class Found(NamedTuple):
    low: float
    high: float
    sweeps: list[Sweep]
    """The clearest first."""


@cache
def _to_delays() -> NDArray[np.float32]:
    turns = 2 * np.pi * np.outer(DELAYS, _BINS) / FRAME
    pairs = np.stack([np.cos(turns), -np.sin(turns)], axis=2).reshape(len(DELAYS), -1)
    return (pairs / (len(_BINS) * _NOISE)).astype(np.float32)


def delay_map(pair: NDArray[Any]) -> Map:
    """Every frequency has the same say, so the ridge is narrow: the phase transform."""
    frames = pair[: len(pair) // FRAME * FRAME].T.astype(np.float32).reshape(2, -1, FRAME)
    window = np.sin(np.pi * np.arange(1, FRAME) / FRAME).astype(np.float32)
    first, second = np.fft.rfft(np.diff(frames) * window, FRAME).take(_BINS, axis=2)
    cross = second * first.conj()
    cross /= np.maximum(np.abs(cross), 1e-30)
    return _to_delays() @ cross.view(np.float32).T


def swelling(pair: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each frame is louder than those a second either side, as a passing is. Between two
    vehicles the delay jumps from one end to the other too, but the sound is then at its lowest."""
    steps = np.diff(pair[: len(pair) // FRAME * FRAME, 0].astype(np.float32).reshape(-1, FRAME))
    levels = np.pad(np.log(np.vecdot(steps, steps) + 1e-20), 3 * _SECOND // 2, "edge")
    means = sliding_window_view(levels, _SECOND + 1).mean(axis=1)
    return 2 * means[_SECOND:-_SECOND] > means[: -2 * _SECOND] + means[2 * _SECOND :]


def ridge_shape(apart: NDArray[np.float32]) -> NDArray[np.float32]:
    """The height of one source's ridge, so far from its top."""
    middle, width = float(_BINS.mean()) / FRAME, len(_BINS) / FRAME
    return np.cos(2 * np.pi * middle * apart) * np.sinc(width * apart)


def moving(delays: Map) -> tuple[Map, float]:
    """Without what is always there: a fountain, or treble that compression has merged.
    Then the delay at which that was strongest."""
    background = np.percentile(delays[:, :: 1 + delays.shape[1] // 1024], 30, axis=1)
    background = np.maximum(0, background - np.median(background))
    return delays - background.astype(np.float32)[:, None], DELAYS[background.argmax()]


def ridge(delays: Map) -> NDArray[np.float64]:
    """The delay of each frame that has a clear one, which the next frame bears out."""
    paired = delays[:, 1:] + delays[:, :-1]
    at = DELAYS[paired.argmax(axis=0)]
    clear = paired.max(axis=0) > np.sqrt(2) * STRONG
    return at[2:][clear[2:] & clear[:-2] & (np.abs(at[2:] - at[:-2]) < 2)]


def find_sweeps(delays: Map, passing: NDArray[np.bool_]) -> Found | None:
    """Vehicles are far away for most of the time that they are heard, so the ridge piles up at
    both ends. A sound that stands still piles it up too, so several pairs of ends are tried."""
    heard = ridge(delays)
    if len(heard) < 8:
        return None
    lows, highs = np.percentile(heard, [[0.5, 4, 15, 35], [99.5, 96, 85, 65]], method="nearest")
    shares = delays / np.maximum(delays.max(axis=0), STRONG)
    tried = [
        Found(low, high, _sweeps(shares, passing, low, high))
        for low, high in product(np.unique(lows), np.unique(highs))
        if high - low >= _LEAST_WIDTH
    ]
    best = max(tried, key=_evidence, default=None)
    return best if best and best.sweeps else None


def _evidence(found: Found) -> float:
    """A narrow sweep says less, since any ridge that wavers will draw one."""
    return sum(one.score for one in found.sweeps) * min(found.high - found.low, _SHARP_WIDTH)


def _sweeps(shares: Map, passing: NDArray[np.bool_], low: float, high: float) -> list[Sweep]:
    columns = np.rint((np.linspace(low, high, _COLUMNS) - DELAYS[0]) / STEP).astype(int)
    slack = round((high - low) / _COLUMNS / STEP)  # a turned pair's sweep is not quite this shape
    near = np.clip(columns[:, None] + np.arange(-slack, slack + 1), 0, len(DELAYS) - 1)
    shown = np.pad(shares[near].max(axis=1), ((0, 0), (_HALF, _HALF)))
    windows = sliding_window_view(shown, shares.shape[1], axis=1)
    scores = np.array([_score(windows, rate) for rate in _RATES]) * passing
    sizes = np.abs(scores).max(axis=0)
    highest = sliding_window_view(np.pad(sizes, _APART), 2 * _APART + 1).max(axis=1)
    sweeps = []
    for frame in np.flatnonzero((sizes == highest) & (sizes >= _LEAST_SCORE)).tolist():
        rate = np.abs(scores[:, frame]).argmax()
        sweeps.append(Sweep(frame, _RATES[rate] * np.sign(scores[rate, frame]), sizes[frame]))
    return sorted(sweeps, key=lambda one: -one.score)


def _score(windows: NDArray[np.float32], rate: float) -> NDArray[np.float32]:
    """For each frame, the weakest parts of a rising curve less those of a falling one. Whatever
    stands still lights both alike."""
    half = min(_HALF, int(2.5 / rate / FRAME_S))
    rows = np.arange(-half, half + 1)
    sines = np.sin(np.arctan(rate * rows * FRAME_S))
    columns = np.rint((sines + 1) * (_COLUMNS - 1) / 2).astype(int)
    parts = np.searchsorted(_PART_EDGES, sines / sines[-1]) == np.arange(5)[:, None]
    means = (parts / parts.sum(axis=1, keepdims=True)).astype(np.float32)
    rising, falling = (
        np.sort(means @ windows[way, _HALF + rows], axis=0)[:2].mean(axis=0).clip(0)
        for way in (columns, columns[::-1])
    )
    return rising - falling
