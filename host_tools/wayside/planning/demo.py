"""The whole job on synthetic sound: part a convoy, train, schedule, and drain a battery."""

import io
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile

from wayside.answering import PoolOptions, classify
from wayside.audio import synthetic_recordings
from wayside.counting import Counted, CountOptions, count
from wayside.dataset import Dataset
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside.modelfile import load as load_model
from wayside.planning.simulation import Progress, Simulation, prepare
from wayside.recording.stream_file import as_pcm
from wayside.settings import init, load
from wayside.settings.governing import engine_prices_nj
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside_node.audio.framing import RATE_HZ
from wayside_node.settings import Settings
from wayside_sim.files import write_atomically
from wayside_sim.mission import Outcome
from wayside_sim.scoring import Crossing, match
from wayside_sim.sound.cnossos import cnossos_voices
from wayside_sim.sound.passing import two_way_convoy
from wayside_sim.sound.road import Rendered, Site, random_road

SCHEDULERS = ("fcfs", "mmif", "hybrid")
CONVOY_SIZE = 10
TRAINING_CLIPS = 160
TEST_CLIPS = 120
SITE = Site()
READY_MODEL = "road"
RECORDING_S = 120
_VOICES = 48
_STEPS_A_VEHICLE = (0.5, 1, 2, 4, 8)
_UNSEEN = 2000  # the ready models are trained on seed 0
_UNTIL_EMPTY = (
    *("battery.cell=alkaline-aa", "battery.series=2", "battery.isolation=p-fet"),
    *("mission.days=60", "governor.enabled=false", "traffic.vehicles_per_day=50"),
)


@dataclass(frozen=True)
class Budget:
    allowance_uj: int
    """For one convoy's naive Bayes and SPODEs."""
    accuracy: dict[str, float]
    """By scheduler."""


@dataclass(frozen=True)
class Demo:
    classifier: Classifier
    nb_accuracy: float
    budgets: list[Budget]
    simulation: Simulation
    outcome: Outcome
    parted: list[tuple[Crossing | None, Counted | None]] = field(default_factory=list)
    """A two-way convoy: each true vehicle beside its report, and any false report alone."""


def _accuracy(classifier: Classifier, held_out: Dataset, options: PoolOptions) -> float:
    answers = classify(classifier, held_out.columns_for(classifier.attributes), options, "cpython")
    return float(np.mean(answers.labels == held_out.y))


def _budgets(classifier: Classifier, held_out: Dataset) -> list[Budget]:
    nb_nj, step_nj = engine_prices_nj(classifier, Settings({"scheduler": "fcfs"}))
    budgets = []
    for steps in (*_STEPS_A_VEHICLE, 2 * len(classifier.model.parents)):
        allowance_uj = round(CONVOY_SIZE * (nb_nj + steps * step_nj) / 1000)
        accuracy = {
            name: _accuracy(
                classifier, held_out, PoolOptions(name, CONVOY_SIZE, None, allowance_uj)
            )
            for name in SCHEDULERS
        }
        budgets.append(Budget(allowance_uj, accuracy))
    return budgets


def _write_sound(path: Path, road: Rendered) -> None:
    sound = io.BytesIO()
    kind = "FLAC" if path.suffix.lower() == ".flac" else "WAV"
    soundfile.write(sound, as_pcm(road.counts), RATE_HZ, format=kind)
    write_atomically(path, sound.getvalue())


def write_recording(path: Path, seed: int = 0) -> Path:
    """Write a busy road as two microphones hear it. Returns the table of its vehicles."""
    table = path.with_suffix(".csv")
    if path.suffix.lower() not in (".wav", ".flac"):
        raise WaysideError(f"--recording {path}: give a name that ends in .wav or .flac.")
    for taken in filter(Path.exists, (path, table)):
        raise WaysideError(f"{taken}: exists already. Give the recording another name.")
    voices = cnossos_voices(_VOICES, seed + _UNSEEN)
    road = random_road(RECORDING_S, 700, seed + _UNSEEN, SITE, voices=voices)
    rows = [f"{time_s:.2f},{way},{kmh:.1f},{label}" for time_s, way, kmh, label in road.truth]
    _write_sound(path, road)
    write_atomically(table, "\n".join([",".join(Crossing._fields), *rows, ""]))
    return table


def _parted(folder: Path, seed: int) -> list[tuple[Crossing | None, Counted | None]]:
    road, classifier = two_way_convoy(seed), load_model(shipped("models") / f"{READY_MODEL}.wsm")
    _write_sound(folder / "convoy.wav", road)
    options = CountOptions(SITE.spacing_m, SITE.lanes_m, gain_db=0)
    found = count(folder / "convoy.wav", classifier, options).vehicles
    pairs = dict(match([one.time_s for one in road.truth], [one.time_s for one in found]))
    rows: list[tuple[Crossing | None, Counted | None]] = [
        (true, found[pairs[index]] if index in pairs else None)
        for index, true in enumerate(road.truth)
    ]
    return rows + [(None, one) for index, one in enumerate(found) if index not in pairs.values()]


def demo(seed: int = 0, progress: Progress | None = None) -> Demo:
    """Every figure comes from the firmware's own code, and every vehicle is made up."""
    report = progress or (lambda done, total: None)
    report(0, 4)
    clips = synthetic_recordings(TRAINING_CLIPS + TEST_CLIPS, seed)
    report(1, 4)
    classifier = train(clips.take(np.arange(TRAINING_CLIPS)), TrainOptions("paper")).classifier
    held_out = clips.take(TRAINING_CLIPS + np.random.default_rng(seed).permutation(TEST_CLIPS))
    report(2, 4)
    nb_accuracy = _accuracy(classifier, held_out, PoolOptions(size=CONVOY_SIZE, steps=0))
    budgets = _budgets(classifier, held_out)
    report(3, 4)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "demo.wsm"
        classifier.save(model)
        simulation = prepare(load(init(folder, model), _UNTIL_EMPTY))
        parted = _parted(Path(folder), seed)
    outcome = simulation.run(seed, story=True)
    return Demo(classifier, nb_accuracy, budgets, simulation, outcome, parted)
