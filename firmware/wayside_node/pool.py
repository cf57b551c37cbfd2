"""The open convoy: who is in it, what it may still spend, and when it is reported."""

from wayside_node.compat import const, ticks_since
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.ledger import AWAKE, Energy
from wayside_node.errors import WaysideError
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.meter import Meter
    from wayside_node.engine.convoy import Convoy
    from wayside_node.report.journal import Journal
    from wayside_node.sensing.source import Source
    from wayside_node.settings import Settings

_MOST_UJ = const(1_000_000)  # more than any vehicle can use, and still small in nanojoules
_ONE = const(16_384)


class Pool:
    """Each vehicle brings its allowance, and its naive Bayes is paid from that at once.

    Half of the rest may be spent between arrivals. The other half waits until the convoy is
    whole or the buffer is full, so that the first to arrive cannot take it all. The same goes
    for steps, and for the time that the deadline allows.
    """

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        convoy: "Convoy",
        meter: "Meter",
        journal: "Journal",
        source: "Source",
    ) -> None:
        self.convoy = convoy
        self._board = board
        self._settings = settings
        self._meter = meter
        self._journal = journal
        self._source = source
        self._background = source.background
        classes = convoy.model.classes
        if settings.background:
            if settings.background not in classes:
                raise WaysideError(
                    f"settings: background must be one of {', '.join(classes)}. "
                    "Correct node.toml and flash again."
                )
            self._background = classes.index(settings.background)
        self._unsure_below = source.unsure_below
        if settings.unsure_percent >= 0:
            self._unsure_below = settings.unsure_percent * _ONE // 100
        self.number = 0
        self.detections = 0
        self._waiting: list[tuple[int, int, int, int, int, int]] = []
        # Finished vehicles (tuples) and convoys (lists of fields), until there is time to tell.
        self.untold: list[Any] = []
        self._allowance = Energy()
        self._held = Energy()
        self._first_at = self._last_at = 0
        self._empty()

    def _empty(self) -> None:
        self.vehicles = 0
        self._steps = self._held_steps = self._steps_run = self._classified = 0
        self._allowance_uj = 0
        self._allowance.set_uj(0)
        self._held.set_uj(0)
        self._refined_us = 0
        self._arrived = False

    def add(self, readings: "array[int] | None", effort: "Effort") -> None:
        """A vehicle has been sensed, or, with no readings, only counted."""
        meter = self._meter
        convoy = self.convoy
        if not self.vehicles:
            self.number += 1
            self._first_at = meter.now
        self._last_at = meter.now
        self.vehicles += 1
        self.detections += 1
        meter.ledger.charge_cycles(AWAKE, meter.cycles["vehicle"])
        if readings is None:
            arrival = (self.detections, meter.uptime_s, meter.ms, effort.stage, 0, 0)
            self.untold.append((arrival, self.number, frames.COUNTED, frames.NO_LABEL, 0, 0))
            return
        if convoy.count == convoy.capacity:
            slot = convoy.most_settled()
            self._finish(slot)
            self._waiting.pop(slot)
            convoy.remove(slot)
        convoy.admit(readings)
        reads = self._source.reads
        listened_ms = min(self._source.listened_ms, 0xFFFF)
        self._waiting.append(
            (self.detections, meter.uptime_s, meter.ms, effort.stage, reads, listened_ms)
        )
        self._classified += 1
        self._arrived = True

        spare_nj = max(0, min(effort.allowance_uj, _MOST_UJ) * 1000 - convoy.nb_nj)
        brought_uj = (spare_nj + convoy.nb_nj + 999) // 1000
        self._allowance_uj = min(UNLIMITED - brought_uj, self._allowance_uj) + brought_uj
        self._allowance.add(spare_nj >> 1)
        self._held.add(spare_nj - (spare_nj >> 1))
        steps = min(effort.steps, 0xFFFF)
        self._steps += steps >> 1
        self._held_steps += steps - (steps >> 1)

    def wait_ms(self, now: int) -> int:
        """How long until the convoy is whole."""
        gap_ms = self._settings.gap_ms - ticks_since(now, self._last_at)
        return min(gap_ms, self._settings.hold_ms - ticks_since(now, self._first_at))

    def tend(self, within_ms: int, interrupted: "Callable[[], bool] | None") -> bool:
        """Refine the open convoy for `within_ms` at most. True if that was the end of it."""
        whole = self.wait_ms(self._meter.now) <= 0
        if not (whole or self._arrived):
            return False
        self._arrived = False
        if not (self._refine(whole, within_ms, interrupted) and whole):
            return False
        self.close()
        return True

    def tell(self, most: int) -> None:
        """Report up to `most` of what is finished."""
        while most and self.untold:
            most -= 1
            finished = self.untold.pop(0)
            if type(finished) is tuple:
                self._journal.vehicle(*finished)
            else:
                self._journal.send("convoy", finished)

    def _refine(
        self, whole: bool, within_ms: int, interrupted: "Callable[[], bool] | None"
    ) -> bool:
        """True if it stopped for want of work, steps, energy or time before the deadline."""
        convoy = self.convoy
        left_us = self._settings.deadline_ms * 1000
        if whole or convoy.count == convoy.capacity:
            self._steps += self._held_steps
            self._held_steps = 0
            self._allowance.add_energy(self._held)
            self._held.set_uj(0)
        if not whole:
            left_us >>= 1
        left_us -= self._refined_us
        if not self._steps or left_us <= 0:
            return True
        ticks_us = self._board.ticks_us
        started_us = ticks_us()
        within_us = min(left_us, max(within_ms * 1000, 2 * convoy.step_us))
        steps = convoy.refine(self._steps, self._allowance, within_us, ticks_us, interrupted)
        self._refined_us += ticks_since(ticks_us(), started_us)
        self._steps -= steps
        self._steps_run += steps
        if interrupted and interrupted():
            return False
        return not steps or within_us == left_us or not convoy.wanting()

    def _finish(self, slot: int) -> None:
        convoy = self.convoy
        label = convoy.label(slot)
        probability = convoy.probabilities(slot)[label]
        result = frames.CLASSIFIED
        if label == self._background:
            result = frames.BACKGROUND
        elif probability < self._unsure_below:
            result = frames.UNSURE
        percent = (probability * 100 + _ONE // 2) // _ONE
        arrival = self._waiting[slot]
        self.untold.append((arrival, self.number, result, label, percent, convoy.spodes(slot)))

    def close(self) -> None:
        """End the convoy, each vehicle with the answer that it has."""
        if not self.vehicles:
            return
        try:
            for slot in range(len(self._waiting)):
                self._finish(slot)
            self._meter.ledger.charge_cycles(AWAKE, self._meter.cycles["convoy"])
            if self._board.listened_to():
                self.untold.append(self._summary())
        finally:
            self._waiting.clear()
            self.convoy.clear()
            self._empty()

    def _summary(self) -> "list[tuple[str, Any]]":
        convoy = self.convoy
        spent = Energy()
        spent.add(convoy.nb_nj, self._classified)
        spent.add(convoy.step_nj, self._steps_run)
        return [
            ("number", self.number),
            ("uptime_s", self._meter.uptime_s),
            ("vehicles", self.vehicles),
            ("scheduler", convoy.scheduler),
            ("steps", self._steps_run),
            ("spent_uj", spent.microjoules()),
            ("allowance_uj", self._allowance_uj),
            ("refined_us", self._refined_us),
        ]
