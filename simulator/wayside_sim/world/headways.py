"""The time from one vehicle to the next in its lane, as measured on real roads.

A vehicle either follows the one before it or drives freely, and more follow as the lane fills.
The constants are fitted to 4,292 vehicles under a lidar at Grilstad, Norway (NTNU course TDT4290,
group 6, 2022), and 67,124 over two tube counters (Delaware Valley Regional Planning Commission).
"""

import math
import random

FOLLOWING_S = 2.4  # the median, of a lognormal
_FOLLOWING_SPREAD = 0.45
FOLLOWING_MEAN_S = FOLLOWING_S * math.exp(_FOLLOWING_SPREAD**2 / 2)
_CATCHES_UP_S = 7.0  # a vehicle that would have come this close behind has caught up
_CLOSEST_S = 0.8
FREE_FROM_S = 3.0
MOST_PER_HOUR = 1200
"""In one lane. Beyond it, followers alone would take more than the hour."""


def following_share(per_hour: float) -> float:
    """The share of a lane's vehicles that follow another."""
    return -math.expm1(-per_hour / 3600 * _CATCHES_UP_S)


def following_s(rng: random.Random) -> float:
    return max(_CLOSEST_S, FOLLOWING_S * rng.lognormvariate(0, _FOLLOWING_SPREAD))


def headway_s(per_hour: float, rng: random.Random) -> float:
    """One draw, for a lane with this flow."""
    per_hour = min(per_hour, MOST_PER_HOUR)
    share = following_share(per_hour)
    if rng.random() < share:
        return following_s(rng)
    free_s = (3600 / per_hour - share * FOLLOWING_MEAN_S) / (1 - share)
    return FREE_FROM_S + rng.expovariate(1 / (free_s - FREE_FROM_S))
