"""Switching the board off between convoys, and going on with the same run at each wake.

The clock's alarm is the proof of an ordinary wake. It is set only as the node switches off, and
cancelled at every boot. So a boot that finds the alarm that its note names follows that note.
"""

from wayside_node.compat import const, ticks_since
from wayside_node.energy.effort import SHUTDOWN, UNLIMITED
from wayside_node.energy.ledger import AWAKE, FLASH, SLEEP
from wayside_node.part import Part
from wayside_node.power.accounts import Patience, Waste
from wayside_node.power.clock import DAY_S
from wayside_node.report.resuming import pass_time, reopen
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.convoy import Convoy
    from wayside_node.energy.meter import Meter
    from wayside_node.power.clock import Clock
    from wayside_node.report.journal import Journal
    from wayside_node.settings import Settings
    from wayside_node.watch import Watch

# Assumed, since they come after the last save: its own writing, and the latch's delay.
CLOSING_MS = const(110)
FADING_MS = const(1000)
_OFF_WITHIN_MS = const(4000)
_OVERDUE_S = const(60)  # an alarm that rang longer ago found no battery
_SOON_S = const(3)  # the power takes a second to go, and the alarm counts whole ones
_NOTE_NUMBERS = const(9)  # before those of the two accounts
_RESTING = "The trigger is muted. Raise its threshold, or waste_mw."
_UNEXPLAINED = "Neither the alarm nor the trigger woke it, so its time off counts as not heard."


