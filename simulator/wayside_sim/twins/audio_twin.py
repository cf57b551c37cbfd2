"""The firmware's audio kernel on many blocks at once, equal to it bit for bit."""

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio import framing

Words = NDArray[np.int32]

_HANN = np.array(framing.HANN, dtype=np.int32)[:, None]
_COS, _SIN = 4096 - _HANN[:128], _HANN[64:192] - 4096
_MANTISSAS = np.array(framing.MANTISSA_CDB, dtype=np.int32)
_PLACES = np.array(list(framing.places()))
_BATCH_BLOCKS = 64  # few enough to stay in the processor's cache


def measure(counts: NDArray[np.uint16], sensor: int) -> Words:
    """Blocks by measures, for one sensor's samples. A last, partial block is left out."""
    blocks = counts[: len(counts) // framing.BLOCK * framing.BLOCK].reshape(-1, framing.BLOCK)
    out = np.empty((len(blocks), framing.MEASURES), dtype=np.int32)
    for first in range(0, len(blocks), _BATCH_BLOCKS):
        out[first : first + _BATCH_BLOCKS] = _measure(
            blocks[first : first + _BATCH_BLOCKS], sensor
        )
    return out


def level_cdb(measures: Words, sensor: int) -> Words:
    """Each block's level over one count, as the detector hears it."""
    frames = framing.BLOCK // framing.FRAME // framing.FOLDS[sensor]
    return measures[:, framing.LEVEL] // frames - framing.FRAME_CDB


def _measure(blocks: NDArray[np.uint16], sensor: int) -> Words:
    # Frames run along the last axis, so that every step works on long, contiguous rows.
    fold = framing.FOLDS[sensor]
    folded = blocks.reshape(-1, framing.FRAME, fold).sum(axis=2, dtype=np.int32) // fold
    samples = np.ascontiguousarray(folded.T)
    out = np.zeros((framing.MEASURES, samples.shape[1]), dtype=np.int32)
    out[framing.CLIPPED] = (samples.min(axis=0) < 16) | (samples.max(axis=0) > 4079)
    samples -= (samples.sum(axis=0, dtype=np.int32) + 128) >> 8
    peak = np.abs(samples).max(axis=0)
    headroom = np.minimum(11, 12 - np.frexp(peak)[1])
    out[framing.LEVEL] = _log_cdb((samples * samples).sum(axis=0, dtype=np.int32))
    out[framing.PEAK] = _log_cdb(peak * peak)
    out[framing.CROSSINGS] = np.diff(samples < 0, axis=0, prepend=False).sum(axis=0)

    edges = np.frombuffer(framing.EDGES[sensor], dtype=np.uint8).astype(np.int32)
    bins = _powers((samples * _HANN) >> (14 - headroom), edges[-1])
    powers = np.add.reduceat(bins, edges[:-1] - 1, dtype=np.int32)
    moment = ((powers >> 8) * (edges[:-1] + edges[1:] - 1)[:, None]).sum(axis=0)
    out[framing.CENTROID] = moment // ((powers.sum(axis=0) >> 12) + 1)
    logs = _log_cdb(powers)
    spread = logs - _log_cdb(np.maximum.reduceat(bins, edges[:-1] - 1))
    out[framing.SPREAD : framing.SPREAD + 4] = spread.reshape(4, 4, -1).sum(axis=1)
    logs += 2 * framing.OCTAVE_CDB * (11 - headroom)
    out[framing.BAND : framing.BAND + framing.BANDS] = logs

    by_block = out.reshape(framing.MEASURES, len(blocks), -1).sum(axis=2, dtype=np.int32)
    flux = np.abs(np.diff(logs.reshape(4, 4, len(blocks), -1), axis=3))
    by_block[framing.FLUX : framing.FLUX + 4] = flux.sum(axis=(1, 3))
    return by_block.T


def _powers(windowed: Words, end: int) -> Words:
    """The power of each bin from 1 up to `end`, for 256 real samples by frames."""
    real, imaginary = windowed[0::2].copy(), windowed[1::2].copy()
    for half in (64, 32, 16, 8, 4, 2, 1):
        cos, sin = _COS[:: 128 // half], _SIN[:: 128 // half]
        x, y = (part.reshape(64 // half, 2, half, -1) for part in (real, imaginary))
        dx, dy = x[:, 0] - x[:, 1], y[:, 0] - y[:, 1]
        x[:, 0] += x[:, 1]
        y[:, 0] += y[:, 1]
        x[:, 1] = (dx * cos + dy * sin) >> 12
        y[:, 1] = (dy * cos - dx * sin) >> 12
    k = np.arange(1, end)
    a, b, cos, sin = _PLACES[k], _PLACES[128 - k], _COS[k], _SIN[k]
    across, along = real[a] - real[b], imaginary[a] + imaginary[b]
    x = (real[a] + real[b] + ((along * cos - across * sin) >> 12)) >> 4
    y = (imaginary[a] - imaginary[b] - ((across * cos + along * sin) >> 12)) >> 4
    return x * x + y * y


def _log_cdb(power: Words) -> Words:
    fraction, exponent = np.frexp(power + 1.0)
    return framing.OCTAVE_CDB * (exponent - 1) + _MANTISSAS[(fraction * 128).astype(np.intp) - 64]
