"""Answering rows that the host supplies, in the same way on every runtime and on a real board."""

from array import array

from wayside_node.compat import const
from wayside_node.energy.ledger import USES, Energy, Ledger
from wayside_node.engine.pool import NO_LIMIT, Pool
from wayside_node.errors import WaysideError
from wayside_node.model import MAX_READING, MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.model import Model

    Send = Callable[[str, dict[str, Any]], Any]

_STEPS_A_LINE = const(48)


class FedPool:
    """Rows are added until `finish`, which sends `order` lines, `answer` lines and one `pool`.

    The ledger is its own and has the standard prices, so that a node's settings change nothing.
    """

    def __init__(
        self,
        model: "Model",
        kernels: "Any",
        scheduler: str,
        size: int,
        steps: int = NO_LIMIT,
        allowance_uj: int = NO_LIMIT,
        stop: str = "none",
    ) -> None:
        self._ledger = Ledger()
        self.pool = Pool(model, self._ledger, size, scheduler, kernels)
        self._order: "list[int]" = []
        self.pool.trace = self._order
        self._steps = steps
        self._allowance_uj = allowance_uj
        self._read: "list[list[int]]" = []
        self._replay = None
        if stop != "none":
            from wayside_node.service.replay import Replay

            self._replay = Replay(model, self._ledger, stop)

    def add(self, readings: "array[int]") -> None:
        if self.pool.count == self.pool.capacity:
            raise WaysideError("the pool is full. Send `rows run`.")
        if self._replay:
            self._read.append(self._replay.sense(readings))
        self.pool.admit(readings)

    def finish(self, send: "Send") -> None:
        pool = self.pool
        allowance = None
        if self._allowance_uj < NO_LIMIT:
            allowance = Energy()
            allowance.set_uj(self._allowance_uj)
            if allowance.take(pool.nb_nj, pool.count) < pool.count:
                raise WaysideError(
                    f"an allowance of {self._allowance_uj} uJ does not pay for naive Bayes on "
                    f"{pool.count} rows. Allow {pool.nb_nj // 1000 + 1} uJ a row or more."
                )
        left = self._steps
        while pool.refine(min(left, _STEPS_A_LINE), allowance):
            send("order", {"slots": self._order})
            left -= len(self._order)
            pool.trace = self._order = []
        for slot in range(pool.count):
            answer: "dict[str, Any]" = {
                "label": pool.label(slot),
                "spodes": pool.spodes(slot),
                "reads": pool.model.attribute_count,
                "p": list(pool.probabilities(slot)),
                "costs": list(pool.costs(slot)),
            }
            if self._replay:
                answer["read"] = self._read[slot]
                answer["reads"] = len(self._read[slot])
            send("answer", answer)
        counted = {}
        for use, energy in zip(USES, self._ledger.counted):
            if energy.joules or energy.nanojoules:
                counted[use] = [energy.joules, energy.nanojoules]
                energy.set_uj(0)
        send(
            "pool",
            {"counted": counted, "kernels": pool.kernels.NAME, "paged": pool.model.paged},
        )
        pool.clear()
        self._read = []


def answer_stream(fed: FedPool, stream: "Any", send: "Send") -> None:
    """Answer every row of a stream of 32-bit readings, a pool at a time."""
    readings = array("i", [0] * fed.pool.model.attribute_count)
    while stream.readinto(readings):
        fed.add(readings)
        if fed.pool.count == fed.pool.capacity:
            fed.finish(send)
    if fed.pool.count:
        fed.finish(send)


class Feeder:
    """The console's `rows` command. `words` is what follows that word:

    begin SCHEDULER SIZE STEPS ALLOWANCE_UJ STOP
    add READING...   (`?` for a missing one; a long row may take several lines)
    run
    """

    def __init__(self, model: "Model", kernels: "Any") -> None:
        self._model = model
        self._kernels = kernels
        self._fed: "FedPool | None" = None
        self._row = array("i")

    def command(self, words: "list[str]", send: "Send") -> None:
        """Raises WaysideError for a line that it cannot follow."""
        verb = words[0] if words else ""
        if verb == "begin" and len(words) == 6:
            size, steps, allowance_uj = (_number(word, 0, NO_LIMIT) for word in words[2:5])
            self._fed = None  # so that two never share the heap
            self._row = array("i")
            self._fed = FedPool(
                self._model, self._kernels, words[1], size, steps, allowance_uj, words[5]
            )
        elif verb == "add" and self._fed:
            for word in words[1:]:
                self._row.append(MISSING if word == "?" else _number(word, -MAX_READING))
                if len(self._row) == self._model.attribute_count:
                    row, self._row = self._row, array("i")
                    self._fed.add(row)
        elif verb == "run" and self._fed and not self._row:
            self._fed.finish(send)
        else:
            raise WaysideError(
                "send `rows begin SCHEDULER SIZE STEPS ALLOWANCE_UJ STOP`, then `rows add` with "
                f"{self._model.attribute_count} readings a row, then `rows run`."
            )


def _number(word: str, least: int, most: int = MAX_READING) -> int:
    try:
        if least <= int(word) <= most:
            return int(word)
    except ValueError:
        pass
    raise WaysideError(f"{repr(word)} is not a whole number from {least} to {most}.")
