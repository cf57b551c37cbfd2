"""From nodes' messages to the records of an export."""

import struct
from binascii import crc32
from dataclasses import dataclass, field
from typing import Any

from wayside.logs.dating import Record, written
from wayside_node.store import frames
from wayside_node.store.reader import NOBODY, Entries, identity_in
from wayside_node.store.unpacking import class_count_of
from wayside_node.uplink.message import BUNDLE, HEADER, HEADER_BYTES, VERSION, checksum

MOST_BYTES = 16_384
_KINDS = (frames.QUARTERS, frames.HEARTBEAT, frames.BOOT, frames.ERROR)
_MOST_DAYS = 400  # in one message: a node that was shut down sends them as one long quarter
_MOST_NUMBER = 1 << 31


class Unreadable(ValueError):
    """Its text says why, as a predicate."""


def opened(data: bytes) -> list[bytes]:
    """The messages in a bundle, or the one that this is, each checked."""
    if len(data) > MOST_BYTES:
        raise Unreadable(f"is oversized, at {len(data):,} bytes")
    if len(data) < 3 or checksum(data[:-2]) != data[-2:]:
        raise Unreadable("is damaged, or not Wayside's")
    if data[0] >> 4 != VERSION:
        raise Unreadable(f"has version {data[0] >> 4}: upgrade Wayside")
    if data[0] & 15 != BUNDLE:
        if len(data) < HEADER_BYTES + 4:
            raise Unreadable("is damaged")
        return [data]
    found, at = [], 1
    while at < len(data) - 2:
        end = at + 2 + int.from_bytes(data[at : at + 2], "little")
        if data[at + 2 : at + 3] == data[:1]:
            raise Unreadable("is damaged")
        found += opened(data[at + 2 : end])
        at = end
    return found


@dataclass
class Receiver:
    """It knows each node that has introduced itself, by the number that its messages carry."""

    _nodes: dict[int, list[Any]] = field(default_factory=dict)
    _pieces: dict[int, dict[int, bytes]] = field(default_factory=dict)

    def meet(self, data: bytes) -> None:
        """Take note of any introduction in a message or a bundle."""
        for message in opened(data):
            kind, identity, _, _ = struct.unpack_from(HEADER, message)
            if kind & 15 != frames.IDENTITY:
                continue
            pieces = self._pieces.setdefault(identity, {})
            (number,) = struct.unpack_from("<H", message, HEADER_BYTES)
            pieces[number] = message[HEADER_BYTES + 2 : -2]
            text = b"".join(piece for _, piece in sorted(pieces.items()))
            if crc32(text) & 0x3FFFFFFF == identity and identity_in(text) is not NOBODY:
                self._nodes[identity] = identity_in(text)
                del self._pieces[identity]

    def records(self, data: bytes) -> list[Record]:
        """Those of a message or a bundle, dated. Kinds that a later release adds are skipped."""
        self.meet(data)
        records = []
        for message in opened(data):
            kind, identity, boot, zero_s = struct.unpack_from(HEADER, message)
            if kind & 15 not in _KINDS:
                continue
            if identity not in self._nodes:
                raise Unreadable(f"is from node {identity:08x}, which has not introduced itself")
            body = message[HEADER_BYTES:-2]
            for entry in _entries(self._nodes[identity], boot, kind & 15, body):
                utc = written(zero_s + entry["uptime_s"], False) if zero_s else None
                records.append(entry | {"utc": utc, "utc_uncertain": utc is None})
        return records


def _entries(who: list[Any], boot: int, kind: int, body: bytes) -> list[Record]:
    entries = Entries(_MOST_DAYS)
    try:
        if kind != frames.QUARTERS or class_count_of(body) == len(who[3]):
            entries.add(who, boot, kind, body)
    except ValueError:
        raise Unreadable("is damaged") from None
    listed = entries.listed(with_hours=False)
    # One number that no export may hold would make the whole file unreadable.
    tallies = (entry.get(name, {}) for entry in listed for name in ("counts", "motion"))
    numbers = (n for each in (*listed, *tallies) for n in each.values() if type(n) is int)
    if not listed or not all(0 <= number < _MOST_NUMBER for number in numbers):
        raise Unreadable("is damaged")
    return listed
