"""A count as CSV, as labels to correct, and in words."""

import csv
import io
from collections import Counter
from datetime import timedelta
from typing import Any

from wayside.counting.result import Count, Counted, Detail
from wayside.tables.counted import CALIBRATED, FORMAT, heard_cells
from wayside.text import csv_cell, printable
from wayside_sim.scoring import LEFT, RIGHT, Scores

UNLABELLED = "vehicle"
_HALF_LABEL_S = 1.024  # a vehicle's features come from this long before and after it passes
_LEAST_HALF_S = 0.15
_TOLD_TURN_DEG = 10
_TOLD_OFFSET_US = 40


def records(counted: Count) -> list[dict[str, Any]]:
    """A dictionary for each vehicle. If the start is known, it has the `time` as well."""
    rows = []
    for vehicle, detail in zip(counted.vehicles, counted.details, strict=True):
        row = vehicle._asdict()
        if counted.start:
            # To a hundredth, as in the table, so that every row gives the same start.
            time = counted.start + timedelta(seconds=round(vehicle.time_s, 2))
            row["time"] = time.isoformat(timespec="milliseconds")
        rows.append(row | detail._asdict())
    return rows


def about(counted: Count) -> dict[str, Any]:
    """What every row repeats."""
    ahead = counted.start.strftime("%z") if counted.start and counted.local else ""
    return {
        "heard_s": round(counted.heard_s, 1),
        "utc_offset": ahead and f"UTC{ahead[:3]}:{ahead[3:5]}",
        **counted.model._asdict(),
    }


def as_csv(counted: Count) -> str:
    same = about(counted) | {"model": csv_cell(counted.model.model), "format": FORMAT}
    names = [*Counted._fields, *["time"] * bool(counted.start), *Detail._fields, "heard", *same]
    text = io.StringIO()
    writer = csv.DictWriter(text, names, lineterminator="\n")
    writer.writeheader()
    rows = records(counted)
    for row, heard in zip(rows, heard_cells(counted.heard, len(rows)), strict=True):
        # Two decimals, since 12.345 is twelve thousand where the decimal mark is a comma.
        cells = {name: f"{row[name]:.2f}" for name in ("time_s", "file_s")}
        cells |= {name: csv_cell(row[name] or "") for name in ("label", "file")}
        writer.writerow(row | same | cells | {"doubts": " ".join(row["doubts"]), "heard": heard})
    return text.getvalue()


def as_json(counted: Count, scores: Scores | None) -> dict[str, Any]:
    setup, geometry = counted.setup, counted.setup.pairing.geometry
    return {
        "version": 1,
        "duration_s": counted.duration_s,
        "start": counted.start and counted.start.isoformat(),
        "heard": counted.heard,
        **about(counted),
        "microphones": setup.microphones,
        "geophone": setup.geophone,
        "spacing_m": setup.spacing_m,
        "channel_offset_us": geometry and geometry.offset_us,
        "turn_deg": geometry and geometry.turn_deg,
        "lanes_m": counted.lanes_m,
        "gain_db": setup.gain_db,
        "merged_hz": setup.pairing.merged_hz,
        "vehicles": records(counted),
        "background": len(counted.background),
        "scores": scores and scores.summary(),
    }


def as_labels(counted: Count) -> str:
    """Audacity's label file, with each vehicle's passing in the middle of its label."""
    lines = []
    for time_s, _, _, label, _ in counted.vehicles:
        half_s = max(_LEAST_HALF_S, min(_HALF_LABEL_S, time_s, counted.duration_s - time_s))
        name = printable(label or UNLABELLED)
        lines.append(f"{max(0, time_s - half_s):.6f}\t{time_s + half_s:.6f}\t{name}\n")
    return "".join(lines)


def clock(seconds: float) -> str:
    """As a player shows it: 1:23, or 2:01:23."""
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def findings(counted: Count) -> list[str]:
    """What was read in the files and measured in the sound."""
    lines = []
    if counted.start:
        start = counted.start.isoformat(" ", "seconds")
        lines.append(f"It starts at {start}, by {counted.start_from}.")
    if (geometry := counted.setup.pairing.geometry) and geometry.sweeps:
        parts = [f"The microphones are {geometry.spacing_m:.2f} m apart"]
        if abs(geometry.turn_deg) >= _TOLD_TURN_DEG:
            parts.append(f"turned about {abs(geometry.turn_deg):.0f} degrees from the road")
        if abs(geometry.offset_us) >= _TOLD_OFFSET_US:
            when = "late" if geometry.offset_us > 0 else "early"
            parts.append(f"with the second channel {abs(geometry.offset_us) / 1000:.2f} ms {when}")
        lines.append(", ".join(parts + ["and one is inverted"] * geometry.inverted) + ".")
    if any(detail.geometry == CALIBRATED for detail in counted.details):
        ways = zip((RIGHT, LEFT), counted.lanes_m, strict=True)
        lanes = (f"{lane_m:.1f} m going {way}" for way, lane_m in ways if lane_m)
        lines.append(f"By the known speeds, the distance to the lane is {' and '.join(lanes)}.")
    return lines


def in_words(counted: Count) -> str:
    vehicles = counted.vehicles
    directions = Counter(vehicle.direction for vehicle in vehicles)
    labels = Counter(vehicle.label for vehicle in vehicles if vehicle.label)
    text = f"{len(vehicles):,} vehicle{'s' * (len(vehicles) != 1)} in {clock(counted.heard_s)}"
    if counted.duration_s - counted.heard_s >= 1:
        text += f" heard of {clock(counted.duration_s)}"
    if directions[RIGHT] or directions[LEFT]:
        text += f", {directions[RIGHT]:,} going right and {directions[LEFT]:,} left"
    if labels:
        text += f": {', '.join(f'{count:,} {label}' for label, count in labels.most_common())}"
    if counted.background:
        text += f". Sounds taken for background: {len(counted.background):,}"
    return text + "."


def score_rows(scores: Scores) -> list[tuple[str, str]]:
    """Each score that was measured, with its name."""
    rows = (
        ("true vehicles", scores.vehicles, ","),
        ("reported", scores.reports, ","),
        ("found", scores.found, ".1%"),
        ("false", scores.false, ".1%"),
        ("error of the total", scores.total_error, "+.1%"),
        ("right directions", scores.right_directions, ".1%"),
        ("median error of speed", scores.speed_error, ".1%"),
        ("bias of speed", scores.speed_bias, "+.1%"),
        ("right labels", scores.right_labels, ".1%"),
    )
    return [(name, format(value, style)) for name, value, style in rows if value is not None]
