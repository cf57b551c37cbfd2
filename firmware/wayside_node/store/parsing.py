"""Taking frames apart, which a node does only while it boots."""

import struct
from binascii import crc32

from wayside_node.errors import WaysideError
from wayside_node.store.frames import (
    FRAME_OVERHEAD_BYTES,
    HEADER,
    HEADER_BYTES,
    MAGIC,
    RECORD_HEADER_BYTES,
    VERSION,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO


def numbers_of(body: bytes) -> "list[int]":
    return list(struct.unpack_from("<%di" % (len(body) // 4), body))


def _records(payload: bytes) -> "list[tuple[int, bytes]]":
    found = []
    at = 0
    while at + RECORD_HEADER_BYTES <= len(payload):
        kind, length = struct.unpack_from("<BH", payload, at)
        at += RECORD_HEADER_BYTES + length
        found.append((kind, payload[at - length : at]))
    return found


def frames(data: bytes, name: str) -> "Iterator[tuple[int, int, list[tuple[int, bytes]], int]]":
    """Each whole frame's boot, identity, (kind, body) records and size. Damage is stepped over."""
    start = data.find(MAGIC)
    while 0 <= start <= len(data) - FRAME_OVERHEAD_BYTES:
        _, version, length, boot, identity = struct.unpack_from(HEADER, data, start)
        end = start + HEADER_BYTES + length
        if data[end : end + 4] != struct.pack("<I", crc32(memoryview(data)[start:end])):
            start = data.find(MAGIC, start + 1)
            continue
        if version != VERSION:
            raise WaysideError(
                f"{name} has log format {version}, and this Wayside reads format {VERSION}. "
                "Upgrade Wayside."
            )
        yield boot, identity, _records(data[end - length : end]), length + FRAME_OVERHEAD_BYTES
        start = data.find(MAGIC, end + 4)


def highest_boot(file: "BinaryIO") -> int:
    """From the headers alone, since a whole file may not fit a board's RAM."""
    highest = 0
    while True:
        header = file.read(HEADER_BYTES)
        if len(header) < HEADER_BYTES or header[:2] != MAGIC:
            return highest
        _, _, length, boot, _ = struct.unpack(HEADER, header)
        highest = max(highest, boot & 0xFFFFFF)
        file.seek(length + 4, 1)
