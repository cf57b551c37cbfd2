"""A deployment's power: its pack, its panel, and the arithmetic of whether they can last."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wayside.dataset import Attribute
from wayside.errors import WaysideError
from wayside.settings.latching import latch_profile
from wayside.settings.listening import sensing_mw
from wayside.settings.profiles import Profile, profile
from wayside.settings.reader import Deployment
from wayside.settings.sensors import Sensing
from wayside.settings.uplinking import radio_mean_mw
from wayside.tables import match_columns, read_table
from wayside_node.board import SLEEP_SLICE_MS
from wayside_node.energy.charge import ADC_PERMILLE
from wayside_node.energy.meter import CYCLES
from wayside_node.settings import Settings
from wayside_sim.mission import Draw
from wayside_sim.mission.scenario import Latching
from wayside_sim.world.battery import Cell, Pack
from wayside_sim.world.solar import Solar

DAY_S = 86_400
_WRITES_PER_FLUSH = 2  # the state, and the batch of records
_LIGHT_LOAD = 0.1  # of the board's own power
_CONFIRMING_BEATS = 5  # three low readings, the wait for the first, and one to spare
_VOLTAGE_KEYS = ("battery.cell", "battery.volts", "board.maximum_v")
_SOLAR_COLUMNS = (Attribute("hour"), Attribute("mw"))


@dataclass(frozen=True)
class Power:
    """What node.toml says of the supply, which is what the node believes."""

    profiles: dict[str, Profile]
    """By the section of node.toml that overrides their figures."""
    draw: Draw
    pack: Pack
    solar: Solar | None
    floor_mw: float
    """While it hears nothing: sleep, standby, the wakes that feed the watchdog, and the log."""
    tolerance: float
    """How far the node's reading of its supply may be from the truth."""
    heartbeat_s: int
    """The longest that it goes without such a reading."""
    sensing_mw: float
    """What full effort adds to the floor, on average, at the traffic that node.toml expects."""
    always: bool
    """Whether it has no trigger, and so pays that whatever the traffic."""
    latched_mw: float | None = None
    """What the floor would be with a power latch, if it has none and could."""

    @property
    def full_mw(self) -> float:
        """The mean draw of a node that hears everything."""
        return self.floor_mw + self.sensing_mw

    @property
    def maximum_v(self) -> float:
        """The most that the battery may have, for the board and for a latch."""
        limits = [self.profiles["board"]["maximum_v"] + self.pack.drop_v]
        limits += [self.profiles["latch"]["maximum_v"]] if "latch" in self.profiles else []
        return float(min(limits))

    @property
    def heavy_rails(self) -> list[str]:
        """Sensors that would brown the board out well before the rest of the node does."""
        most_mw = self.draw.awake_mw * _LIGHT_LOAD
        return [name for name, rail in self.draw.rails.items() if rail.on_mw > most_mw]

    def brown_out_charge(self, heavy: bool = False) -> float:
        """The charge at which the board browns out, with or without its heavy sensors."""
        draw = self.draw
        rails_mw = [draw.rails[name].on_mw for name in self.heavy_rails if heavy]
        load_mw = (
            draw.awake_mw
            + draw.standby_mw
            + max(draw.awake_mw * _LIGHT_LOAD, draw.radio_mw, *rails_mw)
        )
        return self.pack.cutoff_charge(load_mw / 1000, draw.minimum_v)

    def terminal_v(self, charge: float) -> float:
        """What the node reads at this charge, awake with its sensors off."""
        awake_w = (self.draw.awake_mw + self.draw.standby_mw) / 1000
        return self.pack.supply_v(charge, awake_w) + self.pack.drop_v

    @cached_property
    def empty_charge(self) -> float:
        """Enough above the brown-out for the readings that confirm a shutdown."""
        confirming_j = _CONFIRMING_BEATS * max(self.heartbeat_s, 300) * self.floor_mw / 1000
        return min(1.0, self.brown_out_charge() + confirming_j / self.pack.stored_j())

    @cached_property
    def shutdown_charge(self) -> float:
        """A governor stops above that by as much as it doubts its reading."""
        charges = np.linspace(0, 1, 201)
        volts = [self.terminal_v(charge) for charge in charges]
        shutdown_v = self.terminal_v(self.empty_charge) / (1 - self.tolerance)
        return float(np.interp(shutdown_v, volts, charges))

    def delivered_j(self, last_charge: float, charge: float = 1.0) -> float:
        """What reaches the board, at its floor, between two states of charge."""
        return self.pack.delivered_j(self.floor_mw / 1000, last_charge, charge)

    @property
    def unmetered_mw(self) -> float:
        """Self-discharge, which no ledger sees."""
        return self.pack.self_discharge_a * self.pack.open_v(0.5) * 1000

    @property
    def sunlight_mw(self) -> float:
        """The mean of what a panel can give. It only spares cells that take no charge."""
        solar = self.solar
        if solar and not self.pack.takes_charge:
            solar = replace(solar, power_mw=[min(mw, self.floor_mw) for mw in solar.power_mw])
        return solar.mean_mw if solar else 0.0

    def longest_days(self, governed: bool) -> float:
        """How long the node lasts with no traffic. A governor stops a little before the end."""
        drain_mw = self.full_mw if self.always and not governed else self.floor_mw
        drain_mw += self.unmetered_mw - self.sunlight_mw
        usable_j = self.delivered_j(self.shutdown_charge if governed else self.brown_out_charge())
        return usable_j / (drain_mw / 1000) / DAY_S if drain_mw > 0 else math.inf

    def _latch_cure(self, governed: bool) -> str:
        if (
            not (self.latched_mw and (governed or not self.always))
            or self.latched_mw >= self.floor_mw
        ):
            return ""
        longest_days = replace(self, floor_mw=self.latched_mw).longest_days(governed)
        lasts = "for good" if math.isinf(longest_days) else f"{longest_days:,.0f} days"
        return (
            f" A power latch (latch.enabled = true) would bring that down to "
            f"{self.latched_mw:.2f} mW, and with no traffic these cells would last {lasts}."
        )

    def why_impossible(self, days: float, governed: bool) -> str | None:
        """Why not even a node that hears no vehicle can last `days`."""
        longest_days = self.longest_days(governed)
        if longest_days >= days:
            return None
        draw, pack = self.draw, self.pack
        drawn = (
            f"{self.floor_mw:.1f} mW ({draw.sleep_mw:g} for the board asleep, "
            f"{draw.standby_mw:.2g} for the wake circuit and standby, the rest awake)"
        )
        if draw.latching:
            drawn = f"{self.floor_mw:.2f} mW (for the wake circuit, the latch and its alarms)"
        if self.always and not governed:
            drawn = f"{self.full_mw:.1f} mW, since with no governor it listens all the time"
        return (
            f"With no traffic at all the node draws {drawn}. At {pack.temperature_c:g} C, {pack} "
            f"can give that for {longest_days:.1f} days of the {days:g} asked for."
            f"{self._latch_cure(governed)}"
        )


