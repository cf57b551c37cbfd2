"""Giving back the heap that modules took which only a boot needs.

Stock MicroPython keeps all code in RAM, and without this a Pico has no room for two microphones.
"""

import sys

from wayside_node.compat import MICROPYTHON, const

# Loading leaves garbage between what stays. Collecting this often keeps the free heap in one
# piece, and each collection takes about 15 ms.
GARBAGE_BYTES = const(32_768)
# Whatever uses one of these imports it inside a function, so that nothing keeps it alive.
_BOOT_ONLY = (
    "boot loading assembly settings_check boards.names boards.hooks boards.latch "
    "store.parsing store.unpacking sensing.plan "
    "engine.workspace engine.schedulers engine.prices "
    "engine.selftest audio.selftest audio.sweep.selftest sensing.selftest "
    # Their routines stay, since the kernels hold them.
    "engine.keys_thumb engine.steps_thumb audio.thumb audio.measures_thumb audio.spectrum_thumb "
    "audio.sweep.signs_thumb"
)


def release_boot_modules() -> None:
    """A later import loads one again."""
    for name in _BOOT_ONLY.split() if MICROPYTHON else ():
        if sys.modules.pop("wayside_node." + name, None):
            package, _, module = ("wayside_node." + name).rpartition(".")
            delattr(sys.modules[package], module)
