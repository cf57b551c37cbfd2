"""What node.toml becomes on the board: typed records, stored as one versioned JSON object.

A class attribute is a setting's default and gives its type. An instance holds only what was
stated. The ranges are in `settings_check`, which a node needs only while it boots.
"""

import json

from wayside_node.compat import const
from wayside_node.energy.effort import UNLIMITED
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

VERSION = const(1)
NO_PIN = const(-1)
MAX_NAME_LENGTH = const(64)
_REQUIRED = const(-0x40000000)  # below every range, so that leaving the setting out is refused

BOARDS = ("pico", "pico_w", "pico2", "pico2_w", "portable")
WAKE_MODES = ("pin", "poll", "timer", "always")
RTC_CHIPS = ("ds3231", "pcf85063a")


class Record:
    """Checks `values` and takes them. `place` comes before a key in a refusal."""

    def __init__(self, values: "Any" = None, place: str = "") -> None:
        if values is not None:
            from wayside_node.settings_check import fill

            fill(self, values.__dict__ if isinstance(values, Record) else values, place)

    def __getitem__(self, key: str) -> "Any":
        """So that a record can stand where its table does."""
        return getattr(self, key)


class Options(Record):
    """The sound sensors' wiring and power."""

    microphone_pin = 26
    geophone_pin = 27
    microphone_uw = 1500  # assumed: an electret and a MAX4466
    geophone_uw = 200  # assumed: an INA333
    warm_up_ms = 200
    second_microphone_pin = NO_PIN  # it shares the first's rail, and counts in microphone_uw
    sck_pin = ws_pin = NO_PIN  # of I2S microphones, whose pins above are then both their SD
    spacing_mm = 300
    channel_offset_us = 0  # how late the second channel is
    right_lane_mm = left_lane_mm = 0  # 0 gives no speeds
    had_level_detector = False  # whether the stored settings named it or its keys

    def stream_pins(self, sensors: "Sequence[int]") -> "tuple[int, ...]":
        """The pins that are sampled for those sensors, in the order of a block's lanes."""
        second = () if self.second_microphone_pin == NO_PIN else (self.second_microphone_pin,)
        return tuple(self.pins[sensor] for sensor in sensors) + second

    @property
    def i2s(self) -> bool:
        return self.sck_pin != NO_PIN

    @property
    def pins(self) -> "tuple[int, int]":
        return self.microphone_pin, self.geophone_pin

    @property
    def power_uw(self) -> "tuple[int, int]":
        return self.microphone_uw, self.geophone_uw


class Input(Record):
    """An attribute whose value is gain x an ADC pin's 12-bit count + offset."""

    pin = _REQUIRED
    gain: float = 1
    offset: float = 0


class CostTable(Record):
    """The keys of a model's COST section. `sensing.costs` checks the lists against the model."""

    version = awake_uw = _REQUIRED
    sensors: "Sequence[Any]" = ()
    sensor_of: "Sequence[int]" = ()
    read_uj: "Sequence[int]" = ()


class Budget(Record):
    """What the governor is told of the mission and the battery. The host works it all out."""

    mission_s = floor_uw = _REQUIRED
    unmetered_uw = _REQUIRED  # what the ledger cannot see: self-discharge, less a small panel
    capacity_mj = reserve_percent = tolerance_permille = empty_mv = _REQUIRED
    weak_mv = weak_mj = _REQUIRED  # where a heavy sensor would brown the board out
    fresh_mv = _REQUIRED  # what a new battery reads, or 0 if that is not to be relied on
    curve_mv: "Sequence[int]" = ()  # at even steps of the energy left; none for a flat chemistry
    spread_permille = 0  # how far a real cell's voltage may lie from that curve
    new_mv = 0  # the least that new cells read, or 0 if they cannot be told from charged ones

    # A battery that the sun refills: the sun's power in each step of its cycle, and the time over
    # which the charge is spread.
    sun_uw: "Sequence[int]" = ()
    sun_step_s = horizon_s = 86_400

    # A node that listens: what that adds to the floor, what each stretch of it costs to begin and
    # end, and the least energy that is worth a stretch.
    listen_uw = stretch_mj = least_stretch_mj = 0

    # A node with table sensors.
    vehicles_per_day = 0
    least_uj = 0  # a vehicle's cheapest useful sensing
    sensing_uj = compute_uj = 0  # all its sensing, and all its arithmetic
    light_uj = 0  # the most that it can be given without waking a heavy sensor
    stop = "none"
    least_listen_ms = 0  # unused, but the settings of version 0.1.0 have it


