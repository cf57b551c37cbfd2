"""Sends each vehicle through a serial radio such as an HC-12: TX on GP0, its power switch on GP2."""

import time

from machine import UART, Pin

WAKE_S = 0.04
AIR_S = 0.08
# An assumption to replace with your own: 100 mA at 3.3 V for as long as the radio is on.
PACKET_UJ = round(330_000 * (WAKE_S + AIR_S))

power = Pin(2, Pin.OUT, value=0)
radio = UART(0, 9600, tx=Pin(0), rx=Pin(1))


def on_result(vehicle: dict) -> int:
    """Returns the microjoules that the radio took. The node charges the time by itself."""
    if vehicle["result"] != "vehicle":
        return 0
    power.on()
    try:
        time.sleep(WAKE_S)
        radio.write("{number},{label},{confidence}\n".format(**vehicle))
        time.sleep(AIR_S)
    finally:
        power.off()
    return PACKET_UJ
