"""The time from a real-time clock. The log has an anchor from each boot, and each day awake."""

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.part import Part
from wayside_node.power.chips import holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter
    from wayside_node.report.journal import Journal

DAY_S = const(86_400)
# A clock that has lost the time is started from 2090. It then measures time, and dates nothing.
UNDATED_DAY = const(43_830)
_RETRY_S = const(600)


class Clock(Part):
    patient = True

    def __init__(self, board: "Board", meter: "Meter", journal: "Journal") -> None:
        self._board, self._meter, self._journal = board, meter, journal
        # What the chip read when the uptime was 0, or None while it does not answer.
        self.zero_s: int | None = None

    def begin(self) -> None:
        """Date a new run."""
        self._meter.go_on(0, 0, 0)
        self.run()

    def go_on(self, zero_s: int) -> None:
        """The uptime is counted from this time, and agrees with the chip now."""
        self.zero_s, self.due_s = zero_s, self._meter.uptime_s + DAY_S

    def run(self) -> None:
        rtc, uptime_s = self._board.rtc, self._meter.uptime_s
        try:
            now_s = rtc.read()
            if not now_s:
                now_s = self.zero_s + uptime_s if self.zero_s else UNDATED_DAY * DAY_S
                rtc.set(now_s)
        except OSError:
            self.lose()
            return
        self.go_on(now_s - uptime_s)
        if now_s // DAY_S < UNDATED_DAY:
            self._journal.anchor(now_s)
        else:
            self._journal.warn("rtc", "The clock has lost the time. Run `wayside log` to set it.")

    def lose(self) -> None:
        """The chip has failed to answer."""
        self.zero_s, self.due_s = None, self._meter.uptime_s + _RETRY_S
        self._journal.warn("rtc", "The clock does not answer. Check its wiring, and [rtc].")

    def set(self, utc_s: int) -> bool:
        """Set the chip and anchor the log. False if the chip does not answer."""
        if not holds(utc_s) or utc_s // DAY_S >= UNDATED_DAY:
            raise WaysideError("The clock counts from 2000 to 2089. Check the computer's date.")
        rtc = self._board.rtc
        try:
            self._board.wait(rtc.ahead_ms)
            rtc.set(utc_s)
        except OSError:
            self.lose()
            return False
        self.go_on(utc_s - self._meter.uptime_s)
        self._journal.anchor(utc_s)
        self._journal.mended("rtc")
        return True

    def status(self) -> "dict[str, Any]":
        if self.zero_s is None:
            return {"rtc": "absent"}
        dated = (self.zero_s + self._meter.uptime_s) // DAY_S < UNDATED_DAY
        return {"rtc": "set" if dated else "unset"}
