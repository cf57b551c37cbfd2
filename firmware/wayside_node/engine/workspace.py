"""The one array of words in which the kernels keep a pool, and what each word is for.

Viper and assembly can use only constants of their own module, so they repeat these with a leading
underscore. A test holds them equal.
"""

from wayside_node.compat import const
from wayside_node.engine.arithmetic import LOG_SUMS, isqrt, least

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Iterator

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
BY_COUNT = const(21)  # per n: 2^15 / n, and 2^8 * sqrt(n)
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


def place(work: "array[int]", slot: int, key: int) -> None:
    """Give a slot its key, and replay its matches up the tournament."""
    tree = work[TREE]
    node = work[CAPACITY] + slot
    while True:
        work[tree + 2 * node] = key
        work[tree + 2 * node + 1] = slot
        if node == 1:
            return
        rival = tree + 2 * (node ^ 1)
        if work[rival] < key or (work[rival] == key and work[rival + 1] < slot):
            key = work[rival]
            slot = work[rival + 1]
        node >>= 1


def gap(work: "array[int]", record: int) -> int:
    """log2(p1 / p2), as a cost."""
    costs = record + COSTS
    best = least(work, costs, work[CLASSES])
    return work[costs + least(work, costs, work[CLASSES], best)] - work[costs + best]


def by_count(most: int) -> "Iterator[int]":
    yield from (0, 0)
    for n in range(1, most + 1):
        yield from ((32768 + n // 2) // n, isqrt(n << 16))


def term_count(model: "Model") -> int:
    return (model.attribute_count + 4) // 4 * 4


def record_words(model: "Model") -> int:
    return COSTS + 3 * model.class_count + term_count(model)


def size_words(model: "Model", capacity: int) -> int:
    nominal = sum(1 for flag in model.nominal if flag)
    plan = 3 * model.attribute_count + 2 * (sum(model.bins) + nominal)
    fixed = LOG_SUMS_AT + len(LOG_SUMS) + model.class_count + 1 + plan + 6 * len(model.parents) + 4
    return fixed + capacity * (4 + record_words(model))
