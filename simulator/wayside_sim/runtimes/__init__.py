"""Real MicroPython with no board: its unix port, and an emulated Raspberry Pi Pico."""

from collections.abc import Callable, Mapping
from pathlib import Path

from wayside_node.errors import WaysideError
from wayside_sim.runtimes import image, toolkit, unix
from wayside_sim.runtimes.cache import MissingRuntime
from wayside_sim.runtimes.errors import ScriptError
from wayside_sim.runtimes.parts import Latch, Microphones, Rtc
from wayside_sim.runtimes.pico import CYCLE_COUNTER, PICO_MPY_FLAGS, Pico

__all__ = [
    "CYCLE_COUNTER",
    "RUNTIMES",
    "Latch",
    "Microphones",
    "MissingRuntime",
    "Pico",
    "Rtc",
    "ScriptError",
    "install",
    "locate",
    "mpy_flags",
    "run_script",
]

RUNTIMES = ("micropython", "pico")


def _is_pico(runtime: str) -> bool:
    if runtime not in RUNTIMES:
        raise WaysideError(f"There is no runtime {runtime!r}. Choose {' or '.join(RUNTIMES)}.")
    return runtime == "pico"


def locate(runtime: str) -> Path:
    """The runtime's interpreter or image. Raises `MissingRuntime` if any part is missing."""
    if not _is_pico(runtime):
        return unix.find_micropython()
    toolkit.find_rp2040js()
    toolkit.find_node()
    return image.find_image()


def install(
    runtime: str,
    uf2: str | Path | None = None,
    source: str = "auto",
    note: Callable[[str], None] = lambda _: None,
) -> None:
    """Fetch what the runtime lacks into the cache. Several processes may do so at once.

    The Pico's image is `uf2`, or the cached one, or else comes from `source`: "download",
    "debian", or "auto" for the first of those that works.
    """
    if _is_pico(runtime):
        image.install_image(uf2, source, note)
        toolkit.install_toolkit()
    else:
        unix.install_micropython()


def mpy_flags(runtime: str) -> int:
    """The runtime's `sys.implementation._mpy`, which says what to compile for it."""
    return PICO_MPY_FLAGS if _is_pico(runtime) else unix.mpy_flags()


def run_script(
    runtime: str,
    script: str,
    files: Mapping[str, bytes] | None = None,
    *,
    timeout_s: float = 600,
    heap_bytes: int | None = None,
) -> str:
    """Run `script` in a folder that holds `files`, with `lib` on its path. Returns its output.

    Raises `ScriptError` if it raises or outlasts `timeout_s` of real time. `heap_bytes` sizes
    the unix port's heap; a Pico's is what it is.
    """
    if not _is_pico(runtime):
        return unix.run_on_unix(script, files or {}, timeout_s, heap_bytes)
    # From a file, a long script is neither typed through USB nor held in the heap as text.
    with Pico({**(files or {}), "script.py": script.encode()}) as pico:
        return pico.execute("execfile('script.py')", timeout_s)
