"""The pool: vehicles that each get naive Bayes, and share SPODEs by a scheduler."""

import time
from array import array

from wayside_node.compat import MICROPYTHON, const, ticks_since
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.energy.ledger import Energy, Ledger
    from wayside_node.model import Model

DEFAULT = "doubt"
MAX_CAPACITY = const(10_000)
NO_LIMIT = const(0x3FFFFFFF)
WRONG_READINGS = (
    'readings must be an array("i") with an integer for each attribute of the model. '
    "Predictor.readings(values) makes one."
)

# From `workspace`. MicroPython folds only a module's own constants.
_STOP = const(0)
_COUNT = const(1)
_QUEUED = const(2)
_RULE = const(3)
_MOMENTS = const(4)
_SETTLED = const(5)
_ATTRIBUTES = const(7)
_PAGE = const(13)
_RECORD_WORDS = const(16)
_TREE = const(22)
_RECORDS = const(23)
_TRACE = const(32)
_TRACE_WORDS = const(64)
_NEXT_ROW = const(0)
_DONE = const(1)
_LEFT = const(2)
_NB_LABEL = const(4)
_COSTS = const(6)
_SPENT = const(0x3FFFFFFF)
# The ledger's uses.
_USE_NB = const(6)
_USE_SPODES = const(7)
_USE_FLASH = const(8)
_NO_INTEGERS = array("i")

