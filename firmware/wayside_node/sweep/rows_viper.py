# mypy: ignore-errors
"""The lighter kernels of `plain` in viper. The Thumb and the viper modules both use them."""

import micropython
from micropython import const

_FRAME = const(512)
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
_NOISE_UNIT = const(32)
_LEAST_NOISE = const(20)
_MOST_SHOWN = const(80)
_BACKGROUND_SHARE = const(35)
_SKEW = const(1)

_REACH = const(1)
_SPAN = const(2)
_NEWEST = const(3)
_HISTORY = const(4)
_RIDGE = const(12)
_RIDGE_LAG = const(13)
_TROUGH = const(14)
_PEAKS = const(15)
_AGE = const(21)
_RATE = const(22)
_LEFTWARD = const(23)
_FRONT_AXLE = const(24)
_ROW = const(26)


@micropython.viper
def scale(differing: ptr16, frame: int, state: ptr32):
    lags = 2 * state[_REACH] + 1
    first = frame * _MOST_LAGS
    total = 0
    most = 0
    least = _FRAME + 1
    for lag in range(lags):
        count = differing[first + lag]
        total += count
        if count > most:
            most = count
        if count < least:
            least = count
            state[_RIDGE_LAG] = lag
    mean = 4 * total // lags
    state[_RIDGE] = mean - 4 * least
    state[_TROUGH] = 4 * most - 1024 if most > 256 else 0
    total = 0
    for lag in range(lags):
        count = mean - 4 * differing[first + lag]
        total += count if count > 0 else 0 - count
    gain = (_NOISE_UNIT << 10) // (total // lags + _LEAST_NOISE)
    for lag in range(lags):
        count = ((mean - 4 * differing[first + lag]) * gain + 512) >> 10
        if count > _MOST_SHOWN:
            count = _MOST_SHOWN
        elif count < 0 - _MOST_SHOWN:
            count = 0 - _MOST_SHOWN
        state[_ROW + lag] = _NEUTRAL + count


@micropython.viper
def paint(picture: ptr8, totals: ptr16, state: ptr32):
    span = state[_SPAN]
    newest = (state[_NEWEST] + 1) & _LAST_ROW
    state[_NEWEST] = newest
    oldest = 1 + ((newest - _WINDOW) & _LAST_ROW)
    newest += 1
    quarters = 4 * (_ROW + state[_REACH]) - span - _SKEW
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
def rank(sums: ptr32, frame: int, state: ptr32):
    at = 0
    for leftward in range(2):
        best = 0
        best_rate = 0
        for rate in range(_RATES):
            total = 0
            weakest = 2 * _SUM_BIAS
            next_weakest = weakest
            end = at + _PARTS
            while at < end:
                value = sums[at]
                at += 1
                total += value
                if value < weakest:
                    next_weakest = weakest
                    weakest = value
                elif value < next_weakest:
                    next_weakest = value
            value = (2 * total + _PARTS * (weakest + next_weakest - 4 * _SUM_BIAS)) >> 6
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
def still(picture: ptr8, sines: ptr8, state: ptr32) -> int:
    span = state[_SPAN]
    rate = state[_RATE]
    half = 3072 // rate
    if half > _HALF_WINDOW:
        half = _HALF_WINDOW
    middle = state[_NEWEST] - state[_AGE]
    weights = 256
    for row in range(1, half + 1):
        total = sines[(row * rate + 16) >> 5]
        total = (65536 - total * total) >> 8
        state[_ROW + row] = total
        weights += 2 * total
    strongest = _NEUTRAL * weights
    at = 1 + (span >> 2) * _COLUMN
    while at <= 1 + (2 * span - (span >> 2)) * _COLUMN:
        total = picture[at + (middle & _LAST_ROW)] << 8
        for row in range(1, half + 1):
            both = picture[at + ((middle - row) & _LAST_ROW)]
            both += picture[at + ((middle + row) & _LAST_ROW)]
            total += state[_ROW + row] * both
        if total > strongest:
            strongest = total
        at += 2 * _COLUMN
    return 16 * (strongest - _NEUTRAL * weights) // weights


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
