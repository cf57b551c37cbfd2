"""When a table's counter was running. A table does not say, so its long silences have to."""

from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo

import numpy as np

from wayside.dataset import Floats
from wayside.survey.coverage import moment
from wayside.survey.intervals import WHOLE, Intervals
from wayside.survey.options import SurveyOptions
from wayside.survey.periods import NO_SPANS, only, periods_of, spans_of, united, without
from wayside.survey.traffic import Rows, Traffic, total_of, within
from wayside.tables.times import DAY_S, HOUR_S, Mask, offsets_at

_LONG_S = 12 * HOUR_S
_SHORT_S = 900
_NEVER_BRIDGED_S = 31 * DAY_S
# How many vehicles must have been due in a silence for it to be a gap. Convoys and quiet Sundays
# make a lull far likelier than chance alone would.
_DUE_IF_LONG = 20
_DUE_IF_SHORT = 50
_DUE_IF_LAST = 12  # nothing but a lone row or two says that the counter was still there
_OTHER_DAYS_S = DAY_S * np.array([day for day in range(-7, 8) if day])
# Traffic dies away at night, and a counter that is switched off stops short.
_LEAST_NIGHT_S = 2.5 * HOUR_S
_DUE_AT_EDGES = 100
_DUE_AT_DAILY_EDGES = 50
_LEAST_EDGE_SHARE = 0.007  # of a day's traffic, in an hour
_NO_NIGHT_IS_S = 9 * HOUR_S
_INSTANT_S = 0.001


