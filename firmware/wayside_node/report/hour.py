"""The running totals of one hour, which outlive the single vehicles in the log."""

import struct

from wayside_node.compat import const
from wayside_node.store.frames import HOUR, TALLY, record, wrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.vehicle import Vehicle

HOUR_S = const(3600)
# Background, unsure and counted come before the classes in its counts.
OTHER_COUNTS = const(3)
SPEED_BIN_KMH = const(5)
# A key of `motion` has the direction in its two low bits, then this flag, and from bit 3 on a
# place in the counts or, with the flag, a bin of speed.
SPEED = const(4)


class Hour:
    def __init__(self, class_count: int, start_s: int, stage: int) -> None:
        self.start_s = start_s
        self.ends_s = start_s + HOUR_S
        self.stage = stage  # the lowest effort that was made in it
        self.counts = [0] * (OTHER_COUNTS + class_count)
        self.motion: dict[int, int] = {}
        self.battery = [0, 0, 0]
        # Their sum is the time in which a new vehicle would not have been noticed.
        self.deaf_s = self.deaf_ms = 0

    def count(self, vehicle: "Vehicle") -> None:
        place = vehicle.result - 1 if vehicle.result else OTHER_COUNTS + vehicle.label
        self.counts[place] += 1
        if vehicle.direction and place:
            self._add(place << 3 | vehicle.direction)
        if vehicle.speed_kmh and place:
            self._add(vehicle.speed_kmh // SPEED_BIN_KMH << 3 | SPEED | vehicle.direction)

    def _add(self, key: int, count: int = 1) -> None:
        self.motion[key] = min(self.motion.get(key, 0) + count, 0xFFFF)

    def vehicles(self) -> int:
        """Background is none."""
        return sum(self.counts) - self.counts[0]

    def all_deaf(self) -> bool:
        """Give or take the moments that the node did not time."""
        length_s = self.ends_s - self.start_s
        heard_s = length_s - self.deaf_s - self.deaf_ms // 1000
        return heard_s <= length_s >> 10 and not any(self.counts)

    def join(self, later: "Hour") -> None:
        self.ends_s, self.battery = later.ends_s, later.battery
        self.stage = max(self.stage, later.stage)
        self.deaf_s += later.deaf_s + (later.deaf_ms + 500) // 1000
        for place, count in enumerate(later.counts):
            self.counts[place] += count
        for key, count in later.motion.items():
            self._add(key, count)

    def note_battery(self, gauge: "Gauge") -> None:
        self.battery = [gauge.supply_mv, gauge.spent_mj, gauge.elapsed_s]

    def record(self, now_s: int, earlier: int) -> bytes:
        """`earlier` is the run's count before this hour. It tells a reader how many are gone."""
        length_s = min(now_s, self.ends_s) - self.start_s
        deaf_s = min(self.deaf_s + (self.deaf_ms + 500) // 1000, length_s)
        numbers = [self.start_s, length_s, deaf_s, self.stage] + self.battery + self.counts
        motion = b"".join([struct.pack("<HH", *pair) for pair in sorted(self.motion.items())])
        return record(HOUR, numbers) + wrapped(TALLY, struct.pack("<i", earlier) + motion)
