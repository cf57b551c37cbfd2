"""What the page shows at a cursor, as JSON."""

from typing import Any

from wayside.review.findings import BACKGROUND, LEAST_STOPS
from wayside.review.session import Cursor, Review
from wayside.review.stops import VIEW_S

_HEARD_S = 3  # before and after a vehicle's passing
_STILLS_APART_S = 0.8


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def progress(review: Review) -> list[str]:
    """A sentence for the audit, and one for the clips."""
    findings = review.findings
    vehicles = sum(vehicle.label != BACKGROUND for vehicle, _ in findings.audit_rows())
    minutes = sum(stretch.end_s - stretch.start_s for stretch in findings.audited) / 60
    return [
        f"Audit: {_plural(vehicles, 'vehicle')} in {minutes:,.1f} min, in {review.audit}.",
        f"For training: {_plural(len(findings.for_training), 'sound')}, in {review.clips}.",
    ]


def _hint(review: Review, cursor: Cursor) -> str:
    findings, time_s = review.findings, review.stops[cursor.stop].start_s
    if review.waiting(cursor) is None:
        return "This is the end. Everything is saved."
    for stretch in set(findings.stretches) - set(findings.audited):
        if cursor.order == "time" and stretch.start_s <= time_s <= stretch.end_s:
            return f"This stretch joins the audit after {LEAST_STOPS - stretch.stops} more."
    return ""


def view(review: Review, cursor: Cursor) -> dict[str, Any]:
    counted, findings, stop = review.counted, review.findings, review.stops[cursor.stop]
    start_s, end_s = stop.time_s - VIEW_S / 2, stop.time_s + VIEW_S / 2
    shown = [
        vehicle._asdict()
        | {
            "number": number,
            "stop": review.stop_of.get(number),
            "counted_as": counted.vehicles[number].label if number in review.stop_of else None,
            "settled": number in findings.settled,
        }
        for number, vehicle in findings.vehicles.items()
        if (start_s <= vehicle.time_s <= end_s and counted.source_at(vehicle.time_s))
    ]
    if cursor.vehicle is None:
        time_s, play_s = stop.time_s, (stop.start_s, stop.end_s)
        apart_s = (stop.end_s - stop.start_s) / 3
    else:
        time_s, apart_s = findings.vehicles[cursor.vehicle].time_s, _STILLS_APART_S
        play_s = time_s - _HEARD_S, time_s + _HEARD_S
    source = counted.source_at(stop.time_s) or counted.sources[0]
    clock = counted.clock_at(time_s)
    return {
        "cursor": cursor._asdict(),
        "window_s": (start_s, end_s),
        "stop_s": (stop.start_s, stop.end_s),
        "play_s": play_s,
        "stills_s": [round(time_s + side * apart_s, 2) for side in (-1, 0, 1)],
        "file": {"name": source.path.name, "start_s": source.start_s, "end_s": source.end_s},
        "time_s": time_s,
        "clock": clock and f"{clock:%a %d %b %Y, %H:%M:%S}",
        "vehicles": sorted(shown, key=lambda vehicle: vehicle["time_s"]),
        "watched_s": [stretch[:2] for stretch in findings.stretches],
        "progress": progress(review)[cursor.order == "doubt"],
        "hint": _hint(review, cursor),
        "problem": review.problem,
    }
