"""A QMC5883L magnetometer on I2C0 (SDA on GP4, SCL on GP5), as the sensor "magnetometer".

It gives the attributes `swing_x`, `swing_y` and `swing_z`: how far each axis of the field moved
while the vehicle passed, in the part's own counts.
"""

import struct
import time

from machine import I2C, Pin

ADDRESS = 0x0D
DATA, CONTROL, SET_RESET = 0x00, 0x09, 0x0B
CONTINUOUS_100_HZ, STANDBY = 0x09, 0x00
SAMPLES = 50

bus = I2C(0, sda=Pin(4), scl=Pin(5))


def read_sensor(sensor: str) -> "dict[str, int]":
    """Called once a vehicle, when the sensor is powered and warm. What is left out is missing."""
    if sensor != "magnetometer":
        return {}
    bus.writeto_mem(ADDRESS, SET_RESET, b"\x01")
    bus.writeto_mem(ADDRESS, CONTROL, bytes([CONTINUOUS_100_HZ]))
    axes: dict[str, list[int]] = {"swing_x": [], "swing_y": [], "swing_z": []}
    for _ in range(SAMPLES):
        time.sleep(0.01)
        x, y, z = struct.unpack("<3h", bus.readfrom_mem(ADDRESS, DATA, 6))
        axes["swing_x"].append(x)
        axes["swing_y"].append(y)
        axes["swing_z"].append(z)
    bus.writeto_mem(ADDRESS, CONTROL, bytes([STANDBY]))
    return {name: max(values) - min(values) for name, values in axes.items()}
