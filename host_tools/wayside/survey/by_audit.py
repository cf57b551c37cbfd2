"""What passed, going by what an audit showed of the counter at this very site."""

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats, Ints
from wayside.modelfile import Classifier
from wayside.modelfile.confusion import Confusion
from wayside.survey.by_model import (
    Draws,
    Unsupported,
    check_class_count,
    confusion_for,
    shared_out,
)
from wayside.survey.checks import Check
from wayside.survey.detector import hidden
from wayside.survey.intervals import WHOLE, Intervals
from wayside.survey.misses import scattered, while_busy
from wayside.survey.names import indices
from wayside.survey.traffic import BACKGROUND, Traffic, listening_s, total_of, within
from wayside.survey.unmixing import ANY_MIX, CHAINS, DRAWS, dirichlet, unmix

_GUESS_WORTH = 2  # audited vehicles. Confusion travels badly, so the model's counts for little
_MIX_WORTH = 50  # the most vehicles that an audit's mix is worth: other hours have other mixes
_MOST_CANCELLING = 0.1  # of a total: misses and false reports that may hide each other in it
_FITTING_STEPS = 30
_POWERS = np.linspace(0, 1, 11)


def _guess(classes: list[str], outcomes: tuple[str, ...], model: Confusion | None) -> Floats:
    """Classes by outcomes: what to expect of a class that the audit hardly saw."""
    own = indices(classes, outcomes)[:-1, None] == np.arange(len(outcomes))
    guess = own.astype(float)
    if model is not None:
        k = len(model.classes)
        padded = np.pad(model.total[:, :k] + model.total[:, k:], (0, 1))
        held_out = padded[np.ix_(*(indices(n, model.classes)[:-1] for n in (classes, outcomes)))]
        guess = (held_out + own) / np.maximum((held_out + own).sum(axis=1, keepdims=True), 1)
    guess += 1 / len(outcomes)
    return guess / guess.sum(axis=1, keepdims=True)


def _paired(passed: Ints, reported: Ints, guess: Floats, random: Generator) -> Floats:
    """Chains by classes by outcomes: pairings that could lie behind an audit's totals."""
    found = min(passed.sum(), reported.sum()) * random.uniform(1 - _MOST_CANCELLING, 1, CHAINS)
    table = dirichlet(np.tile(3 * _GUESS_WORTH * guess, (CHAINS, 1, 1)), random) + 1e-3
    for _ in range(_FITTING_STEPS):
        table *= (passed / (table.sum(axis=2) + 1e-12))[:, :, None]
        table *= (reported / (table.sum(axis=1) + 1e-12))[:, None]
    return table * (found / max(reported.sum(), 1))[:, None, None]


def _mix_worth(audited: int, then: Ints, otherwise: Ints) -> float:
    """What the audit's mix says of the rest, which is little if their labels differ."""
    both, unlike = np.array([then, otherwise])[:, then + otherwise > 0], 0.0
    if both.shape[1] > 1 and both.sum(axis=1).all():
        due = np.outer(both.sum(axis=1), both.sum(axis=0)) / both.sum()
        chi2 = np.sum((both - due) ** 2 / due) / (both.shape[1] - 1)
        unlike = max(0, chi2 - 2) * np.sum(1 / both.sum(axis=1))
    return 1 / (1 / max(audited, 1) + 1 / _MIX_WORTH + 4 * unlike)


def _at_other_flows(hours: Intervals, audited_per_s: float, random: Generator) -> Floats:
    """The odds of a miss over the audit's. They may be level, or rise in step with the flow."""
    if not (hours.vehicles.any() and audited_per_s):
        return np.ones(DRAWS)
    flows = hours.passed / np.maximum(hours.running_s - hours.jam_s, 300) / audited_per_s
    return random.choice(flows ** _POWERS[:, None] @ hours.vehicles / hours.vehicles.sum(), DRAWS)


