"""NXP's PCF85063A. The registers follow Linux's and Pimoroni's drivers."""

from wayside_node.compat import const
from wayside_node.power.chips import Chip, from_bcd, second_of_day, to_bcd

_CONTROL_2 = const(0x01)
_TIME = const(0x04)
_ALARM = const(0x0B)
_TIMER_MODE = const(0x11)
_NO_TIMER = const(0x18)
_RESET = const(0x58)
_CAP_SEL = const(0x01)
_UNFIT = const(0xA2)  # in test mode, stopped, or counting 12 hours
_STOP = const(0x20)
_AIE = const(0x80)
_AF = const(0x40)
_NO_CLKOUT = const(0x07)  # its stated current is with this output off
_STOPPED = const(0x80)
_ANY_WEEKDAY = const(0x80)


class Pcf85063a(Chip):
    address = 0x51
    ahead_ms = 492  # its first tick comes 0.508 s after it is started

    def read(self) -> int:
        registers = self._read(0, _ALARM)
        if registers[0] & _UNFIT or registers[_TIME] & _STOPPED:
            return 0
        return from_bcd(registers[_TIME:])

    def set(self, utc_s: int) -> None:
        if not self.read():
            self._write(0, (_RESET,))  # a supply that did not start from 0 V leaves any value
        self._write(_TIMER_MODE, (_NO_TIMER,))  # it would switch a latched board on
        crystal = _CAP_SEL if self._crystal_ff > 7000 else 0
        self._write(0, (crystal | _STOP, _NO_CLKOUT))
        self._write(_TIME, to_bcd(utc_s))
        self._write(0, (crystal,))

    def wake_at(self, utc_s: int) -> None:
        self._write(_ALARM, to_bcd(utc_s)[:4] + [_ANY_WEEKDAY])
        self._write(_CONTROL_2, (_AIE | _NO_CLKOUT,))

    def alarm_s(self) -> int:
        enabled = self._read(_CONTROL_2, 1)[0] & _AIE
        return second_of_day(self._read(_ALARM, 3)) if enabled else -1

    def alarmed(self) -> bool:
        return bool(self._read(_CONTROL_2, 1)[0] & _AF)

    def cancel(self) -> None:
        self._write(_CONTROL_2, (_NO_CLKOUT,))
