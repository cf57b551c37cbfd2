"""A review under way: where it stands, what each key does, and the files that follow."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from wayside.errors import WaysideError, warn
from wayside.review.clips import update_clips
from wayside.review.decisions import Decision, Order, read_decisions, write_decisions
from wayside.review.findings import BACKGROUND, Findings
from wayside.review.stops import stops_of
from wayside.review.vehicles import Counted, Vehicle
from wayside.tables.table import fold
from wayside_sim.files import write_atomically

_ROAD_CLASSES = ("light", "heavy")


class Cursor(NamedTuple):
    order: Order
    stop: int
    vehicle: int | None
    """The stop's own, or one that was added."""


def decisions_file(audit: Path) -> Path:
    return audit.with_suffix(".review.json")


class Review:
    """Each method that changes something has saved it when it returns the next cursor."""

    def __init__(
        self,
        counted: Counted,
        audit: Path,
        clips: Path,
        classes: Sequence[str] = (),
        channels: Sequence[str] = (),
    ) -> None:
        self.counted, self.audit, self.clips, self._channels = counted, audit, clips, channels
        self.stops = stops_of(counted)
        self.stop_of = {s.vehicle: at for at, s in enumerate(self.stops) if s.vehicle is not None}
        self.by_doubt = sorted(
            self.stop_of.values(), key=lambda at: self._confidence(self.stops[at].vehicle)
        )
        self._file = decisions_file(audit)
        resumed = self._file.exists()
        if not resumed and audit.exists() and audit.stat().st_size:
            raise WaysideError(
                f"{audit}: exists, and there is no {self._file.name} beside it to resume from. "
                "Give -o another name."
            )
        self.decisions = read_decisions(self._file, counted) if resumed else []
        self.findings = Findings(counted, self.decisions)
        self.classes = self._classes(classes)
        self.problem = ""
        """Why the audit or the clips are behind the decisions, if they are."""
        self._written = audit.read_bytes() if audit.exists() else b""
        self._keep_an_edited_audit()
        write_decisions(self._file, counted, self.decisions)  # so a locked folder shows at once
        self._follow(bool(self.findings.for_training) or clips.exists())

    def _confidence(self, vehicle: int | None) -> float:
        return 0 if vehicle is None else self.counted.vehicles[vehicle].confidence or 0

    def _classes(self, given: Sequence[str]) -> list[str]:
        seen = {one.label for one in self.counted.vehicles} | {one.label for one in self.decisions}
        seen -= {"", BACKGROUND}
        usual = _ROAD_CLASSES if not given and seen <= set(_ROAD_CLASSES) else ()
        spelling = {fold(name): name for name in seen}
        names = (spelling.get(fold(name), name) for name in (*given, *usual, *sorted(seen)))
        return [name for name in dict.fromkeys(names) if fold(name) != BACKGROUND]

    def _keep_an_edited_audit(self) -> None:
        if self._written in (b"", self.findings.audit().encode()):
            return
        names = (self.audit.with_suffix(f".{n}{self.audit.suffix}") for n in count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, self._written)
        warn(f"{self.audit}: is not as the review left it. It is kept as {kept}.")

    def at(self, order: Order, stop: int) -> Cursor:
        return Cursor(order, stop, self.stops[stop].vehicle)

    def near(self, order: Order, time_s: float) -> Cursor:
        after = bisect_left(self.stops, time_s, key=lambda stop: stop.time_s)
        stops = range(max(0, after - 1), min(after + 1, len(self.stops)))
        return self.at(order, min(stops, key=lambda at: abs(self.stops[at].time_s - time_s)))

    def resumed(self, order: Order | None = None) -> Cursor:
        """Where the review was left: in that order, or in whichever was used last."""
        last = next((d for d in self.decisions[::-1] if order in (None, d.order)), None)
        if last is None:
            return self._onward(self.at(order or "time", 0))
        cursor = self._where(last)
        return self._onward(cursor) if last.settled else cursor

    def moved(self, cursor: Cursor, by: int) -> Cursor:
        stops = self.by_doubt if cursor.order == "doubt" else range(len(self.stops))
        place = stops.index(cursor.stop) + by if cursor.stop in stops else 0
        return self.at(cursor.order, stops[min(max(0, place), len(stops) - 1)])

    def _where(self, made: Decision) -> Cursor:
        if made.vehicle in self.stop_of:
            return self.at(made.order, self.stop_of[made.vehicle])
        cursor = self.near(made.order, made.at_s)
        return cursor._replace(vehicle=made.vehicle) if made.vehicle is not None else cursor

    def waiting(self, cursor: Cursor) -> int | None:
        """The next stop that is not settled: from the cursor on, or the most doubtful."""
        if cursor.order == "doubt":
            settled = self.findings.settled
            return next((s for s in self.by_doubt if self.stops[s].vehicle not in settled), None)
        later = range(cursor.stop, len(self.stops))
        return next((at for at in later if not self.findings.watched(self.stops[at])), None)

    def _onward(self, cursor: Cursor) -> Cursor:
        stop = self.waiting(cursor)
        return self.at(cursor.order, cursor.stop if stop is None else stop)

    def settle(self, cursor: Cursor, label: str | None = None) -> Cursor:
        """Confirm what is shown, or give the vehicle that label. `BACKGROUND` deletes it."""
        stop = self.stops[cursor.stop]
        if cursor.vehicle is None and label is not None:
            return cursor
        made = self._about(cursor)
        if label is not None:
            made.label = label
        if cursor.order == "time" and cursor.vehicle == stop.vehicle:
            made.watched_s = stop.start_s, stop.end_s
        self._save([*self.decisions, made])
        return self._onward(cursor)

    def turn(self, cursor: Cursor) -> Cursor:
        if cursor.vehicle is not None:
            made = self._about(cursor)
            made.direction, made.settled = "left" if made.direction == "right" else "right", False
            self._save([*self.decisions, made])
        return cursor

    def add(self, cursor: Cursor, time_s: float) -> Cursor:
        if self.counted.source_at(time_s := round(time_s, 2)) is None:
            return cursor
        number = max(self.findings.vehicles) + 1
        at_s = self.stops[cursor.stop].time_s
        made = Decision(
            order=cursor.order, at_s=at_s, vehicle=number, time_s=time_s, settled=False
        )
        self._save([*self.decisions, made])
        return cursor._replace(vehicle=number)

    def undo(self, cursor: Cursor) -> Cursor:
        if not self.decisions:
            return cursor
        cursor = self._where(self.decisions[-1])
        self._save(self.decisions[:-1])
        return cursor if cursor.vehicle in self.findings.vehicles else self.at(*cursor[:2])

    def _about(self, cursor: Cursor) -> Decision:
        """A decision that leaves the cursor's vehicle as it is."""
        now = Vehicle(0) if cursor.vehicle is None else self.findings.vehicles[cursor.vehicle]
        return Decision(
            order=cursor.order,
            at_s=self.stops[cursor.stop].time_s,
            vehicle=cursor.vehicle,
            time_s=now.time_s,
            direction=now.direction,
            label=now.label,
        )

    def _save(self, decisions: list[Decision]) -> None:
        write_decisions(self._file, self.counted, decisions)
        had_clips = bool(self.findings.for_training)
        self.decisions, self.findings = decisions, Findings(self.counted, decisions)
        self._follow(had_clips or bool(self.findings.for_training))

    def _follow(self, with_clips: bool) -> None:
        """Trouble here, such as an audit that a spreadsheet holds open, loses no decision."""
        self.problem = ""
        try:
            if (audit := self.findings.audit().encode()) != self._written:
                write_atomically(self.audit, audit) if audit else self.audit.unlink(True)
                self._written = audit
            if with_clips:
                update_clips(self.clips, self.counted, self.findings, self._channels)
        except (WaysideError, OSError) as error:
            self.problem = str(error)
