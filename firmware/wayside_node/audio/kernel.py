"""A block of samples to its measures, by the fastest code that passes a self-test."""

import sys
from array import array

from wayside_node.audio import layout
from wayside_node.audio.channel import FEATURES, Channel
from wayside_node.compat import MICROPYTHON, const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KERNELS = ("thumb", "viper", "plain")
_CHECKSUM = const(3917961)


def _module(name: str) -> "Any":
    name = "wayside_node.audio." + name
    __import__(name)
    return sys.modules[name]


class Kernel:
    """`Kernel(name)` loads one of KERNELS. All of them give the same measures, to the bit."""

    def __init__(self, name: str) -> None:
        self.name = name
        spectrum = _module("spectrum_" + name)
        measures = _module("measures_" + name)
        self._scan, self._fft, self._bands = spectrum.scan, spectrum.fft, spectrum.bands
        self._finish, self.accumulate = measures.finish, measures.accumulate
        self.cepstrum = measures.cepstrum
        self._work = array("i", range(layout.FRAME))
        self._state = array("i", bytes(4 * layout.STATE_SIZE))

    def measure(self, block: "array[int]", channel: Channel, spectral: bool) -> "array[int]":
        """A channel's measures of a block. Without `spectral` there is no FFT, and no bands."""
        state = self._state
        state[0] = channel.lane
        state[1] = channel.lanes
        state[2] = channel.fold
        state[57] = 0
        state[58] = 16 if spectral else 0
        while state[57] < channel.frames:
            self._scan(block, self._work, layout.HANN, state)
            if spectral:
                self._fft(self._work, layout.HANN)
                self._bands(self._work, layout.HANN, channel.route, state)
            self._finish(state, layout.MANTISSA_CDB, channel.edges, channel.measures)
        return channel.measures


def swelling_noise() -> "array[int]":
    """A block that grows from a whisper to the rails."""
    block = array("H", range(layout.BLOCK))
    noise = 1
    for n in range(layout.BLOCK):
        noise = noise * 75 % 65537
        block[n] = 2048 + ((noise - 32769) >> (13 - 3 * (n >> 8)))
    return block


def checksum(kernel: Kernel) -> int:
    """A digest of the totals of that noise, as each sensor."""
    block = swelling_noise()
    digest = 0
    for sensor in (layout.MICROPHONE, layout.GEOPHONE):
        channel = Channel(sensor)
        for spectral in (False, True):
            channel.add(kernel, kernel.measure(block, channel, spectral))
        for total in list(channel.totals) + [channel.feature(FEATURES - 1)]:
            digest = (digest * 31 + total) % 16_777_213
    return digest


def choose_kernel() -> Kernel:
    """The first of KERNELS that this board can load and that gives the known answer."""
    for name in KERNELS if MICROPYTHON else KERNELS[-1:]:
        try:
            kernel = Kernel(name)
        except (ImportError, SyntaxError, ValueError, AttributeError):
            continue  # not installed, or not for this processor
        if checksum(kernel) == _CHECKSUM:
            return kernel
    raise WaysideError("No audio kernel passes its self-test. Flash the node again.")
