"""The RP2's free-running ADC, copied by DMA into a ring of blocks while the processor idles.

This file imports nothing of ours, so that `wayside record` can send it to a blank board.
"""

import time
from array import array

import machine
import rp2
import uctypes
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_FIRST_ADC_PIN = const(26)
_ADC_CLOCK_HZ = const(48_000_000)
_ENABLE = const(1)
_START_MANY = const(1 << 3)
_READY = const(1 << 8)
_FIFO_TO_DMA = const(1 << 24 | 1 << 3 | 1)  # on, with a DMA request for each sample
_FIFO_EMPTY = const(1 << 8)
_WRITE_ADDRESS_TRIGGER = const(11)  # among a DMA channel's registers
_READING_US = const(10_000)  # what a block must have left to live, for it to be handed out

_ticks: "Any" = time


class DmaStream:
    """A `board.Stream` of up to three pins.

    When the last block is full, a second DMA channel points the first back at the start. So
    sampling never waits for the processor, and however late that is, no other memory is written.
    """

    def __init__(
        self,
        adc_base: int,
        dreq: int,
        pins: "Sequence[int]",
        rate_hz: int,
        block_samples: int,
        ring: "array[int] | None" = None,  # room for more than two blocks
    ) -> None:
        self.overruns = self.behind_ms = 0
        self.running = self.deaf = False
        # This halts the core, where sleep_us would spin. A board may know a cheaper way to wait.
        self.idle = _ticks.sleep_ms
        self._control, self._fifo_control = adc_base, adc_base + 0x08
        self._fifo, self._divider = adc_base + 0x0C, adc_base + 0x10
        self._inputs = (pins[0] - _FIRST_ADC_PIN) << 12
        for pin in pins:
            machine.ADC(machine.Pin(pin))
            self._inputs |= 1 << (16 + pin - _FIRST_ADC_PIN)
        self._period = (_ADC_CLOCK_HZ // (rate_hz * len(pins)) - 1) << 8
        self._block_us = block_samples * 1_000_000 // rate_hz
        size = self._size = block_samples * len(pins)
        self._samples = ring or array("H", range(2 * size))
        whole = memoryview(self._samples)
        self._blocks: "Any" = [whole[at : at + size] for at in range(0, len(whole), size)]
        self._address = array("I", [uctypes.addressof(self._samples)])
        self._copier, self._rewinder = rp2.DMA(), rp2.DMA()
        self._rewind_at = self._copier.registers[_WRITE_ADDRESS_TRIGGER:]
        self._rewinding = self._rewinder.pack_ctrl(inc_read=False, inc_write=False)
        self._copying = self._copier.pack_ctrl(
            size=1, inc_read=False, treq_sel=dreq, chain_to=self._rewinder.channel
        )

    def start(self) -> None:
        self.close()
        memory = machine.mem32
        self._rewinder.config(
            read=self._address, write=self._rewind_at, count=1, ctrl=self._rewinding
        )
        self._copier.config(
            read=self._fifo,
            write=self._samples,
            count=len(self._samples),
            ctrl=self._copying,
            trigger=True,
        )
        memory[self._divider] = self._period
        memory[self._fifo_control] = _FIFO_TO_DMA
        memory[self._control] = self._inputs | _ENABLE
        memory[self._control] = self._inputs | _ENABLE | _START_MANY
        self._due_us = _ticks.ticks_add(_ticks.ticks_us(), self._block_us)
        self._next = 0
        self.running = True

    def next_block(self) -> "array[int]":
        # The ADC and the timer share a crystal, so the time says how many blocks were missed.
        late_us = _ticks.ticks_diff(_ticks.ticks_us(), self._due_us)
        blocks = len(self._blocks)
        missed = max(0, (late_us + _READING_US) // self._block_us + 2 - blocks)
        self.overruns += missed
        block = (self._next + missed) % blocks
        due_us = _ticks.ticks_add(self._due_us, missed * self._block_us)
        while (early_us := _ticks.ticks_diff(due_us, _ticks.ticks_us())) > 0:
            self.idle(early_us // 1000 + 2)  # it may end up to 1 ms early
        self.behind_ms = -early_us // 1000
        if -self._copier.count // self._size % blocks == block:  # the one being filled
            raise OSError("the ADC has stopped, or something else is using it")
        self._due_us = _ticks.ticks_add(due_us, self._block_us)
        self._next = block + 1
        return self._blocks[block]

    def close(self) -> None:
        """Stop, and leave the ADC as `machine.ADC` expects it."""
        memory = machine.mem32
        memory[self._control] = _ENABLE
        while not memory[self._control] & _READY:
            pass
        # A channel that is aborted while enabled may still start the one chained to it.
        self._copier.ctrl = self._rewinder.ctrl = 0
        self._copier.active(False)
        while not memory[self._fifo_control] & _FIFO_EMPTY:
            memory[self._fifo]
        memory[self._fifo_control] = memory[self._divider] = 0
        self.running = False
