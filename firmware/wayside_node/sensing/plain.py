"""Naive Bayes one read at a time, in plain Python: the specification of `viper`.

`state` is 32-bit words, none negative: the fields below, then each class's cost so far.
"""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

NAME = "plain"

CLASSES = const(0)
ATTRIBUTES = const(1)
ENTRY_BYTES = const(2)
CELL_BYTES = const(3)
LEADER = const(4)
RUNNER_UP = const(5)
CHECKS = const(6)  # for the ledger: calls of `certain`,
SCANNED = const(7)  # and the attributes and bins that they looked at
COSTS = const(8)


def clear(state: "array[int]", unread: bytearray) -> None:
    """No costs yet, and every attribute unread."""
    for label in range(state[CLASSES]):
        state[COSTS + label] = 0
    for attribute in range(state[ATTRIBUTES]):
        unread[attribute] = 1


def add(state: "array[int]", tables: bytearray, entry: int) -> int:
    """Add one entry of naive Bayes to the costs. Returns the leader's lead over the next class."""
    at = entry * state[ENTRY_BYTES]
    step = state[CELL_BYTES]
    least = second = 0x3FFFFFFF
    leader = runner_up = 0
    for label in range(state[CLASSES]):
        cost = state[COSTS + label] + (
            tables[at] | tables[at + 1] << 8 if step > 1 else tables[at]
        )
        state[COSTS + label] = cost
        at += step
        if cost < least:
            second, runner_up = least, leader
            least, leader = cost, label
        elif cost < second:
            second, runner_up = cost, label
    state[LEADER] = leader
    state[RUNNER_UP] = runner_up
    return second - least


def certain(
    state: "array[int]",
    tables: bytearray,
    first: "array[int]",
    bins: "array[int]",
    unread: bytearray,
) -> int:
    """1 if no values of the unread attributes, missing ones included, can unseat the leader."""
    state[CHECKS] += 1
    classes, stride, step = state[CLASSES], state[ENTRY_BYTES], state[CELL_BYTES]
    leader = state[LEADER]
    rival = state[RUNNER_UP]  # tried first, since it is the likeliest to end the search
    for _ in range(classes):
        if rival != leader:
            # A tie goes to the lower class.
            slack = state[COSTS + rival] - state[COSTS + leader] - (1 if rival < leader else 0)
            apart = (rival - leader) * step
            for attribute in range(state[ATTRIBUTES]):
                if unread[attribute]:
                    worst = 0  # a missing value changes nothing
                    at = first[attribute] * stride + leader * step
                    for _ in range(bins[attribute]):
                        loss = tables[at] - tables[at + apart]
                        if step > 1:
                            loss += (tables[at + 1] - tables[at + apart + 1]) * 256
                        if loss > worst:
                            worst = loss
                        at += stride
                    state[SCANNED] += bins[attribute] + 1
                    slack -= worst
                    if slack < 0:
                        return 0
        rival = rival + 1 if rival + 1 < classes else 0
    return 1
