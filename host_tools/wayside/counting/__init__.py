"""Counting the vehicles in recordings of any length, with the node's own detector and engine."""

from wayside.counting.counter import count
from wayside.counting.options import CountOptions
from wayside.counting.result import Count, Counted
from wayside.counting.truth import read_truth

__all__ = ["Count", "CountOptions", "Counted", "count", "read_truth"]
