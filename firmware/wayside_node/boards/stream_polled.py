"""The ADC read against the clock, for boards without the RP2's DMA."""

import time
from array import array

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_ticks: "Any" = time


class PolledStream:
    """A `board.Stream` that keeps the processor busy, and hears nothing between two blocks.

    Each block is measured on its own, so a short gap does no harm. A gap of a whole block counts
    as an overrun, and so does a block that the board was too slow to sample at the full rate.
    """

    def __init__(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> None:
        self.overruns = self.behind_ms = 0
        self.running = self.deaf = False
        self._reads: "Any" = [machine.ADC(machine.Pin(pin)).read_u16 for pin in pins]
        self._period_us = 1_000_000 // rate_hz
        self._block_us = self._period_us * block_samples
        self._block = array("H", range(block_samples * len(pins)))

    def start(self) -> None:
        self._ended_us = _ticks.ticks_us()
        self.running = True

    def next_block(self) -> "array[int]":
        now, add, diff = _ticks.ticks_us, _ticks.ticks_add, _ticks.ticks_diff
        block, period_us = self._block, self._period_us
        first, second, third = (self._reads + [None, None])[:3]
        at, end = 0, len(block)
        due_us = now()
        self.overruns += diff(due_us, self._ended_us) // self._block_us
        while at < end:
            while diff(due_us, now()) > 0:
                pass
            block[at] = first() >> 4
            at += 1
            if second:
                block[at] = second() >> 4
                at += 1
                if third:
                    block[at] = third() >> 4
                    at += 1
            due_us = add(due_us, period_us)
        self._ended_us = now()
        if diff(self._ended_us, due_us) > self._block_us >> 6:
            self.overruns += 1
        return block

    def close(self) -> None:
        self.running = False
