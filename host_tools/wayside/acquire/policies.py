"""Stochastic submodular set cover: choosing reads until a cover is reached, at least cost."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from typing import Any

import numpy as np

from wayside.acquire.cover import EXACT, LOGARITHMS, UNREAD, Array, Cover, Query, first_values
from wayside.acquire.prices import Prices
from wayside.dataset import Ints
from wayside.errors import WaysideError

STOP = -1
MAX_STATES = 500_000
_CELLS_AT_ONCE = 100_000  # states times values: small enough to stay in the processor's cache


class Problem:
    """A cover to reach, when attribute i has value v with `probabilities[i][v]`, independently.

    If the probabilities are `Fraction`s, all arithmetic is exact.
    """

    def __init__(
        self, cover: Cover, probabilities: Sequence[Any], costs: Sequence[Any] | Prices
    ) -> None:
        prices = costs if isinstance(costs, Prices) else Prices(costs)
        if tuple(map(len, probabilities)) != cover.sizes or len(prices.own) != len(cover.sizes):
            raise WaysideError("Give each attribute one cost, and each value one probability.")
        if not all(abs(sum(row) - 1) < 1e-9 and min(row) >= 0 for row in probabilities):
            raise WaysideError("Each attribute's probabilities must be 0 or more, and sum to 1.")
        flat = [p for row in probabilities for p in row]
        self.exact = all(isinstance(p, Fraction | int) for p in flat)
        self.cover = cover
        self.prices = prices.converted(self.exact)
        self.probabilities = np.array(flat, dtype=object if self.exact else np.float64)
        self.first = first_values(cover.sizes)
        self._arithmetic = EXACT if self.exact else LOGARITHMS

    def _residuals(self, seen: Ints, ahead: bool) -> Array:
        step = max(1, _CELLS_AT_ONCE // len(self.probabilities))
        parts = (seen[start : start + step] for start in range(0, len(seen), step))
        return np.concatenate([Query(p, self._arithmetic, ahead).of(self.cover) for p in parts])

    def finished(self, seen: Ints) -> Array:
        """Whether each state covers, or has nothing left to read."""
        covered = self._residuals(seen, False)[:, 0] == self._arithmetic.zero
        return covered | (seen != UNREAD).all(axis=1)

    def gains(self, seen: Ints) -> Array:
        """The expected fall in the residual from each next read, each state on its own scale."""
        residuals = self._residuals(seen, True)
        now, after = residuals[:, :1], residuals[:, 1:]
        falls = now - after if self.exact else -np.expm1(after - now)
        gains = np.add.reduceat(falls * self.probabilities, self.first, axis=1)
        return np.where(seen == UNREAD, gains, 0)


class Policy:
    """Chooses the next read. A state is the values seen, and a `dual` price for each attribute."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def _choose(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        raise NotImplementedError

    def start(self, count: int = 1) -> tuple[Ints, Array]:
        own = self.problem.prices.own
        return np.full((count, len(own)), UNREAD), np.tile(own, (count, 1))

    def step(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        """Each state's next attribute or STOP, and its dual prices after that choice."""
        chosen, dual = np.full(len(seen), STOP), dual.copy()
        going = ~self.problem.finished(seen)
        if going.any():
            chosen[going], dual[going] = self._choose(seen[going], dual[going])
        return chosen, dual

    def reads(self, rows: Any, first: Sequence[int] = ()) -> list[list[int]]:
        """The attributes read of each complete row, in order, starting with those in `first`."""
        rows = np.asarray(rows)
        sizes = self.problem.cover.sizes
        if rows.shape[1:] != (len(sizes),) or ((rows < 0) | (rows >= sizes)).any():
            raise WaysideError(f"Each row needs a value of each attribute, of sizes {sizes}.")
        seen, dual = self.start(len(rows))
        seen[:, list(first)] = rows[:, list(first)]
        orders = [list(first) for _ in rows]
        going = np.arange(len(rows))
        while len(going):
            # Rows that have seen the same values are in the same state.
            _, one, back = np.unique(seen[going], True, True, axis=0)
            chosen, duals = self.step(seen[going[one]], dual[going[one]])
            chosen, dual[going] = chosen[back.ravel()], duals[back.ravel()]
            going, chosen = going[chosen != STOP], chosen[chosen != STOP]
            seen[going, chosen] = rows[going, chosen]
            for row, attribute in zip(going.tolist(), chosen.tolist(), strict=True):
                orders[row].append(attribute)
        return orders

    def expected_cost(self) -> Any:
        """The mean cost over every way that the reads can fall out."""
        problem = self.problem
        seen, dual = self.start()
        chance = np.ones(1, dtype=problem.probabilities.dtype)
        total: Any = 0
        while len(seen):
            chosen, dual = self.step(seen, dual)
            ended = chosen == STOP
            total += (chance[ended] * problem.prices.total(seen[ended] != UNREAD)).sum()
            branches = np.where(ended, 0, np.array(problem.cover.sizes)[chosen])
            if branches.sum() > MAX_STATES:
                raise WaysideError("Too many outcomes to list. Average `reads` over sampled rows.")
            parent = np.repeat(np.arange(len(seen)), branches)
            value = np.arange(len(parent)) - (np.cumsum(branches) - branches)[parent]
            seen, dual = seen[parent], dual[parent]
            seen[np.arange(len(parent)), chosen[parent]] = value
            chance = chance[parent] * problem.probabilities[problem.first[chosen[parent]] + value]
        return total


class FixedOrder(Policy):
    """Reads in one order, whatever the values."""

    def __init__(self, problem: Problem, order: Sequence[int]) -> None:
        super().__init__(problem)
        if sorted(order) != list(range(len(problem.first))):
            raise WaysideError("An order must list each attribute's index once.")
        self.order = np.array(order)

    def _choose(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        allowed = self.problem.prices.allowed(seen != UNREAD)
        return self.order[allowed[:, self.order].argmax(axis=1)], dual


class CheapestFirst(FixedOrder):
    """The paper's naive algorithm."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem, problem.prices.cheapest_first())


class AdaptiveGreedy(Policy):
    """Golovin and Krause: the least cost for the expected gain. Within ln Q + 1 of the optimum."""

    def _choose(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        return self.problem.prices.best(seen != UNREAD, self.problem.gains(seen), dual)[0], dual


class AdaptiveDualGreedy(Policy):
    """Deshpande, Hellerstein and Kletenik: each choice lowers the prices of those passed over."""

    def _choose(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        gains = self.problem.gains(seen)
        chosen, ratio = self.problem.prices.best(seen != UNREAD, gains, dual)
        return chosen, dual - ratio[:, None] * gains


def state_count(sizes: Sequence[int]) -> int:
    return prod(size + 1 for size in sizes)


class Optimal(Policy):
    """The least expected cost, by dynamic programming over every partial assignment."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        sizes = problem.cover.sizes
        if state_count(sizes) > MAX_STATES:
            raise WaysideError(
                f"The optimum is limited to {MAX_STATES:,} partial assignments. "
                "Use fewer attributes or values, or a greedy policy."
            )
        shape = [size + 1 for size in sizes]
        self._strides = np.array([prod(shape[i + 1 :]) for i in range(len(shape))])
        seen = np.indices(shape, dtype=np.int32).reshape(len(shape), -1).T - 1
        going, known = ~problem.finished(seen), (seen != UNREAD).sum(axis=1)
        self._next = np.full(len(seen), STOP)
        cost_to_go = np.zeros(len(seen), dtype=problem.probabilities.dtype)
        for count in reversed(range(len(sizes))):
            states = np.flatnonzero(going & (known == count))
            read = seen[states] != UNREAD
            options = problem.prices.marginal(read)
            for attribute, size in enumerate(sizes):
                unread = ~read[:, attribute]
                after = states[unread, None] + self._strides[attribute] * np.arange(1, size + 1)
                chances = problem.probabilities[problem.first[attribute] :][:size]
                options[unread, attribute] += cost_to_go[after] @ chances
            options = np.where(problem.prices.allowed(read), options, np.inf)
            self._next[states] = options.argmin(axis=1)
            cost_to_go[states] = options.min(axis=1)

    def _choose(self, seen: Ints, dual: Array) -> tuple[Ints, Array]:
        return self._next[(seen + 1) @ self._strides], dual
