"""The sizes, tables and array layouts that every kernel and the host's twin share.

Logarithms are of power, in hundredths of a decibel (cdB). The viper and assembly kernels repeat
the indices below, and those of a frame's state in `plain`, as private constants or byte offsets.
"""

import math
from array import array

from wayside_node.compat import const

RATE_HZ = const(8000)
FRAME = const(256)  # samples in one FFT
BLOCK = const(1024)  # samples of each sensor that are measured together
BLOCK_MS = const(128)
WINDOW_BLOCKS = const(4)  # `classify --stop margin` may stop after each window
BANDS = const(16)
OCTAVE_CDB = const(301)
FRAME_CDB = const(2408)  # a frame's energy over its mean square

MICROPHONE = const(0)
GEOPHONE = const(1)
SENSORS = ("microphone", "geophone")
# How many samples are averaged into one. The geophone's block becomes one frame at 2 kHz.
FOLDS = (1, 4)
# Band edges as FFT bins: 31 to 3,500 Hz for the microphone, 8 to 250 Hz for the geophone.
EDGES = (
    bytes((1, 2, 3, 4, 6, 8, 10, 13, 16, 21, 26, 33, 42, 53, 67, 85, 112)),
    bytes((1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 19, 22, 25, 28, 32)),
)

# A block's measures, each summed over its frames. None is ever negative.
LEVEL = const(0)
BAND = const(1)
PEAK = const(17)
CROSSINGS = const(18)
CENTROID = const(19)  # in 32nds of a bin
SPREAD = const(20)  # for each quarter of the bands: their power over their strongest bins
FLUX = const(24)  # for each quarter: how far its bands moved from frame to frame
CLIPPED = const(28)
MEASURES = const(29)

# A vehicle's totals: the measures' sums, then these two runs for the level and the bands.
MOVED = const(29)  # how far each has moved from block to block
TOTALS_SIZE = const(63)  # from 46 on: the previous block's


def _hann() -> "array[int]":
    """By symmetry from one quarter, since a cosine is slow and a latched node boots often."""
    window = array("H", range(FRAME))
    for k in range(65):
        cosine = round(4096 * math.cos(math.pi * k / 128))
        window[k] = window[-k] = 4096 - cosine
        window[128 - k] = window[128 + k] = 4096 + cosine
    return window


# No entry of these tables is near a rounding tie, so 32-bit floats give the same ones.
# The Hann window in Q13 is the twiddle table too: in Q12, cos is 4096 - HANN[k] and sin is
# HANN[k + 64] - 4096.
HANN = _hann()
MANTISSA_CDB = array("H", (round(1000 * math.log(1 + k / 64) / math.log(10)) for k in range(64)))


def blocks_in(duration_ms: int) -> int:
    """The fewest blocks that last as long."""
    return (duration_ms + BLOCK_MS - 1) // BLOCK_MS


def places() -> bytearray:
    """Where the 128-point FFT leaves each bin: at its index with the bits reversed."""
    found = bytearray(128)
    for k in range(1, 128):
        found[k] = found[k >> 1] >> 1 | (k & 1) << 6
    return found


def route(sensor: int) -> bytearray:
    """For each bin from 1: its place, its mirror's place and its band. A zero ends the list."""
    edges, place = EDGES[sensor], places()
    steps = bytearray(3 * edges[BANDS] - 2)
    for band in range(BANDS):
        for k in range(edges[band], edges[band + 1]):
            steps[3 * k - 3] = place[k]
            steps[3 * k - 2] = place[128 - k]
            steps[3 * k - 1] = band
    return steps
