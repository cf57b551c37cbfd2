"""The firmware, compiled by mpy-cross for the MicroPython that will run it."""

import ast
import hashlib
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import wayside_node
from wayside.errors import WaysideError
from wayside_sim import runtimes
from wayside_sim.files import write_atomically
from wayside_sim.runtimes.cache import cache_folder

MPY_VERSION = (6, 3)
# In the order of their numbers in `sys.implementation._mpy`; 0 runs no native code.
ARCHITECTURES = (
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
    name = ARCHITECTURES[number] if number < len(ARCHITECTURES) else None
    # Every Thumb processor runs the M0+'s code, which is the code that the tests run.
    return "armv6m" if name and name.startswith("armv7") else name


def _cached(inputs: object, make: Callable[[], bytes]) -> bytes:
    key = hashlib.sha256(repr(inputs).encode()).hexdigest()
    path = cache_folder() / "compiled" / f"{key[:32]}.mpy"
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
    """`source` as a .mpy file whose tracebacks say `name`, the function and perhaps the line."""
    options = [f"-march={arch}"] * bool(arch) + ["-O3"] * (not lines)
    inputs = (_compiler_version(), options, name, source)
    return _cached(inputs, lambda: _compile(source, name, options))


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


def _has_code(name: str, source: bytes) -> bool:
    """A package that is only a docstring needs no file, and loading one takes time and heap."""
    if not name.endswith("__init__.py"):
        return True
    return not all(isinstance(statement, ast.Expr) for statement in ast.parse(source).body)


def compile_firmware(arch: str | None, lines: bool = True) -> dict[str, bytes]:
    """`wayside_node` as .mpy files, without the kernels that `arch` cannot run."""
    return {
        f"{name.removesuffix('.py')}.mpy": compile_module(source, name, arch, lines)
        for name, source in firmware_sources().items()
        if _runs_on(name, arch) and _has_code(name, source)
    }


def firmware_tree(runtime: str) -> dict[str, bytes]:
    """The compiled firmware under `lib/`, as `files` for `run_script` or `Pico`."""
    compiled = compile_firmware(architecture(runtimes.mpy_flags(runtime)))
    return {f"lib/{name}": content for name, content in compiled.items()}
