"""What the whole node finds, through sleep and trigger, by the traffic and the trigger's lead.

Each cell is a simulated mission at the flow of a day's busiest hour, taken as a tenth of the day.
The vehicles are the sounds of real ones, from half-hours that the model has not heard.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import DATA
from tests.support.deployments import triggered_node
from wayside.planning import Simulation, prepare
from wayside.settings import load
from wayside.training import DataOptions, TrainOptions, load_data, train
from wayside_sim.mission import Outcome, run

CLIPS = DATA / "vehicles/grilstad"
PER_DAY = (100, 1000, 2500, 5000, 10_000)
LEADS_S = (0.5, 1, 2.5, 5)
VEHICLES = 250
BUSIEST_HOUR = 0.1
_COMMON = ("governor.enabled=false", "traffic.rhythm=flat", "traffic.burstiness=0")
_NODES = {"two": ("audio.second_microphone_pin=28", "audio.lanes_m=[5,8.5]"), "one": ()}


def mission(simulation: Simulation, per_day: float, lead_s: float) -> Outcome:
    scenario, flow = simulation.scenario(), per_day * BUSIEST_HOUR * 24
    road = replace(scenario.road, vehicles_per_day=flow, pass_s=2 * lead_s)
    return run(replace(scenario, road=road, days=VEHICLES / flow))


def cell(outcome: Outcome) -> str:
    found = 1 - (outcome.count("missed") + outcome.count("background")) / outcome.vehicles
    return f"{found:.0%} ({outcome.false_detections / outcome.vehicles:.0%})"


def main() -> None:
    clips = load_data(CLIPS, DataOptions(group="half_hour", gain_db=9.5, window_ms=2048))
    classifier = train(clips, TrainOptions(max_bytes=16_384, holdout=0.25)).classifier
    print("| Microphones | Vehicles a day |", " | ".join(f"Lead {s} s" for s in LEADS_S), "|")
    print("|---" * (2 + len(LEADS_S)) + "|")
    with tempfile.TemporaryDirectory() as folder:
        classifier.save(model := Path(folder, "road.wsm"))
        node = triggered_node(Path(folder), model, CLIPS)
        for microphones, wiring in _NODES.items():
            simulation = prepare(load(node, (*_COMMON, *wiring)))
            for per_day in PER_DAY:
                cells = [cell(mission(simulation, per_day, lead_s)) for lead_s in LEADS_S]
                print(f"| {microphones} | {per_day:,} | {' | '.join(cells)} |", flush=True)
        print(f"\nFound (false), on {simulation.vehicles.origin}.")


if __name__ == "__main__":
    main()
