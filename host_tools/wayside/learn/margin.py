"""Calibrating the margin stop, between reads or between listening windows."""

import struct

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside_node.sensing import plan

DEFAULT_DISAGREEMENT = 0.01


def check_disagreement(disagreement: float) -> None:
    if not 0 <= disagreement <= 0.5:
        raise WaysideError(
            f"A disagreement of {disagreement} is not from 0 to 0.5. "
            "Give a share of the rows: 0.01 means one in a hundred."
        )


def leads(costs: Ints) -> Ints:
    """How much less the best class costs than the next. Classes are the last axis."""
    least = np.partition(costs, 1, axis=-1)
    return least[..., 1] - least[..., 0]


def calibrate(leads: Floats | Ints, agrees: NDArray[np.bool_], disagreement: float) -> float:
    """The lowest level at which stopping on a greater lead changes few enough answers.

    Both arrays are held-out rows by steps. `agrees` says whether stopping after that step gives
    the answer that going on to the end would. Pad a short row with a lead of 0. Every level above
    the one returned is also within `disagreement`, so a lucky dip is not taken.
    """
    check_disagreement(disagreement)
    upper = np.maximum.accumulate(leads, axis=1).astype(np.float64)
    lower = np.pad(upper[:, :-1], ((0, 0), (1, 0)))
    # A row stops at this step, wrongly, for each level from `lower` up to but not `upper`.
    wrong = ~agrees & (upper > lower)
    starts, ends = np.sort(lower[wrong]), np.sort(upper[wrong])
    just_below_end = np.searchsorted(starts, ends) - np.searchsorted(ends, ends)
    too_many = ends[just_below_end > disagreement * len(leads)]
    return float(too_many.max(initial=0))


def thresholds(level: float, shape: Floats) -> Ints:
    """The node's thresholds for a level calibrated on leads that were divided by `shape`."""
    return np.minimum(np.floor(level * shape + 1e-6) + 1, plan.NEVER).astype(np.int64)


def steps_taken(leads: Ints, thresholds: Ints) -> Ints:
    """How many steps each row takes under the node's rule. The last threshold repeats."""
    steps = leads.shape[1]
    stops = leads >= thresholds[np.minimum(np.arange(steps), len(thresholds) - 1)]
    return np.where(stops.any(axis=1), stops.argmax(axis=1) + 1, steps)


def stop_section(thresholds: Ints, steps: int, disagreement: float) -> bytes:
    """The model's STOP section. `steps` is `plan.AFTER_READS` or `plan.AFTER_WINDOWS`."""
    words = [plan.VERSION, steps, round(disagreement * 1e6), *thresholds]
    return struct.pack(f"<{len(words)}i", *words)
