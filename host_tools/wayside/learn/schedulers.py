"""Each scheduler's rule in float64, as a priority for every state of every row. Least is first.

Where we depart from Hui, Yang and Webb's paper:

- Its Eq. 3 adds joint probabilities, Table 2 averages normalised ones, and Table 1 mixes the two.
  Answers follow Eq. 3. Only deviations and the Kullback-Leibler distance use normalised ones.
- "Variance" is a sum of squares in its examples, and the root of a mean in Table 12. We follow
  Table 12, and test the examples as sums.
- Appendix A shows 0.03 and 0.12 as means over three classes, but they are sums. Table 15 divides
  by pairs times classes, and we by pairs. Neither changes the order.
- Round robin skips a vehicle with no SPODE left, on which it would stall.
- Ties go by arrival and not at random, so that runs repeat. Test folds are shuffled.
- Hybrid ranks by the overlap of two Gaussians. The node's ratio needs no `erf`, and gives the same
  order for equal deviations. The overlap is `hybrid-overlap`, in floats only.
- Unequal curves cross twice, so the overlap is split at the crossing between the means. With none
  there, it is split at the mean that gives the smaller area.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside.learn.anytime import Histories, step_order
from wayside.learn.ensemble import Ensemble
from wayside.learn.reference import calibrated, log_joints

Rule = Callable[[Histories], Floats]
"""Gives rows by states. A state's priority must not look at later states, which are yet to run."""


def _fcfs(h: Histories) -> Floats:
    return np.zeros(h.done.shape)


def _rr(h: Histories) -> Floats:
    return h.done.astype(np.float64)


def _mmif(h: Histories) -> Floats:
    return h.margin


def _controversial_first(h: Histories, controversy: Floats) -> Floats:
    """Controversy takes two opinions, so every row first gets one SPODE, in order."""
    return np.where(h.done == 0, -np.inf, -controversy)


def _vrpcl(h: Histories) -> Floats:
    return _controversial_first(h, h.leading_deviations[:, :, 0])


def _vaoacl(h: Histories) -> Floats:
    return _controversial_first(h, h.deviation.mean(axis=2))


def _skld(h: Histories) -> Floats:
    return _controversial_first(h, h.divergence_bits)


def _separation_then_margin(h: Histories, separation: Floats) -> Floats:
    """Every row first gets one SPODE. In that round, and in any tie, the least margin leads."""
    keys = h.margin.ravel(), np.where(h.done == 0, -np.inf, separation).ravel()
    rank = np.empty(h.done.size)
    rank[np.lexsort(keys)] = np.arange(h.done.size)
    return rank.reshape(h.done.shape)


def _hybrid(h: Histories) -> Floats:
    """The node's rule, which orders rows as the overlap does when the two deviations are equal."""
    spread = h.leading_deviations.sum(axis=2)
    separation = np.divide(h.margin, spread, out=np.full(spread.shape, np.inf), where=spread > 0)
    return _separation_then_margin(h, separation)


def _hybrid_overlap(h: Histories) -> Floats:
    """The paper's rule."""
    return _separation_then_margin(h, -log_overlap(h.margin, h.leading_deviations))


def log_overlap(margin: Floats, deviations: Floats) -> Floats:
    """The natural log of the area shared by two Gaussians whose means are `margin` apart.

    The area is split where the curves cross between the means. If they do not cross there, it is
    split at the mean that lies nearer to a crossing. A curve with no width overlaps nothing.
    """
    from scipy.special import log_ndtr

    flat = deviations.min(axis=-1) == 0
    first, second = np.moveaxis(np.where(flat[..., None], 1.0, deviations), -1, 0)
    log_ratio = np.log(first) - np.log(second)
    root = np.sqrt(margin**2 + 2 * (first**2 - second**2) * log_ratio)
    # The crossing's distance from the lower mean, in a form that holds for equal deviations.
    above = second * (margin**2 + 2 * first**2 * log_ratio)
    below = margin * second + first * root
    split = np.clip(np.divide(above, below, out=np.zeros_like(below), where=below > 0), 0, margin)
    area = np.logaddexp(log_ndtr((split - margin) / first), log_ndtr(-split / second))
    return np.where(flat, -np.inf, area)


def _doubt(h: Histories) -> Floats:
    """A gap counts for more with each estimator that has shown it."""
    return h.gap_bits * (h.done + 1)


def _random(h: Histories) -> Floats:
    """Waits that have no memory make each step an even draw among the rows with a SPODE left."""
    seed = zlib.crc32(h.leaders.astype("<u2").tobytes())  # repeatable, yet each pool's own
    return np.random.default_rng(seed).exponential(size=h.done.shape).cumsum(axis=1)


RULES: dict[str, Rule] = {
    "fcfs": _fcfs,
    "rr": _rr,
    "mmif": _mmif,
    "vrpcl": _vrpcl,
    "vaoacl": _vaoacl,
    "skld": _skld,
    "hybrid": _hybrid,
    "hybrid-overlap": _hybrid_overlap,
    "doubt": _doubt,
    "random": _random,
}


def name_of(scheduler: str | Rule) -> str:
    if isinstance(scheduler, str):
        return scheduler
    return getattr(scheduler, "__name__", type(scheduler).__name__)


def priorities(histories: Histories, scheduler: str | Rule) -> Floats:
    """Rows by states, from a rule's name or from a function."""
    if not callable(scheduler):
        if scheduler not in RULES:
            hint = suggest(str(scheduler), RULES)
            raise WaysideError(f"There is no scheduler {scheduler!r}. {hint}")
        return RULES[scheduler](histories)
    given, shape = np.asarray(scheduler(histories)), histories.done.shape
    if given.shape != shape or given.dtype.kind not in "biuf":
        raise WaysideError(
            f"The scheduler {name_of(scheduler)!r} gave {given.dtype} of shape {given.shape}. "
            f"Return a number for each row and state, of shape {shape}, as `margin` is."
        )
    if np.isnan(given[histories.done < histories.spodes[:, None]]).any():
        raise WaysideError(
            f"The scheduler {name_of(scheduler)!r} gave NaN. Return inf for a row that goes last."
        )
    return given


def schedule(histories: Histories, scheduler: str | Rule) -> Ints:
    """The row that each step refines, until every SPODE has run."""
    return step_order(priorities(histories, scheduler), histories.spodes)


@dataclass(frozen=True, eq=False)
class RefinedPool:
    order: Ints
    """The row that each step refined."""
    spodes: Ints
    probabilities: Floats


def refine_pool(
    ensemble: Ensemble, x: Floats, scheduler: str | Rule, steps: int | None = None
) -> RefinedPool:
    """Give the rows of `x` NB, and then `steps` SPODEs between them (by default, all)."""
    histories = Histories.of(log_joints(ensemble, x))
    order = schedule(histories, scheduler)[:steps]
    spodes = np.bincount(order, minlength=len(x))
    sums_log2 = histories.sums_log2[np.arange(len(x)), spodes]
    return RefinedPool(order, spodes, calibrated(ensemble, sums_log2, spodes))
