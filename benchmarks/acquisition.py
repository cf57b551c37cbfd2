"""Adaptive Greedy, Adaptive Dual Greedy and cheapest-first, against the exact optimum."""

from fractions import Fraction

import numpy as np

from tests.support.read_problems import KINDS, POLICIES, ratios, reference_problems
from wayside.acquire.policies import (
    Optimal,
)
from wayside.cli.output import say, say_table

PROBLEMS = 200


def main() -> None:
    matches = [
        all(
            policy(problem).expected_cost() == Fraction(entry[f"{name}_cost"])
            for name, policy in (POLICIES | {"optimal": Optimal}).items()
        )
        for entry, problem in reference_problems()
    ]
    say(f"{sum(matches)} of {len(matches)} reference problems match exactly.")
    rows = []
    for kind in KINDS:
        found = ratios(kind, PROBLEMS)
        cells = [f"{np.mean(found[name]):.2f} / {max(found[name]):.2f}" for name in POLICIES]
        beyond = np.greater(found["ag"], found["ag_bound"]).sum()
        rows.append([kind, *cells, beyond])
    say_table(["mean / worst ratio", "AG", "ADG", "cheapest first", "AG past ln Q + 1"], rows)


if __name__ == "__main__":
    main()
