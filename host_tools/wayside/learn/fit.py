"""From labelled rows to an ensemble."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from numbers import Integral

import numpy as np

from wayside.dataset import Dataset
from wayside.errors import WaysideError, suggest
from wayside.learn.blas import one_blas_thread
from wayside.learn.cap import MOST_SPODES, Cap
from wayside.learn.ensemble import Ensemble
from wayside.learn.paper import fit_paper

METHODS = ("tuned", "paper")

Fits = dict[tuple[Cap, int], Ensemble]
"""What has been learned so far with one set of options, so that no rows are fitted twice."""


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
    spodes: int | None = None,
    *,
    with_copies: Callable[[Dataset], Dataset] | None = None,
    fits: Fits | None = None,
) -> Ensemble:
    """Learn an ensemble whose model file takes at most `max_bytes` (None or 0: no cap).

    `tuned` leaves out attributes that are not worth their `costs`, given by name in any one unit,
    and with `balance` counts every class the same. It also chooses attributes and bins so that
    Naive Bayes's kernel takes at most `max_cycles`.

    To `rehearse` is to train three times more, each without some rows. That gives the held-out
    curve, calibrates `tuned`, and drops the SPODEs that do not help it. By default only `tuned`
    does it. `spodes` instead keeps the first so many, or as many as there are.

    `with_copies` adds altered copies to any rows that are learned from, and never to test rows.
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
    if spodes is not None and not (isinstance(spodes, Integral) and spodes >= 0):
        raise WaysideError(f"{spodes!r} SPODEs: give a whole number, 0 or more.")

    most = max(MOST_SPODES, spodes or 0)
    cap = Cap(dataset.source, dataset.classes, max_bytes or None, entry_bits, max_cycles, most)
    learner = partial(fit_paper, cap=cap)
    if method == "tuned":
        from wayside.learn.tuned import fit_tuned  # its optimiser is slow to load

        learner = partial(fit_tuned, cap=cap, costs=costs, balance=balance, seed=seed)

    def learn(rows: Dataset) -> Ensemble:
        rows = with_copies(rows) if with_copies else rows
        if fits is None:
            return learner(rows)
        key = cap, digest(rows)
        if key not in fits:
            fits[key] = learner(rows)
        return fits[key]

    with one_blas_thread(method):
        ensemble = learn(dataset)
        if not (method == "tuned" if rehearse is None else rehearse):
            return replace(ensemble, spodes=ensemble.spodes[:spodes])

        from wayside.learn.rehearsal import Rehearsal

        rehearsal, fitted = Rehearsal(dataset, learn, seed), len(ensemble.spodes)
        held_out, sharpness = rehearsal.held_out(fitted, balance), None
        if method == "tuned":
            sharpness = rehearsal.sharpness(fitted, balance)
            if spodes is None:
                spodes = rehearsal.helpful(held_out, sharpness)
        kept = ensemble.spodes[:spodes]
        return replace(
            ensemble,
            spodes=kept,
            sharpness=None if sharpness is None else sharpness[: len(kept) + 1],
            curve=rehearsal.curve(len(kept)),
            held_out=held_out,
        )


def digest(rows: Dataset) -> int:
    """Recognises the same rows."""
    return zlib.crc32(np.ascontiguousarray(rows.x).data, zlib.crc32(rows.y.tobytes()))
