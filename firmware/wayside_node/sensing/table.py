"""A vehicle from table sensors: read in the model's order until a stop rule or the allowance."""

from wayside_node.compat import const
from wayside_node.energy.ledger import FEATURES, SENSORS
from wayside_node.model import MISSING
from wayside_node.sensing.costs import NO_SENSOR, load_costs
from wayside_node.sensing.plan import AFTER_READS, Plan, margin_thresholds
from wayside_node.sensing.source import COUNTED, SENSED, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from wayside_node.board import Board
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model
    from wayside_node.sensing.tally import Tally
    from wayside_node.settings import Settings

_NONE_AWAKE = const(-2)


class TableSource(Source):
    """One sensor is on at a time, and is read to its end before the next is woken.

    So no sensor is woken twice, and none draws current while another warms up.
    """

    def __init__(
        self,
        board: "Board",
        model: "Model",
        ledger: "Ledger",
        settings: "Settings",
        warn: "Callable[[str, str], None]",
    ) -> None:
        self.active = False  # a board finds it here three times as fast as in the base class
        self._board = board
        self._model = model
        self._ledger = ledger
        self.costs = load_costs(model, settings.sensing)
        self._plan = Plan(model)
        self._thresholds = margin_thresholds(model, AFTER_READS)
        self._unread = bytearray(model.attribute_count)
        self._members = [0] * len(self.costs.sensors)
        for sensor in self.costs.sensor_of:
            if sensor != NO_SENSOR:
                self._members[sensor] += 1
        self._awake = _NONE_AWAKE
        self._reads_uj = 0
        self._tally: "Tally | None" = None
        if settings.stop != "none":
            self._load_tally()
        if settings.stop == "margin" and self._thresholds is None:
            warn("stop", "the model has no margin thresholds, so the exact stop is used")

    def _load_tally(self) -> "Tally":
        if self._tally is None:
            from wayside_node.sensing.tally import Tally

            self._tally = Tally(self._model, self._ledger)
        return self._tally

    def sense(self, readings: "array[int]", effort: "Effort") -> int:
        unread = self._unread
        for attribute in range(len(unread)):
            readings[attribute] = MISSING
            unread[attribute] = 1
        self.reads = self.listened_ms = self._reads_uj = 0
        tally = None if effort.stop == "none" else self._load_tally()
        try:
            afforded = self._read(readings, effort, tally)
        finally:
            self.stop()
            awake_mw = self.costs.awake_uw // 1000
            duration_us = min(self._reads_uj, 1_000_000) * 1000 // awake_mw
            self._ledger.charge_uj(FEATURES, self._reads_uj, duration_us)
            if tally is not None:
                tally.charge()
        if not self.reads:
            return SENSED if afforded else COUNTED
        for reading in readings:
            if reading != MISSING:
                return SENSED
        return COUNTED  # a label would be no more than the commonest class

    def _read(self, readings: "array[int]", effort: "Effort", tally: "Tally | None") -> bool:
        """Reads until enough is known. False if the allowance ran out first."""
        board, unread, tree = self._board, self._unread, self._plan.tree
        sensor_of, read_uj = self.costs.sensor_of, self.costs.read_uj
        thresholds = self._thresholds if effort.stop == "margin" else None
        exact = tally if thresholds is None else None
        order = self._plan.order if exact is None else self._plan.exact_order
        node = -1 if exact is None or not len(tree) else 0
        left_uj = effort.sensor_uj
        cursor = on_sensor = 0
        awake, name = _NONE_AWAKE, ""
        if tally is not None:
            tally.start()
        for done in range(len(unread)):
            if exact is not None and exact.certain():
                break
            while not unread[order[cursor]]:
                cursor += 1
            attribute = order[cursor] if node < 0 else tree[node]
            if not unread[attribute] or (on_sensor and sensor_of[attribute] != awake):
                attribute = self._next_on_sensor(order, cursor, on_sensor)
                node = -1
            sensor = sensor_of[attribute]
            left_uj -= read_uj[attribute] if sensor == awake else self.costs.first_uj(attribute)
            if left_uj < 0:
                return False
            if sensor != awake:
                awake, name = sensor, self._wake(sensor)
                on_sensor = 0 if sensor == NO_SENSOR else self._members[sensor]
            self._reads_uj += read_uj[attribute]
            reading = readings[attribute] = board.read(name, attribute)
            unread[attribute] = 0
            self.reads = done + 1
            if on_sensor:
                on_sensor -= 1
            if tally is not None:
                found = tally.add(attribute, reading)
                if node >= 0:
                    node = (found >= 0 and tree[node + 1 + found]) or -1
                if thresholds is not None and tally.lead >= thresholds[done]:
                    break
        return True

    def _next_on_sensor(self, order: "array[int]", cursor: int, on_sensor: int) -> int:
        sensor_of, unread = self.costs.sensor_of, self._unread
        while on_sensor and not (
            unread[order[cursor]] and sensor_of[order[cursor]] == self._awake
        ):
            cursor += 1
        return order[cursor]

    def _wake(self, index: int) -> str:
        self.stop()
        self._awake = index
        if index == NO_SENSOR:
            return ""
        sensor = self.costs.sensors[index]
        self._board.power(sensor.name, True)
        self._ledger.charge_uj(SENSORS, sensor.wake_uj)
        self._ledger.charge_time(SENSORS, sensor.power_uw, sensor.on_ms)
        self._board.wait(sensor.on_ms)
        self.listened_ms += sensor.on_ms
        return sensor.name

    def stop(self) -> None:
        index, self._awake = self._awake, _NONE_AWAKE
        if index != _NONE_AWAKE:
            # Even with no rail to switch, this tells the board that its values are now stale.
            self._board.power("" if index == NO_SENSOR else self.costs.sensors[index].name, False)
