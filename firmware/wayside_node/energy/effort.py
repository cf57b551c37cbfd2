"""How hard the node tries on a convoy, and what decides it."""

from wayside_node.compat import const
from wayside_node.part import Part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.settings import Settings

# The stages, as the log stores them. The node itself acts only on the last two.
FULL = const(0)
REDUCED = const(1)
MINIMAL = const(2)
COUNTING = const(3)  # triggers are counted, and no sensor is powered
SHUTDOWN = const(4)  # the log is closed, and the node only sleeps and watches its supply
STAGE_NAMES = ("full", "reduced", "minimal", "counting", "shutdown")

STOP_RULES = ("none", "exact", "margin")
UNLIMITED = const(0x3FFFFFFF)


class Effort:
    """What each vehicle may cost. A convoy shares its vehicles' `steps` and `allowance_uj`."""

    def __init__(self, settings: "Settings") -> None:
        self.stage = FULL
        self.sensor_uj = settings.sensor_uj
        self.stop = settings.stop
        self.steps = settings.steps
        # For counted work: naive Bayes is paid first, and SPODEs get the rest.
        self.allowance_uj = settings.allowance_uj


class Pacing(Part):
    """A fixed allowance: the settings' effort, whatever the battery holds.

    A governor overrides these methods.
    """

    percent = 100  # of its full work, that the battery affords
    days_left = -1  # at the present pace, if that is known and the sun does not cover it
    stretch_s = period_s = 1  # it may listen for so long in each period

    def __init__(self, settings: "Settings") -> None:
        # A governor takes this as its ceiling.
        self.full_effort = Effort(settings)

    def allow(self, key: str, amount: int) -> None:
        """Change the full effort's `steps` or `allowance_uj`."""
        setattr(self.full_effort, key, amount)

    def plan(self, gauge: "Gauge") -> Effort:
        """The effort from now on. Asked at boot, after each convoy and at each heartbeat."""
        return self.full_effort

    def renew(self) -> None:
        """The battery is new."""

    def touch(self) -> None:
        """Someone has been at the node, and may have changed its battery."""
