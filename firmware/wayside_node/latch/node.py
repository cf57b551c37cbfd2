"""A node that switches its board off between convoys, and goes on with its run at each wake.

The clock's alarm is the proof of an ordinary wake. It is set only as the node switches off, and
cancelled at every boot. So a boot that finds the alarm that its note names follows that note.
"""

from wayside_node.compat import const, ticks_since
from wayside_node.energy.effort import COUNTING, SHUTDOWN, UNLIMITED
from wayside_node.energy.ledger import AWAKE, FLASH, SLEEP
from wayside_node.latch.note import Note, read_note
from wayside_node.latch.thrift import Patience, Waste
from wayside_node.report.hour import HOUR_S
from wayside_node.rtc.node import DAY_S, ClockedNode
from wayside_node.vehicle import BACKGROUND, COUNTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.model import Model
    from wayside_node.settings import Settings
    from wayside_node.vehicle import Vehicle

# Assumed, since they come after the last save: its own writing, and the latch's delay.
CLOSING_MS = const(110)
STRETCH_MS = const(1000)
_OFF_WITHIN_MS = const(4000)
_OVERDUE_S = const(60)  # an alarm that rang longer ago found no battery
_BOOK_STUCK_S = const(30)


class LatchedNode(ClockedNode):
    _rang = False  # whether the alarm switched it on
    _rest_due_s = 0  # the alarm of a node that has shut down, and saves no more
    _stay_until_s = 0  # the uptime before which switching off would be of no use
    _idle_at = -1  # the tick since which it has waited for a trigger
    # What its account of waste has yet to hear of: a trigger, and a detection that was nothing.
    _unbooked = _disowned = False

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        model: "Model",
        kernels: "Any" = None,
        make_source: "Any" = None,
    ) -> None:
        from wayside_node.engine import kernels as choosing
        from wayside_node.store.parsing import saved_state

        self._saved = saved_state(board.storage)
        self._note = read_note(self._saved[2])
        try:
            self.woke = self._expected(board)
        except OSError:
            self.woke = False
        choosing.failures.clear()
        choosing.trusted = bool(self.woke and self._note and self._note.passed)
        try:
            super().__init__(board, settings, model, kernels, make_source)
        finally:
            choosing.trusted = False
        self._passed = not choosing.failures
        try:
            board.rtc.cancel()  # last, since a node that runs out of RAM is made a second time
        except OSError:
            self._lose_clock()

    def _expected(self, board: "Board") -> bool:
        note = self._note
        if board.reset_cause() not in ("power", "reset"):
            return False
        if not note or board.rtc.alarm_s() != (note.zero_second + note.due_s) % DAY_S:
            return False
        self._rang = board.rtc.alarmed()
        return True

    # Waking

    def _take_time(self) -> None:
        self.woke = self.woke and self._resume()
        if not self.woke:
            super()._take_time()

    def _resume(self) -> bool:
        from wayside_node.report.resuming import pass_time, reopen

        note, meter, settings, journal = self._note, self.meter, self.settings, self.journal
        assert note
        zero_s = note.zero_day * DAY_S + note.zero_second
        meter.charge(AWAKE)
        try:
            uptime_s = self.board.rtc.read() - zero_s
        except OSError:
            return False
        # The clock counts whole seconds, so a prompt wake may seem to come before the note.
        last_s = UNLIMITED if note.stage == SHUTDOWN else note.due_s + _OVERDUE_S
        _, identity, records = self._saved
        if identity != journal.log.identity or not note.uptime_s - 2 <= uptime_s <= last_s:
            return False
        off_s = max(0, uptime_s - note.uptime_s)
        reopen(journal, records, note.phase_s)
        pass_time(journal, note.uptime_s, note.uptime_s + off_s, bool(note.deaf), note.stage)
        self.zero_s, self._read_at_s = zero_s, uptime_s
        self.pacing.resume(note.pacing)
        meter.resume(note.uptime_s, off_s, settings.off_uw)
        self.ledger.charge_time(FLASH, settings.awake_uw, CLOSING_MS)
        self.ledger.charge_time(SLEEP, settings.sleep_uw, STRETCH_MS)
        if self.board.on_usb():
            meter.post()  # now, since what is posted on USB does not count
        self.stage = note.stage
        journal.writable = True  # as it was, or there would be no note
        return True

    def _begin(self) -> None:
        board, settings, meter = self.board, self.settings, self.meter
        note, self._note = self._note if self.woke else None, None
        self._saved = None
        boot_ms = board.latch.on_ms()
        # A node that samples while it boots would have been awake for that time anyway.
        boot_uw = settings.awake_uw - settings.idle_uw * bool(settings.backlog_pins)
        self._boot_uj = boot_ms * (settings.awake_uw // 1000)
        extra_uj = boot_ms * (boot_uw // 1000) + CLOSING_MS * (settings.awake_uw // 1000)
        self._patience = Patience(extra_uj, settings, note.patience if note else [])
        self._waste = Waste(settings, self.gauge, note.waste if note else [])
        self._tell = self.journal.vehicle
        self.journal.vehicle = self._tell_vehicle  # type: ignore[method-assign]
        if settings.backlog_pins and not board.sampling_early:
            self.journal.warn("backlog", "It hears nothing while it boots. Lower backlog_ms.")
        self._beat_due_s = note.heartbeat_due_s if note else 0
        if note:
            self._go_on(note, boot_ms)
        else:
            super()._begin()
        self._booked_s, self._booked_detections = meter.uptime_s, self.convoy.detections

    def _go_on(self, note: Note, boot_ms: int) -> None:
        settings, uptime_s = self.settings, self.meter.uptime_s
        self.convoy.detections, self.convoy.number = note.detections, note.convoys
        self.source.restore(note.source)
        # Nothing is to hold up the vehicle that is passing.
        self._heartbeat_due_s = uptime_s + settings.heartbeat_s
        self._flush_due_s = uptime_s + settings.flush_s
        self._due_s = min(self._heartbeat_due_s, self._flush_due_s)
        self._rest_due_s = note.due_s if note.stage == SHUTDOWN else 0
        self.journal.announce("wake", self.kernels.NAME)
        self.plan()
        if not (self._rang or self.gauge.on_usb):
            self._fired = self._attending
            gap_s = min(uptime_s - note.uptime_s, DAY_S)
            self._patience.learn(max(0, note.idle_ms + gap_s * 1000 - boot_ms))
            self.late_ms = boot_ms
            if note.deaf and self._attending:
                self._stay_until_s = note.due_s  # it cannot mute its trigger, it seems
        elif note.stuck:
            self.trigger.hold_off(self.meter.now)
            self.trigger.stuck = True

    # Serving

    def _sense(self) -> None:
        if self._fired:
            self._unbooked = True
            if self._idle_at >= 0:
                self._patience.learn(ticks_since(self.meter.now, self._idle_at))
            self._idle_at = -1
        if self.board.sampling_early and self.effort.stage < COUNTING:
            self.late_ms = 0  # its sound says when it passed
        super()._sense()
        self.late_ms = 0

    def _tell_vehicle(self, vehicle: "Vehicle") -> None:
        # What is only counted may be rain, if the last trigger that was listened to was.
        if vehicle.result == BACKGROUND or (vehicle.result == COUNTED and self._waste.barren):
            self._disowned = True
        elif vehicle.result != COUNTED:
            self._waste.barren = 0
        self._tell(vehicle)

    def heartbeat(self) -> None:
        self._beat_due_s = self.meter.uptime_s + self.settings.heartbeat_s
        super().heartbeat()

    def _book(self) -> None:
        meter, detections = self.meter, self.convoy.detections
        if self._unbooked or (
            self.trigger.stuck and meter.uptime_s - self._booked_s >= _BOOK_STUCK_S
        ):
            meter.post()
            self._waste.book(detections != self._booked_detections)
            self._unbooked = False
            self._booked_s, self._booked_detections = meter.uptime_s, detections
        if self._disowned:
            self._disowned = False
            self._waste.disown()

    # Switching off

    def _sleep(self, most_ms: int = UNLIMITED) -> None:
        if self.board.sampling_early:
            self.board.rails_off()  # nothing wanted the sound of the boot
        self.meter.charge(AWAKE)
        self._book()
        rest_s = self._rest_s()
        most_ms = self._stay_ms(rest_s)
        if most_ms > 0:
            super()._sleep(most_ms)
        elif self.convoy.vehicles:
            self.board.feed()
            self.convoy.finish(None if rest_s else self._interrupt)
        elif self.meter.uptime_s >= self._beat_due_s and not rest_s:
            self.heartbeat()
        else:
            self._switch_off(rest_s)

    def _rest_s(self) -> int:
        """For how long the node should not even be woken."""
        if self.stage == SHUTDOWN:
            return DAY_S
        if not self.journal.writable:
            return self.settings.check_s
        return min(self._waste.rest_s(self._boot_uj), self.settings.check_s)

    def _stay_ms(self, rest_s: int) -> int:
        meter = self.meter
        if self.trigger.armed and self._idle_at < 0:
            self._idle_at = meter.now
        if self.gauge.on_usb or self.zero_s is None or self._lit_at >= 0:
            return UNLIMITED
        if meter.uptime_s < self._stay_until_s:
            return (self._stay_until_s - meter.uptime_s) * 1000
        if rest_s:
            return 0
        if not self.trigger.armed:
            return UNLIMITED
        return self._patience.wait_ms - ticks_since(meter.now, self._idle_at)

    def _switch_off(self, rest_s: int) -> None:
        """It returns only if the power stays on: for a trigger, for USB, or by a fault."""
        board, meter, rtc = self.board, self.meter, self.board.rtc
        assert self.zero_s is not None
        due_s = meter.uptime_s + (rest_s or self.settings.check_s)
        if self.stage == SHUTDOWN and self._rest_due_s:
            due_s -= (due_s - self._rest_due_s) % DAY_S  # the note names this time of day
        else:
            self._save(due_s, rest_s)
        try:
            rtc.wake_at(self.zero_s + max(due_s, meter.uptime_s + 2))
            if rest_s or not self._woken():
                board.rails_off()
                board.latch.release(rest_s > 0)
                try:
                    self._await_power_off(rest_s > 0)
                finally:
                    board.latch.hold()
            rtc.cancel()
        except OSError:
            self._lose_clock()

    def _save(self, due_s: int, rest_s: int) -> None:
        assert self.zero_s is not None
        note = Note()
        note.due_s, note.phase_s = due_s, self.journal.hour.ends_s % HOUR_S
        note.zero_day, note.zero_second = divmod(self.zero_s, DAY_S)
        note.deaf, note.stuck, note.stage = rest_s > 0, self.trigger.stuck, self.stage
        note.detections, note.convoys = self.convoy.detections, self.convoy.number
        note.heartbeat_due_s, note.passed = self._beat_due_s, self._passed
        if self._idle_at >= 0:
            note.idle_ms = ticks_since(self.meter.now, self._idle_at)
        if rest_s and not self._rang and self.stage != SHUTDOWN and self.journal.writable:
            self.journal.warn("resting", "The trigger is muted. Raise its threshold, or waste_mw.")
        self.plan()
        note.patience, note.waste = self._patience.costs, self._waste.saved()
        note.pacing, note.source = self.pacing.carried(), self.source.saved()
        self.journal.more_state = lambda: note.record(self.meter.uptime_s)
        self.flush()
        self.journal.more_state = bytes

    def _await_power_off(self, deaf: bool) -> None:
        board, meter = self.board, self.meter
        meter.charge(AWAKE)
        started = meter.now
        while (left_ms := _OFF_WITHIN_MS - ticks_since(meter.now, started)) > 0:
            if board.on_usb() or (not deaf and self._woken()):
                return
            board.sleep(left_ms, not deaf)
            meter.charge(SLEEP)
        self._stay_until_s = meter.uptime_s + max(self.settings.flush_s, 600)
        if not deaf:
            self.journal.warn("latch", "The power stayed on. Check the latch and its hold_pin.")
