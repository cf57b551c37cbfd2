"""What is true in a simulated deployment. The node knows only its `settings` and its `model`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wayside_sim.mission.radio import Publishing
from wayside_sim.world.battery import Pack
from wayside_sim.world.solar import Solar
from wayside_sim.world.traffic import Road
from wayside_sim.world.weather import Weather


@dataclass(frozen=True)
class Rail:
    """What a sensor adds, at the board's supply pin."""

    on_mw: float = 0.0
    wake_uj: float = 0.0


@dataclass(frozen=True)
class Latching:
    """A power latch, and the boot that each wake then takes."""

    off_mw: float
    """From the battery while the board is off: the latch, the clock and the wake circuit."""
    boot_ms: int
    """From power to the node's first step."""


@dataclass(frozen=True)
class Draw:
    """What the board takes at its supply pin."""

    sleep_mw: float
    awake_mw: float
    idle_mw: float
    """While it waits for the ADC to fill a block."""
    standby_mw: float
    """The wake circuit and the sensors, at all times."""
    rails: Mapping[str, Rail]
    minimum_v: float
    flash_write_ms: int
    latching: Latching | None = None
    radio_mw: float = 0.0
    """What Wi-Fi adds to the board awake, for the `call_s` that it takes to report home."""
    call_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Examples:
    """The vehicles that traffic is drawn from: rows for a table model, voices for an audio one."""

    labels: Sequence[int]
    readings: Sequence[Sequence[int]] = ()
    voices: Sequence[Any] = ()


@dataclass(frozen=True, eq=False)
class Scenario:
    settings: bytes
    model: bytes
    days: float
    draw: Draw
    pack: Pack
    road: Road
    examples: Examples
    mix: Sequence[float] | None = None
    solar: Solar | None = None
    charge: float = 1.0
    supply_reading: float = 1.0
    """The voltage that the node reads, over the true one. With 0 it has no reading."""
    resets_per_day: float = 0.0
    sensor_fails_on_day: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    paged: bool = False
    """Whether the board's heap is too small for the model's tables, which then stay in flash."""
    weather: Weather = field(default_factory=Weather)
    publishing: Publishing | None = None
    remember: bool = True
    """Whether groups of `voices` may come again, and be heard as they were the first time."""
