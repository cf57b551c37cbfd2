"""What the drivers of real-time clocks share. Any call of a chip may raise OSError.

Times are seconds after 1970, UTC. Both chips count from 2000 to 2099.
"""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_DAY_S = const(86_400)
_DAYS_TO_2000 = const(10_957)
_DAYS_TO_2100 = const(47_482)
_FOUR_YEARS_DAYS = const(1461)
# The days of a leap year that come before each month.
_BEFORE = (0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366)


def holds(utc_s: int) -> bool:
    """Whether a chip can count this time."""
    return _DAYS_TO_2000 <= utc_s // _DAY_S < _DAYS_TO_2100


def to_bcd(utc_s: int) -> "list[int]":
    """Second, minute, hour, day, weekday (0 is Sunday), month and year, as a chip holds them."""
    days, second = divmod(utc_s, _DAY_S)
    leaps, day = divmod(days - _DAYS_TO_2000, _FOUR_YEARS_DAYS)
    year = max(0, day - 1) // 365
    if year:
        day = (day - 1) % 365
        day += day >= 59  # to its place in a leap year
    month = 1
    while day >= _BEFORE[month]:
        month += 1
    clock = [second % 60, second // 60 % 60, second // 3600]
    date = [day - _BEFORE[month - 1] + 1, (days + 4) % 7, month, 4 * leaps + year]
    return [number + number // 10 * 6 for number in clock + date]


def from_bcd(bcd: "Sequence[int]") -> int:
    """The reverse of `to_bcd`, or 0 for what is no time."""
    second, minute, hour, day, _, month, year = [byte - (byte >> 4) * 6 for byte in bcd]
    if not (1 <= month <= 12 and 1 <= day <= 31 and hour < 24 and max(minute, second) < 60):
        return 0
    days = 365 * year + (year + 3) // 4 + _BEFORE[month - 1] + day - 1
    days -= month > 2 and year % 4 > 0
    utc_s = (days + _DAYS_TO_2000) * _DAY_S + hour * 3600 + minute * 60 + second
    return utc_s if holds(utc_s) else 0


def second_of_day(bcd: bytes) -> int:
    second, minute, hour = [byte - (byte >> 4) * 6 for byte in bcd[:3]]
    return hour * 3600 + minute * 60 + second


class Chip:
    """Its alarm pulls the INT pin low, until `cancel` or the next `wake_at`."""

    address = 0
    # Once set, the chip is this far into that second. So set it that late.
    ahead_ms = 0

    def __init__(self, i2c: "Any", crystal_ff: int = 7000) -> None:
        self._i2c, self._crystal_ff = i2c, crystal_ff

    def _read(self, register: int, count: int) -> bytes:
        return self._i2c.readfrom_mem(self.address, register, count)

    def _write(self, register: int, values: "Sequence[int]") -> None:
        self._i2c.writeto_mem(self.address, register, bytes(values))

    def read(self) -> int:
        """The time, or 0 if the chip has lost it."""
        raise NotImplementedError

    def set(self, utc_s: int) -> None:
        raise NotImplementedError

    def wake_at(self, utc_s: int) -> None:
        """Set the alarm, for less than 28 days ahead."""
        raise NotImplementedError

    def alarm_s(self) -> int:
        """The second of the day for which the alarm is set, or -1 if it is off."""
        raise NotImplementedError

    def alarmed(self) -> bool:
        raise NotImplementedError

    def cancel(self) -> None:
        raise NotImplementedError


def open_chip(name: str, i2c: "Any", crystal_ff: int = 7000) -> Chip:
    """`i2c` has `readfrom_mem` and `writeto_mem`, as `machine.I2C` does."""
    if name == "ds3231":
        from wayside_node.power.ds3231 import Ds3231

        return Ds3231(i2c)
    from wayside_node.power.pcf85063a import Pcf85063a

    return Pcf85063a(i2c, crystal_ff)
