# mypy: disable-error-code="name-defined, no-untyped-def"
"""The kernels in viper, for any processor that has it. `plain` is their specification."""

import micropython
from micropython import const

NAME = "viper"
SLOWDOWN = 8

_STOP = const(0)
_COUNT = const(1)
_QUEUED = const(2)
_RULE = const(3)
_MOMENTS = const(4)
_SETTLED = const(5)
_CLASSES = const(6)
_ATTRIBUTES = const(7)
_TERM_COUNT = const(8)
_LANE_TERMS = const(9)
_ENTRY_BYTES = const(10)
_UNIT = const(11)
_ROW_ENTRIES = const(12)
_PAGE = const(13)
_SPODES = const(14)
_CAPACITY = const(15)
_RECORD_WORDS = const(16)
_WORD_PAD = const(17)
_FRESH = const(18)
_PLAN = const(19)
_PARENTS = const(20)
_BY_COUNT = const(21)
_TREE = const(22)
_RECORDS = const(23)
_TRACE = const(32)
_POWERS_AT = const(96)
_LOG_SUMS_AT = const(129)
_NEXT_ROW = const(0)
_DONE = const(1)
_LEFT = const(2)
_CURSOR = const(3)
_NB_LABEL = const(4)
_COSTS = const(6)
_RR = const(2)
_MMIF = const(3)
_DOUBT = const(5)
_SPENT = const(0x3FFFFFFF)
_BIAS = const(65536)


@micropython.viper
def _sum_row(term: ptr32, row: int, total: int):
    # Viper keeps only its first three variables in registers, so the hot ones are the arguments.
    # They arrive as the workspace, the row's address and the record.
    w = term
    terms = int(w) + 4 * (total + _COSTS + 3 * w[_CLASSES])
    end = terms + 4 * w[_TERM_COUNT]
    row_end = row + w[_ENTRY_BYTES]
    fresh = w[_FRESH]
    unit = w[_UNIT]
    run_bytes = 4 * w[_LANE_TERMS]
    while row < row_end:
        term = ptr32(terms)
        low = 0
        high = 0
        if run_bytes:
            while int(term) < end:
                stop = int(term) + run_bytes
                if stop > end:
                    stop = end
                total = 0
                while int(term) < stop:
                    total += ptr32(row + term[0])[0]
                    total += ptr32(row + term[1])[0]
                    total += ptr32(row + term[2])[0]
                    total += ptr32(row + term[3])[0]
                    term = ptr32(int(term) + 16)
                low += total & 0xFFFF
                high += total >> 16 & 0xFFFF
            w[fresh] = _BIAS + low * unit
            w[fresh + 1] = _BIAS + high * unit
            fresh += 2
            row += 4
        else:
            while int(term) < end:
                low += ptr8(row + term[0])[0] + ptr8(row + term[1])[0]
                term = ptr32(int(term) + 8)
            w[fresh] = _BIAS + low * unit
            fresh += 1
            row += 1


@micropython.viper
def admit(w: ptr32, tables: ptr8, readings: ptr32) -> int:
    record = w[_RECORDS] + w[_COUNT] * w[_RECORD_WORDS]
    costs = record + _COSTS
    terms = costs + 3 * w[_CLASSES]
    plan = w[_PLAN]
    pad = w[_WORD_PAD]  # a 64-bit machine loads a word without its sign; shifting restores it
    for attribute in range(w[_ATTRIBUTES]):
        reading = readings[attribute] << pad
        pair = plan + 1
        while reading > w[pair] << pad:
            pair += 2
        w[terms + attribute] = w[pair + 1]
        plan += 1 + (w[plan] >> 2)
    w[terms + w[_ATTRIBUTES]] = w[_ENTRY_BYTES]
    _sum_row(int(w), int(tables), record)
    best = 0
    for label in range(w[_CLASSES]):
        w[costs + label] = w[w[_FRESH] + label]
        if w[costs + label] < w[costs + best]:
            best = label
    w[record + _DONE] = 0
    w[record + _NB_LABEL] = best
    w[_COUNT] += 1
    return best


@micropython.viper
def answer(w: ptr32, slot: int, shares: ptr16) -> int:
    record = w[_RECORDS] + slot * w[_RECORD_WORDS]
    costs = ptr32(int(w) + 4 * (record + _COSTS))
    classes = w[_CLASSES]
    best = 0
    for label in range(classes):
        if costs[label] < costs[best]:
            best = label
    sharpness = w[w[_FRESH] + classes + 1 + w[record + _DONE]]
    total = 0
    for label in range(classes):
        cost = costs[label] - costs[best]
        if cost >> 26:
            cost = 0x3FFFFFF
        share = int(_weight(int(w), (cost >> 8) * sharpness + ((cost & 255) * sharpness >> 8)))
        shares[label] = share
        total += share
    for label in range(classes):
        shares[label] = ((shares[label] << 14) + (total >> 1)) // total
    return best


@micropython.viper
def _add_moments(w: ptr32, record: int, estimator: int):
    classes = w[_CLASSES]
    lowest = w[estimator]
    for at in range(estimator, estimator + classes):
        if w[at] < lowest:
            lowest = w[at]
    total = 0
    for at in range(estimator, estimator + classes):
        total += int(_weight(int(w), w[at] - lowest))
    scale = (1 << 29) // total
    share = w[w[_BY_COUNT] + 2 * w[record + _DONE] + 2]
    mean = record + _COSTS + classes
    for at in range(estimator, estimator + classes):
        posterior = int(_weight(int(w), w[at] - lowest)) * scale >> 15
        change = posterior - (w[mean] >> 6)
        w[mean] += change * share >> 9
        w[mean + 1] += change * (posterior - (w[mean] >> 6)) >> 6
        mean += 2


