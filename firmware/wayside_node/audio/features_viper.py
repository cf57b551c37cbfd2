# mypy: ignore-errors
"""All of a channel's features in one call. `Channel.feature` is the specification."""

import micropython
from micropython import const

_BAND = const(1)
_PEAK = const(17)
_CROSSINGS = const(18)
_CENTROID = const(19)
_SPREAD = const(20)
_FLUX = const(24)
_MOVED = const(29)
_FRAME_CDB = const(2408)
_BIAS = const(1 << 20)  # on each of `found`, since a 64-bit port loads words without their sign


@micropython.viper
def features(totals: ptr32, found: ptr32, hann: ptr16, each: int, blocks: int, loudest: int):
    frames = each * blocks
    steps = frames - each if blocks > 1 else 1
    level = totals[0] // frames
    found[0] = _BIAS + level - _FRAME_CDB
    found[1] = _BIAS + loudest // each - level
    found[2] = _BIAS + totals[_MOVED] // steps
    found[3] = _BIAS + totals[_PEAK] // frames - level + _FRAME_CDB
    found[4] = _BIAS + totals[_CROSSINGS] * 125 // (16 * blocks)
    found[5] = _BIAS + totals[_CENTROID] // frames * 125 * each // 512
    for k in range(4):
        found[6 + k] = _BIAS + totals[_SPREAD + k] // (4 * frames)
        found[10 + k] = _BIAS + totals[_FLUX + k] // (12 * blocks)
        at = _MOVED + _BAND + 4 * k
        total = totals[at] + totals[at + 1] + totals[at + 2] + totals[at + 3]
        found[14 + k] = _BIAS + total // (4 * steps if blocks > 1 else 4)
    mean = 0
    for band in range(16):
        found[18 + band] = totals[_BAND + band] // frames
        mean += found[18 + band]
    for k in range(8):
        total = 0
        for band in range(16):
            total += found[18 + band] * (4096 - hann[4 * (k + 1) * (2 * band + 1) & 255])
        found[34 + k] = _BIAS + (total >> 15)
    low = 0
    high = 0
    for band in range(2, 9):
        low += found[18 + band]
    for band in range(9, 15):
        high += found[18 + band]
    found[42] = _BIAS + low // 7 - high // 6
    found[43] = _BIAS + (low + high) // 13
    found[44] = _BIAS
    for band in range(16):
        found[18 + band] = _BIAS + found[18 + band] - (mean >> 4)


@micropython.viper
def pick(found: ptr32, codes: ptr8, readings: ptr32, count: int, sensor: int):
    """Set the readings of the attributes that are that sensor's."""
    for attribute in range(count):
        if codes[attribute] >> 6 == sensor:
            readings[attribute] = found[codes[attribute] & 63] - _BIAS
