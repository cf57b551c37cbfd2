"""Telling what happened: on the console, in the flash log and to the user's callback."""

from wayside_node import VERSION
from wayside_node.board import UNKNOWN_MV
from wayside_node.compat import const
from wayside_node.console.port import Port
from wayside_node.energy.effort import FULL, STAGE_NAMES
from wayside_node.energy.ledger import AWAKE, FLASH, USER
from wayside_node.report.hour import HOUR_S, OTHER_COUNTS, Hour
from wayside_node.store import frames
from wayside_node.store.frames import record
from wayside_node.store.log import BATCH_BYTES, Log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.effort import Pacing
    from wayside_node.energy.meter import Meter
    from wayside_node.model import Model
    from wayside_node.settings import Settings

# A battery recovers when it rests, so writing starts again only well above the cut-off.
_HYSTERESIS_MV = const(100)
_REPEAT_S = const(600)
_MAX_TEXT = const(200)
_MAX_CALLBACK_UJ = const(100_000_000)
_DAY_S = const(86_400)


class Journal:
    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        model: "Model",
        meter: "Meter",
        pacing: "Pacing",
    ) -> None:
        self.port = Port(board)
        self.send = self.port.send
        self.model_hash = "%08x" % model.crc
        self.last_error = ""
        self.stage = FULL
        self.writable = False
        self.hour = Hour(len(model.classes), 0, FULL)
        self.hour_ends_s = HOUR_S
        self.flush_due_s = 0
        self._board = board
        self._settings = settings
        self._classes = model.classes
        self._meter = meter
        self._pacing = pacing
        self._warned: dict[str, list[int]] = {}
        identity = [board.unique_id, settings.name, self.model_hash, model.classes]
        self.log = Log(board.storage, settings, identity, self.warn)

    def identity(self) -> "list[tuple[str, Any]]":
        return [
            ("name", self._settings.name),
            ("id", self._board.unique_id),
            ("board", self._board.kind),
            ("firmware", VERSION),
            ("model", self.model_hash),
            ("boot", self.log.boot),
        ]

    def booted(self, kernels: str) -> None:
        cause = self._board.reset_cause()
        numbers = (self._meter.uptime_s, self._meter.gauge.supply_mv)
        self.log.add(record(frames.BOOT, numbers, f"{VERSION} {kernels} {cause}"))
        if self._board.listened_to():
            more = [("cause", cause), ("kernels", kernels), ("classes", self._classes)]
            self.send("boot", self.identity() + more)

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
        self.log.add(record(frames.ERROR, (uptime_s, count), code + " " + text))
        fields = (("code", code), ("uptime_s", uptime_s), ("count", count), ("text", text))
        self.send("error", fields)

    def vehicle(
        self,
        arrival: "tuple[int, int, int, int, int, int]",
        convoy: int,
        result: int,
        label: int,
        confidence: int,
        spodes: int,
    ) -> None:
        number, uptime_s, ms, stage, reads, listened_ms = arrival
        self.hour.counts[result - 1 if result else OTHER_COUNTS + label] += 1
        if self.writable and self.log.batch_bytes > BATCH_BYTES - 256:
            self.flush()
        self.log.add_vehicle(
            number, convoy, uptime_s, ms, result, stage,
            label, confidence, spodes, reads, listened_ms,
        )  # fmt: skip
        board = self._board
        callback = board.on_result
        if not (callback or board.listened_to()):
            return
        fields = (
            ("number", number),
            ("convoy", convoy),
            ("uptime_s", uptime_s),
            ("ms", ms),
            ("result", frames.RESULTS[result]),
            ("label", "" if label == frames.NO_LABEL else self._classes[label]),
            ("confidence", confidence),
            ("spodes", spodes),
            ("reads", reads),
            ("listened_ms", listened_ms),
            ("stage", STAGE_NAMES[stage]),
        )
        self.send("vehicle", fields)
        if callback:
            board.feed()
            self._meter.charge(AWAKE)
            spent_uj = callback(dict(fields))
            self._meter.charge(USER)
            if type(spent_uj) is int and spent_uj > 0:
                self._meter.ledger.charge_uj(USER, min(spent_uj, _MAX_CALLBACK_UJ))

    def read_supply(self) -> None:
        """Measure the supply, and decide whether the flash may be written."""
        supply_mv = self._meter.gauge.supply_mv = self._board.supply_mv()
        least_mv = self._settings.cutoff_mv + (0 if self.writable else _HYSTERESIS_MV)
        self.writable = supply_mv == UNKNOWN_MV or supply_mv >= least_mv
        if not self.writable:
            self.warn("supply", f"At {supply_mv} mV the flash is not written. Change the battery.")

    def anchor(self, utc_s: int) -> bool:
        """Record that it is now this many seconds after 1970, and start hours on the hour."""
        uptime_s = self._meter.uptime_s
        self.hour_ends_s = uptime_s + HOUR_S - utc_s % HOUR_S
        return self.flush(record(frames.ANCHOR, (uptime_s, utc_s // _DAY_S, utc_s % _DAY_S)))

    def flush(self, totals: bytes = b"") -> bool:
        """Save everything, and close the hour if it is over. False if that could not be done."""
        meter = self._meter
        meter.charge(AWAKE)
        meter.post()
        self.read_supply()
        uptime_s = meter.uptime_s
        self.flush_due_s = uptime_s + self._settings.flush_s
        hour = self.hour
        if uptime_s >= self.hour_ends_s:
            self.hour_ends_s += ((uptime_s - self.hour_ends_s) // HOUR_S + 1) * HOUR_S
            totals += hour.record(uptime_s, meter.gauge)
            hour = Hour(len(self._classes), uptime_s, self.stage)
        if not self.writable:
            return False
        self._board.feed()
        lost = self.log.lost
        open_hour = hour.record(uptime_s, meter.gauge)
        # An hour that cannot be written stays open, so that its counts are written later.
        kept = self.log.flush(meter.gauge.saved(), self._pacing.saved(), open_hour, totals)
        if kept:
            self.hour = hour
        meter.ledger.charge_cycles(FLASH, meter.cycles["flush"])
        meter.charge(FLASH)
        return kept and lost == self.log.lost
