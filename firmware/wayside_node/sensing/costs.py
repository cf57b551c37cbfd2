"""What each read costs: the model's COST section, or the same table in the node's settings."""

import json
from array import array

from wayside_node.compat import const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.model import Model
    from wayside_node.settings import CostTable

    Table = CostTable | dict[str, Any]  # from the settings, or from a model's JSON

VERSION = const(1)
NO_SENSOR = const(-1)
# Where nothing is stated: an assumed 100 mW processor, awake for the 0.4 ms that reading an ADC
# input takes on the emulated Pico (`python -m benchmarks.node_cycles`).
DEFAULT_AWAKE_UW = const(100_000)
DEFAULT_READ_UJ = const(40)
# These limits keep every product and sum below 2^30.
MAX_READ_UJ = const(1_000_000)
MAX_POWER_UW = const(1_000_000)
MAX_WAIT_MS = const(120_000)
MAX_TOTAL_UJ = const(1_000_000_000)


def _whole(value: "Any", least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError
    return value


class Sensor:
    """`price_uj` is what waking it costs in all, with the processor that waits for it."""

    def __init__(self, fields: "list[Any]", awake_uw: int) -> None:
        name, wake_uj, power_uw, warmup_ms, window_ms = fields
        self.name = str(name)
        self.wake_uj = _whole(wake_uj, 0, MAX_READ_UJ)
        self.power_uw = _whole(power_uw, 0, MAX_POWER_UW)
        self.warmup_ms = _whole(warmup_ms, 0, MAX_WAIT_MS)
        self.window_ms = _whole(window_ms, 0, MAX_WAIT_MS)
        self.on_ms = warmup_ms + window_ms
        self.price_uj = wake_uj + ((power_uw + awake_uw) * self.on_ms + 999) // 1000


class Costs:
    """For a model of `count` attributes. `table` is as docs/reads.md gives it, or empty."""

    def __init__(self, count: int, table: "Table | None", name: str = "costs") -> None:
        self.awake_uw = DEFAULT_AWAKE_UW
        self.sensors: "list[Sensor]" = []
        self.sensor_of = array("h", [NO_SENSOR] * count)
        self.read_uj = array("i", [DEFAULT_READ_UJ] * count)
        if table:
            try:
                self._fill(table, count, name)
            except WaysideError:
                raise
            except (ValueError, KeyError, TypeError):
                raise WaysideError(
                    f"{name}: the costs are damaged, or are for another model. "
                    "Train or flash again."
                )
        self.all_uj = sum(self.read_uj) + sum(sensor.price_uj for sensor in self.sensors)
        self.cheapest_uj = min(self.first_uj(attribute) for attribute in range(count))

    def _fill(self, table: "Table", count: int, name: str) -> None:
        if table["version"] != VERSION:
            raise WaysideError(
                f"{name}: the costs have format {table['version']}, and this reads format "
                f"{VERSION}. Upgrade Wayside and flash again."
            )
        self.awake_uw = _whole(table["awake_uw"], 1000, MAX_POWER_UW)
        self.sensors = [Sensor(fields, self.awake_uw) for fields in table["sensors"]]
        if len(table["sensor_of"]) != count or len(table["read_uj"]) != count:
            raise ValueError
        for at in range(count):
            self.sensor_of[at] = _whole(table["sensor_of"][at], NO_SENSOR, len(self.sensors) - 1)
            self.read_uj[at] = _whole(table["read_uj"][at], 0, MAX_READ_UJ)

    def first_uj(self, attribute: int) -> int:
        """The price of an attribute whose sensor is still off."""
        sensor = self.sensor_of[attribute]
        return self.read_uj[attribute] + (self.sensors[sensor].price_uj if sensor >= 0 else 0)


def load_costs(model: "Model", table: "Table | None" = None) -> Costs:
    """The costs in `table` (the settings' `sensing`), or else the model's, or else equal ones."""
    if table:
        return Costs(model.attribute_count, table, "settings")
    data = model.section(b"COST")
    try:
        stored = None if data is None else json.loads(data)
    except (ValueError, RuntimeError):
        raise model.damaged("section COST")
    return Costs(model.attribute_count, stored, model.name)