@micropython.viper
def _weight(w: ptr32, cost: int) -> int:
    if cost >> 16:
        return 0
    at = _POWERS_AT + (cost >> 7 & 31)
    return (w[at] - ((w[at] - w[at + 1]) * (cost & 127) >> 7)) >> (cost >> 12)


@micropython.viper
def _hybrid(w: ptr32, record: int, lead: int, best: int, second: int) -> int:
    spreads = record + _COSTS + w[_CLASSES] + 1
    sigmas = 0
    for which in range(2):
        spread = w[spreads + 2 * (second if which else best)]
        root = 0
        bit = 1 << 14
        while bit:
            if (root | bit) * (root | bit) <= spread:
                root |= bit
            bit >>= 1
        sigmas += root
    scaled = lead * w[w[_BY_COUNT] + 2 * w[record + _DONE] + 3] >> 4
    if scaled >= sigmas << 14:
        return 16385 << 15 | lead
    return scaled // sigmas + 1 << 15 | lead


@micropython.viper
def run(w: ptr32, tables: ptr8, steps: int) -> int:
    # A call costs a fifth of a step, so the common path is one long function.
    classes = w[_CLASSES]
    tree = w[_TREE]
    rule = w[_RULE]
    taken = 0
    while True:
        slot = w[_QUEUED]
        new = slot < w[_COUNT]
        if not new:
            if taken >= steps or w[tree + 2] == _SPENT or w[_STOP] != 0:
                return taken
            slot = w[tree + 3]
        record = w[_RECORDS] + slot * w[_RECORD_WORDS]
        vehicle = ptr32(int(w) + 4 * record)
        costs = record + _COSTS
        terms = costs + 3 * classes
        if new:
            w[_QUEUED] = slot + 1
            estimator = costs
            vehicle[_LEFT] = 0
            vehicle[_CURSOR] = 0
            for spode in range(w[_SPODES]):
                at = w[_PARENTS] + 4 * spode
                if uint(w[terms + w[at]] - w[at + 1]) < uint(w[at + 2]):
                    vehicle[_LEFT] += 1
            for at in range(costs + classes, terms):
                w[at] = 0
        else:
            w[_TRACE + (taken & 63)] = slot
            taken += 1
            estimator = w[_FRESH]
            _sum_row(int(w), int(tables) + (w[_PAGE] or vehicle[_NEXT_ROW]), record)
            for label in range(classes):
                cost = w[estimator + label]
                gap = w[costs + label] - cost
                if gap < 0:
                    cost += gap
                    gap = 0 - gap
                if gap < 112 << 9:
                    pair = ptr32(int(w) + 4 * _LOG_SUMS_AT + (gap >> 9 << 2))
                    cost += ((pair[0] - pair[1]) * (gap & 511) >> 9) - pair[0]
                w[costs + label] = cost
            vehicle[_DONE] += 1
            vehicle[_LEFT] -= 1

        key = _SPENT
        if vehicle[_LEFT]:
            while True:
                parent = ptr32(int(w) + (w[_PARENTS] + (vehicle[_CURSOR] << 2) << 2))
                vehicle[_CURSOR] += 1
                past = w[terms + parent[0]] - parent[1]
                if uint(past) < uint(parent[2]):
                    break
            vehicle[_NEXT_ROW] = parent[3] + past * w[_ROW_ENTRIES]
            if w[_MOMENTS]:
                _add_moments(int(w), record, estimator)
            key = vehicle[_DONE] if rule == _RR else 0
            if rule > _RR:
                lowest = _SPENT
                runner_up = _SPENT
                best = 0
                second = 0
                for label in range(classes):
                    cost = w[costs + label]
                    if cost < lowest:
                        runner_up = lowest
                        second = best
                        lowest = cost
                        best = label
                    elif cost < runner_up:
                        runner_up = cost
                        second = label
                gap = runner_up - lowest
                if rule != _DOUBT:
                    total = 0
                    lead = 32768
                    for label in range(classes):
                        cost = w[costs + label] - lowest
                        if cost < 65536:
                            pair = ptr32(int(w) + 4 * _POWERS_AT + (cost >> 5 & 124))
                            share = pair[0] - ((pair[0] - pair[1]) * (cost & 127) >> 7)
                            share >>= cost >> 12
                            total += share
                            if label == second:
                                lead -= share
                    key = (lead << 14) // total
                    if rule == _MMIF:
                        key = key << 15 | (32767 if gap >> 21 else gap >> 6)
                    elif vehicle[_DONE]:
                        key = int(_hybrid(int(w), record, key, best, second))
                elif gap < w[_SETTLED]:
                    key = (0x1FFFFF if gap >> 23 else gap >> 2) * (vehicle[_DONE] + 1)
                else:
                    key = _SPENT

        node = w[_CAPACITY] + slot
        nodes = int(w) + (tree << 2)
        while node:
            pair = ptr32(nodes + (node << 3))
            pair[0] = key
            pair[1] = slot
            pair = ptr32(nodes + ((node ^ 1) << 3))  # at the root this is the unused node 0
            if pair[0] < key or (pair[0] == key and pair[1] < slot):
                key = pair[0]
                slot = pair[1]
            node >>= 1
