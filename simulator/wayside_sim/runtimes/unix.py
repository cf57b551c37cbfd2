"""MicroPython's unix port: the real interpreter, fast, but with 64-bit words and no pins."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from wayside_sim.runtimes.cache import MissingRuntime, conda_program, install_from_conda
from wayside_sim.runtimes.errors import ScriptError

VERSION = "1.29.0"
_ENTRY = f"micropython-{VERSION}"
_TRACEBACK = "Traceback (most recent call last):"
_HEAP_BYTES = 16 << 20


def find_micropython() -> Path:
    """The interpreter in the cache, or else one on the PATH."""
    found = conda_program(_ENTRY, "micropython") or shutil.which("micropython")
    if not found:
        raise MissingRuntime("micropython", "MicroPython's unix port")
    return Path(found)


def install_micropython() -> None:
    install_from_conda(_ENTRY, f"micropython={VERSION}")


@cache
def mpy_flags() -> int:
    """The interpreter's `sys.implementation._mpy`, which says what compiled code it loads."""
    return int(run_on_unix("import sys; print(sys.implementation._mpy)", {}, 60))


def lay_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _text(output: bytes | None) -> str:
    return (output or b"").decode(errors="replace").replace("\r\n", "\n")


def run_on_unix(
    script: str, files: Mapping[str, bytes], timeout_s: float, heap_bytes: int | None = None
) -> str:
    command = [find_micropython(), "-X", f"heapsize={heap_bytes or _HEAP_BYTES}", "../script.py"]
    with tempfile.TemporaryDirectory(prefix="wayside-") as folder:
        root = Path(folder, "root")
        root.mkdir()
        lay_files(root, files)
        Path(folder, "script.py").write_bytes(script.encode())
        search = os.pathsep.join([str(root), ".frozen", str(root / "lib")])
        try:
            done = subprocess.run(
                command,  # type: ignore[arg-type]
                cwd=root,
                env={**os.environ, "MICROPYPATH": search},
                input=b"",
                capture_output=True,
                timeout=timeout_s,
            )
        except subprocess.TimeoutExpired as late:
            reason = f"it was still running after {timeout_s:g} s"
            raise ScriptError("micropython", reason, _text(late.stdout)) from None
    if done.returncode:
        # Some builds print the traceback with the output.
        text = _text(done.stdout + done.stderr)
        at = text.rfind(_TRACEBACK) if _TRACEBACK in text else len(text)
        raise ScriptError("micropython", text[at:] or f"exit status {done.returncode}", text[:at])
    return _text(done.stdout)
