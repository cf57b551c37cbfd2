"""Every key of node.toml, with its type and range. docs/settings.md says what they mean.

A key that defaults to None takes its value from a profile, the model or the firmware. One of type
`OnBoard` has the range that the firmware gives to the setting of that name.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from wayside.errors import suggest
from wayside.settings.broker import SECRETS_FILE, broker_at
from wayside.settings.profiles import catalogue
from wayside_node.energy.effort import STOP_RULES
from wayside_node.energy.meter import CYCLES as NODE_CYCLES
from wayside_node.engine.prices import CYCLES as ENGINE_CYCLES
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.settings import (
    MAX_NAME_LENGTH,
    RTC_CHIPS,
    WAKE_MODES,
    Options,
    Settings,
)
from wayside_node.settings_check import COUNT, OPERATION_CYCLES, PIN, RANGES
from wayside_sim.world.traffic import RHYTHMS

VERSION = 1
MAX_DAYS = 3650
WIFI_BOARDS = ("pico_w", "pico2_w")
MAX_BACKLOG_MS = 5000
MAX_VEHICLES_PER_DAY = 50_000
I2S_PINS = {"sck_pin": 10, "ws_pin": 11, "sd_pin": 12}


def _chosen(value: str, choices: Iterable[str]) -> str:
    """The choice that `value` spells, in any letter case or width, with either kind of dash."""
    spelled = {choice.replace("_", "-"): choice for choice in choices}
    plain = unicodedata.normalize("NFKC", value).strip().casefold().replace("_", "-")
    if plain in spelled:
        return spelled[plain]
    longer = [choice for key, choice in spelled.items() if plain and key.startswith(plain)]
    cure = f"Choose from: {', '.join(longer)}." if longer[1:] else suggest(plain, spelled.values())
    raise ValueError(f"is {value!r}, which is not a choice. {cure}")


def _choice(choices: Callable[[], Iterable[str]]) -> AfterValidator:
    return AfterValidator(lambda value: _chosen(value, choices()))


def _within(least: float, most: float) -> Any:
    return Field(ge=least, le=most)


def _span(least: float, most: float) -> AfterValidator:
    def check(value: list[float]) -> list[float]:
        if len(value) != 2 or not least <= value[0] <= value[1] <= most:
            raise ValueError(f"must be a number from {least} to {most}, or a range [low, high].")
        return value

    return AfterValidator(check)


def _two_lanes(value: list[float]) -> list[float]:
    most = RANGES["right_lane_mm"][1] // 1000
    if len(value) != 2 or not all(1 <= lane_m <= most for lane_m in value):
        raise ValueError(
            f"must be two distances from 1 to {most} m: to the lane going right, and then to the "
            "lane going left, as in [4, 7.5]."
        )
    return value


def _crystal(value: float) -> float:
    if value not in (7, 12.5):
        raise ValueError("must be 7 or 12.5: the load that the PCF85063A's crystal is made for.")
    return value


def _as_on_board(value: int, field: ValidationInfo) -> int:
    least, most = RANGES.get(str(field.field_name), COUNT)
    if value < least:
        raise PydanticKnownError("greater_than_equal", {"ge": least})
    if value > most:
        raise PydanticKnownError("less_than_equal", {"le": most})
    return value


Pin = Annotated[int, _within(*PIN)]
OnBoard = Annotated[int, AfterValidator(_as_on_board)]
Hour = Annotated[float, _within(0, 24)]
Milliwatts = Annotated[float, _within(0, 1000)]
Words = Annotated[str, Field(max_length=100)]
Share = Annotated[float, _within(0, 1)]
Weight = Annotated[float, _within(0, 1e9)]
Operation = Annotated[str, _choice(lambda: ENGINE_CYCLES | NODE_CYCLES)]
StopRule = Annotated[str, _choice(lambda: STOP_RULES)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    @field_validator(
        "model",
        "user_files",
        "costs",
        "file",
        "data",
        "replay",
        "secrets",
        "ca_file",
        check_fields=False,
    )
    @classmethod
    def _file_names(cls, value: Any) -> Any:
        if any("\0" in str(name) for name in (value if isinstance(value, list) else [value])):
            raise ValueError(f"is {value!r}, which cannot be a file's name. Correct it.")
        return value

    def given(self, *keys: str) -> dict[str, Any]:
        """Those of `keys`, or of all keys, that have a value."""
        return self.model_dump(include=set(keys) or None, exclude_none=True)


class Mission(Section):
    days: Annotated[float, _within(0.001, MAX_DAYS)] = 30
    temperature_c: Annotated[float, _within(-20, 60)] = 20
    start_hour: Annotated[int, _within(0, 23)] = 9


class Battery(Section):
    cell: Annotated[str, _choice(lambda: catalogue("cell"))] = "alkaline-aa"
    series: Annotated[int, _within(1, 16)] = 2
    parallel: Annotated[int, _within(1, 64)] = 1
    isolation: Annotated[str, _choice(lambda: catalogue("isolation"))] = "p-fet"
    drop_v: Annotated[float, _within(0, 1)] | None = None
    capacity_mah: Annotated[float, _within(10, 200_000)] | None = None
    volts: list[Annotated[float, _within(0.1, 15)]] | None = None
    fresh_ohm: Annotated[float, _within(0, 100)] | None = None
    spent_ohm: Annotated[float, _within(0, 100)] | None = None
    cold_capacity: list[Annotated[float, _within(0.01, 1)]] | None = None
    cold_resistance: Annotated[float, _within(1, 100)] | None = None
    self_discharge_per_year: Share | None = None
    gauge: bool | None = None
    spread_percent: Annotated[float, _within(0, 30)] | None = None
    coldest_charge_c: Annotated[float, _within(-20, 20)] | None = None

    @field_validator("volts")
    @classmethod
    def _falling(cls, volts: list[float]) -> list[float]:
        if not (len(volts) == 7 or len(volts) > 10) or volts != sorted(volts, reverse=True):
            raise ValueError(
                "must list a cell's volts at 100, 90, 70, 50, 30, 10 and 0% charge, or at 11 or "
                "more even steps."
            )
        return volts

    @field_validator("cold_capacity")
    @classmethod
    def _pair(cls, shares: list[float]) -> list[float]:
        if len(shares) != 2:
            raise ValueError("must give the share of the capacity at 0 and at -20 C.")
        return shares


class Solar(Section):
    peak_mw: Annotated[float, _within(0, 20_000)] = 0
    sunrise_hour: Hour = 7
    sunset_hour: Hour = 17
    winter_sun_hours: Annotated[float, _within(0.05, 12)] = 1.0
    file: str | None = None


class Board(Section):
    profile: Annotated[str, _choice(lambda: catalogue("board"))] = Settings.board
    clock_hz: Annotated[int, _within(10_000_000, 1_000_000_000)] | None = None
    slow_down: bool = True
    watchdog: bool | None = None
    light_sleep: bool | None = None
    led_s: OnBoard | None = None
    led_pin: Pin | None = None
    supply_pin: Pin | None = None
    supply_full_scale_mv: OnBoard | None = None
    sleep_mw: Annotated[float, _within(0.001, 1000)] | None = None
    awake_mw: Annotated[float, _within(1, 900)] | None = None
    idle_mw: Annotated[float, _within(1, 900)] | None = None
    minimum_v: Annotated[float, _within(0.5, 50)] | None = None
    maximum_v: Annotated[float, _within(0.5, 60)] | None = None
    regulator_efficiency: Annotated[float, _within(0.1, 1)] | None = None
    flash_write_ms: Annotated[int, _within(0, 1000)] | None = None
    cycles: dict[Operation, Annotated[int, _within(*OPERATION_CYCLES)]] = {}


class Wake(Section):
    mode: Annotated[str, _choice(lambda: WAKE_MODES)] = Settings.wake
    circuit: Annotated[str, _choice(lambda: catalogue("wake"))] | None = None
    standby_mw: Milliwatts | None = None
    trigger_pin: Pin | None = None
    trigger_high: bool | None = None
    trigger_pull: bool | None = None
    poll_ms: OnBoard | None = None
    quiet_ms: OnBoard | None = None
    holdoff_ms: OnBoard | None = None
    stuck_ms: OnBoard | None = None


class Rtc(Section):
    chip: Annotated[str, _choice(lambda: RTC_CHIPS)] | None = None
    sda_pin: Pin = Settings.sda_pin
    scl_pin: Pin = Settings.scl_pin
    crystal_pf: Annotated[float, AfterValidator(_crystal)] = 7


class Latch(Section):
    enabled: bool = False
    hold_pin: Pin = 2
    mute_pin: Pin | None = None
    frozen: bool = False
    check_s: OnBoard = Settings.check_s
    backlog_ms: Annotated[int, _within(0, MAX_BACKLOG_MS)] | None = None
    boot_ms: Annotated[int, _within(200, 20_000)] | None = None
    off_mw: Annotated[float, _within(0, 100)] | None = None
    waste_mw: Annotated[float, _within(0.01, 1000)] | None = None


class Sensor(Section):
    part: Annotated[str, _choice(lambda: catalogue("sensor"))] | None = None
    power_pin: Pin | None = None
    on_mw: Annotated[float, _within(0, 500)] | None = None
    standby_mw: Annotated[float, _within(0, 500)] | None = None
    warm_up_ms: Annotated[int, _within(0, 60_000)] | None = None


class Input(Section):
    pin: Pin
    gain: float | None = None
    offset: float | None = None


class Audio(Section):
    microphone_pin: Pin | None = None
    geophone_pin: Pin | None = None
    second_microphone_pin: Pin | None = None
    sck_pin: Pin | None = None
    ws_pin: Pin | None = None
    sd_pin: Pin | None = None
    spacing_m: Annotated[float, _within(*(mm / 1000 for mm in RANGES["spacing_mm"]))] | None = None
    channel_offset_us: OnBoard | None = None
    lanes_m: Annotated[list[float], AfterValidator(_two_lanes)] | None = None

    def on_board(self, i2s: bool) -> dict[str, Any]:
        """The keys that have a value, by the firmware's names and in its units."""
        stated = self.given()
        if i2s:
            stated = I2S_PINS | stated
            stated["microphone_pin"] = stated["second_microphone_pin"] = stated.pop("sd_pin")
        if "spacing_m" in stated:
            stated["spacing_mm"] = round(1000 * stated.pop("spacing_m"))
        for side, lane_m in zip(("right", "left"), stated.pop("lanes_m", ()), strict=False):
            stated[f"{side}_lane_mm"] = round(1000 * lane_m)
        return stated


