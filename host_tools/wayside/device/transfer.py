"""Copying files to and from a stopped board, over the connection that keeps it stopped."""

import binascii
import time
from collections.abc import Callable, Mapping
from typing import Any

_PIECE_BYTES = 8192
_SENT_BYTES = 3072  # the board holds a piece three times over as it compiles the call
_QUIET_S = 10

Call = Callable[..., Any]
"""Runs a function of firmware/installer.py on the board."""


def put(call: Call, files: Mapping[str, bytes], folder: str, note: Callable[[str], None]) -> None:
    note(f"Copying {sum(map(len, files.values())) / 1024:,.0f} KB.")
    started_s, told_s = time.monotonic(), 0
    for name, content in files.items():
        call("begin", f"{folder}/{name}")
        for start in range(0, len(content), _SENT_BYTES):
            piece = binascii.b2a_base64(content[start : start + _SENT_BYTES], newline=False)
            call("write", piece.decode())
            if time.monotonic() - started_s > told_s + _QUIET_S:
                told_s += _QUIET_S
                note(f"Still copying, after {told_s} s.")
        call("end")


def get_file(
    call: Call, path: str, size: int, progress: Callable[[int], None] = lambda _: None
) -> bytes:
    content = b""
    for start in range(0, size, _PIECE_BYTES):
        content += binascii.a2b_base64(call("read", path, start, _PIECE_BYTES))
        progress(len(content))
    return content


def get(call: Call, folder: str, progress: Callable[[int, int], None]) -> dict[str, bytes]:
    sizes: dict[str, int] = call("sizes", folder)
    files: dict[str, bytes] = {}

    def tell(read: int) -> None:
        progress(sum(map(len, files.values())) + read, sum(sizes.values()))

    for name, size in sizes.items():
        files[name] = get_file(call, f"{folder}/{name}", size, tell)
    return files
