"""The board's side of `wayside doctor --board`. It is run from the REPL, and never stored."""

import binascii
import gc
import json
import os
import sys
import time

import machine
from machine import ADC, Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_NOTES = "wayside_probe.json"
_ON_BATTERY_MS = 3000  # longer than a latch stays on by itself
_SWITCH_OFF_MS = 5000
_POOL = 16
_ticks: "Any" = time
_heap: "Any" = gc


def level(pin: int) -> int:
    """An ADC pin's mean, in 12-bit counts."""
    return _mean(ADC(Pin(pin)))


def _mean(adc: "Any") -> int:
    return int(sum(adc.read_u16() >> 4 for _ in range(32))) // 32


def pulled(pin: int, analog: bool) -> "list[int]":
    """What a pin reads when pulled down, and then up. One that nothing drives follows."""
    adc = ADC(Pin(pin)) if analog else None
    found = []
    for pull in (Pin.PULL_DOWN, Pin.PULL_UP):
        pad = Pin(pin, Pin.IN, pull)
        _ticks.sleep_ms(30)
        found.append(_mean(adc) if adc else pad.value())
    Pin(pin, Pin.IN, None)
    return found


def drive(pins: "list[int]", high: bool) -> "list[int]":
    """Returns what each pin then reads, which a short circuit changes."""
    pads = [Pin(pin, Pin.OUT, value=high) for pin in pins]
    _ticks.sleep_ms(1)
    return [pad.value() for pad in pads]


def watch(
    stream: "Any", rails: "list[int]", trigger_pin: int, pull: str, dark_blocks: int
) -> None:
    """Print blocks until interrupted, and power the `rails` after the first `dark_blocks`.

    A line has the time since then, the trigger's level and edges, and the samples.
    """
    edges = [0]
    trigger = None

    def count(_: "Any") -> None:
        edges[0] += 1

    if trigger_pin >= 0:
        trigger = Pin(trigger_pin, Pin.IN, getattr(Pin, pull, None))
        trigger.irq(count, Pin.IRQ_RISING | Pin.IRQ_FALLING)
    try:
        drive(rails, False)
        _ticks.sleep_ms(1000 if rails else 0)
        if stream:
            stream.start()
        served = 0
        while True:
            block = stream.next_block() if stream else _ticks.sleep_ms(128) or b""
            now = _ticks.ticks_ms()
            served += 1
            if served <= dark_blocks:
                powered = now
            if served == dark_blocks:
                drive(rails, True)
            seen, edges[0] = edges[0], 0
            print(_ticks.ticks_diff(now, powered), trigger() if trigger else 0, seen, end=" ")
            sys.stdout.buffer.write(binascii.b2a_base64(block))
    finally:
        if trigger:
            trigger.irq(None)
        if stream:
            stream.close()
        drive(rails, False)


def _installed() -> "Any":
    """Make the installed code importable. Returns the paths of the code, settings and model."""
    launcher = __import__("main")
    if launcher.INSTALLED[0] and launcher.MOUNT not in sys.path:
        launcher.mount_code(launcher.INSTALLED[0])
    return launcher.INSTALLED


def timings(listens: bool) -> "dict[str, Any]":
    """Cycles of the installed kernels. Beside a running node there may be no RAM for this."""
    _heap.threshold(4096)  # collecting often while loading keeps the free heap in one piece
    model_path = _installed()[2]
    from wayside_node.engine.selftest import choose_kernels
    from wayside_node.model import Model
    from wayside_node.service.engine_bench import Bench, sample_rows

    model = Model(open(model_path, "rb"), model_path)
    kernels, mhz = choose_kernels(model), machine.freq() // 1_000_000
    _heap.threshold(-1)
    rows = sample_rows(model, _POOL)
    found = Bench(model, kernels, _POOL, rows, _ticks.ticks_us, mhz).everything()
    del model, rows
    if listens:
        from wayside_node.service.audio_bench import audio_second

        second = audio_second()
        second()
        _heap.collect()
        started = _ticks.ticks_us()
        second()
        took_us = _ticks.ticks_diff(_ticks.ticks_us(), started)
        found["audio_second_cycles"] = took_us * mhz * 1000 // 1024
    return found


def read_sensor(sensor: str, rails: "list[int]", warm_up_ms: int) -> "Any":
    """What the installed wayside_user.py reads from a sensor, as text, or why it cannot."""
    _installed()
    try:
        user = __import__("wayside_user")
        drive(rails, True)
        _ticks.sleep_ms(warm_up_ms)
        values = user.read_sensor(sensor) or {}
        return {str(name): str(value) for name, value in values.items() if value is not None}
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    finally:
        drive(rails, False)


def i2c(sda: int, scl: int, address: int, register: int, data: "int | list[int]") -> "Any":
    """Read so many bytes, or write these. None if nothing answers."""
    try:
        if sys.platform == "rp2":
            bus = machine.I2C(sda >> 1 & 1, sda=Pin(sda), scl=Pin(scl), freq=100_000)
        else:
            bus = machine.SoftI2C(sda=Pin(sda), scl=Pin(scl), freq=100_000)
        if isinstance(data, int):
            return list(bus.readfrom_mem(address, register, data))
        bus.writeto_mem(address, register, bytes(data))
        return []
    except OSError:
        return None


def pause(duration_ms: int) -> None:
    _ticks.sleep_ms(duration_ms)


def _within(duration_ms: int, happened: "Any") -> bool:
    started = _ticks.ticks_ms()
    while _ticks.ticks_diff(_ticks.ticks_ms(), started) < duration_ms:
        if happened():
            return True
        _ticks.sleep_ms(20)
    return False


def _note(notes: "dict[str, Any]") -> None:
    with open(_NOTES, "w") as stream:
        json.dump(notes, stream)


def take_notes() -> "Any":
    """What `on_battery` found, if it lived to say."""
    try:
        with open(_NOTES) as stream:
            text = stream.read()
        os.remove(_NOTES)
        return json.loads(text)
    except (OSError, ValueError):
        return None


def on_battery(
    wait_ms: int, vbus_pin: int, supply_pin: int, holds: "list[int]", mutes: "list[int]"
) -> None:
    """If USB is pulled within `wait_ms`, measure the battery, try the latch, and restart."""
    vbus = Pin(vbus_pin, Pin.IN) if vbus_pin >= 0 else None
    usb_counts = level(supply_pin)

    def on_usb() -> bool:
        # With no pin for VBUS, the supply's fall to the battery's voltage has to tell.
        return bool(vbus()) if vbus else abs(level(supply_pin) - usb_counts) < 60

    drive(holds, True)
    if not _within(wait_ms, lambda: not on_usb()):
        return
    try:
        early = _within(_ON_BATTERY_MS, on_usb)
        notes = {"counts": level(supply_pin), "early": early, "stayed_on": False}
        _note(notes)
        if holds and not early:
            drive(mutes, True)  # the hand on the cable shakes the trigger
            drive(holds, False)
            notes["early"] = _within(_SWITCH_OFF_MS, on_usb)
            notes["stayed_on"] = not notes["early"]
            _note(notes)
    finally:
        machine.reset()