class Activity:
    """The moments or intervals in which something passed, in order, and the silences between."""

    def __init__(self, start_s: Floats, end_s: Floats, counts: Floats) -> None:
        order = np.argsort(start_s, kind="stable")
        self.time_s, self.counts = ((start_s + end_s) / 2)[order], counts[order]
        self.before = np.append(0, np.cumsum(self.counts))
        self.from_s, self.to_s = np.maximum.accumulate(end_s[order])[:-1], start_s[order][1:]
        self.silence_s = (self.to_s - self.from_s).clip(0)
        self.active_s = (end_s - start_s).sum()

    def passed(self, start_s: Floats, end_s: Floats) -> Floats:
        first, end = np.searchsorted(self.time_s, start_s), np.searchsorted(self.time_s, end_s)
        return self.before[end] - self.before[first]

    def at_edges(self, at: Mask) -> Floats:
        """The vehicles in the hour before each of these silences, and in the hour after."""
        from_s, to_s = self.from_s[at] + _INSTANT_S, self.to_s[at]
        return np.array([self.passed(from_s - HOUR_S, from_s), self.passed(to_s, to_s + HOUR_S)])

    def unlike_other_days(self, least_due: float = _DUE_IF_SHORT) -> Mask:
        """For each silence, whether too many vehicles were due in it."""
        silence_s, total = self.silence_s, self.before[-1]
        others_s = silence_s.clip(max=_LONG_S).sum() + self.active_s
        gaps = (silence_s >= _LONG_S) & (silence_s * total >= _DUE_IF_LONG * others_s)
        doubted = (silence_s >= _SHORT_S) & ~gaps
        start_s, end_s = (at[doubted, None] + _OTHER_DAYS_S for at in (self.from_s, self.to_s))
        session = np.append(0, np.cumsum(gaps))
        first, end = np.searchsorted(self.time_s, start_s), np.searchsorted(self.time_s, end_s)
        inside = (first > 0) & (end < len(self.time_s))
        whole = inside & (session[first - 1] == session[np.minimum(end, len(self.time_s) - 1)])
        on_other_days = np.where(whole, self.passed(start_s, end_s), np.nan)
        # With no other day to go by, the quieter of the hours on either side has to do.
        due = self.at_edges(doubted).min(axis=0) * silence_s[doubted] / HOUR_S
        if (compared := whole.any(axis=1)).any():
            due[compared] = np.nanmedian(on_other_days[compared], axis=1)
        passed = self.before[1:-1][doubted]
        last = (np.minimum(passed, total - passed) <= 2) & (silence_s[doubted] >= HOUR_S)
        gaps[doubted] = due >= np.where(last & compared, _DUE_IF_LAST, least_due)
        return gaps

    def every_day(self, zone: tzinfo) -> Mask:
        """For each silence, whether it is one of those in which the counter is never on."""
        long = self.silence_s >= _LEAST_NIGHT_S
        gaps, hours = long.copy(), self.silence_s[long] / HOUR_S
        edges = self.at_edges(long)
        gaps[long] = edges.min(axis=0) * hours >= _DUE_AT_EDGES
        if not long.any():
            return gaps
        # Quieter roads show it only when the days are laid on top of each other.
        clock_s = (self.time_s + offsets_at(self.time_s, zone)) % DAY_S
        some = self.counts > 0
        laid_s = np.concatenate([clock_s[some] + day * DAY_S for day in range(3)])
        laid = Activity(laid_s, laid_s, np.tile(self.counts[some], 3))
        empty = (laid.silence_s >= _LEAST_NIGHT_S) & (laid.from_s // DAY_S == 1)
        edge, total = laid.at_edges(empty).min(axis=0), self.before[-1]
        length_s = laid.silence_s[empty]
        abrupt = edge * length_s / HOUR_S >= _DUE_AT_DAILY_EDGES
        abrupt &= edge >= _LEAST_EDGE_SHARE * total
        never = abrupt | ((length_s >= _NO_NIGHT_IS_S) & (total >= _DUE_AT_EDGES))
        from_s = self.from_s[long] + offsets_at(self.from_s[long], zone)
        for middle_s in (laid.from_s[empty] + length_s / 2)[never]:
            gaps[long] |= (middle_s - from_s) % DAY_S < self.silence_s[long]
        return gaps


def stated_hours_s(traffic: Traffic, options: SurveyOptions) -> Floats:
    """The spans that `--hours` names, on each day that has a row and the day before."""
    zone, time_s = options.zone, traffic.vehicles["time_s"]
    hours_s = np.unique(time_s[~np.isnan(time_s)] // _SHORT_S) * _SHORT_S
    days = {datetime.fromtimestamp(at, zone).date() for at in hours_s.tolist()}
    midnights = [
        datetime.combine(day, time(), zone) for day in days | {d - timedelta(1) for d in days}
    ]
    spans_s = [
        [(midnight + timedelta(seconds=at)).timestamp() for at in window]
        for midnight in midnights
        for window in options.layout.windows_s()
    ]
    return np.reshape(spans_s, (-1, 2)).T


def _activity(vehicles: Rows, totals: Rows, marks_s: Floats) -> Activity:
    """`marks_s` are moments at which the counter is known to have been there."""
    singles = vehicles[vehicles["single"]]
    sums, (start_s, end_s) = vehicles[~vehicles["single"]], spans_of(totals)
    period = np.searchsorted(start_s, sums["time_s"], "right") - 1
    counts = np.bincount(period, sums["count"], len(totals))
    return Activity(
        np.concatenate([singles["time_s"], start_s[counts > 0], marks_s]),
        np.concatenate([singles["time_s"] + _INSTANT_S, end_s[counts > 0], marks_s]),
        np.concatenate([singles["count"], counts[counts > 0], marks_s * 0]),
    )


def _lone_last_row(traffic: Traffic, zone: tzinfo) -> list[str]:
    time_s = traffic.vehicles["time_s"][traffic.vehicles["single"]][-2:]
    if not (traffic.dated and np.diff((time_s + offsets_at(time_s, zone)) // DAY_S).any()):
        return []
    return [f"The last row, at {moment(time_s[-1], zone)}, is alone on its date."]


def with_running_periods(traffic: Traffic, options: SurveyOptions) -> Traffic:
    """From the first row to the last, but for the silences that no lull would explain.

    The time that a recording's table says it heard needs no such reason.
    """
    vouched, totals = (traffic.periods[traffic.periods["summed"] == kind] for kind in (0, 1))
    hours_s = stated_hours_s(traffic, options) if traffic.dated else NO_SPANS
    start_s, end_s = spans_of(vouched)
    rows = traffic.vehicles[~within(traffic.vehicles["time_s"], start_s - 2, end_s + 2)]
    traffic = replace(traffic, vehicles=traffic.vehicles[traffic.vehicles["count"] > 0])
    if not len(rows):
        return traffic
    time_s, (start_s, end_s) = rows["time_s"], spans_of(totals)
    inward_s = hours_s + np.array([[HOUR_S], [-HOUR_S]])
    near = np.searchsorted(time_s, inward_s) != np.searchsorted(time_s, hours_s)
    marks_s = [*start_s[:1], *end_s[-1:], *(hours_s[near] if not len(totals) else ())]
    if traffic.origin_s is not None and 0 <= time_s[0] - traffic.origin_s < _SHORT_S:
        marks_s.append(traffic.origin_s)
    activity = _activity(rows, totals, np.array(marks_s))
    gaps, doubts = activity.silence_s > _NEVER_BRIDGED_S, []
    if not options.continuous:
        gaps |= activity.unlike_other_days()
        nightly = activity.every_day(options.zone) & (activity.silence_s < DAY_S)
        if len(totals) and (rows["count"] == 0).any():
            nightly &= within((activity.from_s + activity.to_s) / 2, start_s, end_s)
        if (nightly.sum() > 1 or (nightly & ~gaps).any()) and not hours_s.size:
            at = nightly.argmax()
            start, end = (moment(t[at], options.zone) for t in (activity.from_s, activity.to_s))
            gaps |= nightly
            doubts.append(
                f"Counting stops short, as from {start} to {end}, so such hours are taken as not "
                "watched. Give --hours if the counter ran for set hours, or --continuous if the "
                "road was empty."
            )
    first_s = min([time_s[0], *marks_s])
    last_s = max([time_s[-1] + _INSTANT_S, *marks_s])
    # A table of totals that writes its zeros leaves out only the time that was not counted.
    unwritten = periods_of(np.array([[first_s], [last_s]]))
    if len(totals) and (rows["count"] == 0).any():
        singles_s = time_s[rows["single"]]
        unwritten = only(unwritten, np.array([singles_s[:1], singles_s[-1:] + _INSTANT_S]))
    unwritten = without(unwritten, united(spans_of(traffic.periods)))
    gaps_s = np.array([activity.from_s[gaps], activity.to_s[gaps]])
    periods = np.concatenate([vouched, without(np.concatenate([totals, unwritten]), gaps_s)])
    return replace(
        traffic,
        periods=np.sort(periods, order="start_s"),
        span_s=(first_s, last_s),
        doubts=(*traffic.doubts, *doubts),
        notes=(*traffic.notes, *_lone_last_row(traffic, options.zone)),
    )


def stated_hours_mean(days: Intervals, options: SurveyOptions) -> list[str]:
    """What stands in for the average daily traffic, if only some hours were counted."""
    stated_s = np.diff(united(np.reshape(options.layout.windows_s(), (-1, 2)).T), axis=0).sum()
    lost_s = days.jam_s + days.poor_s + days.blind_s.max(axis=1)
    counts = days.passed[days.running_s - lost_s >= WHOLE * stated_s]
    if not (0 < stated_s < DAY_S and len(counts)):
        return []
    return [
        f"In the hours {', '.join(options.layout.hours)} it counted {counts.mean():,.0f} a day. "
        f"Days counted for all those hours: {len(counts):,}."
    ]


def in_stated_hours(traffic: Traffic, options: SurveyOptions) -> Traffic:
    """Only what falls in `--hours`."""
    if not (options.layout.hours and traffic.dated):
        return traffic
    hours_s = stated_hours_s(traffic, options)
    inside = within(traffic.vehicles["time_s"], *hours_s)
    notes = list(traffic.notes)
    if outside := total_of(traffic.vehicles[~inside]):
        notes.append(f"Vehicles outside the hours given, which are omitted: {outside:,}.")
    vehicles, periods = traffic.vehicles[inside], only(traffic.periods, hours_s)
    return replace(traffic, vehicles=vehicles, periods=periods, span_s=None, notes=tuple(notes))
