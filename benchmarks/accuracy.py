"""Accuracy on the 60 tables and the street frames, what quantizing costs, and time against Weka.

python -m benchmarks.accuracy [quantized] [tuned] [spodes] [street] [unread] [weka]
"""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

import wayside
import wayside_node
import wayside_sim
from benchmarks import DATA
from tests.support import WEKA_JAR, uci
from wayside.cli.output import note, say, say_table
from wayside.dataset import Dataset, Floats
from wayside.evaluation import evaluate
from wayside.learn.cap import DEFAULT_MAX_BYTES
from wayside.learn.fit import fit
from wayside.learn.folds import folds
from wayside.learn.reference import probabilities
from wayside.training import DataOptions, TrainOptions, fit_tables, load_data, reserve_bytes

STREET = DataOptions(ignore=("freesound_id", "licence", "second"), group="recordist")
SEEDS = range(3)


def parts() -> dict[str, list[str]]:
    """Every third table in alphabetical order is for development. Nothing is tuned on the rest."""
    names = sorted(uci.manifest())
    development = names[::3]
    rest = [name for name in names if name not in development]
    return {"all": names, "development": development, "rest": rest}


def _over_tables(header: Sequence[str], measure: Callable[[Dataset], Sequence[float]]) -> None:
    found = {}
    for name, dataset in uci.datasets():
        note(name)
        found[name] = measure(dataset)
    means = {part: np.mean([found[name] for name in names], 0) for part, names in parts().items()}
    rows = ((name, *(f"{v:.3%}" for v in values)) for name, values in (found | means).items())
    say_table(("Table", *header), rows)


def quantized() -> None:
    def measure(dataset: Dataset) -> list[float]:
        wide, narrow = (evaluate(dataset, TrainOptions("paper", None, bits)) for bits in (16, 8))
        errors = [1 - a for a in (wide.float_accuracy, wide.accuracy, narrow.accuracy)]
        return [*errors, wide.agreement, narrow.agreement]

    _over_tables(("Float error", "16-bit", "8-bit", "16-bit agrees", "8-bit agrees"), measure)


def _forest(dataset: Dataset, seed: int = 0) -> Floats:
    """Held-out probabilities from 10 trees of depth 8. Nominal values are given as numbers."""
    from sklearn.ensemble import RandomForestClassifier

    shares = np.zeros((len(dataset), len(dataset.classes)))
    for train, test in folds(dataset, seed=seed):
        forest = RandomForestClassifier(10, max_depth=8, random_state=seed)
        forest.fit(dataset.x[train], dataset.y[train])
        shares[np.ix_(test, forest.classes_)] = forest.predict_proba(dataset.x[test])
    return shares


def _scores(shares: Floats, y: np.ndarray) -> tuple[float, float, float]:
    """Accuracy, balanced accuracy and RMSE."""
    right = shares.argmax(axis=1) == y
    recalls = [right[y == label].mean() for label in np.unique(y)]
    squared = (shares - np.eye(shares.shape[1])[y]) ** 2
    return right.mean(), float(np.mean(recalls)), np.sqrt(squared.mean())


def tuned() -> None:
    def measure(dataset: Dataset) -> list[float]:
        ours, theirs = (evaluate(dataset, TrainOptions(method)) for method in ("tuned", "paper"))
        accuracy, _, rmse = _scores(_forest(dataset), dataset.y)
        errors = [1 - a for a in (ours.accuracy, ours.nb_accuracy, theirs.accuracy, accuracy)]
        return [*errors, ours.rmse, theirs.rmse, rmse, ours.agreement]

    header = (
        "Tuned",
        "Its NB",
        "Paper, capped",
        "Forest",
        "RMSE tuned",
        "paper",
        "forest",
        "Agrees",
    )
    _over_tables(header, measure)


def spodes() -> None:
    """Error in floats with every SPODE that fits, whether or not it helps, and with none."""

    def measure(dataset: Dataset) -> list[float]:
        options, wrong = TrainOptions(), np.zeros(2)
        reserve = reserve_bytes(dataset, options, DataOptions())
        for train, test in folds(dataset):
            whole = fit_tables(dataset.take(train), options, reserve, rehearse=False).ensemble
            x = dataset.take(test).columns_for(whole.attributes)
            for place, ensemble in enumerate((whole, replace(whole, spodes=()))):
                wrong[place] += (probabilities(ensemble, x).argmax(1) != dataset.y[test]).sum()
        return (wrong / len(dataset)).tolist()

    _over_tables(("Every SPODE", "Its NB"), measure)


