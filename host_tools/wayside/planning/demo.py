"""The whole job on synthetic sound: train, schedule convoys on a budget, and drain a battery."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayside.answering import PoolOptions, classify
from wayside.audio import synthetic_recordings
from wayside.dataset import Dataset
from wayside.modelfile import Classifier
from wayside.planning.simulation import Progress, Simulation, prepare
from wayside.settings import init, load
from wayside.settings.governing import engine_prices_nj
from wayside.training import TrainOptions, train
from wayside_node.settings import Settings
from wayside_sim.mission import Outcome

SCHEDULERS = ("fcfs", "mmif", "hybrid")
CONVOY_SIZE = 10
TRAINING_CLIPS = 160
TEST_CLIPS = 120
_STEPS_A_VEHICLE = (0.5, 1, 2, 4, 8)
_UNTIL_EMPTY = ("mission.days=60", "governor.enabled=false", "traffic.vehicles_per_day=50")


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
    return Demo(classifier, nb_accuracy, budgets, simulation, simulation.run(seed, story=True))
