"""Estimates of what passed a site, with 90% intervals, or the reason why there are none."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats
from wayside.modelfile import Classifier
from wayside.survey import detector, misses
from wayside.survey.by_audit import by_audit
from wayside.survey.by_model import LEAST_VEHICLES, Draws, Unsupported, by_model, confusion_for
from wayside.survey.checks import Check
from wayside.survey.heavy import by_road, heavy_among
from wayside.survey.intervals import Intervals
from wayside.survey.traffic import Traffic, total_of
from wayside.survey.unmixing import DRAWS
from wayside.tables.counted import ROAD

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
    """For the time that the counter was running or sampling. Gaps are not filled in."""

    classes: dict[str, Estimate] = field(default_factory=dict)
    total: Estimate | None = None
    basis: str | None = None
    """"audit" or "model"; or else "time heard", "detector" or "deaf time", for a total alone."""
    notes: tuple[str, ...] = ()
    """What they assume, and what could not be estimated and why."""
    adt: Range | None = None
    """What passed on the mean whole day."""
    heavy: Share | None = None
    gain: float = 1.0
    """How many vehicles passed while it listened, for each one that it reported."""


def _summed_up(draws: Floats, best: float | None = None) -> Estimate:
    low, high = np.quantile(draws, _ENDS)
    low = 0 if low < _NEAR_NONE * high else low
    best = float(np.clip(draws.mean(), low, high)) if best is None else best
    return Estimate(round(best), int(min(low, best)), int(np.ceil(max(high, best))))


def _chance(mean: Floats | float, variance: Floats | float, random: Generator) -> Floats:
    """Draws of what a sampled count should be multiplied by. They lean upward, as counts do."""
    worth = np.maximum(np.square(mean), 1e-9) / np.maximum(variance, 1e-9)
    draws = random.gamma(worth + 0.5, 1 / worth, (DRAWS, *np.shape(worth)))
    return np.where(np.greater(variance, 0), draws, 1)


def _by_class(draws: Draws, counts: Floats) -> Estimates:
    """`counts` are those of the `draws`, scaled up."""
    totals, classes, notes = counts.sum(axis=1), {}, []
    shares = counts / np.maximum(totals, 1)[:, None]
    mix = counts.mean(axis=0) / max(totals.mean(), 1) if draws.best_mix is None else draws.best_mix
    for at, name in enumerate(draws.classes):
        width = np.ptp(np.quantile(shares[:, at], _ENDS)) * (draws.best_mix is None)
        why = draws.doubts.get(name) or (width > _WIDEST and "it could be few or most of all")
        if name and why:
            notes.append(f"There is no estimate for {name}: {why}.")
        elif name:
            best = None if draws.best_mix is None else mix[at] * totals.mean()
            classes[name] = _summed_up(counts[:, at], best)
    heavy, share = np.isin(draws.classes, heavy_among(draws.classes)), None
    if heavy.any():
        best = float(mix[heavy].sum())
        low, high = np.quantile(shares[:, heavy].sum(axis=1), _ENDS).tolist()
        share = Share(best, 0 if low < _NEAR_NONE * high else min(low, best), max(high, best))
    return Estimates(classes, notes=(draws.basis, *notes), heavy=share)


def _adt(days: Intervals, gains: Floats, sampled: bool, random: Generator) -> Range | None:
    """It holds the average that is reported, even if that is a count known to be short."""
    if not (whole := days.whole).any():
        return None
    total = days.passed[whole].sum()
    draws = total * gains * _chance(total, days.variance[whole].sum(), random) / whole.sum()
    low, high = np.quantile(draws, _ENDS)
    reported = total / whole.sum() * (gains.mean() if sampled else 1)
    return Range(float(np.floor(min(low, reported))), float(np.ceil(max(high, reported))))


def _without_audit(
    traffic: Traffic,
    hours: Intervals,
    classifier: Classifier | None,
    jammed: Floats,
    random: Generator,
    notes: list[str],
) -> tuple[Draws, str]:
    """What passed in the time heard or jammed, and the basis. It adds to the `notes`."""
    vehicles, busy = total_of(traffic.vehicles), misses.while_busy(traffic, hours, random)
    if np.median(busy) > vehicles:
        raise Unsupported(
            "There is no estimate: the node was busy so often that it may have missed most "
            "vehicles. Give --audit."
        )
    # The vehicles that a detector misses include those that came while it was busy.
    unnoticed = np.maximum(busy, detector.hidden(traffic, hours, random))
    missed = unnoticed + jammed * (1 + unnoticed / vehicles)
    if jammed.any() or busy.any():
        lost = _summed_up((busy + missed - unnoticed) * _scale(traffic, hours))
        if lost.high:
            notes.append(
                f"Vehicles that passed while the node was busy or deaf: about {lost.estimate:,} "
                f"({lost.low:,} to {lost.high:,})."
            )
    if traffic.microphones:
        notes.append(
            "The total allows for the vehicles that a count by sound usually misses or adds, "
            "which depends on how busy the road is."
        )
    else:
        notes += ["The total assumes that it notices all it listens to."] * bool(missed.any())
    real = 1 - detector.false_shares(traffic, random)
    try:
        if traffic.demonstration:
            raise Unsupported("A demonstration model gave the labels.")
        if traffic.model_kind == ROAD:
            return by_road(traffic, (vehicles + missed) * real, random), "model"
        draws = by_model(traffic, confusion_for(traffic, classifier), missed, random)
        return replace(draws, counts=draws.counts * real[:, None]), "model"
    except Unsupported as reason:
        notes.append(f"There is no estimate by class. {reason}")
    basis = "detector" if traffic.microphones else "deaf time"
    counts = ((vehicles + missed) * real)[:, None]
    return Draws(("",), counts, ""), "time heard" if hours.variance.any() else basis


def _scale(traffic: Traffic, hours: Intervals) -> float:
    """All the vehicles that sampling stands for, over those that it heard."""
    return 1 + float(hours.passed.sum() - hours.vehicles.sum()) / total_of(traffic.vehicles)


def estimate(
    traffic: Traffic,
    hours: Intervals,
    days: Intervals,
    classifier: Classifier | None = None,
    check: Check | None = None,
    range_s: tuple[float, float] = (-np.inf, np.inf),
) -> Estimates:
    """`traffic` is what falls in `range_s`. The same input always gives the same figures."""
    random, notes, vehicles = np.random.default_rng(0), list[str](), total_of(traffic.vehicles)
    if not vehicles:
        return Estimates(notes=("There is no estimate, since nothing was counted well.",))
    scale, sampled = _scale(traffic, hours), bool(hours.variance.any())
    jammed = misses.while_jammed(hours, random) / scale
    draws, basis = None, "audit"
    if check and check.vehicles * check.share < LEAST_VEHICLES:
        notes.append(f"The audit is not used, as it has fewer than {LEAST_VEHICLES} vehicles.")
    elif check and not check.unfit:
        try:
            draws = by_audit(traffic, hours, check, classifier, jammed, range_s, random)
        except Unsupported as reason:
            notes.append(f"The audit is not used. {reason}")
    try:
        if draws is None:
            draws, basis = _without_audit(traffic, hours, classifier, jammed, random, notes)
    except Unsupported as reason:
        return Estimates(notes=(*notes, str(reason)))

    # Sampling scatters the total, and each class's share of it besides.
    variance, heard = hours.variance.sum(), draws.counts.sum(axis=1)
    mix = draws.counts.mean(axis=0) / max(heard.mean(), 1)
    counts = draws.counts * _chance(mix * vehicles * scale, mix * variance, random)
    totals = heard * scale * _chance(vehicles * scale, variance, random)
    counts *= (totals / np.maximum(counts.sum(axis=1), 1e-9))[:, None]
    found = _by_class(draws, counts) if draws.basis else Estimates()
    if sampled:
        notes.append("Every interval includes the error of hearing only a part of the time.")
    found = replace(found, notes=(*found.notes, *notes))
    # Where nothing tells of misses or false reports, the total is the count, with no error bar.
    # A recording labelled for show gets none either, unless its count would mislead without one.
    for_show = traffic.demonstration and traffic.origin_s is not None
    for_show &= not (sampled or traffic.by_one_microphone)
    if basis != "audit" and (np.ptp(totals) < 0.5 or for_show):
        return replace(found, basis=basis if draws.basis else None)
    gains = heard / (vehicles + jammed)
    adt = _adt(days, gains, sampled, random)
    found = replace(found, basis=basis, adt=adt, gain=float(gains.mean()))
    periods = traffic.periods
    if max(periods["jam_s"].sum(), hours.jam_s.sum()) > periods["length_s"].sum() / 2:
        note = "There is no estimate of the total, as most of the time was not heard well."
        return replace(found, classes={}, notes=(note,))
    return replace(found, total=_summed_up(totals))
