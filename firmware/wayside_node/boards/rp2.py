"""The Raspberry Pi Pico, Pico W and Pico 2. Addresses are from the pico-sdk's register maps."""

import sys

from machine import Pin, mem32

from wayside_node.board import UNKNOWN_MV
from wayside_node.boards.portable import PortableBoard
from wayside_node.compat import const
from wayside_node.settings import NO_PIN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from wayside_node.settings import Settings

_SCRATCH0 = const(0x0C)
_CLEAR_ALIAS = const(0x3000)
_VSYS_PIN = const(29)
_VBUS_PIN = const(24)
_RADIO_POWER_PIN = const(23)
_RADIO_SELECT_PIN = const(25)


class Rp2Board(PortableBoard):
    """What the three share. The addresses are the RP2040's."""

    _pins_wake = True
    _supply_pin = _VSYS_PIN
    _watchdog_base = 0x40058000
    _adc_base = 0x4004C000
    _adc_dreq = 36

    def _load_word(self) -> int:
        self._scratch = self._watchdog_base + _SCRATCH0
        return int(mem32[self._scratch] & 0x3FFFFFFF)

    def _store_word(self, word: int) -> None:
        mem32[self._scratch] = word

    def stop_watchdog(self) -> bool:
        # MicroPython has no call for it, but the chip has an enable bit.
        mem32[self._watchdog_base + _CLEAR_ALIAS] = 1 << 30
        self._watchdog = None
        return True

    def _on_edge(self, pin: "Any", handler: "Any", edge: int) -> None:
        pin.irq(handler, edge, hard=True)

    def _make_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> "Any":
        from wayside_node.boards.stream_dma import DmaStream

        return DmaStream(self._adc_base, self._adc_dreq, pins, rate_hz, block_samples)

    def listened_to(self) -> bool:
        return self.on_usb()


class Pico(Rp2Board):
    kind = "pico"
    maintenance_ms = 0
    _led_pin = 25

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        self._vbus = Pin(_VBUS_PIN, Pin.IN)
        # A handler is what lets the pin end a sleep, in time for the host to find the board.
        self._vbus.irq(_ignore, Pin.IRQ_RISING)

    def on_usb(self) -> bool:
        return bool(self._vbus.value())


class Pico2(Pico):
    kind = "pico2"
    _watchdog_base = 0x400D8000
    _adc_base = 0x400A0000
    _adc_dreq = 48

    def _trigger_pull(self) -> "Any":
        # Erratum E9: the internal pull-down cannot bring a pin down from high.
        return None if self._settings.trigger_high else Pin.PULL_UP


class PicoW(Rp2Board):
    """Its LED and its VBUS sense belong to the radio chip, and using either powers that up."""

    kind = "pico_w"
    _led_pin = NO_PIN
    _frame_register = 0x50110048  # USB SOF_RD: a host advances it every millisecond

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        self._frame = mem32[self._frame_register]
        self._hosted = False

    def on_usb(self) -> bool:
        frame = mem32[self._frame_register]
        if frame == self._frame and self._hosted:
            self.wait(2)
            frame = mem32[self._frame_register]
        self._hosted = frame != self._frame
        self._frame = frame
        return self._hosted

    def _read_supply_mv(self) -> int:
        if self._supply_pin != _VSYS_PIN:
            return super()._read_supply_mv()
        # The pin is also the radio's clock: leave it be while the user's code has the radio on.
        if Pin(_RADIO_POWER_PIN).value():
            return UNKNOWN_MV
        select = Pin(_RADIO_SELECT_PIN, Pin.OUT, value=1)
        try:
            self.wait(1)
            return super()._read_supply_mv()
        finally:
            select.value(0)


def _ignore(pin: "Any") -> None:
    pass


def adapter() -> "Any":
    """The adapter for the board that this is running on."""
    machine_name = getattr(sys.implementation, "_machine", "")
    wireless = " W " in machine_name
    if "RP2350" in machine_name:
        return PortableBoard if wireless else Pico2
    return PicoW if wireless else Pico
