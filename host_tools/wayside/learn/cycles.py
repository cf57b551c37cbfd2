"""Choosing attributes and bins so that naive Bayes's label fits a budget of cycles."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.learn.attributes import Column
from wayside_node.engine.workspace import term_count
from wayside_node.model import Model, entry_bytes

# The kernel `admit` on the emulated Pico, without the call. A test holds them to it.
_START = 110
_ATTRIBUTE = 16
_EDGE = 6
_CLASS = 10
_PASS = 25
_FOUR_TERMS = 21

_BIN_LIMITS = (3, 5, 8, 12)
_KEPT_A_ROUND = 0.6  # the ranking is only an estimate, so it is made again as attributes go


class Fitted(Protocol):
    def least_missed_first(self, prices: Floats) -> list[tuple[int, float]]: ...

    def held_out_loss(self) -> float: ...


def _attribute_cycles(bins: int, numeric: bool) -> int:
    """For a missing value, which is compared with every edge."""
    return _ATTRIBUTE + _EDGE * (bins + (1 if numeric else 2))


def label_cycles(
    bins: Sequence[tuple[int, bool]], classes: int, entry_bits: int, lane_runs: int = 1
) -> int:
    """The most that a row takes. `bins` has each attribute's, and whether it is numeric."""
    cycles = _START + sum(_attribute_cycles(*attribute) for attribute in bins)
    passes = classes if entry_bits == 8 else entry_bytes(classes, entry_bits) // 4
    each = _PASS * (lane_runs + 1) + _FOUR_TERMS * (len(bins) // 4 + 1)
    return cycles + _CLASS * classes + passes * each


def most_cycles(model: Model) -> int:
    """`label_cycles` of a finished model."""
    bins = [(count, not nominal) for count, nominal in zip(model.bins, model.nominal, strict=True)]
    lane_runs = -(-term_count(model) // model.lane_terms) if model.entry_bits == 16 else 1
    return label_cycles(bins, model.class_count, model.entry_bits, lane_runs)


def within_cycles(
    columns: Sequence[Column],
    max_cycles: int,
    classes: int,
    entry_bits: int,
    fit: Callable[[Sequence[Column]], Fitted],
) -> list[Column]:
    """The attributes that are most missed, at whichever fineness of bins then does best."""

    def cycles(some: Sequence[Column]) -> int:
        return label_cycles([(c.bins, c.numeric) for c in some], classes, entry_bits)

    if cycles(columns) <= max_cycles:
        return list(columns)
    trials = []
    for limit in _BIN_LIMITS:
        kept = [column.limited(limit) if column.numeric else column for column in columns]
        kept = [column for column in kept if cycles([column]) <= max_cycles]
        while cycles(kept) > max_cycles and kept:
            prices = np.array([_attribute_cycles(c.bins, c.numeric) for c in kept], np.float64)
            left = dict(enumerate(kept))
            for attribute, _ in fit(kept).least_missed_first(prices):
                del left[attribute]
                if len(left) <= _KEPT_A_ROUND * len(kept):
                    break
                if cycles(list(left.values())) <= max_cycles:
                    break
            kept = list(left.values())
        if kept:
            trials.append((fit(kept).held_out_loss(), kept))
    if not trials:
        least = min(cycles([c.limited(_BIN_LIMITS[0]) if c.numeric else c]) for c in columns)
        raise WaysideError(
            f"--max-cycles {max_cycles}: a model of one attribute takes {least}. Allow more."
        )
    return min(trials, key=lambda trial: trial[0])[1]
