"""The work that `wayside bench` times for the audio path."""

from array import array

from wayside_node.audio import framing
from wayside_node.audio.channel import FEATURES, Channel
from wayside_node.audio.kernel import Kernel, choose_kernel
from wayside_node.audio.passes import HALF_WINDOW
from wayside_node.audio.peaks import Peaks, loudness
from wayside_node.audio.selftest import swelling_noise
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BLOCKS = const(8)  # 1.024 s


def audio_second(kernel: "Kernel | None" = None) -> "Callable[[], None]":
    """A function that takes BLOCKS of the microphone through the detector to every feature."""
    chosen = kernel or choose_kernel()
    block = swelling_noise()
    channel, peaks = Channel(framing.MICROPHONE), Peaks(HALF_WINDOW)
    row = array("i", range(FEATURES))

    def run() -> None:
        channel.blocks = 0
        for _ in range(BLOCKS):
            measures = chosen.measure(block, channel, True)
            peaks.hear(loudness(measures, channel))
            channel.add(chosen, measures)
        for number in range(FEATURES):
            row[number] = channel.feature(number)

    return run