microseconds = getattr(time, "ticks_us", None) or (lambda: time.perf_counter_ns() // 1000)


def check_readings(readings: "Any", count: int) -> None:
    """The fast kernels would take any bytes for integers. This allocates nothing for an array."""
    try:
        whole = isinstance(readings, array) and len(readings) == count
        # MicroPython shows no typecode, but refuses to compare arrays of two kinds.
        if whole and (readings != _NO_INTEGERS if MICROPYTHON else readings.typecode == "i"):
            return
    except NotImplementedError:
        pass
    try:
        view = memoryview(readings)
        if len(bytes(view)) == 4 * len(view) == 4 * count and isinstance(view[0], int):
            return
    except TypeError:
        pass
    raise WaysideError(WRONG_READINGS)


class Pool:
    """Up to `capacity` vehicles, in slots numbered by arrival.

    `kernels` comes from `selftest.choose_kernels`. With `settled_bits`, the doubt scheduler leaves
    a vehicle once log2(p1 / p2) reaches that. A `ledger` is charged for all work, at the `cycles`
    that override `prices.CYCLES`.
    """

    # What `prices.price` sets, if there is a ledger.
    nb_cycles = step_cycles = page_cycles = nb_nj = step_nj = 0
    step_us = 10
    batch = 64  # steps between looks at the clock and the trigger

    def __init__(
        self,
        model: "Model",
        ledger: "Ledger | None" = None,
        capacity: int = 16,
        scheduler: str = DEFAULT,
        kernels: "Any" = None,
        cycles: "dict[str, int] | None" = None,
        settled_bits: int = 0,
    ) -> None:
        from wayside_node.engine.workspace import BIT, build  # here, so a node can release it

        if not 1 <= capacity <= MAX_CAPACITY:
            raise WaysideError(f"a pool of {capacity}: choose from 1 to {MAX_CAPACITY} vehicles.")
        if kernels is None:  # not imported otherwise, to spare a board's heap
            from wayside_node.engine import plain as kernels
        self.model = model
        self.ledger = ledger
        self.capacity = capacity
        self.kernels = kernels
        self.cycles = cycles or {}
        self.count = 0
        self.trace: "list[int] | None" = None  # a list here collects the slot of every step
        self.work = build(model, capacity)
        self.work[_SETTLED] = min(settled_bits, 65536) * BIT or _SPENT
        self.shares = array("H", [0] * model.class_count)
        self._root = self.work[_TREE] + 2
        self._checked: Any = self  # the last readings whose kind was right
        # Set here, so that setting them later allocates nothing.
        self._lead = self._left = self._started_us = 0
        self._ticks_us: Any = None
        self._wanted = scheduler
        self.follow_tables()

    def follow_tables(self) -> None:
        """Take note of where the model's tables are now. The buffer must be empty."""
        model, work = self.model, self.work
        work[_PAGE] = model.row_bytes if model.paged else 0
        # What the kernels are passed for the workspace and the tables.
        bind = getattr(self.kernels, "bind", None)
        self.buffers = bind(work, model.tables) if bind else (work, model.tables)
        self.schedule_by(self._wanted)

    def schedule_by(self, scheduler: str) -> None:
        """Change the scheduler: now if the buffer is empty, or else once it is cleared."""
        from wayside_node.engine.schedulers import SCHEDULERS
        from wayside_node.engine.workspace import place

        if scheduler not in SCHEDULERS:
            known = ", ".join(sorted(SCHEDULERS))
            raise WaysideError(f"there is no scheduler {repr(scheduler)}. Choose from: {known}.")
        self._wanted = scheduler
        if self.count:
            return
        self.scheduler = scheduler
        key, self.work[_RULE], self.work[_MOMENTS] = SCHEDULERS[scheduler]
        # What ranks a vehicle in Python, if the kernels have no such rule.
        self._external: Any = None if self.work[_RULE] else key
        self._place: Any = self._external and place
        if self.ledger:
            from wayside_node.engine.prices import price

            price(self, self.ledger)

    def admit(self, readings: "array[int]") -> int:
        """Buffer a vehicle with naive Bayes's answer, at a cost of `nb_nj`. Returns its slot.

        `readings` is an array("i"), which may be used again at once.
        """
        slot = self.count
        if slot == self.capacity:
            raise WaysideError("the buffer is full. Call clear() or remove(slot) first.")
        if readings is not self._checked or len(readings) != self.work[_ATTRIBUTES]:
            check_readings(readings, self.work[_ATTRIBUTES])
            self._checked = readings
        work, tables = self.buffers
        self.kernels.admit(work, tables, readings)
        self.count = slot + 1
        if self.ledger:
            self.ledger.charge_cycles(_USE_NB, self.nb_cycles)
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
        if within_us < NO_LIMIT and not ticks_us:
            ticks_us = microseconds
        self._ticks_us = ticks_us
        self._started_us = ticks_us() if ticks_us else 0
        self._left = max_steps
        while self._left > 0 and self.wanting() and not (interrupted and interrupted()):
            if not self._run_batch(allowance, within_us) or self.work[_STOP]:
                break
        self.work[_STOP] = 0
        return max_steps - self._left

    def spent_us(self) -> int:
        """Since the last `refine` began, if that had a clock."""
        return ticks_since(self._ticks_us(), self._started_us)

    def _run_batch(self, allowance: "Energy | None", within_us: int) -> int:
        # On a Pico each call of `min` would cost as much as two steps.
        steps = self.batch if self.batch < self._left else self._left
        if self._ticks_us:
            fit = (within_us - self.spent_us()) // self.step_us
            if fit > 0:
                fit = (fit - 1) // self.kernels.SLOWDOWN + 1
            if steps > fit:
                steps = fit
        if allowance and steps > 0:
            steps = allowance.take(self.step_nj, steps)
        if steps <= 0:
            return 0
        ran = self._run(steps)
        self._left -= ran
        if allowance and ran < steps:
            allowance.add(self.step_nj, steps - ran)
        return ran

    def _run(self, steps: int) -> int:
        if self._external or self.work[_PAGE] or self.trace is not None:
            steps = self._run_piecemeal(steps)
        else:
            handle, tables = self.buffers
            steps = self.kernels.run(handle, tables, steps)
        if self.ledger:
            self.ledger.charge_cycles(_USE_SPODES, self.step_cycles, steps)
            if self.page_cycles:
                self.ledger.charge_cycles(_USE_FLASH, self.page_cycles, steps)
        return steps

    def interrupt(self) -> None:
        """End the running or the next `refine` before its next step. Safe in a hard IRQ."""
        self.work[_STOP] = 1

    def wanting(self) -> bool:
        """Whether any vehicle would take another SPODE."""
        work = self.work
        first = work[_QUEUED]
        if first < self.count:
            handle, tables = self.buffers
            self.kernels.run(handle, tables, 0)
            if self._external:
                for slot in range(first, self.count):
                    self._rank_externally(slot)
        return work[self._root] != _SPENT

    def _record(self, slot: int) -> int:
        if not 0 <= slot < self.capacity:
            raise WaysideError(f"there is no slot {slot}. Pass what admit() returned.")
        return self.work[_RECORDS] + slot * self.work[_RECORD_WORDS]

    def _rank_externally(self, slot: int) -> None:
        record = self._record(slot)
        if self.work[record + _LEFT]:
            self._place(self.work, slot, self._external(self.work, record))

    def _run_piecemeal(self, steps: int) -> int:
        work = self.work
        handle, tables = self.buffers
        at_once = 1 if self._external or work[_PAGE] else _TRACE_WORDS
        root = self._root
        taken = 0
        while taken < steps and work[root] != _SPENT and not work[_STOP]:
            slot = work[root + 1]
            if work[_PAGE]:
                self.model.page_in(work[self._record(slot) + _NEXT_ROW])
            ran = self.kernels.run(handle, tables, min(at_once, steps - taken))
            if ran and self._external:
                self._rank_externally(slot)
            if self.trace is not None:
                self.trace.extend(work[_TRACE : _TRACE + ran])
            taken += ran
        return taken

    def label(self, slot: int) -> int:
        """The vehicle's class index. `_lead` gets the cost by which that beats the next."""
        work = self.work
        costs = self._record(slot) + _COSTS
        best = 0
        lowest = second = _SPENT
        for label in range(len(self.shares)):
            cost = work[costs + label]
            if cost < lowest:
                second = lowest
                lowest = cost
                best = label
            elif cost < second:
                second = cost
        self._lead = second - lowest
        return best

    def nb_label(self, slot: int) -> int:
        return self.work[self._record(slot) + _NB_LABEL]

    def spodes(self, slot: int) -> int:
        """How many SPODEs the vehicle has had."""
        return self.work[self._record(slot) + _DONE]

    def costs(self, slot: int) -> "array[int]":
        """A copy of the vehicle's Eq. 3 sums, as costs."""
        costs = self._record(slot) + _COSTS
        return self.work[costs : costs + len(self.shares)]

    def answer(self, slot: int) -> int:
        """The vehicle's label, with its probabilities left in `shares`."""
        self._record(slot)
        return self.kernels.answer(self.buffers[0], slot, self.shares)

    def probabilities(self, slot: int) -> "array[int]":
        """In 16384ths, calibrated if the model is. The next call overwrites the array."""
        self.answer(slot)
        return self.shares

    def most_settled(self) -> int:
        """The slot whose label leads by most, which a full buffer reports early."""
        best = 0
        widest = -1
        for slot in range(self.count):
            self.label(slot)
            if self._lead > widest:
                best = slot
                widest = self._lead
        return best

    def remove(self, slot: int) -> None:
        """Free a slot. Later vehicles move down by one."""
        work = self.work
        self.wanting()  # so that every vehicle has its key
        start = self._record(slot)
        size = work[_RECORD_WORDS]
        end = start + (self.count - slot) * size
        words = memoryview(work)
        words[start : end - size] = words[start + size : end]
        self.count = work[_COUNT] = work[_QUEUED] = self.count - 1
        # Close the gap among the keys, and replay every match.
        tree = work[_TREE]
        for moved in range(slot, self.count + 1):
            leaf = tree + 2 * (self.capacity + moved)
            work[leaf] = work[leaf + 2] if moved < self.count else _SPENT
        for node in range(self.capacity - 1, 0, -1):
            winner = tree + 4 * node
            ahead = work[winner] - work[winner + 2] or work[winner + 1] - work[winner + 3]
            if ahead > 0:
                winner += 2
            work[tree + 2 * node] = work[winner]
            work[tree + 2 * node + 1] = work[winner + 1]

    def clear(self) -> None:
        work = self.work
        if work[self._root] != _SPENT:
            tree = work[_TREE]
            for slot in range(work[_QUEUED]):
                node = self.capacity + slot
                while node and work[tree + 2 * node] != _SPENT:
                    work[tree + 2 * node] = _SPENT
                    node >>= 1
        self.count = work[_COUNT] = work[_QUEUED] = 0
        if self._wanted != self.scheduler:
            self.schedule_by(self._wanted)
