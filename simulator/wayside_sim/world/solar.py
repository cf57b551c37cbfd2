"""The power that a panel delivers to the battery."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self


@dataclass(frozen=True)
class Solar:
    """Each power holds from its hour to the next one listed. The pattern repeats in whole days."""

    hours: Sequence[float]
    """Rising, from the midnight before the mission starts."""
    power_mw: Sequence[float]

    @classmethod
    def daily(cls, peak_mw: float, sunrise_hour: float, sunset_hour: float) -> Self:
        """Half a sine wave between sunrise and sunset."""
        steps = 48
        span = sunset_hour - sunrise_hour
        hours = [sunrise_hour + span * i / steps for i in range(steps)]
        power = [peak_mw * math.sin(math.pi * (i + 0.5) / steps) for i in range(steps)]
        return cls(hours, power) if sunset_hour == 24 else cls([*hours, sunset_hour], [*power, 0])

    @cached_property
    def period_h(self) -> int:
        return 24 * (int(self.hours[-1]) // 24 + 1)

    @cached_property
    def _mwh_before(self) -> list[float]:
        spans = pairwise([*self.hours, self.period_h])
        mwh = ((b - a) * mw for (a, b), mw in zip(spans, self.power_mw, strict=True))
        return list(accumulate(mwh, initial=0.0))

    @property
    def mean_mw(self) -> float:
        return self._mwh_before[-1] / self.period_h

    def joules_until(self, time_s: float) -> float:
        """All that has been delivered between the first midnight and `time_s` after it."""
        periods, hour = divmod(time_s / 3600, self.period_h)
        mwh = periods * self._mwh_before[-1]
        i = bisect_right(self.hours, hour) - 1
        if i >= 0:
            mwh += self._mwh_before[i] + (hour - self.hours[i]) * self.power_mw[i]
        return mwh * 3.6
