"""Which attributes to do without, when they cost energy or bytes.

With costs, attributes are dropped, least loss for the price first, while an attribute's share of
naive Bayes's information is under a tenth of its share of the cost. The loss allows for
reweighting the rest.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from wayside.dataset import Floats
from wayside.learn.evidence import Evidence
from wayside.learn.sample import Sample
from wayside.learn.weights import Weights, log_loss


def least_missed_first(
    evidence: Evidence, weights: Weights, sample: Sample, prices: Floats
) -> Iterator[tuple[int, float]]:
    """Yields each attribute as it is dropped, least loss for its price first, with that loss.

    The loss is the share of NB's information that goes, once the attributes that remain have been
    reweighted to make up for it. It is a second-order estimate, as in Optimal Brain Surgeon.
    """
    scores = weights.scores(evidence, sample)
    corrections = np.vstack([weights.correction, np.zeros(len(scores))])[sample.rows.codes]
    parts = evidence.held_for_class * weights.by_attribute[:, None, None]
    parts += corrections.swapaxes(1, 2)
    p = softmax(scores, axis=0)
    parts -= (parts * p).sum(axis=1, keepdims=True)
    flat = (parts * np.sqrt(p * sample.importance)).reshape(len(parts), -1)
    covariance = np.linalg.inv(flat @ flat.T + 0.1 * np.eye(len(flat)))

    blind = np.zeros_like(scores) + weights.offset.astype(np.float32)[:, None]
    information = max(log_loss(blind[None], sample)[0] - log_loss(scores[None], sample)[0], 1)
    multipliers, waiting = np.ones(len(flat)), list(range(len(flat)))
    while waiting:
        losses = multipliers[waiting] ** 2 / covariance[waiting, waiting] / 2
        least = int(np.argmin(losses / np.maximum(prices[waiting], 1e-12 * prices.max())))
        dropped = waiting.pop(least)
        yield dropped, float(losses[least]) / information
        influence = covariance[dropped] / covariance[dropped, dropped]
        multipliers -= multipliers[dropped] * influence
        covariance -= np.outer(influence, covariance[dropped])
