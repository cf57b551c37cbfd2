"""The pins of a real-time clock and of a power latch."""

import sys

import machine

from wayside_node.rtc.chips import open_chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.rtc.chips import Chip
    from wayside_node.settings import Settings


def open_rtc(settings: "Settings") -> "Chip":
    sda, scl = machine.Pin(settings.sda_pin), machine.Pin(settings.scl_pin)
    if sys.platform != "rp2":
        return open_chip(settings.rtc, machine.SoftI2C(sda=sda, scl=scl, freq=100_000))
    # The RP2's pins serve its two buses in pairs, turn about.
    bus = settings.sda_pin >> 1 & 1
    return open_chip(settings.rtc, machine.I2C(bus, sda=sda, scl=scl, freq=100_000))
