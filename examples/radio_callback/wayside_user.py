"""Sends each quarter of an hour through an SX1276 LoRa radio (an RFM95W, say) at 868.1 MHz, SF7.

The receiver writes each packet on a line, in hexadecimal, for `wayside collect FILE -o LOG.csv`.
SCK is on GP18, MOSI on GP19, MISO on GP20 and NSS on GP21. Keep to your region's band and duty
cycle.
"""

import time

from machine import SPI, Pin

FIFO, MODE, FREQUENCY, POWER, FIFO_POINTER, LENGTH = 0x00, 0x01, 0x06, 0x09, 0x0D, 0x22
SLEEP, STANDBY, TRANSMIT = 0x80, 0x81, 0x83
TRANSMIT_BASE = 0x80
# Assumptions to replace with your own: the time on the air, at 29 mA from 3.3 V.
PREAMBLE_US, BYTE_US = 32_000, 1470
TRANSMIT_MW = 96

bus = SPI(0, 1_000_000, sck=Pin(18), mosi=Pin(19), miso=Pin(20))
select = Pin(21, Pin.OUT, value=1)


def write(register: int, *values: int) -> None:
    select.off()
    bus.write(bytes([0x80 | register]) + bytes(values))
    select.on()


write(MODE, SLEEP)  # twice, since LoRa can be chosen only when the radio is already asleep
write(MODE, SLEEP)
write(FREQUENCY, 0xD9, 0x06, 0x66)
write(POWER, 0x8B)


def on_quarter(message: bytes) -> int:
    """Returns the microjoules that the radio took. The node charges its own time by itself."""
    air_us = PREAMBLE_US + BYTE_US * len(message)
    try:
        write(MODE, STANDBY)
        write(FIFO_POINTER, TRANSMIT_BASE)
        for at in range(0, len(message), 16):  # the emulated Pico hangs in longer writes
            write(FIFO, *message[at : at + 16])
        write(LENGTH, len(message))
        write(MODE, TRANSMIT)
        time.sleep(air_us / 1_000_000)
    finally:
        write(MODE, SLEEP)
    return air_us * TRANSMIT_MW // 1000
