"""Running the firmware on real MicroPython from a test."""

import pytest

from tests.support import unavailable
from wayside.device.build import firmware_tree
from wayside_sim import runtimes

# For `@pytest.mark.parametrize("runtime", RUNTIMES)`.
RUNTIMES = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in runtimes.RUNTIMES]


def require(runtime):
    try:
        runtimes.locate(runtime)
    except runtimes.MissingRuntime as missing:
        unavailable(str(missing))


def _with_firmware(runtime, files):
    require(runtime)
    given = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in (files or {}).items()
    }
    return firmware_tree(runtime) | given


def run_firmware(runtime, script, files=None, **options):
    """What `script` prints on the runtime, where it can import `wayside_node` and open `files`."""
    return runtimes.run_script(runtime, script, _with_firmware(runtime, files), **options)


def firmware_pico(files=None, **options):
    """An emulated Pico with the firmware under lib/ and `files`. Use it in a `with`."""
    return runtimes.Pico(_with_firmware("pico", files), **options)
