"""The firmware, compiled by mpy-cross for the MicroPython that will run it."""

import hashlib
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import wayside_node
from wayside.device import shrink
from wayside.errors import WaysideError
from wayside_node.model import Model
from wayside_node.settings import parse_settings
from wayside_sim import runtimes
from wayside_sim.files import write_atomically
from wayside_sim.runtimes.cache import cache_folder

MPY_VERSION = (6, 3)
# In the order of their numbers in `sys.implementation._mpy`; 0 runs no native code.
_ARCHITECTURES = (
    *(None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc"),
)


def architecture(mpy_flags: int) -> str | None:
    """What to compile native code for, given a board's `sys.implementation._mpy`."""
    found = (mpy_flags & 0xFF, mpy_flags >> 8 & 3)
    number = mpy_flags >> 10 & 0xF
    if found[0] != MPY_VERSION[0] or (number and found != MPY_VERSION):
        raise WaysideError(
            "This MicroPython loads .mpy {}.{}, but the firmware compiles to {}.{}. "
            "Install MicroPython 1.29 on it.".format(*found, *MPY_VERSION)
        )
    name = _ARCHITECTURES[number] if number < len(_ARCHITECTURES) else None
    # Every Thumb processor runs the M0+'s code, which is the code that the tests run.
    return "armv6m" if name and name.startswith("armv7") else name


def _cached(kind: str, inputs: object, make: Callable[[], bytes]) -> bytes:
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()
    path = cache_folder() / "compiled" / f"{key[:32]}.{kind}"
    with suppress(OSError):
        return path.read_bytes()
    made = make()
    with suppress(WaysideError):  # a read-only cache costs only time
        write_atomically(path, made)
    return made


@cache
def _compiler_version() -> str:
    return version("mpy-cross")


def _compile(source: bytes, name: str, options: list[str]) -> bytes:
    import mpy_cross

    with tempfile.TemporaryDirectory(prefix="wayside-") as folder:
        Path(folder, "in.py").write_bytes(source)
        arguments = [*options, "-s", name, "-o", "out.mpy", "in.py"]
        process = mpy_cross.run(*arguments, cwd=folder, stderr=subprocess.PIPE)
        complaint = process.communicate()[1].decode(errors="replace")
        if process.returncode:
            reason = complaint.replace("in.py", name).partition("\n")[2] or complaint
            raise WaysideError(f"{name}: MicroPython cannot compile it.\n{reason.rstrip()}")
        return Path(folder, "out.mpy").read_bytes()


def compile_module(source: bytes, name: str, arch: str | None, lines: bool = True) -> bytes:
    """`source` as a .mpy file whose tracebacks say `name`, and the line if `lines`."""
    options = [f"-march={arch}"] * bool(arch) + ["-O3"] * (not lines)
    inputs = (_compiler_version(), options, name, source)
    return _cached("mpy", inputs, lambda: _compile(source, name, options))


def firmware_sources() -> dict[str, bytes]:
    """The modules of `wayside_node`, by their paths from the folder that holds it."""
    package = Path(wayside_node.__file__).parent
    return {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*.py"))
    }


def _runs_on(name: str, arch: str | None) -> bool:
    if name.endswith("thumb.py"):
        return arch == "armv6m"
    return arch is not None or not name.endswith("viper.py")


def _compile_all(sources: dict[str, bytes], arch: str | None, lines: bool) -> dict[str, bytes]:
    return {
        f"{name.removesuffix('.py')}.mpy": compile_module(source, name, arch, lines)
        for name, source in sources.items()
        if _runs_on(name, arch)
    }


def compile_firmware(arch: str | None) -> dict[str, bytes]:
    """`wayside_node` as .mpy files, without the kernels that `arch` cannot run."""
    return _compile_all(firmware_sources(), arch, lines=True)


def core_of(settings_json: bytes, model: bytes) -> tuple[str, ...]:
    """The modules that such a node loads as it boots. The last has the entry point."""
    try:
        settings = parse_settings(settings_json)
        hears = b"FRNT" in Model(io.BytesIO(model), "model", 0).sections
    except WaysideError:
        return shrink.CORE  # it gets no further than safe mode
    on_rp2 = settings.board != "portable"
    wanted = {
        "boards.rp2": on_rp2,
        "boards.stream_dma": on_rp2 and hears,
        "boards.inputs": not hears,
        "audio.source" if hears else "sensing.table": True,
        "sensing.tally": settings.stop != "none",
        "energy.governor": bool(settings.governor),
    }
    return (*(f"wayside_node.{name}" for name, loads in wanted.items() if loads), *shrink.CORE)


def installed_firmware(arch: str | None, core: Sequence[str] = shrink.CORE) -> dict[str, bytes]:
    """The firmware as `flash` installs it: shrunk, and good only for `app.main`.

    `core` takes least heap. Every other module is still there, to be imported when it is needed.
    """
    sources = firmware_sources()
    shrinker = [path.read_bytes() for path in sorted(Path(shrink.__file__).parent.glob("*.py"))]

    def shrunk() -> bytes:
        files = shrink.shrink(sources, core)
        return json.dumps({name: source.decode() for name, source in files.items()}).encode()

    texts = json.loads(_cached("json", (sources, core, shrinker, sys.version), shrunk))
    return _compile_all({name: text.encode() for name, text in texts.items()}, arch, lines=False)


def firmware_tree(runtime: str) -> dict[str, bytes]:
    """The compiled firmware under `lib/`, as `files` for `run_script` or `Pico`."""
    compiled = compile_firmware(architecture(runtimes.mpy_flags(runtime)))
    return {f"lib/{name}": content for name, content in compiled.items()}
