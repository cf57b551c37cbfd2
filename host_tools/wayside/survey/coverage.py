"""How much of a survey's time was heard."""

from datetime import datetime, tzinfo

import numpy as np

from wayside.survey.intervals import WHOLE
from wayside.survey.traffic import Traffic, listening_s
from wayside.tables.times import HOUR_S


def duration(seconds: float) -> str:
    if seconds < 120:
        return "1 second" if round(seconds) == 1 else f"{seconds:.0f} seconds"
    if seconds < 2 * HOUR_S:
        return f"{seconds / 60:,.0f} minutes"
    return f"{seconds / HOUR_S:,.1f} hours"


def moment(time_s: float, zone: tzinfo) -> str:
    at = datetime.fromtimestamp(time_s, zone)
    return f"{at:%H:%M} on {at:%a} {at.day} {at:%b %Y}"


def between(start_s: float, end_s: float, zone: tzinfo) -> str:
    return f"from {moment(start_s, zone)} to {moment(end_s, zone)}"


def _heard_and_span_s(traffic: Traffic) -> tuple[float, float]:
    periods = traffic.periods
    first_s, last_s = traffic.extent_s or (0, 0)
    span_s = last_s - first_s + periods["length_s"][np.isnan(periods["start_s"])].sum()
    return float(min(listening_s(periods).sum(), span_s)), float(span_s)


def share_heard(traffic: Traffic) -> float | None:
    heard_s, span_s = _heard_and_span_s(traffic)
    return heard_s / span_s if span_s else None


def sentence(traffic: Traffic, sampled: bool) -> str:
    heard_s, span_s = _heard_and_span_s(traffic)
    if heard_s >= WHOLE * span_s and not sampled:
        return ""
    text = (
        f"The road was {'heard' if traffic.microphones else 'watched'} for {duration(heard_s)} of "
        f"{duration(span_s)} ({heard_s / span_s:.1%})."
    )
    return text + " Averages, peaks and estimates are scaled up from that time." * sampled
