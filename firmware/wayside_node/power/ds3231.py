"""Maxim's DS3231. The registers follow its data sheet and Adafruit's RTClib."""

from wayside_node.compat import const
from wayside_node.power.chips import Chip, from_bcd, second_of_day, to_bcd

_ALARM = const(0x07)
_CONTROL = const(0x0E)
_STATUS = const(0x0F)
_INTCN = const(0x04)  # the pin tells of alarms, and is no square wave
_BBSQW = const(0x40)  # without it, says the DS3231M's data sheet, the pin floats on battery
_ALARM_1 = const(0x01)  # its enable bit in the control register, and its flag in the status
_STOPPED = const(0x80)


class Ds3231(Chip):
    address = 0x68

    def read(self) -> int:
        second, minute, hour, weekday, day, month, year = self._read(0, 7)
        if self._read(_STATUS, 1)[0] & _STOPPED:
            return 0
        # The 12-hour bit and the century's make it no time: `set` leaves neither.
        return from_bcd((second, minute, hour, day, weekday, month, year))

    def set(self, utc_s: int) -> None:
        second, minute, hour, day, weekday, month, year = to_bcd(utc_s)
        self._write(0, (second, minute, hour, weekday + 1, day, month, year))
        # The oscillator is to run on the battery too, and the 32 kHz output is not.
        self._write(_CONTROL, (_INTCN, 0))

    def wake_at(self, utc_s: int) -> None:
        self._write(_ALARM, to_bcd(utc_s)[:4])
        self._control(_INTCN | _BBSQW | _ALARM_1)

    def alarm_s(self) -> int:
        registers = self._read(_ALARM, _STATUS - _ALARM)
        return second_of_day(registers) if registers[-1] & _ALARM_1 else -1

    def alarmed(self) -> bool:
        return bool(self._read(_STATUS, 1)[0] & _ALARM_1)

    def cancel(self) -> None:
        self._control(_INTCN)

    def _control(self, control: int) -> None:
        """Also clears the alarms' flags, but not the one that says that the time was lost."""
        self._write(_STATUS, (self._read(_STATUS, 1)[0] & _STOPPED,))
        self._write(_CONTROL, (control,))
