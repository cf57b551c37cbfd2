"""One vehicle, from its detection to its line in the log, and the one table of its fields."""

from struct import pack_into

from wayside_node.compat import const
from wayside_node.energy.effort import STAGE_NAMES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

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

# Each field's name, and its first byte and `struct` format in the log. The console, the user's
# callback and the exports list them in this order. A new field takes the next free byte, and a
# place in `Vehicle.pack`.
FIELDS = (
    ("number", 0, "<I"),
    ("convoy", 4, "<I"),
    ("uptime_s", 8, "<I"),
    ("ms", 12, "<H"),
    ("result", 14, "<B"),
    ("label", 16, "<H"),
    ("confidence", 18, "<B"),
    ("spodes", 19, "<H"),
    ("reads", 21, "<H"),
    ("listened_ms", 23, "<H"),
    ("stage", 15, "<B"),
    ("direction", 25, "<B"),
    ("speed_kmh", 26, "<B"),
)
NAMES = [field[0] for field in FIELDS]
LOG_BYTES = const(27)  # the next free byte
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
        self.number = self.convoy = self.direction = self.speed_kmh = 0
        self.confidence = self.spodes = self.reads = self.listened_ms = 0
        return self

    def pack(self, buffer: bytearray, at: int) -> None:
        """Write its LOG_BYTES. On a board, a loop over FIELDS would take three times as long."""
        pack_into("<III", buffer, at, self.number, self.convoy, self.uptime_s)
        pack_into("<HBBH", buffer, at + 12, self.ms, self.result, self.stage, self.label)
        pack_into("<BHH", buffer, at + 18, self.confidence, self.spodes, self.reads)
        pack_into("<HBB", buffer, at + 23, self.listened_ms, self.direction, self.speed_kmh)

    def backdate(self, ago_ms: int) -> None:
        """It passed this long before it was noticed, though not before the boot."""
        seconds, ms = divmod(self.ms - ago_ms, 1000)
        seconds += self.uptime_s
        self.uptime_s, self.ms = (seconds, ms) if seconds >= 0 else (0, 0)


def named(names: "Sequence[str]", index: int, kind: str) -> str:
    """A log may hold a number that this version has no name for."""
    return names[index] if 0 <= index < len(names) else f"{kind} {index}"


def in_words(fields: "dict[str, Any]", classes: "Sequence[str]") -> "dict[str, Any]":
    """The same dictionary, with names for the numbers that stand for them."""
    label = fields["label"]
    fields["label"] = "" if label == NO_LABEL else named(classes, label, "class")
    fields["result"] = named(RESULTS, fields["result"], "result")
    fields["stage"] = named(STAGE_NAMES, fields["stage"], "stage")
    fields["direction"] = named(DIRECTIONS, fields["direction"], "direction")
    fields["speed_kmh"] = fields["speed_kmh"] or None
    return fields
