"""An emulated Pico, wired as a node.toml says."""

import time
from typing import Any

from wayside.checkup.sampling import trigger_pin_of, wires_of
from wayside.settings import Installation
from wayside_node.settings import NO_PIN, parse_settings
from wayside_sim.runtimes import Latch, Microphones, Pico, Rtc

_ADC_PINS = (26, 27, 28)
USUAL_ADC_CHANNELS: tuple[int, ...] = (0, 2)  # of two analog microphones


def default_pico(**options: Any) -> Pico:
    """`Pico(**options)` with the parts of `wayside init`'s node, on their default pins."""
    return Pico(rtc=Rtc("ds3231", time.time()), microphones=Microphones(), **options)


def adc_channels(installation: Installation) -> tuple[int, ...]:
    """Those of its analog microphones."""
    audio = parse_settings(installation.settings).audio
    pins = () if audio.i2s else (audio.microphone_pin, audio.second_microphone_pin)
    return tuple(_ADC_PINS.index(pin) for pin in pins if pin in _ADC_PINS)


def wired_pico(installation: Installation, **options: Any) -> Pico:
    """`Pico(**options)`, with a new battery, a trigger at rest and a clock that is right.

    Each switched sensor settles within its stated warm-up.
    """
    node = parse_settings(installation.settings)
    trigger_pin = trigger_pin_of(node)
    parts: dict[str, Any] = {}
    if node.rtc:
        parts["rtc"] = Rtc(node.rtc, time.time(), pins=(node.sda_pin, node.scl_pin))
    if node.hold_pin != NO_PIN:
        trigger, mute = (None if pin == NO_PIN else pin for pin in (trigger_pin, node.mute_pin))
        parts["latch"] = Latch(node.hold_pin, trigger, node.trigger_high, mute_pin=mute)
    if node.audio.i2s:
        audio, power_pin = node.audio, node.rails.get("microphone")
        parts["microphones"] = Microphones(
            audio.sck_pin, audio.ws_pin, audio.microphone_pin, power_pin
        )
    pico = Pico(**parts | options)
    pico.set_battery_volts(installation.power.terminal_v(1) - node.supply_drop_mv / 1000)
    if trigger_pin != NO_PIN:
        pico.set_pin(trigger_pin, not node.trigger_high)
    for wire in wires_of(installation, node):
        if wire.rail_pin is not None and wire.pin in _ADC_PINS:
            channel = _ADC_PINS.index(wire.pin)
            pico.set_settling(channel, wire.rail_pin, wire.warm_up_ms / 4, wire.warm_up_ms / 10)
    return pico
