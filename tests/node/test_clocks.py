"""The clocks' drivers, against the calendar and the bytes of the chips' register maps."""

from calendar import timegm
from datetime import UTC, datetime

import pytest

from wayside_node.power.chips import holds, open_chip

# Thursday 29 February 2024, 23:59:58.
LEAP_NIGHT = timegm((2024, 2, 29, 23, 59, 58))


class Registers:
    def __init__(self, address, content=""):
        self.address, self.writes = address, []
        self.bytes = bytearray.fromhex(content).ljust(32, b"\0")

    def readfrom_mem(self, address, register, count):
        assert address == self.address
        return bytes(self.bytes[register : register + count])

    def writeto_mem(self, address, register, data):
        assert address == self.address
        self.bytes[register : register + len(data)] = data
        self.writes.append((register, data.hex(" ")))


def test_a_ds3231_is_written_as_its_register_map_says():
    bus = Registers(0x68, "00" * 14 + "1c 8b")  # as it powers up, with both alarms' flags up
    chip = open_chip("ds3231", bus)
    assert (chip.read(), chip.alarm_s()) == (0, -1)
    chip.wake_at(LEAP_NIGHT + 5)
    assert bus.bytes[7:11].hex(" ") == "03 00 00 01"  # no mask bit, and by the date
    assert bus.bytes[14:16].hex(" ") == "45 80"  # an alarm does not make the time good
    assert (chip.alarm_s(), chip.alarmed()) == (3, False)
    chip.set(LEAP_NIGHT)
    assert bus.bytes[:7].hex(" ") == "58 59 23 05 29 02 24"
    assert chip.read() == LEAP_NIGHT
    bus.bytes[2] = 0x71  # 11 PM, as another program may have left it
    assert chip.read() == 0


def test_a_pcf85063a_is_written_as_its_register_map_says():
    bus = Registers(0x51, "00 00 00 00 80 00 00 01 06 01 00")
    chip = open_chip("pcf85063a", bus)
    assert chip.read() == 0
    chip.set(LEAP_NIGHT)
    assert bus.writes == [
        (0, "58"), (17, "18"), (0, "20 07"), (4, "58 59 23 29 04 02 24"), (0, "00")
    ]  # fmt: skip
    chip.wake_at(LEAP_NIGHT + 5)
    assert bus.writes[5:] == [(11, "03 00 00 01 80"), (1, "87")]
    assert (chip.read(), chip.alarm_s(), chip.alarmed()) == (LEAP_NIGHT, 3, False)
    open_chip("pcf85063a", bus, 12_500).set(LEAP_NIGHT)
    assert (bus.bytes[0], chip.alarm_s()) == (0x01, -1)
    bus.bytes[0] = 0x20  # stopped
    assert chip.read() == 0


def test_every_tenth_day_of_the_century_is_the_calendars():
    bus = Registers(0x51)
    chip = open_chip("pcf85063a", bus)
    first_s, end_s = timegm((2000, 1, 1, 0, 0, 0)), timegm((2100, 1, 1, 0, 0, 0))
    for utc_s in [*range(first_s, end_s, 10 * 86_400 - 7), end_s - 1]:
        chip.set(utc_s)
        assert bus.bytes[4:11].hex() == f"{datetime.fromtimestamp(utc_s, UTC):%S%M%H%d0%w%m%y}"
        assert chip.read() == utc_s
    assert [holds(first_s - 1), holds(first_s), holds(end_s)] == [False, True, False]


@pytest.mark.parametrize(("name", "address"), [("ds3231", 0x68), ("pcf85063a", 0x51)])
@pytest.mark.parametrize("noise", ["00", "ff", "7f"])
def test_noise_is_no_time(name, address, noise):
    assert open_chip(name, Registers(address, noise * 16)).read() == 0
