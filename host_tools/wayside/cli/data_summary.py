"""What `train` made of its data, so that a wrong reading is seen at once."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from wayside.audio import Recordings
from wayside.dataset import Dataset
from wayside.tables.labelled import SuspectColumn
from wayside.training import DataOptions


def describe_data(dataset: Dataset, read_as: DataOptions) -> Iterator[str]:
    sound = isinstance(dataset, Recordings)
    unit, origin = ("clips", "the folders") if sound else ("rows", f"column {dataset.target!r}")
    counts = np.bincount(dataset.y, minlength=len(dataset.classes))
    listed = (f"{name} ({count:,})" for name, count in zip(dataset.classes, counts, strict=True))
    yield f"Read {len(dataset):,} {unit}. Classes, from {origin}: {', '.join(listed)}."
    if read_as.group and dataset.groups is not None:
        yield f"Groups, from column {read_as.group!r}: {len(np.unique(dataset.groups)):,}."
    else:
        yield f"Groups: none. If the {unit} come from a few days or sites, give --group."
    if read_as.ignore:
        yield f"Left out {', '.join(map(repr, read_as.ignore))}, as asked."


@contextmanager
def held_back() -> Iterator[list[SuspectColumn]]:
    """Keeps warnings of suspect columns for later, since training may leave those out itself."""
    suspects: list[SuspectColumn] = []
    show = warnings.showwarning
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *rest, **named: (
            suspects.append(message)
            if isinstance(message, SuspectColumn)
            else show(message, *rest, **named)
        )
        yield suspects