def street() -> None:
    dataset = load_data(DATA / "vehicles/street_frames.csv", STREET)
    rows = []

    def add(name: str, size: object, scores: Sequence[Sequence[float]]) -> None:
        accuracy, balanced, rmse = np.mean(scores, axis=0)
        each = " ".join(f"{score[0]:.2%}" for score in scores)
        rows.append((name, size, f"{accuracy:.2%}", f"{balanced:.2%}", f"{rmse:.4f}", each))

    add("forest", "", [_scores(_forest(dataset, seed), dataset.y) for seed in SEEDS])
    for method, max_bytes, balance in (
        ("tuned", 4096, False),
        ("tuned", 4096, True),
        ("tuned", DEFAULT_MAX_BYTES, False),
        ("paper", DEFAULT_MAX_BYTES, False),
    ):
        runs = [
            evaluate(
                dataset, TrainOptions(method, max_bytes, balance=balance, seed=seed), 10, STREET
            )
            for seed in SEEDS
        ]
        scores = [(run.accuracy, run.balanced_accuracy, run.rmse) for run in runs]
        add(method + " balanced" * balance, max(run.model_bytes for run in runs), scores)
    say_table(("Model", "Bytes", "Accuracy", "Balanced", "RMSE", "Accuracy by seed"), rows)


def unread() -> None:
    """Error in floats when a random share of the test cells is missing."""
    shares = (0, 0.25, 0.5, 0.75)

    def errors(dataset: Dataset, method: str) -> Floats:
        wrong = np.zeros(len(shares))
        for train, test in folds(dataset):
            ensemble = fit(dataset.take(train), method, DEFAULT_MAX_BYTES, rehearse=False)
            rows = dataset.take(test)
            draws = np.random.default_rng(0).random(rows.x.shape)
            for place, share in enumerate(shares):
                rows.x[draws < share] = np.nan
                answers = probabilities(ensemble, rows.columns_for(ensemble.attributes))
                wrong[place] += (answers.argmax(axis=1) != rows.y).sum()
        return wrong / len(dataset)

    cases = {
        "street": [load_data(DATA / "vehicles/street_frames.csv", STREET)],
        "development": [uci.load(name) for name in parts()["development"]],
    }
    say_table(
        ("Unread", *(f"{share:.0%}" for share in shares)),
        (
            (
                f"{name}, {method}",
                *(f"{e:.1%}" for e in np.mean([errors(d, method) for d in some], 0)),
            )
            for name, some in cases.items()
            for method in ("tuned", "paper")
        ),
    )


def weka() -> None:
    """Whole processes, taking turns. Weka is not asked for its training error or its model."""
    # pip compiles what it installs, but a checkout may be run with PYTHONDONTWRITEBYTECODE.
    for package in (wayside, wayside_node, wayside_sim):
        compileall.compile_dir(package.__path__[0], quiet=1)
    letter = str(DATA / "uci/letter.arff")
    commands = {
        "wayside": [
            *(sys.executable, "-m", "wayside", "evaluate", letter),
            *("--method", "paper", "--max-bytes", "0"),
        ],
        "weka": [
            *("java", "-cp", WEKA_JAR, "weka.classifiers.meta.FilteredClassifier"),
            *("-t", letter, "-x", "10", "-v", "-o"),
            *("-F", "weka.filters.supervised.attribute.Discretize"),
            *("-W", "weka.classifiers.bayes.AODE"),
        ],
    }
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(25):  # single runs vary by a fifth
        for name, command in commands.items():
            before, start_s = os.times(), time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            cpu_s = sum(os.times()[2:4]) - sum(before[2:4])
            seconds[name].append((time.perf_counter() - start_s, cpu_s))
    ours, theirs = (np.median(seconds[name], axis=0) for name in commands)
    rows = ("wayside", ours), ("weka", theirs), ("ratio", theirs / ours)
    say_table(("Median", "Wall s", "CPU s"), ((n, *(f"{v:.2f}" for v in row)) for n, row in rows))


if __name__ == "__main__":
    for measurement in (quantized, tuned, spodes, street, unread, weka):
        if measurement.__name__ in sys.argv[1:] or not sys.argv[1:]:
            say(f"\n{measurement.__name__}")
            measurement()
