"""Problems of which sensor to read next: random ones, and those with known optima."""

import json
import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from tests.support import SHARED_DATA
from wayside.acquire import thresholds
from wayside.acquire.cover import Cover
from wayside.acquire.policies import (
    AdaptiveDualGreedy,
    AdaptiveGreedy,
    CheapestFirst,
    Optimal,
    Problem,
)
from wayside.acquire.thresholds import Threshold

# The number of members, and the cover, of each kind of problem.
KINDS: dict[str, tuple[int, Callable[[list[Threshold]], Cover]]] = {
    "one function": (1, lambda functions: thresholds.one(functions[0])),
    "all of 3": (3, thresholds.every),
    "any of 3": (3, thresholds.any_one),
    "2 of 5": (5, lambda functions: thresholds.agreeing(functions, 2)),
    "majority of 3": (3, thresholds.majority),
    "majority of 4": (4, thresholds.majority),
    "majority of 5": (5, thresholds.majority),
    "weighted 3:2:2:1": (
        4,
        lambda functions: thresholds.weighted_majority(functions, [3, 2, 2, 1]),
    ),
}
POLICIES = {"ag": AdaptiveGreedy, "adg": AdaptiveDualGreedy, "cheapest_first": CheapestFirst}


def random_problem(kind: str, seed: int, most_values: int = 14) -> tuple[list[Threshold], Problem]:
    """Coefficients from -20 to 20, costs from 1 to 20; every third has attributes of 3 values."""
    random = np.random.default_rng([seed, list(KINDS).index(kind)])
    size = 3 if seed % 3 == 2 else 2
    count = int(random.integers(3, max(3, most_values // size) + 1))
    members, cover = KINDS[kind]
    functions = []
    for _ in range(members):
        terms = random.integers(-20, 21, (count, size))
        terms[:, 0] = 0
        least, most = terms.min(axis=1).sum(), terms.max(axis=1).sum()
        threshold = least + 1 + int((most - least) * random.uniform(0.2, 0.8))
        functions.append(Threshold(terms.tolist(), int(threshold)))
    odds = random.integers(1, 10, (count, size))
    costs = random.integers(1, 21, count).tolist()
    return functions, Problem(cover(functions), list(odds / odds.sum(axis=1)[:, None]), costs)


def ratios(kind: str, problems: int) -> dict[str, list[float]]:
    """Each policy's expected cost over the optimum's; and `ag_bound`, which is ln Q + 1."""
    found: dict[str, list[float]] = {name: [] for name in (*POLICIES, "ag_bound")}
    for seed in range(problems):
        _, problem = random_problem(kind, seed)
        if least := Optimal(problem).expected_cost():
            for name, policy in POLICIES.items():
                found[name].append(policy(problem).expected_cost() / least)
            found["ag_bound"].append(math.log(problem.cover.goal) + 1)
    return found


def reference_problems() -> Iterator[tuple[dict[str, Any], Problem]]:
    """The problems with known exact answers in the public data."""
    for entry in json.loads((SHARED_DATA / "acquisition_optima.json").read_bytes())["vectors"]:
        functions = list(map(Threshold, entry["coefficients"], entry["thresholds"]))
        if entry["kind"] == "zofm":
            cover = thresholds.agreeing(functions, entry["z"])
        elif entry["kind"] == "weighted":
            weights, threshold = entry["vote_weights"], entry["vote_threshold"]
            cover = thresholds.weighted_majority(functions, weights, threshold)
        else:
            cover = thresholds.any_one(functions)
        probabilities = [list(map(Fraction, row)) for row in entry["probabilities"]]
        yield entry, Problem(cover, probabilities, entry["costs"])
