"""The released name of `wayside_node.engine.pool`."""

from wayside_node.engine.pool import MAX_CAPACITY, NO_LIMIT
from wayside_node.engine.pool import Pool as Convoy

__all__ = ["MAX_CAPACITY", "NO_LIMIT", "Convoy"]
