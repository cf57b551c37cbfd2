"""The one table of a vehicle's fields, and their values in words.

A node loads this only for a console or the user's callback.
"""

from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.vehicle import DIRECTIONS, NO_LABEL, RESULTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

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
    ("free_flow", 27, "<B"),
)
NAMES = [field[0] for field in FIELDS]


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
    if not fields["speed_kmh"]:
        fields["free_flow"] = None  # it only says which speeds are those of free flow
    return fields
