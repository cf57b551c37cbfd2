"""A count as CSV, as labels to correct, and in words."""

import csv
import io
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from wayside.counting.counter import Count, Counted
from wayside.text import csv_cell, printable
from wayside_sim.scoring import LEFT, RIGHT, Scores

UNLABELLED = "vehicle"
_HALF_LABEL_S = 1.024  # a vehicle's features come from this long before and after it passes
_LEAST_HALF_S = 0.15


def records(counted: Count, start: datetime | None = None) -> list[dict[str, Any]]:
    """A dictionary for each vehicle. With `start`, it has the `time` as well."""
    rows = [vehicle._asdict() for vehicle in counted.vehicles]
    if start:
        for row in rows:
            time = start + timedelta(seconds=row["time_s"])
            row["time"] = time.isoformat(timespec="milliseconds")
    return rows


def as_csv(counted: Count, start: datetime | None = None) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, [*Counted._fields, *["time"] * bool(start)], lineterminator="\n")
    writer.writeheader()
    for row in records(counted, start):
        # Two decimals, since 12.345 is twelve thousand where the decimal mark is a comma.
        cells = {"time_s": f"{row['time_s']:.2f}", "label": csv_cell(row["label"] or "")}
        writer.writerow(row | cells)
    return text.getvalue()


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


def in_words(counted: Count) -> str:
    vehicles = counted.vehicles
    directions = Counter(vehicle.direction for vehicle in vehicles)
    labels = Counter(vehicle.label for vehicle in vehicles if vehicle.label)
    text = f"{len(vehicles):,} vehicle{'s' * (len(vehicles) != 1)} in {clock(counted.duration_s)}"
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
