"""The log's complete quarters from a cursor on. Nothing is queued: the log is the queue."""

import struct

from wayside_node.compat import const
from wayside_node.store import frames, parsing
from wayside_node.store.unpacking import unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.report.journal import Journal
    from wayside_node.store.quarters import Block, Quarter

    # A boot and an uptime; then a file of totals, and an offset in it, to look on from.
    Cursor = list[int]
    Origin = tuple[int, int, int]
    Records = list[tuple[int, bytes]]

CURSOR_NUMBERS = const(4)


class Outbox:
    def __init__(self, board: "Board", journal: "Journal") -> None:
        self._storage, self._feed = board.storage, board.feed
        self._journal = journal

    def identity_text(self, identity: int) -> bytes:
        """What a receiver needs to name the node and its classes. Empty if the file is gone."""
        name = "id-%08x.bin" % identity
        if name in self._storage.names():
            with self._storage.open(name) as file:
                for _, _, records, _ in parsing.frames(file.read(), name):
                    return dict(records).get(frames.IDENTITY, b"")
        return b""

    def after(self, cursor: "Cursor") -> "Iterator[tuple[Origin, Block, list[Quarter], Cursor]]":
        """Each run of quarters, an empty block where it starts, and the cursor that follows it."""
        journal = self._journal
        reached = cursor[:2]
        zeros_s = {journal.log.boot: journal.zero_s}
        for boot, identity, records, place in self._frames(cursor[2:]):
            self._feed()
            for kind, body in records if boot >= reached[0] else ():
                if kind == frames.ANCHOR and boot != journal.log.boot:
                    zeros_s[boot] = parsing.zero_of(body)
                if kind != frames.QUARTERS:
                    continue
                block, quarters = unpack(body)
                while quarters and [boot, quarters[0].start_s] < reached:
                    past = quarters.pop(0)
                    block.add(past, past.ends_s)
                if quarters:
                    reached = [boot, quarters[-1].ends_s]
                    origin = (identity, boot, max(zeros_s.get(boot, 0), 0))
                    yield origin, block.following(), quarters, reached + place

    def _frames(self, place: "list[int]") -> "Iterator[tuple[int, int, Records, list[int]]]":
        """Those on the flash, each with its own place, and then the quarters that wait in RAM."""
        log = self._journal.log
        for name in log.totals.names():
            number = int(name[4:-4])
            if number < place[0]:
                continue
            offset = place[1] if number == place[0] else 0
            with self._storage.open(name) as file:
                file.seek(offset)
                while data := _next_frame(file):
                    for boot, identity, records, _ in parsing.frames(data, name):
                        yield boot, identity, records, [number, offset]
                    offset += len(data)
            place = [number, offset]
        yield log.boot, log.identity, [(frames.QUARTERS, self._journal.totals.block.data)], place


def _next_frame(file: "Any") -> bytes:
    """A whole file may not fit a board's RAM. Damage ends it."""
    header = file.read(frames.HEADER_BYTES)
    if len(header) < frames.HEADER_BYTES or header[:2] != frames.MAGIC:
        return b""
    return header + file.read(struct.unpack(frames.HEADER, header)[2] + 4)
