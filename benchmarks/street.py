"""Accuracy on the street clips by recordist, beside float features and a forest; and on rain."""

import sys
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.scenes import STREET, rain
from tests.support.float_front_end import float_measures
from wayside.audio import AudioOptions, Recordings, load_recordings
from wayside.audio.clips import read_swing
from wayside.audio.folder import indexed, labelled_files
from wayside.audio.model import UNSURE_PERCENT
from wayside.audio.recordings import from_clips
from wayside.cli import output
from wayside.dataset import Ints
from wayside.learn.folds import folds
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, fit_tables
from wayside.twin import Twin
from wayside_sim.sound import BACKGROUND
from wayside_sim.sound.counts import to_counts, to_swing

_SEEDS = range(3)
_FOLDS = 10
UNSURE = -1


def answers(classifier: Classifier, clips: Recordings) -> tuple[Ints, Ints]:
    """Each clip's label, and its result on a node, which is that or UNSURE."""
    twin = Twin(classifier.model)
    costs, spodes = twin.answer(classifier.readings_of(clips))
    sure = twin.probabilities(costs, spodes).max(axis=1) >= UNSURE_PERCENT * 16384 // 100
    return costs.argmin(axis=1), np.where(sure, costs.argmin(axis=1), UNSURE)


def held_out_rain() -> Recordings:
    clips = [wave[:, None] for wave in rain("held-out")]
    return from_clips("rain", clips, [BACKGROUND] * len(clips), AudioOptions())


def _of_counts(swing: np.ndarray, sensor: int) -> np.ndarray:
    return float_measures(to_swing(to_counts(swing)), sensor)


def _cross_validated(clips: Recordings, label: Callable[[Recordings, Recordings], Ints]) -> Ints:
    """Seeds by clips."""
    labels = np.empty((len(_SEEDS), len(clips)), dtype=np.intp)
    for seed in _SEEDS:
        for train, test in folds(clips, _FOLDS, seed):
            labels[seed, test] = label(clips.take(train), clips.take(test))
    return labels


def _forest(augmented: bool) -> Callable[[Recordings, Recordings], Ints]:
    def label(train: Recordings, test: Recordings) -> Ints:
        rows = train.for_training() if augmented else train
        forest = RandomForestClassifier(10, max_depth=8, random_state=0)
        return forest.fit(rows.x, rows.y).predict(test.x)

    return label


def _report(name: str, clips: Recordings, labels: Ints, confusion: bool = False) -> None:
    by_seed = (labels == clips.y).mean(axis=1)
    output.say(f"{name}: {by_seed.mean():.1%} ({', '.join(f'{a:.1%}' for a in by_seed)})")
    if confusion:
        counts = np.zeros((len(clips.classes),) * 2)
        np.add.at(counts, (np.broadcast_to(clips.y, labels.shape), labels), 1 / len(labels))
        errors = counts.sum(axis=0) / counts.sum(axis=1) - 1
        output.say_table(
            ("true class", *clips.classes, "count error"),
            [
                (true, *(f"{count:.0f}" for count in row), f"{error:+.1%}")
                for true, row, error in zip(clips.classes, counts, errors, strict=True)
            ],
        )


def main(options: TrainOptions) -> None:
    def ours(train: Recordings, test: Recordings) -> Ints:
        return answers(fit_tables(train, options).classifier, test)[0]

    names, classes = labelled_files(STREET)
    recordists = indexed(STREET, "recordist", names)

    def swings() -> Iterator[np.ndarray]:
        return (read_swing(STREET / name, AudioOptions()) for name in names)

    street = load_recordings(STREET, "recordist")
    _report(f"{options.method}, integer features", street, _cross_validated(street, ours), True)
    for name, clips, measure in (
        ("the same counts", (to_swing(to_counts(swing)) for swing in swings()), _of_counts),
        ("the files' own samples", swings(), float_measures),
    ):
        exact = from_clips("floats", clips, classes, AudioOptions(), recordists, 0, measure)
        _report(
            f"{options.method}, float features of {name}", exact, _cross_validated(exact, ours)
        )
    _report("forest, with the copies", street, _cross_validated(street, _forest(True)), True)
    _report("forest, clips alone", street, _cross_validated(street, _forest(False)))

    showers = [wave[:, None] for wave in rain("tuning")]
    wet = from_clips(
        "street and rain",
        [*swings(), *showers],
        classes + [BACKGROUND] * len(showers),
        AudioOptions(),
        recordists + [f"rain {clip}" for clip in range(len(showers))],
    )
    background, unheard, on_rain = wet.classes.index(BACKGROUND), held_out_rain(), []

    def with_rain(train: Recordings, test: Recordings) -> Ints:
        classifier = fit_tables(train, options).classifier
        on_rain.append(answers(classifier, unheard)[1])
        return answers(classifier, test)[1]

    vehicles = wet.y != background
    on_vehicles = _cross_validated(wet, with_rain)[:, vehicles]
    output.say("With half of the rain as a background class:")
    for name, results in ("held-out rain", np.array(on_rain)), ("vehicles", on_vehicles):
        rejected, unsure = np.mean(results == background), np.mean(results == UNSURE)
        output.say(f"  {name}: {rejected:.1%} background, {unsure:.1%} unsure")
    named = (on_vehicles != UNSURE) & (on_vehicles != background)
    output.say(f"  the other vehicles: {(on_vehicles == wet.y[vehicles])[named].mean():.1%} right")


if __name__ == "__main__":
    main(TrainOptions(sys.argv[1]) if sys.argv[1:] else TrainOptions())
