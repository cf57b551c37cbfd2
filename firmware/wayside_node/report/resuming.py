"""Going on with the last boot, for a node that was only switched off to wait."""

import struct

from wayside_node.compat import const
from wayside_node.report.hour import HOUR_S, OTHER_COUNTS, Hour
from wayside_node.store import frames, parsing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.report.journal import Journal

_NOTABLE_S = const(60)  # of deafness. Less is carried on to the next hour that has a record
_BOOT_S = const(10)


def _hour(numbers: "list[int]", tally: bytes) -> Hour:
    counts = numbers[frames.HOUR_NUMBERS :]
    hour = Hour(len(counts) - OTHER_COUNTS, numbers[0], numbers[3])
    hour.ends_s, hour.deaf_s = numbers[0] + numbers[1], numbers[2]
    hour.battery, hour.counts = numbers[4 : frames.HOUR_NUMBERS], counts
    for at in range(4, len(tally), 4):
        key, count = struct.unpack_from("<HH", tally, at)
        hour.motion[key] = count
    return hour


def _is_empty(hour: Hour) -> bool:
    """The first is kept even so, since it says when the run began."""
    return bool(hour.start_s) and hour.deaf_s < _NOTABLE_S and not any(hour.counts)


def reopen(journal: "Journal", records: "list[tuple[int, bytes]]") -> None:
    """Take up the saved boot number and hours, after `Log.load` and before any flush."""
    log = journal.log
    hours = []
    phase_s = 0  # an hour ends when the uptime is this much more than a whole number of hours
    for at, (kind, body) in enumerate(records):
        if kind == frames.HOUR:
            hours.append(_hour(parsing.numbers_of(body), records[at + 1][1]))
            log.earlier -= hours[-1].vehicles()
        elif kind == frames.ANCHOR:
            log.anchor = frames.wrapped(kind, body)
            uptime_s, _, second = parsing.numbers_of(body)
            phase_s = uptime_s - second
    hour = hours[-1]
    hour.ends_s += HOUR_S - (hour.ends_s - phase_s) % HOUR_S
    journal.hour, journal.closed, journal.saved_s = hour, hours[:-1], hour.start_s
    journal.writable = True  # as it was, or there would be no note
    log.resume()


def pass_time(journal: "Journal", from_s: int, to_s: int, deaf: bool, stage: int) -> None:
    """The node was off between these uptimes. Hours that were simply quiet leave no record."""
    hour, battery = journal.hour, journal.hour.battery
    journal.stage = stage
    # The vehicle that woke it may have passed just before the hour turned.
    turn_s = to_s - _BOOT_S
    if deaf:
        journal.deaf_between(from_s, to_s)
        for each in journal.closed:
            if each.start_s >= hour.start_s:
                each.battery = battery  # the supply has not been read yet
    elif turn_s >= hour.ends_s:
        start_s = turn_s - (turn_s - hour.ends_s) % HOUR_S
        journal.closed = [each for each in journal.closed + [hour] if not _is_empty(each)]
        journal.hour = Hour(len(hour.counts) - OTHER_COUNTS, start_s, stage)
        journal.hour.deaf_s = hour.deaf_s * _is_empty(hour)
    journal.hour_ends_s = journal.hour.ends_s
