"""Cross-validating the quantized model, beside the float64 one that it was made from."""

import os
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Dataset, Ints
from wayside.learn import reference
from wayside.learn.blas import one_blas_thread
from wayside.learn.folds import folds
from wayside.training import DataOptions, Progress, TrainOptions, fit_tables, reserve_bytes
from wayside.twin import Twin
from wayside_node.engine.workspace import CERTAIN

# Folds run side by side, as far as each one's copy of the data allows.
_MOST_THREADS = 4
_CELLS_AT_ONCE = 40_000_000


@dataclass(frozen=True)
class Evaluation:
    """Shares are of all rows, each of which is tested once, with every SPODE."""

    accuracy: float
    balanced_accuracy: float
    rmse: float
    agreement: float
    """The share of rows that get the same label in integers as in float64."""
    model_bytes: int
    """The largest of the folds' models, with room for all that `train` adds."""
    float_accuracy: float
    nb_accuracy: float
    rows: int
    folds: int
    classes: tuple[str, ...]
    confusion: list[list[int]]
    """True class by given label."""
    accuracy_low: float = 0.0
    accuracy_high: float = 1.0
    """The ends of a 90% interval for the accuracy on other groups like these."""
    groups: int = 0
    """How many it rests on. With none, it takes the rows to be independent."""
    count_errors: tuple[float | None, ...] = ()
    """For each class, its labels over its rows, less one. It holds only for this mix."""


def accuracy_interval(right: NDArray[np.bool_], groups: Ints | None = None) -> tuple[float, float]:
    """Clopper and Pearson's 90% interval, for the number of independent rows that these are worth.

    That is Korn and Graubard's method (Survey Methodology 24, 1998) for clustered samples.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    share, worth = float(right.mean()), float(len(right))
    if groups is not None:
        group_of = np.unique(groups, return_inverse=True)[1]
        residuals = np.bincount(group_of, right - share)
        count = len(residuals)
        if count < 2:
            return 0.0, 1.0
        variance = float(residuals @ residuals) * count / (count - 1) / len(right) ** 2
        # Where no row differs from the others, nothing shows that a group is more than one row.
        worth = count if share in (0, 1) else share * (1 - share) / max(variance, 1e-12)
        worth = min(worth, len(right)) * (ndtri(0.95) / stdtrit(count - 1, 0.95)) ** 2
    hits, misses = share * worth, (1 - share) * worth
    return (
        float(betaincinv(hits, misses + 1, 0.05)) if hits else 0.0,
        float(betaincinv(hits + 1, misses, 0.95)) if misses else 1.0,
    )


def evaluate(
    dataset: Dataset,
    options: TrainOptions | None = None,
    fold_count: int = 10,
    read_as: DataOptions | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Stratified cross-validation, with groups kept whole. Each fold learns its own cuts."""
    options = options or TrainOptions()
    reserve = reserve_bytes(dataset, options, read_as or DataOptions())
    classes = len(dataset.classes)
    labels, float_labels, nb_labels = np.empty((3, len(dataset)), np.intp)
    shares = np.empty((len(dataset), classes))
    splits = folds(dataset, fold_count, options.seed)

    def test_fold(split: tuple[Ints, Ints]) -> int:
        training, testing = split
        trained = fit_tables(dataset.take(training), options, reserve)
        tested = dataset.take(testing)
        readings = trained.classifier.readings_of(tested)
        twin = Twin(trained.classifier.model)
        costs, spodes = twin.answer(readings)
        labels[testing] = costs.argmin(axis=1)
        shares[testing] = twin.probabilities(costs, spodes) / CERTAIN
        nb_labels[testing] = twin.nb_costs(readings).argmin(axis=1)
        x = tested.columns_for(trained.ensemble.attributes)
        float_labels[testing] = reference.probabilities(trained.ensemble, x).argmax(axis=1)
        return len(trained.classifier.blob) + reserve

    model_bytes = 0
    at_once = min(
        os.cpu_count() or 1, _MOST_THREADS, max(1, _CELLS_AT_ONCE // (dataset.x.size or 1))
    )
    # The pool's threads are daemons, so Ctrl-C need not wait.
    with one_blas_thread(options.method), ThreadPool(at_once) as threads:
        for done, fold_bytes in enumerate(threads.imap(test_fold, splits), 1):
            model_bytes = max(model_bytes, fold_bytes)
            if progress:
                progress(done, len(splits))
    y = dataset.y.astype(np.intp)
    confusion = np.bincount(y * classes + labels, minlength=classes**2).reshape(classes, classes)
    present = confusion.sum(axis=1) > 0
    low, high = accuracy_interval(labels == y, dataset.groups)
    totals = zip(confusion.sum(axis=0).tolist(), confusion.sum(axis=1).tolist(), strict=True)
    return Evaluation(
        accuracy=float(np.mean(labels == y)),
        balanced_accuracy=float(
            np.mean(confusion.diagonal()[present] / confusion.sum(1)[present])
        ),
        rmse=float(np.sqrt(np.mean((shares - np.eye(classes)[y]) ** 2))),
        agreement=float(np.mean(labels == float_labels)),
        model_bytes=model_bytes,
        float_accuracy=float(np.mean(float_labels == y)),
        nb_accuracy=float(np.mean(nb_labels == y)),
        rows=len(dataset),
        folds=len(splits),
        classes=dataset.classes,
        confusion=confusion.tolist(),
        accuracy_low=low,
        accuracy_high=high,
        groups=0 if dataset.groups is None else len(np.unique(dataset.groups)),
        count_errors=tuple(given / rows - 1 if rows else None for given, rows in totals),
    )
