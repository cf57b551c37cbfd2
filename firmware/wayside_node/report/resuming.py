"""Going on with the last boot, for a node that was only switched off to wait."""

import struct

from wayside_node.report.hour import HOUR_S, OTHER_COUNTS, Hour
from wayside_node.store import frames, parsing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.meter import Meter
    from wayside_node.report.journal import Journal
    from wayside_node.store.storage import Storage

_DAY_S = 86_400


def _hour(numbers: "list[int]", tally: bytes) -> Hour:
    counts = numbers[frames.HOUR_NUMBERS :]
    hour = Hour(len(counts) - OTHER_COUNTS, numbers[0], numbers[3])
    hour.ends_s, hour.deaf_s = numbers[0] + numbers[1], numbers[2]
    hour.battery, hour.counts = numbers[4 : frames.HOUR_NUMBERS], counts
    for at in range(4, len(tally), 4):
        key, count = struct.unpack_from("<HH", tally, at)
        hour.motion[key] = count
    return hour


def resume(journal: "Journal", meter: "Meter", storage: "Storage", utc_s: int) -> bool:
    """Take up the saved boot number and hours, and move the uptime on to what `utc_s` makes it.

    Call it after `Log.load` and before any flush. False, with nothing changed, if that boot was
    another node's or never knew the time, or if the clock has gone back.
    """
    log = journal.log
    _, identity, records = parsing.saved_state(storage)
    anchors = [body for kind, body in records if kind == frames.ANCHOR]
    if identity != log.identity or not anchors:
        return False
    anchor_s, day, second = parsing.numbers_of(anchors[0])
    uptime_s = anchor_s + utc_s - day * _DAY_S - second
    hours = [
        _hour(parsing.numbers_of(body), records[at + 1][1])
        for at, (kind, body) in enumerate(records)
        if kind == frames.HOUR
    ]
    hour = hours[-1]
    flushed_s = hour.ends_s
    # The clock counts whole seconds, so a prompt wake may seem to come before the flush.
    if uptime_s < flushed_s - 2:
        return False
    meter.uptime_s = max(uptime_s, flushed_s)
    hour.ends_s = flushed_s + HOUR_S - (second + flushed_s - anchor_s) % HOUR_S
    journal.hour, journal.closed, journal.hour_ends_s = hour, hours[:-1], hour.ends_s
    log.anchor = frames.wrapped(frames.ANCHOR, anchors[0])
    log.earlier -= sum(each.vehicles() for each in hours)
    log.resume()
    return True
