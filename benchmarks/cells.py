"""The governor on measured alkaline cells, against one that is told each cell's own curve."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from benchmarks import DATA
from wayside.planning import prepare
from wayside.planning.efforts import with_effort
from wayside.settings import load
from wayside.shipped import shipped
from wayside_sim.mission import run

CAPACITIES = (0.8, 1.0, 1.2)
DOUBTS = ("mission.temperature_c=15", "truth.daily_swing_c=10", "truth.supply_reading=[0.97,1.03]")


def runs(*overrides: str, repeats: int = 1) -> Iterator[dict[str, Any]]:
    """Each measured cell at each capacity. Seeds take the cells in turn."""
    path = shipped("models") / "busy-road.toml"
    discharges = json.dumps(str(DATA / "batteries/discharges.csv"))
    seed = 0
    for capacity in CAPACITIES * repeats:
        stated = (*DOUBTS, f"truth.discharges={discharges}", f"truth.capacity={capacity}")
        simulation = prepare(load(path, (*stated, *overrides)))
        for name, cell in simulation.cells.items():
            scenario = simulation.scenario(seed := seed + 1)
            cell = replace(cell, capacity_mah=scenario.pack.cell.capacity_mah)
            scenario = replace(scenario, pack=replace(scenario.pack, cell=cell))
            curve = (f"battery.volts={cell.volts}", "battery.spread_percent=0")
            told = prepare(load(path, (*stated, *overrides, *curve))).installation.settings
            plain, knowing = run(scenario), run(replace(scenario, settings=told))
            counting = with_effort(scenario, {"sensor_uj": 0})
            yield {
                "cell": name,
                "capacity": capacity,
                "feasible": plain.survived or knowing.survived or run(counting).survived,
                "alive": plain.survived,
                "correct": plain.correct,
                "knowing_alive": knowing.survived,
                "knowing_correct": knowing.correct,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    rows = []
    for row in runs(*options.set, repeats=options.repeats):
        print(json.dumps(row), flush=True)
        rows += [row] * row["feasible"]
    alive = sum(row["alive"] for row in rows)
    rivalled = [row for row in rows if row["knowing_alive"]]  # a dead rival would flatter it
    worst = min(row["correct"] / row["knowing_correct"] for row in rivalled)
    share = sum(row["correct"] for row in rivalled) / sum(r["knowing_correct"] for r in rivalled)
    print(f"{alive} of {len(rows)} feasible runs end alive, and {len(rivalled)} of the rival's.")
    print(f"In those it has {share:.1%} of the right answers, and {worst:.1%} at worst.")
    if alive < 0.97 * len(rows) or share < 0.9:
        raise SystemExit("Too few are alive, or too few answers are right.")


if __name__ == "__main__":
    main()
