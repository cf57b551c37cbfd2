"""The firmware's sound map on many blocks at once, equal to it bit for bit."""

from array import array
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wayside_node.audio.framing import BLOCK
from wayside_node.audio.sweep import grid, plain, sound_map
from wayside_node.audio.sweep.grid import HALF_WINDOW, NEUTRAL, ORDER, PARTS, ROWS

Words = NDArray[np.int32]

_WINDOW = 2 * HALF_WINDOW + 1
_MARGIN = 32  # samples of zeros either side of a block's signs
_RESULTS = slice(grid.ACTIVITY, grid.PEAKS + 6)
_PART_WEIGHTS = np.array([7, 7, 3, 3, 0], np.int32)
_SKIPS_AT_ONCE = 8


@cache
def _interpolation(span: int, reach: int, first: int, turn_deg: float) -> NDArray[np.float32]:
    """Lags by columns."""
    weights = np.zeros((2 * reach + 1, 2 * span + 1), np.float32)
    bearings = np.arcsin(np.linspace(-1, 1, 2 * span + 1))
    for column, delay in enumerate(span * np.sin(bearings + np.radians(turn_deg))):
        lag, quarter = divmod(first + span + round(delay), 4)
        weights[lag - 1 : lag + 3, column] = plain.CUBIC[quarter]
    return weights


@cache
def _taps(span: int) -> tuple[NDArray[np.intp], Words, NDArray[np.intp], NDArray[np.float32]]:
    """Each tap's place in a window of the map, its weight, where each part's taps begin, and
    each column's weight in each part."""
    table, taps = grid.curves(span), []
    part = 0
    for leftward in range(2):
        at = 0
        while table[at]:
            pairs = table[at + 2 : at + 2 + 2 * table[at]]
            for n, (column, weight) in enumerate(zip(pairs[::2], pairs[1::2], strict=True)):
                row = _WINDOW - 1 - table[at + 1] + n
                taps.append((part, row, 2 * span - column if leftward else column, weight))
            at += 2 + len(pairs)
            part += 1
    parts, rows, columns, weights = np.array(taps).T
    by_column = np.zeros((2 * span + 1, part), np.float32)
    np.add.at(by_column, (columns, parts), weights)
    starts = np.searchsorted(parts, np.arange(part))
    return rows * (2 * span + 1) + columns, weights.astype(np.int32), starts, by_column


