# mypy: ignore-errors
"""Two I2S microphones on an RP2: PIO clocks them, and DMA fills a ring while the processor idles.

The first has its L/R pin low, and answers while WS is low. The second has it high.
This file imports nothing of ours, so that `wayside record` can send it to a blank board.
"""

import sys
import time
from array import array

import machine
import micropython
import rp2
import uctypes
from machine import Pin
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The last state machine of PIO0. Users' programs take the first, and a Pico W's radio takes PIO1.
_MACHINE = const(3)
_FIFO, _PIO_DIVIDER = 0x5020002C, 0x50200110
_FIFO_DREQ = const(7)
_WRITE_ADDRESS_TRIGGER = const(11)  # among a DMA channel's registers
_CYCLES_A_FRAME = const(128)  # two for each of the 64 clocks
_SLOWEST_HZ = const(12_000_000)  # the crystal's, which the timer counts
_BLOCKS = const(3)  # so that a write to the flash loses nothing
_READING_US = const(10_000)  # what a block must have left to live, for it to be handed out
_FAULTY_BLOCKS = const(8)  # in a row, before a fault is believed

# Each fault of the wiring: its name, and what to say of it.
FAULTS = {
    "no first": "the first microphone does not answer: check its wires, and that L/R is on GND",
    "no second": "the second microphone does not answer: check its wires, and that L/R is on VDD",
    "both first": "both microphones answer as the first: move the second one's L/R to VDD",
    "both second": "both microphones answer as the second: move the first one's L/R to GND",
    "no answer": "neither microphone answers: check VDD, GND, SCK, WS and SD",
    "stuck low": "the microphones' SD line is stuck low: look for a short to GND",
    "stuck high": "the microphones' SD line is stuck high: look for a short to VDD",
}


@rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW, set_init=rp2.PIO.OUT_LOW, fifo_join=rp2.PIO.JOIN_RX)
def _frame():
    """Side-set is SCK. WS changes as it falls, and the top bit is read at the second rise."""
    for ws in (0, 1):
        set(pins, ws).side(0)
        set(x, 15).side(1)
        set(y, 13).side(0)
        label(("keep", ws))
        in_(pins, 1).side(1)
        jmp(x_dec, ("keep", ws)).side(0)
        # It never blocks, so that the microphones keep their clock while nothing reads them.
        (push(noblock) if ws else nop()).side(1)
        label(("skip", ws))
        nop().side(0)
        jmp(y_dec, ("skip", ws)).side(1)


@micropython.viper
def _to_counts(block: ptr32, frames: int, seen: ptr16):
    """Turn frames into pairs of 12-bit counts, in place, and note what shows a wiring fault.

    A count is 1,024 steps of the 24 bits. So the rails are at 111 dB SPL, over a lorry's peaks at
    3 m, and rounding adds about as much noise as the microphone has. Rounding down keeps the
    sign of sound that is fainter than a count.
    """
    at = int(block)  # MicroPython 1.26 and 1.27 miscompile an index that is a variable
    end = at + 4 * frames
    changes = 0
    odd = 0
    while at < end:
        frame = ptr32(at)[0]
        changes |= frame ^ (frame << 1)
        odd += frame & 0x10001
        first = (frame >> 18) + 2048
        if first >> 12:
            first = 0 if first < 0 else 4095
        second = ((frame << 16) >> 18) + 2048
        if second >> 12:
            second = 0 if second < 0 else 4095
        ptr32(at)[0] = first | second << 16
        at += 4
    seen[0] = changes >> 17 & 0x7FFF  # for each: whether a word had both ones and zeros
    seen[1] = changes >> 1 & 0x7FFF
    seen[2] = odd >> 16  # and how many words were odd
    seen[3] = odd


@micropython.viper
def _store_both(pairs: ptr32):
    """Write two registers, given as address and value, within a few cycles of each other."""
    register = ptr32(pairs[2])
    value = pairs[3]
    ptr32(pairs[0])[0] = pairs[1]
    register[0] = value


