"""The model file's envelope: a directory of sections, each checked against its CRC."""

import struct
from binascii import crc32

from wayside_node.compat import MICROPYTHON
from wayside_node.errors import WaysideError
from wayside_node.model import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AGAIN = "Copy the file again, or train the model again."


class ModelError(WaysideError):
    """The model file cannot be used."""


class Container:
    """Checks the whole of `stream`, and keeps it to read sections on demand."""

    def __init__(self, stream: "Any", name: str) -> None:
        self.stream = stream
        self.name = name
        self.sections: "dict[bytes, tuple[int, int, int]]" = {}  # offset, bytes, flags
        directory = self._read_directory()
        offset = layout.HEADER_BYTES + len(directory)
        for at in range(0, len(directory), layout.LISTING_BYTES):
            tag, flags, size, crc = struct.unpack_from(layout.LISTING, directory, at)
            if tag in self.sections or offset + size > self.file_bytes:
                raise self.damaged("its directory")
            if self._crc_of_next(size) != crc:
                raise self.damaged("section " + repr(tag)[2:-1])
            if flags & layout.REQUIRED and tag not in layout.KNOWN:
                raise self._newer("it needs section " + repr(tag)[2:-1])
            self.sections[tag] = (offset, size, flags)
            offset += size
        if offset != self.file_bytes:
            raise self.damaged("its directory")

    def _read_directory(self) -> bytes:
        found_bytes = self.stream.seek(0, 2)
        self.stream.seek(0)
        header = self.stream.read(layout.HEADER_BYTES)
        if header[:4] != layout.MAGIC[: len(header)]:
            raise ModelError(f"{self.name}: not a Wayside model. Make one with `wayside train`.")
        if len(header) < layout.HEADER_BYTES:
            raise ModelError(f"{self.name}: cut off after {found_bytes} bytes. {_AGAIN}")
        _, version, count, self.file_bytes, self.crc = struct.unpack(layout.HEADER, header)
        if version > layout.VERSION:
            raise self._newer(f"format {version}, where this reads up to {layout.VERSION}")
        if found_bytes < self.file_bytes:
            raise ModelError(
                f"{self.name}: cut off after {found_bytes} of {self.file_bytes} bytes. {_AGAIN}"
            )
        if count > layout.MAX_SECTIONS or found_bytes > self.file_bytes:
            raise self.damaged("its length")
        directory = self.stream.read(count * layout.LISTING_BYTES)
        whole = len(directory) == count * layout.LISTING_BYTES
        if not whole or crc32(directory, crc32(header[:-4])) != self.crc:
            raise self.damaged("its directory")
        return directory

    def _crc_of_next(self, size: int) -> int:
        crc = 0
        piece = memoryview(bytearray(min(size, 1024 if MICROPYTHON else 1 << 20)))
        while size:
            if size < len(piece):
                piece = piece[:size]
            self.stream.readinto(piece)
            crc = crc32(piece, crc)
            size -= len(piece)
        return crc

    def damaged(self, place: str) -> ModelError:
        return ModelError(f"{self.name}: damaged in {place}. {_AGAIN}")

    def _newer(self, why: str) -> ModelError:
        return ModelError(
            f"{self.name}: made by a newer Wayside ({why}). Upgrade Wayside and flash again."
        )

    def section(self, tag: bytes) -> "bytes | None":
        """A section's bytes, or None if the file has no such section."""
        if tag not in self.sections:
            return None
        offset, size, _ = self.sections[tag]
        self.stream.seek(offset)
        return self.stream.read(size)

    def needed(self, tag: bytes, size: int = -1) -> bytes:
        """A section that must be there, and be of `size` bytes if that is given."""
        data = self.section(tag)
        if data is None or 0 <= size != len(data):
            raise self.damaged("section " + tag.decode())
        return data

    def names(self, tag: bytes, count: int) -> "list[str]":
        """A section that holds `count` texts, each after its length."""
        data = self.needed(tag)
        names = []
        at = 0
        try:
            while at + 2 <= len(data):
                size = data[at] | data[at + 1] << 8
                at += 2 + size
                names.append(str(data[at - size : at], "utf-8"))
        except UnicodeError:
            at = -1
        if at != len(data) or len(names) != count:
            raise self.damaged("section " + tag.decode())
        return names
