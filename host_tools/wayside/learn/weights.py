"""Fitting weights to the labels, by the conditional likelihood of Eq. 3.

An estimator's term for a bin is its evidence times a weight for the attribute, plus a free
correction. NB is fitted first and alone, since it must stand alone.

Weights are fitted before corrections, never with them. A correction can learn what all the rows
say, and that less the held-out evidence would give away each row's own label.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from wayside.dataset import Floats
from wayside.learn.evidence import Evidence
from wayside.learn.sample import Sample, Singles

# Means and standard deviations of the Gaussian priors, chosen on the development tables.
_WEIGHT = 0.7
_COMMON_WEIGHT_SD = 0.7
_ATTRIBUTE_WEIGHT_SD = 0.35
_PAIR_WEIGHT_SD = 0.22
_CLASS_OFFSET_SD_NATS = 0.5
_SPODE_OFFSET_SD_NATS = 0.7
_TRUST = 0.7
_TRUST_SD = 0.3

_EASED = 0.6  # the correction counts the same rows again, so the evidence makes room for it
_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class Weights:
    """One estimator's."""

    by_attribute: Floats
    correction: Floats
    """All bins by classes."""
    offset: Floats
    """For each class."""
    trust: float = _TRUST
    """The weight of `Evidence.for_estimator`."""

    def terms(self, evidence: Evidence, sample: Sample) -> Floats:
        """Superparent bins by all bins by classes, in nats."""
        weight = self.by_attribute.repeat(sample.rows.bins)[:, None]
        gate = self.trust * evidence.for_estimator[..., None]
        return evidence.for_class * weight + gate + self.correction

    def scores(self, evidence: Evidence, sample: Sample) -> Singles:
        """Classes by sampled rows: the log of the estimator's joint."""
        scores = np.tensordot(self.by_attribute.astype(np.float32), evidence.held_for_class, 1)
        scores += (sample.one_hot @ self.correction.astype(np.float32)).T
        scores += self.offset.astype(np.float32)[:, None]
        return scores + np.where(
            evidence.usable, self.trust * evidence.held_for_estimator, -np.inf
        )


def fit_naive_bayes(evidence: Evidence, sample: Sample, prior: Floats) -> Weights:
    attributes, classes, _ = evidence.held_for_class.shape
    flat = evidence.held_for_class.reshape(attributes, -1)
    curvature = _weight_curvature(evidence, sample)
    no_correction = np.zeros((sample.rows.total_bins, classes))

    def weights(common: Floats, single: Floats, offset: Floats) -> Weights:
        return Weights(_WEIGHT + common + single, no_correction, np.log(prior) + offset)

    def loss_and_slopes(*parts: Floats) -> tuple[float, list[Floats]]:
        trial = weights(*parts)
        scores = (trial.by_attribute.astype(np.float32) @ flat).reshape(1, classes, -1)
        loss, (slope,) = log_loss(scores + trial.offset.astype(np.float32)[:, None], sample)
        by_weight = flat @ slope.ravel()
        return loss, [by_weight.sum(), by_weight, slope.sum(axis=1)]

    groups = [
        (_COMMON_WEIGHT_SD, curvature.sum(keepdims=True)),
        (_ATTRIBUTE_WEIGHT_SD, curvature),
        _class_offsets(sample),
    ]
    return weights(*likeliest(loss_and_slopes, groups))


def fit_spodes(
    evidence: Sequence[Evidence], nb_evidence: Evidence, nb: Weights, sample: Sample
) -> list[Weights]:
    """Weights near NB's for each SPODE, so that the sum of all the joints fits the labels."""
    count, attributes = len(evidence), len(nb.by_attribute)
    start = np.stack([nb.scores(one, sample) for one in (nb_evidence, *evidence)])
    flat = np.stack([one.held_for_class.reshape(attributes, -1) for one in evidence])
    gates = np.stack([one.held_for_estimator for one in evidence])
    rows, classes = float(sample.importance.sum()), len(nb.offset)
    curvature = _weight_curvature(nb_evidence, sample)

    def changes(*parts: Floats) -> tuple[Floats, Floats, Floats]:
        common, single, pair, by_class, by_spode, trust = parts
        return common + single + pair.reshape(count, -1), by_class + by_spode[:, None], trust

    def loss_and_slopes(*parts: Floats) -> tuple[float, list[Floats]]:
        weight, offset, trust = (change.astype(np.float32) for change in changes(*parts))
        scores = start.copy()
        scores[1:] += (weight[:, None] @ flat).reshape(count, classes, -1)
        scores[1:] += offset[:, :, None] + trust * gates[:, None]
        loss, slope = log_loss(scores, sample)
        by_pair = (flat @ slope[1:].reshape(count, -1, 1))[..., 0]
        by_offset, by_trust = slope[1:].sum(axis=2), (slope[1:].sum(axis=1) * gates).sum()
        by_weight: list[Any] = [by_pair.sum(), by_pair.sum(axis=0), by_pair]
        return loss, [*by_weight, by_offset.sum(axis=0), by_offset.sum(axis=1), by_trust]

    groups = [
        (_COMMON_WEIGHT_SD, curvature.sum(keepdims=True)),
        (_ATTRIBUTE_WEIGHT_SD, curvature),
        (_PAIR_WEIGHT_SD, np.tile(curvature, count) / count**2),
        _class_offsets(sample),
        (_SPODE_OFFSET_SD_NATS, np.full(count, 0.05 * rows / count)),
        (_TRUST_SD, np.array([0.02 * rows])),
    ]
    weights, offsets, (trust,) = changes(*likeliest(loss_and_slopes, groups))
    return [
        replace(nb, by_attribute=nb.by_attribute + w, offset=nb.offset + o, trust=nb.trust + trust)
        for w, o in zip(weights, offsets, strict=True)
    ]


