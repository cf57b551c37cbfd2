"""The known answer that the sweep's kernels must give."""

from array import array

from wayside_node.audio.framing import BLOCK
from wayside_node.audio.sweep import grid
from wayside_node.audio.sweep.sound_map import SoundMap, repeat
from wayside_node.compat import const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DIGEST = const(8734990)
_SPACING_MM = const(300)
_PATTERN = const(137)


def digest(kernels: "Any") -> int:
    """Of what the kernels make of a block of noise, over a map that is full of it."""
    block = array("H", range(2 * BLOCK))
    sound_map = SoundMap(_SPACING_MM, 2, kernels)
    picture = sound_map.picture
    noise = 1
    for n in range(_PATTERN):
        noise = noise * 75 % 65537
        block[n], picture[n] = noise & 4095, noise & 255
    repeat(block, _PATTERN)
    repeat(picture, _PATTERN)
    sound_map.hear(block)
    sound_map.focus(grid.HALF_WINDOW, 1)
    found = sound_map.still(grid.RATES[5]) + sound_map.fit(grid.RATES[5], 99, 300)
    for word in sound_map.state[: grid.PEAKS]:
        found = (found * 31 + word) % 16_777_213
    return found + sum(sound_map.sums) + sum(picture)


def passes(_: None, kernels: "Any") -> bool:
    return digest(kernels) == _DIGEST


def failure(_: None) -> WaysideError:
    return WaysideError("No two-microphone kernel passes its self-test. Flash the node again.")