def power(deployment: Deployment, board: Profile, sensing: Sensing, settings: Settings) -> Power:
    values = deployment.values
    cell = profile("cell", values.battery.cell, values.battery.given())
    isolation = profile("isolation", values.battery.isolation, values.battery.given())
    circuit = values.wake.circuit or ("geophone" if settings.wake in ("pin", "poll") else "none")
    wake = profile("wake", circuit, values.wake.given())
    standby_mw = wake["standby_mw"] + sum(
        part.values.get("standby_mw", 0) for part in sensing.parts.values()
    )
    clock = {"rtc": profile("rtc", values.rtc.chip)} if values.rtc.chip else {}
    standby_mw += sum(chip["standby_mw"] for chip in clock.values())
    draw = Draw(
        board["sleep_mw"],
        board["awake_mw"],
        min(board["idle_mw"], board["awake_mw"]),
        standby_mw / board["regulator_efficiency"],
        sensing.rails,
        board["minimum_v"],
        board["flash_write_ms"],
        radio_mw=values.uplink.radio_mw if values.uplink.url else 0,
        call_s=values.uplink.call_s,
    )
    pack = Pack(
        Cell(cell.title, **cell.values),
        values.battery.series,
        values.battery.parallel,
        values.mission.temperature_c,
        isolation["drop_v"],
    )
    battery = Profile(cell.title, cell.values | isolation.values, cell.origins | isolation.origins)
    profiles = {"board": board, "battery": battery, "wake": wake} | clock
    floor_mw = _floor_mw(draw, settings) + radio_mean_mw(values.uplink, draw.awake_mw)
    latch = latch_profile(deployment, sensing)
    # The wake circuit then runs from the battery, and the sensors are off with the board.
    latching = Latching(latch["off_mw"] + wake["standby_mw"], latch["boot_ms"])
    alarms_mw = latching.boot_ms / 1000 * draw.awake_mw / values.latch.check_s
    latched_mw = latching.off_mw + alarms_mw
    if values.latch.enabled:
        profiles["latch"], floor_mw, draw = latch, latched_mw, replace(draw, latching=latching)
    profiles |= {f"sensors.{name}": part for name, part in sensing.parts.items()}
    tolerance = values.governor.tolerance_percent / 100
    if not (values.governor.starts_full and pack.cell.gauge):
        tolerance = max(tolerance, ADC_PERMILLE / 1000)
    found = Power(
        profiles,
        draw,
        pack,
        _solar(deployment),
        floor_mw,
        tolerance,
        settings.heartbeat_s,
        sensing_mw(deployment, draw, sensing, settings, floor_mw),
        settings.wake == "always",
        latched_mw if settings.wake in ("pin", "always") and not draw.latching else None,
    )
    _check_voltage(deployment, found)
    return found


