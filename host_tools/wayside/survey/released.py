"""What the first release's nodes logged as vehicles or as time watched, and was not."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np

from wayside.logs.dating import Record
from wayside.survey.periods import without
from wayside.survey.silences import Activity
from wayside.survey.traffic import Rows, Traffic
from wayside.tables.times import HOUR_S, Mask

_LONGEST_BEAT_S = 30  # between the reports of a trigger that is stuck
_LEAST_BEATS = 3
_DUE_IF_OFF = 15


def from_stuck_triggers(vehicles: Rows, records: Sequence[Record]) -> Mask:
    """The even beat of reports that a trigger gave before the node saw that it was stuck."""
    false, time_s = np.zeros(len(vehicles), bool), np.ascontiguousarray(vehicles["time_s"])
    could_be = vehicles["single"] & (vehicles["direction"] < 0)
    # A node that logs quarters withdraws such reports itself, and keeps those of a long convoy.
    judged = {(r.get("run"), r.get("boot")) for r in records if r["kind"] == "quarter"}
    for record in records:
        if record["kind"] != "error" or record["code"] != "stuck" or not record["utc"]:
            continue
        if (record.get("run"), record.get("boot")) in judged:
            continue
        noticed_s = datetime.fromisoformat(record["utc"]).timestamp() + 1
        end = int(np.searchsorted(time_s, noticed_s))
        if end < _LEAST_BEATS or noticed_s - time_s[end - 1] > _LONGEST_BEAT_S:
            continue
        first, beat_s = end - 1, min(time_s[end - 1] - time_s[end - 2], _LONGEST_BEAT_S)
        while first and abs(time_s[first] - time_s[first - 1] - beat_s) <= 0.05 * beat_s:
            first -= 1
        false[first:end] = could_be[first:end] & (end - first >= _LEAST_BEATS)
    return false


def switched_off(records: Sequence[Record]) -> bool:
    """Whether it had a latch, going by the hours for which it wrote no record."""
    hours = [r for r in records if r["kind"] == "hour" and r.get("heard_s") is None]
    return any(
        (one["run"], one["boot"]) == (then["run"], then["boot"])
        and then["uptime_s"] - one["uptime_s"] - one["length_s"] > 60
        for one, then in pairwise(hours)
    )


def without_absences(traffic: Traffic) -> Traffic:
    """A latched node could not tell an empty road from hours with no battery, so silences must.

    Putting the battery back woke it as a vehicle does.
    """
    note = (
        "This node switched itself off between vehicles, and could not tell if its battery was "
        "out then. Its time off may hide a gap of up to six hours."
    )
    dated = np.flatnonzero(~np.isnan(traffic.vehicles["time_s"]))
    time_s = traffic.vehicles["time_s"][dated]
    if len(time_s) < _DUE_IF_OFF:
        return replace(traffic, notes=(*traffic.notes, note))
    activity = Activity(time_s, time_s, np.ones(len(time_s)))
    gaps = activity.unlike_other_days(_DUE_IF_OFF) & (activity.silence_s >= 2 * HOUR_S)
    refits = dated[1:][gaps]
    refits = refits[traffic.vehicles["single"][refits]]
    doubt = (
        f"Silences that look like time with no battery are taken as gaps: {gaps.sum():,}. The "
        "report that ends each is taken as the battery's return, and not as a vehicle."
    )
    return replace(
        traffic,
        vehicles=np.delete(traffic.vehicles, refits),
        periods=without(traffic.periods, np.array([activity.from_s[gaps], activity.to_s[gaps]])),
        notes=(*traffic.notes, note),
        doubts=(*traffic.doubts, *[doubt] * bool(gaps.any())),
    )
