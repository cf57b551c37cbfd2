"""The model's FRNT section, which says what each attribute is a feature of, and its decoder."""

import struct

from wayside_node.audio import framing
from wayside_node.audio.channel import FEATURES, Channel
from wayside_node.compat import const
from wayside_node.model import MAX_READING, MISSING, ModelError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from wayside_node.model import Model

TAG = b"FRNT"
VERSION = const(1)
# Version, unsure percent, background class or -1, rate, block, gain in cdB, a file's channels.
# Then a byte for each of those channels, its sensor, and one for each attribute, its feature.
HEAD = "<BBhHHhB"
HEAD_BYTES = const(11)
UNUSED = const(255)  # a file's channel that is no sensor's
SENSOR_SHIFT = const(6)  # an attribute's byte is its sensor << 6 | its feature


class FrontEnd:
    """Turns a vehicle's blocks into a model's readings. Nothing is allocated after `__init__`."""

    def __init__(self, model: "Model") -> None:
        self._decode(model)
        used = sorted({code >> SENSOR_SHIFT for code in self.codes})
        self.channels = [Channel(sensor, lane, len(used)) for lane, sensor in enumerate(used)]
        self._scales = model.scales

    def _decode(self, model: "Model") -> None:
        data = model.needed(TAG)
        if data and data[0] > VERSION:
            raise ModelError(
                f"{model.name}: its front end has format {data[0]}, and this Wayside reads "
                f"format {VERSION}. Update Wayside and flash again."
            )
        if len(data) < HEAD_BYTES:
            raise model.damaged("section FRNT")
        head = struct.unpack_from(HEAD, data)
        version, self.unsure_percent, self.background, rate_hz, block, self.gain_cdb, count = head
        self.file_channels = data[HEAD_BYTES : HEAD_BYTES + count]
        self.codes = data[HEAD_BYTES + count :]
        sensors = len(framing.SENSORS)
        if not (
            (version, rate_hz, block) == (VERSION, framing.RATE_HZ, framing.BLOCK)
            and self.unsure_percent <= 100
            and -1 <= self.background < model.class_count
            and len(self.codes) == model.attribute_count
            and all(sensor < sensors or sensor == UNUSED for sensor in self.file_channels)
            and all(code & 63 < FEATURES for code in self.codes)
            and all(code >> SENSOR_SHIFT in list(self.file_channels) for code in self.codes)
            and all(0 <= scale <= 8 for scale in model.scales)
        ):
            raise model.damaged("section FRNT")

    def read(self, readings: "array[int]") -> int:
        """Set the readings from what was heard so far, and return how many are not MISSING."""
        known = 0
        for attribute in range(len(self.codes)):
            readings[attribute] = self._reading(self.codes[attribute], self._scales[attribute])
            known += readings[attribute] != MISSING
        return known

    def _reading(self, code: int, scale: int) -> int:
        channel = self.channels[-1 if code >> SENSOR_SHIFT else 0]
        if not channel.blocks:
            return MISSING
        reading = channel.feature(code & 63)
        while scale:
            scale -= 1
            if abs(reading) > MAX_READING // 10:
                return MAX_READING if reading > 0 else -MAX_READING
            reading *= 10
        return reading
