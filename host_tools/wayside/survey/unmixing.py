"""From the labels that were given back to the classes that passed.

A site has a confusion matrix of its own. Each of its rows is Dirichlet, about what the held-out
groups or an audit showed. Gibbs sampling then draws that matrix and the site's mix of classes
together, given the labels.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from wayside.dataset import Floats, Ints

CHAINS = 500
_KEPT = 4  # draws from each chain
DRAWS = CHAINS * _KEPT
ANY_MIX = 0.5
"""The Dirichlet weight of each class when nothing is known of the mix: Jeffreys's prior."""

# How alike groups are, as a Dirichlet's total weight: from wholly unlike to within about a point.
_LIKENESS = np.geomspace(1, 1500, 40)
_CLASS_SPREAD = 1.0  # of its logarithm, from class to class
# The folds' models are not quite the final one, so their rows count for less than its own.
_ROW_WORTH = 0.5
# At one site the classes' errors go together, which rows that are drawn apart would understate.
_TOGETHER = 0.7
_UNSEEN = 0.25  # the weight of an outcome that was never seen
_FIRST_FIT_STEPS = 40
_SETTLING_STEPS = 50
_STEPS_APART = 5
_TINY = 1e-12


def dirichlet(weights: Floats, random: Generator) -> Floats:
    """A draw along the last axis, for any number of sets of weights."""
    return _shares(random.standard_gamma(weights))


def _shares(amounts: Floats) -> Floats:
    amounts = amounts + _TINY
    return amounts / amounts.sum(axis=-1, keepdims=True)


def like_the_groups(groups: Ints, rest: Ints, rest_groups: int, random: Generator) -> Floats:
    """Chains by classes by outcomes: the Dirichlet weights of one more group's confusion.

    `groups` are held-out confusions, and `rest` is the sum of `rest_groups` others. With no groups
    at all, the site is taken to be like the rows of `rest`.
    """
    likeness = _LIKENESS[:, None, None, None]

    def worth(counts: Ints, parts: int) -> Floats:
        """Rows of one group resemble each other, so each further one tells less."""
        each = np.maximum(counts.sum(axis=-1, keepdims=True) / parts, 1)
        return counts / (1 + (each - 1) / (likeness + 1))

    evidence = worth(groups, 1).sum(axis=1) + worth(rest, rest_groups or rest.sum() or 1)[:, 0]
    chosen = np.full((CHAINS, len(rest)), -1)
    if len(groups) or rest_groups:
        weights = likeness * _shares(evidence + _UNSEEN)[:, None]
        fit = (gammaln(groups + weights) - gammaln(weights)).sum(axis=(1, 3))
        sizes = groups.sum(axis=-1, keepdims=True)
        fit -= (gammaln(sizes + likeness) - gammaln(likeness)).sum(axis=(1, 3))
        # The mean was fitted to these same groups, which makes them seem more alike than they are.
        fitted = np.maximum(np.count_nonzero(groups.sum(axis=0), axis=1) - 1, 0)
        chosen = _likeness(fit - np.log(np.maximum(evidence.sum(axis=2), 1)) * fitted / 2, random)
    means = dirichlet(evidence[chosen, np.arange(len(rest))] * _ROW_WORTH + _UNSEEN, random)
    return _TOGETHER * _LIKENESS[chosen, None] * means


def _likeness(log_fit: Floats, random: Generator) -> Ints:
    """Chains by classes: indices into _LIKENESS. Each class has its own, near a common one."""
    logs = np.log(_LIKENESS)
    near = _shares(np.exp(-0.5 * ((logs[:, None] - logs) / _CLASS_SPREAD) ** 2))
    joint = near[:, None] * np.exp(log_fit - log_fit.max(axis=0)).T  # common, class, own
    log_common = np.log(joint.sum(axis=2)).sum(axis=1)
    common = random.choice(len(logs), CHAINS, p=_shares(np.exp(log_common - log_common.max())))
    own = joint[common]
    return random.multinomial(1, own / own.sum(axis=2, keepdims=True)).argmax(axis=2)


def explains(weights: Floats, outcomes: Ints, random: Generator) -> bool:
    """False if some outcome is far commoner or rarer than any mix of the classes would make it."""
    confusion, total = dirichlet(weights, random), outcomes.sum()
    shares = outcomes / total
    slack = 0.02 + 3 * np.sqrt(0.25 / total)
    least, most = confusion.min(axis=(0, 1)), confusion.max(axis=(0, 1))
    return bool(((shares >= least - slack) & (shares <= most + slack)).all())


def unmix(
    weights: Floats, outcomes: Floats, mix_weights: Floats, random: Generator
) -> tuple[Floats, Floats]:
    """Draws of the mix of classes, and of the share of each outcome that each class made.

    `weights` are chains by classes by outcomes. The results are draws by classes, and draws by
    outcomes by classes.
    """
    # Labels far outnumbering the confusion's evidence add next to nothing, and slow the chains.
    most = np.maximum(300, 6 * weights.sum(axis=(1, 2)))[:, None]
    seen = np.ceil(outcomes * np.minimum(1, most / max(outcomes.sum(), 1)) - 0.25).astype(int)
    confusion = dirichlet(weights, random)
    mix = dirichlet(np.tile(mix_weights + 1, (CHAINS, 1)), random)

    def sources() -> Floats:
        return _shares(confusion.transpose(0, 2, 1) * mix[:, None])

    for _ in range(_FIRST_FIT_STEPS):
        mix = _shares(np.einsum("cj,cjk->ck", seen, sources()) + mix_weights)
    mixes, origins = [], []
    for step in range(1 - _SETTLING_STEPS, (_KEPT - 1) * _STEPS_APART + 1):
        passed = random.multinomial(seen, sources()).transpose(0, 2, 1)
        confusion = dirichlet(weights + passed, random)
        mix = dirichlet(mix_weights + passed.sum(axis=2), random)
        if step >= 0 and step % _STEPS_APART == 0:
            mixes.append(mix)
            origins.append(sources())
    return np.concatenate(mixes), np.concatenate(origins)
