"""The open convoy: who is in it, what it may still spend, and when it is reported."""

from wayside_node.compat import TICKS_MASK, const
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.ledger import AWAKE, Energy
from wayside_node.errors import WaysideError
from wayside_node.part import Part
from wayside_node.store import frames
from wayside_node.vehicle import BACKGROUND, CLASSIFIED, RESULTS, UNSURE, Vehicle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.meter import Meter
    from wayside_node.engine.pool import Pool
    from wayside_node.report.journal import Journal
    from wayside_node.sensing.source import Source
    from wayside_node.settings import Settings

_MOST_UJ = const(1_000_000)  # more than any vehicle can use, and still small in nanojoules
_ONE = const(16_384)
_MOST_SPARE = const(16)
_MOST_DOUBTED = const(32)
_FINISH_MS = const(2000)  # between two feeds of the watchdog


class Convoy(Part):
    """The vehicles that are passing together. They wait for their answers in the engine's `pool`.

    Each brings its allowance, and its naive Bayes is paid from that at once. Half of the rest may
    be spent between arrivals. The other half waits until the convoy is whole or the pool is full,
    so that the first to arrive cannot take it all. The same goes for steps, and for the time that
    the deadline allows.
    """

    kind = frames.CONVOY

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        pool: "Pool",
        meter: "Meter",
        journal: "Journal",
        source: "Source",
    ) -> None:
        self.pool = pool
        self._board = board
        self._meter = meter
        self._journal = journal
        self._background, self._doubts = source.background, source.doubts
        classes = pool.model.classes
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
        self.told = [0] * len(RESULTS)  # since the boot, by their results
        self._waiting: list[Vehicle] = []  # by their slots in the pool
        self._spare: list[Vehicle] = []
        # Finished vehicles and convoys (lists of fields), until there is time to tell.
        self.untold: list[Any] = []
        # Vehicles from this number on are not told yet, and those in that span were none.
        self._doubted_from = self._withdrawn_from = self._withdrawn_to = UNLIMITED
        self._doubted: list[Vehicle] = []
        self._allowance = Energy()
        self._held = Energy()
        self._first_at = 0
        self._whole_after_ms = 0  # since the first
        self._gap_ms, self._hold_ms = settings.gap_ms, settings.hold_ms
        self._deadline_us = settings.deadline_ms * 1000
        self._empty()

    def save(self) -> "list[int]":
        return [self.number, self.detections]

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke:
            self.number, self.detections = saved

    def _empty(self) -> None:
        self.vehicles = 0
        self._steps = self._held_steps = self._steps_run = self._classified = 0
        self._allowance_uj = self._refined_us = 0
        self._allowance.set_uj(0)
        self._held.set_uj(0)
        self.arrived = False  # whether a vehicle has come since it was last tended

    def arrival(self, stage: int) -> Vehicle:
        """The record of a vehicle that passes now, to fill in and `add`."""
        vehicle = self._spare.pop() if self._spare else Vehicle()
        return vehicle.begin(self._meter.uptime_s, self._meter.ms, stage)

    def add(self, vehicle: Vehicle, readings: "array[int] | None", effort: "Effort") -> None:
        """A vehicle has been sensed, or, with no readings, only counted."""
        pool = self.pool
        if not self.vehicles:
            self.number += 1
            self._first_at = self._meter.now
        after_ms = ((self._meter.now - self._first_at) & TICKS_MASK) + self._gap_ms
        self._whole_after_ms = after_ms if after_ms < self._hold_ms else self._hold_ms
        self.vehicles += 1
        vehicle.number = self.detections = self.detections + 1
        vehicle.convoy = self.number
        self._journal.totals.arrived(vehicle)
        self._journal.doubt(self._doubts())
        if readings is None:
            self.untold.append(vehicle)
            return
        if pool.count == pool.capacity:
            slot = pool.most_settled()
            self._finish(slot)
            self._waiting.pop(slot)
            pool.remove(slot)
        pool.admit(readings)
        self._waiting.append(vehicle)
        self._classified += 1
        self.arrived = True
        self._bring(effort.allowance_uj, effort.steps)

    def _bring(self, allowance_uj: int, steps: int) -> None:
        # On a board, `min` and `max` each take as long as three of these lines.
        nb_nj = self.pool.nb_nj
        spare_nj = (allowance_uj if allowance_uj < _MOST_UJ else _MOST_UJ) * 1000 - nb_nj
        if spare_nj < 0:
            spare_nj = 0
        allowance_uj = (spare_nj + nb_nj + 999) // 1000
        if self._allowance_uj > UNLIMITED - allowance_uj:
            self._allowance_uj = UNLIMITED
        else:
            self._allowance_uj += allowance_uj
        self._allowance.add(spare_nj >> 1)
        self._held.add(spare_nj - (spare_nj >> 1))
        if steps > 0xFFFF:
            steps = 0xFFFF
        self._steps += steps >> 1
        self._held_steps += steps - (steps >> 1)

    def wait_ms(self, now: int) -> int:
        """How long until the convoy is whole."""
        return self._whole_after_ms - ((now - self._first_at) & TICKS_MASK)

    def tend(self, within_ms: int, interrupted: "Callable[[], bool] | None") -> bool:
        """Refine the open convoy for `within_ms` at most. True if that was the end of it."""
        whole = self.wait_ms(self._meter.now) <= 0
        if not (whole or self.arrived):
            return False
        self.arrived = False
        if not (self._refine(whole, within_ms, interrupted) and whole):
            return False
        self.close()
        return True

    def finish(self, interrupted: "Callable[[], bool] | None") -> bool:
        """Like `tend`, but take the convoy as whole without waiting any longer."""
        if not self._refine(True, _FINISH_MS, interrupted):
            return False
        self.close()
        return True

    def doubt(self) -> None:
        """Hold back the last vehicle and those that follow it, until `judge`."""
        self._doubted_from = min(self._doubted_from, self.detections)

    def judge(self, real: bool) -> None:
        """The vehicles in doubt are told as they are, or else as background."""
        if self._doubted_from == UNLIMITED:
            return
        if not real:
            self._withdrawn_from, self._withdrawn_to = self._doubted_from, self.detections
        self._doubted_from = UNLIMITED
        self.untold += self._doubted
        self._doubted.clear()

    def tell(self, most: int) -> None:
        """Report up to `most` of what is finished."""
        untold = self.untold
        while most and untold:
            most -= 1
            finished = untold.pop(0)
            if type(finished) is not Vehicle:
                self._journal.send("convoy", finished)
            elif finished.number >= self._doubted_from and len(self._doubted) < _MOST_DOUBTED:
                self._doubted.append(finished)
            else:
                self._tell_vehicle(finished)

    def _tell_vehicle(self, vehicle: Vehicle) -> None:
        if self._withdrawn_from <= vehicle.number <= self._withdrawn_to:
            vehicle.result = BACKGROUND
        self.told[vehicle.result] += 1
        self._journal.vehicle(vehicle)
        if len(self._spare) < _MOST_SPARE:
            self._spare.append(vehicle)

    def _refine(
        self, whole: bool, within_ms: int, interrupted: "Callable[[], bool] | None"
    ) -> bool:
        """True if it stopped for want of work, steps, energy or time before the deadline."""
        if whole or self.pool.count == self.pool.capacity:
            self._steps += self._held_steps
            self._held_steps = 0
            self._allowance.add_energy(self._held)
            self._held.set_uj(0)
        left_us = (self._deadline_us if whole else self._deadline_us >> 1) - self._refined_us
        if not self._steps or left_us <= 0:
            return True
        within_us = within_ms * 1000
        if within_us < 2 * self.pool.step_us:
            within_us = 2 * self.pool.step_us
        if within_us > left_us:
            within_us = left_us
        stalled = self._spend(within_us, interrupted)
        if interrupted and interrupted():
            return False
        return stalled or within_us == left_us

    def _spend(self, within_us: int, interrupted: "Callable[[], bool] | None") -> bool:
        """True if no step could be taken, or none is wanted any more."""
        steps = self.pool.refine(
            self._steps, self._allowance, within_us, self._board.ticks_us, interrupted
        )
        self._refined_us += self.pool.spent_us()
        self._steps -= steps
        self._steps_run += steps
        return not steps or not self.pool.wanting()

    def _finish(self, slot: int) -> None:
        pool = self.pool
        vehicle = self._waiting[slot]
        vehicle.label = label = pool.answer(slot)
        probability = pool.shares[label]
        if label == self._background:
            vehicle.result = BACKGROUND
        else:
            vehicle.result = UNSURE if probability < self._unsure_below else CLASSIFIED
        vehicle.confidence = (probability * 100 + _ONE // 2) // _ONE
        vehicle.spodes = pool.spodes(slot)
        self.untold.append(vehicle)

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
            self.pool.clear()
            self._empty()

    def _summary(self) -> "list[tuple[str, Any]]":
        pool = self.pool
        spent = Energy()
        spent.add(pool.nb_nj, self._classified)
        spent.add(pool.step_nj, self._steps_run)
        return [
            ("number", self.number),
            ("uptime_s", self._meter.uptime_s),
            ("vehicles", self.vehicles),
            ("scheduler", pool.scheduler),
            ("steps", self._steps_run),
            ("spent_uj", spent.microjoules()),
            ("allowance_uj", self._allowance_uj),
            ("refined_us", self._refined_us),
        ]
