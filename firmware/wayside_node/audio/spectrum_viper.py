# mypy: ignore-errors
"""spectrum_plain in viper, for boards that are not ARM.

`work` holds each value plus _BIAS, since a 64-bit port loads 32-bit words without their sign.
"""

import micropython
from micropython import const

_BIAS = const(1 << 20)


@micropython.viper
def scan(block: ptr16, work: ptr32, hann: ptr16, state: ptr32):
    at = state[0]
    stride = state[1]
    folded = state[2] > 1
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
    state[0] = at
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
    state[3] = lowest
    state[4] = highest
    state[5] = crossings
    state[6] = headroom
    state[7] = energy
    state[8] = peak * peak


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
        band = 9 + 2 * route[at + 2]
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
