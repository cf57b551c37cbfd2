"""Reading packed quarters back, which a node does only as it boots, or to send them."""

from wayside_node.compat import const
from wayside_node.store.quarters import (
    ENERGY_ORDERS,
    HEAD_ORDERS,
    HOUR_S,
    QUARTER_S,
    SPEED_BINS,
    Block,
    Quarter,
)

_MOST_BITS = const(32)
_MOST_CLASSES = const(65_535)


class Reader:
    """Data that ends too soon, or a number that is too long, raises ValueError."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def flag(self) -> int:
        at = self._at
        if at >> 3 >= len(self._data):
            raise ValueError("cut short")
        self._at = at + 1
        return self._data[at >> 3] >> (7 - (at & 7)) & 1

    def number(self, order: int = 0) -> int:
        top = order
        while not self.flag():
            top += 1
        if top >= _MOST_BITS:
            raise ValueError("too long")
        value = 1
        for _ in range(top):
            value = value << 1 | self.flag()
        return value - (1 << order)

    def signed(self, order: int) -> int:
        value = self.number(order)
        return -value if value and self.flag() else value

    def next_byte(self) -> bool:
        """Go to the start of a byte. False if none is left."""
        self._at = (self._at + 7) & ~7
        return self._at >> 3 < len(self._data)


def class_count_of(data: bytes) -> int:
    return Reader(data).number(HEAD_ORDERS[0])


def unpack(data: bytes) -> "tuple[Block, list[Quarter]]":
    """An empty block that starts where this one does, and its quarters. ValueError if damaged."""
    bits = Reader(data)
    head = [bits.number(order) for order in HEAD_ORDERS]
    head += [bits.number(order) for order in ENERGY_ORDERS] if bits.flag() else [0, 0]
    class_count, start_s, battery = head[0], head[1], head[3:]
    if class_count > _MOST_CLASSES:
        raise ValueError("too many classes")
    quarters = []
    while bits.next_byte():
        length_s = bits.number(9) if bits.flag() else QUARTER_S
        quarter = Quarter(class_count, start_s, start_s + length_s, 0)
        quarter.heard_ms = 1000 * min(bits.number(6) if bits.flag() else length_s, length_s)
        quarter.busy_ms = min(1000 * bits.number(), quarter.heard_ms)
        quarter.stage, quarter.doubts = bits.number(), bits.number()
        if bits.flag():
            steps = (bits.signed(2), bits.signed(14), bits.signed(0) + HOUR_S)
            quarter.battery = battery = [was + step for was, step in zip(battery, steps)]
        if bits.flag():
            _unpack_traffic(bits, quarter)
        quarters.append(quarter)
        start_s += length_s
    return Block(class_count, head[1], head[2], head[3:]), quarters


def _unpack_traffic(bits: Reader, quarter: Quarter) -> None:
    quarter.pairs, quarter.one_in = bits.number(), bits.number() + 1
    for direction, counts in enumerate(quarter.counts):
        if not bits.flag():
            continue
        counts[:] = [bits.number() for _ in counts]
        for speeds in quarter.speeds[2 * direction : 2 * direction + 2]:
            if not bits.flag():
                continue
            first = bits.number(4)
            last = first + bits.number()
            if last >= SPEED_BINS:
                raise ValueError("too fast")
            for speed_bin in range(first, last + 1):
                if count := bits.number():
                    speeds[speed_bin] = count
