"""From a frame's powers to a block's measures and a vehicle's totals: the specification."""

from wayside_node.audio import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array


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
    return layout.OCTAVE_CDB * octaves + mantissas[power - 64]


def finish(state: "array[int]", mantissas: "array[int]", edges: bytes, out: "array[int]") -> None:
    """Add a frame to its block's measures, and clear its powers."""
    frame, bands = state[57], state[58]
    state[57] = frame + 1
    if frame == 0:
        for i in range(layout.MEASURES):
            out[i] = 0
    out[layout.LEVEL] += _log_cdb(state[7], mantissas)
    out[layout.PEAK] += _log_cdb(state[8], mantissas)
    out[layout.CROSSINGS] += state[5]
    out[layout.CLIPPED] += state[3] < 16 or state[4] > 4079
    total = moment = 0
    for band in range(bands):
        power, strongest = state[9 + 2 * band], state[10 + 2 * band]
        state[9 + 2 * band] = state[10 + 2 * band] = 0
        total += power
        moment += (power >> 8) * (edges[band] + edges[band + 1] - 1)
        log = _log_cdb(power, mantissas)
        out[layout.SPREAD + (band >> 2)] += log - _log_cdb(strongest, mantissas)
        log += 2 * layout.OCTAVE_CDB * (11 - state[6])
        out[layout.BAND + band] += log
        if frame:
            out[layout.FLUX + (band >> 2)] += abs(log - state[41 + band])
        state[41 + band] = log
    out[layout.CENTROID] += moment // ((total >> 12) + 1)


def accumulate(measures: "array[int]", totals: "array[int]", blocks: int) -> None:
    """Add a block's measures to the totals of the `blocks` before it."""
    if blocks == 0:
        for i in range(46):
            totals[i] = 0
    for i in range(29):
        totals[i] += measures[i]
    for i in range(17):
        if blocks:
            totals[29 + i] += abs(measures[i] - totals[46 + i])
        totals[46 + i] = measures[i]


def cepstrum(means: "array[int]", hann: "array[int]", order: int) -> int:
    """One term of the cosine transform of the bands' mean logarithms."""
    total = 0
    for band in range(16):
        total += means[band] * (4096 - hann[4 * order * (2 * band + 1) & 255])
    return total >> 15
