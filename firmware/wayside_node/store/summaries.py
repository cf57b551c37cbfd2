"""Packed quarters as the records that a reader gets, and the hours that they add up to."""

from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.store.quarters import (
    HOUR_S,
    OTHER_COUNTS,
    QUARTER_S,
    SPEED_BIN_KMH,
    Quarter,
)
from wayside_node.store.unpacking import unpack
from wayside_node.vehicle import DIRECTIONS, RESULTS
from wayside_node.vehicle_fields import named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Fields = dict[str, Any]

_BATTERY = ("supply_mv", "spent_mj", "elapsed_s")
_SUMMED = ("length_s", "heard_s", "deaf_s", "pairs") + RESULTS[1:]


def count_name(place: int, classes: "Sequence[str]") -> str:
    """How `motion` names a place in a direction's counts."""
    if place < OTHER_COUNTS:
        return RESULTS[place + 1]
    return "count_" + named(classes, place - OTHER_COUNTS, "class")


def _motion(quarter: Quarter, classes: "Sequence[str]") -> "dict[str, int]":
    """The keys are like `left_count_bus`, `left_kmh_46_50` and `left_free_kmh_46_50`."""
    motion = {}
    for direction, name in enumerate(DIRECTIONS):
        prefix = name + "_" if name else ""
        for place, count in enumerate(quarter.counts[direction] if name else ()):
            motion[prefix + count_name(place, classes)] = count
        following, free = quarter.speeds[2 * direction : 2 * direction + 2]
        for speed_bin in sorted(set(following) | set(free)):
            span = "kmh_%d_%d" % (speed_bin * SPEED_BIN_KMH + 1, (speed_bin + 1) * SPEED_BIN_KMH)
            in_free_flow = free.get(speed_bin, 0) * quarter.one_in
            motion[prefix + span] = following.get(speed_bin, 0) * quarter.one_in + in_free_flow
            motion[prefix + "free_" + span] = in_free_flow
    return {name: count for name, count in motion.items() if count}


def _fields(quarter: Quarter, classes: "Sequence[str]") -> "Fields":
    length_s, heard_s = quarter.ends_s - quarter.start_s, quarter.heard_ms // 1000
    counts = [sum(each) for each in zip(*quarter.counts)]
    fields: Fields = {
        "uptime_s": quarter.start_s,
        "length_s": length_s,
        "heard_s": heard_s,
        "deaf_s": length_s - heard_s + quarter.busy_ms // 1000,
        "stage": named(STAGE_NAMES, quarter.stage, "stage"),
        "doubts": quarter.doubts,
        "pairs": quarter.pairs,
        "speeds_one_in": quarter.one_in,
        "counts": {named(classes, at, "class"): n for at, n in enumerate(counts[OTHER_COUNTS:])},
        "motion": _motion(quarter, classes),
    }
    fields.update(zip(RESULTS[1:], counts))
    return fields


def _parts(quarter: Quarter) -> "list[Quarter]":
    """Whole hours in which nothing happened share a record, and are told as quarters again."""
    length_s = quarter.ends_s - quarter.start_s
    even = quarter.heard_ms in (0, 1000 * length_s) and not quarter.busy_ms
    if not length_s or length_s % HOUR_S or not even or any(map(any, quarter.counts)):
        return [quarter]
    parts = []
    for after_s in range(QUARTER_S, length_s + 1, QUARTER_S):
        ends_s = quarter.start_s + after_s
        part = Quarter(0, ends_s - QUARTER_S, ends_s, quarter.stage)
        part.counts, part.doubts = quarter.counts, quarter.doubts
        part.heard_ms = min(quarter.heard_ms, 1000 * QUARTER_S)
        part.battery = [] if after_s % HOUR_S else quarter.battery
        parts.append(part)
    return parts


def quarters_of(
    body: bytes, classes: "Sequence[str]", most_days: int
) -> "list[tuple[Fields, bool]]":
    """Each quarter's fields, and whether an hour ends with it. ValueError if it is damaged."""
    block, quarters = unpack(body)
    if quarters and quarters[-1].ends_s - block.start_s > most_days * 86_400:
        raise ValueError("too long")
    found = []
    earlier, battery = block.earlier, block.battery
    for whole in quarters:
        for quarter in _parts(whole):
            battery = quarter.battery or battery
            fields = _fields(quarter, classes)
            fields.update(zip(_BATTERY, battery), earlier=earlier)
            found.append((fields, bool(quarter.battery)))
        earlier += whole.vehicles()
    return found


def _add(hour: "Fields", quarter: "Fields") -> None:
    for name in _SUMMED:
        hour[name] += quarter[name]
    for name in _BATTERY:
        hour[name] = quarter[name]
    for name in ("counts", "motion"):
        for key, count in quarter[name].items():
            hour[name][key] = hour[name].get(key, 0) + count
    hour["doubts"] |= quarter["doubts"]
    hour["speeds_one_in"] = max(hour["speeds_one_in"], quarter["speeds_one_in"])
    for stage in reversed(STAGE_NAMES):
        if stage in (hour["stage"], quarter["stage"]):
            hour["stage"] = stage
            break


def hours_of(quarters: "list[tuple[Fields, bool]]") -> "list[Fields]":
    """From whole records in order, each with whether an hour ends with it."""
    hours: list[Fields] = []
    goes_on_at = None
    for quarter, ends_hour in quarters:
        if (quarter["boot"], quarter["uptime_s"]) == goes_on_at:
            _add(hours[-1], quarter)
        else:
            copies = {name: dict(quarter[name]) for name in ("counts", "motion")}
            hours.append(dict(quarter, kind="hour", **copies))
        ends_s = quarter["uptime_s"] + quarter["length_s"]
        goes_on_at = None if ends_hour else (quarter["boot"], ends_s)
    return hours
