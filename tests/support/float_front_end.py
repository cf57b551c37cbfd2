"""The front end's measures in float64, from NumPy's FFT: what the integers approximate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats
from wayside_node.audio import framing

_TINY = 1e-9


def _cdb(power: Floats) -> Floats:
    return 1000 * np.log10(power + _TINY)


def float_measures(swing: NDArray[Any], sensor: int) -> Floats:
    """Blocks by measures, from samples that were neither rounded to counts nor clipped."""
    blocks, fold = len(swing) // framing.BLOCK, framing.FOLDS[sensor]
    whole = swing[: blocks * framing.BLOCK].astype(float)
    frames = whole.reshape(blocks, -1, framing.FRAME, fold).mean(axis=3)
    frames -= frames.mean(axis=2, keepdims=True)
    hann = np.sin(np.pi * np.arange(framing.FRAME) / framing.FRAME) ** 2
    edges = np.array(list(framing.EDGES[sensor]))
    # The integer kernel scales every frame as if it had eleven bits of headroom, over sixteen.
    bins = np.abs(np.fft.rfft(frames * hann * 2**7))[..., : edges[-1]] ** 2
    powers = np.add.reduceat(bins, edges[:-1], axis=2)
    logs = _cdb(powers)
    spread = logs - _cdb(np.maximum.reduceat(bins, edges[:-1], axis=2))
    flux = np.abs(np.diff(logs, axis=1, prepend=logs[:, :1]))

    out = np.zeros((*frames.shape[:2], framing.MEASURES))
    out[..., framing.LEVEL] = _cdb((frames**2).sum(axis=2))
    out[..., framing.BAND : framing.BAND + framing.BANDS] = logs
    out[..., framing.PEAK] = _cdb((frames**2).max(axis=2))
    out[..., framing.CROSSINGS] = np.diff(frames < 0, axis=2, prepend=False).sum(axis=2)
    out[..., framing.CENTROID] = (
        16 * powers @ (edges[:-1] + edges[1:] - 1) / (powers.sum(2) + _TINY)
    )
    out[..., framing.SPREAD : framing.SPREAD + 4] = spread.reshape(blocks, -1, 4, 4).sum(axis=3)
    out[..., framing.FLUX : framing.FLUX + 4] = flux.reshape(blocks, -1, 4, 4).sum(axis=3)
    return np.rint(out.sum(axis=1))
