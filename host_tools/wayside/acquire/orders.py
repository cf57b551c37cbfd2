"""Read orders, trees and subsets, chosen on training rows."""

import heapq
from collections.abc import Callable
from itertools import count

import numpy as np

from wayside.acquire.cover import Array
from wayside.acquire.policies import STOP, Policy
from wayside.acquire.prices import Prices
from wayside.acquire.scores import Scores
from wayside.dataset import Floats, Ints

_ROUNDS = 40  # of a greedy search; with more attributes than this, a round takes several
_SWAPS = 16
_COST_UNITS_PER_BIT = 4096


def _greedy_order(
    prices: Prices, start: Array, steps: Array, loss: Callable[[Array], Floats]
) -> list[int]:
    """Attributes by how much adding their `steps[:, attribute]` to `start` lowers the loss."""
    total = steps.shape[1]
    prices = prices.converted(exact=False)
    read = np.zeros((1, total), bool)
    state, gains = start[:, None].copy(), np.zeros((1, total))
    order: list[int] = []
    while len(order) < total:
        left = np.flatnonzero(~read[0])
        falls = loss(state) - loss(state + steps[:, left])
        # A read that makes things worse for now still has to be ranked.
        gains[0, left] = np.where(falls > 1e-6, falls, 1e-6 / (2 + np.abs(falls)))
        for _ in range(min(len(left), 1 + len(order) // 8 if total > _ROUNDS else 1)):
            attribute = int(prices.best(read, gains, prices.own[None])[0][0])
            order.append(attribute)
            read[0, attribute] = True
            state += steps[:, [attribute]]
    return order


def certifying_order(scores: Scores, values: Ints, prices: Prices) -> list[int]:
    """For the exact stop: what most shortens the way to each row's own certificate."""
    added = scores.added(values)
    totals = scores.prior + added.sum(axis=1)
    labels = totals.argmin(axis=1)
    worst = np.zeros_like(added)
    for label in np.unique(labels):
        behind = scores.terms - scores.terms[:, [label]]
        worst[labels == label] = np.minimum.reduceat(behind, scores.first)
    progress = added - np.take_along_axis(added, labels[:, None, None], 2) - worst
    short = scores.prior[labels, None] - scores.prior - worst.sum(axis=1)
    whole = np.maximum(short.max(axis=1), 1)[:, None]
    return _greedy_order(
        prices, short, -progress, lambda short: (np.maximum(short.max(axis=2), 0) / whole).mean(0)
    )


def _brier(scores: Scores, labels: Ints) -> Callable[[Array], Floats]:
    bits_per_unit = np.float32(scores.model.entry_unit / _COST_UNITS_PER_BIT)

    def loss(costs: Array) -> Floats:
        behind = (costs - costs.min(axis=2, keepdims=True)).astype(np.float32)
        shares = np.exp2(-np.minimum(behind * bits_per_unit, 40))
        shares /= shares.sum(axis=2, keepdims=True)
        right = np.take_along_axis(shares, labels[:, None, None], 2)[..., 0]
        return ((shares**2).sum(axis=2) - 2 * right).mean(axis=0, dtype=np.float64)

    return loss


def telling_order(scores: Scores, values: Ints, prices: Prices) -> list[int]:
    """For the margin stop and for an allowance: what soonest gives naive Bayes's final label."""
    added = scores.added(values)
    labels = (scores.prior + added.sum(axis=1)).argmin(axis=1)
    start = np.tile(scores.prior, (len(values), 1))
    return _greedy_order(prices, start, added, _brier(scores, labels))


class Subsets:
    """Fixed sets of attributes, by search on labelled rows: the rival of every stop rule."""

    def __init__(self, scores: Scores, values: Ints, y: Ints, prices: Prices) -> None:
        self._prior, self._added = scores.prior, scores.added(values)
        self._y, self._prices, self._loss = y, prices, _brier(scores, y)
        self._gains: dict[bytes, Floats] = {}

    def _costs(self, read: Array) -> Array:
        return self._prior + self._added[:, read].sum(axis=1, keepdims=True)

    def _right(self, costs: Array) -> Ints:
        return (costs.argmin(axis=2) == self._y[:, None]).sum(axis=0)

    def _fits(self, read: Array, budget: float) -> Array:
        total = self._prices.total(read[None]) + self._prices.marginal(read[None])[0]
        return ~read & (total <= budget)

    def _grown(self, budget: float, by_price: bool) -> tuple[int, Array]:
        """The best set on the path of a forward search, after how many rows it gets right."""
        read = np.zeros(self._added.shape[1], bool)
        path = []
        while True:
            costs, fits = self._costs(read), self._fits(read, budget)
            path.append((int(self._right(costs)[0]), read.copy()))
            if not fits.any():
                return max(path, key=lambda step: step[0])
            if read.tobytes() not in self._gains:
                self._gains[read.tobytes()] = self._loss(costs) - self._loss(costs + self._added)
            gains = self._gains[read.tobytes()]
            if by_price:
                prices = np.maximum(self._prices.marginal(read[None])[0], 1e-9)
                gains = np.where(gains > 0, gains / prices, gains)
            read[np.where(fits, gains, -np.inf).argmax()] = True

    def _improved(self, right: int, read: Array, budget: float) -> tuple[int, Array]:
        """Adds or swaps one attribute at a time, for as long as that gets more rows right."""
        each = np.eye(len(read), dtype=bool)
        for _ in range(_SWAPS):
            before = right
            for base in (read, *(read & ~each[read][-_SWAPS:])):
                fits = np.flatnonzero(self._fits(base, budget))
                rights = self._right(self._costs(base) + self._added[:, fits])
                if rights.max(initial=0) > right:
                    right, read = int(rights.max()), base | each[fits[rights.argmax()]]
            if right == before:
                break
        return right, read

    def best(self, budget: float) -> Array:
        """The attributes, within `budget`, on which naive Bayes was found most often right."""
        found = [self._improved(*self._grown(budget, by), budget) for by in (False, True)]
        return max(found, key=lambda pair: pair[0])[1]


def compile_tree(policy: Policy, values: Ints, most_words: int) -> list[int]:
    """The policy's choices for the states that most rows reach, as the READ section holds them."""
    sizes = policy.problem.cover.sizes
    words: list[int] = []
    arrival = count()
    waiting = [(-len(values), next(arrival), 0, np.arange(len(values)), *policy.start())]
    while waiting and len(words) + min(sizes) <= most_words:
        _, _, link, rows, seen, dual = heapq.heappop(waiting)
        chosen, dual = policy.step(seen, dual)
        attribute, node = int(chosen[0]), len(words)
        if attribute == STOP:
            continue
        if node + sizes[attribute] > most_words:
            break
        if link:
            words[link] = node
        bins = sizes[attribute] - 1  # a missing value leaves the tree
        words += [attribute] + [0] * bins
        for value in range(bins):
            if len(reaching := rows[values[rows, attribute] == value]):
                after = seen.copy()
                after[0, attribute] = value
                entry = (-len(reaching), next(arrival), node + 1 + value, reaching, after, dual)
                heapq.heappush(waiting, entry)
    return words
