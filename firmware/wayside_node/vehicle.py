"""One vehicle, from its detection to its line in the log. `vehicle_fields` lists its fields."""

from struct import pack_into

from wayside_node.compat import const

CLASSIFIED = const(0)
BACKGROUND = const(1)
UNSURE = const(2)
COUNTED = const(3)
RESULTS = ("vehicle", "background", "unsure", "counted")
NO_LABEL = const(0xFFFF)
# From the first microphone to the second, and the other way. 0 is unknown, as it is for a speed.
RIGHT = const(1)
LEFT = const(2)
DIRECTIONS = ("", "right", "left")
MOST_KMH = const(255)

LOG_BYTES = const(28)  # the next free byte for FIELDS
SHORT_LOG_BYTES = const(25)  # a record ends here if the rest is unknown


class Vehicle:
    """Its convoy begins it, its source fills it in, and the pool's answer completes it.

    `uptime_s` and `ms` are when it passed. Until it is answered it is only counted.
    """

    def begin(self, uptime_s: int, ms: int, stage: int) -> "Vehicle":
        """Set every field, since a record is used again: on a board a new one is slow to make."""
        self.uptime_s = uptime_s
        self.ms = ms
        self.stage = stage
        self.result = COUNTED
        self.label = NO_LABEL
        self.number = self.convoy = self.direction = self.speed_kmh = self.free_flow = 0
        self.confidence = self.spodes = self.reads = self.listened_ms = 0
        return self

    def pack(self, buffer: bytearray, at: int) -> None:
        """Write its LOG_BYTES. On a board, a loop over FIELDS would take three times as long."""
        pack_into("<III", buffer, at, self.number, self.convoy, self.uptime_s)
        pack_into("<HBBH", buffer, at + 12, self.ms, self.result, self.stage, self.label)
        pack_into("<BHH", buffer, at + 18, self.confidence, self.spodes, self.reads)
        pack_into("<HBB", buffer, at + 23, self.listened_ms, self.direction, self.speed_kmh)
        buffer[at + 27] = self.free_flow

    def backdate(self, ago_ms: int) -> None:
        """It passed this long before it was noticed, though not before the boot."""
        seconds, ms = divmod(self.ms - ago_ms, 1000)
        seconds += self.uptime_s
        self.uptime_s, self.ms = (seconds, ms) if seconds >= 0 else (0, 0)
