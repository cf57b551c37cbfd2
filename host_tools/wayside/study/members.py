"""Other ensembles for the study to schedule, such as a forest's trees. No node runs them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayside.dataset import Dataset, Floats
from wayside.errors import WaysideError
from wayside.learn.anytime import Histories

_FLOOR = 1e-3  # added to every probability, since some schedulers take the log of a pure leaf's 0


@dataclass(frozen=True)
class Members:
    """Every row gets the first member, and each step adds one more to the average."""

    name: str
    count: int
    answer: Callable[[Dataset, Dataset], Floats]
    """Given training rows and test rows, probabilities: test rows by members by classes."""

    def histories(self, training: Dataset, tested: Dataset) -> Histories:
        given = np.asarray(self.answer(training, tested), np.float64)
        shape = len(tested), self.count, len(tested.classes)
        if given.shape != shape or not ((given >= 0) & (given <= 1)).all():
            raise WaysideError(
                f"{tested.source}: {self.name} must give probabilities from 0 to 1, as rows by "
                f"members by classes, {shape}. It gave an array of shape {given.shape}."
            )
        return Histories.of(np.log2(given + _FLOOR))


def trees(forest: Any) -> Members:
    """The trees of a scikit-learn forest, refitted on each fold. Nominal values are numbers."""
    from sklearn.base import clone
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    if not isinstance(forest, RandomForestClassifier | ExtraTreesClassifier):
        raise WaysideError(
            "`trees` takes a RandomForestClassifier or an ExtraTreesClassifier. For a "
            f"{type(forest).__name__}, build `Members`."
        )

    def answer(training: Dataset, tested: Dataset) -> Floats:
        fitted = clone(forest).fit(training.x, training.y)
        shares = np.zeros((len(tested), forest.n_estimators, len(tested.classes)))
        each = [tree.predict_proba(tested.x) for tree in fitted.estimators_]
        shares[:, :, fitted.classes_] = np.stack(each, axis=1)
        return shares

    return Members(f"a forest of {forest.n_estimators} trees", forest.n_estimators, answer)
