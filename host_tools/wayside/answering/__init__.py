"""Classifying rows with a model file on any runtime, and proving that the runtimes agree."""

from wayside.answering.answers import Answers, PoolOptions
from wayside.answering.parity import first_difference, parity
from wayside.answering.rows import RUNTIMES, classify, read_rows

__all__ = [
    "RUNTIMES",
    "Answers",
    "PoolOptions",
    "classify",
    "first_difference",
    "parity",
    "read_rows",
]
