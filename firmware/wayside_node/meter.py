"""The released name of `wayside_node.energy.meter`."""

from wayside_node.energy.meter import CYCLES, Meter

__all__ = ["CYCLES", "Meter"]
