"""The usual vehicle of each lane, which a model with the section ROAD measures the others against.

A microphone, a surface and a distance shift every feature, and they shift a road's cars alike.
"""

from array import array

from wayside_node.audio.channel import SWEPT
from wayside_node.audio.front_end import FrontEnd
from wayside_node.compat import const
from wayside_node.part import Part
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.model import Model

TAG = b"ROAD"
VERSION = const(1)  # the section's one byte
SETTLED = const(8)  # vehicles that make a reference

_MEMORY = const(64)  # vehicles
_FINE = const(4)  # bits kept below a reading's unit
# An attribute leans by one for each vehicle on one side of the reference, and back by three for
# each on the other. Chance alone seldom takes it this far, and nor does a short row of lorries.
_MOVED = const(20)
_LANES = const(3)  # all vehicles, those going right, and those going left


def check_section(model: "Model") -> None:
    if model.needed(TAG) != bytes((VERSION,)) or any(model.scales):
        raise model.damaged(TAG)


class Reference(Part):
    """Each vehicle pulls the reference towards itself, but never by more than a usual one would.

    So it settles near the median, which the host takes of a whole input. A direction with too few
    vehicles of its own uses the reference of them all.
    """

    kind = frames.REFERENCE

    def __init__(self, model: "Model", warn: "Callable[[str, str], None]") -> None:
        check_section(model)
        self._warn, self._model_hash = warn, model.crc & 0x3FFFFFFF
        self._codes = FrontEnd(model).codes
        size = model.attribute_count
        self._vehicles = array("i", [0] * _LANES)
        self._centres = [array("i", [0] * size) for _ in range(_LANES)]
        self._spreads = array("i", [0] * size)  # the mean distance from the reference
        self._leans = array("i", [0] * size)

    def compare(self, readings: "array[int]", direction: int) -> bool:
        """Learn from a vehicle, and leave its readings less the reference's.

        False if the reference has not settled, so that the vehicle can have no class.
        """
        settled = self._vehicles[0] >= SETTLED
        for attribute in range(len(readings)):
            readings[attribute] = self._compare(attribute, readings[attribute], direction)
        self._count(0)
        if direction:
            self._count(direction)
        return settled and not self._moved()

    def _compare(self, attribute: int, reading: int, direction: int) -> int:
        if self._codes[attribute] == SWEPT:
            return 1 if direction else 0
        reading <<= _FINE
        off = reading - self._centres[self._lane_for(direction)][attribute]
        self._note(attribute, off)
        self._pull(0, attribute, reading)
        if direction:
            self._pull(direction, attribute, reading)
        return off + (1 << _FINE - 1) >> _FINE

    def _lane_for(self, direction: int) -> int:
        return direction if self._vehicles[direction] >= SETTLED else 0

    def _note(self, attribute: int, off: int) -> None:
        vehicles = self._vehicles[0]
        if vehicles:
            self._spreads[attribute] += (abs(off) - self._spreads[attribute]) // vehicles
        side = (off >= 1 << _FINE) - (off <= -1 << _FINE)
        lean = self._leans[attribute] if vehicles >= SETTLED else 0
        self._leans[attribute] = lean + side * (3 if lean * side < -2 else 1)

    def _pull(self, lane: int, attribute: int, reading: int) -> None:
        off = reading - self._centres[lane][attribute]
        if self._vehicles[lane]:
            off = max(-self._spreads[attribute], min(off, self._spreads[attribute]))
            off = 3 * off // (2 * self._vehicles[lane] + 2)
        self._centres[lane][attribute] += off

    def _count(self, lane: int) -> None:
        self._vehicles[lane] = min(self._vehicles[lane] + 1, _MEMORY)

    def _moved(self) -> bool:
        """Start again if vehicle after vehicle has differed in the same way."""
        for attribute in range(len(self._leans)):
            if abs(self._leans[attribute]) >= _MOVED:
                self._trust(0)
                self._warn("moved", "the road sounds different, so its usual vehicle is relearnt")
                return True
        return False

    def _trust(self, most_vehicles: int) -> None:
        for lane in range(_LANES):
            self._vehicles[lane] = min(self._vehicles[lane], most_vehicles)

    def _arrays(self) -> "list[array[int]]":
        return [self._vehicles, self._spreads, self._leans] + self._centres

    def save(self) -> "list[int]":
        return [self._model_hash] + [word for words in self._arrays() for word in words]

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if len(saved) != len(self.save()) or saved[0] != self._model_hash:
            return
        at = 1
        for words in self._arrays():
            for index in range(len(words)):
                words[index] = saved[at + index]
            at += len(words)
        if not woke:  # it may have been carried elsewhere, so let the next vehicles count for more
            self._trust(SETTLED)
