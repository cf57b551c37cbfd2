"""Planning a deployment: simulating a node.toml once, or many times over."""

from wayside.planning.simulation import Simulation, prepare, simulate

__all__ = ["Simulation", "prepare", "simulate"]
