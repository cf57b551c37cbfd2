# mypy: ignore-errors
"""The light kernels of `plain` in viper. The Thumb and the viper modules both use them."""

import micropython
from micropython import const

_FRAME = const(512)
_MOST_LAGS = const(64)
_COLUMN = const(65)
_LAST_ROW = const(63)
_NEUTRAL = const(128)
_HALF_WINDOW = const(23)
_WINDOW = const(47)
_NOISE_UNIT = const(48)
_LEAST_NOISE = const(30)
_MOST_SHOWN = const(80)
_REACH = const(1)
_SPAN = const(2)
_NEWEST = const(3)
_RIDGE = const(12)
_RIDGE_LAG = const(13)
_TROUGH = const(14)
_AGE = const(21)
_RATE = const(22)
_ROW = const(26)
_ACTIVITY = const(10)
_LAGGED = const(26)
_FILTER = const(36)
_ORDER = const(4)
_WORD_BIAS = const(0x8000000)


@micropython.viper
def whiten(state: ptr32):
    second = _LAGGED + _ORDER + 1
    state[_ACTIVITY] = state[_LAGGED] - _WORD_BIAS
    state[_ACTIVITY + 1] = state[second] - _WORD_BIAS
    energy = state[_ACTIVITY] + state[_ACTIVITY + 1]
    shift = 0
    while energy >> shift >= 8192:
        shift += 1
    for k in range(_ORDER + 1):
        both = state[_LAGGED + k] + state[second + k] - 2 * _WORD_BIAS
        state[_LAGGED + k] = _WORD_BIAS + (both >> shift)
    energy >>= shift
    error = energy + (energy >> 6) + 1
    for order in range(_ORDER):
        missed = (state[_LAGGED + order + 1] - _WORD_BIAS) << 10
        for k in range(order):
            missed += (state[_FILTER + k] - _WORD_BIAS) * (state[_LAGGED + order - k] - _WORD_BIAS)
        share = (0 - missed) // error
        if share > 1000:
            share = 1000
        elif share < -1000:
            share = -1000
        for k in range((order + 1) >> 1):
            early = state[_FILTER + k]
            late = state[_FILTER + order - 1 - k]
            state[_FILTER + k] = early + (share * (late - _WORD_BIAS) >> 10)
            state[_FILTER + order - 1 - k] = late + (share * (early - _WORD_BIAS) >> 10)
        state[_FILTER + order] = _WORD_BIAS + share
        error -= error * (share * share >> 10) >> 10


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
