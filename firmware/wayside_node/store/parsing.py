"""Taking frames apart and finding where the log stopped, which a node does only as it boots."""

import json
import os
import struct
from binascii import crc32

from wayside_node.compat import const
from wayside_node.errors import WaysideError
from wayside_node.store.frames import (
    ANCHOR,
    FRAME_OVERHEAD_BYTES,
    HEADER,
    HEADER_BYTES,
    HOUR,
    MAGIC,
    QUARTERS,
    RECORD_HEADER_BYTES,
    RUN,
    STATE_FILE,
    TALLY,
    VERSION,
    frame,
    wrapped,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any, BinaryIO

    from wayside_node.store.segments import Segments
    from wayside_node.store.storage import Storage

_MAX_STATE_BYTES = const(16_384)
_MAX_IDENTITY = const(16_000)


def numbers_of(body: bytes) -> "list[int]":
    return list(struct.unpack_from("<%di" % (len(body) // 4), body))


def zero_of(anchor: bytes) -> int:
    """The UTC at which the uptime was 0, from the body of an anchor."""
    uptime_s, day, second = numbers_of(anchor)
    return day * 86_400 + second - uptime_s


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


def saved_state(storage: "Storage") -> "tuple[int, int, list[tuple[int, bytes]]]":
    """The boot, identity and records of the last flush. With none, the boot is 0."""
    try:
        with storage.open(STATE_FILE) as file:
            data = file.read(min(storage.size(STATE_FILE), _MAX_STATE_BYTES))
        for boot, identity, records, _ in frames(data, STATE_FILE):
            if records:
                return boot, identity, records
    except (OSError, WaysideError):
        pass
    return 0, 0, []


def next_boot(
    state: "tuple[int, int, list[tuple[int, bytes]]]",
    storage: "Storage",
    logs: "Sequence[Segments]",
    warn: "Callable[[str, str], None]",
) -> "tuple[int, bytes, dict[int, list[int]]]":
    """Its number, a frame of the totals that the last left open, and the saved numbers by kind."""
    boot, identity, records = state
    if not records:
        boot = _last_boot(storage, logs)  # a boot number must not be used twice
        if boot:
            warn("state", "The saved state is unreadable; the energy count starts again.")
    saved = {kind: numbers_of(body) for kind, body in records}
    if len(saved.get(RUN, ())) < 2:
        saved[RUN] = [_new_run(storage, boot), 0]
    brief = saved[RUN][2:] == [0]
    kinds = () if brief else (QUARTERS, HOUR, TALLY, ANCHOR)
    totals = b"".join(wrapped(*each) for each in records if each[0] in kinds)
    return boot + 1, totals and frame(boot, identity, totals), saved


def identity_of(who: "list[Any]", run: int, about: "dict[str, Any]") -> "tuple[int, str]":
    """The number that each frame carries, and the text that it stands for."""
    named: list[Any] = ["r%08x" % run]  # with the letter, no spreadsheet takes it for a number
    if about:
        named.append(sorted([key, value] for key, value in about.items()))
    text = json.dumps(who + named, separators=(",", ":"))
    if len(text) > _MAX_IDENTITY:  # the classes then go by their numbers
        text = json.dumps(who[:3] + [[]] + named)
    return crc32(text.encode()) & 0x3FFFFFFF, text


def _new_run(storage: "Storage", boot: int) -> int:
    """A simulated disk has a `seed`, so that a mission can be repeated."""
    chance = getattr(storage, "seed", None) or getattr(os, "urandom", bytes)(8)
    return (crc32(chance) + boot) & 0x3FFFFFFF


def _last_boot(storage: "Storage", logs: "Sequence[Segments]") -> int:
    """The highest boot number in the newest files, or 0."""
    highest = 0
    try:
        for segments in logs:
            for name in segments.names()[-2:]:
                with storage.open(name) as file:
                    highest = max(highest, _highest_boot(file))
    except OSError:
        pass
    return highest


def _highest_boot(file: "BinaryIO") -> int:
    """From the headers alone, since a whole file may not fit a board's RAM."""
    highest = 0
    while True:
        header = file.read(HEADER_BYTES)
        if len(header) < HEADER_BYTES or header[:2] != MAGIC:
            return highest
        _, _, length, boot, _ = struct.unpack(HEADER, header)
        highest = max(highest, boot & 0xFFFFFF)
        file.seek(length + 4, 1)
