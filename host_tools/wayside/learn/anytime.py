"""The anytime ensemble in float64: a pool of rows, refined one SPODE at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.learn.reference import normalised


@dataclass(frozen=True, eq=False)
class Histories:
    """Every state that each row can pass through. The second axis counts the SPODEs run."""

    joints_log2: Floats
    """Rows by states by classes: the estimator that led to the state."""
    spodes: Ints
    """How many SPODEs each row can take. Later states are padding."""

    @classmethod
    def of(cls, joints_log2: Floats) -> "Histories":
        """From `reference.log_joints`, closing the gaps that unusable SPODEs leave."""
        unusable = np.isinf(joints_log2[:, :, 0])
        order = np.argsort(unusable, axis=1, kind="stable")
        padded = np.where(unusable[:, :, None], 0.0, joints_log2)
        return cls(np.take_along_axis(padded, order[:, :, None], 1), (~unusable).sum(axis=1) - 1)

    @cached_property
    def done(self) -> Ints:
        """Rows by states: the SPODEs run so far."""
        return np.broadcast_to(np.arange(self.joints_log2.shape[1]), self.joints_log2.shape[:2])

    @cached_property
    def sums_log2(self) -> Floats:
        """The numerator of Eq. 3."""
        return np.logaddexp2.accumulate(self.joints_log2, axis=1)

    @cached_property
    def probabilities(self) -> Floats:
        """Rows by states by classes: Eq. 3, before calibration."""
        return normalised(self.sums_log2)

    @cached_property
    def posteriors(self) -> Floats:
        """Rows by states by classes: what the estimator that led to the state says alone."""
        return normalised(self.joints_log2)

    @cached_property
    def leaders(self) -> Ints:
        """The likeliest class and the runner-up. The earlier class wins a tie."""
        return np.argsort(-self.sums_log2, axis=2, kind="stable")[:, :, :2]

    @cached_property
    def leading_probabilities(self) -> Floats:
        return np.take_along_axis(self.probabilities, self.leaders, axis=2)

    @cached_property
    def margin(self) -> Floats:
        """p1 - p2."""
        return -np.diff(self.leading_probabilities)[:, :, 0]

    @cached_property
    def gap_bits(self) -> Floats:
        """log2(p1 / p2)."""
        return -np.diff(np.take_along_axis(self.sums_log2, self.leaders, axis=2))[:, :, 0]

    @cached_property
    def deviation(self) -> Floats:
        """Each class's standard deviation among the estimators' posteriors (Table 12)."""
        shifted = self.posteriors - self.posteriors[:, :1]  # so that agreement gives exactly 0
        count = self.done[:, :, None] + 1
        variance = (shifted**2).cumsum(axis=1) / count - (shifted.cumsum(axis=1) / count) ** 2
        return np.sqrt(np.maximum(variance, 0))

    @cached_property
    def leading_deviations(self) -> Floats:
        return np.take_along_axis(self.deviation, self.leaders, axis=2)

    @cached_property
    def divergence_bits(self) -> Floats:
        """The symmetric Kullback-Leibler distance, averaged over pairs of estimators."""
        logs = self.joints_log2 - np.logaddexp2.reduce(self.joints_log2, axis=2, keepdims=True)
        p = np.exp2(logs)
        p, logs = p - p[:, :1], logs - logs[:, :1]  # differences are all that matter
        count = self.done + 1
        products = (p * logs).cumsum(axis=1).sum(axis=2)
        crossed = (p.cumsum(axis=1) * logs.cumsum(axis=1)).sum(axis=2)
        return (count * products - crossed) / np.maximum(count * (count - 1) / 2, 1)


def step_order(priority: Floats | Ints, spodes: Ints) -> Ints:
    """The row that each step refines, when the least priority goes first and ties go by arrival.

    A row's priority depends on its own history alone. So a step cannot come before the worst
    priority that its row has had so far is the least in the pool, and then it comes at once.
    """
    rows, states = np.nonzero(np.arange(priority.shape[1]) < spodes[:, None])
    worst_so_far = np.maximum.accumulate(priority, axis=1)
    return rows[np.argsort(worst_so_far[rows, states], kind="stable")]
