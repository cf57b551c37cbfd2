"""What a reader must know of a site before trusting its figures, in sentences."""

from datetime import tzinfo

import numpy as np

from wayside.survey.coverage import between, duration
from wayside.survey.estimates import Estimates
from wayside.survey.periods import spans_of, united
from wayside.survey.traffic import Traffic

_MOST_SPANS = 3


def _heard_poorly(traffic: Traffic, zone: tzinfo) -> list[str]:
    poor = traffic.periods[traffic.periods["poor"]]
    if not len(poor):
        return []
    spans_s = united(spans_of(poor[~np.isnan(poor["start_s"])]) + np.array([[0], [1]])).T
    when = [between(start_s, end_s - 1, zone) for start_s, end_s in spans_s[:_MOST_SPANS]]
    when += [f"and at {len(spans_s) - _MOST_SPANS:,} more times"] * (len(spans_s) > _MOST_SPANS)
    return [
        f"{duration(poor['length_s'].sum())} were heard poorly, at reduced effort"
        f"{': ' * bool(when)}{'; '.join(when)}. Their counts may be far out, so no average, peak "
        "or speed uses them."
    ]


def _one_microphone(traffic: Traffic, estimates: Estimates) -> list[str]:
    if not traffic.by_one_microphone:
        return []
    part = "" if traffic.by_one_microphone > 0.99 else f" {traffic.by_one_microphone:.0%} of it"
    text = f"One microphone counted{part}, which gives a rough count and no directions."
    if estimates.basis == "audit":
        return [text]
    return [
        f"{text} Other sounds can add half as many again, and on a busy road it can miss a third."
    ]


def doubts_of(traffic: Traffic, estimates: Estimates, zone: tzinfo) -> tuple[str, ...]:
    demonstration = (
        "The classes come from a demonstration model, which was not made for a real road. They "
        "say nothing of what passed."
    )
    return (
        *[demonstration] * traffic.demonstration,
        *_one_microphone(traffic, estimates),
        *_heard_poorly(traffic, zone),
        *traffic.doubts,
    )
