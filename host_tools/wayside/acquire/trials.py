"""Running the firmware's own sensing over rows, to see what it reads and what that costs."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayside.acquire.cover import Array
from wayside.modelfile import Classifier
from wayside_node.energy.ledger import DECIDE, Energy, Ledger
from wayside_node.sensing.costs import load_costs
from wayside_node.service.replay import Replay


def as_mask(orders: Sequence[Sequence[int]], attributes: int) -> Array:
    """Rows by attributes, true where the row's order has the attribute."""
    read = np.zeros((len(orders), attributes), bool)
    for row, order in zip(read, orders, strict=True):
        row[list(order)] = True
    return read


@dataclass(frozen=True, eq=False)
class Trial:
    read: Array
    """Rows by attributes, true where it was read."""
    deciding_uj: float = 0.0
    """The mean that a node's ledger counts for choosing reads and testing the stop rule."""


def on_node(
    classifier: Classifier, readings: Array, stop: str, costs: dict[str, Any] | None = None
) -> Trial:
    """`costs` is a node's table of them, to use in place of the model's own."""
    model = classifier.model
    ledger = Ledger(load_costs(model, costs).awake_uw)
    replay = Replay(model, ledger, stop, costs)
    orders = [replay.sense(array("i", row)) for row in readings.tolist()]
    deciding = ledger.spent(Energy(), DECIDE)
    deciding_uj = (deciding.joules * 1e6 + deciding.nanojoules / 1e3) / len(readings)
    return Trial(as_mask(orders, model.attribute_count), deciding_uj)


def sample(count: int, most: int, seed: int = 0) -> Array:
    """The indices of at most `most` of `count` rows, in their order."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))
