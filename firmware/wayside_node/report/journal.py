"""Telling what happened: on the console, in the flash log and to the user's callback."""

from wayside_node import VERSION
from wayside_node.board import UNKNOWN_MV
from wayside_node.compat import const
from wayside_node.console.port import Port
from wayside_node.energy.effort import FULL, STAGE_NAMES
from wayside_node.energy.ledger import AWAKE, FLASH, USER, USES
from wayside_node.report.hour import HOUR_S, Hour
from wayside_node.store import frames
from wayside_node.store.frames import record
from wayside_node.store.log import BATCH_BYTES, Log
from wayside_node.vehicle import Vehicle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter
    from wayside_node.model import Model
    from wayside_node.settings import Settings

# A battery recovers when it rests, so writing starts again only well above the cut-off.
_HYSTERESIS_MV = const(100)
_REPEAT_S = const(600)
_MAX_TEXT = const(200)
_MAX_CALLBACK_UJ = const(100_000_000)
_DAY_S = const(86_400)
# A vehicle is told at most this long after it passed, besides the wait for its convoy.
_LATE_S = const(120)
# Hours that wait to be written are joined beyond this many, though not a deaf one to a watched one
# until there are twice as many.
_MOST_CLOSED = const(3)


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
        self.model_hash = "%08x" % model.crc
        self.last_error = ""
        self.writable = False
        self.stage = FULL
        self.hour = Hour(len(model.classes), 0, FULL)
        # Hours that are over and not yet among the totals: a vehicle of theirs may still come.
        self.closed: list[Hour] = []
        self.hour_ends_s = HOUR_S  # when a flush is due for that reason
        self.saved_s = 0  # the start of the last hour that a reader may have seen
        self._board = board
        self._settings = settings
        self._classes = model.classes
        self._meter = meter
        self._make_room = make_room
        self._fields: Any = None
        self._unwritten_anchor = b""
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
        self.announce(cause, kernels)

    def announce(self, cause: str, kernels: str) -> None:
        if self._board.on_result or self._board.listened_to():
            self._load_fields()  # now, so that the first vehicle does not wait for it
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

    def mended(self, code: str) -> None:
        """The fault with this code is over."""
        if self.last_error.startswith(code + ":"):
            self.last_error = ""

    def vehicle(self, vehicle: Vehicle) -> None:
        if self.writable and self.log.batch_bytes > BATCH_BYTES - 256:
            self._make_room()
        hour = self.hour
        if not hour.start_s <= vehicle.uptime_s < hour.ends_s:
            hour = self._hour_of(vehicle)
        hour.count(vehicle)
        self.log.add_vehicle(vehicle)
        if self._board.on_result or self._board.listened_to():
            self._tell(vehicle)

    def _load_fields(self) -> "Any":
        from wayside_node import vehicle_fields  # a node on its battery may never need it

        self._fields = vehicle_fields
        return vehicle_fields

    def _tell(self, vehicle: Vehicle) -> None:
        board = self._board
        callback = board.on_result
        table = self._fields or self._load_fields()
        numbers = {name: getattr(vehicle, name) for name in table.NAMES}
        fields = table.in_words(numbers, self._classes)
        if board.listened_to():
            self.send("vehicle", [(name, fields[name]) for name in table.NAMES])
        if callback:
            board.feed()
            self._meter.charge(AWAKE)
            spent_uj = callback(fields)
            self._meter.charge(USER)
            if type(spent_uj) is int and spent_uj > 0:
                self._meter.ledger.charge_uj(USER, min(spent_uj, _MAX_CALLBACK_UJ))

    def heartbeat(self, early_wakes: int) -> None:
        gauge = self._meter.gauge
        battery = (gauge.supply_mv, gauge.on_usb, gauge.spent_mj)
        health = (self._board.free_heap(), early_wakes, self.port.dropped_lines, self.log.lost)
        when = (self._meter.uptime_s, self.stage)
        self.log.add(record(frames.HEARTBEAT, when + battery + health))

    def vitals(self, early_wakes: int, detections: int, buffered: int) -> "list[tuple[str, Any]]":
        meter = self._meter
        gauge = meter.gauge
        return [
            ("uptime_s", meter.uptime_s),
            ("stage", STAGE_NAMES[self.stage]),
            ("supply_mv", gauge.supply_mv),
            ("usb", int(gauge.on_usb)),
            ("spent_mj", gauge.spent_mj),
            ("elapsed_s", gauge.elapsed_s),
            ("detections", detections),
            ("buffered", buffered),
            ("free_heap", self._board.free_heap()),
            ("early_wakes", early_wakes),
            ("dropped_lines", self.port.dropped_lines),
            ("lost_records", self.log.lost),
            ("energy_mj", {name: meter.spent_mj(use) for use, name in enumerate(USES)}),
        ]

    def heed_supply(self, supply_mv: int) -> None:
        """Decide whether the flash may be written."""
        least_mv = self._settings.cutoff_mv + (0 if self.writable else _HYSTERESIS_MV)
        self.writable = supply_mv == UNKNOWN_MV or supply_mv >= least_mv
        if not self.writable:
            self.warn("supply", f"At {supply_mv} mV the flash is not written. Change the battery.")

    def reach(self, stage: int) -> None:
        """The node is at this stage from now on."""
        self._turn_hour(self._meter.uptime_s)
        self.stage = stage
        self.hour.stage = max(self.hour.stage, stage)

    def add_deaf(self, duration_ms: int) -> None:
        """For this long, up to the meter's last charge, a new vehicle would have been missed."""
        uptime_s = self._meter.uptime_s
        if uptime_s >= self.hour.ends_s:
            self.deaf_between(uptime_s - duration_ms // 1000, uptime_s)
            duration_ms %= 1000
        self.hour.deaf_ms += duration_ms

    def deaf_between(self, from_s: int, to_s: int) -> None:
        """Give each hour its share."""
        self._turn_hour(from_s)
        while to_s >= self.hour.ends_s:
            hour = self.hour
            if from_s <= hour.start_s:  # whole hours, which need only one record
                hour.ends_s = to_s - (to_s - hour.ends_s) % HOUR_S
            hour.deaf_s += hour.ends_s - from_s
            from_s = hour.ends_s
            self._turn_hour(from_s)
        self.hour.deaf_s += to_s - from_s

    def _hour_of(self, vehicle: Vehicle) -> Hour:
        passed_s = vehicle.uptime_s
        self._turn_hour(passed_s)
        for hour in reversed(self.closed + [self.hour]):
            if hour.start_s <= passed_s:
                hour.ends_s = max(hour.ends_s, passed_s + 1)  # into hours that were skipped
                break
        return hour

    def _turn_hour(self, uptime_s: int) -> None:
        """Begin the hour that `uptime_s` is in, if the open one is over."""
        hour, closed = self.hour, self.closed
        if uptime_s < hour.ends_s:
            return
        self._meter.post()
        hour.note_battery(self._meter.gauge)
        if hour.all_deaf():
            hour.deaf_s, hour.deaf_ms = hour.ends_s - hour.start_s, 0
        if closed and hour.start_s > self.saved_s and self._joins(hour):
            closed[-1].join(hour)
        else:
            closed.append(hour)
        # Hours that are skipped were watched and had no vehicle, so they need no record.
        start_s = uptime_s - (uptime_s - hour.ends_s) % HOUR_S
        self.hour = Hour(len(self._classes), start_s, self.stage)

    def _joins(self, hour: Hour) -> bool:
        last, waiting = self.closed[-1], len(self.closed)
        if last.all_deaf() != hour.all_deaf():
            return waiting >= 2 * _MOST_CLOSED
        same = hour.all_deaf() and last.stage == hour.stage and last.ends_s == hour.start_s
        return same or waiting >= _MOST_CLOSED

    def anchor(self, utc_s: int) -> None:
        """The next flush records that it is now this time. Hours then start on the hour."""
        uptime_s = self._meter.uptime_s
        began_s = uptime_s - utc_s % HOUR_S
        self._turn_hour(uptime_s)
        if self.hour.start_s < began_s:  # it would take in parts of two hours of the clock
            self.hour.ends_s = uptime_s
            self._turn_hour(uptime_s)
        self.hour.ends_s = began_s + HOUR_S
        numbers = (uptime_s, utc_s // _DAY_S, utc_s % _DAY_S)
        self.log.anchor = self._unwritten_anchor = record(frames.ANCHOR, numbers)

    def flush(self, state: bytes) -> bool:
        """Write everything, with the parts' `state`. False if that could not be done."""
        meter, log = self._meter, self.log
        uptime_s = meter.uptime_s
        self._turn_hour(uptime_s)
        self.hour_ends_s = self.hour.ends_s
        if not self.writable:
            return False
        self._board.feed()
        self.hour.note_battery(meter.gauge)
        hours = self.closed + [self.hour]
        settled_s = uptime_s - min(_LATE_S + self._settings.hold_ms // 1000, HOUR_S)
        done = sum(hour.start_s <= settled_s for hour in hours[1:])
        records, counts = [], [log.earlier]
        for hour in hours:
            records.append(hour.record(uptime_s, counts[-1]))
            counts.append(counts[-1] + hour.vehicles())
        state += record(frames.RUN, (log.run, counts[-1])) + log.anchor
        lost = log.lost
        totals = self._unwritten_anchor + b"".join(records[:done])
        kept = log.flush(state + b"".join(records[done:]), totals)
        if kept:
            self._unwritten_anchor = b""
            self.closed, self.saved_s = self.closed[done:], self.hour.start_s
            log.earlier = counts[done]
        meter.ledger.charge_cycles(FLASH, meter.cycles["flush"])
        meter.charge(FLASH)
        return kept and lost == log.lost
