"""The paper's problems: what must be known of linear threshold functions, each as a cover."""

import operator
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from wayside.acquire.cover import AllOf, AnyOf, AtLeast, Cover, Inequalities
from wayside.errors import WaysideError

MAX_WEIGHTED_MEMBERS = 16  # a weighted vote's CNF is found by trying every set of members


class Threshold:
    """Outputs 1 if the sum of `coefficients[i][x_i]` reaches `threshold`, and else 0.

    Coefficients are integers of either sign. A lone integer a stands for (0, a): a binary
    attribute. `says[y]` is the cover that proves the output to be y.
    """

    def __init__(self, coefficients: Sequence[int | Sequence[int]], threshold: int) -> None:
        try:
            rows = [np.ravel(np.array(row, dtype=object)) for row in coefficients]
            self.coefficients = [
                [operator.index(a) for a in (row if np.ndim(given) else (0, *row))]
                for row, given in zip(rows, coefficients, strict=True)
            ]
            self.threshold = operator.index(threshold)
        except TypeError:
            raise WaysideError(
                "Coefficients and thresholds must be integers. Scale them."
            ) from None
        sizes = [len(row) for row in self.coefficients]
        if not sizes or not all(sizes):
            raise WaysideError("A threshold function needs attributes, each with some values.")
        flat = [a for row in self.coefficients for a in row]
        kind = np.int64 if sum(map(abs, flat)) + abs(self.threshold) < 1 << 60 else object
        weights, least = np.array(flat, kind)[:, None], np.array([self.threshold], kind)
        self.says = (Inequalities(sizes, -weights, 1 - least), Inequalities(sizes, weights, least))

    def __call__(self, x: Sequence[int]) -> int:
        terms = (row[value] for row, value in zip(self.coefficients, x, strict=True))
        return int(sum(terms) >= self.threshold)


def one(function: Threshold) -> Cover:
    """The output of one function."""
    return AnyOf(function.says)


def every(functions: Sequence[Threshold]) -> Cover:
    """The outputs of all m functions."""
    return AllOf(map(one, functions))


def any_one(functions: Sequence[Threshold]) -> Cover:
    """The output of whichever function is known first."""
    return AnyOf(map(one, functions))


def _counts(functions: Sequence[Threshold], zeros: int, ones: int) -> Cover:
    return AnyOf(AtLeast(n, (f.says[y] for f in functions)) for y, n in enumerate((zeros, ones)))


def agreeing(functions: Sequence[Threshold], z: int) -> Cover:
    """An output that z of the functions share."""
    most = (len(functions) + 1) // 2
    if not 1 <= z <= most:
        raise WaysideError(f"z is {z}, but only 1 to {most} of these functions are sure to agree.")
    return _counts(functions, z, z)


def majority(functions: Sequence[Threshold]) -> Cover:
    """The majority vote. A tie goes to 0."""
    return _counts(functions, (len(functions) + 1) // 2, len(functions) // 2 + 1)


def _weighing(parts: Sequence[Cover], weights: Sequence[int], least: int) -> Cover:
    """Covered parts weigh `least`: each smallest set that it cannot do without has one."""
    spare = sum(weights) - least
    clauses = []
    for size in range(1, len(parts) + 1):
        for members in combinations(range(len(parts)), size):
            chosen = [weights[member] for member in members]
            if sum(chosen) - min(chosen) <= spare < sum(chosen):
                clauses.append(AnyOf(parts[member] for member in members))
    return AllOf(clauses)


def weighted_majority(
    functions: Sequence[Threshold], weights: Sequence[int], threshold: int | None = None
) -> Cover:
    """Whether the functions that output 1 weigh at least `threshold`: by default, over half."""
    total = sum(weights)
    threshold = total // 2 + 1 if threshold is None else threshold
    if len(functions) > MAX_WEIGHTED_MEMBERS:
        raise WaysideError(f"A weighted vote takes at most {MAX_WEIGHTED_MEMBERS} functions.")
    if len(weights) != len(functions) or not 0 < threshold <= total or min(weights) < 0:
        raise WaysideError(
            "Give each function a weight of 0 or more, and a threshold from 1 to their sum."
        )
    needed = (total - threshold + 1, threshold)
    return AnyOf(_weighing([f.says[y] for f in functions], weights, needed[y]) for y in (0, 1))
