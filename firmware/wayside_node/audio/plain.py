"""The audio kernels in plain Python. They are the specification of the viper and assembly ones.

A frame is scaled to 12 bits before the FFT, so that quiet sounds keep their precision and the
FFT needs no scaling of its own: values stay under 2^18, and products within 2^30.
"""

from wayside_node.audio import framing
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

NAME = "plain"

# The words of a frame's `state`.
NEXT_SAMPLE = const(0)
STRIDE = const(1)  # from one sample of the channel to the next
FOLD = const(2)
LOWEST = const(3)
HIGHEST = const(4)
SIGN_CHANGES = const(5)
HEADROOM = const(6)  # in bits
ENERGY = const(7)
PEAK_SQUARED = const(8)
POWERS = const(9)  # for each band: its power, then its strongest bin's
LAST_LOGS = const(41)  # each band's logarithm in the frame before
FRAMES_DONE = const(57)  # in this block
BANDS_USED = const(58)  # 16, or 0 for none
STATE_SIZE = const(59)

PREVIOUS = const(46)  # in a vehicle's totals: the last block's level and bands


def scan(block: "array[int]", work: "array[int]", hann: "array[int]", state: "array[int]") -> None:
    """Decimate, remove the mean, measure the waveform, and leave it windowed in `work`."""
    at, stride, fold = state[NEXT_SAMPLE], state[STRIDE], state[FOLD]
    for n in range(256):
        total = 0
        for _ in range(fold):
            total += block[at]
            at += stride
        work[n] = total // fold
    state[NEXT_SAMPLE] = at
    lowest, highest = min(work), max(work)
    mean = (sum(work) + 128) >> 8
    peak = max(highest - mean, mean - lowest)
    headroom = 11
    while peak << headroom >= 4096:
        headroom -= 1
    energy = crossings = last = 0
    for n in range(256):
        sample = work[n] - mean
        energy += sample * sample
        crossings += (sample < 0) != (last < 0)
        last = sample
        work[n] = (sample * hann[n]) >> (14 - headroom)
    state[LOWEST], state[HIGHEST], state[SIGN_CHANGES] = lowest, highest, crossings
    state[HEADROOM], state[ENERGY], state[PEAK_SQUARED] = headroom, energy, peak * peak


def fft(work: "array[int]", hann: "array[int]") -> None:
    """128 complex points in place, by decimation in frequency. The result is bit-reversed."""
    span = 128
    while span > 1:
        for first in range(0, span, 2):
            k = first * 128 // span
            cos, sin = 4096 - hann[k], hann[k + 64] - 4096
            a = first
            while a < 256:
                b = a + span
                real, imaginary = work[a] - work[b], work[a + 1] - work[b + 1]
                work[a] += work[b]
                work[a + 1] += work[b + 1]
                work[b] = (real * cos + imaginary * sin) >> 12
                work[b + 1] = (imaginary * cos - real * sin) >> 12
                a = b + span
        span >>= 1


def bands(work: "array[int]", hann: "array[int]", route: bytearray, state: "array[int]") -> None:
    """Split the complex FFT into the real one's bins, and add their powers to their bands."""
    for k in range(1, len(route) // 3 + 1):
        a, b, band = 2 * route[3 * k - 3], 2 * route[3 * k - 2], POWERS + 2 * route[3 * k - 1]
        cos, sin = 4096 - hann[k], hann[k + 64] - 4096
        across, along = work[a] - work[b], work[a + 1] + work[b + 1]
        real = (work[a] + work[b] + ((along * cos - across * sin) >> 12)) >> 4
        imaginary = (work[a + 1] - work[b + 1] - ((across * cos + along * sin) >> 12)) >> 4
        power = real * real + imaginary * imaginary
        state[band] += power
        state[band + 1] = max(state[band + 1], power)


def _log_cdb(power: int, mantissas: "array[int]") -> int:
    """1000 log10(power + 1), from its seven leading bits."""
    power += 1
    octaves = 6
    while power >= 128:
        power >>= 1
        octaves += 1
    while power < 64:
        power <<= 1
        octaves -= 1
    return framing.OCTAVE_CDB * octaves + mantissas[power - 64]


def finish(state: "array[int]", mantissas: "array[int]", edges: bytes, out: "array[int]") -> None:
    """Add a frame to its block's measures, and clear its powers."""
    frame, bands = state[FRAMES_DONE], state[BANDS_USED]
    state[FRAMES_DONE] = frame + 1
    if frame == 0:
        for i in range(framing.MEASURES):
            out[i] = 0
    out[framing.LEVEL] += _log_cdb(state[ENERGY], mantissas)
    out[framing.PEAK] += _log_cdb(state[PEAK_SQUARED], mantissas)
    out[framing.CROSSINGS] += state[SIGN_CHANGES]
    out[framing.CLIPPED] += state[LOWEST] < 16 or state[HIGHEST] > 4079
    total = moment = 0
    for band in range(bands):
        at = POWERS + 2 * band
        power, strongest = state[at], state[at + 1]
        state[at] = state[at + 1] = 0
        total += power
        moment += (power >> 8) * (edges[band] + edges[band + 1] - 1)
        log = _log_cdb(power, mantissas)
        out[framing.SPREAD + (band >> 2)] += log - _log_cdb(strongest, mantissas)
        log += 2 * framing.OCTAVE_CDB * (11 - state[HEADROOM])
        out[framing.BAND + band] += log
        if frame:
            out[framing.FLUX + (band >> 2)] += abs(log - state[LAST_LOGS + band])
        state[LAST_LOGS + band] = log
    out[framing.CENTROID] += moment // ((total >> 12) + 1)


def accumulate(measures: "array[int]", totals: "array[int]", blocks: int) -> None:
    """Add a block's measures to the totals of the `blocks` before it."""
    if blocks == 0:
        for i in range(PREVIOUS):
            totals[i] = 0
    for i in range(framing.MEASURES):
        totals[i] += measures[i]
    for i in range(framing.BAND + framing.BANDS):
        if blocks:
            totals[framing.MOVED + i] += abs(measures[i] - totals[PREVIOUS + i])
        totals[PREVIOUS + i] = measures[i]


def cepstrum(means: "array[int]", hann: "array[int]", order: int) -> int:
    """One term of the cosine transform of the bands' mean logarithms."""
    total = 0
    for band in range(framing.BANDS):
        total += means[band] * (4096 - hann[4 * order * (2 * band + 1) & 255])
    return total >> 15
