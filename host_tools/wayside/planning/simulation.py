"""From a node.toml to a scenario for the simulator, and one run of it."""

import math
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from wayside.device import fit
from wayside.planning.discharges import measured_cells
from wayside.planning.examples import Vehicles, vehicles
from wayside.planning.precision import mission_day_error
from wayside.planning.shopping import Shopping, shopping
from wayside.settings import Deployment, Installation, installation
from wayside.settings.schema import Traffic
from wayside_node.settings import parse_settings
from wayside_sim.mission import Draw, Outcome, Rail, Scenario, run
from wayside_sim.mission.staging import takes_samples
from wayside_sim.world.battery import Cell
from wayside_sim.world.traffic import Road
from wayside_sim.world.weather import Weather

MAX_VEHICLES = 20_000_000
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Simulation:
    """A deployment with its files opened, ready to be run with any seed."""

    deployment: Deployment
    installation: Installation
    vehicles: Vehicles
    road: Road
    cells: Mapping[str, Cell] = field(default_factory=dict)
    """Measured cells, which the seeds take in turn in place of the profile's."""

    @property
    def paged(self) -> bool:
        settings = parse_settings(self.installation.settings)
        model = self.installation.classifier.model
        heap_bytes = fit.heap_of(model, settings, self.installation.frozen)
        return not fit.stays_in_ram(model, settings, heap_bytes)

    @property
    def unit(self) -> str:
        """What an outcome's `vehicles` are: a table node on a timer takes samples."""
        settings = parse_settings(self.installation.settings)
        return "sample" if takes_samples(self.vehicles.examples, settings) else "vehicle"

    @property
    def listens(self) -> bool:
        """Whether its governor budgets time, as for sound, and not the reads of each vehicle."""
        return bool(self.installation.sensing.audio)

    @cached_property
    def shopping(self) -> Shopping:
        return shopping(self.deployment, self.installation)

    @property
    def cautions(self) -> list[str]:
        """What a reader of the results must know."""
        model = self.installation.classifier.model
        settings = parse_settings(self.installation.settings)
        heap_bytes = fit.heap_of(model, settings, self.installation.frozen)
        shortage = fit.shortage(model, settings, heap_bytes)
        paging = shortage or (fit.paging_note(model) if self.paged else "")
        notes = (*self.installation.notes, self.vehicles.caution, paging)
        return [note for note in notes if note]

    def truth(self, seed: int) -> dict[str, float]:
        """What this seed draws from each range of `[truth]`."""
        stated = self.deployment.values.truth
        drawn = {}
        for key in ("capacity", "currents", "traffic", "supply_reading", "charge"):
            low, high = getattr(stated, key)
            share = random.Random(f"{key} {seed}").random()
            # Traffic is wrong by a factor: three times too much is as likely as a third.
            by_factor = key == "traffic"
            drawn[key] = low * (high / low) ** share if by_factor else low + (high - low) * share
        return drawn

    def scenario(self, seed: int = 0) -> Scenario:
        values, power, truth = self.deployment.values, self.installation.power, self.truth(seed)
        cells = list(self.cells.values()) or [power.pack.cell]
        cell = cells[seed % len(cells)]
        cell = replace(cell, capacity_mah=cell.capacity_mah * truth["capacity"])
        weights = values.traffic.mix
        classes = self.installation.classifier.classes
        return Scenario(
            settings=self.installation.settings,
            model=self.installation.model,
            days=values.mission.days,
            draw=_times(power.draw, truth["currents"]),
            pack=replace(power.pack, cell=cell),
            road=replace(
                self.road, vehicles_per_day=self.road.vehicles_per_day * truth["traffic"]
            ),
            examples=self.vehicles.examples,
            mix=[weights.get(name, 0.0) for name in classes] if weights else None,
            solar=power.solar,
            charge=truth["charge"],
            supply_reading=truth["supply_reading"],
            resets_per_day=values.truth.resets_per_day,
            sensor_fails_on_day=values.truth.sensor_fails_on_day,
            seed=seed,
            paged=self.paged,
            weather=Weather(
                values.truth.daily_swing_c, values.truth.seasonal_swing_c, values.truth.coldest_day
            ),
        )

    def run(self, seed: int = 0, progress: Progress | None = None, story: bool = False) -> Outcome:
        """`progress` hears of hours done. `story` records one convoy's steps, for a report."""
        return run(self.scenario(seed), progress, story)

    def summary(self, outcome: Outcome) -> dict[str, Any]:
        """What `wayside simulate --json` prints."""
        return {
            "version": 1,
            "name": self.installation.name,
            "impossible": self.installation.impossible,
            "warnings": self.cautions,
            "truth": self.truth(outcome.seed),
            "day_error": mission_day_error(outcome) if self.listens else None,
            "full_listening": self.shopping.summary(),
        } | outcome.summary()


