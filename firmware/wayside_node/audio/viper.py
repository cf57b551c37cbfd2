# mypy: ignore-errors
"""The kernels of `plain` in viper, for boards that are not ARM.

`work` holds each value plus _BIAS, since a 64-bit port loads 32-bit words without their sign.
"""

import micropython
from micropython import const

NAME = "viper"

_BIAS = const(1 << 20)
_NEXT_SAMPLE = const(0)
_STRIDE = const(1)
_FOLD = const(2)
_LOWEST = const(3)
_HIGHEST = const(4)
_SIGN_CHANGES = const(5)
_HEADROOM = const(6)
_ENERGY = const(7)
_PEAK_SQUARED = const(8)
_POWERS = const(9)
_LAST_LOGS = const(41)
_FRAMES_DONE = const(57)
_BANDS_USED = const(58)
_LEVEL = const(0)
_BAND = const(1)
_PEAK = const(17)
_CROSSINGS = const(18)
_CENTROID = const(19)
_SPREAD = const(20)
_FLUX = const(24)
_CLIPPED = const(28)
_MEASURES = const(29)
_OCTAVE_CDB = const(301)
_BANDS = const(16)
_MOVED = const(29)
_PREVIOUS = const(46)


@micropython.viper
def scan(block: ptr16, work: ptr32, hann: ptr16, state: ptr32):
    at = state[_NEXT_SAMPLE]
    stride = state[_STRIDE]
    folded = state[_FOLD] > 1
    total = 0
    lowest = 4095
    highest = 0
    for n in range(256):
        sample = block[at]
        at += stride
        if folded:
            sample = (sample + block[at] + block[at + stride] + block[at + 2 * stride]) >> 2
            at += 3 * stride
        work[n] = sample
        total += sample
        if sample < lowest:
            lowest = sample
        if sample > highest:
            highest = sample
    state[_NEXT_SAMPLE] = at
    mean = (total + 128) >> 8
    peak = highest - mean
    if mean - lowest > peak:
        peak = mean - lowest
    headroom = 11
    while peak << headroom >= 4096:
        headroom -= 1
    energy = 0
    crossings = 0
    last = 0
    for n in range(256):
        sample = work[n] - mean
        energy += sample * sample
        if sample ^ last < 0:
            crossings += 1
        last = sample
        work[n] = ((sample * hann[n]) >> (14 - headroom)) + _BIAS
    state[_LOWEST] = lowest
    state[_HIGHEST] = highest
    state[_SIGN_CHANGES] = crossings
    state[_HEADROOM] = headroom
    state[_ENERGY] = energy
    state[_PEAK_SQUARED] = peak * peak


@micropython.viper
def fft(work: ptr32, hann: ptr16):
    span = 128
    step = 2
    while span > 1:
        first = 0
        k = 0
        while first < span:
            cos = 4096 - hann[k]
            sin = hann[k + 64] - 4096
            a = first
            while a < 256:
                b = a + span
                real = work[a] - work[b]
                imaginary = work[a + 1] - work[b + 1]
                work[a] += work[b] - _BIAS
                work[a + 1] += work[b + 1] - _BIAS
                work[b] = ((real * cos + imaginary * sin) >> 12) + _BIAS
                work[b + 1] = ((imaginary * cos - real * sin) >> 12) + _BIAS
                a = b + span
            first += 2
            k += step
        span >>= 1
        step <<= 1


@micropython.viper
def bands(work: ptr32, hann: ptr16, route: ptr8, state: ptr32):
    k = 1
    at = 0
    while route[at]:
        a = 2 * route[at]
        b = 2 * route[at + 1]
        band = _POWERS + 2 * route[at + 2]
        cos = 4096 - hann[k]
        sin = hann[k + 64] - 4096
        across = work[a] - work[b]
        along = work[a + 1] + work[b + 1] - 2 * _BIAS
        real = (work[a] + work[b] - 2 * _BIAS + ((along * cos - across * sin) >> 12)) >> 4
        imaginary = (work[a + 1] - work[b + 1] - ((across * cos + along * sin) >> 12)) >> 4
        power = real * real + imaginary * imaginary
        state[band] += power
        if power > state[band + 1]:
            state[band + 1] = power
        k += 1
        at += 3


@micropython.viper
def finish(state: ptr32, mantissas: ptr16, edges: ptr8, out: ptr32):
    frame = state[_FRAMES_DONE]
    bands = state[_BANDS_USED]
    state[_FRAMES_DONE] = frame + 1
    if frame == 0:
        for i in range(_MEASURES):
            out[i] = 0
    total = 0
    moment = 0
    for i in range(bands):
        power = state[_POWERS + 2 * i]
        total += power
        moment += (power >> 8) * (edges[i] + edges[i + 1] - 1)
    out[_CENTROID] += moment // ((total >> 12) + 1)

    # A call costs more than a logarithm, so one loop takes them all.
    for i in range(_ENERGY, _POWERS + 2 * bands):
        power = state[i] + 1
        log = 6 * _OCTAVE_CDB
        while power >> 11:
            power >>= 5
            log += 5 * _OCTAVE_CDB
        while power >= 128:
            power >>= 1
            log += _OCTAVE_CDB
        while power < 64:
            power <<= 1
            log -= _OCTAVE_CDB
        state[i] = log + mantissas[power - 64]

    out[_LEVEL] += state[_ENERGY]
    out[_PEAK] += state[_PEAK_SQUARED]
    out[_CROSSINGS] += state[_SIGN_CHANGES]
    if state[_LOWEST] < 16 or state[_HIGHEST] > 4079:
        out[_CLIPPED] += 1
    scale = 2 * _OCTAVE_CDB * (11 - state[_HEADROOM])
    for i in range(bands):
        at = _POWERS + 2 * i
        log = state[at]
        out[_SPREAD + (i >> 2)] += log - state[at + 1]
        state[at] = 0
        state[at + 1] = 0
        log += scale
        out[_BAND + i] += log
        if frame:
            moved = log - state[_LAST_LOGS + i]
            if moved < 0:
                moved = 0 - moved
            out[_FLUX + (i >> 2)] += moved
        state[_LAST_LOGS + i] = log


@micropython.viper
def accumulate(measures: ptr32, totals: ptr32, blocks: int):
    if blocks == 0:
        for i in range(_PREVIOUS):
            totals[i] = 0
    for i in range(_MEASURES):
        totals[i] += measures[i]
    for i in range(_BAND + _BANDS):
        if blocks:
            moved = measures[i] - totals[_PREVIOUS + i]
            if moved < 0:
                moved = 0 - moved
            totals[_MOVED + i] += moved
        totals[_PREVIOUS + i] = measures[i]


@micropython.viper
def cepstrum(means: ptr32, hann: ptr16, order: int) -> int:
    total = 0
    for band in range(_BANDS):
        total += means[band] * (4096 - hann[4 * order * (2 * band + 1) & 255])
    return total >> 15
