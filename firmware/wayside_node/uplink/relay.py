"""The part that hands each quarter's message to the user's `on_quarter`, for a radio of theirs."""

from wayside_node.compat import const
from wayside_node.part import Part
from wayside_node.store import frames
from wayside_node.uplink.message import RADIO_BYTES, for_radio, introduction
from wayside_node.uplink.outbox import CURSOR_NUMBERS, Outbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter
    from wayside_node.report.journal import Journal

_DAY_S = const(86_400)


class Relay(Part):
    """The node introduces itself before a boot's first quarter, and each day's."""

    kind = frames.RELAY
    patient = True

    def __init__(
        self, board: "Board", meter: "Meter", journal: "Journal", send: "Callable[[bytes], object]"
    ) -> None:
        self._meter, self._journal, self._send = meter, journal, send
        self._outbox = Outbox(board, journal)
        self._cursor = [journal.log.boot, 0, 0, 0]
        self.due_s = meter.uptime_s

    def save(self) -> "list[int]":
        return self._cursor + [self.due_s]

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if len(saved) > CURSOR_NUMBERS:
            self._cursor = saved[:CURSOR_NUMBERS]
            self.due_s = saved[CURSOR_NUMBERS] if woke else self.due_s

    def run(self) -> None:
        journal, totals = self._journal, self._journal.totals
        totals.settle()
        self.due_s = totals.end_after(self._meter.uptime_s - totals.late_s) + totals.late_s
        for origin, block, quarters, cursor in self._outbox.after(self._cursor):
            for quarter in quarters:
                messages = []
                if (quarter.start_s - 1) // _DAY_S != (quarter.ends_s - 1) // _DAY_S:
                    text = self._outbox.identity_text(origin[0])
                    messages = introduction(origin[0], text, RADIO_BYTES)
                before = block.following()
                block.add(quarter, quarter.ends_s)
                for each in messages + [for_radio(origin, before, quarter)]:
                    journal.teller().call_back(self._send, each)
            self._cursor = cursor
