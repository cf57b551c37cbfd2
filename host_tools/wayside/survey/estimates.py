"""Estimates of what passed a site, with 90% intervals, or the reason why there are none."""

from dataclasses import dataclass, field

import numpy as np

from wayside.dataset import Floats
from wayside.modelfile import Classifier
from wayside.survey import misses
from wayside.survey.by_audit import by_audit
from wayside.survey.by_model import LEAST_VEHICLES, Draws, Unsupported, by_model, confusion_for
from wayside.survey.checks import Check
from wayside.survey.intervals import Intervals
from wayside.survey.traffic import Traffic, total_of

_ENDS = (0.05, 0.95)
_WIDEST = 2 / 3  # of all vehicles: a class's interval that is wider says nothing
_NEAR_NONE = 0.05  # of an interval's upper end: a lower end below it cannot rule out none


@dataclass(frozen=True)
class Estimate:
    estimate: int
    low: int
    high: int


@dataclass(frozen=True)
class Range:
    """A 90% interval."""

    low: float
    high: float


@dataclass(frozen=True)
class Share:
    share: float
    low: float | None = None
    high: float | None = None
    """A 90% interval, if there are grounds for one."""


@dataclass(frozen=True)
class Estimates:
    """For the time that the counter was running. Gaps in the data are not filled in."""

    classes: dict[str, Estimate] = field(default_factory=dict)
    total: Estimate | None = None
    basis: str | None = None
    """"audit" or "model"; or "deaf time", if that is all that was corrected for."""
    notes: tuple[str, ...] = ()
    """What they assume, and what could not be estimated and why."""
    adt: Range | None = None
    """What passed on the mean whole day."""
    heavy: Share | None = None


def _summed_up(draws: Floats) -> Estimate:
    low, high = np.quantile(draws, _ENDS)
    low = 0 if low < _NEAR_NONE * high else low
    return Estimate(round(float(np.clip(draws.mean(), low, high))), int(low), int(np.ceil(high)))


def _from(draws: Draws, basis: str, notes: list[str]) -> Estimates:
    totals, classes = draws.counts.sum(axis=1), {}
    for name, counts in zip(draws.classes, draws.counts.T, strict=True):
        low, high = np.quantile(counts / np.maximum(totals, 1), _ENDS)
        why = draws.doubts.get(name) or (high - low > _WIDEST and "it could be few or most of all")
        if name and why:
            notes.append(f"There is no estimate for {name}: {why}.")
        elif name:
            classes[name] = _summed_up(counts)
    # Where nothing tells of misses or false reports, the total is the count, with no error bar.
    total = _summed_up(totals) if basis == "audit" or np.ptp(totals) else None
    return Estimates(classes, total, basis, (draws.basis, *notes))


def estimate(
    traffic: Traffic,
    hours: Intervals,
    classifier: Classifier | None = None,
    check: Check | None = None,
    range_s: tuple[float, float] = (-np.inf, np.inf),
) -> Estimates:
    """`traffic` is what falls in `range_s`. The same input always gives the same figures."""
    random, notes = np.random.default_rng(0), []
    vehicles = total_of(traffic.vehicles)
    if not vehicles:
        return Estimates(notes=("There is no estimate, since nothing was counted.",))
    if traffic.periods["jam_s"].sum() > traffic.periods["length_s"].sum() / 2:
        return Estimates(notes=("There is no estimate: the node was deaf for most of the time.",))
    jammed = misses.while_jammed(hours, random)
    try:
        confusion, why_not = confusion_for(traffic, classifier), ""
    except Unsupported as reason:
        confusion, why_not = None, str(reason)
    if check and check.vehicles < LEAST_VEHICLES:
        notes.append(f"The audit is not used, as it has fewer than {LEAST_VEHICLES} vehicles.")
    elif check:
        known = (check.start_s >= range_s[0]) & (check.end_s <= range_s[1])
        try:
            draws = by_audit(traffic, hours, check, confusion, jammed, known, random)
            return _from(draws, "audit", notes)
        except Unsupported as reason:
            confusion, why_not = None, str(reason)

    busy = misses.while_busy(traffic, hours, random)
    if np.median(busy) > vehicles:
        notes.append(
            "There is no estimate: the node was busy so often that it may have missed most "
            "vehicles. Give --audit."
        )
        return Estimates(notes=tuple(notes))
    missed = busy + jammed * (1 + busy / vehicles)
    if missed.any():
        lost = _summed_up(missed)
        notes.append(
            f"About {lost.estimate:,} vehicles ({lost.low:,} to {lost.high:,}) passed while the "
            "node was busy or deaf."
        )
    try:
        if confusion:
            return _from(by_model(traffic, confusion, missed, random), "model", notes)
    except Unsupported as reason:
        why_not = str(reason)
    notes.append(f"There is no estimate by class. {why_not}")
    if not missed.any():
        return Estimates(notes=tuple(notes))
    notes.insert(0, "The total assumes a detector that is right whenever it is listening.")
    return Estimates({}, _summed_up(vehicles + missed), "deaf time", tuple(notes))