class About(Record):
    """What the log says of the node, so that a report needs no node.toml."""

    microphones = 0
    model_kind = ""  # "road", "demonstration" or "trained"
    geometry = ""  # "given", if it was told the distances to the lanes
    title = place = author = right_name = left_name = ""


class Settings(Record):
    """`Settings(values)` takes a dictionary of them; each one left out has its default."""

    name = "node"
    board = "pico"
    clock_hz = 0  # 0 keeps the board's own
    slow_hz = 0  # the clock while it waits for sound on its battery; 0 does not slow down
    watchdog = light_sleep = True
    led_s = 300
    led_pin = supply_pin = NO_PIN  # the board's own
    supply_full_scale_mv = 9900
    supply_drop_mv = 0

    wake = "pin"
    trigger_pin = 16
    trigger_high = trigger_pull = True
    poll_ms = 250
    quiet_ms = 300
    holdoff_ms = 6000
    stuck_ms = 60_000

    rtc = ""  # the real-time clock's chip, if there is one
    sda_pin = 4
    scl_pin = 5
    crystal_ff = 7000  # the load of a PCF85063A's crystal
    hold_pin = mute_pin = NO_PIN  # a node with a hold pin has a power latch
    check_s = 21_600  # the longest that it stays off
    backlog_blocks = 0  # the ring of sound that fills while it boots
    backlog_pins: "list[int]" = []
    off_uw = 250
    waste_uw = 250  # what triggers with no vehicle may cost, in the long run

    scheduler = ""  # the engine's default
    capacity = 16
    gap_ms = 10_000
    hold_ms = 120_000
    deadline_ms = 1000
    settled_bits = 8  # 0 never leaves a vehicle
    background = ""
    unsure_percent = -1  # the model's own

    listen_ms = 12_000
    stop = "none"
    sensor_uj = steps = allowance_uj = UNLIMITED

    heartbeat_s = flush_s = 600
    log_kb = 512
    totals_kb = 128
    cutoff_mv = 1900

    awake_uw = idle_uw = 100_000  # idle is while DMA samples, and follows awake unless stated
    sleep_uw = 5000  # with every part's standby

    rails: "dict[str, int]"  # for each sensor, the pin that powers it when high
    inputs: "dict[str, Input]"  # by attribute
    cycles: "dict[str, int]"  # by operation, in place of the engine's and the node's own figures
    audio: Options
    about: About
    uplink: "dict[str, Any]"  # the fields of `uplink.part.Link`, if it reports home
    sensing: "CostTable | None"  # None for the model's own costs
    governor: "Budget | None"  # None for a fixed allowance

    def __init__(self, values: "dict[str, Any] | None" = None, file: str = "settings") -> None:
        from wayside_node.settings_check import fill_settings

        fill_settings(self, dict(values or {}), file + ": ")

    @property
    def cpu_mhz(self) -> int:
        return self.clock_hz // 1_000_000 or (150 if self.board.startswith("pico2") else 125)


def parse_settings(text: "str | bytes", file: str = "settings.json") -> Settings:
    """The settings in a file's text, which is `{"version": 1, ...}`."""
    try:
        values = json.loads(text)
        version = values["version"]
    except (ValueError, KeyError, TypeError, RuntimeError):
        raise WaysideError(f"{file} is damaged. Flash the node again.")
    if version != VERSION:
        raise WaysideError(
            f"{file} has format {version}, and this firmware reads format {VERSION}. "
            "Flash the node again, so that firmware and settings match."
        )
    return Settings(values, file)
