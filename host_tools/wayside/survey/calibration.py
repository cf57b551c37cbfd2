"""Correcting a survey's speeds by those of an audit."""

from dataclasses import replace

import numpy as np

from wayside.dataset import Floats
from wayside.survey.traffic import Traffic

_LEAST_PAIRS = 10
_LEAST_ERROR = 0.01


def calibrated(traffic: Traffic, ratios: Floats | None) -> Traffic:
    """`ratios` are the counter's speeds over the audit's. None if the audit has no speeds."""
    if ratios is None or np.isnan(traffic.vehicles["speed_kmh"]).all():
        return traffic
    if len(ratios) < _LEAST_PAIRS:
        note = (
            f"The audit's speeds are not used: fewer than {_LEAST_PAIRS} could be paired with the "
            "counter's, which takes times to the second."
        )
        return replace(traffic, notes=(*traffic.notes, note))
    # Medians, since some of the pairs are of two different vehicles.
    ratio = float(np.median(ratios))
    margin = 3 * float(np.median(np.abs(ratios - ratio))) / np.sqrt(len(ratios))  # 90%
    against = f"the audit's {len(ratios):,} speeds"
    if abs(ratio - 1) <= max(margin, _LEAST_ERROR):
        note = f"Speeds agree with {against}, within {abs(ratio - 1) + margin:.1%}."
        return replace(traffic, notes=(*traffic.notes, note))
    vehicles = traffic.vehicles.copy()
    vehicles["speed_kmh"] /= ratio
    doubt = (
        f"The counter's speeds read {abs(ratio - 1):.0%} {'high' if ratio > 1 else 'low'} against "
        f"{against}, give or take {margin:.1%}. All speeds are corrected by that."
    )
    return replace(traffic, vehicles=vehicles, doubts=(*traffic.doubts, doubt))
