"""From labelled rows to an ensemble."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from wayside.dataset import Dataset
from wayside.errors import WaysideError, suggest
from wayside.learn.blas import one_blas_thread
from wayside.learn.cap import Cap
from wayside.learn.ensemble import Ensemble
from wayside.learn.paper import fit_paper

METHODS = ("tuned", "paper")


def fit(
    dataset: Dataset,
    method: str = "tuned",
    max_bytes: int | None = None,
    entry_bits: int = 16,
    costs: Mapping[str, float] | None = None,
    balance: bool = False,
    seed: int = 0,
    rehearse: bool | None = None,
    max_cycles: int | None = None,
) -> Ensemble:
    """Learn an ensemble whose model file takes at most `max_bytes` (None or 0: no cap).

    `tuned` leaves out attributes that are not worth their `costs`, given by name in any one unit,
    and with `balance` counts every class the same. It also chooses attributes and bins so that
    `Predictor.label` takes at most `max_cycles`.

    To `rehearse` is to train three times more, each without some rows. That gives the held-out
    curve, and calibrates `tuned`. It changes no label. By default only `tuned` does it.
    """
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
    if balance and method == "paper":
        raise WaysideError("The method 'paper' cannot balance classes. Use --method tuned.")
    if max_cycles is not None and method == "paper":
        raise WaysideError("The method 'paper' takes no --max-cycles. Use --method tuned.")
    if seed < 0:
        raise WaysideError(f"The seed is {seed}. Give one that is not negative.")

    cap = Cap(dataset.source, dataset.classes, max_bytes or None, entry_bits, max_cycles)
    learn = partial(fit_paper, cap=cap)
    if method == "tuned":
        from wayside.learn.tuned import fit_tuned  # its optimiser is slow to load

        learn = partial(fit_tuned, cap=cap, costs=costs, balance=balance, seed=seed)
    with one_blas_thread(method):
        ensemble = learn(dataset)
        if not (method == "tuned" if rehearse is None else rehearse):
            return ensemble

        from wayside.learn.rehearsal import Rehearsal

        rehearsal, spodes = Rehearsal(dataset, learn, seed), len(ensemble.spodes)
        sharpness = rehearsal.sharpness(spodes, balance) if method == "tuned" else None
        return replace(ensemble, sharpness=sharpness, curve=rehearsal.curve(spodes))
