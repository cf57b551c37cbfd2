"""The known answer that the audio kernels must give."""

from array import array

from wayside_node.audio import framing
from wayside_node.audio.channel import CEPSTRUM, Channel
from wayside_node.audio.kernel import Kernel
from wayside_node.compat import const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DIGEST = const(3917961)


def swelling_noise() -> "array[int]":
    """A block that grows from a whisper to the rails."""
    block = array("H", range(framing.BLOCK))
    noise = 1
    for n in range(framing.BLOCK):
        noise = noise * 75 % 65537
        block[n] = 2048 + ((noise - 32769) >> (13 - 3 * (n >> 8)))
    return block


def passes(_: None, kernels: "Any") -> bool:
    """Whether the totals of that noise, as each sensor, have the known digest."""
    kernel, block = Kernel(kernels.NAME), swelling_noise()
    digest = 0
    for sensor in (framing.MICROPHONE, framing.GEOPHONE):
        channel = Channel(sensor)
        for spectral in (False, True):
            channel.add(kernel, kernel.measure(block, channel, spectral))
        for total in list(channel.totals) + [channel.feature(CEPSTRUM + 7)]:
            digest = (digest * 31 + total) % 16_777_213
    return digest == _DIGEST


def failure(_: None) -> WaysideError:
    return WaysideError("No audio kernel passes its self-test. Flash the node again.")
