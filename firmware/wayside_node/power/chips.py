"""Drivers for Maxim's DS3231 and NXP's PCF85063A. Any call may raise OSError.

The registers follow the DS3231's data sheet and Adafruit's RTClib, and Linux's and Pimoroni's
drivers for the PCF85063A. Times are seconds after 1970, UTC. Both chips count from 2000 to 2099.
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

_DS_ALARM = const(0x07)
_DS_CONTROL = const(0x0E)
_DS_STATUS = const(0x0F)
_DS_INTCN = const(0x04)  # the pin tells of alarms, and is no square wave
_DS_BBSQW = const(0x40)  # without it, says the DS3231M's data sheet, the pin floats on battery
_DS_ALARM_1 = const(0x01)  # its enable bit in the control register, and its flag in the status
_DS_STOPPED = const(0x80)

_PCF_CONTROL_2 = const(0x01)
_PCF_TIME = const(0x04)
_PCF_ALARM = const(0x0B)
_PCF_RESET = const(0x58)
_PCF_CAP_SEL = const(0x01)
_PCF_UNFIT = const(0xA2)  # in test mode, stopped, or counting 12 hours
_PCF_STOP = const(0x20)
_PCF_AIE = const(0x80)
_PCF_AF = const(0x40)
_PCF_NO_CLKOUT = const(0x07)  # its stated current is with this output off
_PCF_STOPPED = const(0x80)
_PCF_ANY_WEEKDAY = const(0x80)


def holds(utc_s: int) -> bool:
    """Whether a chip can count this time."""
    return _DAYS_TO_2000 <= utc_s // _DAY_S < _DAYS_TO_2100


def _bcd(utc_s: int) -> "list[int]":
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


def _utc_s(bcd: "Sequence[int]") -> int:
    """The reverse of `_bcd`, or 0 for what is no time."""
    second, minute, hour, day, _, month, year = [byte - (byte >> 4) * 6 for byte in bcd]
    if not (1 <= month <= 12 and 1 <= day <= 31 and hour < 24 and max(minute, second) < 60):
        return 0
    days = 365 * year + (year + 3) // 4 + _BEFORE[month - 1] + day - 1
    days -= month > 2 and year % 4 > 0
    utc_s = (days + _DAYS_TO_2000) * _DAY_S + hour * 3600 + minute * 60 + second
    return utc_s if holds(utc_s) else 0


def _second_of_day(bcd: bytes) -> int:
    second, minute, hour = [byte - (byte >> 4) * 6 for byte in bcd[:3]]
    return hour * 3600 + minute * 60 + second


class Chip:
    """Its alarm pulls the INT pin low, until `cancel` or the next `wake_at`."""

    address = 0
    # Once set, the chip is this far into that second. So set it that late.
    ahead_ms = 0

    def __init__(self, i2c: "Any") -> None:
        self._i2c = i2c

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


class Ds3231(Chip):
    address = 0x68

    def read(self) -> int:
        second, minute, hour, weekday, day, month, year = self._read(0, 7)
        if self._read(_DS_STATUS, 1)[0] & _DS_STOPPED:
            return 0
        # The 12-hour bit and the century's make it no time: `set` leaves neither.
        return _utc_s((second, minute, hour, day, weekday, month, year))

    def set(self, utc_s: int) -> None:
        second, minute, hour, day, weekday, month, year = _bcd(utc_s)
        self._write(0, (second, minute, hour, weekday + 1, day, month, year))
        # The oscillator is to run on the battery too, and the 32 kHz output is not.
        self._write(_DS_CONTROL, (_DS_INTCN, 0))

    def wake_at(self, utc_s: int) -> None:
        self._write(_DS_ALARM, _bcd(utc_s)[:4])
        self._control(_DS_INTCN | _DS_BBSQW | _DS_ALARM_1)

    def alarm_s(self) -> int:
        registers = self._read(_DS_ALARM, _DS_STATUS - _DS_ALARM)
        return _second_of_day(registers) if registers[-1] & _DS_ALARM_1 else -1

    def alarmed(self) -> bool:
        return bool(self._read(_DS_STATUS, 1)[0] & _DS_ALARM_1)

    def cancel(self) -> None:
        self._control(_DS_INTCN)

    def _control(self, control: int) -> None:
        """Also clears the alarms' flags, but not the one that says that the time was lost."""
        self._write(_DS_STATUS, (self._read(_DS_STATUS, 1)[0] & _DS_STOPPED,))
        self._write(_DS_CONTROL, (control,))


class Pcf85063a(Chip):
    address = 0x51
    ahead_ms = 492  # its first tick comes 0.508 s after it is started

    def read(self) -> int:
        registers = self._read(0, _PCF_ALARM)
        if registers[0] & _PCF_UNFIT or registers[_PCF_TIME] & _PCF_STOPPED:
            return 0
        return _utc_s(registers[_PCF_TIME:])

    def set(self, utc_s: int) -> None:
        if not self.read():
            self._write(0, (_PCF_RESET,))  # a supply that did not start from 0 V leaves any value
        crystal = self._read(0, 1)[0] & _PCF_CAP_SEL
        self._write(0, (crystal | _PCF_STOP, _PCF_NO_CLKOUT))
        self._write(_PCF_TIME, _bcd(utc_s))
        self._write(0, (crystal,))

    def wake_at(self, utc_s: int) -> None:
        self._write(_PCF_ALARM, _bcd(utc_s)[:4] + [_PCF_ANY_WEEKDAY])
        self._write(_PCF_CONTROL_2, (_PCF_AIE | _PCF_NO_CLKOUT,))

    def alarm_s(self) -> int:
        enabled = self._read(_PCF_CONTROL_2, 1)[0] & _PCF_AIE
        return _second_of_day(self._read(_PCF_ALARM, 3)) if enabled else -1

    def alarmed(self) -> bool:
        return bool(self._read(_PCF_CONTROL_2, 1)[0] & _PCF_AF)

    def cancel(self) -> None:
        self._write(_PCF_CONTROL_2, (_PCF_NO_CLKOUT,))


def open_chip(name: str, i2c: "Any") -> Chip:
    """`i2c` has `readfrom_mem` and `writeto_mem`, as `machine.I2C` does."""
    return Ds3231(i2c) if name == "ds3231" else Pcf85063a(i2c)