class Convoy(Section):
    scheduler: Annotated[str, _choice(lambda: SCHEDULERS)] | None = None
    capacity: OnBoard | None = None
    gap_ms: OnBoard | None = None
    hold_ms: OnBoard | None = None
    deadline_ms: OnBoard | None = None
    settled_bits: OnBoard | None = None
    background: str | None = None
    unsure_percent: Annotated[int, _within(0, 100)] | None = None


class Effort(Section):
    listen_ms: OnBoard | None = None
    sensor_uj: OnBoard | None = None
    stop: StopRule | None = None
    steps: OnBoard | None = None
    allowance_uj: OnBoard | None = None


class Governor(Section):
    enabled: bool = True
    reserve_percent: OnBoard = 25
    tolerance_percent: Annotated[float, _within(0.1, 20)] = 1
    starts_full: bool = True
    stop: StopRule | None = None


class Log(Section):
    heartbeat_s: OnBoard | None = None
    flush_s: OnBoard | None = None
    log_kb: OnBoard | None = None
    totals_kb: OnBoard | None = None
    cutoff_mv: OnBoard | None = None


class Uplink(Section):
    url: str | None = None
    wifi: Annotated[str, Field(min_length=1, max_length=32)] | None = None
    secrets: str = SECRETS_FILE
    ca_file: str | None = None
    every_minutes: Annotated[int, _within(15, 1440)] = 60
    time_server: str = "pool.ntp.org"
    home_assistant: bool = True
    deadline_s: Annotated[int, _within(1, 60)] = 20
    radio_mw: Milliwatts = 200
    call_s: Annotated[float, _within(0.1, 120)] = 12

    @field_validator("url")
    @classmethod
    def _address(cls, url: str) -> str:
        broker_at(url)
        return url

    @field_validator("every_minutes")
    @classmethod
    def _whole_quarters(cls, minutes: int) -> int:
        if minutes % 15:
            raise ValueError(f"is {minutes}. Write a multiple of 15.")
        return minutes

    @field_validator("time_server")
    @classmethod
    def _host(cls, server: str) -> str:
        found = re.fullmatch(r"([A-Za-z0-9.-]{1,253}(:(?P<port>[1-9][0-9]{0,4}))?)?", server)
        if not found or int(found["port"] or 0) > 0xFFFF:
            raise ValueError('must be a name, as in "pool.ntp.org", or "" for none.')
        return server


