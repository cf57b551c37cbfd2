"""Wayside as a scikit-learn classifier. It answers in the node's integers, from the model file."""

from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from wayside.dataset import Attribute, Dataset, Floats, Ints
from wayside.errors import WaysideError
from wayside.learn.cap import DEFAULT_MAX_BYTES
from wayside.training import TrainOptions, train
from wayside.twin import Twin

_AS_FLOATS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class WaysideClassifier(ClassifierMixin, BaseEstimator):
    """Naive Bayes and SPODEs, trained and quantized as `wayside train` does it.

    NaN is a missing value. A DataFrame's text and categorical columns are nominal attributes, in
    which a value that training did not see counts as missing.

    Parameters
    ----------
    method : "tuned" or "paper"
    max_bytes : the most that the model file may weigh, or None for no cap
    entry_bits : 16 or 8, the width of a table entry
    balance : whether every class counts the same, however rare (tuned only)
    seed : seeds every random choice
    spodes : how many SPODEs to keep, or None for as many as help on held-out rows

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns
    model_ : the model file, as a `wayside.modelfile.Classifier`
    notes_ : what training chose or gave up, in sentences
    """

    def __init__(
        self,
        method: str = "tuned",
        max_bytes: int | None = DEFAULT_MAX_BYTES,
        entry_bits: int = 16,
        balance: bool = False,
        seed: int = 0,
        spodes: int | None = None,
    ) -> None:
        self.method = method
        self.max_bytes = max_bytes
        self.entry_bits = entry_bits
        self.balance = balance
        self.seed = seed
        self.spodes = spodes

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` stay together when training holds rows out."""
        levels = _levels(X)
        x, y = validate_data(self, _coded(X, levels), y, **_AS_FLOATS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise WaysideError("y has only one class, and training needs at least two. Add rows.")
        if groups is not None:
            check_consistent_length(y, groups)
            groups = np.unique(groups, return_inverse=True)[1]
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(x.shape[1])])
        if len(set(names)) < len(names):
            raise WaysideError("X has two columns of one name. Rename one of them.")
        self._attributes = tuple(Attribute(name, levels.get(i)) for i, name in enumerate(names))
        dataset = Dataset("X", self._attributes, x, tuple(map(str, self.classes_)), codes, groups)
        choices = self.method, self.max_bytes, self.entry_bits, self.balance
        options = TrainOptions(*choices, seed=self.seed, spodes=self.spodes)
        trained = train(dataset, options)
        self.model_, self.notes_ = trained.classifier, trained.notes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The label that a node gives after every SPODE."""
        _, costs, _ = self._answer(X)
        return self.classes_[costs.argmin(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The node's probabilities, which are whole 16384ths, scaled to sum to exactly 1."""
        twin, costs, spodes = self._answer(X)
        shares = twin.probabilities(costs, spodes)
        return shares / shares.sum(axis=1, keepdims=True)

    def save(self, path: str | Path) -> None:
        """Write the model file, which every command that takes a MODEL reads."""
        check_is_fitted(self, "model_")
        self.model_.save(path)

    def _answer(self, X: Any) -> tuple[Twin, Any, Any]:
        check_is_fitted(self, "model_")
        levels = {i: a.levels for i, a in enumerate(self._attributes) if a.levels is not None}
        x = validate_data(self, _coded(X, levels), reset=False, **_AS_FLOATS)
        unlabelled: Ints = np.zeros(len(x), np.intp)
        rows = Dataset("X", self._attributes, x, self.model_.classes, unlabelled)
        twin = Twin(self.model_.model)
        return twin, *twin.answer(self.model_.readings_of(rows))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _levels(X: Any) -> dict[int, tuple[str, ...]]:
    """The values of each nominal column of a DataFrame, by position."""
    if not hasattr(X, "iloc") or X.ndim != 2:
        return {}
    nominal = (i for i, dtype in enumerate(X.infer_objects().dtypes) if dtype.kind in "OSU")
    return {i: tuple(sorted(set(map(_text, X.iloc[:, i].dropna())))) for i in nominal}


def _text(value: Any) -> str:
    """A whole number is spelled alike whether or not a gap has turned its column into floats."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _coded(X: Any, levels: dict[int, tuple[str, ...]]) -> Any:
    """`X` with each nominal cell replaced by its place among the levels."""
    if not levels:
        return X
    if not hasattr(X, "iloc") or X.ndim != 2:
        raise WaysideError("This model has nominal attributes. Pass X as a DataFrame.")
    coded = X.copy()
    for i in levels.keys() & range(X.shape[1]):
        place = {level: float(code) for code, level in enumerate(levels[i])}
        column = X.iloc[:, i]
        cells = zip(column, column.isna(), strict=True)
        coded.isetitem(i, [np.nan if gap else place.get(_text(v), np.nan) for v, gap in cells])
    return coded
