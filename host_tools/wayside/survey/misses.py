"""How many vehicles a node missed while it was busy with another, or jammed."""

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats
from wayside.survey.intervals import Intervals
from wayside.survey.statistics import headways_s
from wayside.survey.traffic import BACKGROUND, Traffic, listening_s
from wayside.survey.unmixing import DRAWS

# Just after a vehicle, others come at a multiple of the hour's rate: under 1 at first, as a lane
# holds one at a time, and then over it. These follow the real roads of `benchmarks.survey misses`.
_BUSY_S = (0.5, 1, 2, 4, 7)
_MULTIPLE = (0.45, 0.55, 0.92, 1.25, 1.4)
_SPREAD = (0.55, 0.45, 0.2, 0.2, 0.2)  # of its logarithm
_ORDINARY_BUNCHING = 1.7  # the most that those roads show once a node can hear again
_HIDDEN = (0.35, 0.7)  # a gamma's shape and scale, assumed: hidden followers for each one heard
_CAUGHT_LATE = 0.3  # assumed: the chance that a node catches any share of them so
_LEAST_HEADWAYS = 20
_DAY_SPREAD = 0.25  # of the logarithm of an hour's traffic, from one day to another
_PROFILE_WORTH_S = 900
IN_CONVOYS = 2.0  # vehicles are missed in bunches, which multiplies the variance by about this


def scattered(expected: Floats, bunching: float, random: Generator) -> Floats:
    """Counts about these means, with `bunching` times a Poisson count's variance."""
    extra = max(bunching - 1, 1e-6)
    return random.poisson(random.gamma(expected / extra, extra)).astype(float)


def while_busy(traffic: Traffic, hours: Intervals, random: Generator) -> Floats:
    """Draws. Each hour counts at its own rate, since it is the busy hours that lose most."""
    undated = traffic.periods[np.isnan(traffic.periods["start_s"])]
    heard = traffic.vehicles[np.isnan(traffic.vehicles["time_s"])]
    running_s = np.append(hours.listening_s, listening_s(undated).sum())
    busy_s = np.append(
        hours.listening_s - hours.heard_s, (undated["deaf_s"] - undated["rest_s"]).sum()
    ).clip(0)
    vehicles = np.append(hours.vehicles, np.sum(heard["outcome"] != BACKGROUND))
    if not (busy_s.sum() > 0.5 and vehicles.any()):
        return np.zeros(DRAWS)
    rates = vehicles / np.maximum(running_s - busy_s, np.maximum(0.05 * running_s, 1))
    each_s = busy_s.sum() / len(traffic.vehicles)
    multiple, spread = (np.interp(each_s, _BUSY_S, column) for column in (_MULTIPLE, _SPREAD))
    expected = rates @ busy_s * multiple * random.lognormal(0, spread, DRAWS)

    # Where vehicles come in convoys, the hour's rate says too little. The followers that were
    # heard show how common convoys are. Those hidden may be none, or about as many again.
    time_s, next_s = headways_s(traffic, traffic.vehicles)
    window_s = max(each_s, 3)
    watched_s = np.nan_to_num(np.clip(next_s - each_s, 0, window_s))
    if (chances := np.count_nonzero(watched_s)) >= _LEAST_HEADWAYS:
        followers = np.sum((watched_s > 0) & (watched_s < window_s))
        by_chance = rates[hours.index_of(time_s)] @ watched_s
        beyond = random.gamma(followers + 0.5, size=DRAWS) - _ORDINARY_BUNCHING * by_chance
        hidden = random.gamma(*_HIDDEN, DRAWS) * multiple / _MULTIPLE[-1]
        expected += beyond.clip(0) / chances * vehicles.sum() * hidden
    # A vehicle that is still in range when the node can hear again is counted after all.
    expected *= np.minimum(1, random.random(DRAWS) / _CAUGHT_LATE)
    return scattered(expected, IN_CONVOYS, random)


def while_jammed(hours: Intervals, random: Generator) -> Floats:
    """Draws, at the rate of the rest of each hour and of the same hour on other days."""
    if not hours.jam_s.any():
        return np.zeros(DRAWS)
    working_s, hour = (hours.running_s - hours.jam_s).clip(0), hours.hour_of_day
    mean_rate = hours.passed.sum() / max(working_s.sum(), 1)
    usual = (np.bincount(hour, hours.passed) + 60 * mean_rate) / (
        np.bincount(hour, working_s) + 60
    )
    rates = (hours.passed + _PROFILE_WORTH_S * usual[hour]) / (working_s + _PROFILE_WORTH_S)
    # An hour of the day that was never heard could be anything from the night to the rush.
    unheard_s = hours.jam_s @ (np.bincount(hour, working_s)[hour] < _PROFILE_WORTH_S)
    spread = _DAY_SPREAD + 0.75 * unheard_s / hours.jam_s.sum()
    return scattered(rates @ hours.jam_s * random.lognormal(0, spread, DRAWS), IN_CONVOYS, random)
