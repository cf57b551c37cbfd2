"""The few file operations that the node needs. Any of them may raise OSError."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO


class Storage:
    """One flat folder. On littlefs each change is atomic: it happens whole or not at all."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def _path(self, name: str) -> str:
        return self._folder + "/" + name

    def _create(self, name: str, mode: str) -> "BinaryIO":
        try:
            os.stat(self._folder)
        except OSError:
            os.mkdir(self._folder)
        return open(self._path(name), mode)  # type: ignore[return-value]

    def names(self) -> "list[str]":
        try:
            return os.listdir(self._folder)
        except OSError:
            return []

    def size(self, name: str) -> int:
        return os.stat(self._path(name))[6]

    def open(self, name: str) -> "BinaryIO":
        """For reading."""
        return open(self._path(name), "rb")

    def append(self, name: str, data: "bytes | memoryview") -> None:
        with self._create(name, "ab") as file:
            file.write(data)

    def replace(self, name: str, data: bytes) -> None:
        """The old contents last until the file is closed. A new file may be left empty."""
        with self._create(name, "wb") as file:
            file.write(data)

    def remove(self, name: str) -> None:
        os.remove(self._path(name))
