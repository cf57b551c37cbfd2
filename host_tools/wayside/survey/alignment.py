"""Finding how far an observer's watch was from the counter's clock."""

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.tables.times import HOUR_S

REACH_S = 900
MOST_HOURS = 14
_STEP_S = 0.25
_WINDOWS = (3, 9, 17)  # in steps: a recording's labels are exact, and a person is a second out
_MOST_VEHICLES = 1000
# Of the 7,200 offsets that are tried, chance makes one stand out by about 4 standard deviations.
_CLEAR = 5.0
_CLEAR_IF_SMALL = 3.0
_SMALL_S = 5


def _standing_out(
    true_s: Floats, true_label: Ints, told_s: Floats, told_label: Ints
) -> tuple[float, float]:
    """The offset at which most times coincide, and by how much it stands out from the others."""
    firsts, ends = np.searchsorted(told_s, [true_s - REACH_S, true_s + REACH_S])
    true = np.repeat(np.arange(len(true_s)), ends - firsts)
    told = np.arange(len(true)) + np.repeat(ends - np.cumsum(ends - firsts), ends - firsts)
    steps = np.rint((told_s[told] - true_s[true] + REACH_S) / _STEP_S).astype(int)
    # Labels that agree count for a little more, which settles evenly spaced traffic.
    weights = 1 + 0.25 * (true_label[true] == told_label[told])
    pairs = np.bincount(steps, weights, round(2 * REACH_S / _STEP_S) + 1)
    offsets_s = np.arange(len(pairs)) * _STEP_S - REACH_S

    def summed(width: int) -> Floats:
        return np.convolve(pairs, np.ones(width), "same")

    usual = summed(481) / np.convolve(np.ones(len(pairs)), np.ones(481), "same")
    # A count's square root has a standard deviation of a half, however small the count.
    scores = np.max(
        [2 * (np.sqrt(summed(w)) - np.sqrt(usual * w + 0.5)) for w in _WINDOWS], axis=0
    )
    scores += (_CLEAR - _CLEAR_IF_SMALL) * (np.abs(offsets_s) <= _SMALL_S)
    best = int(np.argmax(scores - 1e-4 * np.abs(offsets_s)))
    near_s = (told_s[told] - true_s[true])[np.abs(steps - best) <= _WINDOWS[1] // 2]
    return float(np.median(near_s)) if len(near_s) else 0.0, float(scores[best])


def clock_offset_s(
    true_s: Floats, true_label: Ints, told_s: Floats, told_label: Ints
) -> tuple[float, float] | None:
    """What to add to the true times to get the counter's, and how clearly they then coincide.

    The watch may be minutes out, and whole hours besides. None if no offset stands out.
    """
    true_s, true_label = true_s[:_MOST_VEHICLES], true_label[:_MOST_VEHICLES]
    for hours in sorted(range(-MOST_HOURS, MOST_HOURS + 1), key=abs):
        shift_s = hours * HOUR_S
        offset_s, score = _standing_out(true_s + shift_s, true_label, told_s, told_label)
        if score >= _CLEAR + (2 if hours else 0):
            return shift_s + offset_s, score
    return None
