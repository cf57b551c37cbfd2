"""The journal's console lines and callbacks. A node with neither never loads this."""

from wayside_node import VERSION
from wayside_node.compat import const
from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.energy.ledger import AWAKE, USER, USES
from wayside_node.vehicle_fields import NAMES, in_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter
    from wayside_node.model import Model
    from wayside_node.report.journal import Journal
    from wayside_node.vehicle import Vehicle

_MAX_CALLBACK_UJ = const(100_000_000)


class Teller:
    def __init__(
        self, journal: "Journal", board: "Board", name: str, model: "Model", meter: "Meter"
    ) -> None:
        self._journal, self._board, self._meter = journal, board, meter
        self._name, self._model = name, model

    def identity(self) -> "list[tuple[str, Any]]":
        return [
            ("name", self._name),
            ("id", self._board.unique_id),
            ("board", self._board.kind),
            ("firmware", VERSION),
            ("model", "%08x" % self._model.crc),
            ("boot", self._journal.log.boot),
        ]

    def announce(self, cause: str, kernels: str) -> None:
        more = [("cause", cause), ("kernels", kernels), ("classes", self._model.classes)]
        self._journal.send("boot", self.identity() + more)

    def vehicle(self, vehicle: "Vehicle") -> None:
        board, journal = self._board, self._journal
        fields = in_words({name: getattr(vehicle, name) for name in NAMES}, self._model.classes)
        if board.listened_to():
            journal.send("vehicle", [(name, fields[name]) for name in NAMES])
        if board.on_result:
            fields["name"] = self._name
            fields["utc_s"] = journal.zero_s + vehicle.uptime_s if journal.zero_s else None
            self.call_back(board.on_result, fields)

    def call_back(self, callback: "Callable[[Any], object]", argument: "Any") -> None:
        """Run a function of the user's, and charge its time and what it says that it spent."""
        self._board.feed()
        self._meter.charge(AWAKE)
        spent_uj = callback(argument)
        self._meter.charge(USER)
        if type(spent_uj) is int and spent_uj > 0:
            self._meter.ledger.charge_uj(USER, min(spent_uj, _MAX_CALLBACK_UJ))

    def vitals(self, early_wakes: int, detections: int, buffered: int) -> "list[tuple[str, Any]]":
        journal, meter = self._journal, self._meter
        gauge = meter.gauge
        return [
            ("uptime_s", meter.uptime_s),
            ("stage", STAGE_NAMES[journal.stage]),
            ("supply_mv", gauge.supply_mv),
            ("usb", int(gauge.on_usb)),
            ("spent_mj", gauge.spent_mj),
            ("elapsed_s", gauge.elapsed_s),
            ("detections", detections),
            ("buffered", buffered),
            ("free_heap", self._board.free_heap()),
            ("early_wakes", early_wakes),
            ("dropped_lines", journal.port.dropped_lines),
            ("lost_records", journal.log.lost),
            ("energy_mj", {name: meter.spent_mj(use) for use, name in enumerate(USES)}),
        ]
