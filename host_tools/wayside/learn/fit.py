"""From labelled rows to an ensemble."""

from collections.abc import Mapping

import numpy as np

from wayside.dataset import Dataset
from wayside.errors import WaysideError, suggest
from wayside.learn.cap import Cap
from wayside.learn.ensemble import Ensemble
from wayside.learn.paper import fit_paper

METHODS = ("paper",)


def fit(
    dataset: Dataset,
    method: str,
    max_bytes: int | None = None,
    entry_bits: int = 16,
    costs: Mapping[str, float] | None = None,
    balance: bool = False,
    seed: int = 0,
) -> Ensemble:
    """Learn an ensemble whose model file takes at most `max_bytes` (None: no cap)."""
    if method not in METHODS:
        raise WaysideError(f"There is no method {method!r}. {suggest(method, METHODS)}")
    if len(np.unique(dataset.y)) < 2:
        raise WaysideError(
            f"{dataset.source}: training needs rows of at least two classes in "
            f"{dataset.target!r}. Add rows, or name the class column with --target."
        )
    if not any(attribute.levels is None or attribute.levels for attribute in dataset.attributes):
        raise WaysideError(
            f"{dataset.source}: there is no attribute to learn from. Add columns, or ignore fewer."
        )
    return fit_paper(dataset, Cap(dataset.source, dataset.classes, max_bytes, entry_bits))
