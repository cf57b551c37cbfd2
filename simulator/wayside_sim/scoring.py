"""Scoring a count against the vehicles that really passed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

RIGHT, LEFT = "right", "left"
"""`right` runs from the first microphone to the second."""
WITHIN_S = 1.0
_ROUNDING_S = 1e-6


class Crossing(NamedTuple):
    """A vehicle at its closest approach, true or reported. What is not known is None."""

    time_s: float
    direction: str | None = None
    speed_kmh: float | None = None
    label: str | None = None


def match(
    true_s: Sequence[float],
    reported_s: Sequence[float],
    within_s: float = WITHIN_S,
    unlike: Callable[[int, int], bool] | None = None,
) -> list[tuple[int, int]]:
    """Pair true times with reported ones, one to one, as (true index, reported index).

    It makes as many pairs as can be made, and of such pairings takes the closest in time. If
    `unlike(true index, reported index)` is given, it first avoids the pairs of which that holds.
    The times need not be in order.
    """
    from scipy.optimize import linear_sum_assignment

    times_s = np.concatenate([true_s, reported_s]).astype(float)
    order = np.argsort(times_s, kind="stable")
    reach_s = within_s + _ROUNDING_S
    pairs = []
    # No pair spans a wider gap, so each run between such gaps is solved alone.
    for run in np.split(order, np.flatnonzero(np.diff(times_s[order]) > reach_s) + 1):
        if len(run) <= 2:  # as most are, on a quiet road
            first, last = sorted((int(run[0]), int(run[-1]))) if len(run) else (0, 0)
            if first < len(true_s) <= last:
                pairs.append((first, last - len(true_s)))
            continue
        rows, columns = run[run < len(true_s)], run[run >= len(true_s)]
        apart = np.abs(times_s[rows, None] - times_s[columns]) / reach_s
        columns = columns - len(true_s)
        near, cost, outweighs = apart <= 1, apart**2, len(run)
        if unlike:
            for row, column in np.argwhere(near):
                cost[row, column] += outweighs * unlike(int(rows[row]), int(columns[column]))
        chosen = linear_sum_assignment(np.where(near, cost, (outweighs + 1) ** 2))
        pairs += [(int(rows[r]), int(columns[c])) for r, c in np.transpose(chosen) if near[r, c]]
    return sorted(pairs)


@dataclass(frozen=True)
class Scores:
    """Shares are fractions. One that nothing measures is None."""

    vehicles: int
    reports: int
    matched: int
    found: float | None
    """Matched vehicles, over all vehicles."""
    false: float | None
    """Unmatched reports, over all vehicles."""
    total_error: float | None
    """Reports over vehicles, less one. Misses and false reports cancel in it."""
    right_directions: float | None
    """This and the rest are of the pairs in which both sides state the thing."""
    speed_error: float | None
    """The median size of the error, as a share of the true speed."""
    speed_bias: float | None
    """The median error, with its sign: below zero if the reports are too slow."""
    right_labels: float | None
    time_error_s: float | None
    """The median distance between the two times of a pair."""

    def summary(self) -> dict[str, Any]:
        return asdict(self)


def score(
    truth: Sequence[Crossing], reports: Sequence[Crossing], within_s: float = WITHIN_S
) -> Scores:
    """Only times decide the pairs, so that the matching cannot flatter the other scores."""
    indices = match([true.time_s for true in truth], [told.time_s for told in reports], within_s)
    pairs = [(truth[true], reports[told]) for true, told in indices]
    directions = [a.direction == b.direction for a, b in pairs if a.direction and b.direction]
    labels = [a.label == b.label for a, b in pairs if a.label and b.label]
    errors = [b.speed_kmh / a.speed_kmh - 1 for a, b in pairs if a.speed_kmh and b.speed_kmh]

    def share(count: int) -> float | None:
        return count / len(truth) if truth else None

    return Scores(
        vehicles=len(truth),
        reports=len(reports),
        matched=len(pairs),
        found=share(len(pairs)),
        false=share(len(reports) - len(pairs)),
        total_error=share(len(reports) - len(truth)),
        right_directions=fmean(directions) if directions else None,
        speed_error=median(map(abs, errors)) if errors else None,
        speed_bias=median(errors) if errors else None,
        right_labels=fmean(labels) if labels else None,
        time_error_s=median(abs(a.time_s - b.time_s) for a, b in pairs) if pairs else None,
    )
