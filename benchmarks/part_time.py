"""Does a node on too small a pack last, hear well, and give an interval that holds the truth?

Each seed is another road: its vehicles, its daily rhythm and its speed.
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tests.support.part_time import EXAMPLES, Trial, deployment, trial
from wayside.planning import prepare

DAYS = {300: 10, 3000: 3, 10_000: 2}
PACKS = (0.05, 0.15, 0.4, 1.0)
RHYTHMS = ("daytime", "commuter", "flat")
SPEEDS_KMH = (50, 40, 70, 60)
HEADER = (
    "| A day | Wake | Pack | Lasted | Heard | Found | at full effort | False | Interval holds "
    "| Its half width | Sampling and misses |"
)


def road(rate: int, seed: int) -> tuple[str, ...]:
    return (
        f"traffic.vehicles_per_day={rate}",
        f"mission.days={DAYS[rate]}",
        f"traffic.rhythm={RHYTHMS[seed % len(RHYTHMS)]}",
        f"traffic.speed_kmh={SPEEDS_KMH[seed % len(SPEEDS_KMH)]}",
    )


def holds(one: Trial) -> bool:
    return bool(one.total and one.total["low"] <= one.outcome.vehicles <= one.total["high"])


def row(title: str, trials: Sequence[Trial], found_at_full: float) -> str:
    possible = [one for one in trials if one.possible]
    if not possible:
        return f"| {title} | its floor is too high |"
    outcomes = [one.outcome for one in possible]
    heard = sum(outcome.vehicles_heard for outcome in outcomes)
    widths = [
        (one.total["high"] - one.total["low"]) / 2 / one.outcome.vehicles
        for one in possible
        if one.total
    ]
    sampling = np.mean([(t.day_error or 0) / t.outcome.mission_days**0.5 for t in possible])
    cells = (
        title + ", latched" * possible[0].latched,
        f"{sum(outcome.survived for outcome in outcomes)} of {len(outcomes)}",
        f"{np.mean([outcome.heard_share for outcome in outcomes]):.1%}",
        f"{sum(outcome.found_heard for outcome in outcomes) / heard:.1%}",
        f"{found_at_full:.1%}",
        f"{sum(outcome.false_detections for outcome in outcomes) / heard:.1%}",
        f"{sum(map(holds, possible))} of {len(possible)}",
        f"{np.mean(widths):.1%}" if widths else "none",
        f"{np.hypot(sampling, 1 - found_at_full):.1%}",
    )
    return f"| {' | '.join(cells)} |"


def measure(rate: int, wake: str, seeds: range, folder: Path) -> list[Trial]:
    trials: dict[float, list[Trial]] = {pack: [] for pack in PACKS}
    full = []
    for seed in seeds:
        ungoverned = deployment(wake, 2, *road(rate, seed), "governor.enabled=false")
        full.append(prepare(ungoverned).run(seed))
        for pack, own in trials.items():
            own.append(one := trial(deployment(wake, pack, *road(rate, seed)), seed, folder))
            print(rate, wake, pack, seed, one.outcome.vehicles, one.total, file=sys.stderr)
    found_at_full = sum(one.found_heard for one in full) / sum(one.vehicles_heard for one in full)
    for pack, own in trials.items():
        print(row(f"{rate:,} | {wake} | {pack:.0%}", own, found_at_full), flush=True)
    return [one for own in trials.values() for one in own if one.possible]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=100)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    warnings.simplefilter("ignore")
    print(HEADER)
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            t
            for rate in DAYS
            for wake in EXAMPLES
            for t in measure(rate, wake, seeds, Path(folder))
        ]
    lasted, held = sum(one.outcome.survived for one in runs), sum(map(holds, runs))
    print(f"Of {len(runs)} runs, {lasted} lasted, and in {held} the interval held the truth.")
    sys.exit(lasted < len(runs) or held < 0.88 * len(runs))


if __name__ == "__main__":
    main()
