"""What passes the node, made an hour at a time so that memory does not grow with the mission."""

import heapq
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count
from typing import NamedTuple

NO_VEHICLE = -1
"""The `example` of a false trigger."""

RHYTHMS: dict[str, tuple[float, ...]] = {
    "flat": (1,) * 24,
    "commuter": (2, 1, 1, 1, 2, 5, 12, 20, 20, 13, 11, 11,
                 12, 12, 13, 17, 21, 20, 14, 10, 7, 6, 4, 3),
    "daytime": (1, 1, 1, 1, 1, 2, 5, 8, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 8, 6, 4, 3, 2, 1),
}  # fmt: skip
"""Relative traffic in each hour from midnight. The shapes are assumed."""
HOUR_US = 3_600_000_000
_FALSE_TRIGGER_US = 300_000


class Passage(NamedTuple):
    """Something that holds the trigger high from `start_us` until `end_us`."""

    start_us: int
    end_us: int
    example: int
    """Which row or recording it is, or NO_VEHICLE."""

    @property
    def left(self) -> bool:
        return False

    @property
    def middle_us(self) -> int:
        return (self.start_us + self.end_us) // 2


class Leftward(Passage):
    """On a road with two lanes, one in the lane that goes left."""

    @property
    def left(self) -> bool:
        return True


@dataclass(frozen=True)
class Road:
    vehicles_per_day: float
    convoy_size: float = 3.0
    """The mean. Sizes are geometric. On two lanes, 0 lets it grow with the flow, as measured."""
    gap_s: float = 4.0
    """The mean time from one vehicle going out of range to the next of its convoy coming in.
    On two lanes it is from one closest approach to the next."""
    pass_s: float = 5.0
    rhythm: Sequence[float] = RHYTHMS["flat"]
    burstiness: float = 0.0
    """The standard deviation of an hour's rate, as a share of its mean."""
    false_triggers_per_day: float = 0.0
    start_hour: int = 0
    replay: Sequence[tuple[float, int]] = ()
    """Seconds from the start, and class or NO_VEHICLE if unknown. It replaces the convoys."""
    replay_period_s: float = 0.0
    measured_gaps: bool = False
    """On two lanes, whether a convoy has the gaps of real traffic, in place of `gap_s`."""
    speed_kmh: float = 50.0

    def steady(self, vehicles_per_day: float) -> "Road":
        """The same kind of convoys, at an even rate and with no false trigger."""
        even = Road(vehicles_per_day, self.convoy_size, self.gap_s, self.pass_s)
        return replace(even, measured_gaps=self.measured_gaps, speed_kmh=self.speed_kmh)


def chooser(labels: Sequence[int], mix: Sequence[float] | None, seed: int) -> Callable[[int], int]:
    """A function that draws an example of a class, or with NO_VEHICLE one of the whole mix."""
    rng = random.Random(f"traffic {seed}")
    by_class: dict[int, list[int]] = {}
    for example, label in enumerate(labels):
        by_class.setdefault(label, []).append(example)
    weights = (1.0 if mix is None else mix[label] / len(by_class[label]) for label in labels)
    cumulative = list(accumulate(weights))
    examples = range(len(labels))

    def choose(label: int) -> int:
        if label in by_class:
            return rng.choice(by_class[label])
        return rng.choices(examples, cum_weights=cumulative)[0]

    return choose


def passages(
    road: Road,
    labels: Sequence[int],
    mix: Sequence[float] | None,
    seed: int,
) -> Iterator[Passage]:
    """Everything that trips the trigger, in order of arrival. It may never end.

    `labels` holds each example's class. `mix` weighs the classes; None draws examples evenly.
    """
    choose = chooser(labels, mix, seed)
    length_us = round(road.pass_s * 1e6)

    def vehicles() -> Iterator[Passage]:
        for start_us, label in replayed(road) if road.replay else _convoys(road, seed):
            example = choose(label)
            yield Passage(start_us, start_us + length_us, example)

    return heapq.merge(vehicles(), false_triggers(road, seed))


def false_triggers(road: Road, seed: int) -> Iterator[Passage]:
    for start_us in poisson_us(road.false_triggers_per_day, f"false triggers {seed}"):
        yield Passage(start_us, start_us + _FALSE_TRIGGER_US, NO_VEHICLE)


def hourly_shares(road: Road, rng: random.Random) -> Iterator[float]:
    """Each hour's traffic, as a share of an average day's."""
    total, spread = sum(road.rhythm), road.burstiness**2
    for hour in count(road.start_hour):
        burst = rng.gammavariate(1 / spread, spread) if spread else 1
        yield road.rhythm[hour % 24] / total * burst


def poisson_us(per_day: float, seed: str) -> Iterator[int]:
    """The times of events that come at random."""
    rng = random.Random(seed)
    time_us = 0
    while per_day > 0:
        time_us += 1 + round(rng.expovariate(per_day) * 24 * HOUR_US)
        yield time_us


def replayed(road: Road) -> Iterator[tuple[int, int]]:
    for lap in count():
        for time_s, label in road.replay:
            yield round((lap * road.replay_period_s + time_s) * 1e6), label


def _convoys(road: Road, seed: int) -> Iterator[tuple[int, int]]:
    if road.vehicles_per_day <= 0:
        return
    rng = random.Random(f"convoys {seed}")
    waiting: list[int] = []  # convoys overlap, and run on into the next hour
    for hour, of_day in enumerate(hourly_shares(road, rng)):
        rate = road.vehicles_per_day / road.convoy_size * of_day
        share = 0.0
        while rate > 0 and (share := share + rng.expovariate(rate)) < 1:
            time_us = round((hour + share) * HOUR_US)
            heapq.heappush(waiting, time_us)
            while rng.random() * road.convoy_size > 1:
                time_us += round((road.pass_s + road.gap_s * rng.uniform(0.5, 1.5)) * 1e6)
                heapq.heappush(waiting, time_us)
        while waiting and waiting[0] < (hour + 1) * HOUR_US:
            yield heapq.heappop(waiting), NO_VEHICLE
