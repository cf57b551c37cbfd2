"""Comparing methods over many tables, after Demsar (2006). Lower scores are better."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from wayside.dataset import Floats

LEVEL = 0.05
_TIE_DECIMALS = 10  # sums taken in another order must still tie


def mean_ranks(scores: Floats) -> Floats:
    """The rank of each method (second axis) averaged over tables (first axis). Ties share."""
    return stats.rankdata(scores.round(_TIE_DECIMALS), axis=1).mean(axis=0)


@dataclass(frozen=True)
class Record:
    wins: int
    losses: int
    ties: int

    @classmethod
    def of(cls, scores: Floats, rival: Floats) -> "Record":
        lead = rival.round(_TIE_DECIMALS) - scores.round(_TIE_DECIMALS)
        return cls(int((lead > 0).sum()), int((lead < 0).sum()), int((lead == 0).sum()))

    @property
    def p(self) -> float:
        """The one-tailed sign test: the chance of so many wins from a fair coin."""
        return float(stats.binom.sf(self.wins - 1, self.wins + self.losses, 0.5))

    def __str__(self) -> str:
        return f"{self.wins}/{self.losses}/{self.ties}{'*' if self.p < LEVEL else ''}"


@dataclass(frozen=True)
class Friedman:
    """The Friedman test in Iman and Davenport's form, and the Nemenyi test that follows it."""

    f: float
    """Infinite if every table ranks the methods alike."""
    critical_f: float
    p: float
    critical_difference: float
    """Mean ranks that lie at least this far apart differ significantly."""

    @classmethod
    def of(cls, ranks: Floats, tables: int) -> "Friedman":
        k = len(ranks)
        chi2 = 12 * tables / (k * (k + 1)) * max(float(ranks @ ranks) - k * (k + 1) ** 2 / 4, 0)
        rest = tables * (k - 1) - chi2
        f = (tables - 1) * chi2 / rest if rest > 1e-9 else np.inf
        distribution = stats.f(k - 1, (k - 1) * (tables - 1))
        q = stats.studentized_range.ppf(1 - LEVEL, k, np.inf) / np.sqrt(2)
        return cls(
            f,
            float(distribution.ppf(1 - LEVEL)),
            float(distribution.sf(f)),
            float(q * np.sqrt(k * (k + 1) / (6 * tables))),
        )

    def __str__(self) -> str:
        if self.p >= LEVEL:
            return (
                f"Friedman F = {self.f:.2f}, below the critical {self.critical_f:.2f}: "
                "no significant difference."
            )
        return (
            f"Friedman F = {self.f:.2f}, above the critical {self.critical_f:.2f}. Mean ranks "
            f"{self.critical_difference:.2f} apart differ significantly (Nemenyi)."
        )
