"""What stopping early saves on real tables, beside the best fixed subset of equal cost.

`python -m benchmarks.reads exact` checks instead that the exact stop keeps every UCI row's label.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import DATA
from tests.support import uci
from wayside.acquire.comparison import compare_policies
from wayside.acquire.costs import CostSheet, parse_costs
from wayside.acquire.trials import on_node
from wayside.cli.output import say, say_table
from wayside.dataset import Dataset
from wayside.errors import WaysideWarning
from wayside.learn.folds import folds
from wayside.tables import load_dataset
from wayside.training import TrainOptions, train
from wayside.twin import Twin
from wayside_node.model import MISSING

FOLDS = 5
FIGURES = {
    "saved": "saved",
    "net_saved": "net",
    "agreement": "agreement",
    "accuracy": "accuracy",
    "refined_accuracy": "refined",
    "subset_accuracy": "subset",
    "subset_refined_accuracy": "refined",
}
PAPER = TrainOptions(method="paper", max_bytes=None)


def _sensors(windows_ms: dict[str, int]) -> CostSheet:
    """Assumed costs: each pattern is a 1 mW sensor that keeps the processor awake so long."""
    sensors = {
        pattern: {"attributes": [pattern], "power_mw": 1, "window_ms": window_ms}
        for pattern, window_ms in windows_ms.items()
    }
    return parse_costs({"sensors": sensors})


def _turney_costs() -> CostSheet:
    """Cents as microjoules. A group's discount is its shared part, paid once, like a wake-up."""

    def entries(suffix: str) -> Iterator[list[str]]:
        text = (DATA / f"sensors/heart_costs/heart-disease.{suffix}").read_text()
        return (line.replace(",", " ").replace(":", " ").split() for line in text.splitlines())

    cents = {e[0]: [round(float(price) * 100) for price in e[1:]] for e in entries("expense") if e}
    sensors: dict[str, Any] = {}
    for name, group in (entry for entry in entries("group") if len(entry) == 2):
        wake_uj = cents[name][0] - cents[name][1]
        sensors.setdefault(group, {"attributes": [], "wake_uj": wake_uj})["attributes"].append(
            name
        )
    return parse_costs({"sensors": sensors, "attributes": {n: c[1] for n, c in cents.items()}})


def cases() -> Iterator[tuple[str, Dataset, TrainOptions]]:
    unused = ["freesound_id", "licence", "second"]
    street = load_dataset(DATA / "vehicles/street_frames.csv", None, unused, "recordist")
    yield "street frames", street, PAPER
    room = load_dataset(DATA / "sensors/room_occupancy_estimation.csv", None, ["Time"], "Date")
    kinds = {"*_Temp": 100, "*_Light": 100, "*_Sound": 1000, "*_CO2*": 5000, "*_PIR": 10}
    yield "room occupancy", room, replace(PAPER, costs=_sensors(kinds))
    sensit = load_dataset(DATA / "vehicles/sensit300.csv")
    views = {"acoustic_*": 750, "seismic_*": 750}
    yield "SensIT", sensit, replace(PAPER, costs=_sensors(views))
    yield "heart-c", uci.load("heart-c"), replace(PAPER, costs=_turney_costs())


def savings(dataset: Dataset, options: TrainOptions) -> list[list[str]]:
    """Cross-validated: models, orders, thresholds and subsets never see the test groups."""
    figures, weights = defaultdict(list), []
    for rows, held in folds(dataset, FOLDS):
        past, test = dataset.take(rows), dataset.take(held)
        model = train(past, options).classifier
        training = (model.readings_of(past), past.y)
        found = compare_policies(
            model, model.readings_of(test), test.y, most_rows=len(test), training=training
        )
        weights.append(len(test))
        for outcome in found.outcomes:
            figures[outcome.stop, outcome.policy].append([getattr(outcome, f) for f in FIGURES])
    return [
        [*key, *(f"{mean:.1%}" for mean in np.average(by_fold, axis=0, weights=weights))]
        for key, by_fold in figures.items()
    ]


def check_exact() -> None:
    rows = changed = 0
    read_shares = []
    for _, dataset in uci.datasets():
        model = train(dataset, PAPER).classifier
        readings, twin = model.readings_of(dataset), Twin(model.model)
        read = on_node(model, readings, "exact").read
        early = twin.nb_costs(np.where(read, readings, MISSING)).argmin(axis=1)
        changed += int((early != twin.nb_costs(readings).argmin(axis=1)).sum())
        rows += len(dataset)
        read_shares.append(read.mean())
    say(f"{changed} of {rows:,} labels changed, over {len(read_shares)} tables.")
    say(f"Attributes read, mean over the tables: {np.mean(read_shares):.1%}.")
    sys.exit(1 if changed else 0)


def main() -> None:
    warnings.simplefilter("ignore", WaysideWarning)
    if sys.argv[1:] == ["exact"]:
        check_exact()
    header = ["stop", "policy", *FIGURES.values()]
    for name, dataset, options in cases():
        say(f"\n{name}")
        say_table(header, savings(dataset, options), "<<")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
