"""The small parts that every node has."""

from wayside_node.compat import const, ticks_since
from wayside_node.energy.effort import UNLIMITED
from wayside_node.part import Part
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.board import Board
    from wayside_node.energy.meter import Meter

_LED_MS = const(200)


class Heartbeat(Part):
    """Calls `beat` every `period_s`."""

    kind = frames.NEXT_BEAT
    patient = True

    def __init__(self, meter: "Meter", period_s: int, beat: "Callable[[], None]") -> None:
        self._meter, self._period_s, self._beat = meter, period_s, beat
        self.due_s = period_s

    def save(self) -> "list[int]":
        return [self.due_s]

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke:
            self.due_s = max(saved[0], self._meter.uptime_s)

    def run(self) -> None:
        self.due_s = self._meter.uptime_s + self._period_s
        self._beat()


class Led:
    """A blink that holds nothing up: a later step of the node puts it out."""

    def __init__(self, board: "Board") -> None:
        self._board = board
        self.lit = False
        self._lit_at = 0

    def light(self, now: int) -> None:
        self.lit, self._lit_at = True, now
        self._board.led(True)

    def wait_ms(self, now: int) -> int:
        return _LED_MS - ticks_since(now, self._lit_at) if self.lit else UNLIMITED

    def put_out(self) -> None:
        self.lit = False
        self._board.led(False)
