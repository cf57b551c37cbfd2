"""The pins of a real-time clock and of a power latch."""

import sys

import machine

from wayside_node.boards.health import RUNNING, STOPPED
from wayside_node.errors import WaysideError
from wayside_node.power.chips import open_chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.boards.portable import PortableBoard
    from wayside_node.power.chips import Chip
    from wayside_node.settings import Settings


def open_rtc(settings: "Settings") -> "Chip":
    sda, scl = machine.Pin(settings.sda_pin), machine.Pin(settings.scl_pin)
    load_ff = settings.crystal_ff
    if sys.platform != "rp2":
        return open_chip(settings.rtc, machine.SoftI2C(sda=sda, scl=scl, freq=100_000), load_ff)
    # The RP2's pins serve its two buses in pairs, turn about.
    bus = settings.sda_pin >> 1 & 1
    return open_chip(settings.rtc, machine.I2C(bus, sda=sda, scl=scl, freq=100_000), load_ff)


class Latch:
    """The power stays on while the hold pin is high, and for a moment after."""

    def __init__(self, board: "PortableBoard", settings: "Settings") -> None:
        from wayside_node.boards import early

        self._health = board.health
        self.on_ms = board.ticks_ms  # they count from the reset
        self._hold = machine.Pin(settings.hold_pin, machine.Pin.OUT, value=1)
        self._mute = None
        self.was_triggered = int(settings.trigger_high) in early.trigger_levels
        if settings.mute_pin >= 0:
            self._mute = machine.Pin(settings.mute_pin, machine.Pin.OUT, value=0)

    def release(self, muted: bool) -> None:
        """If `muted`, only the clock's alarm, USB or a new battery will switch it on again."""
        self._health.note(STOPPED)  # the word may outlive a mere dip of the supply
        if self._mute:
            self._mute.value(muted)
        self._hold.value(0)

    def hold(self) -> None:
        self._hold.value(1)
        if self._mute:
            self._mute.value(0)
        self._health.note(RUNNING)


def fit(board: "PortableBoard", settings: "Settings") -> None:
    """Give the board its clock, its latch, and the stream that the launcher started."""
    try:
        board.rtc = open_rtc(settings)
        if settings.hold_pin >= 0:
            board.latch = Latch(board, settings)
    except ValueError as error:
        raise WaysideError(
            f"settings: this board refuses a pin of [rtc] or [latch] ({error}). "
            "Correct node.toml and flash again."
        )
    if settings.backlog_pins:
        from wayside_node.boards import early

        if begun := early.claim():
            board.adopt(*begun)
