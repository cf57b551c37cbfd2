"""What a user may say about a survey."""

from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo

import numpy as np

from wayside.errors import WaysideError
from wayside.survey.layout import Layout
from wayside.tables.times import midnight_s, zone_at, zone_named


@dataclass(frozen=True)
class SurveyOptions:
    timezone: str | None = None
    """The zone that results are in, and in which times with no offset are read."""
    utc_offset_h: float | None = None
    """Instead of a zone. With neither, it is the tables' own, or else UTC."""
    first_day: date | None = None
    last_day: date | None = None
    """Local dates, both included."""
    date_order: str | None = None
    """"dmy", "mdy" or "ymd", for dates that do not show it."""
    continuous: bool = False
    """Take every silence or fall in the counts for a quiet road, never for a gap in the data."""
    convoy_gap_s: float = 3.0
    speed_limit_kmh: float | None = None
    change: date | None = None
    """The first day after a change to the road."""
    direction_names: tuple[tuple[str, str], ...] = ()
    """Pairs of a direction as the input has it, and the name to show for it."""
    layout: Layout = field(default_factory=Layout)

    @property
    def zone(self) -> tzinfo:
        if self.timezone and self.utc_offset_h:
            raise WaysideError("Give either --timezone or --utc-offset, not both.")
        return zone_named(self.timezone) if self.timezone else zone_at(self.utc_offset_h or 0)

    @property
    def range_s(self) -> tuple[float, float]:
        first, last = self.first_day, self.last_day
        if first and last and last < first:
            raise WaysideError(f"--to {last} is before --from {first}. Swap them.")
        return (
            midnight_s(first, self.zone) if first else -np.inf,
            midnight_s(last + timedelta(1), self.zone) if last and last < date.max else np.inf,
        )
