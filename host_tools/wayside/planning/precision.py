"""How well a node that hears part of the time knows a day's total."""

import numpy as np

from wayside.dataset import Floats
from wayside.settings.power import DAY_S
from wayside.survey.sampling import sampling_variance
from wayside_sim.mission import Outcome

ALL_THE_TIME = 0.995
_NINE_IN_TEN = 1.645


def day_error(vehicles_per_day: Floats | float, share: Floats | float) -> float | None:
    """The share of itself within which sampling leaves a day's total, nine times in ten.

    Give one day's figures, or each day's. It is None with no traffic, or if nothing is heard.
    """
    vehicles, shares = np.broadcast_arrays(np.atleast_1d(vehicles_per_day), share)
    vehicles, shares = vehicles[shares > 0], np.minimum(shares[shares > 0], 1)
    if not vehicles.sum():
        return None
    variance = sampling_variance(vehicles * shares, shares).mean()
    return float(_NINE_IN_TEN * np.sqrt(variance) / vehicles.mean())


def heard_between(outcome: Outcome, edges_s: Floats) -> Floats:
    """The share heard of each time between two edges."""
    if not outcome.heard:
        return np.zeros(len(edges_s) - 1)
    spans_s = np.array(outcome.heard)
    after_s = np.cumsum(spans_s[:, 1] - spans_s[:, 0])
    so_far_s = np.column_stack([np.r_[0, after_s[:-1]], after_s])
    return np.diff(np.interp(edges_s, spans_s.ravel(), so_far_s.ravel())) / np.diff(edges_s)


def mission_day_error(outcome: Outcome) -> float | None:
    """`day_error`, over the days for which the node was alive."""
    if outcome.days_alive <= 0:
        return None
    edges_s = np.linspace(0, outcome.days_alive * DAY_S, max(1, round(outcome.days_alive)) + 1)
    vehicles = np.histogram(outcome.passed_s, edges_s)[0] * DAY_S / edges_s[1]
    return day_error(vehicles, heard_between(outcome, edges_s))
