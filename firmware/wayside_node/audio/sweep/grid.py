"""The sizes, tables and array layouts that the sweep's kernels and the host's twin share.

The viper and assembly kernels repeat the numbers below as private constants or byte offsets.
"""

import math
from array import array

from wayside_node.compat import const

FRAME = const(512)  # samples in one row of the sound map; a block has two
FRAME_MS = const(64)
MOST_LAGS = const(64)  # the room for each frame in `differing`

# Both microphones go through one filter, which flattens the spectrum of their steps from sample
# to sample. It is fitted to a stretch in the middle of each block.
ORDER = const(4)
STRETCH_FIRST = const(448)
STRETCH = const(128)
MOST_STEP = const(1023)  # in that stretch, so that its sums stay small
WORD_BIAS = const(0x8000000)  # a 64-bit port loads words without their sign

# The map is a column for each quarter of a sample of delay. A column holds its background, and
# then a ring of rows. Each is a byte, NEUTRAL plus the correlation in units of the row's noise.
ROWS = const(64)
COLUMN = const(65)
NEUTRAL = const(128)
HALF_WINDOW = const(23)  # a curve is followed for so many rows either side of its middle

# u is kept in 1024ths, so a rate is 1024ths a frame. These are 0.6 to 8 a second.
RATES = (39, 52, 70, 93, 124, 166, 221, 295, 393, 524)
PARTS = const(5)  # of a curve, from the approach to the departure
SUM_BIAS = const(65536)
# 256 u / sqrt(1 + u * u), for u from 0 to 3 in 32nds. No entry is near a rounding tie.
SINES = bytes(round(256 * k / math.sqrt(1024 + k * k)) for k in range(97))

# The words of `state`. First what the caller sets once,
LANES = const(0)  # the second microphone has the last
REACH = const(1)  # the signs are compared at every lag up to this, either way
SPAN = const(2)  # the middle column; the greatest delay is as many columns either side
# then the kernels' own,
NEWEST = const(3)  # the row last painted
HISTORY = const(4)  # for each direction: the last score, its rate, and whether it had risen
# what they give for each block,
ACTIVITY = const(10)  # for each microphone: the energy of its steps in the stretch
RIDGE = const(12)  # in the last frame: the highest correlation over the mean, of 1024,
RIDGE_LAG = const(13)  # its lag plus REACH,
TROUGH = const(14)  # and how far the lowest is under zero
PEAKS = const(15)  # for each direction: a peak's score or 0, its place in RATES, and its age
# and a question for `still` or `fit`.
AGE = const(21)  # in rows before the newest
RATE = const(22)
LEFTWARD = const(23)
FRONT_AXLE = const(24)  # u at that age, plus AXLE_BIAS
REAR_AXLE = const(25)
# The rest is scratch. While the filter is fitted it holds these two, each plus WORD_BIAS,
LAGGED = const(26)  # for each microphone: the stretch's products at lags 0 to ORDER
FILTER = const(36)  # in 1024ths: the share of each earlier step that is added to a step
ROW = const(26)  # and then a word for each lag.
FIRST = const(89)  # set once too: the first column's place among the lags, in quarters
STATE_SIZE = const(90)
AXLE_BIAS = const(4096)

# What each part's weights add up to: the 0.35th power of the time that the curve is followed.
# Noise would ask for the square root, but other sounds do not average away as noise does.
_GAINS = (185, 183, 179, 173, 165, 151, 136, 123, 111, 101)
_curves: "dict[int, bytearray]" = {}


def span_of(spacing_mm: int) -> int:
    """The greatest delay, in quarters of a sample at 343 m/s."""
    return (32 * spacing_mm + 171) // 343


def shift_of(offset_us: int) -> int:
    """The delay of the middle column, in quarters, if the second channel is so late.

    0 stands for an offset that was not measured. One converter's second input is then half a
    sample early, and a recorder's is on time. A quarter of a sample serves both.
    """
    return (4 * offset_us + 62) // 125 if offset_us else -1


def curves(span: int) -> bytearray:
    """Every part of every rate's curve, going right. A zero ends the list.

    A part is how many rows it has, the age of its first, and then each row's column and weight.
    """
    if span not in _curves:
        table = bytearray()
        for rate, gain in zip(RATES, _GAINS):
            _add_curve(table, span, rate, gain)
        _curves[span] = table + b"\0"
    return _curves[span]


def _add_curve(table: bytearray, span: int, rate: int, gain: int) -> None:
    half = min(HALF_WINDOW, 3072 // rate)
    sines = array("h", (SINES[(row * rate + 16) >> 5] for row in range(half + 1)))
    # The parts meet where the delay is a quarter and seven tenths of the most that it reaches.
    inner = sum(4 * sine < sines[half] for sine in sines)
    outer = sum(10 * sine < 7 * sines[half] for sine in sines)
    edges = (-half, 1 - outer, 1 - inner, inner, outer, half + 1)
    for part in range(PARTS):
        rows = range(edges[part], edges[part + 1])
        # A vehicle's power falls as 1 / (1 + u * u), which is 1 less the sine's square.
        weights = [65536 - sines[abs(row)] ** 2 for row in rows]
        total = sum(weights)
        table.append(len(rows))
        table.append(HALF_WINDOW - rows[0])
        for row in rows:
            columns = (span * sines[abs(row)] + 128) >> 8
            table.append(span + columns if row < 0 else span - columns)
            table.append((gain * weights[row - rows[0]] + total // 2) // total)
