"""The figures of models/road.md. Name the parts to run: clips, roads, own, pico."""

import csv
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from benchmarks.roads import ROADS, VEHICLES, rows_of, swing_of
from tests.support.passes import labels_on_a_node
from tests.support.pico_road import play, settings_for, vehicles_in
from wayside.answering import classify, read_rows
from wayside.audio import AudioOptions, Recordings, load_recordings
from wayside.cli import output
from wayside.counting import count
from wayside.device.heap import node_files
from wayside.evaluation import evaluate
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.scoring import match
from wayside_sim.sound import to_counts
from wayside_sim.sound.cnossos import HEAVY, LIGHT, cnossos_voices
from wayside_sim.sound.road import random_road
from wayside_sim.sound.voices import voice_of

ROAD = load(shipped("models") / "road.wsm")
_HEADER = ("vehicles", "heavy", "called heavy", "F1")
_LEARNING_VEHICLES = 30


def _cells(true: int, called: int, right: int, vehicles: int) -> list[Any]:
    f1 = f"{2 * right / (true + called):.2f}" if true else ""
    return [vehicles, f"{true / vehicles:.1%}", f"{called / vehicles:.1%}", f1]


def _tilted(db_an_octave: float) -> Callable[[Any], Any]:
    def recorder(wave: Any) -> Any:
        octaves = np.log2(np.fft.rfftfreq(len(wave), 1 / RATE_HZ).clip(30) / 500)
        return np.fft.irfft(np.fft.rfft(wave) * 10 ** (db_an_octave * octaves / 20))

    return recorder


def _of_clips(pattern: str, recorder: Callable[[Any], Any]) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        for path in (VEHICLES / "grilstad").glob(pattern):
            wave = recorder(soundfile.read(path)[0])
            soundfile.write(
                Path(folder, f"{path.parent.name}{path.stem}.wav"), wave.clip(-1, 1), RATE_HZ
            )
        names, x = read_rows(ROAD, folder)
    called = classify(ROAD, x).labels == ROAD.classes.index(HEAVY)
    large = np.char.startswith(names or [], "large")
    return _cells(large.sum(), called.sum(), np.sum(large & called), len(large))


def clips() -> None:
    recorders: dict[str, Callable[[Any], Any]] = {
        "as recorded": lambda wave: wave,
        "+12 dB": lambda wave: wave * 4,
        "-12 dB": lambda wave: wave / 4,
        "+3 dB an octave": _tilted(3),
        "-3 dB an octave": _tilted(-3),
        "each clip levelled": lambda wave: 0.05 * wave / wave.std(),
    }
    rows = [[name, *_of_clips("[lm]*/*.flac", recorder)] for name, recorder in recorders.items()]
    rows.append(["cars alone", *_of_clips("medium/*.flac", recorders["as recorded"])])
    output.say_table(("Grilstad", *_HEADER), rows)


def _truth(name: str) -> list[tuple[float, bool]]:
    with open(ROADS / f"{name}.csv", newline="", encoding="utf-8") as table:
        return [(float(row["time_s"]), row["size"] == "large") for row in csv.DictReader(table)]


def _scored(truth: list[tuple[float, bool]], found: list[tuple[float, bool]]) -> list[Any]:
    """Each vehicle is its time, and whether it is heavy."""
    pairs = match([time_s for time_s, _ in truth], [time_s for time_s, _ in found])
    right = sum(truth[i][1] and found[j][1] for i, j in pairs)
    true, called = (sum(heavy for _, heavy in each) for each in (truth, found))
    return _cells(true, called, right, len(truth))


def _counted(path: Path) -> list[tuple[float, bool]]:
    return [(one.time_s, one.label == HEAVY) for one in count(path, ROAD).vehicles]


def roads() -> None:
    rows = [
        [name, *_scored(_truth(name), _counted(ROADS / f"{name}.flac"))]
        for name in ("busy", "quiet")
    ]
    cars = [row for row in rows_of("grilstad") if row["file"].startswith("medium")]
    for name, voices in (
        ("Grilstad's cars", [voice_of(swing_of("grilstad", row, 6), LIGHT) for row in cars]),
        ("CNOSSOS-EU's cars", cnossos_voices(400, 11, heavy_share=0)),
    ):
        road = random_road(3600, 500, 11, voices=voices)
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(Path(folder, "road.wav"), (road.swing / 2048).clip(-1, 1), RATE_HZ)
            found = _counted(Path(folder, "road.wav"))
        rows.append([name, *_scored([(one.time_s, False) for one in road.truth], found)])
    output.say_table(("rendered road", *_HEADER), rows)


def own() -> None:
    """Whether users' own models should measure against the road."""
    rows = []
    for folder, group in ("grilstad", "half_hour"), ("street", "recordist"):
        heard: list[Recordings] = [
            load_recordings(VEHICLES / folder, group, AudioOptions((), 0, 2048, against_road))
            for against_road in (False, True)
        ]
        found = [evaluate(each, fold_count=5) for each in heard]
        rows.append([folder, *(f"{e.accuracy:.1%}, {e.balanced_accuracy:.1%}" for e in found)])
    output.say_table(("accuracy, balanced", "as they are", "--against-road"), rows)


def pico() -> None:
    rows = []
    for name in "busy", "quiet":
        counts = to_counts(soundfile.read(ROADS / f"{name}.flac", dtype="float32")[0] * 2048)
        with Pico(node_files(ROAD.blob, settings_for((5, 8.5)))) as board:
            play(board, counts)
            board.run(30_000, until="W1 boot")
            lines = vehicles_in(board.run(len(counts) * 1000 // RATE_HZ + 8000))
        twin = labels_on_a_node(counts, ROAD)
        alike = sum(line["label"] == one[1] for line, one in zip(lines, twin, strict=False))
        since_s = twin[_LEARNING_VEHICLES][0] - 0.5
        truth = [one for one in _truth(name) if one[0] >= since_s]
        found = [(time_s, label == HEAVY) for time_s, label in twin if time_s >= since_s]
        rows.append(
            [name, *_scored(truth, found), f"{alike} of {len(twin)}, in {len(lines)} lines"]
        )
    output.say_table(("after 30 vehicles", *_HEADER, "the Pico's labels are the twin's"), rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("clips", "roads", "own"):
        {"clips": clips, "roads": roads, "own": own, "pico": pico}[part]()
