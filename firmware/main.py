# Wayside's launcher. `wayside flash` replaces this file, so keep your own code elsewhere.
"""Starts the node. Replacing this file is the one step that switches installations."""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Code, settings and model. With no code file, `wayside_node` is on the path, as mip leaves it.
INSTALLED = ("", "settings.json", "model.bin")
# The fingerprint of the firmware, if that is frozen into MicroPython and not in the code file.
FROZEN = ""
# With a power latch: what `boards.early.start` takes.
EARLY: "Any" = ()
MOUNT = "/_w"  # short, since every module's path stays in RAM

# A file of one of these names would be imported in its place, and each search takes 10 ms.
BUILT_IN = "array binascii io json machine os select struct time"


def _short(lines: bytes) -> bytes:
    """The index stays in RAM, and nearly half of it is these two words."""
    return lines.replace(b"\n/wayside_node/", b"\n./").replace(b".mpy\t", b"\t")


class CodeFile:
    """Compiled modules in one file, mounted as a folder to import from.

    As separate files they would take three times the flash, at 4 KB or more each.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._index = b""
        self._last = ("", -1)  # the module last looked up, and where it starts

    def mount(self, readonly: bool, mkfs: bool) -> None:
        with open(self.path, "rb") as stream:
            header = stream.read(8)
        if header[:5] != b"WAYC\x01":
            raise ValueError("not code format 1")
        self._index_bytes = 8 + int.from_bytes(header[5:], "little")
        with open(self.path, "rb") as stream:
            self._index = _short(stream.read(self._index_bytes))

    def _after(self, prefix: str) -> bytes:
        """The six bytes that follow the first line of the index to start so, if one does."""
        index = self._index
        key = _short(b"\n" + prefix.encode())
        at = index.find(key)
        return index[at + len(key) : at + len(key) + 6] if at >= 0 else b""

    def _start(self, name: str) -> int:
        if name != self._last[0]:
            self._last = (name, int(self._after(name + "\t") or b"-1", 16))
        return self._last[1]

    def stat(self, name: str) -> "tuple[int, ...]":
        # An import asks for a folder, a .py and a .mpy in turn, and a search takes 2 ms.
        if name.endswith(".mpy"):
            if self._start(name) >= 0:
                return (0x8000, 0, 0, 0, 0, 0, 0, 0, 0, 0)
        elif (
            not name.endswith(".py") and self._start(name + ".mpy") < 0 and self._after(name + "/")
        ):
            return (0x4000, 0, 0, 0, 0, 0, 0, 0, 0, 0)
        raise OSError(2)

    def open(self, name: str, mode: str) -> "Any":
        # A .mpy file says where it ends, so the importer can read it from the middle of ours.
        if self._start(name) < 0:
            raise OSError(2)
        stream = open(self.path, "rb")
        stream.seek(self._index_bytes + self._last[1])
        return stream


def mount_code(path: str) -> None:
    import vfs

    vfs.mount(CodeFile(path), MOUNT)
    sys.path.insert(0, MOUNT)


def use_frozen() -> None:
    from wayside_frozen import FINGERPRINT

    if FINGERPRINT != FROZEN:
        raise ValueError("other firmware is frozen in")


def start() -> None:
    try:
        for name in BUILT_IN.split():
            sys.modules[name] = __import__("u" + name)
        sys.path.insert(0, ".frozen")  # ahead of any copy among the files
        if FROZEN:
            use_frozen()
        if INSTALLED[0]:
            mount_code(INSTALLED[0])
        if EARLY:
            from wayside_node.boards import early

            early.start(*EARLY)
        from wayside_node import app
    except Exception as error:
        sys.print_exception(error)  # type: ignore[attr-defined]
        print("Wayside cannot start:", repr(error), "- run `wayside flash` again.")
        return
    app.main(INSTALLED[1], INSTALLED[2])


if __name__ == "__main__":
    start()
