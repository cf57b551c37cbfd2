"""One frame from samples to band powers. This is the specification of the faster kernels.

A frame is scaled to 12 bits before the FFT, so that quiet sounds keep their precision and the
FFT needs no scaling of its own: values stay under 2^18, and products within 2^30.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array


def scan(block: "array[int]", work: "array[int]", hann: "array[int]", state: "array[int]") -> None:
    """Decimate, remove the mean, measure the waveform, and leave it windowed in `work`."""
    at, stride, fold = state[0], state[1], state[2]
    for n in range(256):
        total = 0
        for _ in range(fold):
            total += block[at]
            at += stride
        work[n] = total // fold
    state[0] = at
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
    state[3], state[4], state[5] = lowest, highest, crossings
    state[6], state[7], state[8] = headroom, energy, peak * peak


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
        a, b, band = 2 * route[3 * k - 3], 2 * route[3 * k - 2], 9 + 2 * route[3 * k - 1]
        cos, sin = 4096 - hann[k], hann[k + 64] - 4096
        across, along = work[a] - work[b], work[a + 1] + work[b + 1]
        real = (work[a] + work[b] + ((along * cos - across * sin) >> 12)) >> 4
        imaginary = (work[a + 1] - work[b + 1] - ((across * cos + along * sin) >> 12)) >> 4
        power = real * real + imaginary * imaginary
        state[band] += power
        state[band + 1] = max(state[band + 1], power)