def _times(draw: Draw, factor: float) -> Draw:
    rails = {
        name: Rail(rail.on_mw * factor, rail.wake_uj * factor) for name, rail in draw.rails.items()
    }
    powers = {
        name: getattr(draw, name) * factor
        for name in ("sleep_mw", "awake_mw", "idle_mw", "standby_mw", "radio_mw")
    }
    latching = draw.latching and replace(draw.latching, off_mw=draw.latching.off_mw * factor)
    return replace(draw, rails=rails, latching=latching, **powers)


def _two_way(road: Road, traffic: Traffic) -> Road:
    """What node.toml does not state is as measured on real roads."""
    stated = traffic.model_fields_set
    return replace(
        road,
        convoy_size=road.convoy_size if "convoy_size" in stated else 0,
        measured_gaps="gap_s" not in stated,
        pass_s=road.pass_s
        if "pass_s" in stated and "lead_s" not in stated
        else 2 * traffic.lead_s,
        speed_kmh=traffic.speed_kmh,
    )


def prepare(deployment: Deployment) -> Simulation:
    """Open everything that a node.toml names, and check that it can be simulated."""
    values = deployment.values
    installed = installation(deployment)
    classes = installed.classifier.classes
    traffic = values.traffic
    expected = traffic.vehicles_per_day * values.truth.traffic[1] * values.mission.days
    if expected > MAX_VEHICLES:
        raise deployment.refusal(
            "traffic.vehicles_per_day",
            f"comes to {math.ceil(expected):,} vehicles, and the limit is {MAX_VEHICLES:,}. "
            "Simulate fewer days.",
        )
    drawn_from = vehicles(deployment, installed.classifier)
    present = {classes[label] for label in drawn_from.examples.labels}
    for name, weight in traffic.mix.items():
        if weight and name not in present:
            raise deployment.refusal(
                f"traffic.mix.{name}", f"has no example among the {drawn_from.origin}. Remove it."
            )
    if traffic.mix and not any(traffic.mix.values()):
        raise deployment.refusal("traffic.mix", "gives every class a weight of 0. Raise one.")
    road = Road(
        **traffic.given(
            "vehicles_per_day", "convoy_size", "gap_s", "pass_s", "rhythm", "burstiness",
            "false_triggers_per_day",
        ),
        start_hour=values.mission.start_hour,
    )  # fmt: skip
    if drawn_from.examples.voices:
        road = _two_way(road, traffic)
    else:
        for key in traffic.model_fields_set & {"lead_s", "speed_kmh"}:
            raise deployment.refusal(f"traffic.{key}", "is for a node that listens. Remove it.")
    if traffic.replay:
        from wayside.planning.replay import replayed

        road = replayed(road, deployment.file(traffic.replay, "traffic.replay"), classes)
    cells = {}
    if values.truth.discharges:
        path = deployment.file(values.truth.discharges, "truth.discharges")
        cells = measured_cells(path, installed.power.pack.cell)
    return Simulation(deployment, installed, drawn_from, road, cells)


def simulate(deployment: Deployment, seed: int = 0, progress: Progress | None = None) -> Outcome:
    """Run the firmware through the deployment that a node.toml describes."""
    return prepare(deployment).run(seed, progress)
