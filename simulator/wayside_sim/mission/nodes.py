"""The firmware's nodes, paying for the wakes that a simulated board spares them."""

from wayside_node.energy.ledger import AWAKE
from wayside_node.engine.pool import Pool
from wayside_node.latch.node import LatchedNode
from wayside_node.node import Node
from wayside_node.rtc.node import ClockedNode, node_class
from wayside_node.settings import Settings
from wayside_sim.mission.board import SimBoard


class SimNode(Node):
    board: SimBoard

    def pay_spared_wakes(self) -> None:
        self.ledger.charge_cycles(AWAKE, self.meter.cycles["wake"], self.board.spared_wakes)
        self.board.spared_wakes = 0

    def heartbeat(self) -> None:
        # Paid for after each sleep, they would delay the vehicle that ended it.
        self.pay_spared_wakes()
        super().heartbeat()


class _Clocked(SimNode, ClockedNode):
    pass


class _Latched(SimNode, LatchedNode):
    def _make_pool(self) -> Pool:
        """The last boot's, if that left it empty. Making one is most of a simulated wake."""
        pool = self.board.last_pool
        if pool is None or pool.count:
            pool = self.board.last_pool = super()._make_pool()
        pool.ledger, pool.kernels = self.ledger, self.kernels
        return pool

    def _switch_off(self, rest_s: int) -> None:
        self.pay_spared_wakes()
        super()._switch_off(rest_s)


def sim_node_class(settings: Settings) -> type[SimNode]:
    if not settings.rtc:
        return SimNode
    return _Latched if node_class(settings) is LatchedNode else _Clocked
