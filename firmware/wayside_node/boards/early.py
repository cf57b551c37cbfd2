"""The first thing that a latched Pico runs: hold the power, read the trigger, and sample."""

import gc
import sys
from array import array

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_GAPS_BYTES = 32_000  # free, but among what is already loaded
trigger_levels: "list[int]" = []  # as the power came on
_begun: "list[Any]" = []


def _ring(samples: int) -> "array[int]":
    """At the top of the heap. Lower down, every later allocation would have to search past it."""
    gc.collect()
    zeros = bytes(2 * samples)
    below = bytearray(max(0, gc.mem_free() - 2 * samples - _GAPS_BYTES))  # type: ignore[attr-defined]
    try:
        ring = array("H", zeros)
    except MemoryError:  # the gaps are larger than that, so any place must do
        below = bytearray()
        ring = array("H", zeros)
    del zeros, below
    return ring


def start(
    hold_pin: int,
    trigger_pin: int,
    supply_pin: int,
    rails: "Sequence[int]",
    stream_of: "tuple[tuple[int, ...], int, int]",
    blocks: int,
) -> None:
    """`stream_of` is the pins, the rate and the block that the node's source will ask for."""
    for pin in [hold_pin] + list(rails):
        machine.Pin(pin, machine.Pin.OUT, value=1)
    if trigger_pin >= 0:  # now, since the vehicle may have gone by the end of the boot
        trigger_levels.append(machine.Pin(trigger_pin, machine.Pin.IN).value())
    if not blocks:
        return
    from wayside_node.boards.stream_dma import DmaStream

    # There is one converter, so this is the last chance to read the battery.
    supply = machine.ADC(machine.Pin(supply_pin))
    counts = sum([supply.read_u16() >> 4 for _ in range(8)]) // 8
    rp2350 = "RP2350" in getattr(sys.implementation, "_machine", "")
    base, dreq = (0x400A0000, 48) if rp2350 else (0x4004C000, 36)  # `rp2` is too slow to load
    stream = DmaStream(base, dreq, *stream_of, _ring(blocks * len(stream_of[0]) * stream_of[2]))
    stream.start()
    _begun.append((stream, stream_of, counts))


def claim() -> "Any":
    """Once: what `PortableBoard.adopt` takes, if a stream was started."""
    return _begun.pop() if _begun else None