class Latch(Part):
    kind = frames.LATCH

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        meter: "Meter",
        journal: "Journal",
        clock: "Clock",
    ) -> None:
        self._board, self._settings, self._meter = board, settings, meter
        self._journal, self._clock = journal, clock
        self.rest_s = 0  # for how long the node should not even be woken, as of `stay_ms`
        self._alarm_s = 0  # the uptime of the alarm, while it is switching off
        self._closed_alarm_s = 0  # the same for a node that has shut down, and saves no more
        self._stay_until_s = 0  # the uptime before which switching off would be of no use
        self._idle_at = -1  # the tick since which it has waited for a trigger
        self._note: list[int] = []
        self._rang = False
        self.unexplained = False  # whether this wake had no cause that could be read

    # Waking

    def save(self) -> "list[int]":
        """The note for the next boot. Only a node that is switching off leaves one."""
        meter, zero_s = self._meter, self._clock.zero_s
        if not self._alarm_s or zero_s is None:
            return []
        idle_ms = ticks_since(meter.now, self._idle_at) if self._idle_at >= 0 else 0
        note = [meter.uptime_s, self._alarm_s, zero_s // DAY_S, zero_s % DAY_S]
        resting = self._waste.rest_s() > 0
        watching = self._journal.hears() and not self.rest_s
        note += [self._journal.stage, watching, resting, self._watch.trigger.stuck, idle_ms]
        return note + self._waste.saved() + self._patience.costs

    def goes_on(self, note: "list[int]", state: "Any") -> bool:
        """Whether this boot is the wake that the note expects. If so, the time off is booked."""
        board, meter, journal = self._board, self._meter, self._journal
        if len(note) < _NOTE_NUMBERS or board.reset_cause() not in ("power", "reset"):
            return False
        off_at_s, alarm_s, zero_day, zero_second, stage, watching = note[:6]
        zero_s = zero_day * DAY_S + zero_second
        try:
            if board.rtc.alarm_s() != (zero_second + alarm_s) % DAY_S:
                return False
            self._rang = board.rtc.alarmed()
            uptime_s = board.rtc.read() - zero_s
        except OSError:
            return False
        # The clock counts whole seconds, so a prompt wake may seem to come before the note.
        last_s = UNLIMITED if stage == SHUTDOWN else alarm_s + _OVERDUE_S
        if state[1] != journal.log.identity or not off_at_s - 2 <= uptime_s <= last_s:
            return False
        # With no cause that can be read, the battery may have been out for any part of that time.
        self.unexplained = not (self._rang or board.latch.was_triggered or board.on_usb())
        off_s = max(0, uptime_s - off_at_s)
        reopen(journal, state[2])
        pass_time(journal, off_at_s, off_at_s + off_s, self.unexplained or not watching, stage)
        meter.go_on(off_at_s, off_s, self._settings.off_uw)
        self._clock.go_on(zero_s)
        meter.ledger.charge_time(FLASH, self._settings.awake_uw, CLOSING_MS)
        meter.ledger.charge_time(SLEEP, self._settings.sleep_uw, FADING_MS)
        if board.on_usb():
            meter.post()  # now, since what is posted on USB does not count
        return True

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke:
            self._note = saved

    def begin(self, watch: "Watch", convoy: "Convoy") -> None:
        """The node is whole. This comes last, since one that runs out of RAM is made again."""
        board, settings, note = self._board, self._settings, self._note
        self._watch = watch
        boot_ms = board.latch.on_ms()
        # A node that samples while it boots would have been awake for that time anyway.
        boot_uw = settings.awake_uw - settings.idle_uw * bool(settings.backlog_pins)
        extra_uj = boot_ms * (boot_uw // 1000) + CLOSING_MS * (settings.awake_uw // 1000)
        boot_uj = boot_ms * (settings.awake_uw // 1000)
        accounts = note[_NOTE_NUMBERS:]
        self._waste = Waste(boot_uj, settings, self._meter, convoy, accounts[: Waste.NUMBERS])
        self._patience = Patience(extra_uj, settings, accounts[Waste.NUMBERS :])
        self._wakes = self._meter.gauge.wakes
        if settings.backlog_pins and not board.sampling_early:
            self._journal.warn("backlog", "It hears nothing while it boots. Lower backlog_ms.")
        if note:
            self._follow_note(boot_ms)
        try:
            board.rtc.cancel()
        except OSError:
            self._clock.lose()

    def _follow_note(self, boot_ms: int) -> None:
        meter, watch = self._meter, self._watch
        off_at_s, alarm_s, _, _, stage, _, resting, stuck, idle_ms = self._note[:_NOTE_NUMBERS]
        self._closed_alarm_s = alarm_s if stage == SHUTDOWN else 0
        if self.unexplained:
            self._journal.warn("wake", _UNEXPLAINED)
        elif stuck and self._rang:
            watch.stick()
        elif self._board.latch.was_triggered:
            watch.fire(boot_ms)
            gap_s = min(meter.uptime_s - off_at_s, DAY_S)
            self._patience.learn(max(0, idle_ms + gap_s * 1000 - boot_ms))
            if resting and watch.attending and not self._rang:
                self._stay_until_s = alarm_s  # it cannot mute its trigger, it seems

    # Switching off

    def stay_ms(self, due_s: int) -> int:
        """For how long an idle node should stay on in light sleep, if a part is next due then."""
        meter, trigger = self._meter, self._watch.trigger
        if self._board.sampling_early:
            self._board.rails_off()  # nothing wanted the sound of the boot
        fired, self._wakes = meter.gauge.wakes != self._wakes, meter.gauge.wakes
        if fired and self._idle_at >= 0:
            self._patience.learn(ticks_since(trigger.fired_at, self._idle_at))
            self._idle_at = -1
        if self._watch.interrupt:
            self._waste.book(fired, trigger.stuck)
        self.rest_s = self._rest_s()
        if trigger.armed and self._idle_at < 0:
            self._idle_at = meter.now
        if meter.gauge.on_usb or self._clock.zero_s is None:
            return UNLIMITED
        if due_s - meter.uptime_s <= _SOON_S + self._patience.even_ms // 1000:
            return UNLIMITED
        if meter.uptime_s < self._stay_until_s:
            return (self._stay_until_s - meter.uptime_s) * 1000
        if self.rest_s:
            return 0
        if not trigger.armed:
            return UNLIMITED
        return self._patience.wait_ms - ticks_since(meter.now, self._idle_at)

    def _rest_s(self) -> int:
        if self._journal.stage == SHUTDOWN:
            return DAY_S
        if not (self._journal.writable and self._watch.on_duty):
            return self._settings.check_s
        return min(self._waste.rest_s(), self._settings.check_s)

    def switch_off(self, due_s: int, flush: "Callable[[], bool]") -> None:
        """Until `due_s` at the latest. It returns only if the power stays on."""
        board, meter, journal, rtc = self._board, self._meter, self._journal, self._board.rtc
        zero_s, muted = self._clock.zero_s, self.rest_s > 0
        if zero_s is None:
            return
        alarm_s = meter.uptime_s + (self.rest_s or self._settings.check_s)
        if journal.stage == SHUTDOWN and self._closed_alarm_s:
            alarm_s -= (alarm_s - self._closed_alarm_s) % DAY_S  # the note names this time of day
        else:
            if journal.stage != SHUTDOWN and journal.writable:
                alarm_s = min(alarm_s, max(due_s, meter.uptime_s + _SOON_S))
                if self._waste.rest_s() and not self._rang:
                    journal.warn("resting", _RESTING)
            self._alarm_s = alarm_s
            flush()
            self._alarm_s = 0
        try:
            rtc.wake_at(zero_s + max(alarm_s, meter.uptime_s + 2))
            if muted or not self._watch.woken():
                board.rails_off()
                board.latch.release(muted)
                try:
                    self._await_power_off(muted)
                finally:
                    board.latch.hold()
            rtc.cancel()
        except OSError:
            self._clock.lose()

    def _await_power_off(self, muted: bool) -> None:
        board, meter = self._board, self._meter
        meter.charge(AWAKE)
        started = meter.now
        while (left_ms := _OFF_WITHIN_MS - ticks_since(meter.now, started)) > 0:
            if board.on_usb() or (not muted and self._watch.woken()):
                return
            board.sleep(left_ms, not muted)
            meter.charge(SLEEP)
        self._stay_until_s = meter.uptime_s + max(self._settings.flush_s, 600)
        if not muted:
            self._journal.warn("latch", "The power stayed on. Check the latch and its hold_pin.")
