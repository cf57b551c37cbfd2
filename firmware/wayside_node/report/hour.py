"""The running totals of one hour, which outlive the single vehicles in the log."""

from wayside_node.compat import const
from wayside_node.store.frames import HOUR, record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.vehicle import Vehicle

HOUR_S = const(3600)
# Background, unsure and counted come before the classes in its counts.
OTHER_COUNTS = const(3)
FIXED_NUMBERS = const(7)


class Hour:
    def __init__(self, class_count: int, start_s: int, stage: int) -> None:
        self._start_s = start_s
        self._stage = stage
        self._counts = [0] * (OTHER_COUNTS + class_count)
        self._deaf_s = 0
        self._deaf_ms = 0

    def count(self, vehicle: "Vehicle") -> None:
        self._counts[vehicle.result - 1 if vehicle.result else OTHER_COUNTS + vehicle.label] += 1

    def reach(self, stage: int) -> None:
        """An hour records the lowest effort that was made in it."""
        if stage > self._stage:
            self._stage = stage

    def add_deaf(self, duration_ms: int) -> None:
        """Time in which a new vehicle would not have been noticed."""
        total_ms = self._deaf_ms + duration_ms
        self._deaf_s += total_ms // 1000
        self._deaf_ms = total_ms % 1000

    def record(self, now_s: int, gauge: "Gauge") -> bytes:
        length_s = now_s - self._start_s
        deaf_s = min(self._deaf_s + (self._deaf_ms >= 500), length_s)
        battery = [gauge.supply_mv, gauge.spent_mj, gauge.elapsed_s]
        times = [self._start_s, length_s, deaf_s]
        return record(HOUR, times + [self._stage] + battery + self._counts)
