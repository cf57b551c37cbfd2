"""The Raspberry Pi Pico W and Pico 2 W."""

from machine import Pin, mem32

from wayside_node.board import SECRETS_FILE, UNKNOWN_MV
from wayside_node.boards.rp2 import VSYS_PIN, Pico2, Rp2Board
from wayside_node.compat import const
from wayside_node.settings import NO_PIN, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.uplink.radio import Radio

_RADIO_POWER_PIN = const(23)
_RADIO_SELECT_PIN = const(25)


class PicoW(Rp2Board):
    """Its LED and its VBUS sense belong to the radio chip, and using either powers that up."""

    kind = "pico_w"
    _led_pin = NO_PIN
    _frame_register = 0x50110048  # USB SOF_RD: a host advances it every millisecond

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        self._frame = mem32[self._frame_register]
        self._hosted = False

    def _senses_usb(self) -> bool:
        frame = mem32[self._frame_register]
        if frame == self._frame and self._hosted:
            self.wait(2)
            frame = mem32[self._frame_register]
        self._hosted = frame != self._frame
        self._frame = frame
        return self._hosted

    def _read_supply_mv(self) -> int:
        if self._supply_pin != VSYS_PIN:
            return super()._read_supply_mv()
        # The pin is also the radio's clock: leave it be while the user's code has the radio on.
        if Pin(_RADIO_POWER_PIN).value():
            return UNKNOWN_MV
        select = Pin(_RADIO_SELECT_PIN, Pin.OUT, value=1)
        try:
            self.wait(1)
            return super()._read_supply_mv()
        finally:
            select.value(0)

    def open_radio(self, deadline_ms: int) -> "Radio":
        from wayside_node.boards.wifi import Wifi

        return Wifi(self.feed, deadline_ms)

    def secrets(self) -> bytes:
        with open("/" + SECRETS_FILE, "rb") as file:
            return file.read()


class Pico2W(PicoW):
    """The same radio, on the same pins, with the RP2350's addresses and its erratum."""

    kind = "pico2_w"
    _watchdog_base, _adc_base, _adc_dreq = Pico2._watchdog_base, Pico2._adc_base, Pico2._adc_dreq
    _trigger_pull = Pico2._trigger_pull
