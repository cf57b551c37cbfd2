"""One word that outlives a reset: what the node was doing, and how often that has gone wrong."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

STOPPED = const(0)
RUNNING = const(1)
CRASHED = const(2)
# In the user's file:
IMPORTING = const(3)
READING = const(4)
CALLING_BACK = const(5)
DETECTING = const(6)
# Reset on purpose, to be rid of USB:
UNPLUGGED = const(7)
_ACTIVITIES = (
    "",
    "the firmware",
    "",
    "importing wayside_user.py",
    "read_sensor in wayside_user.py",
    "on_result or on_quarter in wayside_user.py",
    "detect in wayside_user.py",
)

# After this many bad resets, whatever caused the last is left alone until it is forgiven.
MAX_STRIKES = const(3)
FORGIVE_S = const(3600)
_MARK = const(0x2A570000)


class Unplugged(BaseException):
    """Raised in place of a sleep that would be a dear one until the board has been reset."""


class Health:
    def __init__(self, word: int, store: "Callable[[int], None]") -> None:
        """`word` is what the last run stored, or noise after a power-up."""
        self._store = store
        known = word & 0x3FFF00F8 == _MARK
        unplugged = word & 7 == UNPLUGGED
        self.failed_in = word & 7 if known and not unplugged else STOPPED
        self.strikes = min((word >> 8 & 0xFF) + 1, 0xFF) if self.failed_in else 0
        if self.failed_in:
            self.cause = "crash" if self.failed_in == CRASHED else "watchdog"
        elif known:
            self.cause = "unplugged" if unplugged else "reset"
        else:
            self.cause = "power"
        self.note(RUNNING)

    def note(self, activity: int) -> None:
        self._store(_MARK | self.strikes << 8 | activity)

    def forgive(self) -> None:
        self.strikes = 0
        self.note(RUNNING)

    def barred(self, activity: int) -> bool:
        return self.strikes >= MAX_STRIKES and self.failed_in == activity

    def hang(self) -> str:
        """Where the last run hung, if it did."""
        where = _ACTIVITIES[self.failed_in]
        if not where:
            return ""
        return "hung in " + where + ("; left alone for an hour" * self.barred(self.failed_in))
