# mypy: ignore-errors
"""The kernels of `plain` in viper, for boards that are not ARM."""

import micropython
from micropython import const

from wayside_node.audio.sweep.rows_viper import scale, still, whiten  # noqa: F401

NAME = "viper"
WORK_BYTES = 520

# `work` holds 16 signs in each half-word, the earliest lowest.
_SECOND_SIGNS = const(66)  # with two half-words of zeros either side
_STEPS = const(132)  # then the stretch

_MOST_LAGS = const(64)
_COLUMN = const(65)
_LAST_ROW = const(63)
_NEUTRAL = const(128)
_HALF_WINDOW = const(23)
_WINDOW = const(47)
_RATES = const(10)
_PARTS = const(5)
_SUM_BIAS = const(65536)
_AXLE_BIAS = const(4096)
_BACKGROUND_SHARE = const(35)
_FIRST = const(89)
_REACH = const(1)
_SPAN = const(2)
_NEWEST = const(3)
_HISTORY = const(4)
_PEAKS = const(15)
_AGE = const(21)
_RATE = const(22)
_LEFTWARD = const(23)
_FRONT_AXLE = const(24)
_ROW = const(26)
_LANES = const(0)
_LAGGED = const(26)
_FILTER = const(36)
_ORDER = const(4)
_STRETCH_FIRST = const(448)
_STRETCH = const(128)
_MOST_STEP = const(1023)
_WORD_BIAS = const(0x8000000)


@micropython.viper
def survey(block: ptr16, work: ptr16, state: ptr32):
    lanes = state[_LANES]
    for second in range(2):
        at = second * (lanes - 1) + _STRETCH_FIRST * lanes
        for n in range(_STEPS, _STEPS + _STRETCH):
            step = block[at] - block[at - lanes]
            at += lanes
            if step > _MOST_STEP:
                step = _MOST_STEP
            elif step < 0 - _MOST_STEP:
                step = 0 - _MOST_STEP
            work[n] = step + _MOST_STEP
        for lag in range(_ORDER + 1):
            total = _WORD_BIAS
            for n in range(_STEPS, _STEPS + _STRETCH - lag):
                total += (work[n] - _MOST_STEP) * (work[n + lag] - _MOST_STEP)
            state[_LAGGED + second * (_ORDER + 1) + lag] = total


@micropython.viper
def signs(block: ptr16, work: ptr16, state: ptr32):
    lanes = state[_LANES]
    share_1 = state[_FILTER] - _WORD_BIAS
    share_2 = state[_FILTER + 1] - _WORD_BIAS
    share_3 = state[_FILTER + 2] - _WORD_BIAS
    share_4 = state[_FILTER + 3] - _WORD_BIAS
    for second in range(2):
        at = second * (lanes - 1)
        last = block[at]
        # What earlier steps add to each of the next four.
        next_1 = 0
        next_2 = 0
        next_3 = 0
        next_4 = 0
        for word in range(64):
            bits = 0
            for n in range(16):
                step = block[at] - last
                last += step
                at += lanes
                if (step << 10) + next_1 < 0:
                    bits |= 1 << n
                next_1 = next_2 + share_1 * step
                next_2 = next_3 + share_2 * step
                next_3 = next_4 + share_3 * step
                next_4 = share_4 * step
            work[second * _SECOND_SIGNS + word] = bits


@micropython.viper
def compare(work: ptr16, differing: ptr16, state: ptr32):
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
def paint(picture: ptr8, totals: ptr16, state: ptr32):
    span = state[_SPAN]
    newest = (state[_NEWEST] + 1) & _LAST_ROW
    state[_NEWEST] = newest
    oldest = 1 + ((newest - _WINDOW) & _LAST_ROW)
    newest += 1
    quarters = 4 * _ROW + state[_FIRST]
    at = 0
    for column in range(2 * span + 1):
        k = quarters >> 2
        value = quarters & 3
        if value == 0:
            value = state[k]
        elif value == 2:
            value = (9 * (state[k] + state[k + 1]) - state[k - 1] - state[k + 2] + 8) >> 4
        elif value == 1:
            value = 111 * state[k] + 29 * state[k + 1] - 9 * state[k - 1] - 3 * state[k + 2]
            value = (value + 64) >> 7
        else:
            value = 29 * state[k] + 111 * state[k + 1] - 3 * state[k - 1] - 9 * state[k + 2]
            value = (value + 64) >> 7
        picture[at + newest] = value
        value += totals[column] - picture[at + oldest]
        totals[column] = value
        picture[at] = _NEUTRAL + (((value - _WINDOW * _NEUTRAL) * _BACKGROUND_SHARE + 2048) >> 12)
        quarters += 1
        at += _COLUMN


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


@micropython.viper
def rank(sums: ptr32, frame: int, state: ptr32):
    at = 0
    for leftward in range(2):
        best = 0
        best_rate = 0
        for rate in range(_RATES):
            total = 0
            strongest = 0
            weakest = 2 * _SUM_BIAS
            next_weakest = weakest
            end = at + _PARTS
            while at < end:
                value = sums[at]
                at += 1
                total += value
                if value > strongest:
                    strongest = value
                if value < weakest:
                    next_weakest = weakest
                    weakest = value
                elif value < next_weakest:
                    next_weakest = value
            value = (3 * (total - strongest) + 4 * (weakest + next_weakest) - 20 * _SUM_BIAS) >> 6
            if value > best:
                best = value
                best_rate = rate
        last = _HISTORY + 3 * leftward
        peak = _PEAKS + 3 * leftward
        if state[last + 2] != 0 and best <= state[last]:
            state[peak] = state[last]
            state[peak + 1] = state[last + 1]
            state[peak + 2] = _HALF_WINDOW + 2 - frame
        elif frame == 0:
            state[peak] = 0
        state[last + 2] = 1 if best > state[last] else 0
        state[last] = best
        state[last + 1] = best_rate


@micropython.viper
def fit(picture: ptr8, sines: ptr8, state: ptr32) -> int:
    span = state[_SPAN]
    rate = state[_RATE]
    step = 0 - _COLUMN if state[_LEFTWARD] else _COLUMN
    centre = 1 + span * _COLUMN
    middle = state[_NEWEST] - state[_AGE]
    total = 0
    weights = 1
    for axle in range(2):
        u = state[_FRONT_AXLE + axle] - _AXLE_BIAS
        row = (0 - 2048 - u) // rate + 1
        if row < 0 - _HALF_WINDOW:
            row = 0 - _HALF_WINDOW
        u += row * rate
        while u < 2048 and row <= _HALF_WINDOW:
            if u < 0:
                sine = sines[(16 - u) >> 5]
                at = centre + ((span * sine + 128) >> 8) * step
            else:
                sine = sines[(16 + u) >> 5]
                at = centre - ((span * sine + 128) >> 8) * step
            sine = (52480 - sine * sine) >> 8
            total += sine * picture[at + ((middle + row) & _LAST_ROW)]
            weights += sine
            u += rate
            row += 1
    return 64 * total // weights
