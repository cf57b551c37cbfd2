# mypy: ignore-errors
"""The kernels of `plain` in viper, which takes its constants only from this module."""

import micropython
from micropython import const

NAME = "viper"

_CLASSES = const(0)
_ATTRIBUTES = const(1)
_ENTRY_BYTES = const(2)
_CELL_BYTES = const(3)
_LEADER = const(4)
_RUNNER_UP = const(5)
_CHECKS = const(6)
_SCANNED = const(7)
_COSTS = const(8)


@micropython.viper
def clear(state: ptr32, unread: ptr8):
    for label in range(state[_CLASSES]):
        state[_COSTS + label] = 0
    for attribute in range(state[_ATTRIBUTES]):
        unread[attribute] = 1


@micropython.viper
def add(state: ptr32, tables: ptr8, entry: int) -> int:
    at = entry * state[_ENTRY_BYTES]
    step = state[_CELL_BYTES]
    least = 0x3FFFFFFF
    second = least
    leader = 0
    runner_up = 0
    label = 0
    while label < state[_CLASSES]:
        cost = state[_COSTS + label] + tables[at]
        if step > 1:
            cost += tables[at + 1] << 8
        state[_COSTS + label] = cost
        at += step
        if cost < least:
            second = least
            runner_up = leader
            least = cost
            leader = label
        elif cost < second:
            second = cost
            runner_up = label
        label += 1
    state[_LEADER] = leader
    state[_RUNNER_UP] = runner_up
    return second - least


@micropython.viper
def certain(state: ptr32, tables: ptr8, first: ptr16, bins: ptr16, unread: ptr8) -> int:
    state[_CHECKS] = state[_CHECKS] + 1
    stride = state[_ENTRY_BYTES]
    step = state[_CELL_BYTES]
    leader = state[_LEADER]
    rival = state[_RUNNER_UP]
    for _ in range(state[_CLASSES]):
        if rival != leader:
            slack = state[_COSTS + rival] - state[_COSTS + leader]
            if rival < leader:
                slack -= 1
            apart = (rival - leader) * step
            for attribute in range(state[_ATTRIBUTES]):
                if unread[attribute]:
                    worst = 0
                    at = first[attribute] * stride + leader * step
                    end = at + bins[attribute] * stride
                    while at < end:
                        loss = tables[at] - tables[at + apart]
                        if step > 1:
                            loss += (tables[at + 1] - tables[at + apart + 1]) * 256
                        if loss > worst:
                            worst = loss
                        at += stride
                    state[_SCANNED] = state[_SCANNED] + bins[attribute] + 1
                    slack -= worst
                    if slack < 0:
                        return 0
        rival += 1
        if rival == state[_CLASSES]:
            rival = 0
    return 1
