"""Fixed-point arithmetic on costs. A cost is a negative log2, in 4096ths of a bit."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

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
