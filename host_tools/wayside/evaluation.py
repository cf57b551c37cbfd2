"""Cross-validating the quantized model, beside the float64 one that it was made from."""

import os
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np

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
    )
