"""What this computer has of the things that Wayside can use."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from wayside.device import ports
from wayside.device.build import compile_module
from wayside.errors import WaysideError
from wayside_sim import runtimes
from wayside_sim.runtimes.cache import cache_folder


class Finding(NamedTuple):
    """A part that is "missing" is optional and can be had; one that is "broken" needs mending."""

    part: str
    state: Literal["ok", "missing", "broken"]
    detail: str


def _runtime(runtime: str) -> str:
    path = runtimes.locate(runtime)
    script = "import sys; print(*sys.implementation.version[:3], sep='.')"
    return f"MicroPython {runtimes.run_script(runtime, script, timeout_s=120).strip()}, {path}"


def _compiler() -> str:
    import mpy_cross

    compile_module(b"", "empty.py", "armv6m")
    return str(mpy_cross.run("--version", stdout=subprocess.PIPE).communicate()[0].decode())


def _audio() -> str:
    import av
    import soundfile

    return f"PyAV {av.__version__}, libsndfile {soundfile.__libsndfile_version__}"


def _try(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, "ok", check().strip())
    except runtimes.MissingRuntime as missing:
        return Finding(part, "missing", str(missing))
    except (WaysideError, OSError, ImportError) as error:
        return Finding(part, "broken", " ".join(str(error).split()))


def _port(port: str) -> Finding:
    # Opening the port could disturb a node, so only the permissions are read.
    if sys.platform == "win32" or os.access(port, os.R_OK | os.W_OK):
        return Finding("board", "ok", port)
    return Finding("board", "broken", f"{port}: permission denied. {ports.permission_cure(port)}")


def examine() -> list[Finding]:
    """Try each part, running both runtimes, and look for boards."""
    no_board = Finding("board", "missing", "None is plugged in. `wayside emulate` stands in.")
    return [
        Finding("cache", "ok", str(cache_folder())),
        _try("mpy-cross", _compiler),
        _try("sound files", _audio),
        *(_try(runtime, partial(_runtime, runtime)) for runtime in runtimes.RUNTIMES),
        *([_port(port) for port in ports.board_ports()] or [no_board]),
    ]
