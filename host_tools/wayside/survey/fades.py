"""Noticing that a counter, or one of its directions, has faded or stopped."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import product
from statistics import median

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey.coverage import between
from wayside.survey.intervals import Intervals, tabulate
from wayside.survey.periods import split, without
from wayside.survey.traffic import BACKGROUND, Traffic
from wayside.tables.times import HOUR_S, Mask

_Tests = tuple[tuple[float, int, int], ...]
"""Each is a share of what was due, the hours for which counts must stay below it, and which way
time runs. Going backwards finds a counter that was mended, but a fair looks much the same."""
_STOPPED = 0.03  # which need not last
_FAILURES: _Tests = ((0.25, 12, 1), (_STOPPED, 12, -1))
_DOUBTS: _Tests = ((0.6, 20, 1), (0.25, 20, -1))
_UNUSED = "They are taken as unknown then. Give --continuous if the road was really so quiet."
_USED = "The averages include that time. If the counter was at fault, give --from or --to."
_LEAST_DUE = 80
_LIKE_DAYS = 7
_FIRST_WEEKEND = 0.3  # of a weekday: the least that is expected until one has been seen
_USUAL_WEEKEND = 0.7  # which is expected if the fall began before it
_TIDE = 0.4  # the least that a direction's share of an hour is, over its usual share
_MOST_SAID = 4


@dataclass(frozen=True)
class _Fall:
    first: int
    last: int
    share: float
    """What was counted, over what was due."""


@dataclass(frozen=True, eq=False)
class _Series:
    """An item for each hour."""

    counts: Floats
    others: Floats
    """The other directions' counts."""
    heard: Floats
    """The share of the hour."""
    clock: Ints
    """The hour of the day, plus 24 on a Saturday and 48 on a Sunday."""

    def falls(self, hours: Ints, level: float, least_hours: int) -> Iterator[_Fall]:
        """The stretches of `hours` that stay below `level` of like hours before them."""
        counts, others = self.counts.tolist(), self.others.tolist()
        heard, clock = self.heard.tolist(), self.clock.tolist()
        rates: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_LIKE_DAYS))
        sound = [0.0, 0.0]  # this direction's vehicles so far, and the others'

        def due(at: int, weekend: float) -> float:
            if like := rates[clock[at]]:
                return median(like) * heard[at]
            weekday = rates[clock[at] % 24]
            by_others = _TIDE * others[at] * sound[0] / sound[1] if sound[1] > _LEAST_DUE else 0
            return by_others or (weekend * median(weekday) * heard[at] if weekday else 0)

        order, at = hours.tolist(), 0
        while at < len(order):
            # Follow the shortfall until it is made up, and keep the stretch to its deepest.
            deepest = all_due = on_weekdays = seen = 0.0
            end, sums = at, (0.0, 0.0)
            for ahead in range(at, len(order)):
                weekend = _FIRST_WEEKEND if on_weekdays < _LEAST_DUE else _USUAL_WEEKEND
                expected = due(order[ahead], weekend)
                all_due, seen = all_due + expected, seen + counts[order[ahead]]
                on_weekdays += expected * (clock[order[ahead]] < 24)
                short = level * all_due - seen
                if short <= 0:
                    break
                if short >= deepest:
                    deepest, end, sums = short, ahead + 1, (seen, all_due)
            share = sums[0] / max(sums[1], 1)
            lasting = end - at >= (least_hours / 3 if end == len(order) else least_hours)
            sure = sums[1] >= _LEAST_DUE and (sums[0] + 1) ** 0.5 <= deepest / 3
            if sure and (lasting or share <= _STOPPED):
                yield _Fall(min(order[at:end]), max(order[at:end]), share)
                at = end
                continue
            for hour in order[at : max(end, at + 1)]:
                rates[clock[hour]].append(counts[hour] / heard[hour])
                sound[0], sound[1] = sound[0] + counts[hour], sound[1] + others[hour]
            at = max(end, at + 1)


def _series(hours: Intervals, way: int | None) -> _Series:
    """Of one direction, or of all."""
    by_way = hours.counts[:, :, :BACKGROUND].sum(axis=2).astype(float)
    counts = by_way.sum(axis=1) if way is None else by_way[:, way]
    clock = hours.hour_of_day + 24 * (hours.weekday - 4).clip(0)
    return _Series(counts, by_way.sum(axis=1) - counts, hours.uptime, clock)


def _falls(series: _Series, usable: Mask, before: Mask, tests: _Tests) -> Iterator[_Fall]:
    """It takes each fall out of `usable`. Hours `before` are not compared with the others."""
    for (level, least_hours, step), side in product(tests, (before, ~before)):
        for fall in series.falls(np.flatnonzero(usable & side)[::step], level, least_hours):
            usable[fall.first : fall.last + 1] = False
            yield fall


def with_fades(traffic: Traffic, zone: tzinfo, change_s: float = np.inf) -> Traffic:
    """With no periods where its counts failed, and with doubts where they are strangely low.

    Time after `change_s` is not compared with time before it, since the road was changed then.
    """
    hours = tabulate(traffic, zone)[1]
    usable, before = hours.whole & (hours.heard_s > 0), hours.start_s < change_s
    periods, doubts = traffic.periods, []
    ways = range(len(traffic.directions)) if len(traffic.directions) > 1 else ()
    # Vehicles that lost their direction, as when a microphone dies, were counted all the same.
    directed = 2 * hours.counts[:, -1, :BACKGROUND].sum(axis=1) <= hours.vehicles
    unexplained = {None: usable} | dict.fromkeys(ways, usable & directed)
    for tests, way in product((_FAILURES, _DOUBTS), unexplained):
        # What one direction's fall explains is not said again of the total, nor the reverse.
        for other in unexplained if way is None and tests is _DOUBTS else [None]:
            unexplained[way] &= unexplained[other]
        for fall in _falls(_series(hours, way), unexplained[way], before, tests):
            start_s, end_s = hours.start_s[fall.first], hours.start_s[fall.last] + HOUR_S
            span_s = np.array([[start_s], [end_s]])
            going = "" if way is None else f" in the direction {traffic.directions[way]!r}"
            doubts.append(
                f"The counts{going} fell to {fall.share:.0%} of the usual "
                f"{between(start_s, end_s, zone)}. {_UNUSED if tests is _FAILURES else _USED}"
            )
            if tests is _FAILURES and way is None:
                periods = without(periods, span_s)
            elif tests is _FAILURES and way is not None:
                periods, inside = split(periods, span_s)
                periods["blind"][inside] |= 1 << way
    if len(doubts) > _MOST_SAID:
        doubts[_MOST_SAID - 1 :] = [f"The counts fell {len(doubts) - _MOST_SAID + 1} more times."]
    return replace(
        traffic, periods=periods, span_s=traffic.extent_s, doubts=(*traffic.doubts, *doubts)
    )
