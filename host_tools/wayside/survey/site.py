"""One site's survey: its tables and figures, and their form as JSON."""

from dataclasses import asdict, dataclass
from datetime import date, datetime, tzinfo
from functools import cached_property
from typing import Any

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.survey import coverage, statistics
from wayside.survey.change import Change, compare
from wayside.survey.checks import Check
from wayside.survey.doubts import doubts_of
from wayside.survey.estimates import Estimates, Range, Share
from wayside.survey.heavy import heavy_among
from wayside.survey.intervals import Intervals
from wayside.survey.options import SurveyOptions
from wayside.survey.speeds import Measured, Speeds
from wayside.survey.statistics import Convoys, Peak, Peaks
from wayside.survey.traffic import BACKGROUND, OTHERS, Traffic

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Day:
    date: date
    vehicles: int | None
    """None if the counter could hear nothing all day."""
    uptime: float
    whole: bool
    uncertain: bool
    morning_peak: Peak | None
    evening_peak: Peak | None
    estimate: int | None = None
    """`vehicles` scaled up by the time heard, if the day was sampled."""


@dataclass(frozen=True, eq=False)
class SiteSurvey:
    """Counts are as reported. Averages and peaks are scaled up if it was `sampled`."""

    traffic: Traffic
    zone: tzinfo
    quarters: Intervals
    hours: Intervals
    by_day: Intervals
    estimates: Estimates
    audit: Check | None
    options: SurveyOptions

    @property
    def name(self) -> str:
        return self.traffic.name

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The names along the last axis of an `Intervals.counts`."""
        return (*self.traffic.classes, *OTHERS)

    @cached_property
    def totals(self) -> Ints:
        """Directions by outcomes, as in an `Intervals.counts`, with the undated vehicles too."""
        vehicles, ways = self.traffic.vehicles, [*range(len(self.traffic.directions)), -1]
        return np.array(
            [self.traffic.outcomes(vehicles[vehicles["direction"] == w]) for w in ways]
        )

    @property
    def vehicles(self) -> int:
        return int(self.totals[:, :BACKGROUND].sum())

    @property
    def undated(self) -> int:
        return self.vehicles - int(self.by_day.vehicles.sum())

    @property
    def uptime(self) -> float | None:
        """The share of its running time in which the counter could notice a new vehicle."""
        length_s, deaf_s = (self.traffic.periods[name].sum() for name in ("length_s", "deaf_s"))
        return float(1 - deaf_s / length_s) if length_s else None

    @property
    def adt(self) -> float | None:
        """Average daily traffic: the mean of the whole days."""
        counts = self.by_day.passed[self.by_day.whole]
        return float(counts.mean()) if len(counts) else None

    @property
    def adt_interval(self) -> Range | None:
        """None unless something is known of the count's errors."""
        return self.estimates.adt

    @property
    def sampled(self) -> bool:
        """Whether it listened for part of the time by plan, so that its figures are estimates."""
        return bool(self.by_day.sampled.any())

    @property
    def heard(self) -> float | None:
        """The share of the time from its start to its end in which the counter was listening."""
        return coverage.share_heard(self.traffic)

    @property
    def coverage(self) -> str:
        """How much was heard, in a sentence. It is empty if all was."""
        return coverage.sentence(self.traffic, self.sampled)

    @property
    def doubts(self) -> tuple[str, ...]:
        return doubts_of(self.traffic, self.estimates, self.zone)

    @cached_property
    def weights(self) -> Floats:
        """For each row of `traffic.vehicles`, how many that passed each of its own stands for."""
        time_s, hours = self.traffic.vehicles["time_s"], self.hours
        if not self.sampled:
            return np.ones(len(time_s))
        scale = np.maximum(hours.passed / np.maximum(hours.vehicles, 1), 1)
        return np.where(np.isnan(time_s), 1, scale[hours.index_of(time_s)])

    @property
    def heavy_classes(self) -> tuple[str, ...]:
        return heavy_among(self.traffic.classes)

    @property
    def heavy_share(self) -> Share | None:
        """Of the vehicles that have a class. None if no class is known to be a heavy one."""
        if self.estimates.heavy or not self.heavy_classes or self.traffic.demonstration:
            return self.estimates.heavy
        counts = self.totals.sum(axis=0)[: len(self.traffic.classes)]
        heavy = np.isin(self.traffic.classes, self.heavy_classes)
        return Share(float(counts[heavy].sum() / counts.sum())) if counts.any() else None

    @cached_property
    def _peaks(self) -> Peaks:
        return Peaks(self.quarters, self.zone)

    @property
    def peak_hour(self) -> Peak | None:
        return self._peaks.among()

    @property
    def peak_clock_hour(self) -> Peak | None:
        return self._peaks.among(self._peaks.on_the_hour)

    @property
    def morning_peak(self) -> Peak | None:
        return self._peaks.among(self._peaks.morning)

    @property
    def evening_peak(self) -> Peak | None:
        return self._peaks.among(~self._peaks.morning)

    @cached_property
    def days(self) -> list[Day]:
        days, peaks = self.by_day, self._peaks
        halves = peaks.morning, ~peaks.morning
        edges = np.append(self.quarters.index_of(days.start_s), len(self.quarters)).tolist()
        figures = (days.known, days.vehicles, days.uptime.round(4), days.whole, days.uncertain)
        estimates = np.where(days.sampled & days.known, days.passed.round(), -1).astype(int)
        return [
            Day(
                start.date(),
                vehicles if known else None,
                uptime,
                whole,
                uncertain,
                peaks.among(halves[0], slice(*edges[at : at + 2])),
                peaks.among(halves[1], slice(*edges[at : at + 2])),
                int(estimates[at]) if estimates[at] >= 0 else None,
            )
            for at, (start, known, vehicles, uptime, whole, uncertain) in enumerate(
                zip(days.starts(self.zone), *(each.tolist() for each in figures), strict=True)
            )
        ]

    @property
    def weekdays(self) -> tuple[Ints, Floats]:
        """For each from Monday: how many whole days it has, and their mean `estimated`."""
        whole = self.by_day.take(self.by_day.whole)
        return statistics.means_by(whole.weekday, 7, whole.estimated)

    @property
    def week(self) -> Floats:
        """Weekdays by hours of the day: the mean of the whole hours, or NaN if there is none."""
        whole = self.hours.take(self.hours.whole)
        keys = whole.weekday * 24 + whole.hour_of_day
        return statistics.means_by(keys, 7 * 24, whole.passed)[1].reshape(7, 24)

    @cached_property
    def measured(self) -> Measured:
        return Measured.of(self.traffic, self.weights, self.options.speed_limit_kmh)

    @property
    def speed_kmh(self) -> Speeds:
        return self.measured.figures

    @cached_property
    def speeds_by_direction(self) -> dict[str, Speeds]:
        ways = enumerate(self.traffic.directions)
        return {name: self.measured.going(way).figures for way, name in ways}

    @cached_property
    def speeds_by_class(self) -> dict[str, Speeds]:
        classes = enumerate(self.traffic.classes)
        return {name: self.measured.of_class(at).figures for at, name in classes}

    @cached_property
    def speeds_by_hour(self) -> list[Speeds]:
        return self.measured.by_hour(self.hours)

    @cached_property
    def change(self) -> Change | None:
        """None unless `options.change` gives its date."""
        if not self.options.change:
            return None
        heavy = np.isin(self.traffic.classes, self.heavy_classes) & (
            not self.traffic.demonstration
        )
        return compare(self.by_day, self.hours, self.measured, heavy, self.options.change)

    @cached_property
    def convoys(self) -> Convoys | None:
        return statistics.convoys_of(self.traffic, self.options.convoy_gap_s)

    @property
    def gaps(self) -> list[tuple[datetime, datetime]]:
        """The start and end of each gap in the data."""
        spans_s = statistics.data_gaps(self.traffic) if self.traffic.dated else []
        return [
            (datetime.fromtimestamp(start_s, self.zone), datetime.fromtimestamp(end_s, self.zone))
            for start_s, end_s in spans_s
        ]

    def summary(self) -> dict[str, Any]:
        """This site in `wayside report --json`."""
        whole_days, means = self.weekdays
        by_direction = self.totals[:-1, :BACKGROUND].sum(axis=1).tolist()
        peaks = ("peak_hour", "peak_clock_hour", "morning_peak", "evening_peak")
        return _plain(
            {
                "name": self.name,
                "vehicles": self.vehicles,
                "counts": dict(zip(self.outcomes, self.totals.sum(axis=0).tolist(), strict=True)),
                "directions": dict(zip(self.traffic.directions, by_direction, strict=True)),
                "undated": self.undated,
                "uptime": self.uptime,
                "days": [day for day in self.days if day.vehicles is not None],
                "heard": self.heard,
                "sampled": self.sampled,
                "adt": self.adt,
                "adt_interval": self.adt_interval,
                "heavy_share": self.heavy_share,
                "weekdays": {
                    WEEKDAYS[at]: float(means[at, :, :BACKGROUND].sum())
                    for at in np.flatnonzero(whole_days)
                },
                **{name: getattr(self, name) for name in peaks},
                "speed_kmh": self.speed_kmh,
                "speed_kmh_by_direction": self.speeds_by_direction,
                "speed_kmh_by_hour": self.speeds_by_hour if self.speed_kmh.vehicles else [],
                "speed_bands": self.measured.bands().tolist(),
                **({"change": self.change} if self.change else {}),
                "convoys": self.convoys,
                "gaps": [{"start": start, "end": end} for start, end in self.gaps],
                "estimates": self.estimates.classes,
                "estimated_total": self.estimates.total,
                "estimated_from": self.estimates.basis,
                "audit": self.audit and self.audit.summary(),
                "notes": [
                    *filter(None, [self.coverage]),
                    *self.doubts,
                    *self.traffic.notes,
                    *self.estimates.notes,
                ],
            }
        )


def _plain(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        value = asdict(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.isoformat() if isinstance(value, date) else value
