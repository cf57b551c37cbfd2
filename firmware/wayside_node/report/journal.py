"""Telling what happened: on the console, in the flash log and to the user's callback."""

from wayside_node import VERSION
from wayside_node.board import UNKNOWN_MV
from wayside_node.compat import const
from wayside_node.console.port import Port
from wayside_node.energy.effort import FULL, SHUTDOWN
from wayside_node.energy.ledger import FLASH
from wayside_node.report.totals import Totals
from wayside_node.store import frames
from wayside_node.store.frames import record
from wayside_node.store.log import BATCH_BYTES, Log
from wayside_node.store.quarters import HOUR_S, QUARTER_S
from wayside_node.vehicle import Vehicle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter
    from wayside_node.model import Model
    from wayside_node.report.telling import Teller
    from wayside_node.settings import Settings

# A battery recovers when it rests, so writing starts again only well above the cut-off.
_HYSTERESIS_MV = const(100)
_REPEAT_S = const(600)
_MAX_TEXT = const(200)
_DAY_S = const(86_400)
_BRIEF_S = const(60)  # a node that keeps failing as it starts must not fill the totals


class Journal:
    """It builds every record of the log. When its batch is nearly full it calls `make_room`."""

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        model: "Model",
        meter: "Meter",
        make_room: "Callable[[], bool]",
    ) -> None:
        self.port = Port(board)
        self.send = self.port.send
        self.last_error = ""
        self.writable = False
        self.stage = FULL
        self.totals = Totals(len(model.classes), meter, settings.hold_ms)
        self.add_deaf, self.lose = self.totals.add_deaf, self.totals.lose
        self.doubt = self.totals.doubt
        self.hour_ends_s = HOUR_S  # when a flush is due for that reason
        self.zero_s = 0  # the UTC at which the uptime was 0, once it is known
        # For an uplink, which empties it: the records of the boot and of each fault, by code.
        self.news: dict[str, bytes] | None = {} if settings.uplink else None
        self._listening = True
        self._board = board
        self._settings = settings
        self._model = model
        self._meter = meter
        self._make_room = make_room
        self._teller: Teller | None = None
        self._unwritten_anchor = b""
        self._warned: dict[str, list[int]] = {}
        identity = [board.unique_id, settings.name, "%08x" % model.crc, model.classes]
        self.log = Log(board.storage, settings, identity, self.warn)

    def teller(self) -> "Teller":
        if not self._teller:
            from wayside_node.report import telling

            name = self._settings.name
            self._teller = telling.Teller(self, self._board, name, self._model, self._meter)
        return self._teller

    def booted(self, kernels: str) -> None:
        self.totals.begin(self.log.earlier)
        cause = self._board.reset_cause()
        numbers = (self._meter.uptime_s, self._meter.gauge.supply_mv)
        self._note("boot", record(frames.BOOT, numbers, f"{VERSION} {kernels} {cause}"))
        self.announce(cause, kernels)

    def _note(self, code: str, data: bytes) -> None:
        self.log.add(data)
        if self.news is not None:
            self.news[code] = data

    def announce(self, cause: str, kernels: str) -> None:
        if self._board.on_result or self._board.listened_to():
            self.teller().announce(cause, kernels)

    def warn(self, code: str, text: str) -> None:
        """Report a fault, unless one with its code was lately: the next report counts those."""
        uptime_s = self._meter.uptime_s
        seen = self._warned.setdefault(code, [0, 0])  # when it may be told again, and how many
        seen[1] += 1
        if uptime_s < seen[0]:
            return
        count = seen[1]
        seen[0] = uptime_s + _REPEAT_S
        seen[1] = 0
        text = text[:_MAX_TEXT]
        self.last_error = code + ": " + text
        self._note(code, record(frames.ERROR, (uptime_s, count), code + " " + text))
        fields = (("code", code), ("uptime_s", uptime_s), ("count", count), ("text", text))
        self.send("error", fields)

    def mended(self, code: str) -> None:
        """The fault with this code is over."""
        if self.last_error.startswith(code + ":"):
            self.last_error = ""

    def vehicle(self, vehicle: Vehicle) -> None:
        if self.writable and self.log.batch_bytes > BATCH_BYTES - 256:
            self._make_room()
        self.totals.count(vehicle)
        self.log.add_vehicle(vehicle)
        if self._board.on_result or self._board.listened_to():
            self.teller().vehicle(vehicle)

    def heartbeat(self, early_wakes: int, days_left: int = -1) -> None:
        self.log.add(self.beat(early_wakes, [days_left]))

    def beat(self, early_wakes: int, more: "list[int]") -> bytes:
        """A heartbeat's record. `more` is the days left, and then when an uplink calls next."""
        gauge = self._meter.gauge
        battery = [gauge.supply_mv, gauge.on_usb, gauge.spent_mj]
        health = [self._board.free_heap(), early_wakes, self.port.dropped_lines, self.log.lost]
        when = [self._meter.uptime_s, self.stage]
        return record(frames.HEARTBEAT, when + battery + health + more)

    def heed_supply(self, supply_mv: int) -> None:
        """Decide whether the flash may be written."""
        least_mv = self._settings.cutoff_mv + (0 if self.writable else _HYSTERESIS_MV)
        self.writable = supply_mv == UNKNOWN_MV or supply_mv >= least_mv
        if not self.writable:
            self.warn("supply", f"At {supply_mv} mV the flash is not written. Change the battery.")

    def reach(self, stage: int) -> None:
        """The node is at this stage from now on."""
        self.stage = stage
        self.totals.reach(stage)
        self.totals.hear(self.hears())

    def hear(self, on: bool, ago_ms: int = 0) -> None:
        """The node has been listening, or not, since this long before the meter's last charge."""
        self._listening = on
        self.totals.hear(self.hears(), ago_ms)

    def hears(self) -> bool:
        return self._listening and self.stage != SHUTDOWN

    def quarter_start_s(self) -> int:
        """The uptime at which the clock's present quarter began. It may be negative."""
        return self.totals.end_after(self._meter.uptime_s) - QUARTER_S

    def anchor(self, utc_s: int) -> None:
        """The next flush records that it is now this time. Quarters then follow the clock."""
        uptime_s = self._meter.uptime_s
        self.zero_s = utc_s - uptime_s
        self.totals.align(utc_s)
        numbers = (uptime_s, utc_s // _DAY_S, utc_s % _DAY_S)
        self.log.anchor = self._unwritten_anchor = record(frames.ANCHOR, numbers)

    def flush(self, state: bytes) -> bool:
        """Write everything, with the parts' `state`. False if that could not be done."""
        meter, log = self._meter, self.log
        self.hour_ends_s = self.totals.end_after(meter.uptime_s, HOUR_S)
        self.totals.settle()
        if not self.writable:
            return False
        self._board.feed()
        due, waiting, vehicles = self.totals.records()
        worth_keeping = meter.uptime_s >= _BRIEF_S or vehicles != log.earlier
        state += record(frames.RUN, (log.run, vehicles, worth_keeping)) + log.anchor + waiting
        lost = log.lost
        kept = log.flush(state, self._unwritten_anchor + due)
        if kept:
            self._unwritten_anchor = b""
            if due:
                self.totals.written()
        meter.ledger.charge_cycles(FLASH, meter.cycles["flush"])
        meter.charge(FLASH)
        return kept and lost == log.lost
