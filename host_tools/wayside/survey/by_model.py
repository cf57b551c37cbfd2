"""What passed, going by the confusion that a model showed on its held-out groups."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from wayside.dataset import Floats, Ints
from wayside.modelfile import Classifier
from wayside.modelfile.confusion import Confusion, read_confusion
from wayside.survey.names import indices
from wayside.survey.traffic import BACKGROUND, COUNTED, UNSURE, Traffic
from wayside.survey.unmixing import ANY_MIX, dirichlet, explains, like_the_groups, unmix

LEAST_VEHICLES = 20
_LEAST_HELD_OUT = 10
_LEAST_CONTRAST = 0.1  # between how often a class gets its own label, and how often others get it
_MOST_CLASSES = 32
_UNSEEN_MIX = 100  # vehicles that got no label have the others' mix, as if from so many of them


class Unsupported(Exception):
    """The data cannot support an estimate by class. Its text says why, and what would."""


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws of what passed."""

    classes: tuple[str, ...]
    counts: Floats
    """Draws by classes."""
    basis: str
    """What they rest on, in sentences."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Why a class can be given no figure."""
    best_mix: Floats | None = None
    """The classes' likeliest shares, where that is not the mean of the draws."""


def shared_out(counts: Floats, mix: Floats, random: Generator) -> Ints:
    """Vehicles of unknown class, dealt to the classes by about this mix."""
    return random.multinomial(counts.astype(int), dirichlet(mix * _UNSEEN_MIX, random))


def check_class_count(count: int) -> None:
    if count > _MOST_CLASSES:
        raise Unsupported(f"Counts are corrected for at most {_MOST_CLASSES} classes.")


def confusion_for(traffic: Traffic, classifier: Classifier | None) -> Confusion:
    if classifier is None:
        raise Unsupported("Give --audit with a count made by eye, or --model.")
    if others := sorted(set(traffic.models) - {f"{classifier.model.crc:08x}"}):
        raise Unsupported(
            f"The node ran model {others[0]}, which is not {classifier.name}. Give the one model "
            "that made all its labels, or --audit."
        )
    confusion = read_confusion(classifier)
    if confusion is None:
        raise Unsupported(
            f"{classifier.name} holds no held-out confusion. Give --audit, or train it again."
        )
    return confusion


def _basis(confusion: Confusion) -> str:
    held_out = f"{confusion.total.sum():,} held-out examples"
    tested = (
        f"They allow for how its {held_out} differ among {confusion.group_count:,} groups."
        if confusion.group_count
        else f"Its {held_out} were not in groups, so they allow for no difference between sites."
    )
    return (
        "With no audit, the intervals assume a site like the model's training sites. "
        f"{tested} An audit would test that."
    )


def by_model(traffic: Traffic, confusion: Confusion, missed: Floats, random: Generator) -> Draws:
    k, told = len(confusion.classes), traffic.outcomes(traffic.vehicles)
    check_class_count(k)
    column = indices([*traffic.classes, traffic.background], confusion.classes)
    background = column[-2]
    given = np.flatnonzero(told[:UNSURE])
    if (column[given] < 0).any():
        strange = traffic.classes[given[column[given].argmin()]]
        raise Unsupported(f"The model has no class {strange!r}. Give the model that gave it.")
    if told[:COUNTED].sum() < LEAST_VEHICLES:
        raise Unsupported(f"Fewer than {LEAST_VEHICLES} vehicles were classified.")

    # The stored outcomes become the site's: a label each, and then unsure if it had any.
    seen, outcome = np.zeros(k + 1, int), np.tile(np.arange(k), 2)
    seen[column[given]], seen[k] = told[given], told[UNSURE]
    if told[UNSURE]:
        outcome[k:] = np.where(outcome[k:] == background, background, k)
    rows, real = np.ones(k, bool), np.arange(k) != background
    if background >= 0:
        seen[background] += told[BACKGROUND]
        # A table that leaves the background out cannot say how much of it there was.
        rows[background] = seen[background] > 0
    columns = np.append(rows, told[UNSURE] > 0)
    merge = np.eye(k + 1, dtype=int)[outcome][:, columns]
    groups, rest = confusion.groups[:, rows] @ merge, confusion.rest[rows] @ merge
    weights = like_the_groups(groups, rest, confusion.rest_groups, random)
    if not explains(weights, seen[columns], random):
        raise Unsupported(
            "No mix of vehicles would give these answers at a site like the training sites. "
            "Give --audit."
        )
    mix, sources = unmix(weights, seen[columns], np.full(rows.sum(), ANY_MIX), random)
    counts = random.multinomial(seen[columns], sources).sum(axis=1)
    counts += shared_out(np.full(len(mix), told[COUNTED]), mix, random)
    counts = counts[:, real[rows]] + shared_out(missed, mix[:, real[rows]], random)

    held_out = groups.sum(axis=0) + rest
    rates = held_out / np.maximum(held_out.sum(axis=1, keepdims=True), 1)
    doubts = {}
    for at, name in enumerate(np.array(confusion.classes)[rows].tolist()):
        others = np.delete(rates[:, at], at)
        if held_out[at].sum() < _LEAST_HELD_OUT:
            doubts[name] = f"the model was tested on fewer than {_LEAST_HELD_OUT}"
        elif len(others) and rates[at, at] - others.max() < _LEAST_CONTRAST:
            doubts[name] = "the model cannot tell it from another class"
    classes = tuple(np.array(confusion.classes)[real].tolist())
    return Draws(classes, counts.astype(float), _basis(confusion), doubts)
