"""A recorded clip through the front end, as one vehicle, for `wayside parity`."""

from array import array

from wayside_node.audio.framing import BLOCK
from wayside_node.audio.front_end import FrontEnd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.audio.kernel import Kernel
    from wayside_node.model import Model


def hear(model: "Model", clip: "Any", kernel: "Kernel") -> "list[int]":
    """The readings of an open file of whole blocks, which interleave the sensors' counts."""
    front = FrontEnd(model)
    block = array("H", range(len(front.channels) * BLOCK))
    while clip.readinto(block):
        for channel in front.channels:
            channel.add(kernel, kernel.measure(block, channel, True))
    readings = array("i", range(model.attribute_count))
    front.read(readings)
    return list(readings)
