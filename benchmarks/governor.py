"""The governed node on the busy road, against full effort and the best fixed effort in hindsight.

It takes about ten minutes of one core. Lines of results go to standard error as they come.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from typing import Any

from wayside.planning import Simulation, prepare
from wayside.planning.efforts import accuracy, fixed_efforts, try_effort, vehicle_j, with_effort
from wayside.settings import load
from wayside.shipped import shipped
from wayside_sim.mission import Scenario, run

DOUBTS = (
    "truth.capacity=[0.8,1.2]",
    "truth.traffic=[0.3333,3]",
    "truth.supply_reading=[0.97,1.03]",
)
PACKS = {"alkaline-aaa": 2, "li-ion-14500": 1}
CONTENDER = 0.96  # a fixed effort is simulated if arithmetic gives it this share of the best


@dataclass(frozen=True)
class Rival:
    effort: dict[str, Any]
    vehicle_j: float
    accuracy: float

    def promise(self, scenario: Scenario, simulation: Simulation) -> float:
        """The share of all vehicles that it should get right before the battery is empty."""
        power = simulation.installation.power
        heavy = self.effort.get("sensor_uj", 1e9) > min(
            simulation.installation.sensing.waking_uj[name] for name in power.heavy_rails
        )
        usable_j = scenario.pack.delivered_j(power.floor_mw / 1000, power.brown_out_charge(heavy))
        day_j = power.floor_mw * 86.4 + scenario.road.vehicles_per_day * self.vehicle_j
        return self.accuracy * min(1, usable_j / day_j / scenario.days)


def rivals(simulation: Simulation) -> dict[str, Rival]:
    """Every rung of the ladder, with and without the margin stop."""
    rungs = fixed_efforts(simulation)
    rungs |= {f"{title}, margin": rung | {"stop": "margin"} for title, rung in rungs.items()}
    trials = {
        title: try_effort(simulation.scenario(), rung, 6000) for title, rung in rungs.items()
    }
    found = {title: Rival(rungs[title], vehicle_j(t), accuracy(t)) for title, t in trials.items()}
    # Before the dear sensors, the margin stop hardly ever fires: such twins are the same rival.
    return {
        title: rival
        for title, rival in found.items()
        if "," not in title or rival.vehicle_j < 0.98 * found[title.split(",")[0]].vehicle_j
    }


def one_seed(simulation: Simulation, field: dict[str, Rival], seed: int) -> dict[str, Any]:
    scenario = simulation.scenario(seed)
    promises = {title: rival.promise(scenario, simulation) for title, rival in field.items()}
    least = CONTENDER * max(promises.values())
    fixed = {
        title: run(with_effort(scenario, rival.effort))
        for title, rival in field.items()
        if title == "full" or promises[title] >= least
    }
    best = max(fixed, key=lambda title: fixed[title].correct)
    governed = run(scenario)
    # A mission is feasible if a node that only counts vehicles would last it.
    feasible = governed.survived or run(with_effort(scenario, {"sensor_uj": 0})).survived
    return {
        "seed": seed,
        "truth": {key: round(value, 3) for key, value in simulation.truth(seed).items()},
        "feasible": feasible,
        "alive": governed.survived,
        "charge_left": round(governed.charge_left, 3),
        "governed": governed.correct,
        "full": fixed["full"].correct,
        "best": fixed[best].correct,
        "best_effort": best,
        "best_alive": fixed[best].survived,
        "imbalance": max(outcome.imbalance for outcome in (governed, *fixed.values())),
    }


def summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    feasible = [row for row in rows if row["feasible"]]
    total = {key: sum(row[key] for row in feasible) for key in ("governed", "full", "best")}
    against_best = sorted(row["governed"] / row["best"] for row in feasible)
    return {
        "runs": len(rows),
        "feasible": len(feasible),
        "alive": sum(row["alive"] for row in feasible),
        "against_full": round(total["governed"] / total["full"], 3),
        "against_best": round(total["governed"] / total["best"], 3),
        "against_best_worst_run": round(against_best[0], 3),
        "runs_under_95_percent": sum(ratio < 0.95 for ratio in against_best),
        "best_fixed_died": sum(not row["best_alive"] for row in feasible),
        "worst_imbalance": max(row["imbalance"] for row in rows),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="shared between the two packs")
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    path = shipped("models") / "busy-road.toml"
    simulations = {
        cell: prepare(load(path, [*DOUBTS, f"battery.cell={cell}", f"battery.series={series}"]))
        for cell, series in PACKS.items()
    }
    field = rivals(simulations["alkaline-aaa"])
    print(field, file=sys.stderr)
    rows: dict[str, list[dict[str, Any]]] = {cell: [] for cell in PACKS}
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        cell = list(PACKS)[seed % len(PACKS)]
        rows[cell].append(one_seed(simulations[cell], field, seed))
        print(cell, json.dumps(rows[cell][-1]), file=sys.stderr, flush=True)
    rows["both"] = [row for some in rows.values() for row in some]
    print(json.dumps({name: summary(some) for name, some in rows.items() if some}, indent=2))


if __name__ == "__main__":
    main()
