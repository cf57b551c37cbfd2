"""What each fixed effort costs a table node for a vehicle, and how often it is right."""

import json
from dataclasses import dataclass, replace
from typing import Any

from wayside.planning.simulation import Progress, Simulation
from wayside_node.sensing.costs import NO_SENSOR, Costs
from wayside_node.sensing.plan import Plan
from wayside_node.settings import parse_settings
from wayside_sim.mission import Outcome, Scenario, run
from wayside_sim.mission.staging import takes_samples

_MOST_RUNGS = 6
_TRIAL_VEHICLES = 600
_VEHICLE_USES = ("listen", "sensors", "features", "decide", "nb", "spodes")


@dataclass(frozen=True)
class Trial:
    title: str
    stops_early: bool
    vehicle_j: float
    accuracy: float


def fixed_efforts(simulation: Simulation) -> dict[str, dict[str, Any]]:
    """A ladder of `[effort]` settings by title, from the least that classifies to the full one."""
    settings = parse_settings(simulation.installation.settings)
    rungs: dict[str, dict[str, Any]] = {}
    if settings.sensing:  # a node that listens hears each vehicle whole
        model = simulation.installation.classifier.model
        costs = Costs(model.attribute_count, settings.sensing)
        order, woken, spent_uj = Plan(model).order, set(), 0
        for attribute in order:
            sensor = costs.sensor_of[attribute]
            if sensor in woken:
                continue
            if sensor == NO_SENSOR:
                spent_uj += costs.read_uj[attribute]
                title = f"{len(rungs) + 1} read{'s' if rungs else ''}"
            else:
                woken.add(sensor)
                spent_uj += costs.sensors[sensor].price_uj
                spent_uj += sum(costs.read_uj[a] for a in order if costs.sensor_of[a] == sensor)
                title = f"{'+ ' if rungs else ''}{costs.sensors[sensor].name}"
            if spent_uj < min(costs.all_uj, settings.sensor_uj):
                rungs[title] = {"sensor_uj": spent_uj}
    titles = list(rungs)
    # Accuracy changes fastest at the cheap end, so the rungs are closest there.
    kept = {round(len(titles) ** (i / (_MOST_RUNGS - 1))) - 1 for i in range(_MOST_RUNGS - 1)}
    if len(titles) >= _MOST_RUNGS:
        rungs = {titles[at]: rungs[titles[at]] for at in sorted(kept)}
    return rungs | {"full": {}}


def with_effort(scenario: Scenario, effort: dict[str, Any]) -> Scenario:
    """The same mission with no governor, and these `[effort]` settings."""
    settings = json.loads(scenario.settings) | effort | {"governor": {}}
    return replace(scenario, settings=json.dumps(settings).encode())


def vehicle_j(outcome: Outcome) -> float:
    """The energy of sensing and classifying, for each vehicle that was given an answer."""
    sensed = outcome.vehicles - outcome.count("missed") - outcome.count("counted")
    return sum(outcome.energy_j[use] for use in _VEHICLE_USES) / max(1, sensed)


def accuracy(outcome: Outcome) -> float:
    """Of the vehicles that were given an answer; `unsure` is a wrong one."""
    sensed = outcome.vehicles - outcome.count("missed") - outcome.count("counted")
    return outcome.correct / max(1, sensed)


def try_effort(scenario: Scenario, effort: dict[str, Any], vehicles: int) -> Outcome:
    """Run the node at a fixed effort on about so many vehicles, with nothing going wrong."""
    road, settings = scenario.road, parse_settings(scenario.settings)
    sampled = takes_samples(scenario.examples, settings)
    trial = replace(
        scenario,
        days=vehicles / (86_400_000 / settings.poll_ms if sampled else _TRIAL_VEHICLES),
        road=road.steady(_TRIAL_VEHICLES),
        pack=replace(scenario.pack, parallel=1000),
        solar=None,
        charge=1.0,
        resets_per_day=0,
        sensor_fails_on_day={},
    )
    return run(with_effort(trial, effort))


def try_efforts(
    simulation: Simulation, seed: int, progress: Progress | None = None
) -> list[Trial]:
    """Each rung of the ladder and each stop rule, on the same few hundred vehicles."""
    stops = ["exact", "margin"] if simulation.installation.sensing.has_margin else ["exact"]
    efforts = {title: rung | {"stop": "none"} for title, rung in fixed_efforts(simulation).items()}
    efforts |= {f"{stop} stop": {"stop": stop} for stop in stops}
    trials = []
    for done, (title, effort) in enumerate(efforts.items()):
        if progress:
            progress(done, len(efforts))
        outcome = try_effort(simulation.scenario(seed), effort, _TRIAL_VEHICLES)
        trials.append(
            Trial(title, effort["stop"] != "none", vehicle_j(outcome), accuracy(outcome))
        )
    return trials
