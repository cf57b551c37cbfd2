"""The board's side of `wayside flash` and `wayside log`. It is run from the REPL, not stored."""

import binascii
import gc
import hashlib
import json  # noqa: F401 (the host's calls use it)
import os
import sys

import micropython

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_writing: "list[Any]" = []


def show(reply: str) -> None:
    """With a checksum, since the user's boot.py may have left something that prints too."""
    sys.stdout.write("\n%d %s\n" % (binascii.crc32(reply.encode()), reply))


def begin(path: str) -> None:
    _writing[:] = [open(path, "wb")]


def write(text: str) -> None:
    _writing[0].write(binascii.a2b_base64(text))


def end() -> None:
    _writing.pop().close()


def refused_pins(pins: "dict[str, int]", analog: "list[str]") -> "list[str]":
    """The keys whose pins this board lacks, or cannot convert from."""
    import machine

    refused = []
    for key, number in pins.items():
        try:
            pin = machine.Pin(number)
            if key in analog:
                machine.ADC(pin)
        except (ValueError, OSError):
            refused.append(key)
    return refused


def sizes(folder: str) -> "dict[str, int]":
    try:
        found = {name: os.stat(folder + "/" + name) for name in os.listdir(folder)}
    except OSError:
        return {}
    return {name: stat[6] for name, stat in found.items() if not stat[0] & 0x4000}


def read(path: str, start: int, count: int) -> str:
    with open(path, "rb") as stream:
        stream.seek(start)
        return binascii.b2a_base64(stream.read(count)).decode()


def frozen() -> str:
    """The fingerprint of the firmware that is frozen into this MicroPython, if any is."""
    path = sys.path[:]
    sys.path[:] = [".frozen"]
    try:
        return str(__import__("wayside_frozen").FINGERPRINT)
    except ImportError:
        return ""
    finally:
        sys.path[:] = path


def survey() -> "dict[str, Any]":
    try:
        with open("main.py", "rb") as stream:
            main = binascii.hexlify(stream.read(1024)).decode()
    except OSError:
        main = ""
    block_bytes, _, blocks, free_blocks = os.statvfs(os.getcwd())[:4]
    heap: Any = gc
    return {
        "version": sys.implementation.version[:3],
        "machine": getattr(sys.implementation, "_machine", sys.platform),
        "mpy_flags": getattr(sys.implementation, "_mpy", 0),
        "heap_bytes": heap.mem_free() + heap.mem_alloc(),
        "block_bytes": block_bytes,
        "blocks": blocks,
        "free_blocks": free_blocks,
        "main": main,
        "frozen": frozen(),
    }


def digest(path: str) -> str:
    found = hashlib.sha256()
    with open(path, "rb") as stream:
        while piece := stream.read(4096):
            found.update(piece)
    return binascii.hexlify(found.digest()).decode()


def clear(folder: str, keep: "list[str]") -> None:
    """Leave `folder` there, with only the files of `keep` in it."""
    if folder not in os.listdir():
        os.mkdir(folder)
    for name in sizes(folder):
        if name not in keep:
            os.remove(folder + "/" + name)


def forget_secrets(path: str) -> None:
    """Delete the passwords of an uplink, though not a file of the user's that has their name."""
    if path in sizes("."):
        with open(path, "rb") as file:
            ours = file.read(16) == b'{"wifi_password"'
        if ours:
            os.remove(path)


def copy(source: str, target: str) -> None:
    """littlefs replaces a file's contents at once, as it is closed.

    A rename would seem safer, but a power cut in the middle of one between folders leaves the
    next file of the old folder unreadable until something is written (seen in MicroPython 1.29).
    """
    micropython.kbd_intr(-1)  # Ctrl-C would close the file half written
    try:
        with open(source, "rb") as original, open(target, "wb") as duplicate:
            while piece := original.read(4096):
                duplicate.write(piece)
    finally:
        micropython.kbd_intr(3)


def save_main() -> str:
    """Copy the user's own main.py to a name that is free, and return that."""
    number = 1
    while (name := "main_before_wayside%d.py" % number) in os.listdir():
        number += 1
    copy("main.py", name)
    return name
