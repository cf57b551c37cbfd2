"""A board's flash, in memory."""

import errno
import io
from collections.abc import Callable
from typing import BinaryIO

from wayside_node.store.storage import Storage


class Flash(Storage):
    """`written` is called for each change, so that the board can spend the time that it takes."""

    def __init__(self, written: Callable[[], None], seed: bytes = b"") -> None:
        self.seed = seed
        self.files: dict[str, bytearray] = {}
        self._written = written

    def _file(self, name: str) -> bytearray:
        if name not in self.files:
            raise OSError(errno.ENOENT, "no such file", name)
        return self.files[name]

    def names(self) -> list[str]:
        return list(self.files)

    def size(self, name: str) -> int:
        return len(self._file(name))

    def open(self, name: str) -> BinaryIO:
        return io.BytesIO(self._file(name))

    def append(self, name: str, data: bytes | memoryview) -> None:
        self.files.setdefault(name, bytearray()).extend(data)
        self._written()

    def replace(self, name: str, data: bytes) -> None:
        self.files[name] = bytearray(data)
        self._written()

    def remove(self, name: str) -> None:
        self._file(name)
        del self.files[name]
