"""A node that takes its time from a real-time clock, and sets that clock when it is told."""

from wayside_node.compat import const
from wayside_node.energy.ledger import AWAKE
from wayside_node.errors import WaysideError
from wayside_node.node import Node
from wayside_node.rtc.chips import holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.settings import Settings

DAY_S = const(86_400)
# A clock that has lost the time is started from 2090. It then measures time, and dates nothing.
UNDATED_DAY = const(43_830)


class ClockedNode(Node):
    """Its log has an anchor from each boot, and from each day awake."""

    # What the clock read when the uptime was 0, or None while it does not answer.
    zero_s: "int | None" = None
    _read_at_s = 0

    def _restore(self) -> None:
        super()._restore()
        self._take_time()

    def _take_time(self) -> None:
        self.meter.charge(AWAKE)
        self.meter.ms = 500  # the clock gives whole seconds, and this halves the error
        self._follow_clock()

    def _follow_clock(self) -> None:
        rtc, journal = self.board.rtc, self.journal
        self._read_at_s = uptime_s = self.meter.uptime_s
        try:
            now_s = rtc.read()
            if not now_s:
                now_s = self.zero_s + uptime_s if self.zero_s else UNDATED_DAY * DAY_S
                rtc.set(now_s)
        except OSError:
            self._lose_clock()
            return
        self.zero_s = now_s - uptime_s
        if now_s // DAY_S < UNDATED_DAY:
            journal.anchor(now_s)
        else:
            journal.warn("rtc", "The clock has lost the time. Run `wayside log` to set it.")

    def _lose_clock(self) -> None:
        self.zero_s = None
        self.journal.warn("rtc", "The clock does not answer. Check its wiring, and [rtc].")

    def heartbeat(self) -> None:
        if self.zero_s is None or self.meter.uptime_s - self._read_at_s >= DAY_S:
            self._follow_clock()
        super().heartbeat()

    def set_time(self, utc_s: int) -> bool:
        if not holds(utc_s) or utc_s // DAY_S >= UNDATED_DAY:
            raise WaysideError("The clock counts from 2000 to 2089. Check the computer's date.")
        rtc = self.board.rtc
        self._read_at_s = self.meter.uptime_s
        self.zero_s = utc_s - self.meter.uptime_s
        self.journal.anchor(utc_s)
        try:
            self.board.wait(rtc.ahead_ms)
            rtc.set(utc_s)
            if self.journal.last_error.startswith("rtc"):
                self.journal.last_error = ""
        except OSError:
            self._lose_clock()
            self.started_utc_s = utc_s - self._read_at_s
        return self.flush()

    def vitals(self) -> "list[tuple[str, Any]]":
        state = "absent"
        if self.zero_s is not None:
            dated = (self.zero_s + self.meter.uptime_s) // DAY_S < UNDATED_DAY
            state = "set" if dated else "unset"
        return super().vitals() + [("rtc", state)]


def node_class(settings: "Settings") -> "type[ClockedNode]":
    """For settings that name a clock."""
    if settings.hold_pin < 0:
        return ClockedNode
    from wayside_node.latch.node import LatchedNode

    return LatchedNode
