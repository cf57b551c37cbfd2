"""Scaling up a count that was made for part of the time, and the error of doing so."""

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.tables.times import HOUR_S, Mask

USUAL_BUNCHING = 2.0
"""The variance of a short count over a Poisson count's. Convoys make it 1.3 to 3 on real roads."""
_USUAL_WORTH = 10  # comparisons of neighbouring counts
_POOLS_S = (HOUR_S, 2 * HOUR_S, 4 * HOUR_S)
_LEAST_SHARE = 0.004


def sampling_variance(heard: Floats, share: Floats, bunching: float = USUAL_BUNCHING) -> Floats:
    """The variance of `heard / share`, where `heard` vehicles came in that share of the time."""
    return bunching * heard * (1 - share) / share**2


def pools_of(local_s: Floats, due_s: Floats, sampled_s: Floats) -> tuple[Ints, Mask]:
    """Which quarters are scaled together, and which have too little heard to be scaled at all.

    A quarter stands alone if it can. It shares a rate with its hour if some quarter of that hour
    was hardly heard, as with a recorder's schedule, and with up to four hours if need be.
    """
    begins = np.ones(len(local_s), bool)

    def shares(firsts: Mask) -> Floats:
        pool = np.cumsum(firsts) - 1
        return (np.bincount(pool, sampled_s) / np.bincount(pool, due_s).clip(1e-9))[pool]

    for length_s in _POOLS_S:
        new_block = np.diff(local_s // length_s, prepend=-np.inf) != 0
        least = np.maximum(shares(new_block) / 2 * (length_s == HOUR_S), _LEAST_SHARE)
        thin = (shares(begins) < least) & (due_s > sampled_s + 1)
        block = np.cumsum(new_block) - 1
        begins &= new_block | (np.bincount(block, thin) == 0)[block]
    return np.cumsum(begins) - 1, (shares(begins) < _LEAST_SHARE) & (due_s > sampled_s + 1)


def bunching_of(heard: Floats, sampled_s: Floats) -> float:
    """How much more than chance each count differs from the mean of its two neighbours."""
    heard, sampled_s = heard[sampled_s > 0], sampled_s[sampled_s > 0]
    if len(heard) < 3:
        return USUAL_BUNCHING
    counts, times_s = (np.lib.stride_tricks.sliding_window_view(a, 3) for a in (heard, sampled_s))
    contrast = np.array([1, -2, 1]) / times_s
    by_chance = counts.sum(axis=1) / times_s.sum(axis=1) * (contrast**2 * times_s).sum(axis=1)
    some = by_chance > 0
    ratios = (contrast * counts).sum(axis=1)[some] ** 2 / by_chance[some]
    # Busy times make most of the error, and have the longest convoys.
    weights = counts.sum(axis=1)[some]
    worth = weights.sum() ** 2 / max((weights**2).sum(), 1) / 2
    found = ratios @ weights / max(weights.sum(), 1)
    return max(1.0, float(found * worth + USUAL_BUNCHING * _USUAL_WORTH) / (worth + _USUAL_WORTH))


def scaled(
    counts: Ints, vehicles: Ints, pool: Ints, due_s: Floats, sampled_s: Floats
) -> tuple[Floats, Floats]:
    """Each quarter's `counts` with its unheard time filled at its pool's rate, and the variance.

    `vehicles` are the totals of `counts`, which were heard in `sampled_s` of each `due_s`.
    """
    firsts = np.flatnonzero(np.diff(pool, prepend=-1))
    heard, heard_s, all_s = (np.add.reduceat(a, firsts) for a in (vehicles, sampled_s, due_s))
    unheard_s = (due_s - sampled_s).clip(0)
    more = unheard_s / heard_s.clip(1e-9)[pool]
    estimated = counts + np.add.reduceat(counts, firsts)[pool] * more[:, None, None]
    share = (heard_s.clip(1e-9) / all_s.clip(1e-9)).clip(max=1)
    variance = sampling_variance(heard, share, bunching_of(heard, heard_s * (share < 1)))
    return estimated, variance[pool] * unheard_s / (all_s - heard_s).clip(1e-9)[pool]
