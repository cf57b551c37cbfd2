"""Allen and Hellerstein's covers and policies, against brute force and known optima."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from tests.support.read_problems import KINDS, POLICIES, random_problem, ratios, reference_problems
from wayside.acquire import thresholds
from wayside.acquire.cover import AllOf, AnyOf, AtLeast
from wayside.acquire.policies import AdaptiveDualGreedy, AdaptiveGreedy, Optimal, Problem
from wayside.acquire.prices import Prices
from wayside.acquire.thresholds import Threshold
from wayside.errors import WaysideError

HALVES = (Fraction(1, 2), Fraction(1, 2))


def weight_of(outputs, y):
    return sum(w for w, output in zip([3, 2, 2, 1], outputs, strict=True) if output == y)


# When each problem is solved, from the members' certain outputs (None where still open).
SOLVED = {
    "one function": lambda known: known[0] is not None,
    "all of 3": lambda known: None not in known,
    "any of 3": lambda known: known != [None] * 3,
    "2 of 5": lambda known: known.count(0) >= 2 or known.count(1) >= 2,
    "majority of 3": lambda known: known.count(0) >= 2 or known.count(1) >= 2,
    "majority of 4": lambda known: known.count(0) >= 2 or known.count(1) >= 3,
    "majority of 5": lambda known: known.count(0) >= 3 or known.count(1) >= 3,
    "weighted 3:2:2:1": lambda known: weight_of(known, 0) >= 4 or weight_of(known, 1) >= 5,
}


def partials(sizes):
    return list(product(*([None, *range(size)] for size in sizes)))


def with_value(partial, i, value):
    return (*partial[:i], value, *partial[i + 1 :])


def certain_output(function, partial, sizes):
    choices = (range(n) if v is None else [v] for v, n in zip(partial, sizes, strict=True))
    outputs = {function(x) for x in product(*choices)}
    return outputs.pop() if len(outputs) == 1 else None


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_the_four_cover_properties_hold_and_the_goal_is_the_certificate(kind, seed):
    functions, problem = random_problem(kind, seed, most_values=8)
    cover, sizes = problem.cover, problem.cover.sizes
    g = {partial: cover.utility(partial) for partial in partials(sizes)}
    goal = cover.goal
    assert g[(None,) * len(sizes)] == 0
    for b in g:
        known = [certain_output(function, b, sizes) for function in functions]
        assert (g[b] == goal) == SOLVED[kind](known)
        assert None in b or g[b] == goal
        reads = [(i, v) for i, size in enumerate(sizes) if b[i] is None for v in range(size)]
        for i, v in reads:
            gain = g[with_value(b, i, v)] - g[b]
            assert gain >= 0
            for c in (with_value(b, j, w) for j, w in reads if j != i):
                assert g[with_value(c, i, v)] - g[c] <= gain


def test_one_functions_utility_is_the_papers_formula():
    a, theta = [13, 19, 17, 15], 42
    cover = thresholds.one(Threshold(a, theta))
    q1, q0 = theta, sum(a) - theta + 1
    for b in partials([2] * 4):
        g1 = min(sum(w for w, v in zip(a, b, strict=True) if v == 1), q1)
        g0 = min(sum(w for w, v in zip(a, b, strict=True) if v == 0), q0)
        assert cover.utility(b) == q0 * q1 - (q0 - g0) * (q1 - g1)


@pytest.mark.parametrize("z", range(1, 6))
def test_z_of_m_equals_the_papers_cnf(z):
    parts = [function.says[1] for function in random_problem("2 of 5", 0, 6)[0]]
    cnf = AllOf(AnyOf(clause) for clause in combinations(parts, 5 - z + 1))
    assert all(AtLeast(z, parts).residual(b) == cnf.residual(b) for b in partials(cnf.sizes))


def test_goals_and_coefficients_may_pass_64_bits():
    functions = [Threshold([10**20 + j, -(10**20), 3], 5) for j in range(9)]
    cover = thresholds.majority(functions)
    assert cover.goal.bit_length() > 600
    exact = AdaptiveGreedy(Problem(cover, [HALVES] * 3, [1, 2, 3])).expected_cost()
    rounded = AdaptiveGreedy(Problem(cover, [(0.5, 0.5)] * 3, [1, 2, 3])).expected_cost()
    assert rounded == pytest.approx(exact)


def test_all_41_reference_problems_match_exactly(data):
    problems = list(reference_problems())
    assert len(problems) == 41
    for entry, problem in problems:
        assert problem.cover.goal == int(entry["goal_value"]), entry["id"]
        for name, policy in (POLICIES | {"optimal": Optimal}).items():
            assert policy(problem).expected_cost() == Fraction(entry[f"{name}_cost"]), entry["id"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_greedy_policies_keep_their_bounds_and_are_near_the_optimum(kind):
    found = ratios(kind, 40)
    assert min(found["ag"] + found["adg"] + found["cheapest_first"]) > 1 - 1e-9
    assert np.less_equal(found["ag"], np.add(found["ag_bound"], 1e-9)).all()
    assert max(found["adg"]) <= {"one function": 3, "any of 3": 2 * 3 + 1}.get(kind, math.inf)
    most = 1.15 if kind == "one function" else 1.35
    assert max(np.mean(found["ag"]), np.mean(found["adg"])) <= most


@pytest.mark.parametrize("seed", range(4))
def test_with_a_shared_sensor_the_optimum_equals_a_plain_search(seed):
    functions, _ = random_problem("one function", 3 * seed, most_values=6)
    cover, own, wake = thresholds.one(functions[0]), [2, 1, 6], 5

    @cache
    def least(b):
        if not cover.residual(b):
            return 0
        unread = [i for i in range(3) if b[i] is None]
        awake = b[:2] != (None, None)
        return min(
            own[i]
            + wake * (i < 2 and not awake)
            + sum(least(with_value(b, i, v)) for v in (0, 1)) / 2
            for i in ([i for i in unread if i < 2 and awake] or unread)
        )

    problem = Problem(cover, [HALVES] * 3, Prices(own, [(wake, [0, 1])]))
    assert Optimal(problem).expected_cost() == least((None,) * 3)
    assert AdaptiveGreedy(problem).expected_cost() >= least((None,) * 3)


def test_reads_on_rows_average_to_the_expected_cost():
    function, costs = Threshold([5, -4, 3, 2], 3), [4, 1, 2, 7]
    policy = AdaptiveDualGreedy(Problem(thresholds.one(function), [HALVES] * 4, costs))
    orders = policy.reads(list(product((0, 1), repeat=4)))
    assert Fraction(sum(costs[i] for order in orders for i in order), 16) == policy.expected_cost()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda f: Threshold([0.5, 1], 1), "integers"),
        (lambda f: thresholds.agreeing([f] * 3, 3), "only 1 to 2"),
        (lambda f: thresholds.every([f, Threshold([1], 1)]), "same attributes"),
        (lambda f: thresholds.weighted_majority([f, f], [1]), "weight"),
        (lambda f: Problem(thresholds.one(f), [(0.5, 0.6)] * 2, [1, 1]), "sum to 1"),
        (lambda f: Problem(thresholds.one(f), [HALVES] * 2, [1, -1]), "not negative"),
        (lambda f: thresholds.one(f).utility([2, None]), "does not fit"),
        (
            lambda f: Optimal(
                Problem(thresholds.one(Threshold([1] * 40, 9)), [HALVES] * 40, [1] * 40)
            ),
            "limited to",
        ),
    ],
)
def test_a_bad_problem_is_refused(make, message):
    with pytest.raises(WaysideError, match=message):
        make(Threshold([1, 2], 2))
