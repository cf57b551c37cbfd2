"""When a simulated node was listening, in the road's own time."""

from array import array

from wayside_node.node import Node

_LATE_US = 10_000_000


class TimeHeard:
    def __init__(self) -> None:
        self.on = False
        self._edges_us = array("q")

    def turn(self, on: bool, time_us: int) -> None:
        if on != self.on:
            self.on = on
            self._edges_us.append(max([time_us, *self._edges_us[-1:]]))

    def follow(self, node: Node, began_us: int, now_us: int) -> None:
        """The node changed its mind in the step between these times, or a few seconds before."""
        meter = node.meter
        turned_us = now_us - 1000 * ((meter.uptime_s - node.watch.turned_s) * 1000 + meter.ms)
        self.turn(node.journal.hears(), turned_us if turned_us > began_us - _LATE_US else began_us)

    def spans_s(self) -> list[tuple[float, float]]:
        edges_s = [time_us / 1e6 for time_us in self._edges_us]
        return [
            span for span in zip(edges_s[::2], edges_s[1::2], strict=False) if span[0] < span[1]
        ]
