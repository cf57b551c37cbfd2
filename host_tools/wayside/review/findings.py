"""What a review's decisions come to: the vehicles as corrected, and the audit."""

import csv
import io
import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from wayside.review.decisions import Decision
from wayside.review.stops import Stop
from wayside.review.vehicles import Counted, Vehicle
from wayside.text import csv_cell

BACKGROUND = "background"
AUDIT_FORMAT = "review-1"
LEAST_STOPS = 10


class Stretch(NamedTuple):
    """Stops in a row, all settled in order of time."""

    start_s: float
    end_s: float
    stops: int

    def cell(self) -> str:
        """As `count` writes what it heard: in tenths of a second, which here round outwards."""
        return f"{math.floor(10 * self.start_s) / 10}..{math.ceil(10 * self.end_s) / 10}"


class Findings:
    def __init__(self, counted: Counted, decisions: Sequence[Decision]) -> None:
        self._counted = counted
        self.vehicles = dict(enumerate(counted.vehicles))
        """The counted ones as corrected, and then the added. A deleted one is `background`."""
        self.settled: set[int] = set()
        self.for_training: set[int] = set()
        """Those that were settled most doubtful first."""
        self._watched: set[tuple[int | None, tuple[float, float]]] = set()
        for made in decisions:
            if made.watched_s:
                self._watched.add((made.vehicle, made.watched_s))
            if made.vehicle is not None:
                was = self.vehicles.get(made.vehicle, Vehicle(made.time_s))
                self.vehicles[made.vehicle] = was._replace(
                    direction=made.direction, label=made.label
                )
                if made.settled:
                    self.settled.add(made.vehicle)
                    if made.order == "doubt":
                        self.for_training.add(made.vehicle)
        self._watched_vehicles = {vehicle for vehicle, _ in self._watched}
        self.stretches = self._joined()

    def watched(self, stop: Stop) -> bool:
        return (stop.vehicle, (stop.start_s, stop.end_s)) in self._watched

    def _joined(self) -> list[Stretch]:
        joined: list[Stretch] = []
        for start_s, end_s in sorted(span for _, span in self._watched):
            if joined and start_s <= joined[-1].end_s:
                last = joined.pop()
                joined.append(Stretch(last.start_s, max(last.end_s, end_s), last.stops + 1))
            else:
                joined.append(Stretch(start_s, end_s, 1))
        return joined

    @property
    def audited(self) -> list[Stretch]:
        """The longest stretch, and any that is long or is a whole recording.

        Mistakes that were picked out here and there are no fair sample of the count.
        """
        longest = max(self.stretches, key=lambda stretch: stretch.stops, default=None)
        whole = {(source.start_s, source.end_s) for source in self._counted.sources}
        return [
            stretch
            for stretch in self.stretches
            if stretch.stops >= LEAST_STOPS or stretch is longest or stretch[:2] in whole
        ]

    def audit_rows(self) -> list[tuple[Vehicle, Stretch]]:
        """A stretch with no vehicle has one row of `background`, to say that it was watched."""
        counted = len(self._counted.vehicles)
        seen = sorted(
            (
                vehicle
                for number, vehicle in self.vehicles.items()
                if number >= counted or number in self._watched_vehicles
            ),
            key=lambda vehicle: vehicle.time_s,
        )
        times_s = [vehicle.time_s for vehicle in seen]
        rows = []
        for stretch in self.audited:
            own = seen[
                bisect_left(times_s, stretch.start_s) : bisect_right(times_s, stretch.end_s)
            ]
            rows += [(one, stretch) for one in own or [Vehicle(stretch.start_s, "", BACKGROUND)]]
        return rows

    def audit(self) -> str:
        """The table that `report --audit` takes. It is empty if nothing was watched."""
        text, dated = io.StringIO(), self._counted.began is not None
        writer = csv.writer(text, lineterminator="\n")
        if rows := self.audit_rows():
            writer.writerow(
                ["time_s", *["time"] * dated, "direction", "label", "watched", "format"]
            )
        for vehicle, stretch in rows:
            time = self._counted.clock_at(vehicle.time_s)
            writer.writerow(
                [
                    f"{vehicle.time_s:.2f}",
                    *([time.isoformat(timespec="milliseconds")] if time else []),
                    csv_cell(vehicle.direction),
                    csv_cell(vehicle.label),
                    stretch.cell(),
                    AUDIT_FORMAT,
                ]
            )
        return text.getvalue()
