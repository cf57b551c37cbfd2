"""The temperature of the cells, by the hour and the season."""

import math
from dataclasses import dataclass

_COLDEST_HOUR = 5
_YEAR_DAYS = 365.25


@dataclass(frozen=True)
class Weather:
    """Two cosines about the mean. A swing is the warmest less the coldest."""

    daily_swing_c: float = 0.0
    seasonal_swing_c: float = 0.0
    coldest_day: float = 0.0
    """Midwinter, in days after the start."""

    def above_mean_c(self, time_s: float) -> float:
        """`time_s` counts from the midnight before the start."""
        days = time_s / 86_400
        daily = math.cos(2 * math.pi * (days - _COLDEST_HOUR / 24))
        seasonal = math.cos(2 * math.pi * (days - self.coldest_day) / _YEAR_DAYS)
        return -(self.daily_swing_c * daily + self.seasonal_swing_c * seasonal) / 2
