"""How much of a survey's time was heard."""

import numpy as np

from wayside.survey.intervals import WHOLE
from wayside.survey.traffic import Traffic
from wayside.tables.times import HOUR_S


def duration(seconds: float) -> str:
    if seconds < 2 * HOUR_S:
        return f"{seconds / 60:,.0f} minutes"
    return f"{seconds / HOUR_S:,.1f} hours"


def _heard_and_span_s(traffic: Traffic) -> tuple[float, float]:
    periods = traffic.periods
    dated = periods[~np.isnan(periods["start_s"])]
    span_s = periods["length_s"][np.isnan(periods["start_s"])].sum()
    if len(dated):
        span_s += (dated["start_s"] + dated["length_s"]).max() - dated["start_s"].min()
    listening_s = periods["length_s"] - periods["rest_s"] - periods["jam_s"]
    return float(min(listening_s.sum(), span_s)), float(span_s)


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
