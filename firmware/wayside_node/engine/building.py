"""Laying a model out in a new workspace, which a node does only while it boots."""

import struct
from array import array

from wayside_node.engine import workspace as ws
from wayside_node.engine.arithmetic import LOG_SUMS, POWERS
from wayside_node.model import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from wayside_node.model import Model


def _fresh(model: "Model") -> "Iterator[int]":
    for _ in range(model.class_count + 1):  # a padding lane lands in the last
        yield 0


def _plan(model: "Model") -> "Iterator[int]":
    for attribute in range(model.attribute_count):
        bins = model.bins[attribute]
        nominal = model.nominal[attribute]
        yield 8 * (bins + (2 if nominal else 1))
        if nominal:
            yield from (-1, 0)
        tops = range(bins) if nominal else list(model.edges(attribute)) + [MISSING - 1]
        for index, top in enumerate(tops):
            yield top
            yield (model.first_entry[attribute] + index) * model.entry_bytes
        yield from (0x7FFFFFFF, 0)  # no reading is higher, so every search ends


def _parents(model: "Model") -> "Iterator[int]":
    row = 1
    for attribute in model.parents:
        yield attribute
        yield model.first_entry[attribute] * model.entry_bytes
        yield model.seen[attribute] * model.entry_bytes
        yield row * model.row_bytes
        row += model.seen[attribute]


def build(model: "Model", capacity: int) -> "array[int]":
    """An empty workspace for `capacity` vehicles, filled in place to spare the heap."""
    work = array(
        "i", range(ws.size_words(model, capacity))
    )  # unlike bytes(), a range takes no RAM
    for at in range(len(work)):
        work[at] = 0
    at = ws.LOG_SUMS_AT + len(LOG_SUMS)
    work[ws.POWERS_AT : at] = array("i", POWERS + LOG_SUMS)
    for field, words in (
        (ws.FRESH, _fresh(model)),
        (ws.PLAN, _plan(model)),
        (ws.PARENTS, _parents(model)),
        (ws.BY_COUNT, ws.by_count(len(model.parents) + 1)),
    ):
        work[field] = at
        for word in words:
            work[at] = word
            at += 1
    work[ws.TREE] = at
    work[ws.RECORDS] = at + 4 * capacity
    work[ws.CLASSES] = model.class_count
    work[ws.ATTRIBUTES] = model.attribute_count
    work[ws.TERM_COUNT] = ws.term_count(model)
    work[ws.LANE_TERMS] = model.lane_terms if model.entry_bits == 16 else 0
    work[ws.ENTRY_BYTES] = model.entry_bytes
    work[ws.UNIT] = model.entry_unit
    work[ws.ROW_ENTRIES] = model.row_entries
    work[ws.SPODES] = len(model.parents)
    work[ws.CAPACITY] = capacity
    work[ws.RECORD_WORDS] = ws.record_words(model)
    work[ws.WORD_PAD] = 8 * struct.calcsize("P") - 32
    return work
