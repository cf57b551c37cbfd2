"""Copying files to a board with mpremote, whose command line is its only stable interface."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from wayside.errors import WaysideError

_SLOWEST_BYTES_S = 200  # mpremote has no deadline of its own for a board that stops answering
_QUIET_S = 10


def _failure(process: subprocess.Popen[bytes], size: int, note: Callable[[str], None]) -> str:
    """Wait for mpremote. Returns why it failed, or nothing."""
    for waited_s in range(_QUIET_S, 120 + size // _SLOWEST_BYTES_S, _QUIET_S):
        with suppress(subprocess.TimeoutExpired):
            complaint = process.communicate(timeout=_QUIET_S)[1].decode(errors="replace")
            if not process.returncode:
                return ""
            return complaint.strip().rpartition("\n")[2] or "mpremote was stopped"
        note(f"Still copying, after {waited_s} s.")
    return "the board stopped answering"


def put_files(
    port: str, files: Mapping[str, bytes], board_folder: str, note: Callable[[str], None]
) -> None:
    size = sum(map(len, files.values()))
    note(f"Copying {size / 1024:,.0f} KB.")
    # Local names are relative, because mpremote reads a colon in a path as "on the board".
    copy = ["connect", f"port:{port}", "fs", "--force", "cp", *files, f":{board_folder}/"]
    with tempfile.TemporaryDirectory(prefix="wayside-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        with subprocess.Popen(
            [sys.executable, "-m", "mpremote", *copy],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            try:
                reason = _failure(process, size, note)
            finally:
                process.kill()
    if reason:
        raise WaysideError(f"{port}: copying failed ({reason}). Check the cable, and try again.")
