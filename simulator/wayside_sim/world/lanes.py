"""Two lanes of moving vehicles, for a node that follows each through its closest approach."""

import heapq
import random
from collections.abc import Iterable, Iterator, Sequence

from wayside_sim.world import headways
from wayside_sim.world.traffic import (
    HOUR_US,
    NO_VEHICLE,
    Leftward,
    Passage,
    Road,
    chooser,
    false_triggers,
    hourly_shares,
    replayed,
)

HEARD_US = 6_000_000
"""How long before and after its closest approach a vehicle sounds."""
_APART_US = 8_000_000  # vehicles this far apart are silent about each other's passing
_RESTED_US = 3_000_000  # and this long after its trigger, a node has stopped listening
_LARGEST_GROUP = 200
_MOST_FULL = 0.95  # of a lane's time
_FRESH_GROUPS = 120


def two_way(
    road: Road, labels: Sequence[int], mix: Sequence[float] | None, seed: int
) -> Iterator[Passage]:
    """As `traffic.passages`. Each holds the trigger for `pass_s`, and is nearest half way."""
    choose, pass_us = chooser(labels, mix, seed), round(road.pass_s * 1e6)
    arrivals: Iterable[tuple[int, int, bool]]
    if road.replay:
        rng = random.Random(f"directions {seed}")
        arrivals = ((time_us, label, rng.random() < 0.5) for time_us, label in replayed(road))
    else:
        arrivals = heapq.merge(_lane(road, seed, False), _lane(road, seed, True))
    vehicles = (
        (Leftward if left else Passage)(us, us + pass_us, choose(label))
        for us, label, left in arrivals
    )
    return heapq.merge(vehicles, false_triggers(road, seed))


def _lane(road: Road, seed: int, left: bool) -> Iterator[tuple[int, int, bool]]:
    """Convoys start at random, but never within the one before."""
    if road.vehicles_per_day <= 0:
        return
    rng = random.Random(f"lane {left} {seed}")
    following_s = headways.FOLLOWING_MEAN_S if road.measured_gaps else road.gap_s
    free_us = 0
    shares = hourly_shares(road, random.Random(f"hours {seed}"))
    for hour, share in enumerate(shares):
        per_hour = min(road.vehicles_per_day / 2 * share, headways.MOST_PER_HOUR)
        size = road.convoy_size or 1 / (1 - headways.following_share(per_hour))
        full = per_hour * ((size - 1) * following_s + headways.FREE_FROM_S) / size / 3600
        rate = per_hour / size / (1 - min(full, _MOST_FULL))
        free_us = max(free_us, hour * HOUR_US)
        while rate > 0:
            time_us = free_us + round(rng.expovariate(rate) * HOUR_US)
            if time_us >= (hour + 1) * HOUR_US:
                break
            yield time_us, NO_VEHICLE, left
            while rng.random() * size > 1:
                measured_s = headways.following_s(rng)
                gap_s = measured_s if road.measured_gaps else road.gap_s * rng.uniform(0.5, 1.5)
                time_us += round(gap_s * 1e6)
                yield time_us, NO_VEHICLE, left
            free_us = time_us + round(headways.FREE_FROM_S * 1e6)


def span_us(passage: Passage) -> tuple[int, int]:
    """From when to when a node could notice it, by its sound or by its trigger."""
    if passage.example == NO_VEHICLE:
        return passage.start_us, passage.end_us
    middle_us = passage.middle_us
    return min(passage.start_us, middle_us - HEARD_US), max(passage.end_us, middle_us + HEARD_US)


def repeating(road: Iterable[Passage], seed: int) -> Iterator[Passage]:
    """The same road, in which a group of vehicles is often an earlier group of its size again.

    Every count stays as it was. The simulator remembers how the node heard each group, so a long
    mission costs little more than a short one.
    """
    rng = random.Random(f"groups {seed}")
    earlier: dict[tuple[int, int], list[list[Passage]]] = {}
    free_us = 0
    for group in groups(road):
        vehicles = sum(passage.example != NO_VEHICLE for passage in group)
        start_us = max(group[0].start_us, free_us)
        if len(group) > 1:
            kept = earlier.setdefault((vehicles, len(group)), [])
            if len(kept) * len(group) ** 1.5 < _FRESH_GROUPS:
                kept.append(group)
            else:
                group = rng.choice(kept)
        later_us = start_us - group[0].start_us
        for one in group:
            yield type(one)(one.start_us + later_us, one.end_us + later_us, one.example)
        # It may be longer than the one that it replaced, and must not run into the next.
        free_us = later_us + max(map(_clear_us, group))


def _clear_us(passage: Passage) -> int:
    return max(passage.start_us + _APART_US, passage.end_us + _RESTED_US)


def groups(road: Iterable[Passage]) -> Iterator[list[Passage]]:
    """Runs of passages, of which a node hears each much as if it were alone on the road."""
    group: list[Passage] = []
    until_us = 0
    for passage in road:
        if group and (passage.start_us >= until_us or len(group) == _LARGEST_GROUP):
            yield group
            group = []
        group.append(passage)
        until_us = max(until_us, _clear_us(passage))
    if group:
        yield group
