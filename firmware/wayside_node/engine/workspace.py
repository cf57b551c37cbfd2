"""The one array of words in which the kernels keep a pool: its parts, and their arithmetic.

A cost is a negative log2, in 4096ths of a bit. The fast kernels and the pool can fold only
constants of their own module, so they repeat these with a leading underscore. A test holds them
equal.
"""

import struct
from array import array

from wayside_node.compat import const
from wayside_node.model import MISSING

TYPE_CHECKING = False
if TYPE_CHECKING:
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
FRESH = const(18)  # the last estimator's own costs, a padding lane, and each count's sharpness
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

BIT = const(4096)
CERTAIN = const(16384)  # a probability of 1

# 32768 * 2^-x, for x from 0 to 1 in 32nds.
POWERS = (
    32768, 32066, 31379, 30706, 30048, 29405, 28774, 28158, 27554, 26964, 26386, 25821, 25268,
    24726, 24196, 23678, 23170, 22674, 22188, 21713, 21247, 20792, 20347, 19911, 19484, 19066,
    18658, 18258, 17867, 17484, 17109, 16743, 16384,
)  # fmt: skip

# 4096 * log2(1 + 2^-x), for x from 0 to 14 in eighths.
LOG_SUMS = (
    4096, 3846, 3606, 3378, 3160, 2954, 2757, 2572, 2396, 2230, 2074, 1927, 1789, 1659, 1538,
    1425, 1319, 1220, 1128, 1042, 962, 888, 819, 755, 696, 641, 591, 544, 501, 461, 424, 390, 358,
    329, 303, 278, 256, 235, 216, 198, 182, 167, 153, 141, 129, 119, 109, 100, 92, 84, 77, 71, 65,
    60, 55, 50, 46, 42, 39, 35, 33, 30, 27, 25, 23, 21, 19, 18, 16, 15, 14, 13, 12, 11, 10, 9, 8,
    7, 7, 6, 6, 5, 5, 4, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    1, 0, 0, 0, 0,
)  # fmt: skip


def weight(cost: int) -> int:
    """32768 times the probability that `cost` stands for."""
    if cost >= 16 * 4096:
        return 0
    at = cost >> 7 & 31
    return (POWERS[at] - ((POWERS[at] - POWERS[at + 1]) * (cost & 127) >> 7)) >> (cost >> 12)


def cost_of_sum(low: int, high: int) -> int:
    """The cost of the sum of two probabilities: one term more of Eq. 3."""
    if high < low:
        low, high = high, low
    gap = high - low
    at = gap >> 9
    if at >= 112:
        return low
    return low - LOG_SUMS[at] + ((LOG_SUMS[at] - LOG_SUMS[at + 1]) * (gap & 511) >> 9)


def least(work: "array[int]", costs: int, classes: int, skip: int = -1) -> int:
    """The likeliest class but `skip`, of those at `work[costs:]`. Ties go to the first."""
    best = 1 if skip == 0 else 0
    for label in range(best + 1, classes):
        if label != skip and work[costs + label] < work[costs + best]:
            best = label
    return best


def total_weight(work: "array[int]", costs: int, classes: int, lowest: int) -> int:
    total = 0
    for at in range(costs, costs + classes):
        total += weight(work[at] - lowest)
    return total


def isqrt(value: int) -> int:
    """The square root of a value below 2^30, rounded down."""
    root = 0
    bit = 1 << 14
    while bit:
        if (root | bit) * (root | bit) <= value:
            root |= bit
        bit >>= 1
    return root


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
    nominal = sum(map(bool, model.nominal))
    plan = 3 * model.attribute_count + 2 * (sum(model.bins) + nominal)
    fixed = LOG_SUMS_AT + len(LOG_SUMS) + model.class_count + plan + 7 * len(model.parents) + 6
    return fixed + capacity * (4 + record_words(model))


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
    work = array("i", range(size_words(model, capacity)))  # unlike bytes(), a range takes no RAM
    for at in range(len(work)):
        work[at] = 0
    at = LOG_SUMS_AT + len(LOG_SUMS)
    work[POWERS_AT:at] = array("i", POWERS + LOG_SUMS)
    sharpness = model.sharpness_q8 or (256,) * (len(model.parents) + 1)
    for field, words in (
        (FRESH, (0,) * (model.class_count + 1) + sharpness),
        (PLAN, _plan(model)),
        (PARENTS, _parents(model)),
        (BY_COUNT, by_count(len(model.parents) + 1)),
    ):
        work[field] = at
        for word in words:
            work[at] = word
            at += 1
    work[TREE] = at
    work[RECORDS] = at + 4 * capacity
    for node in range(2 * capacity):
        work[at + 2 * node] = SPENT
        work[at + 2 * node + 1] = node % capacity
    work[CLASSES] = model.class_count
    work[ATTRIBUTES] = model.attribute_count
    work[TERM_COUNT] = term_count(model)
    work[LANE_TERMS] = model.lane_terms if model.entry_bits == 16 else 0
    work[ENTRY_BYTES] = model.entry_bytes
    work[UNIT] = model.entry_unit
    work[ROW_ENTRIES] = model.row_entries
    work[SPODES] = len(model.parents)
    work[CAPACITY] = capacity
    work[RECORD_WORDS] = record_words(model)
    work[WORD_PAD] = 8 * struct.calcsize("P") - 32
    return work
