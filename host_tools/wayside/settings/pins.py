"""Whether the pins and the clock of a node.toml can work on its board."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from wayside.settings.schema import I2S_PINS, NodeToml
from wayside_node.settings import Options, Settings

_HEADER_PINS = (*range(23), 26, 27, 28)  # those that a Pico of any kind brings out
_ADC_PINS = (26, 27, 28)
_VSYS_PIN, _LED_PIN = 29, 25
_ANALOG = ("audio.", "inputs.", "board.supply_pin")
_FASTEST_MHZ = 300  # well beyond this, a Pico hangs
# Every speed that an RP2's PLL makes of its 12 MHz crystal, as the pico-sdk searches for them.
_PLL_HZ = {
    12_000 * feedback // (first * second) * 1000
    for feedback in range(63, 134)
    for first in range(1, 8)
    for second in range(1, first + 1)
    if 12_000 * feedback % (first * second) == 0 and 12 * feedback <= _FASTEST_MHZ * first * second
}

Conflict = tuple[str, str, str]
"""A key, what to say of it, and a related key."""


class PinUse(NamedTuple):
    key: str
    pin: int
    place: str = ""  # where the key was set

    @property
    def analog(self) -> bool:
        return self.key.startswith(_ANALOG) and self.key.removeprefix("audio.") not in I2S_PINS


def _stated(table: Mapping[str, Any], prefix: str = "") -> Iterator[PinUse]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _stated(value, f"{prefix}{key}.")
        elif key.rpartition("_")[2] == "pin" and prefix[:-1] not in ("costs", "traffic.mix"):
            yield PinUse(prefix + key, value)


def pins_used(values: NodeToml, sensors: Iterable[str] = ()) -> list[PinUse]:
    """The defaults of the trigger and of those sound `sensors`, then every pin that is stated."""
    defaults = {f"audio.{name}_pin": getattr(Options, f"{name}_pin") for name in sensors}
    if values.i2s and defaults.pop("audio.microphone_pin", None):
        defaults |= {f"audio.{key}": pin for key, pin in I2S_PINS.items()}
    defaults["wake.trigger_pin"] = Settings.trigger_pin
    unfitted = {"rtc": not values.rtc.chip, "latch": not values.latch.enabled}
    sections = {name: table for name, table in values.given().items() if not unfitted.get(name)}
    stated = {use.key: use.pin for use in _stated(sections) if type(use.pin) is int}
    pins = {key: pin for key, pin in defaults.items() if key not in stated} | stated
    if values.wake.mode not in ("pin", "poll"):
        del pins["wake.trigger_pin"]
    return [PinUse(key, pin) for key, pin in pins.items()]


def _lacking(board: str, use: PinUse) -> str:
    if use.analog:
        reads_vsys = use.pin == _VSYS_PIN and not use.key.startswith("audio.")
        return "" if use.pin in _ADC_PINS or reads_vsys else "no ADC pin. Choose 26, 27 or 28."
    own_led = (use.key, use.pin) == ("board.led_pin", _LED_PIN) and not board.endswith("_w")
    if use.pin in _HEADER_PINS or own_led:
        return ""
    return "not on the board's header. Choose a GP number from 0 to 22, or 26 to 28."


def conflicts(values: NodeToml, sensors: Iterable[str] = ()) -> Iterator[Conflict]:
    """`sensors` are those that the model listens with, once that is known."""
    board, clock_hz = values.board.profile, values.board.clock_hz
    taken: dict[int, str] = {}
    for use in pins_used(values, sensors):
        if board != "portable" and (why := _lacking(board, use)):
            yield use.key, f"is {use.pin}, which is {why}", use.key
        other = taken.setdefault(use.pin, use.key)
        # A model takes either inputs or sound, so one file may give a pin to both.
        if other != use.key and {other[:6], use.key[:6]} != {"inputs", "audio."}:
            yield use.key, f"is {use.pin}, and so is {other}. Give each a pin of its own.", other
    if board != "portable" and clock_hz and clock_hz // 1000 * 1000 not in _PLL_HZ:
        whole = (hz for hz in _PLL_HZ if hz % 1_000_000 == 0)
        nearest_hz = min(whole, key=lambda hz: (abs(hz - clock_hz), hz))
        why = f"is {clock_hz:,}, which the board cannot run at. The nearest is {nearest_hz:_}."
        yield "board.clock_hz", why, "board.profile"
