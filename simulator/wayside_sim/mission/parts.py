"""The parts that the simulator passes to the firmware's Node."""

from typing import Any

from wayside_node.energy.ledger import AWAKE, Ledger
from wayside_node.energy.meter import Meter
from wayside_node.engine.pool import Pool
from wayside_node.model import Model
from wayside_node.part import NEVER, Part
from wayside_sim.mission.board import SimBoard


class SparedWakes(Part):
    """Pays for the wakes that a real board's watchdog forces, and a simulated board is spared.

    It does so when the node keeps house. Paid for after each sleep, they would delay the vehicle
    that ended it.
    """

    patient = True
    meter: Meter

    def __init__(self, board: SimBoard) -> None:
        self._board = board

    @property
    def due_s(self) -> int:  # type: ignore[override]
        return self.meter.uptime_s if self._board.spared_wakes else NEVER

    def run(self) -> None:
        wakes, self._board.spared_wakes = self._board.spared_wakes, 0
        self.meter.ledger.charge_cycles(AWAKE, self.meter.cycles["wake"], wakes)


class PoolKeeper:
    """Makes pools, but hands on the last boot's if that is empty: making one is most of a wake."""

    def __init__(self) -> None:
        self._pool: Pool | None = None

    def make(
        self, model: Model, ledger: Ledger, capacity: int, scheduler: str, kernels: Any, *rest: Any
    ) -> Pool:
        if self._pool is None or self._pool.count:
            self._pool = Pool(model, ledger, capacity, scheduler, kernels, *rest)
        self._pool.ledger, self._pool.kernels = ledger, kernels
        return self._pool
