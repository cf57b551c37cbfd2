"""What a model makes of vehicles that it has not seen, group by group, and its section CONF."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wayside.dataset import Dataset, Ints
from wayside.errors import WaysideError
from wayside.modelfile.classifier import Classifier
from wayside.twin import Twin
from wayside_node.audio import front_end
from wayside_node.engine.workspace import CERTAIN
from wayside_node.model import layout

TAG = b"CONF"
MOST_BYTES = 4096
MOST_ROWS = 60_000  # so that a count fits its 16 bits

_VERSION = 1
_HEAD = struct.Struct("<BBH")  # version, unsure percent, groups that are pooled
_CELL = np.dtype([("group", "u1"), ("truth", "u1"), ("outcome", "u1"), ("count", "<u2")])
_MOST_CLASSES = 64
_MOST_GROUPS = 255
_UNSURE_PERCENT = 50  # for a model that has no threshold of its own


@dataclass(frozen=True, eq=False)
class Confusion:
    """Held-out rows by true class and outcome.

    With k classes, outcome j is the label j, and outcome k + j is that label given unsurely.
    """

    classes: tuple[str, ...]
    groups: Ints
    """Groups by classes by outcomes, the largest group first."""
    rest: Ints
    """Classes by outcomes: the groups that there was no room to keep apart, or all the rows."""
    rest_groups: int
    """How many groups `rest` holds."""
    unsure_percent: int

    @property
    def total(self) -> Ints:
        return self.groups.sum(axis=0) + self.rest

    @property
    def group_count(self) -> int:
        """0 if rows were held out one by one, which says nothing of how sites differ."""
        return len(self.groups) + self.rest_groups

    def pack(self, room_bytes: int = MOST_BYTES) -> bytes | None:
        """The section, with as many groups apart as fit. None if not even their sum does."""
        room = min(room_bytes - layout.LISTING_BYTES, MOST_BYTES) - _HEAD.size
        for apart in range(len(self.groups), -1, -1):
            rest = self.rest + self.groups[apart:].sum(axis=0)
            counts = np.concatenate([rest[None], self.groups[:apart]])
            if np.count_nonzero(counts) * _CELL.itemsize <= room:
                cells = np.rec.fromarrays([*counts.nonzero(), counts[counts > 0]], dtype=_CELL)
                head = _HEAD.pack(_VERSION, self.unsure_percent, self.group_count - apart)
                return head + cells.tobytes()
        return None


def reserve_bytes(dataset: Dataset, max_bytes: int | None) -> int:
    """The room to keep for the section: what it may need, but little of a small model."""
    groups = 1 if dataset.groups is None else len(np.unique(dataset.groups))
    cells = min(len(dataset), groups * 2 * len(dataset.classes) ** 2)
    needed = layout.LISTING_BYTES + _HEAD.size + cells * _CELL.itemsize
    return min(needed, MOST_BYTES // 2, (max_bytes or 0) // 32)


def measure(
    classes: tuple[str, ...], folds: Iterable[tuple[Classifier, Dataset]], by_groups: bool
) -> Confusion | None:
    """The answers of each fold's model on that fold's held-out rows, with every SPODE."""
    k = len(classes)
    if k > _MOST_CLASSES:
        return None
    cells, groups, percent = [], [], _UNSURE_PERCENT
    for classifier, rows in folds:
        if classifier.model.section(front_end.TAG) is not None:
            percent = front_end.FrontEnd(classifier.model).unsure_percent
        twin = Twin(classifier.model)
        costs, spodes = twin.answer(classifier.readings_of(rows))
        unsure = twin.probabilities(costs, spodes).max(axis=1) < percent * CERTAIN // 100
        cells.append(rows.y.astype(np.intp) * 2 * k + costs.argmin(axis=1) + k * unsure)
        groups.append(np.zeros(len(rows), int) if rows.groups is None else rows.groups)
    if not cells:
        return None
    _, group_of, sizes = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
    apart = min(len(sizes), _MOST_GROUPS) if by_groups else 0
    rank = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), apart)
    flat = rank[group_of] * 2 * k * k + np.concatenate(cells)
    counts = np.bincount(flat, minlength=(apart + 1) * 2 * k * k).reshape(-1, k, 2 * k)
    return Confusion(classes, counts[:-1], counts[-1], by_groups * len(sizes) - apart, percent)


def read_confusion(classifier: Classifier) -> Confusion | None:
    """The held-out confusion that a model file holds, if any."""
    section = classifier.model.section(TAG)
    if section is None:
        return None
    if section and section[0] > _VERSION:
        raise WaysideError(
            f"{classifier.name}: its held-out confusion has version {section[0]}, and this "
            f"Wayside reads up to {_VERSION}. Upgrade Wayside."
        )
    k = len(classifier.classes)
    count, spare = divmod(len(section) - _HEAD.size, _CELL.itemsize)
    if count < 1 or spare or k > _MOST_CLASSES:
        raise classifier.model.damaged("section CONF")
    _, percent, rest_groups = _HEAD.unpack_from(section)
    cells = np.frombuffer(section, _CELL, offset=_HEAD.size)
    if percent > 100 or cells["truth"].max() >= k or cells["outcome"].max() >= 2 * k:
        raise classifier.model.damaged("section CONF")
    counts = np.zeros((int(cells["group"].max()) + 1, k, 2 * k), np.int64)
    counts[cells["group"], cells["truth"], cells["outcome"]] = cells["count"]
    return Confusion(classifier.classes, counts[1:], counts[0], rest_groups, percent)
