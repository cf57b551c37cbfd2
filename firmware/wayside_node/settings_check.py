"""What makes a damaged settings file safe: each value's type and range, and pins that clash.

The host's schema takes its ranges from here, and refuses every other mistake before flashing.
"""

from wayside_node import settings as kinds
from wayside_node.energy.effort import STOP_RULES, UNLIMITED
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PIN = (0, 63)
# Stored settings may have these, and "detector", from when there were two ways to listen.
LEVEL_KEYS = ("onset_db", "release_db", "hang_ms", "min_vehicle_ms", "max_vehicle_ms")
OPERATION_CYCLES = (0, 100_000_000)
COUNT = (0, UNLIMITED)  # the range of a whole number that is not listed below
_PIN_OR_NONE = (kinds.NO_PIN, PIN[1])
_SIGNED = (-UNLIMITED, UNLIMITED)
RANGES = {
    "clock_hz": (0, 1_000_000_000), "led_s": (0, 86_400), "led_pin": _PIN_OR_NONE,
    "supply_pin": _PIN_OR_NONE, "supply_full_scale_mv": (1, 60_000), "supply_drop_mv": (0, 1000),
    "trigger_pin": _PIN_OR_NONE, "poll_ms": (10, 86_400_000), "quiet_ms": (0, 60_000),
    "holdoff_ms": (0, 600_000), "stuck_ms": (1000, 86_400_000),
    "capacity": (1, 256), "gap_ms": (0, 600_000), "hold_ms": (0, 3_600_000),
    "deadline_ms": (0, 60_000), "settled_bits": (0, 1000), "unsure_percent": (-1, 100),
    "listen_ms": (1, 600_000), "heartbeat_s": (1, 3600), "flush_s": (1, 3600),
    "log_kb": (16, 65_536), "totals_kb": (8, 65_536), "cutoff_mv": (0, 60_000),
    "awake_uw": (1000, 10_000_000), "idle_uw": (1000, 10_000_000), "sleep_uw": (0, 10_000_000),
    "pin": PIN, "microphone_pin": PIN, "geophone_pin": PIN, "microphone_uw": (0, 1_000_000),
    "geophone_uw": (0, 1_000_000), "warm_up_ms": (0, 10_000),
    "reserve_percent": (0, 90), "tolerance_permille": (0, 200),
    "sda_pin": PIN, "scl_pin": PIN, "hold_pin": _PIN_OR_NONE, "mute_pin": _PIN_OR_NONE,
    "check_s": (60, 86_400), "backlog_blocks": (0, 64), "off_uw": (0, 1_000_000),
    "waste_uw": (10, 1_000_000), "sun_step_s": (1, UNLIMITED), "horizon_s": (1, UNLIMITED),
    "unmetered_uw": _SIGNED, "light_uj": _SIGNED, "weak_mj": _SIGNED,
    "second_microphone_pin": _PIN_OR_NONE, "spacing_mm": (100, 1000),
    "sck_pin": _PIN_OR_NONE, "ws_pin": _PIN_OR_NONE, "channel_offset_us": (-550, 550),
    "right_lane_mm": (0, 50_000), "left_lane_mm": (0, 50_000),
}  # fmt: skip
_CHOICES = {"board": kinds.BOARDS, "wake": kinds.WAKE_MODES, "stop": STOP_RULES}
_CHOICES["rtc"] = ("",) + kinds.RTC_CHIPS
_FRACTIONS = ("gain", "offset")
_WANTED = {bool: "true or false", str: "text", float: "a number", list: "a list"}


def _refusal(key: str, why: str) -> WaysideError:
    return WaysideError(f"{key} {why}. Correct node.toml and flash again.")


def _check_whole(key: str, value: "Any", span: "tuple[int, int]") -> None:
    if type(value) is not int or not span[0] <= value <= span[1]:
        raise _refusal(key, f"must be a whole number from {span[0]} to {span[1]}")


def _table(key: str, values: "Any") -> "dict[str, Any]":
    # MicroPython's json takes any value as a key.
    if not (isinstance(values, dict) and all(type(name) is str for name in values)):
        raise _refusal(key, "must be a table of names")
    return values


def fill(record: kinds.Record, values: "Any", place: str) -> None:
    """Give `record` these values, each of which must be of the same kind as its default."""
    defaults = type(record).__dict__
    for key, value in values.items():
        kind = float if key in _FRACTIONS and key in defaults else type(defaults.get(key))
        kind = list if kind is tuple else kind
        if not (kind is int or kind in _WANTED) or key[0] == "_":
            raise _refusal(place + key, "is not a setting")
        if key in _CHOICES and value not in _CHOICES[key]:
            raise _refusal(place + key, "must be one of " + ", ".join(_CHOICES[key]))
        if kind is int:
            _check_whole(place + key, value, RANGES.get(key, COUNT))
        elif type(value) is not kind and (kind, type(value)) != (float, int):
            raise _refusal(place + key, "must be " + _WANTED[kind])
        setattr(record, key, value)
    for key, default in defaults.items():
        if type(default) is int and default < -UNLIMITED and key not in values:
            raise _refusal(place + key, "is missing")
    if isinstance(record, kinds.Options) and not record.i2s:
        for key in ("geophone_pin", "second_microphone_pin"):
            if record[key] == record.microphone_pin:
                raise _refusal(place + key, "must differ from microphone_pin")


def _without_level_detector(audio: "dict[str, Any]") -> "dict[str, Any]":
    kept = {key: audio[key] for key in audio if key != "detector" and key not in LEVEL_KEYS}
    if audio.get("detector") == "level" or any(key in audio for key in LEVEL_KEYS):
        kept["had_level_detector"] = True
    return kept


def fill_settings(settings: kinds.Settings, values: "dict[str, Any]", place: str) -> None:
    _table(place + "its text", values).pop("version", None)
    settings.rails, inputs, settings.cycles, audio, sensing, governor = (
        _table(place + key, values.pop(key, {}))
        for key in ("rails", "inputs", "cycles", "audio", "sensing", "governor")
    )
    settings.uplink = _table(place + "uplink", values.pop("uplink", {}))
    settings.about = kinds.About(
        _table(place + "about", values.pop("about", {})), place + "about."
    )
    fill(settings, values, place)
    settings.idle_uw = values.get("idle_uw", settings.awake_uw)
    settings.audio = kinds.Options(_without_level_detector(audio), place + "audio.")
    settings.sensing = kinds.CostTable(sensing, place + "sensing.") if sensing else None
    settings.governor = kinds.Budget(governor, place + "governor.") if governor else None
    settings.inputs = {}
    for name, wiring in inputs.items():
        key = place + "inputs." + name
        settings.inputs[name] = kinds.Input(_table(key, wiring), key + ".")

    if len(settings.name) > kinds.MAX_NAME_LENGTH:
        raise _refusal(place + "name", "is too long")
    for name, cycles in settings.cycles.items():
        _check_whole(place + "cycles." + name, cycles, OPERATION_CYCLES)
    for key in ("curve_mv", "sun_uw") if settings.governor else ():
        for number in getattr(settings.governor, key):
            _check_whole(place + "governor." + key, number, COUNT)
    if settings.wake == "pin" and settings.trigger_pin == kinds.NO_PIN:
        raise _refusal(place + "trigger_pin", "is needed to wake on a pin")
    for name, pin in settings.rails.items():
        _check_whole(place + "rails." + name, pin, PIN)
        if pin == settings.trigger_pin:
            raise _refusal(place + "rails." + name, "must be a pin other than the trigger's")
