"""The sensors that Home Assistant finds by MQTT discovery, and their state."""

import json
from binascii import crc32

from wayside_node import VERSION
from wayside_node.compat import const
from wayside_node.store.quarters import GEOMETRY, OTHER_COUNTS, SPEED_BIN_KMH
from wayside_node.vehicle import DIRECTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from wayside_node.settings import Settings
    from wayside_node.store.quarters import Quarter

_MOST_CLASSES = const(16)
_SCALE = const(16)  # counts are kept in sixteenths, since they are scaled up by the time not heard
# Each one's key, name, unit and device class.
_MEASUREMENTS = (
    ("p85_kmh", "85th percentile speed", "km/h", "speed"),
    ("battery_v", "Battery", "V", "voltage"),
    ("days_left", "Battery life left", "d", "duration"),
    ("heard_percent", "Time heard", "%", ""),
)


class HomeAssistant:
    """Its counts only grow. The speed and the time heard are since it last `sent`."""

    def __init__(self, board_id: str, settings: "Settings", classes: "Sequence[str]") -> None:
        self._id = "wayside_" + board_id
        self._name = settings.name
        self._counters = [("vehicles", "Vehicles", -1, -1)]  # key, name, direction and class
        about = settings.about
        names = ("", about.right_name or "going right", about.left_name or "going left")
        for direction in (1, 2) if about.microphones == 2 else (-1,):
            way, name = (DIRECTIONS[direction], names[direction]) if direction > 0 else ("all", "")
            if name:
                self._counters.append((way, "Vehicles " + name, direction, -1))
            for place, label in enumerate(classes[:_MOST_CLASSES]):
                if label != (settings.background or "background"):
                    # The key goes into a template, so it holds nothing of the user's text.
                    key = "%s_%08x" % (way, crc32(label.encode()))
                    self._counters.append((key, (label + " " + name).strip(), direction, place))
        self.counts = [0] * len(self._counters)
        self.sent()

    def add(self, quarter: "Quarter") -> None:
        length_s, heard_s = quarter.ends_s - quarter.start_s, quarter.heard_ms // 1000
        self._length_s += length_s
        self._heard_s += min(max(heard_s, 0), length_s)
        heard_s = heard_s if 0 < heard_s < length_s else length_s
        for at, (_, _, direction, place) in enumerate(self._counters):
            for counts in quarter.counts if direction < 0 else [quarter.counts[direction]]:
                heard = sum(counts[1:]) if place < 0 else counts[OTHER_COUNTS + place]
                passed = (heard * _SCALE * length_s + heard_s // 2) // heard_s
                self.counts[at] = self.counts[at] + passed & 0x3FFFFFFF
        for speeds in () if quarter.doubts & GEOMETRY else quarter.speeds:
            for speed_bin, count in speeds.items():
                self._speeds[speed_bin] = self._speeds.get(speed_bin, 0) + count

    def sent(self) -> None:
        self._length_s = self._heard_s = 0
        self._speeds: dict[int, int] = {}

    def _p85_kmh(self) -> "int | None":
        wanted = 85 * sum(self._speeds.values())
        for speed_bin in sorted(self._speeds):
            here = 100 * self._speeds[speed_bin]
            if wanted <= here:
                return SPEED_BIN_KMH * speed_bin + 1 + (SPEED_BIN_KMH * wanted - 1) // here
            wanted -= here
        return None

    def state(self, supply_mv: int, days_left: int) -> bytes:
        state: dict[str, Any] = {
            "p85_kmh": self._p85_kmh(),
            "battery_v": supply_mv // 10 / 100 if supply_mv else None,
            "days_left": days_left if days_left >= 0 else None,
            "heard_percent": 100 * self._heard_s // self._length_s if self._length_s else None,
        }
        for counter, count in zip(self._counters, self.counts):
            state[counter[0]] = count // _SCALE
        return json.dumps(state).encode()

    def discovery(self, state_topic: str, expires_s: int) -> "Iterator[tuple[str, bytes]]":
        """Each sensor's topic and its configuration, to be retained."""
        device = {"identifiers": [self._id], "name": self._name, "sw_version": VERSION}
        device["model"] = "Wayside node"
        counters = [(key, name, "vehicles", "") for key, name, _, _ in self._counters]
        for key, name, unit, device_class in counters + list(_MEASUREMENTS):
            sensor = {
                "name": name,
                "unique_id": self._id + "_" + key,
                "device": device,
                "state_topic": state_topic,
                "value_template": "{{ value_json.%s }}" % key,
                "unit_of_measurement": unit,
                "state_class": "total_increasing" if unit == "vehicles" else "measurement",
                "expire_after": expires_s,
            }
            if device_class:
                sensor["device_class"] = device_class
            yield f"homeassistant/sensor/{self._id}/{key}/config", json.dumps(sensor).encode()
