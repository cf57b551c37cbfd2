"""Hui, Yang and Webb's study on their 60 tables, and our scheduler beside theirs.

python -m benchmarks.study [paper] [gain] [settled]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.accuracy import parts
from tests.support import uci
from wayside.cli.output import progress, say, say_table
from wayside.learn.anytime import Histories
from wayside.learn.fit import fit
from wayside.learn.folds import folds
from wayside.learn.reference import log_joints
from wayside.study import Study, StudyOptions, compare, summary
from wayside.study.results import MEASURES

SIX = ("fcfs", "rr", "mmif", "vrpcl", "vaoacl", "skld")
SETTLED_BITS = (2, 4, 6, 8, 12)


def _run(options: StudyOptions, only: list[str] | None = None) -> Study:
    datasets = [replace(dataset, source=name) for name, dataset in uci.datasets(only)]
    with progress("Folds") as report:
        return compare(datasets, options, report)


def paper() -> None:
    study = _run(StudyOptions((*SIX, "hybrid-overlap", "hybrid")))
    say(summary.ends(study))
    for hybrid in ("hybrid-overlap", "hybrid"):
        for part, names in parts().items():
            seven = study.only((*SIX, hybrid), names)
            rows = []
            for step in study.options.steps:
                for measure in MEASURES:
                    found = seven.standing(step, measure)
                    ranks = (f"{rank:.2f}" for rank in found.mean_ranks)
                    f = found.friedman and f"{found.friedman.f:.2f}"
                    records = found.records[1][0], found.records[2][0], found.records[6][2]
                    rows.append((f"{step} {measure}", *ranks, f, *records))
            say_table((part, *seven.schedulers, "F", "rr:fcfs", "mmif:fcfs", "hybrid:mmif"), rows)
            say()
    for step in study.options.steps:
        for measure in MEASURES:
            found = study.standing(step, measure)
            means = " ".join(summary.shown(mean, measure) for mean in found.means)
            say(f"{step} mean {measure}: {means}; overlap:node's rule {found.records[6][7]}")


def gain() -> None:
    for by_worth in (False, True):
        study = _run(StudyOptions(by_worth=by_worth, integers=True))
        for part, names in parts().items():
            some = study.only(tables=names)
            say(f"\n{part}: {summary.setting(some)} {summary.ends(some)}")
            if table := summary.gain_table(some):
                say_table(*table)
        for step in study.options.steps[:2]:
            say_table(*summary.standings_table(study, [study.standing(step, m) for m in MEASURES]))


def _pools(name: str) -> Iterator[tuple[Histories, np.ndarray]]:
    dataset = uci.load(name)
    for train, test in folds(dataset):
        ensemble = fit(dataset.take(train), "paper", None, rehearse=False)
        x = dataset.take(test).columns_for(ensemble.attributes)
        yield Histories.of(log_joints(ensemble, x)), dataset.y[test]


def settled() -> None:
    """What stopping at a gap costs and saves, on the development tables."""
    by_table = []
    for name in parts()["development"]:
        totals, possible = np.zeros((len(SETTLED_BITS), 3)), np.zeros(3)
        for h, y in _pools(name):
            rows = np.arange(len(y))
            last = h.leaders[rows, h.spodes, 0]
            for total, bits in zip(totals, SETTLED_BITS, strict=True):
                done = ((h.gap_bits >= bits) | (h.done >= h.spodes[:, None])).argmax(axis=1)
                labels = h.leaders[rows, done, 0]
                more_wrong = (labels != y).sum() - (last != y).sum()
                total += (labels != last).sum(), more_wrong, done.sum()
            possible += len(y), len(y), h.spodes.sum()
        by_table.append(totals / np.maximum(possible, 1))
    say_table(
        ("", "Labels changed", "Error added", "Steps spent"),
        (
            (f"{bits} bits", *(f"{share:.2%}" for share in mean))
            for bits, mean in zip(SETTLED_BITS, np.mean(by_table, axis=0), strict=True)
        ),
    )


if __name__ == "__main__":
    for measurement in (paper, gain, settled):
        if measurement.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measurement()
