"""The one array of words in which the kernels keep a convoy, and what each word is for.

Viper and assembly can use only constants of their own module, so they repeat these with a leading
underscore. A test holds them equal.
"""

import struct
from array import array

from wayside_node.compat import const
from wayside_node.engine.arithmetic import LOG_SUMS, POWERS, isqrt
from wayside_node.model import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.model import Model

# The header.
STOP = const(0)  # not zero: stop before the next step
COUNT = const(1)  # vehicles held
QUEUED = const(2)  # of those, how many the scheduler has ranked
RULE = const(3)  # the kernel's built-in rule to rank by, or EXTERNAL
MOMENTS = const(4)  # not zero: keep the estimators' mean and spread
SETTLED = const(5)  # the gap at which DOUBT stops spending
CLASSES = const(6)
ATTRIBUTES = const(7)
TERM_COUNT = const(8)  # attributes and the prior, padded with zero terms to a multiple of 4
LANE_TERMS = const(9)  # how many terms fit a 16-bit lane; 0 for 8-bit entries
ENTRY_BYTES = const(10)
UNIT = const(11)
ROW_ENTRIES = const(12)
PAGE = const(13)  # not zero: every SPODE row is found at this offset
SPODES = const(14)
CAPACITY = const(15)
RECORD_WORDS = const(16)
WORD_PAD = const(17)  # bits by which a machine word is wider than ours
# Where the parts of variable size start.
FRESH = const(18)  # the costs of the last estimator alone
PLAN = const(19)  # per attribute: its length in bytes, then (highest reading, term) pairs
PARENTS = const(20)  # per SPODE: attribute, its first term, bytes of seen terms, first row
BY_COUNT = const(21)  # per n: 2^15 / n, 2^8 * sqrt(n), 2^11 / sqrt(n), 0
TREE = const(22)  # a tournament of (key, slot) pairs: node 1 is next, leaves start at CAPACITY
RECORDS = const(23)
SCRATCH = const(24)  # eight words for the assembly
TRACE = const(32)  # the slots that the last steps went to
TRACE_WORDS = const(64)
POWERS_AT = const(96)
LOG_SUMS_AT = const(129)

# A vehicle's record. After the costs come a (mean, spread) pair a class, then the terms.
# A term is the byte offset, within any row, of the entry that a reading selects.
NEXT_ROW = const(0)
DONE = const(1)  # SPODEs run
LEFT = const(2)  # SPODEs still to run
CURSOR = const(3)  # the next SPODE to consider
NB_LABEL = const(4)
SPARE = const(5)  # for the scheduler
COSTS = const(6)

# Built-in rules.
EXTERNAL = const(0)
FCFS = const(1)
RR = const(2)
MMIF = const(3)
HYBRID = const(4)
DOUBT = const(5)

SPENT = const(0x3FFFFFFF)  # the key of a vehicle that wants nothing more
BIAS = const(65536)  # added to every cost, so that the sum of 256 estimators stays positive


def record_at(work: "array[int]", slot: int) -> int:
    return work[RECORDS] + slot * work[RECORD_WORDS]


def _plan(model: "Model") -> "array[int]":
    plan = array("i")
    for attribute in range(model.attribute_count):
        start = len(plan)
        plan.append(0)
        if model.nominal[attribute]:
            plan.extend(array("i", (-1, 0)))
            tops = array("i", range(model.bins[attribute]))
        else:
            tops = model.edges(attribute)
            tops.append(MISSING - 1)
        for index, top in enumerate(tops):
            plan.append(top)
            plan.append((model.first_entry[attribute] + index) * model.entry_bytes)
        plan.extend(array("i", (0x7FFFFFFF, 0)))  # no reading is higher, so every search ends
        plan[start] = 4 * (len(plan) - start - 1)
    return plan


def _parents(model: "Model") -> "array[int]":
    parents = array("i")
    row = 1
    for attribute in model.parents:
        parents.append(attribute)
        parents.append(model.first_entry[attribute] * model.entry_bytes)
        parents.append(model.seen[attribute] * model.entry_bytes)
        parents.append(row * model.row_bytes)
        row += model.seen[attribute]
    return parents


def by_count(most: int) -> "array[int]":
    values = array("i", (0, 0, 0, 0))
    for n in range(1, most + 1):
        root = isqrt(n << 16)
        values.extend(array("i", ((32768 + n // 2) // n, root, (1 << 19) // root, 0)))
    return values


def build(model: "Model", capacity: int) -> "array[int]":
    """An empty workspace for `capacity` vehicles."""
    term_count = (model.attribute_count + 4) // 4 * 4
    record_words = COSTS + 3 * model.class_count + term_count
    parts = (
        (FRESH, array("i", [0] * (model.class_count + 1))),  # a padding lane lands in the last
        (PLAN, _plan(model)),
        (PARENTS, _parents(model)),
        (BY_COUNT, by_count(len(model.parents) + 1)),
    )
    at = LOG_SUMS_AT + len(LOG_SUMS)
    words = at + sum(len(part) for _, part in parts) + capacity * (4 + record_words)
    work = array("i", range(words))  # unlike bytes(), a range needs no second copy in RAM
    for index in range(words):
        work[index] = 0
    work[POWERS_AT:at] = array("i", POWERS + LOG_SUMS)
    for field, part in parts:
        work[field] = at
        work[at : at + len(part)] = part
        at += len(part)
    work[TREE] = at
    work[RECORDS] = at + 4 * capacity
    work[CLASSES] = model.class_count
    work[ATTRIBUTES] = model.attribute_count
    work[TERM_COUNT] = term_count
    work[LANE_TERMS] = model.lane_terms if model.entry_bits == 16 else 0
    work[ENTRY_BYTES] = model.entry_bytes
    work[UNIT] = model.entry_unit
    work[ROW_ENTRIES] = model.row_entries
    work[PAGE] = model.row_bytes if model.paged else 0
    work[SPODES] = len(model.parents)
    work[CAPACITY] = capacity
    work[RECORD_WORDS] = record_words
    work[WORD_PAD] = 8 * struct.calcsize("P") - 32
    return work
