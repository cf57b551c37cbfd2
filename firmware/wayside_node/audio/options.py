"""The `audio` table of a node's settings: wiring, power, and how the detector decides."""

from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Options:
    """`Options(table)` checks the table; each key left out takes its default."""

    def __init__(self, table: "dict[str, Any] | None" = None) -> None:
        left = dict(table or {})

        def number(key: str, default: int, least: int, most: int) -> int:
            value = left.pop(key, default)
            if type(value) is not int or not least <= value <= most:
                raise _refusal(key, f"must be a whole number from {least} to {most}")
            return value

        # By sensor. The default powers are assumed: an electret and a MAX4466, and an INA333.
        self.pins = (number("microphone_pin", 26, 0, 63), number("geophone_pin", 27, 0, 63))
        self.power_uw = (
            number("microphone_uw", 1500, 0, 1_000_000),
            number("geophone_uw", 200, 0, 1_000_000),
        )
        self.warm_up_ms = number("warm_up_ms", 200, 0, 10_000)
        self.onset_db = number("onset_db", 5, 1, 60)
        self.release_db = number("release_db", min(4, self.onset_db), 1, self.onset_db)
        self.hang_ms = number("hang_ms", 768, 1, 10_000)
        self.min_vehicle_ms = number("min_vehicle_ms", 640, 1, 10_000)
        self.max_vehicle_ms = number("max_vehicle_ms", 15_000, self.min_vehicle_ms, 60_000)
        for key in left:
            raise _refusal(key, "is not a setting")
        if self.pins[0] == self.pins[1]:
            raise _refusal("geophone_pin", "must differ from microphone_pin")


def _refusal(key: str, why: str) -> WaysideError:
    return WaysideError(f"audio.{key} {why}. Correct node.toml.")
