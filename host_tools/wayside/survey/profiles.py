"""The shape of a site's average day."""

from dataclasses import dataclass

import numpy as np

from wayside.dataset import Floats
from wayside.survey.intervals import Intervals
from wayside.survey.statistics import means_by
from wayside.survey.traffic import BACKGROUND

_SATURDAY = 5


@dataclass(frozen=True, eq=False)
class AverageDay:
    title: str
    vehicles: Floats
    """The 24 hours by directions (then unknown): the mean of the whole hours, or NaN of none."""

    @property
    def total(self) -> Floats:
        return self.vehicles.sum(axis=1)


def average_day(hours: Intervals) -> AverageDay | None:
    """Of Monday to Friday, or of the weekend if that is all there is."""
    weekend = hours.weekday >= _SATURDAY
    for title, days in (("weekday", ~weekend), ("weekend day", weekend)):
        if (kept := hours.whole & days).any():
            passed = np.sum(hours.estimated[kept, :, :BACKGROUND], axis=2)
            return AverageDay(title, means_by(hours.hour_of_day[kept], 24, passed)[1])
    return None
