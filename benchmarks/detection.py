"""Street clips over held-out rain: the detector alone, and the whole node with its stops."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.scenes import STREET, Scene, Score, scene, score
from tests.support.roadside import Roadside
from wayside.audio import load_recordings
from wayside.cli import output
from wayside.dataset import Floats
from wayside.learn.folds import folds
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, train
from wayside_node.audio import detector
from wayside_node.audio.framing import BLOCK_MS, MICROPHONE
from wayside_node.energy.ledger import Energy
from wayside_node.settings import Options
from wayside_sim.sound import Counts
from wayside_sim.twins import audio_twin

# The comparator is set 4 dB over the rain's rms; that was chosen on the tuning half.
TRIGGER_DB = 33.5
_DISAGREEMENT = 0.05
_FOLDS = 5
_HEADER = ("exactly one", "twice", "missed", "false an hour")


def detect(counts: Counts) -> Floats:
    """Each vehicle's first and last loud moment, in seconds, with the default settings."""
    ear, spans, first, last = detector.Detector(Options()), [], 0, 0
    levels = audio_twin.level_cdb(audio_twin.measure(counts, MICROPHONE), MICROPHONE)
    for block, level in enumerate(levels.tolist()):
        event = ear.hear(level)
        if event == detector.LOUD:
            first, last = block if ear.length == 1 else first, block + 1
        elif event == detector.ENDED and ear.vehicle:
            spans.append((first, last))
    return np.array(spans) * BLOCK_MS / 1000


def _cells(*scores: Score) -> list[str]:
    """The mean of scores on roads of about one length."""
    once, twice, missed, false = np.mean([list(vars(each).values()) for each in scores], axis=0)
    return [f"{once:.1%}", f"{twice:.1%}", f"{missed:.1%}", f"{false:.1f}"]


def _detector_rows() -> Iterator[list[str]]:
    roads: dict[str, dict[str, Any]] = {
        "10 dB": {},
        "6 dB": {"above_db": 6},
        "3 dB": {"above_db": 3},
        "10 dB, rain not levelled": {"levelled": False},
        "10 dB, 1 s between vehicles": {"gap_s": 1},
        "10 dB, overlapping by 1 s": {"gap_s": -1},
    }
    for name, how in roads.items():
        road = scene("held-out", **how)
        yield [name, *_cells(score(road, detect(road.counts)))]


def _node_rows() -> Iterator[list[str]]:
    """Each fold's model hears a road made of the clips that it was not trained on."""
    street = load_recordings(STREET, "recordist")
    runs: list[tuple[Classifier, Scene]] = []
    for seed, (known, unknown) in enumerate(folds(street, _FOLDS, 0)):
        trained = train(street.take(known), TrainOptions(disagreement=_DISAGREEMENT))
        runs.append((trained.classifier, scene("held-out", seed=seed, clips=unknown)))
    nodes: dict[str, dict[str, Any]] = {
        "always listening": {"wake": "always"},
        "pin, up to 5 s": {},
        "pin, margin stop": {"stop": "margin"},
        "pin, up to 3 s": {"listen_ms": 3000},
        "pin, up to 2.5 s": {"listen_ms": 2500},
    }
    for name, settings in nodes.items():
        scores, joules, right = [], 0.0, 0
        for classifier, road in runs:
            board = Roadside(road.counts[:, None], TRIGGER_DB)
            joules += board.run(classifier, **settings).ledger.spent(Energy()).microjoules() / 1e6
            heard_s = board.heard_s()
            scores.append(score(road, heard_s))
            for (start_s, end_s), clip in zip(road.spans_s, road.clips, strict=True):
                own = np.flatnonzero((heard_s[:, 0] < end_s) & (heard_s[:, 1] > start_s))
                label = board.results[own[0]]["label"] if len(own) else ""
                right += label == street.classes[street.y[clip]]
        hours = sum(road.hours for _, road in runs)
        yield [
            name,
            *_cells(*scores),
            f"{right / len(street):.1%}",
            f"{joules:.0f}",
            f"{hours:.2f}",
        ]


def main() -> None:
    output.say_table(("detector alone", *_HEADER), _detector_rows())
    output.say()
    output.say_table(("whole node", *_HEADER, "right", "joules", "hours"), _node_rows())


if __name__ == "__main__":
    main()