def _floor_mw(draw: Draw, settings: Settings) -> float:
    cycles = CYCLES | settings.cycles
    cycles_per_s = settings.cpu_mhz * 1e6
    slice_ms = min(SLEEP_SLICE_MS, settings.poll_ms) if settings.wake == "poll" else SLEEP_SLICE_MS
    flush_s = cycles["flush"] / cycles_per_s + _WRITES_PER_FLUSH * draw.flash_write_ms / 1000
    beating = cycles["heartbeat"] / cycles_per_s / settings.heartbeat_s
    awake = min(
        1, beating + cycles["wake"] / cycles_per_s * 1000 / slice_ms + flush_s / settings.flush_s
    )
    return draw.sleep_mw * (1 - awake) + draw.awake_mw * awake + draw.standby_mw


def _check_voltage(deployment: Deployment, found: Power) -> None:
    pack = found.pack
    fresh_v, maximum_v = pack.open_v(1), found.maximum_v
    if fresh_v > maximum_v:
        whose = "latch" if "latch" in found.profiles else "board"
        raise deployment.refusal(
            "battery.series",
            f"is {pack.series}, and {pack} gives {fresh_v:.1f} V, over the {whose}'s limit of "
            f"{maximum_v:.1f} V. Put fewer cells in series, or choose another battery.cell.",
            *_VOLTAGE_KEYS,
        )
    if found.shutdown_charge > 0.9:
        raise deployment.refusal(
            "battery",
            f"cannot start the board: under load, {pack} at {pack.temperature_c:g} C is too near "
            f"the {found.draw.minimum_v:g} V that it needs. Add cells, or choose another kind.",
            "board.minimum_v",
            "mission.temperature_c",
        )


def _solar(deployment: Deployment) -> Solar | None:
    stated = deployment.values.solar
    if stated.file is None:
        if stated.sunrise_hour >= stated.sunset_hour:
            why = "must come before solar.sunset_hour."
            raise deployment.refusal("solar.sunrise_hour", why, "solar.sunset_hour")
        daily = Solar.daily(stated.peak_mw, stated.sunrise_hour, stated.sunset_hour)
        return daily if stated.peak_mw else None
    if stated.peak_mw:
        raise deployment.refusal("solar.peak_mw", "is set beside a file. Keep one.", "solar.file")
    path = deployment.file(stated.file, "solar.file")
    hours, power_mw = match_columns(read_table(path), _SOLAR_COLUMNS).T
    sound = (np.diff(hours, prepend=-1e-9) > 0) & (power_mw >= 0) & (power_mw <= 20_000)
    sound &= hours < 24 * 3660
    if not sound.all():
        raise WaysideError(
            f"{path}: row {np.argmin(sound) + 1}: `hour` must rise from 0, and `mw` must be from "
            "0 to 20000. Correct the row."
        )
    return Solar(hours.tolist(), power_mw.tolist())
