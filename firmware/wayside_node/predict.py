"""The stand-alone classifier: values in the training table's units go in, and a class comes out.

    predictor = Predictor("model.wsm")
    predictor.predict({"length_m": 4.2, "axles": 2, "colour": None})

It needs `model` and `engine`, and nothing else of the node.
"""

import sys
from array import array
from math import ceil

try:
    from wayside_node.errors import WaysideError
except ImportError:  # an export comes without it
    WaysideError = ValueError  # type: ignore[assignment, misc]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.ledger import Ledger
    from wayside_node.engine.pool import Pool

const = int  # MicroPython's compiler folds `const` by its name

_COUNT = const(1)
_QUEUED = const(2)
_RECORDS = const(23)
_MAX_SPODES = const(255)
_MAX_READING = const(0x1FFFFFFF)
_MISSING = const(0x3FFFFFFF)
_TICKS_MASK = const(0x3FFFFFFF)
_NO_LIMIT = const(0x3FFFFFFF)
_NAN = float("nan")
# A board unloads these again, unless the program had them before.
_LOADING = ("model", "engine.pool", "engine.workspace", "engine.schedulers")


def scale(values: "Any", factors: "Any", readings: "array[int]", count: int) -> None:
    """Values times their factors, to the nearest reading. Halves go down, as in training."""
    for at in range(count):
        value = values[at] * factors[at] - 0.500001
        if value != value:
            readings[at] = _MISSING
        else:
            readings[at] = ceil(max(-_MAX_READING, min(value, _MAX_READING)))


def _labeller(pool: "Pool") -> "Any":
    def label(readings: "array[int]") -> int:
        pool.clear()
        return pool.nb_label(pool.admit(readings))

    return label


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
        spare = [name for name in _LOADING if "wayside_node." + name not in sys.modules]
        from wayside_node.engine.pool import DEFAULT, MICROPYTHON, Pool, microseconds
        from wayside_node.engine.workspace import gives_golden_answers
        from wayside_node.model import Model

        model = Model(None, str(path))
        for name in ("thumb", "viper", "plain") if MICROPYTHON else ("plain",):
            try:
                kernels = __import__("wayside_node.engine." + name, None, None, ("NAME",))
            except (ImportError, SyntaxError, ValueError):  # not there, or not for this processor
                continue
            lone = Pool(model, None, 1, "fcfs", kernels)
            if gives_golden_answers(lone, microseconds):
                break
        else:
            raise WaysideError(
                f"{path}: fails its self-test. Export it with this board's --arch, or train again."
            )
        self.pool = None
        if capacity:
            self.pool = Pool(model, ledger, capacity, scheduler or DEFAULT, kernels)
            if not ledger:
                gives_golden_answers(self.pool, microseconds)  # to time its scheduler

        self.classes = model.classes
        self._names: Any = "\0".join(model.attribute_names())
        self._levels: Any = [pair for pair in enumerate(model.levels()) if pair[1] is not None]
        self._kept = model.section(b"KEPT") or b""
        assembly = kernels.NAME == "thumb"
        self._scale = kernels.scale if assembly else scale
        self._factors = array("f" if assembly else "d", [10.0**power for power in model.scales])
        self._values = self._factors[:]
        self._readings = array("i", [0] * model.attribute_count)
        self.label: Any = assembly and kernels.labeller(lone.work, model.tables)
        self.label = self.label or _labeller(lone)

        # One row needs no scheduler, so only the pool's buffers are kept, and not its code.
        self._kernels, self._work, self._tables = kernels, lone.work, model.tables
        self._buffers, self._shares = lone.buffers, lone.shares
        self._clock, self._step_us = microseconds, lone.step_us
        self._page_in = model.page_in if model.paged else None
        if not model.paged:
            model.close()
        for name in spare if MICROPYTHON else ():
            package, _, module = ("wayside_node." + name).rpartition(".")
            del sys.modules["wayside_node." + name]
            delattr(sys.modules[package], module)

    def attribute_names(self) -> "list[str]":
        """In the order of a sequence of values."""
        if isinstance(self._names, str):  # which takes a fifth of the heap, until they are wanted
            self._names = self._names.split("\0")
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
        for at, levels in self._levels:
            value = row[at]
            text = str(int(value) if isinstance(value, float) and value % 1 == 0 else value)
            row[at] = levels.index(text) if value is not None and text in levels else _NAN
        return row

    def _wrong(self, why: str) -> WaysideError:
        return WaysideError(
            f"{why}. Pass a dictionary or a list of {len(self._values)} values, with None for "
            f"a missing one: {', '.join(self.attribute_names())}."
        )

    def _answer(self, values: "Any", steps: int, within_us: int) -> int:
        started_us = self._clock()
        self._admit(self._read(values))
        while steps > 0:
            steps = self._run(steps, within_us - ((self._clock() - started_us) & _TICKS_MASK))
        return self._kernels.answer(self._buffers[0], 0, self._shares)

    def _admit(self, readings: "array[int]") -> None:
        self._work[_COUNT] = self._work[_QUEUED] = 0
        work, tables = self._buffers
        self._kernels.admit(work, tables, readings)

    def _run(self, steps: int, left_us: int) -> int:
        """Take some of `steps`. Returns how many are left, or 0 if no more can be taken."""
        batch = int(min(steps, left_us // self._step_us, _MAX_SPODES))
        if batch <= 0:
            return 0
        work, tables = self._buffers
        if self._page_in:
            self._kernels.run(work, tables, 0)  # which finds the next row
            self._page_in(self._work[self._work[_RECORDS]])
            batch = 1
        return steps - batch if self._kernels.run(work, tables, batch) == batch else 0

    def predict(self, values: "Any", steps: int = _NO_LIMIT, within_us: int = _NO_LIMIT) -> str:
        """The likeliest class, after naive Bayes and the SPODEs that fit the budget."""
        return self.classes[self._answer(values, steps, within_us)]

    def probabilities(
        self, values: "Any", steps: int = _NO_LIMIT, within_us: int = _NO_LIMIT
    ) -> "list[float]":
        """The probability of each of `classes`, likewise."""
        self._answer(values, steps, within_us)
        return [share / 16384 for share in self._shares]
