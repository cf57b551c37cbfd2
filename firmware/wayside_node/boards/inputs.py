"""Where a real board's readings come from: an ADC pin, or the user's `read_sensor`."""

from machine import ADC, Pin

from wayside_node.boards.health import READING
from wayside_node.errors import WaysideError
from wayside_node.model import MAX_READING, MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.boards.hooks import Hooks
    from wayside_node.model import Model
    from wayside_node.settings import Input


class Inputs:
    def __init__(
        self,
        model: "Model",
        wiring: "dict[str, Input]",
        hooks: "Hooks",
        warn: "Callable[[str, str], None]",
    ) -> None:
        self._model = model
        self._hooks = hooks
        self._warn = warn
        self._names = model.attribute_names()
        if any(model.nominal):
            from wayside_node.model.nominal import levels_of

            self._levels = levels_of(model)
        # What each sensor gave since it was powered, so that it is asked once a vehicle.
        self.values: dict[str, Any] = {}
        self._adcs = {}
        for name, wire in wiring.items():
            if name not in self._names:
                raise WaysideError(
                    f"settings: inputs.{name} is not an attribute of the model. "
                    "Correct node.toml and flash again."
                )
            self._adcs[name] = (ADC(Pin(wire.pin)), wire.gain, wire.offset)

    def read(self, sensor: str, attribute: int) -> int:
        name = self._names[attribute]
        if name in self._adcs:
            value = _measure(self._adcs[name])
        else:
            if sensor not in self.values:
                self.values[sensor] = self._ask(sensor, name)
            value = self.values[sensor].get(name)
        return self._reading(attribute, value)

    def _ask(self, sensor: str, name: str) -> "Any":
        if not self._hooks.has("read_sensor"):
            self._warn("sensor", f"Nothing reads {name}. Give it an input, or write read_sensor.")
            return {}
        values = self._hooks.call(READING, "read_sensor", sensor)
        if isinstance(values, dict):
            return values
        if values is not None:
            self._warn("user", "read_sensor must return a dictionary of attributes and values.")
        return {}

    def _reading(self, attribute: int, value: "Any") -> int:
        if value is None or value != value:
            return MISSING
        if self._model.nominal[attribute]:
            return self._levels[attribute].index(value)
        if not isinstance(value, (int, float)):
            self._warn(
                "user", "read_sensor must give a number for " + self._names[attribute] + "."
            )
            return MISSING
        return _scaled(value, self._model.scales[attribute])


# These are apart so that no frame of a read is large enough to come from the heap, which is slow.
def _measure(wire: "tuple[Any, float, float]") -> float:
    adc, gain, offset = wire
    return (adc.read_u16() >> 4) * gain + offset


def _scaled(value: float, scale: int) -> int:
    value = value * 10**scale if scale >= 0 else value / 10**-scale
    return round(max(-MAX_READING, min(MAX_READING, value)))
