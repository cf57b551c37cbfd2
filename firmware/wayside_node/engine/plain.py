"""The kernels in plain Python. They are the specification of the viper and assembly ones."""

from wayside_node.engine import schedulers
from wayside_node.engine import workspace as ws
from wayside_node.engine.workspace import cost_of_sum, least, total_weight, weight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

NAME = "plain"
SLOWDOWN = 300  # at most this many times the assembly's time, for keeping to deadlines

# By rule. An external scheduler's key is filled in afterwards, by the pool.
_KEYS = (
    schedulers.fcfs,
    schedulers.fcfs,
    schedulers.rr,
    schedulers.mmif,
    schedulers.hybrid,
    schedulers.doubt,
)


def admit(work: "array[int]", tables: bytearray, readings: "array[int]") -> int:
    """Bin `readings` into the next free record and run naive Bayes. Returns its label."""
    record = ws.record_at(work, work[ws.COUNT])
    terms = record + ws.COSTS + 3 * work[ws.CLASSES]
    plan = work[ws.PLAN]
    for attribute in range(work[ws.ATTRIBUTES]):
        pair = plan + 1
        plan = pair + (work[plan] >> 2)
        while pair < plan - 2 and readings[attribute] > work[pair]:  # the last is no small integer
            pair += 2
        work[terms + attribute] = work[pair + 1]
    work[terms + work[ws.ATTRIBUTES]] = work[ws.ENTRY_BYTES]  # the prior is the second entry
    _sum_row(work, tables, 0, record)
    for label in range(work[ws.CLASSES]):
        work[record + ws.COSTS + label] = work[work[ws.FRESH] + label]
    work[record + ws.DONE] = 0
    work[record + ws.NB_LABEL] = label = least(work, record + ws.COSTS, work[ws.CLASSES])
    work[ws.COUNT] += 1
    return label


def run(work: "array[int]", tables: bytearray, steps: int) -> int:
    """Rank the vehicles that are new, then take up to `steps` steps. Returns how many."""
    while work[ws.QUEUED] < work[ws.COUNT]:
        _enter(work, work[ws.QUEUED])
        work[ws.QUEUED] += 1
    root = work[ws.TREE] + 2
    fresh = work[ws.FRESH]
    taken = 0
    while taken < steps and work[root] != ws.SPENT and not work[ws.STOP]:
        slot = work[ws.TRACE + taken % ws.TRACE_WORDS] = work[root + 1]
        record = ws.record_at(work, slot)
        _sum_row(work, tables, work[ws.PAGE] or work[record + ws.NEXT_ROW], record)
        for label in range(work[ws.CLASSES]):
            at = record + ws.COSTS + label
            work[at] = cost_of_sum(work[at], work[fresh + label])
        work[record + ws.DONE] += 1
        work[record + ws.LEFT] -= 1
        _rank(work, slot, record, fresh)
        taken += 1
    return taken


def answer(work: "array[int]", slot: int, shares: "array[int]") -> int:
    """Fill `shares` with a vehicle's calibrated probabilities, in 16384ths. Returns its label."""
    record = ws.record_at(work, slot)
    costs = record + ws.COSTS
    classes = work[ws.CLASSES]
    best = least(work, costs, classes)
    sharpness = work[work[ws.FRESH] + classes + 1 + work[record + ws.DONE]]
    total = 0
    for label in range(classes):
        cost = min(work[costs + label] - work[costs + best], 0x3FFFFFF)
        shares[label] = weight((cost >> 8) * sharpness + ((cost & 255) * sharpness >> 8))
        total += shares[label]
    for label in range(classes):
        shares[label] = ((shares[label] << 14) + (total >> 1)) // total
    return best


def _sum_row(work: "array[int]", tables: bytearray, row: int, record: int) -> None:
    terms = record + ws.COSTS + 3 * work[ws.CLASSES]
    end = terms + work[ws.ATTRIBUTES] + 1
    for label in range(work[ws.CLASSES]):
        total = 0
        if work[ws.LANE_TERMS]:
            for term in range(terms, end):
                at = row + work[term]
                total += tables[at] | tables[at + 1] << 8
            row += 2
        else:
            for term in range(terms, end):
                total += tables[row + work[term]]
            row += 1
        work[work[ws.FRESH] + label] = ws.BIAS + total * work[ws.UNIT]


def _row_of(work: "array[int]", record: int, spode: int) -> int:
    """The offset of the SPODE's row for this vehicle; 0 if its value is missing or unseen."""
    parent = work[ws.PARENTS] + 4 * spode
    past = work[record + ws.COSTS + 3 * work[ws.CLASSES] + work[parent]] - work[parent + 1]
    return work[parent + 3] + past * work[ws.ROW_ENTRIES] if 0 <= past < work[parent + 2] else 0


def _enter(work: "array[int]", slot: int) -> None:
    record = ws.record_at(work, slot)
    work[record + ws.LEFT] = work[record + ws.CURSOR] = 0
    for spode in range(work[ws.SPODES]):
        if _row_of(work, record, spode):
            work[record + ws.LEFT] += 1
    for index in range(work[ws.CLASSES], 3 * work[ws.CLASSES]):
        work[record + ws.COSTS + index] = 0
    _rank(work, slot, record, record + ws.COSTS)


def _rank(work: "array[int]", slot: int, record: int, estimator: int) -> None:
    key = ws.SPENT
    if work[record + ws.LEFT]:
        row = 0
        while not row:
            row = _row_of(work, record, work[record + ws.CURSOR])
            work[record + ws.CURSOR] += 1
        work[record + ws.NEXT_ROW] = row
        if work[ws.MOMENTS]:
            _add_moments(work, record, estimator)
        key = _KEYS[work[ws.RULE]](work, record)
    ws.place(work, slot, key)


def _add_moments(work: "array[int]", record: int, estimator: int) -> None:
    """Welford's update by one estimator's posterior. Means are in units of 2^-20."""
    classes = work[ws.CLASSES]
    lowest = work[estimator + least(work, estimator, classes)]
    scale = (1 << 29) // total_weight(work, estimator, classes, lowest)
    share = work[work[ws.BY_COUNT] + 2 * (work[record + ws.DONE] + 1)]
    for label in range(classes):
        mean = record + ws.COSTS + classes + 2 * label
        posterior = weight(work[estimator + label] - lowest) * scale >> 15
        change = posterior - (work[mean] >> 6)
        work[mean] += change * share >> 9
        work[mean + 1] += change * (posterior - (work[mean] >> 6)) >> 6