def _whiten(lagged: NDArray[Any]) -> Words:
    """Earlier steps by blocks, from lags by blocks."""
    lagged = lagged >> np.maximum(0, np.frexp(lagged[0])[1] - 13)
    error = lagged[0] + (lagged[0] >> 6) + 1
    shares = np.zeros((ORDER, lagged.shape[1]), np.int32)
    for order in range(ORDER):
        missed = (lagged[order + 1] << 10) + (shares[:order] * lagged[order:0:-1]).sum(axis=0)
        share = np.clip(-missed // error, -1000, 1000)
        shares[:order] += share * shares[:order][::-1] >> 10
        shares[order] = share
        error -= error * (share * share >> 10) >> 10
    return shares


def correlate(pairs: NDArray[Any], reach: int) -> tuple[Words, Words]:
    """Frames by lags of differing signs, and each block's activity, from samples by two."""
    samples = pairs.T.astype(np.int32, order="C").reshape(2, -1, BLOCK)
    steps = samples[:, :, 1:] - samples[:, :, :-1]
    stretch = steps[:, :, grid.STRETCH_FIRST - 1 :][:, :, : grid.STRETCH]
    stretch = np.clip(stretch, -grid.MOST_STEP, grid.MOST_STEP)
    lagged = np.array(
        [
            np.vecdot(stretch[:, :, lag:], stretch[:, :, : grid.STRETCH - lag])
            for lag in range(ORDER + 1)
        ]
    )
    filtered = steps << 10
    for lag, shares in enumerate(_whiten(lagged.sum(axis=1)), 1):
        filtered[:, :, lag:] += shares[:, None] * steps[:, :, :-lag]
    falls = np.zeros((2, samples.shape[1], BLOCK + 2 * _MARGIN), bool)
    falls[:, :, _MARGIN + 1 : -_MARGIN] = filtered < 0
    shifted = sliding_window_view(falls[1], BLOCK, axis=1)[
        :, _MARGIN - reach : _MARGIN + reach + 1
    ]
    first = np.packbits(falls[0, :, None, _MARGIN:-_MARGIN], axis=2).view(np.uint64)
    bits = np.bitwise_count(
        np.ascontiguousarray(np.packbits(shifted, axis=2)).view(np.uint64) ^ first
    )
    differing = bits.reshape(len(bits), -1, 2, grid.FRAME // 64).sum(axis=3, dtype=np.int32)
    return differing.transpose(0, 2, 1).reshape(2 * len(bits), -1), lagged[0].T


class SoundMap(sound_map.SoundMap):
    """`prepare` works out a run of blocks, which must then be heard in turn. It is optional.

    It can also allow for a pair that is turned from the road, which the firmware cannot.
    """

    def __init__(
        self, spacing_mm: int, lanes: int, offset_us: int = 0, turn_deg: float = 0
    ) -> None:
        super().__init__(spacing_mm, lanes, plain, offset_us)
        self.span, self.reach = self.state[grid.SPAN], self.state[grid.REACH]
        self._lanes = lanes
        self._columns = _interpolation(self.span, self.reach, self.state[grid.FIRST], turn_deg)
        # The map less NEUTRAL, rows by columns: a ring's worth of the past, then the run.
        self._rows = np.zeros((ROWS, 2 * self.span + 1), np.int32)
        # For those frames and each direction, the best curve's score and its rate.
        self._scores = self._rates = np.zeros((ROWS, 2), np.int32)
        self._results: list[list[int]] = []
        self._done = 0  # blocks of the run
        self._skipping = False  # whether the run is of skipped blocks
        self.correlations = np.zeros((0, 2 * self.reach + 1), np.int16)
        """Of the last run: frames by lags, where 256 is the same sound."""

    def prepare(self, counts: NDArray[Any]) -> None:
        """Samples by lanes, in whole blocks."""
        differing, activity = correlate(counts[:, :: self._lanes - 1], self.reach)
        self.correlations = (grid.FRAME // 2 - differing).astype(np.int16)
        self._run(differing, activity)
        self._skipping = False

    def hear(self, block: Any) -> None:
        if self._skipping or self._done == len(self._results):
            self.prepare(np.frombuffer(block, np.uint16).reshape(BLOCK, -1))
        self._step()

    def skip(self) -> None:
        if not self._skipping or self._done == len(self._results):
            nothing = np.zeros((2 * _SKIPS_AT_ONCE, 2 * self.reach + 1), np.int32)
            self._run(nothing, np.tile(self.state[_RESULTS][:2], (_SKIPS_AT_ONCE, 1)))
            self._skipping = True
        self._step()

    def _step(self) -> None:
        self.state[_RESULTS] = array("i", self._results[self._done])
        self._done += 1

    def focus(self, age: int, leftward: int) -> None:
        """Questions are rare, so the plain kernels answer them from a copy of the ring."""
        super().focus(age, leftward)
        ring = np.frombuffer(self.picture, np.uint8).reshape(-1, grid.COLUMN)
        ring[:, 1:] = self._rows[2 * self._done :][:ROWS].T + NEUTRAL
        self.state[grid.NEWEST] = ROWS - 1

    def _run(self, differing: Words, activity: NDArray[Any]) -> None:
        past = slice(2 * self._done, 2 * self._done + ROWS)
        mean = 4 * differing.sum(axis=1, keepdims=True) // differing.shape[1]
        centred = mean - 4 * differing
        deviation = np.abs(centred).sum(axis=1, keepdims=True) // differing.shape[1]
        gain = (plain.NOISE_UNIT << 10) // (deviation + plain.LEAST_NOISE)
        shown = np.clip((centred * gain + 512) >> 10, -plain.MOST_SHOWN, plain.MOST_SHOWN)
        # These sums stay far below 2^24, so 32-bit floats are exact.
        rows = shown.astype(np.float32) @ self._columns
        self._rows = np.concatenate([self._rows[past], (rows.astype(np.int32) + 64) >> 7])
        scores = self._score(len(rows))
        self._scores = np.concatenate([self._scores[past], scores.max(axis=2)])
        self._rates = np.concatenate([self._rates[past], scores.argmax(axis=2)])

        results = np.empty((len(activity), _RESULTS.stop - _RESULTS.start), np.int32)
        last = differing[1::2]
        results[:, :2] = activity
        results[:, 2], results[:, 3] = centred[1::2].max(axis=1), last.argmin(axis=1)
        results[:, 4] = np.maximum(0, 4 * last.max(axis=1) - 1024)
        results[:, 5::3], results[:, 6::3], results[:, 7::3] = self._peaks()
        self._results, self._done = results.tolist(), 0

    def _score(self, frames: int) -> Words:
        """Frames by directions by rates."""
        places, weights, starts, by_column = _taps(self.span)
        rows = self._rows[-frames - _WINDOW :]
        running = rows.cumsum(axis=0, dtype=np.int32)
        background = (
            (running[_WINDOW:] - running[:-_WINDOW]) * plain.BACKGROUND_SHARE + 2048
        ) >> 12
        firsts = np.arange(1, frames + 1)[:, None] * rows.shape[1]
        sums = np.add.reduceat(
            rows.take(firsts + places) * weights, starts, axis=1, dtype=np.int32
        )
        sums -= (background.astype(np.float32) @ by_column).astype(np.int32)
        parts = np.sort(sums.reshape(frames, 2, -1, PARTS))
        return np.maximum(0, parts @ _PART_WEIGHTS >> 6)

    def _peaks(self) -> tuple[Words, Words, Words]:
        """Blocks by directions: the score, rate and age of the peak that each made known."""
        scores, rates = self._scores[ROWS - 2 :], self._rates[ROWS - 1 : -1]
        peaks = scores[1:-1] * ((scores[1:-1] > scores[:-2]) & (scores[1:-1] >= scores[2:]))
        later = peaks[1::2] > 0
        rates = np.where(later, rates[1::2], rates[::2])
        return peaks[::2] + peaks[1::2], rates, HALF_WINDOW + 2 - later
