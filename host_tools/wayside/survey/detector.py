"""What a count by sound misses and adds while it listens, where no audit has measured that."""

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats
from wayside.survey.intervals import Intervals
from wayside.survey.misses import IN_CONVOYS, scattered
from wayside.survey.traffic import Traffic, total_of
from wayside.survey.unmixing import DRAWS
from wayside.tables.times import HOUR_S

# For one microphone and then two, as docs/figures/counting.md and detectors.md measure them.
_ODDS_ALONE = np.array([0.04, 0.007])  # of a miss, on an empty road
# Vehicles hide each other. That adds (flow / _EVEN_FLOW) ** _STEEPNESS to the odds.
_EVEN_FLOW = np.array([2000, 4000])  # vehicles an hour
_STEEPNESS = np.array([1, 1.5])
_ODDS_SPREAD = 0.6  # of their logarithm, from road to road
_FALSE = ((1.3, 4.5), (0.5, 45))  # a beta's weights, for the share of reports that are false
_FALSE_TRIGGERS = (0.5, 5)  # assumed


def _flow(hours: Intervals) -> float:
    """The vehicles an hour among which the mean vehicle came."""
    # A vehicle is not its own company, which matters when few were heard in each hour.
    others = (hours.vehicles - 1).clip(0) * HOUR_S / hours.heard_s.clip(60)
    return float(others @ hours.passed / max(hours.passed.sum(), 1))


def _by_microphones(traffic: Traffic) -> Floats:
    """How many of its vehicles were counted with one microphone, and with two."""
    by_sound = total_of(traffic.vehicles) * (1 - traffic.by_trigger) * (traffic.microphones > 0)
    return by_sound * np.array([traffic.by_one_microphone, 1 - traffic.by_one_microphone])


def hidden(traffic: Traffic, hours: Intervals, random: Generator) -> Floats:
    """Draws of the vehicles that passed in the time heard, and were not noticed."""
    odds = _ODDS_ALONE + (_flow(hours) / _EVEN_FLOW) ** _STEEPNESS
    expected = _by_microphones(traffic) @ odds
    return scattered(expected * random.lognormal(0, _ODDS_SPREAD, DRAWS), IN_CONVOYS, random)


def false_shares(traffic: Traffic, random: Generator) -> Floats:
    """Draws of the share of its reports that were no vehicle."""
    vehicles = total_of(traffic.vehicles)
    counts = np.append(_by_microphones(traffic), vehicles * traffic.by_trigger)
    shares = [random.beta(a, b, DRAWS) for a, b in (*_FALSE, _FALSE_TRIGGERS)]
    return random.binomial(vehicles, counts @ np.array(shares) / vehicles) / vehicles
