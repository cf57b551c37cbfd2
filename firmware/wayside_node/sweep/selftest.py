"""The known answer that the sweep's kernels must give."""

from array import array

from wayside_node.audio.layout import BLOCK
from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.sweep import layout
from wayside_node.sweep.sound_map import SoundMap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DIGEST = const(7417924)
_SPACING_MM = const(300)


def digest(kernels: "Any") -> int:
    """Of what the kernels make of a block of noise, over a map that is full of it."""
    noise, pattern = 1, array("H", range(137))
    for n in range(len(pattern)):
        noise = noise * 75 % 65537
        pattern[n] = noise & 4095
    block = array("H")
    while len(block) < 2 * BLOCK:
        block.extend(pattern)
    sound_map = SoundMap(_SPACING_MM, 2, kernels)
    picture = sound_map.picture
    picture[:] = bytes(block)[: len(picture)]
    sound_map.hear(block)
    sound_map.focus(layout.HALF_WINDOW, 1)
    found = sound_map.still(layout.RATES[5]) + sound_map.fit(layout.RATES[5], 99, 300)
    for word in sound_map.state[: layout.PEAKS]:
        found = (found * 31 + word) % 16_777_213
    return found + sum(sound_map.sums) + sum(picture)


def passes(_: None, kernels: "Any") -> bool:
    return digest(kernels) == _DIGEST


def failure(_: None) -> WaysideError:
    return WaysideError("No two-microphone kernel passes its self-test. Flash the node again.")
