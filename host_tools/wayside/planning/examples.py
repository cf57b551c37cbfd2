"""The rows or recordings that simulated vehicles are drawn from."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayside import audio
from wayside.audio.folder import indexed, labelled_files
from wayside.dataset import Dataset, Floats, Ints
from wayside.errors import WaysideError, warn
from wayside.modelfile import Classifier
from wayside.settings import Deployment
from wayside.tables import Table, dataset_from, match_columns, match_labels, read_table
from wayside.tables.table import fold
from wayside.training import trained_rows
from wayside_node.audio.front_end import TAG, FrontEnd
from wayside_sim.mission import Examples
from wayside_sim.sound import cnossos
from wayside_sim.sound.counts import to_swing
from wayside_sim.sound.synthetic import synthetic_voices
from wayside_sim.sound.voices import Voice, voice_of

SYNTHETIC = "synthetic"
MAX_ROWS = 20_000
_SYNTHETIC_VOICES = 48
_MOST_VOICES = 128  # each is rendered in both lanes, and kept
_SYNTHETIC_SEED = 1000  # no model of ours is trained on it
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Vehicles:
    examples: Examples
    origin: str
    """What they are, as a phrase."""
    caution: str | None = None
    """Why their accuracy is not to be believed, if it is not."""


def vehicles(deployment: Deployment, classifier: Classifier) -> Vehicles:
    """`traffic.data`, or else the model's training data, less the rows that it was trained on."""
    listens = classifier.model.section(TAG) is not None
    stated = deployment.values.traffic.data
    if listens and (stated or classifier.info.get("data")) in (SYNTHETIC, cnossos.SOURCE):
        return _synthetic(deployment, classifier)
    path = deployment.file(stated) if stated else _training_data(deployment, classifier)
    if not path.exists():
        raise deployment.refusal(
            "traffic.data", f"names {path}, which does not exist. Correct it."
        )
    if path.is_dir():
        return _recordings(path, deployment, classifier)
    if listens:
        raise deployment.refusal(
            "traffic.data", "must name a folder of recordings, since the model was trained on one."
        )
    return _rows(path, deployment, classifier)


def _training_data(deployment: Deployment, classifier: Classifier) -> Path:
    name = Path(str(classifier.info.get("data", ""))).name
    for folder in (deployment.path.parent, Path(classifier.name).parent, Path()):
        if name and os.path.exists(folder / name):
            return folder / name
    trained_on = f", such as the {name} that the model was trained on" if name else ""
    raise deployment.refusal(
        "traffic.data",
        f"is missing. Name the labelled table or recordings to draw vehicles from{trained_on}.",
    )


def made_up_voices(classifier: Classifier | None, count: int, seed: int) -> list[Voice]:
    """Light and heavy vehicles for a model of those classes, and otherwise the synthetic four."""
    classes = set(map(fold, classifier.classes)) if classifier else set()
    return _made_up_voices({cnossos.LIGHT, cnossos.HEAVY} <= classes, count, seed)


@lru_cache(maxsize=2)
def _made_up_voices(by_weight: bool, count: int, seed: int) -> list[Voice]:
    return (cnossos.cnossos_voices if by_weight else synthetic_voices)(count, seed)


def _synthetic(deployment: Deployment, classifier: Classifier) -> Vehicles:
    voices = made_up_voices(classifier, _SYNTHETIC_VOICES, _SYNTHETIC_SEED)
    names = [voice.label for voice in voices]
    labels = _labels(names, classifier)
    kept = _usable(SYNTHETIC, labels, None, deployment, classifier)
    return Vehicles(
        Examples(labels[kept].tolist(), voices=[voices[at] for at in kept]),
        f"{len(kept)} synthetic vehicles",
        "The vehicles are synthetic: their accuracy says nothing about a real road.",
    )


def _labels(names: list[str], classifier: Classifier) -> Ints:
    index = {fold(name): at for at, name in enumerate(classifier.classes)}
    return np.array([index.get(fold(name), -1) for name in names])


