"""Sound as a node's converter gives it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.uint16]
"""12-bit ADC counts at 8 kHz: samples by sensors, or one sensor's alone."""

MID_RAIL = 2048


def to_counts(swing: NDArray[Any]) -> Counts:
    """Convert a swing about the middle of the range, in counts. The rails clip it."""
    return np.clip(np.rint(swing + MID_RAIL), 0, 2 * MID_RAIL - 1).astype(np.uint16)


def to_swing(counts: Counts) -> NDArray[np.float32]:
    return counts.astype(np.float32) - MID_RAIL


def to_i2s(counts: Counts) -> NDArray[np.int16]:
    """The top 16 bits of the I2S words that a node turns into these counts: the middle of each."""
    return ((counts.astype(np.int32) - MID_RAIL) * 4 + 2).astype(np.int16)
