"""Whole numbers in as few bits as they need, as exponential-Golomb codes.

A number n of order k is n + 2^k in binary, after as many zeros as that has bits beyond k + 1.
"""

from wayside_node.compat import const

_MOST_BITS = const(32)


class Writer:
    def __init__(self) -> None:
        self.data = bytearray()
        self._mask = 0  # the next bit of the last byte, or 0 if that is full

    def flag(self, value: "bool | int") -> bool:
        if not self._mask:
            self.data.append(0)
            self._mask = 0x80
        if value:
            self.data[-1] |= self._mask
        self._mask >>= 1
        return bool(value)

    def number(self, value: int, order: int = 0) -> None:
        value += 1 << order
        top = order
        while value >> top > 1:
            top += 1
            self.flag(0)
        for place in range(top, -1, -1):
            self.flag(value >> place & 1)

    def signed(self, value: int, order: int) -> None:
        self.number(abs(value), order)
        if value:
            self.flag(value < 0)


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
