"""Training again without some rows, to see how the model answers rows that it has not met."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wayside.dataset import Dataset, Floats, Ints
from wayside.learn.anytime import Histories, step_order
from wayside.learn.binning import spread_rows
from wayside.learn.curve import MOST_POINTS, Curve
from wayside.learn.ensemble import Ensemble, HeldOut
from wayside.learn.folds import inner_folds
from wayside.learn.reference import log_joints, normalised
from wayside.learn.sample import class_importance
from wayside.learn.schedulers import RULES

_FOLDS = 3
_TRAINING_ROWS = 30_000
_ENOUGH_ROWS = 3000  # without groups, one fold of so many says enough
_MOST_CELLS = 2_000_000
_POOL = 16
_STEPS = (0, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 16, 32)
_SHARPNESS = np.geomspace(1 / 4, 2, 25)
_SHARPNESS_SD = 0.25  # of its log, a priori
_SPARED = 0.02  # share of the SPODEs' gain that is not worth more of them


class Rehearsal:
    def __init__(self, dataset: Dataset, learn: Callable[[Dataset], Ensemble], seed: int) -> None:
        self._answers: list[tuple[Histories, Dataset]] = []
        for train, test in inner_folds(dataset, _FOLDS, seed):
            ensemble = learn(dataset.take(train[spread_rows(len(train), _TRAINING_ROWS)]))
            cells_a_row = (1 + len(ensemble.spodes)) * len(dataset.classes)
            held_out = dataset.take(test[: min(_TRAINING_ROWS, _MOST_CELLS // cells_a_row)])
            joints = log_joints(ensemble, held_out.columns_for(ensemble.attributes))
            self._answers.append((Histories.of(joints), replace(held_out, x=held_out.x[:, :0])))
            if dataset.groups is None and len(held_out) >= _ENOUGH_ROWS:
                break

    def sharpness(self, spodes: int, balance: bool) -> Floats:
        """For each count of SPODEs, the power that gives held-out labels the most probability."""
        loss = np.tile((np.log(_SHARPNESS) / _SHARPNESS_SD) ** 2 / 2, (spodes + 1, 1))
        for histories, held_out in self._answers:
            y, importance = held_out.y[:_ENOUGH_ROWS], class_importance(held_out, balance)
            rows = np.arange(len(y))
            for done in range(spodes + 1):
                sums = histories.sums_log2[rows, np.minimum(done, histories.spodes[rows])]
                p = normalised(sums * _SHARPNESS[:, None, None])[:, rows, y]
                loss[done] -= np.log(p + 1e-4) @ importance[rows]  # no one row may decide
        return _SHARPNESS[loss.argmin(axis=1)]

    def held_out(self, spodes: int, balance: bool) -> HeldOut:
        accuracy = self._mean(lambda sums, y: sums.argmax(axis=2) == y[:, None], spodes, balance)
        rows = sum(len(held_out) for _, held_out in self._answers)
        return HeldOut(tuple(accuracy.tolist()), rows, balance)

    def helpful(self, held_out: HeldOut, sharpness: Floats) -> int:
        """How many SPODEs to keep. It is never a count that is less accurate than NB alone.

        The Brier score chooses among the rest, since it is steadier than accuracy.
        """

        def squared_error(sums_log2: Floats, y: Ints) -> Floats:
            p = normalised(sums_log2 * sharpness[:, None])
            p[np.arange(len(y)), :, y] -= 1
            return (p**2).sum(axis=2)

        brier = self._mean(squared_error, len(sharpness) - 1, held_out.balanced)
        gain = np.where(np.array(held_out.accuracy) < held_out.accuracy[0], 0, brier[0] - brier)
        return int(np.argmax(gain >= (1 - _SPARED) * gain.max()))

    def _mean(self, score: Callable[[Floats, Ints], Floats], spodes: int, balance: bool) -> Floats:
        """For each count of SPODEs. `score` takes sums, as rows by counts by classes."""
        scores = []
        for histories, held_out in self._answers:
            done = np.minimum(np.arange(spodes + 1), histories.spodes[:, None])
            sums_log2 = np.take_along_axis(histories.sums_log2, done[:, :, None], axis=1)
            scores.append(score(sums_log2, held_out.y))
        y = np.concatenate([held_out.y for _, held_out in self._answers])
        weights = 1 / np.bincount(y)[y] if balance else None
        return np.average(np.concatenate(scores), axis=0, weights=weights)

    def curve(self, spodes: int) -> Curve:
        steps = [*[s for s in _STEPS if s < spodes][: MOST_POINTS - 1], spodes]
        right = sum(
            _right_answers(replace(h, spodes=np.minimum(h.spodes, spodes)), held_out, steps)
            for h, held_out in self._answers
        )
        rows = sum(len(held_out) for _, held_out in self._answers)
        return Curve(tuple(steps), tuple(np.divide(right, rows).tolist()), _POOL, rows)


def _right_answers(histories: Histories, held_out: Dataset, steps: list[float]) -> Floats:
    priority, right = RULES["doubt"](histories), np.zeros(len(steps))
    is_right = histories.leaders[:, :, 0] == held_out.y[:, None]
    for start in range(0, len(held_out), _POOL):
        pool = slice(start, start + _POOL)
        order = step_order(priority[pool], histories.spodes[pool])
        rows = np.arange(len(histories.spodes[pool]))
        for place, each in enumerate(steps):
            done = np.bincount(order[: int(each * len(rows))], minlength=len(rows))
            right[place] += is_right[pool][rows, done].sum()
    return right
