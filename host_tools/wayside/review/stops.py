"""The recordings cut into stops, each of which the page shows whole and one key settles.

Every second belongs to one stop, so that a long silence is looked at too: it may hide a vehicle.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wayside.review.vehicles import Counted

VIEW_S = 40
_LONGEST_SILENCE_S = 36  # so a stop reaches 18 s from its middle at most, and stays in view
_OWN_S = 6  # of a longer silence, what stays with the vehicle beside it


class Stop(NamedTuple):
    start_s: float
    end_s: float
    time_s: float
    vehicle: int | None
    """Its place in the count. None for a stretch in which nothing was counted."""


def stops_of(counted: Counted) -> list[Stop]:
    times_s = [vehicle.time_s for vehicle in counted.vehicles]
    stops: list[Stop] = []
    last = 0
    for _, start_s, end_s in counted.sources:
        first, last = max(last, bisect_left(times_s, start_s)), bisect_right(times_s, end_s)
        stops += _cut(start_s, end_s, times_s[first:last], first)
    return stops


def _cut(start_s: float, end_s: float, times_s: list[float], first: int) -> Iterator[Stop]:
    if not times_s:
        yield from _silence(start_s, end_s)
        return
    if times_s[0] - start_s > _LONGEST_SILENCE_S / 2:
        yield from _silence(start_s, start_s := round(times_s[0] - _OWN_S, 2))
    for vehicle, (time_s, next_s) in enumerate(pairwise(times_s), first):
        if next_s - time_s > _LONGEST_SILENCE_S:
            yield Stop(start_s, own_end_s := round(time_s + _OWN_S, 2), time_s, vehicle)
            yield from _silence(own_end_s, start_s := round(next_s - _OWN_S, 2))
        else:
            yield Stop(start_s, start_s := round((time_s + next_s) / 2, 2), time_s, vehicle)
    time_s = times_s[-1]
    own_end_s = round(time_s + _OWN_S, 2) if end_s - time_s > _LONGEST_SILENCE_S / 2 else end_s
    yield Stop(start_s, own_end_s, time_s, first + len(times_s) - 1)
    yield from _silence(own_end_s, end_s)


def _silence(start_s: float, end_s: float) -> Iterator[Stop]:
    parts = math.ceil((end_s - start_s) / _LONGEST_SILENCE_S)
    edges_s = [round(start_s + (end_s - start_s) * part / parts, 2) for part in range(parts)]
    for from_s, to_s in pairwise([*edges_s, end_s]):
        yield Stop(from_s, to_s, round((from_s + to_s) / 2, 2), None)
