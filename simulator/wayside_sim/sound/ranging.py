"""Giving the node's 12-bit kernels a recorder's wider range, a block at a time.

Each block gets the gain, in octaves, that suits it. The sweep uses only signs, and the measures
that a gain changes are logarithms, from which it is taken out again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio import framing
from wayside_node.audio.framing import BLOCK
from wayside_sim.sound.counts import MID_RAIL, Counts, to_counts

_ROOM_BITS = 10  # a block that is given a gain peaks just under so many
_MOST_OCTAVES = 16


def ranged(lanes: NDArray[np.float32], paired: NDArray[np.bool_]) -> tuple[Counts, NDArray[Any]]:
    """From lanes by samples, to counts as samples by lanes and octaves as blocks by lanes.

    The `paired` lanes share a gain. A node's own recording is left as it is.
    """
    blocks = lanes.reshape(len(lanes), -1, BLOCK)
    opening = blocks[:, :, :16]
    whole = (opening == np.rint(opening)).all(axis=(0, 2))
    highs, lows = blocks.max(axis=2), blocks.min(axis=2)
    own = whole & ((highs < MID_RAIL) & (lows >= -MID_RAIL)).all(axis=0)
    peaks = (highs - lows) / 2
    peaks[paired] = peaks[paired].max(axis=0, initial=0)
    octaves = np.where(own, 0, np.minimum(_ROOM_BITS - np.frexp(peaks)[1], _MOST_OCTAVES))
    blocks = blocks - np.where(own, 0, (highs + lows) / 2)[:, :, None]
    blocks *= np.exp2(octaves, dtype=np.float32)[:, :, None]
    return to_counts(blocks.reshape(len(lanes), -1)).T, octaves.T


def unranged(measures: NDArray[np.int32], octaves: NDArray[Any], sensor: int) -> NDArray[np.int32]:
    """Blocks by measures, as they would have been with no gain."""
    frames = BLOCK // framing.FRAME // framing.FOLDS[sensor]
    logs = slice(framing.LEVEL, framing.PEAK + 1)
    gains_cdb = 2 * framing.OCTAVE_CDB * frames * octaves[:, None]
    measures[:, logs] = np.maximum(0, measures[:, logs] - gains_cdb)
    return measures
