"""The Raspberry Pi Pico and Pico 2. Addresses are from the pico-sdk's register maps."""

import sys
import time

from machine import Pin, freq, lightsleep, mem32

from wayside_node.boards.health import Unplugged
from wayside_node.boards.portable import PortableBoard
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from wayside_node.settings import Settings

_SCRATCH0 = const(0x0C)
_CLEAR_ALIAS = const(0x3000)
# The RP2040's WAKE_EN0 and WAKE_EN1, through the aliases that clear bits and that set them.
_GATE0, _GATE1, _UNGATE0, _UNGATE1 = 0x4000B0A0, 0x4000B0A4, 0x4000A0A0, 0x4000A0A4
# The clocks of SPI, PWM, PIO, JTAG and I2C, and in the next register those of the UARTs.
_UNUSED_CLOCKS = (0x0F0232C0, 0x3C0)
_UNUSED_BESIDE_I2S = (0x0F0222C0, 0x3C0)  # which needs PIO0
_WORTH_SLOWING_MS = const(8)
VSYS_PIN = const(29)
_VBUS_PIN = const(24)


class Rp2Board(PortableBoard):
    """What they and the Pico W share. The addresses are the RP2040's."""

    _pins_wake = True
    _supply_pin = VSYS_PIN
    _watchdog_base = 0x40058000
    _adc_base = 0x4004C000
    _adc_dreq = 36
    _gates = False
    _i2s: "Any" = None  # the stream, if it is of I2S microphones

    def _load_word(self) -> int:
        self._scratch = self._watchdog_base + _SCRATCH0
        return int(mem32[self._scratch] & 0x3FFFFFFF)

    def _store_word(self, word: int) -> None:
        mem32[self._scratch] = word

    def carry_time(self, utc_s: int, ms: int) -> None:
        mem32[self._scratch + 4], mem32[self._scratch + 8] = utc_s, ms

    def carried_time(self) -> "tuple[int, int]":
        if self.health.cause != "unplugged":
            return 0, 0
        # The reset started the ticks again from 0.
        return mem32[self._scratch + 4] & 0xFFFFFFFF, mem32[self._scratch + 8] + self.ticks_ms()

    def _light_sleep(self, duration_ms: int) -> None:
        # TinyUSB never notices an unplug, so MicroPython would keep the USB clocks running.
        if self._was_on_usb:
            raise Unplugged
        # The converter draws 150 uA for as long as it is enabled.
        adc_control = mem32[self._adc_base]
        mem32[self._adc_base] = 0
        try:
            lightsleep(duration_ms)
        finally:
            mem32[self._adc_base] = adc_control

    def stop_watchdog(self) -> bool:
        # MicroPython has no call for it, but the chip has an enable bit.
        mem32[self._watchdog_base + _CLEAR_ALIAS] = 1 << 30
        self._watchdog = None
        return True

    def _on_edge(self, pin: "Any", handler: "Any", edge: int) -> None:
        pin.irq(handler, edge, hard=True)

    def power(self, sensor: str, on: bool) -> None:
        """Their clock is what wakes I2S microphones. It must not run while they have no power."""
        if self._i2s and not on:
            self._i2s.clock(False)
        super().power(sensor, on)
        if self._i2s and on:
            self._i2s.clock(True)

    def rails_off(self) -> None:
        if self._i2s:
            self._i2s.clock(False)
        super().rails_off()

    def _run_at(self, clock_hz: int) -> None:
        if self._i2s:
            self._i2s.tune(max(clock_hz, freq()))  # so that SCK is never too fast
        freq(clock_hz)
        if self._i2s:
            self._i2s.tune(clock_hz)

    def _make_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> "Any":
        audio = self._settings.audio
        if audio.i2s:
            from wayside_node.boards.i2s_viper import I2sStream

            wiring = (audio.sck_pin, audio.ws_pin, audio.microphone_pin)
            self._i2s = I2sStream(wiring, rate_hz, block_samples, self._warn)
            return self._i2s
        from wayside_node.boards.stream_dma import DmaStream

        return DmaStream(self._adc_base, self._adc_dreq, pins, rate_hz, block_samples)

    def open_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> "Any":
        stream = super().open_stream(pins, rate_hz, block_samples)
        if 0 < self._settings.slow_hz < self.clock_hz:
            stream.idle = self._idle_slowly
        return stream

    def _idle_slowly(self, duration_ms: int) -> None:
        """Wait for a block at the low clock, which does not change the rate of sampling.

        The work on a block stays at the full clock, so that none of it outlasts the next block.
        """
        if self.on_usb() or duration_ms < _WORTH_SLOWING_MS:
            time.sleep_ms(duration_ms)  # type: ignore[attr-defined]
            return
        gated = self._gates and "wayside_user" not in sys.modules  # which may use any of them
        try:
            if gated:
                mem32[_GATE0], mem32[_GATE1] = _UNUSED_BESIDE_I2S if self._i2s else _UNUSED_CLOCKS
            self._slow_down(True)
            time.sleep_ms(duration_ms)  # type: ignore[attr-defined]
        finally:
            self._slow_down(False)
            if gated:
                mem32[_UNGATE0], mem32[_UNGATE1] = _UNUSED_CLOCKS

    def _slow_down(self, slow: bool) -> None:
        if self._i2s:
            self._i2s.slow_down(slow)
        else:
            freq(self._settings.slow_hz if slow else self.clock_hz)

    def listened_to(self) -> bool:
        return self.on_usb()


class Pico(Rp2Board):
    kind = "pico"
    maintenance_ms = 0
    _led_pin = 25
    _gates = True

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        self._vbus = Pin(_VBUS_PIN, Pin.IN)
        # A handler is what lets the pin end a sleep, in time for the host to find the board.
        self._vbus.irq(_ignore, Pin.IRQ_RISING)
        self.on_usb()  # the cable may be pulled while the node loads

    def _senses_usb(self) -> bool:
        return self._vbus.value() == 1

    def listened_to(self) -> bool:
        return self._on_usb  # as of this step, or of the last sleep


class Pico2(Pico):
    kind = "pico2"
    _watchdog_base = 0x400D8000
    _adc_base = 0x400A0000
    _adc_dreq = 48
    _gates = False

    def _trigger_pull(self) -> "Any":
        # Erratum E9: the internal pull-down cannot bring a pin down from high.
        return None if self._settings.trigger_high else Pin.PULL_UP


def _ignore(pin: "Any") -> None:
    pass