class I2sStream:
    """A `board.Stream`. The microphones must have had `clock(True)` for their warm-up.

    `fault` is a key of FAULTS, or empty. `deaf` says that it leaves neither microphone.
    """

    def __init__(
        self,
        pins: "tuple[int, int, int]",
        rate_hz: int,
        block_samples: int,
        warn: "Callable[[str, str], None]",
    ) -> None:
        sck_pin, ws_pin, sd_pin = pins
        self.overruns = self.behind_ms = 0
        self.running = self.deaf = False
        self.fault = self._suspected = ""
        self.idle = time.sleep_ms  # a board may know a cheaper way to wait
        self._warn = warn
        self._streak = 0
        self._seen = array("H", range(4))
        self._rate_hz, self._size = rate_hz, block_samples
        self._frame_us = 1_000_000 // rate_hz
        self._samples = array("H", range(2 * block_samples * _BLOCKS))
        whole, size = memoryview(self._samples), 2 * block_samples
        self._blocks = [whole[at : at + size] for at in range(0, len(whole), size)]
        self._data = Pin(sd_pin, Pin.IN, Pin.PULL_DOWN)
        self._machine = rp2.StateMachine(
            _MACHINE, _frame, sideset_base=Pin(sck_pin), set_base=Pin(ws_pin), in_base=self._data
        )
        self._rest = rp2.asm_pio_encode("set(pins, 0).side(0)", 1)
        self.tune(machine.freq())
        # When the last block is full, a second channel points the first back at the start.
        self._address = array("I", [uctypes.addressof(self._samples)])
        self._copier, self._rewinder = rp2.DMA(), rp2.DMA()
        self._rewind_at = self._copier.registers[_WRITE_ADDRESS_TRIGGER:]
        self._rewinding = self._rewinder.pack_ctrl(inc_read=False, inc_write=False)
        self._copying = self._copier.pack_ctrl(
            inc_read=False, treq_sel=_FIFO_DREQ, chain_to=self._rewinder.channel
        )

    def tune(self, system_hz: int) -> None:
        """Set the PIO's divider, which is in 256ths, for that system clock."""
        self._system_hz = system_hz
        divider = system_hz // (self._rate_hz * _CYCLES_A_FRAME // 256)
        machine.mem32[_PIO_DIVIDER] = divider << 8
        slowest = range(max(1, system_hz // _SLOWEST_HZ), 0, -1)
        by = next(by for by in slowest if divider % by == 0)
        rp2350 = "RP2350" in sys.implementation._machine
        system_divider, whole = (0x40010040, 1 << 16) if rp2350 else (0x40008040, 1 << 8)
        # In these orders SCK is slow between the two writes, and never too fast.
        self._slowing = array("I", (system_divider, by * whole, _PIO_DIVIDER, divider // by << 8))
        self._hastening = array("I", (_PIO_DIVIDER, divider << 8, system_divider, whole))

    def slow_down(self, slow: bool) -> None:
        """Divide the system clock as far as keeps the rate exact, or restore it.

        `machine.freq` would not do: it runs on two other clocks while it restarts the PLL.
        """
        _store_both(self._slowing if slow else self._hastening)

    def clock(self, on: bool) -> None:
        """Wake the microphones, or put them in standby with SCK and WS low."""
        if on and not self._machine.active():
            self.tune(machine.freq())
            self._machine.restart()
        self._machine.active(on)
        if not on:
            self._machine.exec(self._rest)

    def start(self) -> None:
        self.close()
        self._rewinder.config(
            read=self._address, write=self._rewind_at, count=1, ctrl=self._rewinding
        )
        self._copier.config(
            read=_FIFO, write=self._samples, count=_BLOCKS * self._size, ctrl=self._copying
        )
        for _ in range(self._machine.rx_fifo()):  # the first frames of the warm-up
            self._machine.get(None, 16)
        self._copier.active(True)
        self._ended_us = time.ticks_us()  # of the last block
        self._next = self._streak = 0
        self.running = True

    def next_block(self) -> "array[int]":
        if machine.freq() != self._system_hz:  # the user's code has changed it
            self.tune(machine.freq())
        # The DMA says where in the ring it is, and only the time says how often it went round.
        since_us = time.ticks_diff(time.ticks_us(), self._ended_us)
        missed = max(0, (since_us + _READING_US) // (self._size * self._frame_us) + 1 - _BLOCKS)
        self.overruns += missed
        block = (self._next + missed) % _BLOCKS
        behind_us = self._await(block) * self._frame_us
        self.behind_ms = behind_us // 1000
        self._ended_us = time.ticks_add(time.ticks_us(), -behind_us)
        self._next = block + 1
        _to_counts(self._blocks[block], self._size, self._seen)
        self._check_wiring()
        return self._blocks[block]

    def _await(self, block: int) -> int:
        """Idle until that block is full. Returns how many frames have come since."""
        ring = _BLOCKS * self._size
        for _ in range(4):
            since = (-self._copier.count - (block + 1) * self._size) % ring
            if since < ring - self._size:
                return since
            self.idle((ring - since) * self._frame_us // 1000 + 2)  # it may end 1 ms early
        raise OSError("the microphones' clock has stopped, or something else is using their PIO")

    def _check_wiring(self) -> None:
        suspected = self._suspect()
        if suspected != self._suspected:
            self._suspected, self._streak = suspected, 0
        if self._streak < _FAULTY_BLOCKS:
            self._streak += 1
            if self._streak == _FAULTY_BLOCKS:
                self.deaf = suspected == "no answer"
                self.fault = self._try_line() if self.deaf else suspected
                if self.fault:
                    self._warn("dead_sensor", FAULTS[self.fault])

    def _suspect(self) -> str:
        """A microphone's own noise gives it words of mixed bits, and makes half of them odd.

        When two drive the line at once, one level wins, so a quarter or three quarters are odd.
        """
        seen = self._seen
        if seen[0] and seen[1]:
            return ""
        if not (seen[0] or seen[1]):
            return "no answer"
        odd = seen[2] if seen[0] else seen[3]
        if abs(2 * odd - self._size) > self._size // 4:
            return "both first" if seen[0] else "both second"
        return "no second" if seen[0] else "no first"

    def _try_line(self) -> str:
        """Drive the silent line each way for a moment: only a short circuit does not follow."""
        self._data.init(Pin.OUT, value=1)
        rose = self._data.value()
        self._data.value(0)
        fell = not self._data.value()
        self._data.init(Pin.IN, Pin.PULL_DOWN)
        return "no answer" if rose and fell else "stuck high" if rose else "stuck low"

    def close(self) -> None:
        """Stop copying. The microphones stay awake."""
        # A channel that is aborted while enabled may still start the one chained to it.
        self._copier.ctrl = self._rewinder.ctrl = 0
        self._copier.active(False)
        self.running = False