def by_audit(
    traffic: Traffic,
    hours: Intervals,
    check: Check,
    classifier: Classifier | None,
    jammed: Floats,
    range_s: tuple[float, float],
    random: Generator,
) -> Draws:
    """What the audit saw in `range_s` counts as it has it. The rest is estimated."""
    try:
        model = confusion_for(traffic, classifier)
    except Unsupported:
        model = None
    # An audit of time that was only sampled cannot say which vehicles the counter missed.
    sampled = check.share < WHOLE
    known = (check.start_s >= range_s[0]) & (check.end_s <= range_s[1]) & (not sampled)
    start_s, end_s = check.start_s[known], check.end_s[known]
    vehicles = traffic.vehicles
    seen_too = within(vehicles["time_s"], start_s, end_s) & check.ways[vehicles["direction"]]
    rest = vehicles[~seen_too]
    told = traffic.outcomes(rest)[:BACKGROUND]
    # A label that the audit never used is a class too, unless the two use other words altogether.
    audited = indices(traffic.classes, check.classes)[:-1]
    spelling = dict(zip(audited.tolist(), traffic.classes, strict=True))
    classes = [spelling.get(at, name) for at, name in enumerate(check.classes)]
    if (audited >= 0).any() or not classes:
        classes += [name for at, name in enumerate(traffic.classes) if audited[at] < 0 < told[at]]
    classes = classes or [""]
    check_class_count(max(len(classes), len(traffic.classes)))

    def widened(counts: Ints) -> Ints:
        """With a row for each of those classes, and still the last for vehicles given none."""
        return np.insert(counts, [-1] * (len(classes) - len(check.classes)), 0, axis=0)

    passed = widened(check.passed.sum(axis=0))
    if sampled:
        passed = np.rint(passed * check.reported.sum() / passed.sum()).astype(int)
    guess = _guess([*classes, ""], check.outcomes, model)
    if check.confusion is None:
        paired = _paired(passed, check.reported, guess, random)
    else:
        paired = np.tile(widened(check.confusion).astype(float), (CHAINS, 1, 1))
    each_draw = np.tile(paired, (DRAWS // CHAINS, 1, 1))
    missed, false = (
        (passed - each_draw.sum(axis=2)).clip(0),
        (check.reported - each_draw.sum(axis=1)).clip(0),
    )

    def rate(counts: Floats) -> Floats:
        return random.standard_gamma(counts / check.bunching + 0.5)

    found = rate(each_draw.sum(axis=(1, 2)))
    watched_s, reports = (check.end_s - check.start_s).sum() * check.share, check.reported.sum()
    # The audited directions' share of the traffic.
    part = max(total_of(vehicles[check.ways[vehicles["direction"]]]) / total_of(vehicles), 0.01)
    # False reports may come with the vehicles, or with the time.
    rest_s = listening_s(traffic.periods).sum() - (end_s - start_s).sum()
    by_time = reports / part * max(rest_s, 0) / watched_s
    like_reports = told.sum() + random.random(DRAWS) * (by_time - told.sum())
    false_rate = rate(false.sum(axis=1))
    false_count = scattered(
        like_reports * false_rate / (false_rate + found), check.bunching, random
    )
    spread = dirichlet((false + _GUESS_WORTH * told / max(told.sum(), 1)) * (told > 0), random)
    real = (told - random.multinomial(false_count.astype(int), spread)).clip(0)
    odds = (
        rate(missed.sum(axis=1))
        / found
        * _at_other_flows(hours, reports / part / watched_s, random)
    )
    unheard = scattered((real.sum(axis=1) + jammed) * odds.clip(max=100), check.bunching, random)
    if sampled:
        unheard = np.maximum(hidden(traffic, hours, random), while_busy(traffic, hours, random))

    # The last outcome, only counted, says nothing of the class.
    labelled = np.flatnonzero((told + check.reported)[:-1])
    worth = _mix_worth(passed[:-1].sum(), check.reported[:-1], told[:-1])
    heard = paired[:, :-1].sum(axis=2).mean(axis=0)
    mix_weights = ANY_MIX + worth * heard / max(heard.sum(), 1)
    if len(labelled):
        prior = guess[:-1, labelled] / guess[:-1, labelled].sum(axis=1, keepdims=True)
        weights = paired[:, :-1, labelled] + _GUESS_WORTH * prior
        mix, sources = unmix(weights, real[:, labelled].mean(axis=0), mix_weights, random)
        counts = random.multinomial(real[:, labelled], sources).sum(axis=1)
    else:
        mix = dirichlet(np.tile(mix_weights, (DRAWS, 1)), random)
        counts = np.zeros(mix.shape, int)
    seen = widened(check.passed[known].sum(axis=0))
    counts += seen[:-1] + shared_out(real[:, -1] + jammed + seen[-1], mix, random)
    missed_mix = dirichlet(missed[:, :-1] + _GUESS_WORTH * mix, random)
    counts += random.multinomial(unheard.astype(int), missed_mix)

    tested = indices(classes, model.classes if model else ())
    doubts = {
        name: "the audit has none"
        for at, name in enumerate(classes)
        if not (passed[at] or (tested[at] >= 0 and passed[:-1].any()))
    }
    basis = (
        f"The intervals rest on an audit of {check.vehicles:,} vehicles at this site. They assume "
        "that it is right, and that each class is labelled at other times as it was then."
    )
    return Draws(tuple(classes), counts.astype(float), basis, doubts)
