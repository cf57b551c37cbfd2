# mypy: ignore-errors
"""The kernels of `plain` in viper, for boards that are not ARM."""

import micropython
from micropython import const

from wayside_node.sweep.rows_viper import fit, paint, rank, scale, still  # noqa: F401

NAME = "viper"
WORK_BYTES = 264

# `work` holds 16 signs in each half-word, the earliest lowest.
_SECOND_SIGNS = const(66)  # with two half-words of zeros either side
_MOST_LAGS = const(64)
_COLUMN = const(65)
_LAST_ROW = const(63)
_SUM_BIAS = const(65536)
_LANES = const(0)
_REACH = const(1)
_SPAN = const(2)
_NEWEST = const(3)
_ACTIVITY = const(10)


@micropython.viper
def correlate(block: ptr16, work: ptr16, differing: ptr16, state: ptr32):
    lanes = state[_LANES]
    for second in range(2):
        at = second * (lanes - 1)
        last = block[at]
        activity = 0
        for word in range(64):
            bits = 0
            for n in range(16):
                step = block[at] - last
                last += step
                at += lanes
                if step < 0:
                    bits |= 1 << n
                    activity -= step
                else:
                    activity += step
            work[second * _SECOND_SIGNS + word] = bits
        state[_ACTIVITY + second] = activity
    reach = state[_REACH]
    for lag in range(2 * reach + 1):
        at = _SECOND_SIGNS + ((lag - reach) >> 4)
        shift = (lag - reach) & 15
        for frame in range(2):
            count = 0
            for word in range(32 * frame, 32 * frame + 32):
                bits = work[at + word] >> shift | work[at + word + 1] << (16 - shift)
                bits = (bits ^ work[word]) & 0xFFFF
                bits -= (bits >> 1) & 0x5555
                bits = (bits & 0x3333) + ((bits >> 2) & 0x3333)
                bits = (bits + (bits >> 4)) & 0x0F0F
                count += (bits + (bits >> 8)) & 0xFF
            differing[frame * _MOST_LAGS + lag] = count


@micropython.viper
def trace(picture: ptr8, curves: ptr8, sums: ptr32, state: ptr32):
    part = 0
    for leftward in range(2):
        first = leftward * 2 * state[_SPAN] * _COLUMN
        step = _COLUMN - 2 * _COLUMN * leftward
        at = 0
        while curves[at]:
            total = _SUM_BIAS
            row = state[_NEWEST] - curves[at + 1]
            end = at + 2 + 2 * curves[at]
            at += 2
            while at < end:
                column = first + step * curves[at]
                value = picture[column + 1 + (row & _LAST_ROW)] - picture[column]
                total += curves[at + 1] * value
                row += 1
                at += 2
            sums[part] = total
            part += 1
