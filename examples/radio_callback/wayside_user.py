"""Sends each vehicle through an SX1276 LoRa radio (an RFM95W, say) at 868.1 MHz and SF7.

SCK is on GP10, MOSI on GP11, MISO on GP12 and NSS on GP13. Keep to your region's band and duty
cycle.
"""

import time

from machine import SPI, Pin

FIFO, MODE, FREQUENCY, POWER, FIFO_POINTER, LENGTH = 0x00, 0x01, 0x06, 0x09, 0x0D, 0x22
SLEEP, STANDBY, TRANSMIT = 0x80, 0x81, 0x83
TRANSMIT_BASE = 0x80
PACKET_BYTES = 20
# Assumptions to replace with your own: 20 bytes take 57 ms, at 29 mA from 3.3 V.
AIR_S = 0.06
PACKET_UJ = 5500

bus = SPI(1, 1_000_000, sck=Pin(10), mosi=Pin(11), miso=Pin(12))
select = Pin(13, Pin.OUT, value=1)


def write(register: int, *values: int) -> None:
    select.off()
    bus.write(bytes([0x80 | register]) + bytes(values))
    select.on()


write(MODE, SLEEP)  # twice, since LoRa can be chosen only when the radio is already asleep
write(MODE, SLEEP)
write(FREQUENCY, 0xD9, 0x06, 0x66)
write(POWER, 0x8B)


def on_result(vehicle: dict) -> int:
    """Returns the microjoules that the radio took. The node charges its own time by itself."""
    if vehicle["result"] != "vehicle":
        return 0
    packet = "{number},{confidence},{label}".format(**vehicle).encode()[:PACKET_BYTES]
    try:
        write(MODE, STANDBY)
        write(FIFO_POINTER, TRANSMIT_BASE)
        write(FIFO, *packet)
        write(LENGTH, len(packet))
        write(MODE, TRANSMIT)
        time.sleep(AIR_S)
    finally:
        write(MODE, SLEEP)
    return PACKET_UJ
