"""The one container for all that the node stores: checksummed frames of typed records.

docs/log-format.md gives the bytes. Later versions keep the frame's header and checksum.
"""

import struct
from binascii import crc32

from wayside_node.compat import const
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import BinaryIO

VERSION = const(1)
_MAGIC = b"WL"
_HEADER = "<2sBHII"  # magic, version, payload bytes, boot, identity
_HEADER_BYTES = const(13)
FRAME_OVERHEAD_BYTES = const(17)
RECORD_HEADER_BYTES = const(3)

VEHICLE = const(1)
HEARTBEAT = const(2)
BOOT = const(3)
ERROR = const(4)
HOUR = const(5)
ANCHOR = const(6)
IDENTITY = const(7)
GAUGE = const(8)
PACING = const(9)


def record(kind: int, numbers: "Sequence[int]", text: str = "") -> bytes:
    body = struct.pack("<%di" % len(numbers), *numbers) + text.encode()
    return struct.pack("<BH", kind, len(body)) + body


def numbers_of(body: bytes) -> "list[int]":
    return list(struct.unpack_from("<%di" % (len(body) // 4), body))


def frame(boot: int, identity: int, payload: "bytes | bytearray") -> bytes:
    data = struct.pack(_HEADER, _MAGIC, VERSION, len(payload), boot, identity) + payload
    return data + struct.pack("<I", crc32(data))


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
    start = data.find(_MAGIC)
    while 0 <= start <= len(data) - FRAME_OVERHEAD_BYTES:
        _, version, length, boot, identity = struct.unpack_from(_HEADER, data, start)
        end = start + _HEADER_BYTES + length
        if data[end : end + 4] != struct.pack("<I", crc32(memoryview(data)[start:end])):
            start = data.find(_MAGIC, start + 1)
            continue
        if version != VERSION:
            raise WaysideError(
                f"{name} has log format {version}, and this Wayside reads format {VERSION}. "
                "Upgrade Wayside."
            )
        yield boot, identity, _records(data[end - length : end]), length + FRAME_OVERHEAD_BYTES
        start = data.find(_MAGIC, end + 4)


def highest_boot(file: "BinaryIO") -> int:
    """From the headers alone, since a whole file may not fit a board's RAM."""
    highest = 0
    while True:
        header = file.read(_HEADER_BYTES)
        if len(header) < _HEADER_BYTES or header[:2] != _MAGIC:
            return highest
        _, _, length, boot, _ = struct.unpack(_HEADER, header)
        highest = max(highest, boot & 0xFFFFFF)
        file.seek(length + 4, 1)
