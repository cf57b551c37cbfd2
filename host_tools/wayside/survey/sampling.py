"""Scaling up a count that was made for part of the time, and the error of doing so."""

import numpy as np
from scipy.special import ndtri, stdtrit

from wayside.dataset import Floats, Ints
from wayside.tables.times import HOUR_S, Mask

USUAL_BUNCHING = 2.0
"""The variance of a short count over a Poisson count's. Convoys make it 1.3 to 3 on real roads."""
_USUAL_WORTH = 10  # comparisons of neighbouring counts
_POOLS_S = HOUR_S * np.array([1, 2, 4, 8, 24, 48])
_LEAST_HEARD_S = 4
_LIKE_PAUSES = 2


def sampling_variance(heard: Floats, share: Floats, bunching: float = USUAL_BUNCHING) -> Floats:
    """The variance of `heard / share`, where `heard` vehicles came in that share of the time."""
    return bunching * heard * (1 - share) / share**2


def unplanned(start_s: Floats, due_s: Floats, sampled_s: Floats) -> Mask:
    """The quarters of each pause of over an hour that is unlike the pauses about it.

    A schedule's pauses recur. Any other may hide the night or the rush, and is not filled in.
    """
    silent = (sampled_s < 1) & (due_s > 1)
    firsts, ends = np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2).T
    sizes, from_s, lost = ends - firsts, start_s[firsts], np.zeros(len(silent), bool)
    for at in np.flatnonzero(sizes > 4):
        reach_s = 2 * HOUR_S * sizes[at]  # eight times its length
        near = slice(*np.searchsorted(from_s, from_s[at] + np.array([-reach_s, reach_s])))
        like = np.sum(4 * sizes[near] >= sizes[at]) - 1
        lost[firsts[at] : ends[at]] = like < _LIKE_PAUSES
    return lost


def pools_of(local_s: Floats, due_s: Floats, sampled_s: Floats) -> tuple[Ints, Mask]:
    """Which quarters are scaled together, and which have too little heard to be scaled at all.

    A quarter stands alone if it can. It shares a rate with its hour if some quarter of that hour
    was hardly heard, as with a recorder's schedule, and with up to two days if need be.
    """
    begins, resting = np.ones(len(local_s), bool), due_s > sampled_s + 1

    def pooled(values: Floats, firsts: Mask) -> Floats:
        pool = np.cumsum(firsts) - 1
        return np.bincount(pool, values)[pool]

    for length_s in _POOLS_S:
        new_block = np.diff(local_s // length_s, prepend=-np.inf) != 0
        thin = pooled(sampled_s, begins) < _LEAST_HEARD_S
        if length_s == HOUR_S:
            thin |= 2 * sampled_s * pooled(due_s, new_block) < due_s * pooled(sampled_s, new_block)
        begins &= new_block | (pooled((thin & resting).astype(float), new_block) == 0)
    return np.cumsum(begins) - 1, (pooled(sampled_s, begins) < _LEAST_HEARD_S) & resting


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
    freedom = float(worth) + _USUAL_WORTH
    bunching = max(1.0, float(found * worth + USUAL_BUNCHING * _USUAL_WORTH) / freedom)
    return bunching * float(stdtrit(freedom, 0.95) / ndtri(0.95)) ** 2  # as it is itself unsure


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
