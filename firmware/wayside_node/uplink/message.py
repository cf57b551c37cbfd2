"""A record of the log as a message, whatever carries it. docs/uplink.md gives the bytes.

Later versions keep the version in the first four bits, and the checksum in the last two bytes.
"""

import struct
from binascii import crc32

from wayside_node.compat import const
from wayside_node.store.frames import IDENTITY, QUARTERS
from wayside_node.store.quarters import Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.store.quarters import Quarter

VERSION = const(1)
BUNDLE = const(0)  # the kind that holds other messages, each after its length
HEADER = "<BIHI"  # version and kind, identity, boot, and the UTC at which the boot began, or 0
HEADER_BYTES = const(11)
RADIO_BYTES = const(51)  # what LoRaWAN carries at its slowest rate in Europe


def checksum(data: bytes) -> bytes:
    return struct.pack("<H", crc32(data) & 0xFFFF)


def message(kind: int, origin: "tuple[int, int, int]", body: bytes) -> bytes:
    """`origin` is the identity, the boot and the UTC at its start."""
    identity, boot, zero_s = origin
    data = struct.pack(HEADER, VERSION << 4 | kind, identity, boot & 0xFFFF, zero_s) + body
    return data + checksum(data)


def bundle(messages: "list[bytes]") -> bytes:
    data = bytes([VERSION << 4 | BUNDLE])
    for each in messages:
        data += struct.pack("<H", len(each)) + each
    return data + checksum(data)


def introduction(identity: int, text: bytes, most_bytes: int = 0xFFFF) -> "list[bytes]":
    """The text that an identity stands for, in numbered pieces that fit so many bytes."""
    size = most_bytes - HEADER_BYTES - 4
    return [
        message(IDENTITY, (identity, 0, 0), struct.pack("<H", at // size) + text[at : at + size])
        for at in range(0, len(text), size)
    ]


def for_radio(origin: "tuple[int, int, int]", before: Block, quarter: "Quarter") -> bytes:
    """One quarter in RADIO_BYTES. The speeds of a busy one are thinned until it fits."""
    supply_mv = (quarter.battery or before.battery)[0]
    quarter.battery = []
    while True:
        block = Block(before.class_count, before.start_s, before.earlier, [supply_mv, 0, 0])
        block.add(quarter, quarter.ends_s)
        made = message(QUARTERS, origin, block.data)
        if len(made) <= RADIO_BYTES or not any(quarter.speeds):
            return made
        _halve_speeds(quarter)


def _halve_speeds(quarter: "Quarter") -> None:
    """Keep every second speed, in their order, which keeps the percentiles."""
    quarter.one_in *= 2
    odd = 0
    for speeds in quarter.speeds:
        for speed_bin in sorted(speeds):
            speeds[speed_bin], odd = divmod(speeds[speed_bin] + odd, 2)
            if not speeds[speed_bin]:
                del speeds[speed_bin]
