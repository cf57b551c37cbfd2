"""Any MicroPython board, through nothing but the common `machine` API."""

import gc
import sys
import time

import machine
from machine import ADC, Pin

from wayside_node.board import SLEEP_SLICE_MS, UNKNOWN_MV, Board
from wayside_node.boards import health
from wayside_node.boards.serial import Serial
from wayside_node.compat import const, ticks_since
from wayside_node.errors import WaysideError
from wayside_node.settings import NO_PIN
from wayside_node.store.storage import Storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from wayside_node.model import Model
    from wayside_node.settings import Settings

DATA_FOLDER = "/wayside_data"
WATCHDOG_MS = const(8000)
_IDLE_MS = const(10)
# After a byte at the console the board stays awake: sleep may lose the next, or end native USB.
_ATTENDED_MS = const(60_000)
# No board runs below this, so a lower reading says that the pin is not the battery's.
_LEAST_MV = const(1500)
_SUPPLY_SAMPLES = const(8)


class PortableBoard(Board):
    kind = "portable"
    # How long to stay awake after boot, for tools to break in where USB cannot be sensed.
    maintenance_ms = 3000
    # Whether an edge on any pin ends a light sleep. If not, sleeps are kept short.
    _pins_wake = False
    _led_pin = NO_PIN
    _supply_pin = NO_PIN

    def __init__(self, settings: "Settings") -> None:
        """This much cannot fail, so that safe mode always has a console."""
        self.unique_id = machine.unique_id().hex()
        self.storage = Storage(DATA_FOLDER)
        self.health = health.Health(self._load_word(), self._store_word)
        self.ticks_ms = time.ticks_ms  # type: ignore[attr-defined,method-assign]
        self.ticks_us = time.ticks_us  # type: ignore[attr-defined,method-assign]
        self._settings = settings
        self._serial = Serial()
        self.write = self._serial.write  # type: ignore[method-assign]
        # A board finds these here three times as fast as in the base class.
        self.on_result, self.sleep_slice_ms = None, SLEEP_SLICE_MS
        self._watchdog: Any = None
        self._trigger: Any = None
        self._inputs: Any = None
        self._stream: Any = None
        self._led: Any = None
        self._rails: dict[str, Any] = {}
        self._latched = self._armed = False
        self._handler = self._latch  # bound once, since each binding takes room in the heap
        self._loud = settings.trigger_high
        self._edge = 0  # which one wakes the board, if any does
        # Where USB cannot be sensed, whoever started the board may be about to type.
        by_hand = self.kind == "portable" and not self.health.failed_in
        self._typed_at = self.ticks_ms() if by_hand else -1
        self._attended = True
        self._on_usb = self._was_on_usb = False
        self._own_hz = machine.freq() if sys.platform == "rp2" else 0
        self.clock_hz = self._battery_hz = self._own_hz
        self._supply_mv = UNKNOWN_MV
        if settings.supply_pin != NO_PIN:
            self._supply_pin = settings.supply_pin
        if settings.led_pin != NO_PIN:
            self._led_pin = settings.led_pin
        if settings.wake == "pin" and not self._pins_wake:
            self.sleep_slice_ms = min(settings.poll_ms, SLEEP_SLICE_MS)

    def attach(self, model: "Model", warn: "Callable[[str, str], None]") -> None:
        from wayside_node.boards.hooks import Hooks

        settings, self._warn = self._settings, warn
        hooks = Hooks(self.health, warn)
        if hooks.has("on_result"):
            self.on_result = self._call_back
            self.callback_blocks = True
        if hooks.has("on_quarter"):
            self.on_quarter = lambda data: hooks.call(health.CALLING_BACK, "on_quarter", data)
        self._detects = settings.wake == "poll" and hooks.has("detect")
        if self.on_result or self._detects:
            self._hooks = hooks
        try:
            self._claim_pins()
            if b"FRNT" not in model.sections:
                from wayside_node.boards.inputs import Inputs

                self._inputs = Inputs(model, settings.inputs, hooks, warn)
        except WaysideError:
            raise
        except (ValueError, OSError) as error:
            raise WaysideError(
                f"settings: this board refuses a pin or the clock speed ({error}). "
                "Correct node.toml and flash again."
            )
        if settings.wake == "poll" and not (self._detects or self._trigger):
            raise WaysideError(
                "settings: polling needs a trigger_pin, or a detect function in wayside_user.py."
            )

    def detach(self) -> None:
        """Let go of a model whose node could not be made, so that its RAM is free."""
        self._inputs = None
        if self.sampling_early:
            self.rails_off()
            self._stream = None

    def _claim_pins(self) -> None:
        settings = self._settings
        for sensor, pin in settings.rails.items():
            self._rails[sensor] = Pin(pin, Pin.OUT, value=self.sampling_early)
        if settings.trigger_pin != NO_PIN and settings.wake in ("pin", "poll"):
            pull = self._trigger_pull() if settings.trigger_pull else None
            self._trigger = Pin(settings.trigger_pin, Pin.IN, pull)
            if settings.wake == "pin":
                self._edge = Pin.IRQ_RISING if self._loud else Pin.IRQ_FALLING
            self._arm(True)
        if self._led_pin != NO_PIN:
            Pin(self._led_pin)
        if not self.sampling_early:
            self._read_supply_mv()
        if settings.clock_hz:
            self._own_hz = machine.freq()
            machine.freq(settings.clock_hz)  # now, so that a speed that it lacks is refused
            self._battery_hz = settings.clock_hz
            self.set_clock()

    def _call_back(self, result: "dict[str, Any]") -> "Any":
        return self._hooks.call(health.CALLING_BACK, "on_result", result)

    # Time

    def sleep(self, duration_ms: int, wake: bool) -> None:
        self.feed()
        if self._trigger and not wake and self._trigger.value() == self._loud:
            self._latched = True
        # Once it is known that the trigger is not quiet, its chatter need not wake the board.
        if self._armed != (wake or not self._latched):
            self._arm(not self._armed)
        if duration_ms > SLEEP_SLICE_MS:
            duration_ms = SLEEP_SLICE_MS
        if self.stays_awake():
            self._idle(duration_ms, wake)
        elif not (wake and self._latched):
            self._light_sleep(duration_ms)
            self.set_clock()
        self.feed()

    def _light_sleep(self, duration_ms: int) -> None:
        if not self._serial.wait_for_input(0):
            machine.lightsleep(duration_ms)

    def set_clock(self) -> None:
        """Run at the speed of the settings, but no slower than the board's own while attended.

        USB fails below 48 MHz. An RP2 needs this after every sleep, even at its own speed, since
        waking leaves a UART or an SPI bus on another clock than it was set up for.
        """
        too_slow = self._attended and self._battery_hz < self._own_hz
        self.clock_hz = self._own_hz if too_slow else self._battery_hz
        if self.clock_hz:
            self._run_at(self.clock_hz)

    def _run_at(self, clock_hz: int) -> None:
        machine.freq(clock_hz)

    def stays_awake(self) -> bool:
        self.on_usb()
        return self._attended or not self._settings.light_sleep

    def _idle(self, duration_ms: int, wake: bool) -> None:
        start = self.ticks_ms()
        while not (wake and self._latched):
            left_ms = duration_ms - ticks_since(self.ticks_ms(), start)
            if left_ms <= 0 or self._serial.wait_for_input(min(left_ms, _IDLE_MS)):
                return
            if not self.stays_awake():
                return

    def wait(self, duration_ms: int) -> None:
        while duration_ms > 0:
            self.feed()
            time.sleep_ms(min(duration_ms, SLEEP_SLICE_MS))  # type: ignore[attr-defined]
            duration_ms -= SLEEP_SLICE_MS
        self.feed()

    # Health

    def start_watchdog(self) -> None:
        if self._settings.watchdog and hasattr(machine, "WDT"):
            self._watchdog = machine.WDT(timeout=WATCHDOG_MS)

    def feed(self) -> None:
        if self._watchdog:
            self._watchdog.feed()

    def stop_watchdog(self) -> bool:
        """False if it cannot be stopped, so that only a reset is rid of it."""
        return not self._watchdog

    def restart(self) -> None:
        machine.reset()

    def _load_word(self) -> int:
        try:
            return int.from_bytes(machine.RTC().memory()[:4], "little") & 0x3FFFFFFF
        except (AttributeError, OSError):
            return 0

    def _store_word(self, word: int) -> None:
        try:
            machine.RTC().memory(word.to_bytes(4, "little"))
        except (AttributeError, OSError):
            pass

    def carry_time(self, utc_s: int, ms: int) -> None:
        """Keep the time through the reset that follows `health.Unplugged`."""

    def carried_time(self) -> "tuple[int, int]":
        """That second, or 0, and how many milliseconds have passed since it."""
        return 0, 0

    def reset_cause(self) -> str:
        return self.health.cause

    def free_heap(self) -> int:
        gc.collect()
        return int(gc.mem_free())  # type: ignore[attr-defined]

    # Sensors

    def _trigger_pull(self) -> "Any":
        return getattr(Pin, "PULL_DOWN" if self._settings.trigger_high else "PULL_UP", None)

    def _arm(self, armed: bool) -> None:
        if self._edge:
            self._armed = armed
            self._on_edge(self._trigger, self._handler if armed else None, self._edge)

    def _on_edge(self, pin: "Any", handler: "Any", edge: int) -> None:
        pin.irq(handler, edge)

    def _latch(self, pin: "Any") -> None:
        self._latched = True

    def triggered(self) -> bool:
        if self._detects:
            return bool(self._hooks.call(health.DETECTING, "detect"))
        if self._latched:
            self._latched = False
            return True
        return self._trigger is not None and self._trigger.value() == self._loud

    def power(self, sensor: str, on: bool) -> None:
        if sensor in self._rails:
            self._rails[sensor].value(on)
        if self._inputs:
            self._inputs.values.pop(sensor, None)

    def rails_off(self) -> None:
        for rail in self._rails.values():
            rail.value(0)
        if self._inputs:
            self._inputs.values.clear()
        if self._stream:
            self._stream.close()
        self.sampling_early = False

    def read(self, sensor: str, attribute: int) -> int:
        return self._inputs.read(sensor, attribute)

    def reserve_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> None:
        wanted = (tuple(pins), rate_hz, block_samples)
        if self._stream and wanted != self._stream_of:
            self._stream.close()
            self._stream = None
            self.sampling_early = False
        if not self._stream:
            self._stream = self._make_stream(*wanted)
            self._stream_of: Any = wanted

    def open_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> "Any":
        self.reserve_stream(pins, rate_hz, block_samples)
        if not self.sampling_early:
            self._stream.start()
        self.sampling_early = False
        return self._stream

    def adopt(self, stream: "Any", stream_of: "Any", supply_counts: int) -> None:
        """Take over a running stream, and the reading of the supply from just before it."""
        self._stream, self._stream_of, self.sampling_early = stream, stream_of, True
        self._supply_mv = self._supply_mv_at(supply_counts)

    def _make_stream(self, pins: "Sequence[int]", rate_hz: int, block_samples: int) -> "Any":
        if self._settings.audio.i2s:
            raise WaysideError("settings: I2S microphones need a Pico. Correct node.toml.")
        from wayside_node.boards.stream_polled import PolledStream

        return PolledStream(pins, rate_hz, block_samples)

    # Supply

    def on_usb(self) -> bool:
        """The node asks at every step, so this is also where the clock follows the cable."""
        if self._typed_at >= 0 and ticks_since(self.ticks_ms(), self._typed_at) > _ATTENDED_MS:
            self._typed_at = -1
        self._on_usb = on_usb = self._senses_usb()
        if on_usb:
            self._was_on_usb = True
        if (on_usb or self._typed_at >= 0) != self._attended:
            self._attended = not self._attended
            if self._battery_hz != self._own_hz:
                self.set_clock()
        return on_usb

    def _senses_usb(self) -> bool:
        return False

    def supply_mv(self) -> int:
        if self.on_usb():
            return UNKNOWN_MV
        # There is one converter. A stream that has it ends soon, unless it never does.
        if self._settings.audio.i2s or not (self._stream and self._stream.running):
            self._supply_mv = self._read_supply_mv()
        elif self._settings.wake == "always":
            self._stream.close()
            self._supply_mv = self._read_supply_mv()
            self._stream.start()
        return self._supply_mv

    def _read_supply_mv(self) -> int:
        if self._supply_pin == NO_PIN:
            return UNKNOWN_MV
        adc = ADC(Pin(self._supply_pin))
        counts = sum([adc.read_u16() >> 4 for _ in range(_SUPPLY_SAMPLES)]) // _SUPPLY_SAMPLES
        return self._supply_mv_at(counts)

    def _supply_mv_at(self, counts: int) -> int:
        measured_mv = counts * self._settings.supply_full_scale_mv // 4095
        if measured_mv < _LEAST_MV or counts >= 4090:
            return UNKNOWN_MV
        return int(measured_mv + self._settings.supply_drop_mv)

    # Telling the world

    def listened_to(self) -> bool:
        return True

    def read_byte(self) -> int:
        byte = self._serial.read_byte()
        if byte >= 0 and not self.on_usb():
            self._typed_at = self.ticks_ms()
        return byte

    def led(self, on: bool) -> None:
        if self._led_pin != NO_PIN:
            self._led = self._led or Pin(self._led_pin, Pin.OUT)
            self._led.value(on)
