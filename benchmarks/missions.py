"""The simulator's arithmetic, time and memory, and the README's picture."""

import argparse
import json
import subprocess
import sys
import tempfile
import time

from tests.support.deployments import triggered_node
from wayside.planning import prepare
from wayside.settings import load
from wayside.shipped import shipped

BUSY_ROAD = shipped("models") / "busy-road.toml"
MONTH = ("mission.days=30", "battery.cell=alkaline-d", "battery.series=3", "battery.parallel=4")
PACKS = {"alkaline-aa": 2, "nimh-aa": 3, "li-ion-18650": 1, "lifepo4-18650": 1, "lithium-aa": 2}


def quiet_lives() -> None:
    """With no traffic, against the rated charge over a mean current."""
    print("| Pack | Arithmetic, days | Simulated, days | Error |\n|---|---|---|---|")
    quiet = ("traffic.vehicles_per_day=0", "traffic.false_triggers_per_day=0", "mission.days=200")
    for cell, series in PACKS.items():
        pack = (f"battery.cell={cell}", f"battery.series={series}", "governor.enabled=false")
        simulation = prepare(load(BUSY_ROAD, (*quiet, *pack)))
        power = simulation.installation.power
        mean_v = power.pack.stored_j() / power.pack.capacity_c - power.pack.drop_v
        amps = (power.draw.sleep_mw + power.draw.standby_mw) / 1000 / mean_v
        days = power.pack.capacity_c / (amps + power.pack.self_discharge_a) / 86_400
        alive = simulation.run().days_alive
        print(f"| {power.pack} | {days:.1f} | {alive:.1f} | {alive / days - 1:+.1%} |")


def one_month(node_toml: str, vehicles_per_day: str) -> None:
    """Run in a process of its own, so that its peak memory is this run's."""
    import resource

    simulation = prepare(load(node_toml, (*MONTH, f"traffic.vehicles_per_day={vehicles_per_day}")))
    started_s = time.process_time()
    vehicles = simulation.run().vehicles
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps([vehicles, time.process_time() - started_s, megabytes]))


def months() -> None:
    print("| A month of | Vehicles | CPU, s | Peak memory, MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for title, path, rate in (
            ("rows", BUSY_ROAD, 500),
            ("rows", BUSY_ROAD, 5000),
            ("recordings", triggered_node(folder), 500),
        ):
            command = [
                sys.executable,
                "-m",
                "benchmarks.missions",
                "--month",
                str(path),
                str(rate),
            ]
            vehicles, seconds, megabytes = json.loads(subprocess.check_output(command))
            print(f"| {rate:,} a day, {title} | {vehicles:,} | {seconds:.1f} | {megabytes:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--month", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.month:
        one_month(*options.month)
    else:
        quiet_lives()
        months()


if __name__ == "__main__":
    main()
