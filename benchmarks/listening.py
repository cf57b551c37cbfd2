"""Stopping the listening early on the street clips: time saved against accuracy lost."""

import sys
from functools import partial

import numpy as np

from benchmarks.scenes import STREET
from wayside.audio import Recordings, load_recordings
from wayside.audio.stopping import Calibration, listen
from wayside.cli import output
from wayside.learn.folds import folds
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, fit_tables

_SEEDS = range(10)
_FOLDS = 5
_DISAGREEMENTS = (0.01, 0.02, 0.05, 0.1)
_WINDOWS = 12  # six seconds, the longest clip


def _fit(options: TrainOptions, clips: Recordings) -> Classifier:
    return fit_tables(clips, options).classifier


def main(options: TrainOptions) -> None:
    street = load_recordings(STREET, "recordist")
    # Rules by (right labels, blocks heard, labels changed), over all seeds.
    margins, fixed = np.zeros((len(_DISAGREEMENTS), 3)), np.zeros((_WINDOWS, 2))
    with output.progress("fold seeds") as report:
        for seed in _SEEDS:
            for train, test in folds(street, _FOLDS, seed):
                known, truth = street.take(train), street.y[test]
                classifier = _fit(options, known)
                calibration = Calibration(known, partial(_fit, options), seed)
                heard = listen(classifier, street.take(test), _WINDOWS)
                fixed[:, 0] += (heard.labels == truth[:, None]).sum(axis=0)
                fixed[:, 1] += heard.blocks.sum(axis=0)
                for row, disagreement in zip(margins, _DISAGREEMENTS, strict=True):
                    thresholds = calibration.thresholds(classifier, disagreement)
                    assert thresholds is not None
                    labels, blocks = heard.stopped(thresholds)
                    changed = labels != heard.labels[:, -1]
                    row += (labels == truth).sum(), blocks.sum(), changed.sum()
            report(seed + 1, len(_SEEDS))

    clips = len(street) * len(_SEEDS)
    all_right, all_blocks = fixed[-1]
    output.say(f"--method {options.method}; to the end: {all_right / clips:.2%} right")
    output.say_table(
        ("disagreement", "labels changed", "time saved", "points lost", "fixed duration loses"),
        [
            (
                f"{disagreement:.0%}",
                f"{changed / clips:.1%}",
                f"{1 - blocks / all_blocks:.1%}",
                f"{100 * (all_right - right) / clips:.2f}",
                # Between the two whole numbers of windows that cost as much.
                f"{100 * (all_right - np.interp(blocks, fixed[:, 1], fixed[:, 0])) / clips:.2f}",
            )
            for disagreement, (right, blocks, changed) in zip(_DISAGREEMENTS, margins, strict=True)
        ],
    )


if __name__ == "__main__":
    main(TrainOptions(sys.argv[1]) if sys.argv[1:] else TrainOptions())
