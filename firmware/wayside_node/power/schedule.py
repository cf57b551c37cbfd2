"""Listening for part of the time: one stretch of each period, from a random moment.

A stretch that would run past the end of its period begins that period instead, so every moment is
as likely to be heard as any other. The sensors run for a little before and after each stretch, and
a vehicle counts if it passed within it. So those at the edges are heard whole, and without bias.
"""

from binascii import crc32

from wayside_node.compat import const
from wayside_node.energy.effort import SHUTDOWN
from wayside_node.part import NEVER, Part
from wayside_node.store import frames
from wayside_node.store.quarters import QUARTER_S

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.energy.effort import Pacing
    from wayside_node.energy.meter import Meter
    from wayside_node.report.journal import Journal
    from wayside_node.settings import Settings
    from wayside_node.watch import Watch

GUARD_S = const(3)  # the sound on either side of its passing by which a vehicle is found
_NUMBERS = const(7)


class Schedule(Part):
    """Times are uptimes in seconds. A stretch includes `from_s`, and does not include `until_s`.

    A run begins by listening until `first_s`. A latched node needs `boot_s` to wake.
    """

    kind = frames.SCHEDULE

    def __init__(
        self,
        settings: "Settings",
        meter: "Meter",
        journal: "Journal",
        pacing: "Pacing",
        watch: "Watch",
        first_s: int,
        boot_s: int,
    ) -> None:
        self._meter, self._journal, self._pacing, self._watch = meter, journal, pacing, watch
        self._name = settings.name
        self._settle_s = (settings.audio.warm_up_ms + 999) // 1000 + GUARD_S
        self._lead_s = self._settle_s + boot_s
        self._from_s, self._until_s = 0, first_s
        self._last_from_s = self._ended_s = 0  # the last stretch
        # The period that was last drawn: its end, and the stretch within it that is still to come.
        self._period_ends_s = self._next_from_s = self._next_until_s = 0
        self._counting = True
        self.due_s = first_s
        watch.keep_to(self.covers)

    def save(self) -> "list[int]":
        drawn = [self._period_ends_s, self._next_from_s, self._next_until_s]
        return [self._from_s, self._until_s, self._counting, self._watch.on_duty] + drawn

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke and len(saved) == _NUMBERS:
            self._from_s, self._until_s = saved[:2]
            self._counting = bool(saved[2])
            self._period_ends_s, self._next_from_s, self._next_until_s = saved[4:]
            self._watch.count(self._counting, self._meter.uptime_s)
            if not saved[3]:
                self._watch.go_off_duty()
            self.due_s = 0

    def status(self) -> "dict[str, Any]":
        return {"listen_percent": 100 if self._all_the_time() else self._pacing.percent}

    def covers(self, passed_s: int) -> bool:
        """Whether a vehicle counts that passed in this second, a short while ago."""
        lately = self._last_from_s <= passed_s < self._ended_s
        return lately or self._from_s <= passed_s < self._until_s

    def _all_the_time(self) -> bool:
        return self._meter.gauge.on_usb or self._pacing.stretch_s >= self._pacing.period_s

    def follow(self) -> None:
        """The pacing has planned anew. A period that is drawn stays as it is, except on USB."""
        uptime_s = self._meter.uptime_s
        if self._journal.stage == SHUTDOWN:
            self.due_s = NEVER
        elif self.due_s == NEVER != self._until_s:  # it has come back to life
            self.due_s = 0
        elif self._until_s == NEVER and not self._all_the_time():
            self._until_s = max(self._from_s + 1, self._journal.totals.end_after(uptime_s))
            self._period_ends_s = self._next_until_s = self.due_s = 0
        elif self._until_s != NEVER and (
            self._meter.gauge.on_usb or (self._all_the_time() and not self._period_ends_s)
        ):
            self._from_s, self._until_s, self.due_s = min(self._from_s, uptime_s), NEVER, 0

    def run(self) -> None:
        watch, uptime_s = self._watch, self._meter.uptime_s
        while uptime_s >= self._until_s:
            self._end_stretch(uptime_s)
        if self._counting:
            self.due_s = self._until_s
            return
        opens_s = self._from_s - self._lead_s
        if watch.on_duty and self._ended_s + GUARD_S <= uptime_s < opens_s:
            watch.go_off_duty()
        elif not watch.on_duty and uptime_s >= opens_s:
            watch.go_on_duty()
            self._from_s = max(self._from_s, uptime_s + self._settle_s)  # if the node is late
            self._until_s = max(self._until_s, self._from_s + 1)
        if not watch.on_duty:
            self.due_s = opens_s
        elif uptime_s >= self._from_s:
            self._counting, self.due_s = True, self._until_s
            watch.count(True, self._from_s)
        else:
            closes_s = self._ended_s + GUARD_S
            self.due_s = closes_s if uptime_s < closes_s < opens_s else self._from_s

    def _end_stretch(self, uptime_s: int) -> None:
        ended_s = self._until_s if self._counting else uptime_s
        from_s, until_s = self._stretch_after(ended_s)
        if self._counting and from_s > ended_s:
            self._counting, self._last_from_s, self._ended_s = False, self._from_s, ended_s
            self._watch.count(False, ended_s)
        if not self._counting:
            self._from_s = from_s
        self._until_s = until_s

    def _stretch_after(self, after_s: int) -> "tuple[int, int]":
        if self._all_the_time() and self._next_until_s <= after_s:
            return max(after_s, self._period_ends_s), NEVER
        while self._next_until_s <= after_s:
            wrapped_until_s = self._draw(max(after_s, self._period_ends_s))
            if wrapped_until_s > after_s:
                return max(after_s, self._period_ends_s - self._pacing.period_s), wrapped_until_s
        return max(after_s, self._next_from_s), self._next_until_s

    def _draw(self, within_s: int) -> int:
        """Draw a period from that quarter on. If its stretch wraps, give where that part ends."""
        length_s, period_s = self._pacing.stretch_s, self._pacing.period_s
        begins_s = self._journal.totals.end_after(within_s) - QUARTER_S
        self._period_ends_s = begins_s + period_s
        # The same name and time give the same stretch, on a board and in the simulator.
        seed = "%d %s" % (self._journal.zero_s + begins_s, self._name)
        offset_s = crc32(("%x" % crc32(seed.encode())).encode()) % period_s
        self._next_from_s = begins_s + offset_s
        self._next_until_s = begins_s + min(offset_s + length_s, period_s)
        return begins_s + offset_s + length_s - period_s if offset_s + length_s > period_s else 0
