# mypy: ignore-errors
"""measures_plain in viper. A call costs more than a logarithm, so one loop takes them all."""

import micropython
from micropython import const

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


@micropython.viper
def finish(state: ptr32, mantissas: ptr16, edges: ptr8, out: ptr32):
    frame = state[57]
    bands = state[58]
    state[57] = frame + 1
    if frame == 0:
        for i in range(_MEASURES):
            out[i] = 0
    total = 0
    moment = 0
    for i in range(bands):
        power = state[9 + 2 * i]
        total += power
        moment += (power >> 8) * (edges[i] + edges[i + 1] - 1)
    out[_CENTROID] += moment // ((total >> 12) + 1)

    for i in range(7, 9 + 2 * bands):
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

    out[_LEVEL] += state[7]
    out[_PEAK] += state[8]
    out[_CROSSINGS] += state[5]
    if state[3] < 16 or state[4] > 4079:
        out[_CLIPPED] += 1
    scale = 2 * _OCTAVE_CDB * (11 - state[6])
    for i in range(bands):
        at = 9 + 2 * i
        log = state[at]
        out[_SPREAD + (i >> 2)] += log - state[at + 1]
        state[at] = 0
        state[at + 1] = 0
        log += scale
        out[_BAND + i] += log
        if frame:
            moved = log - state[41 + i]
            if moved < 0:
                moved = 0 - moved
            out[_FLUX + (i >> 2)] += moved
        state[41 + i] = log


@micropython.viper
def accumulate(measures: ptr32, totals: ptr32, blocks: int):
    if blocks == 0:
        for i in range(46):
            totals[i] = 0
    for i in range(_MEASURES):
        totals[i] += measures[i]
    for i in range(17):
        if blocks:
            moved = measures[i] - totals[46 + i]
            if moved < 0:
                moved = 0 - moved
            totals[29 + i] += moved
        totals[46 + i] = measures[i]


@micropython.viper
def cepstrum(means: ptr32, hann: ptr16, order: int) -> int:
    total = 0
    for band in range(16):
        total += means[band] * (4096 - hann[4 * order * (2 * band + 1) & 255])
    return total >> 15
