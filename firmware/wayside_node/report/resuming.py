"""Going on with the last boot, for a node that was only switched off to wait."""

from wayside_node.store import frames
from wayside_node.store.quarters import HOUR_S

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.report.journal import Journal


def reopen(journal: "Journal", records: "list[tuple[int, bytes]]") -> None:
    """Take up the saved boot number and quarters, after `Log.load` and before any flush."""
    from wayside_node.store import parsing  # here, so that they can be released
    from wayside_node.store.unpacking import unpack

    anchor = dict(records).get(frames.ANCHOR)
    if anchor:
        journal.log.anchor = frames.wrapped(frames.ANCHOR, anchor)
        journal.zero_s = parsing.zero_of(anchor)
    blocks = [body for kind, body in records if kind == frames.QUARTERS]
    block, unsettled = unpack(blocks[-1])
    if len(blocks) > 1:  # the last starts where this one ends, so it need not be unpacked
        block.data, block.empty = blocks[0], False
    journal.totals.resume(block, unsettled, -journal.zero_s % HOUR_S)
    journal.writable = True  # as it was, or there would be no note
    journal.log.resume()


def pass_time(journal: "Journal", from_s: int, to_s: int, deaf: bool, stage: int) -> None:
    """The node was off between these uptimes, and unless `deaf` a vehicle would have woken it."""
    totals = journal.totals
    totals.stage = journal.stage = stage
    totals.advance(from_s)
    totals.hearing = not deaf
    totals.advance(to_s)
    totals.hearing = journal.hears()
    journal.hour_ends_s = totals.end_after(to_s, HOUR_S)
