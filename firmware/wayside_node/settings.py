"""What node.toml becomes on the board: one flat, versioned JSON object, checked at boot."""

import json

from wayside_node.compat import const
from wayside_node.energy.effort import STOP_RULES, UNLIMITED
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

VERSION = const(1)
NO_PIN = const(-1)
MAX_NAME_LENGTH = const(64)
_DAY_MS = const(86_400_000)
_MAX_PIN = const(63)

BOARDS = ("pico", "pico_w", "pico2", "portable")
WAKE_MODES = ("pin", "poll", "timer", "always")


class Settings:
    """`Settings(values)` checks a dictionary of them; each one left out takes its default."""

    def __init__(self, values: "dict[str, Any] | None" = None, file: str = "settings") -> None:
        self._file = file
        self._left = dict(values or {})
        self._left.pop("version", None)
        number, text, table = self._number, self._text, self._table

        self.name = text("name", "node")
        self.board = text("board", "pico", BOARDS)
        self.clock_hz = number("clock_hz", 0, 0, 1_000_000_000)  # 0 keeps the board's own
        self.cpu_mhz = self.clock_hz // 1_000_000 or 125
        self.watchdog = self._flag("watchdog", True)
        self.led_s = number("led_s", 300, 0, 86_400)
        self.led_pin = number("led_pin", NO_PIN, NO_PIN, _MAX_PIN)  # else the board's own
        self.supply_pin = number("supply_pin", NO_PIN, NO_PIN, _MAX_PIN)  # else the board's own
        self.supply_full_scale_mv = number("supply_full_scale_mv", 9900, 1, 60_000)
        self.supply_drop_mv = number("supply_drop_mv", 0, 0, 1000)

        self.wake = text("wake", "pin", WAKE_MODES)
        self.trigger_pin = number("trigger_pin", 16, NO_PIN, _MAX_PIN)
        self.trigger_high = self._flag("trigger_high", True)
        self.poll_ms = number("poll_ms", 250, 10, _DAY_MS)
        self.quiet_ms = number("quiet_ms", 300, 0, 60_000)
        self.holdoff_ms = number("holdoff_ms", 6000, 0, 600_000)
        self.stuck_ms = number("stuck_ms", 60_000, 1000, _DAY_MS)

        self.scheduler = text("scheduler", "")  # empty for the engine's default
        self.capacity = number("capacity", 16, 1, 256)
        self.gap_ms = number("gap_ms", 10_000, 0, 600_000)
        self.hold_ms = number("hold_ms", 120_000, 0, 3_600_000)
        self.deadline_ms = number("deadline_ms", 1000, 0, 60_000)
        self.settled_bits = number("settled_bits", 8, 0, 1000)  # 0 never leaves a vehicle
        self.background = text("background", "")
        self.unsure_percent = number("unsure_percent", -1, -1, 100)  # -1 for the model's own

        self.listen_ms = number("listen_ms", 5000, 1, 600_000)
        self.sensor_uj = number("sensor_uj", UNLIMITED, 0, UNLIMITED)
        self.stop = text("stop", "none", STOP_RULES)
        self.steps = number("steps", UNLIMITED, 0, UNLIMITED)
        self.allowance_uj = number("allowance_uj", UNLIMITED, 0, UNLIMITED)

        self.heartbeat_s = number("heartbeat_s", 600, 1, 3600)
        self.flush_s = number("flush_s", 600, 1, 3600)
        self.log_kb = number("log_kb", 512, 16, 65_536)
        self.totals_kb = number("totals_kb", 128, 8, 65_536)
        self.cutoff_mv = number("cutoff_mv", 1900, 0, 60_000)

        # {sensor: the pin that powers it when high}
        self.rails = table("rails")
        # {attribute: {"pin", "gain", "offset"}}: its value is gain x a 12-bit count + offset
        self.inputs = table("inputs")
        self.awake_uw = number("awake_uw", 100_000, 1000, 10_000_000)
        self.idle_uw = number("idle_uw", self.awake_uw, 1000, 10_000_000)  # while DMA samples
        self.sleep_uw = number("sleep_uw", 5000, 0, 10_000_000)  # with every part's standby
        # {operation: cycles}, in place of the engine's and the node's own figures
        self.cycles = table("cycles")
        # Each of these belongs to the part of the firmware that reads it.
        self.audio = table("audio")
        self.sensing = table("sensing")
        self.governor = table("governor")  # empty for a fixed allowance

        for key in self._left:
            raise self._refusal(key, "is not a setting")
        self._check_tables()

    def _refusal(self, key: str, why: str) -> WaysideError:
        return WaysideError(f"{self._file}: {key} {why}. Correct node.toml and flash again.")

    def _number(self, key: str, default: int, least: int, most: int) -> int:
        value = self._left.pop(key, default)
        if type(value) is not int or not least <= value <= most:
            raise self._refusal(key, f"must be a whole number from {least} to {most}")
        return value

    def _flag(self, key: str, default: bool) -> bool:
        value = self._left.pop(key, default)
        if not isinstance(value, bool):
            raise self._refusal(key, "must be true or false")
        return value

    def _text(self, key: str, default: str, choices: "tuple[str, ...]" = ()) -> str:
        value = self._left.pop(key, default)
        if choices and value not in choices:
            raise self._refusal(key, "must be one of " + ", ".join(choices))
        if not isinstance(value, str) or (key == "name" and len(value) > MAX_NAME_LENGTH):
            raise self._refusal(key, f"must be text of at most {MAX_NAME_LENGTH} characters")
        return value

    def _table(self, key: str) -> "dict[str, Any]":
        value = self._left.pop(key, {})
        if not isinstance(value, dict):
            raise self._refusal(key, "must be a table")
        return value

    def _check_tables(self) -> None:
        for operation, cycles in self.cycles.items():
            if type(cycles) is not int or not 0 <= cycles <= 100_000_000:
                raise self._refusal("cycles." + operation, "must be from 0 to 100000000")
        if self.wake == "pin" and self.trigger_pin == NO_PIN:
            raise self._refusal("trigger_pin", "is needed to wake on a pin")
        for sensor, pin in self.rails.items():
            if not _is_pin(pin) or pin == self.trigger_pin:
                raise self._refusal("rails." + sensor, "must be a pin other than the trigger's")
        for attribute, wiring in self.inputs.items():
            if not (
                isinstance(wiring, dict)
                and _is_pin(wiring.get("pin"))
                and all(key in ("pin", "gain", "offset") for key in wiring)
                and all(type(value) in (int, float) for value in wiring.values())
            ):
                raise self._refusal("inputs." + attribute, "takes a pin, a gain and an offset")


def _is_pin(pin: "Any") -> bool:
    return type(pin) is int and 0 <= pin <= _MAX_PIN


def parse_settings(text: "str | bytes", file: str = "settings.json") -> Settings:
    """The settings in a file's text, which is `{"version": 1, ...}`."""
    try:
        values = json.loads(text)
        version = values["version"]
    except (ValueError, KeyError, TypeError, RuntimeError):
        raise WaysideError(f"{file} is damaged. Flash the node again.")
    if version != VERSION:
        raise WaysideError(
            f"{file} has format {version}, and this firmware reads format {VERSION}. "
            "Flash the node again, so that firmware and settings match."
        )
    return Settings(values, file)
