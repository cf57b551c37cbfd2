"""Cross-validating the schedulers. A pool is one test fold, and steps are counted per pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np

from wayside.dataset import Dataset, Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside.learn.anytime import Histories, step_order
from wayside.learn.ensemble import Ensemble
from wayside.learn.fit import fit
from wayside.learn.folds import folds
from wayside.learn.ordering import by_worth
from wayside.learn.reference import calibrated, log_joints
from wayside.learn.schedulers import RULES, Rule, name_of, priorities
from wayside.modelfile import Classifier, quantize
from wayside.study.members import Members
from wayside.study.results import SHARES, Study, StudyOptions, TableResult
from wayside.twin import Twin, scheduler_keys
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.engine.workspace import CERTAIN

MAX_POOL_CELLS = 40_000_000
"""Rows in a fold, times estimators, times classes. A pool this large needs about 3 GB."""

MAX_STEPS = 10**9

_CURVE_STEPS = sorted({round(n * 10.0**power) for power in range(9) for n in (1, 1.4, 2, 3, 5, 7)})


@dataclass(frozen=True, eq=False)
class _Pool:
    """Every state of every row, in either arithmetic."""

    labels: Ints
    probabilities: Floats
    spodes: Ints
    priority: Callable[[str | Rule], Floats | Ints]


def compare(
    datasets: Sequence[Dataset],
    options: StudyOptions | None = None,
    progress: Callable[[int, int], None] | None = None,
    members: Members | None = None,
) -> Study:
    """Each scheduler's error and RMSE against steps, on each dataset.

    `members` take the place of NB and the SPODEs.
    """
    options = options or StudyOptions()
    _check(options)
    ours = options.method != "paper" or options.max_bytes or options.by_worth or options.integers
    if members and ours:
        raise WaysideError(
            "Other members take no method, max_bytes, by_worth or integers. Leave those out."
        )
    if not datasets:
        raise WaysideError("There is nothing to compare on. Name at least one table.")
    splits = [folds(dataset, options.folds, options.seed) for dataset in datasets]
    longest = max(
        len(test) * (members.count if members else len(dataset.attributes))
        for dataset, split in zip(datasets, splits, strict=True)
        for _, test in split
    )
    curve_steps = (step for step in _CURVE_STEPS if step < longest)
    steps = np.array(sorted({0, *curve_steps, longest, *options.steps}))
    done, total = 0, sum(map(len, splits))
    tables = []
    for dataset, split in zip(datasets, splits, strict=True):
        losses = np.zeros((2, len(options.schedulers), len(steps) + len(SHARES)))
        for train, test in split:
            if progress:
                progress(done, total)
            parts = dataset.take(train), dataset.take(test)
            pool = _members_pool(*parts, members) if members else _pool(*parts, options)
            losses += _losses(pool, dataset.y[test], options.schedulers, steps)
            done += 1
        error = losses[0] / len(dataset)
        rmse = np.sqrt(losses[1] / len(dataset) / len(dataset.classes))
        by_step, by_share = np.s_[:, : len(steps)], np.s_[:, len(steps) :]
        name = PurePath(dataset.source).name
        tables.append(
            TableResult(name, len(dataset), error[by_step], rmse[by_step], error[by_share])
        )
    return Study(options, tuple(steps.tolist()), tuple(tables), members.name if members else None)


def _check(options: StudyOptions) -> None:
    known = SCHEDULERS if options.integers else RULES
    names = [name_of(scheduler) for scheduler in options.schedulers]
    for name, scheduler in zip(names, options.schedulers, strict=True):
        if options.integers and (callable(scheduler) or (name in RULES and name not in known)):
            raise WaysideError(f"The scheduler {name!r} runs only in floats. Drop --integers.")
        if callable(scheduler) and names.count(name) > 1:
            raise WaysideError(f"Two schedulers are called {name!r}. Give each a name, with def.")
        if not callable(scheduler) and name not in known:
            raise WaysideError(f"There is no scheduler {name!r}. {suggest(name, known)}")
    if not names or len(set(names)) < len(names):
        raise WaysideError("Name at least one scheduler in --schedulers, and each only once.")
    if not options.steps or not all(0 <= step <= MAX_STEPS for step in options.steps):
        raise WaysideError(f"--steps takes counts from 0 to {MAX_STEPS:,}, such as 200,2000.")


def _check_size(tested: Dataset, estimators: int) -> None:
    cells = len(tested) * estimators * len(tested.classes)
    if cells > MAX_POOL_CELLS:
        raise WaysideError(
            f"{tested.source}: a pool of {len(tested):,} rows has {cells:,} estimates, and the "
            f"limit is {MAX_POOL_CELLS:,}. Use more --folds, a --max-bytes, or fewer rows."
        )


def _members_pool(training: Dataset, tested: Dataset, members: Members) -> _Pool:
    _check_size(tested, members.count)
    histories = members.histories(training, tested)
    labels, priority = histories.leaders[:, :, 0], partial(priorities, histories)
    return _Pool(labels, histories.probabilities, histories.spodes, priority)


def _pool(training: Dataset, tested: Dataset, options: StudyOptions) -> _Pool:
    ensemble = fit(training, options.method, options.max_bytes, seed=options.seed)
    _check_size(tested, 1 + len(ensemble.spodes))
    if options.by_worth and options.method == "paper":  # the other method's already are
        ensemble = by_worth(ensemble, training)
    if options.integers:
        return _integer_pool(Classifier(quantize(ensemble, training)), tested)
    return _float_pool(ensemble, tested)


def _float_pool(ensemble: Ensemble, tested: Dataset) -> _Pool:
    histories = Histories.of(log_joints(ensemble, tested.columns_for(ensemble.attributes)))
    return _Pool(
        histories.leaders[:, :, 0],
        calibrated(ensemble, histories.sums_log2, histories.done),
        histories.spodes,
        partial(priorities, histories),
    )


def _integer_pool(classifier: Classifier, tested: Dataset) -> _Pool:
    twin = Twin(classifier.model)
    history = twin.history(classifier.readings_of(tested))
    return _Pool(
        history.costs.argmin(axis=2),
        twin.probabilities(history.costs, np.arange(history.costs.shape[1])) / CERTAIN,
        history.spodes,
        lambda scheduler: scheduler_keys(history, name_of(scheduler)),
    )


def _losses(pool: _Pool, y: Ints, schedulers: Sequence[str | Rule], steps: Ints) -> Floats:
    """Wrong labels and squared error, by scheduler, at each count and then each share of steps."""
    truth = np.arange(pool.probabilities.shape[2]) == y[:, None, None]
    by_state = np.stack([pool.labels != y[:, None], ((pool.probabilities - truth) ** 2).sum(2)])
    stops = [*steps, *(int(share * pool.spodes.sum()) for share in SHARES)]
    rows = np.arange(len(y))
    losses = np.empty((2, len(schedulers), len(stops)))
    for place, scheduler in enumerate(schedulers):
        order = step_order(pool.priority(scheduler), pool.spodes)
        done = np.array([np.bincount(order[:stop], minlength=len(y)) for stop in stops])
        losses[:, place] = by_state[:, rows, done].sum(axis=2)
    return losses
