"""Whole numbers in as few bits as they need, as exponential-Golomb codes.

A number n of order k is n + 2^k in binary, after as many zeros as that has bits beyond k + 1.
"""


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
