"""The twin of the schedulers: the key of every row in every state."""

from collections.abc import Callable

import numpy as np

from wayside.errors import WaysideError, suggest
from wayside.twin.estimators import History, Words, cost_of_sum, weight
from wayside_node.engine.workspace import by_count

_MOST = 1 << 29


def _isqrt(values: Words) -> Words:
    return np.sqrt(values).astype(np.int64)  # exact below 2^52


def _done(history: History) -> Words:
    return np.broadcast_to(np.arange(history.costs.shape[1]), history.costs.shape[:2])


def _by_count(history: History) -> Words:
    """The firmware's tables of 1 / n and sqrt(n)."""
    return np.fromiter(by_count(history.costs.shape[1]), np.int64).reshape(-1, 2).T


def _gap(history: History) -> Words:
    lowest = np.partition(history.costs, 1, axis=2)
    return lowest[..., 1] - lowest[..., 0]


def _weights(costs: Words) -> Words:
    return weight(costs - costs.min(axis=2, keepdims=True))


def _margin(history: History) -> Words:
    return (32768 - weight(_gap(history)) << 14) // _weights(history.costs).sum(axis=2)


def _spreads(history: History) -> Words:
    weights = _weights(history.alone)
    posteriors = weights * ((1 << 29) // weights.sum(axis=2, keepdims=True)) >> 15
    shares = _by_count(history)[0]
    mean = np.zeros_like(posteriors[:, 0])
    rises = np.empty_like(posteriors)
    for done in range(posteriors.shape[1]):
        change = posteriors[:, done] - (mean >> 6)
        mean += change * shares[done + 1] >> 9
        rises[:, done] = change * (posteriors[:, done] - (mean >> 6)) >> 6
    return rises.cumsum(axis=1)


def _leading_spreads(history: History) -> Words:
    leaders = np.argsort(history.costs, axis=2, kind="stable")[..., :2]
    return np.take_along_axis(_spreads(history), leaders, axis=2)


def _highest_first(history: History, controversy: Words) -> Words:
    return np.where(_done(history) > 0, _MOST - controversy, 0)


def _mmif(history: History) -> Words:
    return _margin(history) << 15 | np.minimum(_gap(history) >> 6, 32767)


def _vrpcl(history: History) -> Words:
    return _highest_first(history, _leading_spreads(history)[..., 0] // (_done(history) + 1))


def _vaoacl(history: History) -> Words:
    variances = _spreads(history) // (_done(history)[..., None] + 1)
    return _highest_first(history, _isqrt(variances << 8).sum(axis=2))


def _skld(history: History) -> Words:
    whole = history.alone[..., 0]
    for label in range(1, history.alone.shape[2]):
        whole = cost_of_sum(whole, history.alone[..., label])
    costs = np.minimum(history.alone - whole[..., None], 1 << 22)
    mean_share, mean_cost = np.zeros_like(costs[:, 0]), np.zeros_like(costs[:, 0])
    moments = np.zeros_like(whole)
    for done in range(costs.shape[1]):
        change = (weight(costs[:, done]) << 5) - mean_share
        mean_share += change // (done + 1)
        mean_cost += (costs[:, done] - mean_cost) // (done + 1)
        rise = ((change >> 6) * (mean_cost - costs[:, done]) >> 12).sum(axis=1)
        moments[:, done] = np.clip(moments[:, max(done - 1, 0)] + rise, 0, _MOST - 1)
    return _highest_first(history, moments // np.maximum(_done(history), 1))


def _hybrid(history: History) -> Words:
    lead, done = _margin(history), _done(history)
    sigmas = _isqrt(_leading_spreads(history)).sum(axis=2)
    scaled = lead * _by_count(history)[1][done + 1] >> 4
    ratio = np.where(scaled < sigmas << 14, scaled // np.maximum(sigmas, 1), 16384)
    return np.where(done > 0, ratio + 1 << 15 | lead, lead)


def _doubt(history: History) -> Words:
    return np.minimum(_gap(history) >> 2, 0x1FFFFF) * (_done(history) + 1)


KEYS: dict[str, Callable[[History], Words]] = {
    "fcfs": lambda history: np.zeros_like(_done(history)),
    "rr": _done,
    "mmif": _mmif,
    "vrpcl": _vrpcl,
    "vaoacl": _vaoacl,
    "skld": _skld,
    "hybrid": _hybrid,
    "doubt": _doubt,
}


def scheduler_keys(history: History, scheduler: str) -> Words:
    """Rows by SPODEs run. `learn.anytime.step_order` turns them into an order."""
    if scheduler not in KEYS:
        raise WaysideError(f"There is no scheduler {scheduler!r}. {suggest(scheduler, KEYS)}")
    return KEYS[scheduler](history)
