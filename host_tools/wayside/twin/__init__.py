"""The firmware's integer arithmetic over many rows at once. Tests hold it equal, bit for bit."""

from wayside.twin.estimators import History, Twin
from wayside.twin.keys import scheduler_keys

__all__ = ["History", "Twin", "scheduler_keys"]