class Survey(Section):
    title: Words | None = None
    place: Words | None = None
    author: Words | None = None
    right: Words | None = None
    left: Words | None = None


class Traffic(Section):
    data: str | None = None
    target: str | None = None
    vehicles_per_day: Annotated[float, _within(0, MAX_VEHICLES_PER_DAY)] = 200
    convoy_size: Annotated[float, _within(1, 100)] = 3
    gap_s: Annotated[float, _within(0, 600)] = 4
    pass_s: Annotated[float, _within(0.1, 600)] = 5
    lead_s: Annotated[float, _within(0.05, 30)] = 1
    speed_kmh: Annotated[float, _within(10, 130)] = 50
    rhythm: list[Weight] = Field(default=list(RHYTHMS["daytime"]))
    burstiness: Annotated[float, _within(0, 3)] = 0.3
    mix: dict[str, Weight] = {}
    false_triggers_per_day: Annotated[float, _within(0, MAX_VEHICLES_PER_DAY)] = 0
    replay: str | None = None

    @field_validator("rhythm", mode="before")
    @classmethod
    def _named(cls, rhythm: Any) -> Any:
        return list(RHYTHMS[_chosen(rhythm, RHYTHMS)]) if isinstance(rhythm, str) else rhythm

    @field_validator("rhythm")
    @classmethod
    def _hourly(cls, rhythm: list[float]) -> list[float]:
        if len(rhythm) != 24 or not any(rhythm):
            raise ValueError("must give a weight for each of 24 hours, not all of them 0.")
        return rhythm


