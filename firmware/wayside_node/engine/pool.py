"""The pool: vehicles that each get naive Bayes, and share SPODEs by a scheduler."""

from array import array

from wayside_node.compat import TICKS_MASK, const
from wayside_node.energy.ledger import FLASH, NB, SPODES
from wayside_node.engine import workspace as ws
from wayside_node.engine.arithmetic import BIT, least, weight
from wayside_node.engine.schedulers import DEFAULT
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.energy.ledger import Energy, Ledger
    from wayside_node.model import Model

MAX_CAPACITY = const(10_000)
NO_LIMIT = const(0x3FFFFFFF)
# Looking these up in `workspace` would cost a step's worth of cycles each time.
_STOP = const(0)
_QUEUED = const(2)
_SPENT = const(0x3FFFFFFF)
_BATCH_CYCLES = const(750_000)  # 6 ms on a Pico, between looks at the clock and the trigger


class Pool:
    """Up to `capacity` vehicles, in slots numbered by arrival.

    `kernels` comes from `selftest.choose_kernels`, and `cycles` overrides `prices.CYCLES`. With
    `settled_bits`, the doubt scheduler leaves a vehicle once log2(p1 / p2) reaches that.
    """

    def __init__(
        self,
        model: "Model",
        ledger: "Ledger",
        capacity: int = 16,
        scheduler: str = DEFAULT,
        kernels: "Any" = None,
        cycles: "dict[str, int] | None" = None,
        settled_bits: int = 0,
    ) -> None:
        # Imported where they are used, so that a node can unload them once it has booted.
        from wayside_node.engine import building, prices

        if not 1 <= capacity <= MAX_CAPACITY:
            raise WaysideError(f"a pool of {capacity}: choose from 1 to {MAX_CAPACITY} vehicles.")
        if kernels is None:  # not imported otherwise, to spare a board's heap
            from wayside_node.engine import plain as kernels
        self.model = model
        self.ledger = ledger
        self.capacity = capacity
        self.kernels = kernels
        self.count = 0
        self.trace: "list[int] | None" = None  # a list here collects the slot of every step
        self.work = building.build(model, capacity)
        self.work[ws.SETTLED] = min(settled_bits, 65536) * BIT or _SPENT
        self._root = self.work[ws.TREE] + 2
        self._probabilities = array("H", [0] * model.class_count)
        self._cycles = cycles or {}
        self._nb_cycles = prices.nb_cycles(prices.CYCLES | self._cycles, model)
        self.nb_nj = ledger.price_nj(self._nb_cycles)
        self._rebuild_tree(0, 0)
        self._wanted = scheduler
        self.follow_tables()

    def follow_tables(self) -> None:
        """Take note of where the model's tables are now. The buffer must be empty."""
        from wayside_node.engine import prices

        model, work = self.model, self.work
        work[ws.PAGE] = model.row_bytes if model.paged else 0
        # What the kernels are passed for the workspace and the tables.
        bind = getattr(self.kernels, "bind", None)
        self.buffers = bind(work, model.tables) if bind else (work, model.tables)
        self._page_cycles = prices.page_cycles(prices.CYCLES | self._cycles, model)
        self.schedule_by(self._wanted)

    def schedule_by(self, scheduler: str) -> None:
        """Change the scheduler: now if the buffer is empty, or else once it is cleared."""
        from wayside_node.engine import prices, schedulers

        if scheduler not in schedulers.SCHEDULERS:
            known = ", ".join(sorted(schedulers.SCHEDULERS))
            raise WaysideError(f"there is no scheduler {repr(scheduler)}. Choose from: {known}.")
        self._wanted = scheduler
        if self.count:
            return
        self.scheduler = scheduler
        key, self.work[ws.RULE], self.work[ws.MOMENTS] = schedulers.SCHEDULERS[scheduler]
        self._external = self.work[ws.RULE] == ws.EXTERNAL
        self._key: Any = key if self._external else None
        self._step_cycles = prices.step_cycles(prices.CYCLES | self._cycles, self.model, scheduler)
        price_nj = self.ledger.price_nj
        self.step_nj = price_nj(self._step_cycles) + price_nj(self._page_cycles)
        self.step_us = (self._step_cycles + self._page_cycles) // self.ledger.cpu_mhz + 1
        self._batch = _BATCH_CYCLES // (self._step_cycles + self._page_cycles + 1) + 1

    def admit(self, readings: "array[int]") -> int:
        """Buffer a vehicle with naive Bayes's answer, at a cost of `nb_nj`. Returns its slot.

        `readings` is an array("i"), which is not kept.
        """
        slot = self.count
        if slot == self.capacity or len(readings) != self.model.attribute_count:
            raise ValueError("the buffer is full, or the readings are not this model's")
        work, tables = self.buffers
        self.kernels.admit(work, tables, readings)
        self.count = slot + 1
        self.ledger.charge_cycles(NB, self._nb_cycles)
        return slot

    def refine(
        self,
        max_steps: int = NO_LIMIT,
        allowance: "Energy | None" = None,
        within_us: int = NO_LIMIT,
        ticks_us: "Callable[[], int] | None" = None,
        interrupted: "Callable[[], bool] | None" = None,
    ) -> int:
        """Run SPODEs, and return how many. Allocates nothing, and leaves every answer whole.

        It stops when no vehicle wants more, after `max_steps`, when `allowance` (which it draws
        on) cannot pay for a step, when a step would end later than `within_us` from now by
        `ticks_us`, when `interrupted()` says so (asked every 6 ms), or on `interrupt()`.
        """
        work = self.work
        handle, tables = self.buffers
        started_us = ticks_us() if ticks_us else 0
        taken = 0
        while taken < max_steps and self.wanting() and not (interrupted and interrupted()):
            # On a Pico each call of `min` would cost as much as two steps.
            steps = self._batch if taken + self._batch < max_steps else max_steps - taken
            if ticks_us:
                spent_us = (ticks_us() - started_us) & TICKS_MASK
                fit = (within_us - spent_us) // self.step_us
                if fit > 0:
                    fit = (fit - 1) // self.kernels.SLOWDOWN + 1
                if steps > fit:
                    steps = fit
            if allowance and steps > 0:
                steps = allowance.take(self.step_nj, steps)
            if steps <= 0:
                break
            if self._external or self.model.paged or self.trace is not None:
                ran = self._run_piecemeal(steps)
            else:
                ran = self.kernels.run(handle, tables, steps)
            taken += ran
            if allowance and ran < steps:
                allowance.add(self.step_nj, steps - ran)
            self.ledger.charge_cycles(SPODES, self._step_cycles, ran)
            if self._page_cycles:
                self.ledger.charge_cycles(FLASH, self._page_cycles, ran)
            if work[_STOP]:
                break
        work[_STOP] = 0
        return taken

    def interrupt(self) -> None:
        """End the running or the next `refine` before its next step. Safe in a hard IRQ."""
        self.work[_STOP] = 1

    def wanting(self) -> bool:
        """Whether any vehicle would take another SPODE."""
        work = self.work
        first = work[_QUEUED]
        if first < self.count:
            self.kernels.run(self.buffers[0], self.buffers[1], 0)
            if self._external:
                for slot in range(first, self.count):
                    self._rank_externally(slot)
        return work[self._root] != _SPENT

    def _rank_externally(self, slot: int) -> None:
        record = ws.record_at(self.work, slot)
        if self.work[record + ws.LEFT]:
            ws.place(self.work, slot, self._key(self.work, record))

    def _run_piecemeal(self, steps: int) -> int:
        work = self.work
        model = self.model
        handle, tables = self.buffers
        at_once = 1 if self._external or model.paged else ws.TRACE_WORDS
        root = self._root
        taken = 0
        while taken < steps and work[root] != _SPENT and not work[_STOP]:
            slot = work[root + 1]
            if model.paged:
                model.page_in(work[ws.record_at(work, slot) + ws.NEXT_ROW])
            ran = self.kernels.run(handle, tables, min(at_once, steps - taken))
            if ran and self._external:
                self._rank_externally(slot)
            if self.trace is not None:
                self.trace.extend(work[ws.TRACE : ws.TRACE + ran])
            taken += ran
        return taken

    def label(self, slot: int) -> int:
        return least(self.work, ws.record_at(self.work, slot) + ws.COSTS, self.model.class_count)

    def nb_label(self, slot: int) -> int:
        return self.work[ws.record_at(self.work, slot) + ws.NB_LABEL]

    def spodes(self, slot: int) -> int:
        """How many SPODEs the vehicle has had."""
        return self.work[ws.record_at(self.work, slot) + ws.DONE]

    def costs(self, slot: int) -> "array[int]":
        """A copy of the vehicle's Eq. 3 sums, as costs."""
        costs = ws.record_at(self.work, slot) + ws.COSTS
        return self.work[costs : costs + self.model.class_count]

    def probabilities(self, slot: int) -> "array[int]":
        """In 16384ths, calibrated if the model is. The next call overwrites the array."""
        work = self.work
        shares = self._probabilities
        record = ws.record_at(work, slot)
        costs = record + ws.COSTS
        lowest = work[costs + least(work, costs, len(shares))]
        calibration = self.model.sharpness_q8
        sharpness = calibration[work[record + ws.DONE]] if calibration else 256
        total = 0
        for label in range(len(shares)):
            cost = min(work[costs + label] - lowest, 0x3FFFFFF)
            shares[label] = weight((cost >> 8) * sharpness + ((cost & 255) * sharpness >> 8))
            total += shares[label]
        for label in range(len(shares)):
            shares[label] = ((shares[label] << 14) + (total >> 1)) // total
        return shares

    def most_settled(self) -> int:
        """The slot whose label leads by most, which a full buffer reports early."""
        best = 0
        widest = -1
        for slot in range(self.count):
            lead = ws.gap(self.work, ws.record_at(self.work, slot))
            if lead > widest:
                best = slot
                widest = lead
        return best

    def remove(self, slot: int) -> None:
        """Free a slot. Later vehicles move down by one."""
        work = self.work
        self.wanting()  # so that every vehicle has its key
        start = ws.record_at(work, slot)
        end = ws.record_at(work, self.count)
        size = work[ws.RECORD_WORDS]
        words = memoryview(work)
        words[start : end - size] = words[start + size : end]
        self._rebuild_tree(slot, self.count - 1)

    def clear(self) -> None:
        for slot in range(self.work[_QUEUED]):
            if self.work[self.work[ws.TREE] + 2 * (self.capacity + slot)] != _SPENT:
                ws.place(self.work, slot, _SPENT)
        self.count = self.work[ws.COUNT] = self.work[_QUEUED] = 0
        if self._wanted != self.scheduler:
            self.schedule_by(self._wanted)

    def _rebuild_tree(self, freed: int, count: int) -> None:
        """Close the gap that `freed` leaves among the keys, and replay every match."""
        work = self.work
        tree = work[ws.TREE]
        self.count = work[ws.COUNT] = work[_QUEUED] = count
        for slot in range(freed, self.capacity):
            leaf = tree + 2 * (self.capacity + slot)
            work[leaf] = work[leaf + 2] if slot < count else _SPENT
            work[leaf + 1] = slot
        for node in range(self.capacity - 1, 0, -1):
            winner = tree + 4 * node
            ahead = work[winner] - work[winner + 2] or work[winner + 1] - work[winner + 3]
            if ahead > 0:
                winner += 2
            work[tree + 2 * node] = work[winner]
            work[tree + 2 * node + 1] = work[winner + 1]
