"""The schedulers. Each gives a vehicle a key, and the lowest key gets the next SPODE.

A key function runs once after naive Bayes and once after each SPODE, for that vehicle alone. It
returns a key from 0 to SPENT, and ties go to the earlier arrival. To add a scheduler, write one
and list it in SCHEDULERS with the rule EXTERNAL.
"""

from wayside_node.engine import workspace as ws
from wayside_node.engine.workspace import cost_of_sum, gap, isqrt, least, total_weight, weight

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

_MOST = 1 << 29


def margin(work: "array[int]", record: int) -> int:
    """p1 - p2, in 16384ths."""
    costs = record + ws.COSTS
    lowest = work[costs + least(work, costs, work[ws.CLASSES])]
    total = total_weight(work, costs, work[ws.CLASSES], lowest)
    return (32768 - weight(gap(work, record)) << 14) // total


def _spread(work: "array[int]", record: int, label: int) -> int:
    """The estimators' summed squared deviations on one class, in units of 2^-22."""
    return work[record + ws.COSTS + work[ws.CLASSES] + 2 * label + 1]


def fcfs(work: "array[int]", record: int) -> int:
    """First come, first served."""
    return 0


def rr(work: "array[int]", record: int) -> int:
    """Round robin: fewest SPODEs first."""
    return work[record + ws.DONE]


def mmif(work: "array[int]", record: int) -> int:
    """Minimum margin first. The gap orders margins that differ by less than their last bit."""
    return margin(work, record) << 15 | min(gap(work, record) >> 6, 32767)


def vrpcl(work: "array[int]", record: int) -> int:
    """One SPODE each, then the highest variance on the predicted class."""
    done = work[record + ws.DONE]
    label = least(work, record + ws.COSTS, work[ws.CLASSES])
    return _MOST - _spread(work, record, label) // (done + 1) if done else 0


def vaoacl(work: "array[int]", record: int) -> int:
    """One SPODE each, then the highest standard deviation, summed over the classes."""
    done = work[record + ws.DONE]
    total = 0
    for label in range(work[ws.CLASSES]):
        total += isqrt(_spread(work, record, label) // (done + 1) << 8)
    return _MOST - total if done else 0


def skld(work: "array[int]", record: int) -> int:
    """One SPODE each, then the highest symmetric KL distance, averaged over pairs.

    Over n estimators, the pairs add up to n times the co-moment of p and log p. That is kept by
    Welford's update, with the two means of each class in its moment words.
    """
    classes = work[ws.CLASSES]
    done = work[record + ws.DONE]
    costs = work[ws.FRESH] if done else record + ws.COSTS
    whole = work[costs]
    for label in range(1, classes):
        whole = cost_of_sum(whole, work[costs + label])
    moment = work[record + ws.SPARE] if done else 0  # in 16384ths of a bit
    for label in range(classes):
        means = record + ws.COSTS + classes + 2 * label
        cost = min(work[costs + label] - whole, 1 << 22)
        change = (weight(cost) << 5) - work[means]
        work[means] += change // (done + 1)
        work[means + 1] += (cost - work[means + 1]) // (done + 1)
        change >>= 6
        rise = work[means + 1] - cost
        moment += change * (rise >> 12) + (change * (rise & 4095) >> 12)
    work[record + ws.SPARE] = moment = max(0, min(moment, _MOST - 1))
    return _MOST - moment // done if done else 0


def hybrid(work: "array[int]", record: int) -> int:
    """One SPODE each by margin, then the least margin / (sigma 1 + sigma 2), then by margin."""
    lead = margin(work, record)
    done = work[record + ws.DONE]
    if not done:
        return lead
    best = least(work, record + ws.COSTS, work[ws.CLASSES])
    second = least(work, record + ws.COSTS, work[ws.CLASSES], best)
    sigmas = isqrt(_spread(work, record, best)) + isqrt(_spread(work, record, second))
    scaled = lead * work[work[ws.BY_COUNT] + 2 * (done + 1) + 1] >> 4  # times the root of n
    # In 128ths. From 128 sigmas on there is no overlap to speak of, as with no variance.
    ratio = scaled // sigmas if scaled < sigmas << 14 else 16384
    return ratio + 1 << 15 | lead


def doubt(work: "array[int]", record: int) -> int:
    """Least log(p1 / p2) times the number of estimators that show it, until that is settled."""
    lead = gap(work, record)
    if lead >= work[ws.SETTLED]:
        return ws.SPENT
    return min(lead >> 2, 0x1FFFFF) * (work[record + ws.DONE] + 1)


# name: (key function, the kernels' built-in twin of it, whether it reads the spreads)
SCHEDULERS = {
    "fcfs": (fcfs, ws.FCFS, False),
    "rr": (rr, ws.RR, False),
    "mmif": (mmif, ws.MMIF, False),
    "vrpcl": (vrpcl, ws.EXTERNAL, True),
    "vaoacl": (vaoacl, ws.EXTERNAL, True),
    "skld": (skld, ws.EXTERNAL, False),
    "hybrid": (hybrid, ws.HYBRID, True),
    "doubt": (doubt, ws.DOUBT, False),
}