class Truth(Section):
    """How the simulated world differs from the settings. Each seed draws from the ranges."""

    capacity: Annotated[list[float], _span(0.05, 5)] = [1, 1]
    currents: Annotated[list[float], _span(0.1, 10)] = [1, 1]
    traffic: Annotated[list[float], _span(0.01, 20)] = [1, 1]
    supply_reading: Annotated[list[float], _span(0, 2)] = [1, 1]
    charge: Annotated[list[float], _span(0.01, 1)] = [1, 1]
    resets_per_day: Annotated[float, _within(0, 100)] = 0
    discharges: str | None = None
    daily_swing_c: Annotated[float, _within(0, 40)] = 0
    seasonal_swing_c: Annotated[float, _within(0, 60)] = 0
    coldest_day: Annotated[float, _within(0, 366)] = 0
    sensor_fails_on_day: dict[str, Annotated[float, _within(0, MAX_DAYS)]] = {}

    @field_validator("capacity", "currents", "traffic", "supply_reading", "charge", mode="before")
    @classmethod
    def _one_number(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value, value]


class NodeToml(Section):
    version: int = VERSION
    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH)] = Settings.name
    model: str
    user_files: list[str] = []
    costs: Any = None
    """A costs file's name, or its keys. `wayside.acquire.costs` checks either."""
    mission: Mission = Mission()
    battery: Battery = Battery()
    solar: Solar = Solar()
    board: Board = Board()
    wake: Wake = Wake()
    rtc: Rtc = Rtc()
    latch: Latch = Latch()
    sensors: dict[str, Sensor] = {}
    inputs: dict[str, Input] = {}
    audio: Audio = Audio()
    convoy: Convoy = Convoy()
    effort: Effort = Effort()
    governor: Governor = Governor()
    log: Log = Log()
    survey: Survey = Survey()
    uplink: Uplink = Uplink()
    traffic: Traffic = Traffic()
    truth: Truth = Truth()

    @property
    def i2s(self) -> bool:
        """Whether the microphones are I2S parts, of which a node always has two."""
        part = self.sensors.get("microphone", Sensor()).part
        return bool(part and catalogue("sensor")[part].get("i2s"))

    @property
    def two_microphones(self) -> bool:
        return self.i2s or self.audio.second_microphone_pin is not None

    def conflicts(self) -> Iterator[tuple[str, str, str]]:
        """Each pair of keys that disagree: the first, what to say of it, and the second."""
        trigger_pin = self.wake.given().get("trigger_pin", Settings.trigger_pin)
        for name, sensor in self.sensors.items():
            if sensor.power_pin == trigger_pin:
                why = f"is {trigger_pin}, and so is wake.trigger_pin. Give each a pin of its own."
                yield f"sensors.{name}.power_pin", why, "wake.trigger_pin"
        yield from self._latch_conflicts()
        if self.uplink.url and self.board.profile not in WIFI_BOARDS:
            why = 'needs a board with Wi-Fi. Set board.profile to "pico2_w", for the Pico 2 W.'
            yield "uplink.url", why, "board.profile"
        if self.uplink.model_fields_set and not self.uplink.url:
            other = f"uplink.{min(self.uplink.model_fields_set)}"
            yield "uplink.url", "is missing. Name the broker, as in mqtts://USER@HOST.", other
        audio = Options()
        vars(audio).update(self.audio.given())
        if audio.geophone_pin == audio.microphone_pin:
            why = "is the same as audio.microphone_pin. Give each a pin of its own."
            yield "audio.geophone_pin", why, "audio.microphone_pin"

    def _latch_conflicts(self) -> Iterator[tuple[str, str, str]]:
        rtc, board = self.rtc, self.board.profile
        paired = rtc.sda_pin % 2 == 0 and (rtc.scl_pin - rtc.sda_pin) % 4 == 1
        if rtc.chip and board != "portable" and not paired:
            why = (
                "and rtc.scl_pin are not the SDA and SCL of one I2C bus. Use 4 and 5, or 6 and 7."
            )
            yield "rtc.sda_pin", why, "rtc.scl_pin"
        if not self.latch.enabled:
            return
        if not rtc.chip:
            why = f"needs a clock to wake the node. Set rtc.chip to {' or '.join(RTC_CHIPS)}."
            yield "latch.enabled", why, "rtc.chip"
        if self.wake.mode not in ("pin", "always"):
            why = 'needs a trigger or a schedule. Set wake.mode to "pin" or "always".'
            yield "latch.enabled", why, "wake.mode"
        if board not in ("pico", "pico2"):
            why = f"needs a board that can sense USB power, and a {board} cannot. Use a pico."
            yield "latch.enabled", why, "board.profile"
