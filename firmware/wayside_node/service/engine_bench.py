"""Timing the engine on the board that runs this. Every figure is in cycles, calls included."""

import gc
from array import array

from wayside_node.compat import const, ticks_since
from wayside_node.energy.ledger import Energy, Ledger
from wayside_node.engine import prices
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from wayside_node.model import Model

STEPS = const(200)


def sample_rows(model: "Model", count: int) -> "Iterator[array[int]]":
    """Rows whose readings are spread evenly over the bins, for a model that comes with no data."""
    state = 1
    for _ in range(count):
        row = array("i")
        for attribute in range(model.attribute_count):
            state = state * 75 % 65537
            index = state % (model.bins[attribute] or 1)
            if not model.nominal[attribute]:
                edges = list(model.edges(attribute)) or [0]
                index = edges[index] if index < len(edges) else edges[-1] + 1
            row.append(index)
        yield row


class Bench:
    """Fills a pool of `size` from `rows`, over and over, and times what is done to it."""

    def __init__(
        self,
        model: "Model",
        kernels: "Any",
        size: int,
        rows: "Iterator[array[int]]",
        ticks_us: "Callable[[], int]",
        cpu_mhz: int,
    ) -> None:
        gc.collect()  # a large pool needs its RAM in one piece
        self._pool = Pool(model, Ledger(cpu_mhz=cpu_mhz), size, kernels=kernels)
        given = list(rows)
        self._rows = [given[slot % len(given)] for slot in range(size)]
        self._ticks_us = ticks_us
        self._cpu_mhz = cpu_mhz

    def _cycles(self, job: "Callable[[], Any]") -> int:
        """Under `heap_lock`, which shows that the job allocates nothing."""
        import micropython

        micropython.heap_lock()
        try:
            started_us = self._ticks_us()
            job()
            return ticks_since(self._ticks_us(), started_us) * self._cpu_mhz
        finally:
            micropython.heap_unlock()

    def _fill(self) -> None:
        for row in self._rows:
            self._pool.admit(row)
        self._pool.wanting()

    def nb_cycles(self) -> int:
        """Raw readings to naive Bayes's label: one call of the kernel, less the timing loop."""
        pool, rows = self._pool, self._rows

        def calls() -> None:
            admit, (work, tables) = pool.kernels.admit, pool.buffers
            for row in rows:
                admit(work, tables, row)

        def loop() -> None:
            _, (_, _) = pool.kernels.admit, pool.buffers
            for _ in rows:
                pass

        rounds = (STEPS + len(rows) - 1) // len(rows)
        cycles = 0
        for _ in range(rounds):
            pool.clear()
            cycles += self._cycles(calls) - self._cycles(loop)
        return cycles // (rounds * len(rows))

    def admit_cycles(self) -> int:
        """The same through the pool, with the ledger and a place in the queue."""
        self._pool.clear()
        return self._cycles(self._fill) // len(self._rows)

    def step_cycles(self, scheduler: str) -> int:
        """A whole step under an allowance and a deadline, averaged over up to 200."""
        pool = self._pool
        pool.clear()
        pool.schedule_by(scheduler)
        self._fill()
        allowance = Energy(1000)
        taken = [0]

        def refine() -> None:
            taken[0] = pool.refine(STEPS, allowance, 500_000_000, self._ticks_us)

        cycles = self._cycles(refine)
        return cycles // taken[0] if taken[0] else 0

    def everything(self) -> "dict[str, Any]":
        found = {
            "kernels": self._pool.kernels.NAME,
            "paged": self._pool.model.paged,
            "cpu_mhz": self._cpu_mhz,
            "nb_cycles": self.nb_cycles(),
            "admit_cycles": self.admit_cycles(),
            "scheduler_cycles": {name: self.step_cycles(name) for name in SCHEDULERS},
        }
        found["cycles"] = _calibrated(self._pool.model, found)
        return found


def _calibrated(model: "Model", measured: "dict[str, Any]") -> "dict[str, int]":
    """The price list, scaled so that it gives this model's measured figures."""
    cycles = dict(prices.CYCLES)
    steps = measured["scheduler_cycles"]

    def priced(scheduler: str) -> int:
        return prices.step_cycles(cycles, model, scheduler) + prices.page_cycles(cycles, model)

    def scale(names: "tuple[str, ...]", found: int, listed: int) -> None:
        for name in names:
            if name in cycles:
                cycles[name] = (cycles[name] * max(found, 0) + listed // 2) // listed

    if steps["fcfs"]:  # the model has SPODEs
        scale(("step", "pass", "class", "page", "page_kb"), steps["fcfs"], priced("fcfs"))
        bare = priced("fcfs")
        for name in SCHEDULERS:
            if priced(name) > bare:
                scale((name, name + "_class"), steps[name] - bare, priced(name) - bare)
    summing = cycles["pass"] * prices.passes(model)
    admitting = prices.nb_cycles(cycles, model) - summing
    scale(("admit", "attribute"), measured["admit_cycles"] - summing, admitting)
    return cycles
