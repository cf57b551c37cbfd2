"""When to sense: on a pin, by polling or on a timer, and never twice for one vehicle."""

from wayside_node.compat import TICKS_MASK, const, ticks_since
from wayside_node.energy.effort import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.board import Board
    from wayside_node.settings import Settings

_LEAST_CHECK_MS = const(20)
_JAM_MS = const(240_000)
_STUCK_CHECK_MS = const(4000)  # as often as the node wakes for its watchdog anyway


class Trigger:
    """Once it has fired it is not `armed` until it has been quiet for a while.

    If it is still loud when the hold-off ends it fires again, for the next vehicle. If that goes
    on it is stuck: it is ignored, and checked every few seconds, until it is quiet.
    """

    def __init__(
        self, board: "Board", settings: "Settings", warn: "Callable[[str, str], None]", now: int
    ) -> None:
        self.armed = True
        self.stuck = self._probing = False
        self._board = board
        self._settings = settings
        self._warn = warn
        self._watched = settings.wake in ("pin", "poll")
        self._quiet_ms = settings.quiet_ms
        self._check_ms = 0
        self.fired_at = self._sensed_at = self._checked_at = now

    def fires(self, now: int) -> bool:
        settings = self._settings
        if not self._watched:
            if settings.wake == "timer" and ticks_since(now, self.fired_at) < settings.poll_ms:
                return False
        elif not self.armed:
            return (now - self._checked_at) & TICKS_MASK >= self._check_ms and self._check(now)
        elif not self._board.triggered():
            return False
        self.fired_at = now
        return True

    def hold_off(self, now: int, gone: bool = False) -> None:
        """Sensing is over. Unless it is known to be `gone`, the vehicle may still be there."""
        if self._watched:
            self._board.triggered()  # what it latched meanwhile was that vehicle
            self.armed = gone and not self._board.triggered()
            self.stuck = self.stuck and not self.armed
            self._sensed_at = self._checked_at = now
            self._check_ms = self._quiet_ms

    def stick(self, now: int) -> None:
        """It was stuck when the node was last on."""
        self.hold_off(now)
        self.stuck = True

    def jammed(self, now: int) -> bool:
        """Whether it has been on for longer than any convoy would keep it."""
        return self.stuck and ticks_since(now, self.fired_at) > self._settings.stuck_ms + _JAM_MS

    def _check(self, now: int) -> bool:
        settings = self._settings
        self._checked_at = now
        if not self._board.triggered():
            self.armed = True
            self.stuck = self._probing = False
            return False
        if self._check_ms < _LEAST_CHECK_MS:
            self._check_ms = _LEAST_CHECK_MS
        if not self.stuck:
            if (now - self._sensed_at) & TICKS_MASK < settings.holdoff_ms:
                return False
            if ticks_since(now, self.fired_at) < settings.stuck_ms:
                # That may have been the latch of a vehicle that has just gone: ask again.
                return self._board.triggered()
            self.stuck = True
            self._warn("stuck", "The trigger stays on, and is ignored until it is quiet.")
        # The latch holds any vehicle since the last check. If the trigger is quiet just now, see
        # whether it stays so for `quiet_ms`.
        self._probing = not (self._probing or self._board.triggered())
        self._check_ms = max(
            settings.quiet_ms, _LEAST_CHECK_MS if self._probing else _STUCK_CHECK_MS
        )
        return False

    def wait_ms(self, now: int) -> int:
        """How long the node may sleep before it asks again."""
        settings = self._settings
        if not self.armed:
            return self._check_ms - ((now - self._checked_at) & TICKS_MASK)
        if settings.wake == "timer":
            return settings.poll_ms - ticks_since(now, self.fired_at)
        if settings.wake == "pin":
            return UNLIMITED
        return settings.poll_ms if self._watched else 0
