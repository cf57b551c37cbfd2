"""The share right under each scheduler, when a convoy can pay for one SPODE a vehicle.

The models are `train`'s defaults, tested on held-out rows in the firmware's integers.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks import DATA
from tests.support import uci
from wayside.answering.answers import PoolOptions
from wayside.answering.vectorised import answer_with_twin
from wayside.dataset import Dataset
from wayside.learn.blas import one_blas_thread
from wayside.learn.folds import folds
from wayside.training import DataOptions, TrainOptions, fit_tables, load_data
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.pool import DEFAULT, Pool
from wayside_node.engine.schedulers import SCHEDULERS

CONVOY = 8
FOLDS = 3
STREET = DataOptions(ignore=("freesound_id", "licence", "second"), group="recordist")


def datasets() -> Iterator[tuple[str, Dataset]]:
    for name in ("vehicle", "pendigits", "satellite", "letter"):
        yield name, uci.load(name)
    yield "SensIT", load_data(DATA / "vehicles/sensit300.csv")
    yield "street frames", load_data(DATA / "vehicles/street_frames.csv", STREET)


def row(name: str, dataset: Dataset) -> str:
    right: dict[str, list[np.ndarray]] = {}
    kept, allowances_nj = [], []
    for training, testing in folds(dataset, FOLDS):
        classifier = fit_tables(dataset.take(training), TrainOptions()).classifier
        readings = classifier.readings_of(dataset.take(testing))
        pools = {rule: Pool(classifier.model, Ledger(), CONVOY, rule) for rule in SCHEDULERS}
        spare_nj = CONVOY * pools[DEFAULT].step_nj
        kept.append(len(classifier.model.parents))
        allowances_nj.append(pools[DEFAULT].nb_nj + spare_nj / CONVOY)
        # A scheduler whose steps cost more gets fewer.
        trials = {"NB": PoolOptions(steps=0), "all": PoolOptions()} | {
            rule: PoolOptions(rule, CONVOY, spare_nj // pool.step_nj)
            for rule, pool in pools.items()
        }
        for title, options in trials.items():
            labels = answer_with_twin(classifier, readings, np.zeros(0, int), options).labels
            right.setdefault(title, []).append(labels == dataset.y[testing])
    hits = {title: np.concatenate(parts).astype(float) for title, parts in right.items()}
    gain = hits["all"] - hits["NB"]
    cells = (
        f"{name}, {len(dataset):,} rows",
        f"{np.mean(kept):.0f}",
        f"{np.mean(allowances_nj) / 1000:.1f}",
        *(f"{100 * found.mean():.1f}" for found in hits.values()),
        f"{100 * gain.mean():+.1f} ± {196 * gain.std() / len(gain) ** 0.5:.1f}",
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print(f"| Data | SPODEs | µJ | NB | All | {' | '.join(SCHEDULERS)} | All less NB |")
    with one_blas_thread("tuned"):
        for named in datasets():
            print(row(*named), flush=True)