def corrected(
    estimators: Sequence[Weights],
    evidence: Sequence[Evidence],
    sample: Sample,
    beside: Sequence[Singles] = (),
) -> list[Weights]:
    """Gives the estimators one shared correction. `beside` holds the sum's other scores."""
    eased = [replace(one, by_attribute=one.by_attribute * _EASED) for one in estimators]
    each = [weights.scores(one, sample) for weights, one in zip(eased, evidence, strict=True)]
    scores = np.logaddexp.reduce(each, dtype=np.float32)
    classes, shapes = len(scores), sample.correction_shapes()
    by_bin, by_amount = sample.one_hot.T, shapes.T

    def loss_and_slopes(amounts: Floats, offset: Floats) -> tuple[float, list[Floats]]:
        correction = (shapes @ amounts.reshape(-1, classes)).astype(np.float32)
        trial = scores + (sample.one_hot @ correction + offset.astype(np.float32)).T
        loss, (slope, *_) = log_loss(np.stack([trial, *beside]), sample)
        return loss, [by_amount @ (by_bin @ slope.T), slope.sum(axis=1)]

    by_shape = 0.1 / classes * (sample.bin_importance @ shapes.power(2))
    groups = [(1.0, by_shape.repeat(classes)), _class_offsets(sample)]
    amounts, offset = likeliest(loss_and_slopes, groups)
    correction = shapes @ amounts.reshape(-1, classes)
    return [replace(one, correction=correction, offset=one.offset + offset) for one in eased]


def log_loss(scores: Singles, sample: Sample) -> tuple[float, Singles]:
    """The loss of the summed joints (estimators by classes by rows), and each score's slope."""
    # The floor is there because single floats underflow early, and are slow just before they do.
    joints = np.exp(np.maximum(scores - scores.max(axis=(0, 1)), -50))
    summed = joints.sum(axis=0)
    total, true = summed.sum(axis=0), (summed * sample.truth).sum(axis=0)
    joints *= sample.importance * (1 / total - sample.truth / true)
    return float((sample.importance * np.log(total / true)).sum(dtype=np.float64)), joints


def _class_offsets(sample: Sample) -> tuple[float, Floats]:
    classes = len(sample.truth)
    return _CLASS_OFFSET_SD_NATS, np.full(classes, 0.2 * float(sample.importance.sum()) / classes)


def _weight_curvature(evidence: Evidence, sample: Sample) -> Floats:
    spread = evidence.held_for_class[..., :500].var(axis=1).mean(axis=-1)
    return 0.1 * float(sample.importance.sum()) * spread


def likeliest(
    loss_and_slopes: Callable[..., tuple[float, list[Floats]]],
    groups: Sequence[tuple[float, Floats]],
    iterations: int = _ITERATIONS,
) -> list[Floats]:
    """Minimises a loss over groups of parameters, each with a Gaussian prior about zero.

    A group is its prior's standard deviation and a rough curvature of the loss in each parameter.
    The curvatures only scale the search, which then needs few iterations.
    """
    deviation = np.concatenate([np.full(len(curvature), sd) for sd, curvature in groups])
    step = 1 / np.sqrt(1 + deviation**2 * np.concatenate([curvature for _, curvature in groups]))
    ends = np.cumsum([len(curvature) for _, curvature in groups])[:-1]

    def objective(point: Floats) -> tuple[float, Floats]:
        standard = point * step
        loss, slopes = loss_and_slopes(*np.split(standard * deviation, ends))
        slope = np.concatenate([np.ravel(part) for part in slopes])
        return loss + standard @ standard / 2, step * (slope * deviation + standard)

    options = {"maxiter": iterations, "ftol": 1e-5}
    found = minimize(objective, 0 * step, jac=True, method="L-BFGS-B", options=options)
    return np.split(found.x * step * deviation, ends)
