"""A block of samples to its measures, by the fastest code that passes a self-test."""

from array import array

from wayside_node.audio import framing
from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import HANN, MANTISSA_CDB
from wayside_node.compat import const

# The words of a frame's state that the caller sets. `plain` explains them all.
_NEXT_SAMPLE = const(0)
_STRIDE = const(1)
_FOLD = const(2)
_FRAMES_DONE = const(57)
_BANDS_USED = const(58)
_STATE_SIZE = const(59)


class Kernel:
    """`Kernel(name)` loads thumb, viper or plain. All give the same measures, to the bit."""

    def __init__(self, name: str) -> None:
        from wayside_node.engine.kernels import load

        self.name = name
        kernels = load("audio", name)
        self._scan, self._fft, self._bands = kernels.scan, kernels.fft, kernels.bands
        self._finish, self.accumulate = kernels.finish, kernels.accumulate
        self.cepstrum = kernels.cepstrum
        self._work = array("i", range(framing.FRAME))
        self._state = array("i", bytes(4 * _STATE_SIZE))

    def measure(self, block: "array[int]", channel: Channel, spectral: bool) -> "array[int]":
        """A channel's measures of a block. Without `spectral` there is no FFT, and no bands."""
        state = self._state
        state[_NEXT_SAMPLE] = channel.first
        state[_STRIDE] = channel.lanes
        state[_FOLD] = channel.fold
        state[_FRAMES_DONE] = 0
        state[_BANDS_USED] = framing.BANDS if spectral else 0
        while state[_FRAMES_DONE] < channel.frames:
            self._scan(block, self._work, HANN, state)
            if spectral:
                self._fft(self._work, HANN)
                self._bands(self._work, HANN, channel.route, state)
            self._finish(state, MANTISSA_CDB, channel.edges, channel.measures)
        return channel.measures


def choose_kernel() -> Kernel:
    from wayside_node.engine.kernels import choose

    return Kernel(choose("audio").NAME)
