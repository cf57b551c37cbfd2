"""Accuracy on the 60 tables, and what quantizing costs.

python -m benchmarks.accuracy [quantized] [tuned]
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np

from tests.support import uci
from wayside.cli.output import note, say, say_table
from wayside.dataset import Dataset, Floats
from wayside.evaluation import evaluate
from wayside.learn.folds import folds
from wayside.training import TrainOptions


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


if __name__ == "__main__":
    for measurement in (quantized, tuned):
        if measurement.__name__ in sys.argv[1:] or not sys.argv[1:]:
            say(f"\n{measurement.__name__}")
            measurement()
