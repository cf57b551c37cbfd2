"""Setting a log's single vehicles against its totals, to find what only one of them has.

An "hour" here is a period of the totals: a quarter of an hour, except in a released log.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.logs.columns import Columns, counted
from wayside.logs.merging import Rows, grouped, own_name, ranks

# Release 0.1.0 counted a vehicle when its convoy ended, at most about this long after it passed.
_TOLD_LATE_S = 300
_SESSION = 1 << 41  # more than any uptime


@dataclass(frozen=True)
class Cover:
    """Which of a merged log's hours has counted each single vehicle."""

    hours: Rows
    vehicles: Rows
    before: Rows
    """For each vehicle, the place in `hours` of the last one to start before it, or -1."""
    hour: Rows
    """For each vehicle, the place in `hours` of its hour, or -1 if that total is gone."""


def _periods(c: Columns) -> Rows:
    """The quarters, or in their place an hour of which some quarters are missing."""
    hours, quarters = (np.flatnonzero(c["kind"] == kind) for kind in ("hour", "quarter"))
    start, at = (c["session"][rows] * _SESSION + c["uptime_s"][rows] for rows in (hours, quarters))
    hour = np.searchsorted(start, at, "right") - 1
    inside = at < np.append(start + c["length_s"][hours], -1)[hour]
    told_s = np.bincount(hour[inside], c["length_s"][quarters[inside]], len(hours))
    kept = (told_s < c["length_s"][hours]) | (c["heard_s"][hours] < 0)
    return np.sort(np.append(hours[kept], quarters[~(inside & np.append(kept, False)[hour])]))


def cover_of(c: Columns) -> Cover:
    hours, vehicles = _periods(c), np.flatnonzero(c["kind"] == "vehicle")
    start, at = (c["session"][rows] * _SESSION + c["uptime_s"][rows] for rows in (hours, vehicles))
    before = np.searchsorted(start, at, "right") - 1
    inside = at <= np.append(start + c["length_s"][hours], -1)[before]
    unnumbered = np.append(start * (c["earlier"][hours] < 0), 0)[before + 1]
    told_late = (at < unnumbered) & (unnumbered <= at + _TOLD_LATE_S)
    hour = np.where(inside, before, np.where(told_late, before + 1, -1))
    return Cover(hours, vehicles, before, hour)


def settled(rest: NDArray[Any], sessions: Rows) -> NDArray[Any]:
    """Each hour's totals less its single vehicles, with no number below zero.

    A vehicle may be in the totals of the hour after its own, or before. So what an hour has too
    many is taken from the next hours of its boot that have too few, and failing that the last.
    """
    for rows in grouped(sessions) if (rest < 0).any() else ():
        sums = rest[rows].cumsum(axis=0).clip(0)
        rest[rows] = np.diff(np.minimum(np.maximum.accumulate(sums), sums[-1]), axis=0, prepend=0)
    return rest


def reclassed(rest: NDArray[Any], sessions: Rows) -> NDArray[Any]:
    """The same by hour, direction and class, allowing for labels that a user has corrected.

    Such a vehicle is in its hour's totals under another class, and must not be counted twice.
    """
    for rows in grouped(sessions) if (rest < 0).any() else ():
        sums = rest[rows].sum(axis=0)
        for at, way, label in np.argwhere((rest[rows] < 0) & (sums < 0)):
            hour, boot = rest[rows[at], way], sums[way]
            while max(hour[label], boot[label]) < 0 < (spare := np.minimum(hour, boot)).max():
                for counts in (hour, boot):
                    counts[[label, spare.argmax()]] += 1, -1
    return rest


def unexplained(c: Columns, hours: Rows) -> NDArray[np.int64]:
    """For each hour, the vehicles that its run counted since the hour before it in the log."""
    earlier = c["earlier"][hours].astype(np.int64)
    after = earlier + counted({name: c[name][hours] for name in c})
    run = ranks(c["run"][hours], own_name) * (len(hours) + 1) + ranks(c["id"][hours])
    since = earlier.copy()
    for rows in grouped(run):
        since[rows[1:]] -= after[rows[:-1]]
    return np.where(earlier < 0, 0, since.clip(0))


def gone_by_session(c: Columns, cover: Cover) -> NDArray[np.int64]:
    """How many vehicles were counted, and are in neither the totals nor the single records."""
    size = int(c["session"].max(initial=-1)) + 1
    hours, vehicles = cover.hours, cover.vehicles
    bare = cover.hour < 0
    bare[bare] = c["result"][vehicles[bare]] != "background"
    following = np.minimum(cover.before[bare] + 1, len(hours))
    same_run = np.append(c["run"][hours], "?")[following] == c["run"][vehicles[bare]]
    found = np.bincount(following[same_run], minlength=len(hours) + 1)[:-1]
    gone = np.bincount(c["session"][hours], (unexplained(c, hours) - found).clip(0), size)

    # Where no hour tells, the vehicles' numbers do. They count background too.
    numbered = np.zeros(size, np.int64)
    np.maximum.at(numbered, c["session"][vehicles], c["number"][vehicles].astype(np.int64))
    totals = counted({name: c[name][hours] for name in c}) + c["background"][hours]
    logged = np.bincount(c["session"][hours], totals, size)
    logged = logged + np.bincount(c["session"][vehicles[cover.hour < 0]], minlength=size)
    runs = c["run"][np.searchsorted(c["session"], np.arange(size)).clip(0, len(c["run"]) - 1)]
    telling = set(c["run"][hours[c["earlier"][hours] >= 0]])
    untold = np.array([run not in telling for run in runs], bool)
    return np.where(untold, (numbered - logged).clip(0), gone).astype(np.int64)
