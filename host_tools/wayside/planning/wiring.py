"""An emulated Pico, wired as a node.toml says."""

import time
from typing import Any

from wayside.checkup.sampling import trigger_pin_of, wires_of
from wayside.settings import Installation
from wayside_node.settings import NO_PIN, parse_settings
from wayside_sim.runtimes import Latch, Pico, Rtc

_ADC_PINS = (26, 27, 28)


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
    pico = Pico(**parts | options)
    pico.set_battery_volts(installation.power.terminal_v(1) - node.supply_drop_mv / 1000)
    if trigger_pin != NO_PIN:
        pico.set_pin(trigger_pin, not node.trigger_high)
    for wire in wires_of(installation, node):
        if wire.rail_pin is not None and wire.pin in _ADC_PINS:
            channel = _ADC_PINS.index(wire.pin)
            pico.set_settling(channel, wire.rail_pin, wire.warm_up_ms / 4, wire.warm_up_ms / 10)
    return pico
