"""The node's own sensing, run on rows that are already complete: for `classify` and `parity`."""

from array import array

from wayside_node.board import Board
from wayside_node.energy.effort import STOP_RULES, UNLIMITED, Effort
from wayside_node.errors import WaysideError
from wayside_node.sensing.table import TableSource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model


class _Unlimited:
    """The few settings that sensing takes. Checking real ones would load more code."""

    listen_ms = sensor_uj = steps = allowance_uj = UNLIMITED

    def __init__(self, stop: str, sensing: "dict[str, Any]") -> None:
        self.stop = stop
        self.sensing = sensing


class Replay(Board):
    """A board whose sensors give a row's readings at once. `stop` is none, exact or margin."""

    def __init__(
        self, model: "Model", ledger: "Ledger", stop: str, costs: "dict[str, Any] | None" = None
    ) -> None:
        if stop not in STOP_RULES:
            raise WaysideError(f"There is no stop rule {repr(stop)}. Use none, exact or margin.")
        settings: "Any" = _Unlimited(stop, costs or {})
        self._name = model.name
        self.effort = Effort(settings)
        self._source = TableSource(self, model, ledger, settings, self._refuse)
        self._row = array("i", [0] * model.attribute_count)
        self._order: "list[int]" = []

    def _refuse(self, code: str, text: str) -> None:
        raise WaysideError(
            f"{self._name}: has no thresholds for a margin stop between attributes. "
            "Use the exact stop, or train the model again from a table."
        )

    def sense(self, readings: "array[int]") -> "list[int]":
        """Sets what the node would not read to MISSING. Returns what it read, in order."""
        for attribute in range(len(self._row)):
            self._row[attribute] = readings[attribute]
        self._order = []
        self._source.sense(readings, self.effort)
        return self._order

    def wait(self, duration_ms: int) -> None:
        pass

    def read(self, sensor: str, attribute: int) -> int:
        self._order.append(attribute)
        return self._row[attribute]
