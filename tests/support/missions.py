"""Short simulated missions on the busy-road example."""

from wayside.planning import prepare
from wayside.settings import load
from wayside.shipped import shipped

BUSY_ROAD = shipped("models") / "busy-road.toml"
# Two days on a fifth of the cells: the example's problem, with a fifth of its vehicles.
SHORT = ("mission.days=2", "battery.capacity_mah=210")
UNGOVERNED = "governor.enabled=false"


def simulation(*overrides):
    return prepare(load(BUSY_ROAD, (*SHORT, *overrides)))


def mission(*overrides, seed=0):
    return simulation(*overrides).run(seed)
