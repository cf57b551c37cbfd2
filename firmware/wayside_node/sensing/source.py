"""Where a vehicle's readings come from: table sensors, or a microphone and a geophone."""

from wayside_node.compat import const
from wayside_node.part import Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from wayside_node.energy.effort import Effort
    from wayside_node.vehicle import Vehicle

NOTHING = const(0)  # no vehicle yet, or a false trigger
SENSED = const(1)  # one vehicle, with its readings
COUNTED = const(2)  # one vehicle, with no readings


class Source(Part):
    """Made as `Source(board, model, ledger, settings, warn)`; `warn(code, text)` logs a fault.

    The node calls `sense` when it is triggered, and again and again while `active` is true,
    without sleeping. Between calls it does a little other work, within `slack_ms`. Once the
    source is not active, the node sleeps until the trigger is quiet or its hold-off ends.
    """

    active = False
    slack_ms = 20
    # Whether it hears no vehicle twice, so that a hold-off could only lose the next one.
    parts_vehicles = False
    # Whether a vehicle that came now would be noticed. It matters only while `active`.
    listening = True
    # Of the vehicle last sensed: how many attributes were read, and how long it was listened to.
    reads = 0
    listened_ms = 0
    # The class that means "not a vehicle", and the probability (Q14) below which an answer is
    # "unsure". The settings override both.
    background = -1
    unsure_below = 0

    def sense(self, readings: "array[int]", effort: "Effort") -> int:
        """Go on sensing, and say what came of it. For SENSED, every reading is set or MISSING.

        It should return within a second or so, or else feed the watchdog. In the COUNTING stage
        it is called only on a node that is always listening, and should give COUNTED.
        """
        raise NotImplementedError

    def fill(self, vehicle: "Vehicle", outcome: int) -> None:
        """Add what is known of the vehicle that `sense` has just given. It is stamped with now.

        A source that has found several gives one a call, and may `backdate` each.
        """
        if outcome == SENSED:
            vehicle.reads = self.reads
            vehicle.listened_ms = self.listened_ms if self.listened_ms < 0xFFFF else 0xFFFF

    def take_lost_ms(self) -> int:
        """How much of its input it has lost since it was last asked."""
        return 0

    def doubts(self) -> int:
        """What the log should say is in doubt just now, as bits of `store.quarters`."""
        return 0

    def check(self) -> None:
        """Called at each heartbeat while idle. It may set `active`, to test a sensor, say."""

    def finish(self) -> None:
        """Switch the sensors off, but stay `active` until every vehicle under way is given."""

    def stop(self) -> None:
        """Give up whatever is under way, and clear `active`. Called after any error."""
