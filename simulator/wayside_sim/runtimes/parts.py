"""What can be wired to an emulated Pico, and what its bench reports."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wayside_node.errors import WaysideError

RTC_CHIPS = ("ds3231", "pcf85063a")


@dataclass(frozen=True)
class Latch:
    """A switch between the battery and the board. USB powers the board whatever it does.

    It is on while `hold_pin` is driven high or the clock's interrupt is raised. It stays on for
    `stretch_ms` after the hold pin falls, the trigger becomes active, or the battery is fitted.
    If `mute_pin` is high as the hold pin falls, the trigger is ignored until that next rises.
    """

    hold_pin: int
    trigger_pin: int | None = None
    trigger_high: bool = True
    stretch_ms: float = 1000
    mute_pin: int | None = None
    level: bool = False  # the trigger also holds it on for as long as it is active


@dataclass(frozen=True)
class Rtc:
    """A real-time clock with a cell of its own. With no `utc_s` it has never been set."""

    chip: str
    utc_s: float | None = None
    ppm: float = 0  # how fast its crystal is
    pins: tuple[int, ...] = ()  # SDA and SCL; with none, it is on both buses

    def __post_init__(self) -> None:
        if self.chip not in RTC_CHIPS:
            raise WaysideError(
                f"There is no clock {self.chip!r}. Choose {' or '.join(RTC_CHIPS)}."
            )


@dataclass(frozen=True)
class Microphones:
    """Two I2S microphones on one bus. With no `power_pin` they are on the 3.3 V rail.

    `halves` is each one's L/R pin, or None for one that is missing. `stuck` shorts the data line
    to that level. `bitwise` runs the PIO's program against them, which is many times slower.
    """

    sck_pin: int = 10
    ws_pin: int = 11
    sd_pin: int = 12
    power_pin: int | None = None
    start_clocks: int = 2**18  # for which they give nothing, as an INMP441 does
    halves: tuple[int | None, int | None] = (0, 1)
    stuck: bool | None = None
    bitwise: bool = False


class SleepState(NamedTuple):
    """What was left on in a light sleep. Each costs a real board current."""

    usb_clock: bool
    adc: bool
    high_pins: tuple[int, ...]


@dataclass(frozen=True)
class PicoStatus:
    """Totals since the emulator started, which run on through resets, and the state now."""

    time_ms: float
    awake_ms: float  # powered and not in lightsleep
    cycles: int  # executed, so waiting adds none
    resets: int  # by the watchdog or `machine.reset`
    flash_writes: int  # erases and programs
    powered: bool
    off_ms: float = 0
    awake_ms_by_hz: dict[int, float] = field(default_factory=dict, hash=False)
    # Time asleep with "usb_clock" or "adc" on, or with a pin such as "GP25" high.
    sleep_ms_with: dict[str, float] = field(default_factory=dict, hash=False)
    sleep: SleepState | None = None  # of the latest sleep
    clock_hz: int = 0
    uart_baud: tuple[int, ...] = ()  # as sent, which a change of clock can spoil; 0 if unused
    i2s_frames: float = 0  # that the microphones were clocked for
    fastest_sck_hz: float = 0


class PinChange(NamedTuple):
    time_ms: float
    pin: int
    high: bool


class PowerChange(NamedTuple):
    """On by "usb", "battery", "trigger" or "alarm"; off as "released", "battery" or "cut"."""

    time_ms: float
    on: bool
    cause: str
