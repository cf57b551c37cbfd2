"""Submodular cover functions, and Allen and Hellerstein's ways of combining them.

A cover's utility g rises from 0 to its goal Q as attributes are read, and reaches Q just when the
reads prove what it stands for. Everything here is written in the residual Q - g, in which the
conjunctive construction is a sum and the disjunctive one a product.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Ints
from wayside.errors import WaysideError

UNREAD = -1
Array = NDArray[Any]


@dataclass(frozen=True)
class Arithmetic:
    """Goals reach hundreds of bits, so residuals are Python integers or else logarithms."""

    lift: Callable[[Array], Array]
    add: Callable[[Any, Any], Any]
    multiply: Callable[[Any, Any], Any]
    zero: float


def _logarithm(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(values.astype(np.float64))


EXACT = Arithmetic(lambda values: values.astype(object), np.add, np.multiply, 0)
LOGARITHMS = Arithmetic(_logarithm, np.logaddexp, np.add, -np.inf)


class Cover:
    """Over attributes of which the i-th takes the values 0 to `sizes[i] - 1`."""

    sizes: tuple[int, ...]

    def _residuals(self, query: "Query") -> Array:
        raise NotImplementedError

    def residual(self, partial: Sequence[int | None]) -> int:
        """Q - g for the values read so far, with None for each that is unread."""
        if len(partial) != len(self.sizes) or not all(
            value is None or 0 <= value < size
            for value, size in zip(partial, self.sizes, strict=True)
        ):
            raise WaysideError(f"{list(partial)} does not fit attributes of sizes {self.sizes}.")
        seen = np.array([[UNREAD if value is None else value for value in partial]])
        return int(Query(seen, EXACT).of(self)[0, 0])

    @property
    def goal(self) -> int:
        """Q."""
        return self.residual([None] * len(self.sizes))

    def utility(self, partial: Sequence[int | None]) -> int:
        """g."""
        return self.goal - self.residual(partial)


class Query:
    """The residuals of covers at many states: rows of `seen`, with UNREAD where it is so.

    Column 0 is the residual now. With `ahead`, there follows the residual after reading each value
    of each attribute; those of attributes already read mean nothing.
    """

    def __init__(self, seen: Ints, arithmetic: Arithmetic, ahead: bool = False) -> None:
        self.seen, self.arithmetic, self.ahead = seen, arithmetic, ahead
        self._known: dict[Cover, Array] = {}

    def of(self, cover: Cover) -> Array:
        if cover not in self._known:  # a vote's clauses share their members
            self._known[cover] = cover._residuals(self)
        return self._known[cover]


def first_values(sizes: Sequence[int]) -> Ints:
    """Where each attribute's values start when all are laid end to end."""
    return np.cumsum(sizes) - sizes


class Inequalities(Cover):
    """Covered when every sum k of `weights[value, k]`, over the values, must reach `least[k]`.

    Weights may have any sign: each value counts by how far it beats its attribute's worst.
    """

    def __init__(self, sizes: Sequence[int], weights: Array, least: Array) -> None:
        self.sizes = tuple(sizes)
        self._first = first_values(sizes)
        worst = np.minimum.reduceat(weights, self._first)
        self._need = least - worst.sum(axis=0)
        progress = weights - np.repeat(worst, sizes, axis=0)
        self._progress = np.vstack([np.zeros_like(progress[:1]), progress])  # row 0: no read

    def _residuals(self, query: Query) -> Array:
        rows = np.where(query.seen == UNREAD, 0, query.seen + self._first + 1)
        short = self._need - self._progress[rows].sum(axis=1)
        further = self._progress if query.ahead else self._progress[:1]
        total = np.zeros((len(short), len(further)), short.dtype)
        for k in range(short.shape[1]):
            total += np.maximum(short[:, k, None] - further[:, k], 0)
        return query.arithmetic.lift(total)


class _Combined(Cover):
    def __init__(self, parts: Iterable[Cover]) -> None:
        self.parts = tuple(parts)
        if len({part.sizes for part in self.parts}) != 1:
            raise WaysideError("Combine one or more covers, all over the same attributes.")
        self.sizes = self.parts[0].sizes


class AllOf(_Combined):
    """The conjunctive construction: covered when every part is."""

    def _residuals(self, query: Query) -> Array:
        return reduce(query.arithmetic.add, map(query.of, self.parts))


class AnyOf(_Combined):
    """The disjunctive construction: covered when some part is."""

    def _residuals(self, query: Query) -> Array:
        return reduce(query.arithmetic.multiply, map(query.of, self.parts))


class AtLeast(_Combined):
    """Covered when `count` of the m parts are.

    The paper's CNF has a clause for every m - count + 1 parts. Its residual is the elementary
    symmetric polynomial of that degree, which takes m^2 steps where the clauses take 2^m.
    """

    def __init__(self, count: int, parts: Iterable[Cover]) -> None:
        super().__init__(parts)
        if not 1 <= count <= len(self.parts):
            raise WaysideError(f"Cannot ask for {count} of {len(self.parts)} covers.")
        self._degree = len(self.parts) - count + 1

    def _residuals(self, query: Query) -> Array:
        how = query.arithmetic
        sums: dict[int, Any] = {}  # by degree, over the parts so far
        for done, part in enumerate(self.parts, 1):
            lowest = max(1, self._degree - (len(self.parts) - done))  # a lower one cannot matter
            for degree in range(min(done, self._degree), lowest - 1, -1):
                term = query.of(part)
                if degree > 1:
                    term = how.multiply(sums[degree - 1], term)
                sums[degree] = how.add(sums[degree], term) if degree in sums else term
        return sums[self._degree]


class Depending(Cover):
    """`cases[v]` once `attribute` has been read as v, which it must be before anything else."""

    def __init__(self, attribute: int, cases: Sequence[Cover]) -> None:
        self._attribute, self._cases = attribute, cases
        self.sizes = cases[0].sizes

    def _residuals(self, query: Query) -> Array:
        values = query.seen[:, self._attribute]
        if (values == UNREAD).any():
            raise WaysideError(f"Attribute {self._attribute} must be read first.")
        found = [
            Query(query.seen[values == value], query.arithmetic, query.ahead).of(
                self._cases[value]
            )
            for value in np.unique(values)
        ]
        return np.concatenate(found)[np.argsort(np.argsort(values, kind="stable"))]
