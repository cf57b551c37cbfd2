"""What more steps would buy: a model's accuracy on held-out rows, and its section CURV."""

import struct
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wayside.errors import WaysideError
from wayside_node.model import Model

TAG = b"CURV"
MOST_POINTS = 12

_VERSION = 1
_HEAD = struct.Struct("<BBI")  # version, pool, held-out rows
_POINT = struct.Struct("<HH")  # steps a vehicle in 16ths, accuracy in 10,000ths

MOST_BYTES = _HEAD.size + MOST_POINTS * _POINT.size


@dataclass(frozen=True)
class Curve:
    """Measured with the scheduler `doubt`, by models trained without the rows that they answer."""

    steps: tuple[float, ...]
    """SPODE steps a vehicle, shared within a pool. The first is 0, and the last runs them all."""
    accuracy: tuple[float, ...]
    pool: int
    rows: int

    def accuracy_at(self, steps: float) -> float:
        """The accuracy to expect from an allowance of so many steps a vehicle."""
        return float(np.interp(steps, self.steps, self.accuracy))

    def pack(self) -> bytes:
        points = zip(self.steps, self.accuracy, strict=True)
        return _HEAD.pack(_VERSION, self.pool, self.rows) + b"".join(
            _POINT.pack(round(steps * 16), round(accuracy * 10_000)) for steps, accuracy in points
        )


def read_curve(model: Model) -> Curve | None:
    """The curve that a model file holds, if any."""
    section = model.section(TAG)
    if section is None:
        return None
    if section and section[0] > _VERSION:
        raise WaysideError(
            f"{model.name}: its accuracy curve has version {section[0]}, and this Wayside reads "
            f"up to {_VERSION}. Upgrade Wayside."
        )
    count, spare = divmod(len(section) - _HEAD.size, _POINT.size)
    if count < 1 or spare:
        raise model.damaged("section CURV")
    _, pool, rows = _HEAD.unpack_from(section)
    steps, accuracy = zip(*_POINT.iter_unpack(section[_HEAD.size :]), strict=True)
    if max(accuracy) > 10_000 or any(a >= b for a, b in pairwise(steps)):
        raise model.damaged("section CURV")
    return Curve(tuple(s / 16 for s in steps), tuple(a / 10_000 for a in accuracy), pool, rows)
