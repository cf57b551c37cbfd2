"""The stand-alone classifier: values in the training table's units go in, and a class comes out.

    predictor = Predictor("model.wsm")
    predictor.predict({"length_m": 4.2, "axles": 2, "colour": None})

It needs `model` and `engine`, and nothing else of the node.
"""

from array import array
from math import ceil

from wayside_node.compat import ticks_since
from wayside_node.engine.pool import DEFAULT, NO_LIMIT, Pool, microseconds
from wayside_node.engine.selftest import choose_kernels
from wayside_node.engine.workspace import CERTAIN
from wayside_node.errors import WaysideError
from wayside_node.model import MAX_READING, MISSING, Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.ledger import Ledger

_NAN = float("nan")
# Doubles only where floats are doubles: a Pico widens NaN to infinity.
_FLOATS = "d" if float("1.000000001") > 1 else "f"


def scale(values: "Any", factors: "Any", readings: "array[int]", count: int) -> None:
    """Values times their factors, to the nearest reading. Halves go down, as in training."""
    for at in range(count):
        if values[at] != values[at]:
            readings[at] = MISSING
        else:
            value = max(-MISSING, min(values[at] * factors[at] - 0.500001, MISSING))
            readings[at] = max(-MAX_READING, min(ceil(value), MAX_READING))


def labeller(pool: Pool) -> "Any":
    """A function from readings to naive Bayes's label, which works in `pool`'s first slot."""

    def label(readings: "array[int]") -> int:
        pool.clear()
        return pool.nb_label(pool.admit(readings))

    return label


def _time_steps(pool: Pool) -> None:
    """Set an empty pool's `step_us`, from its model's own examples."""
    times_us = []
    for readings, _, _ in pool.model.golden_vectors():
        pool.admit(readings)
        started_us = microseconds()
        if steps := pool.refine():
            times_us.append(ticks_since(microseconds(), started_us) // steps + 1)
        pool.clear()
    if times_us:
        pool.step_us = min(times_us)  # the others may have waited for the garbage collector


class Predictor:
    """The model in the file at `path`. `classes` lists its classes.

    `label(readings)` gives naive Bayes's class index, and allocates nothing. With a `capacity`,
    `pool` is a `Pool` of that many rows, which share steps by `scheduler` and charge `ledger`.
    """

    def __init__(
        self,
        path: "Any",
        capacity: int = 0,
        scheduler: str = "",
        ledger: "Ledger | None" = None,
    ) -> None:
        model = Model(None, str(path))
        kernels = choose_kernels(model)
        self._lone = Pool(model, None, 1, "fcfs", kernels)
        _time_steps(self._lone)
        self.pool = None
        if capacity:
            self.pool = Pool(model, ledger, capacity, scheduler or DEFAULT, kernels)
            if not ledger:
                _time_steps(self.pool)

        self._scale, make_label = scale, labeller
        if kernels.NAME == "thumb":
            from wayside_node.engine import predict_thumb

            self._scale, make_label = predict_thumb.scale, predict_thumb.labeller
        self.label = make_label(self._lone)
        self.classes = model.classes
        self._names = model.attribute_names()
        self._levels: Any = {}
        if any(model.nominal):
            from wayside_node.model.nominal import levels_of

            self._levels = levels_of(model)
        self._kept = model.section(b"KEPT") or b""
        self._factors = array(_FLOATS, [10.0**power for power in model.scales])
        self._values = self._factors[:]
        self._readings = array("i", [0] * model.attribute_count)
        if not model.paged:
            model.close()

    def attribute_names(self) -> "list[str]":
        """In the order of a sequence of values."""
        return self._names

    def readings(self, values: "Any") -> "array[int]":
        """The integers that `label` and a pool take, from a dictionary or a sequence.

        None and NaN are missing, and so is a nominal value that training never saw.
        """
        return self._read(values)[:]

    # On a board, a function with many variables is slow to call, so these have few.
    def _read(self, values: "Any") -> "array[int]":
        floats = self._values
        if type(values) is not list or len(values) != len(floats) or self._levels:
            values = self._ordered(values)
        self._store(values, floats)
        self._scale(floats, self._factors, self._readings, len(floats))
        return self._readings

    def _store(self, values: "list[Any]", floats: "array[float]") -> None:
        at = 0
        try:
            for value in values:
                floats[at] = value
                at += 1
        except (TypeError, OverflowError):
            if values[at] is not None:
                raise self._wrong(self.attribute_names()[at] + " is not a number")
            self._store([_NAN if value is None else value for value in values], floats)

    def _ordered(self, values: "Any") -> "list[Any]":
        """A new list in the model's order, with nominal values as their indices."""
        row = []
        kept = self._kept
        if hasattr(values, "keys"):
            for name in self.attribute_names():
                if name not in values:
                    raise self._wrong("there is no " + name)
                row.append(values[name])
            if len(values) > len(kept or row):
                raise self._wrong("there are other names")
        elif not isinstance(values, (str, bytes)):
            try:
                row = list(values)
            except TypeError:
                pass
            if len(row) == len(kept):
                row = [value for value, wanted in zip(row, kept) if wanted]
        if len(row) != len(self._values):
            raise self._wrong("wrong length or type")
        for at, levels in self._levels.items():
            index = levels.index(row[at])
            row[at] = _NAN if index == MISSING else index
        return row

    def _wrong(self, why: str) -> WaysideError:
        return WaysideError(
            f"{why}. Pass a dictionary or a list of {len(self._values)} values, with None for "
            f"a missing one: {', '.join(self.attribute_names())}."
        )

    def _answer(self, values: "Any", steps: int, within_us: int) -> int:
        started_us = microseconds()
        pool = self._lone
        pool.clear()
        pool.admit(self._read(values))
        if within_us < NO_LIMIT:
            within_us = int(within_us) - ticks_since(microseconds(), started_us)
        if steps > 0:
            pool.refine(int(min(steps, NO_LIMIT)), None, within_us)
        return pool.answer(0)

    def predict(self, values: "Any", steps: int = NO_LIMIT, within_us: int = NO_LIMIT) -> str:
        """The likeliest class, after naive Bayes and the SPODEs that fit the budget."""
        return self.classes[self._answer(values, steps, within_us)]

    def probabilities(
        self, values: "Any", steps: int = NO_LIMIT, within_us: int = NO_LIMIT
    ) -> "list[float]":
        """The probability of each of `classes`, likewise."""
        self._answer(values, steps, within_us)
        return [share / CERTAIN for share in self._lone.shares]
