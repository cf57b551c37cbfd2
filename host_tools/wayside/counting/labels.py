"""The classes of a whole survey's vehicles, and which model gave them."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside.audio.road import against_road
from wayside.errors import warn
from wayside.modelfile import Classifier
from wayside.tables.counted import DEMONSTRATION, ROAD, TRAINED
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.reference import SETTLED

_AT_ONCE = 256

Label = tuple[str | None, int | None]
"""A class, and its probability in percent."""


class ModelNote(NamedTuple):
    """The table's columns of these names."""

    model: str = ""
    model_hash: str = ""
    model_kind: str = ""


def note_of(classifier: Classifier | None) -> ModelNote:
    if not classifier:
        return ModelNote()
    kind = ROAD if classifier.info.get("data") == "cnossos" else TRAINED
    kind = DEMONSTRATION if classifier.demonstration else kind
    return ModelNote(Path(classifier.name).stem, f"{classifier.model.crc:08x}", kind)


@lru_cache(1)
def background_of(classifier: Classifier | None) -> str | None:
    """Its class that is no vehicle."""
    index = FrontEnd(classifier.model).background if classifier else -1
    return classifier.classes[index] if classifier and index >= 0 else None


def labels_of(
    name: str,
    classifier: Classifier | None,
    parts: Sequence[NDArray[np.int32]],
    directions: Sequence[str | None],
) -> list[Label]:
    """Each vehicle gets every SPODE, as on a node with no limit on its effort."""
    if not (classifier and parts):
        return [(None, None)] * len(directions)
    from wayside.answering.answers import PoolOptions
    from wayside.answering.vectorised import answer_with_twin

    if classifier.demonstration:
        warn(
            f"{classifier.name}: is a demonstration model, so its labels mean nothing on a real "
            "road. Leave --model out, or train one."
        )
    readings = against_road(classifier, np.concatenate(parts), directions)
    if readings is None:
        warn(
            f"{name}: its vehicles have no class, since it takes {SETTLED} to learn the road's "
            "usual one. Record for longer."
        )
        return [(None, None)] * len(directions)
    labels: list[Label] = []
    for first in range(0, len(readings), _AT_ONCE):
        some = readings[first : first + _AT_ONCE]
        answers = answer_with_twin(classifier, some, np.zeros(0, int), PoolOptions())
        for label, shares in zip(answers.labels, answers.probabilities, strict=True):
            labels.append((classifier.classes[label], int(100 * shares[label] + 0.5)))
    return labels