def _recordings(path: Path, deployment: Deployment, classifier: Classifier) -> Vehicles:
    clips, names = audio.load_clips(path, classifier)
    classes, y = np.unique(names, return_inverse=True)
    listed = Dataset(str(path), (), np.empty((len(y), 0)), tuple(classes), y)
    trained = trained_rows(classifier, listed)
    if trained is not None and (group := classifier.info.get("group")):
        groups = np.unique(indexed(path, group, labelled_files(path)[0]), return_inverse=True)[1]
        trained = trained_rows(classifier, replace(listed, groups=groups))
    labels = _labels(names, classifier)
    kept = _usable(str(path), labels, trained, deployment, classifier)
    kept = _some(kept, labels)
    voices = [voice_of(to_swing(clips[at]), names[at]) for at in kept]
    examples = Examples(labels[kept].tolist(), voices=voices)
    return _described(examples, "recordings", path, trained, classifier)


def _some(kept: Ints, labels: Ints) -> Ints:
    """About _MOST_VOICES of them, with each class in its share, and none left out."""
    random, share = np.random.default_rng(0), min(1, _MOST_VOICES / len(kept))
    classes = (kept[labels[kept] == label] for label in np.unique(labels[kept]))
    chosen = [random.permutation(rows)[: max(1, round(share * len(rows)))] for rows in classes]
    return np.sort(np.concatenate(chosen))


def _as_trained(table: Table, classifier: Classifier) -> tuple[Floats, Ints, Mask] | None:
    """The table's rows, labels and which were trained on, if it is the model's training data."""
    info = classifier.info
    target, group, ignore = info.get("target"), info.get("group"), info.get("ignore", [])
    if not all(table.find(name) for name in (target, group) if name) or not target:
        return None
    dataset = dataset_from(table, target, [name for name in ignore if table.find(name)], group)
    trained = trained_rows(classifier, dataset)
    names = {attribute.name for attribute in dataset.attributes}
    if trained is None or not all(attribute.name in names for attribute in classifier.attributes):
        return None
    labels = _labels(list(dataset.classes), classifier)[dataset.y]
    return dataset.columns_for(classifier.attributes), labels, trained


def _rows(path: Path, deployment: Deployment, classifier: Classifier) -> Vehicles:
    table = read_table(path)
    target = deployment.values.traffic.target
    same = len(table) >= classifier.info.get("rows", 0) and not target
    trained: Mask | None = None
    if found := same and _as_trained(table, classifier):
        x, labels, trained = found
    else:
        x = match_columns(table, classifier.attributes)
        usual = classifier.info.get("target", "")
        target = target or (usual if table.find(usual) else table.names[-1])
        labels = match_labels(table, target, classifier.classes)
    kept = _usable(str(path), labels, trained, deployment, classifier)
    if len(kept) > MAX_ROWS:
        kept = np.random.default_rng(0).choice(kept, MAX_ROWS, replace=False)
    examples = Examples(labels[kept].tolist(), classifier.readings(x[kept]).tolist())
    return _described(examples, "rows", path, trained, classifier)


def _usable(
    source: str, labels: Ints, trained: Mask | None, deployment: Deployment, classifier: Classifier
) -> Ints:
    """The rows that are vehicles of a known class, and held out if any were."""
    kept = labels >= 0
    if kept.any() and not kept.all():
        warn(
            f"{source}: {np.sum(~kept):,} examples are of no class of the model, and are left out."
        )
    if stated := deployment.values.convoy.background:
        kept &= labels != classifier.classes.index(stated)
    elif classifier.model.section(TAG) is not None:
        kept &= labels != FrontEnd(classifier.model).background
    if trained is not None and not trained.all():
        kept &= ~trained
    if not kept.any():
        raise WaysideError(
            f"{source}: has no vehicle of the model's classes, such as {classifier.classes[0]!r}. "
            "Name other data in traffic.data, or its class column in traffic.target."
        )
    return np.flatnonzero(kept)


def _described(
    examples: Examples, what: str, path: Path, trained: Mask | None, classifier: Classifier
) -> Vehicles:
    count = f"{len(examples.labels):,}"
    if trained is not None and not trained.all():
        return Vehicles(examples, f"{count} held-out {what} of {path.name}")
    caution = None
    if trained is not None:
        caution = (
            f"The model was trained on these very {what}, so the accuracy is too high. Train with "
            "--holdout 0.25, or name other data in traffic.data."
        )
    elif path.name == classifier.info.get("data"):
        caution = (
            f"The model was trained on an earlier {path.name}. Any {what} that it saw then make "
            "the accuracy too high. Train it again with --holdout 0.25."
        )
    return Vehicles(examples, f"{count} {what} of {path.name}", caution)
