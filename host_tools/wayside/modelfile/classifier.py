"""A model file as the host sees it."""

import io
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Attribute, Dataset, Floats
from wayside.errors import WaysideError
from wayside_node.audio import reference
from wayside_node.model import MAX_READING, MISSING, RESIDENT_BYTES, Model, layout
from wayside_sim.files import write_atomically

Readings = NDArray[np.int32]


def scaled(x: Floats, scales: Any) -> Floats:
    """Values times 10^scale, to the nearest integer within a reading's range.

    Halves go down, because a value on a cut belongs to the lower bin.
    """
    with np.errstate(over="ignore"):
        return np.clip(np.ceil(x * 10.0**scales - 0.500001), -MAX_READING, MAX_READING)


class Classifier:
    """A checked model file. `model` is the firmware's view of it, `paged` if it must be."""

    def __init__(self, blob: bytes, name: str = "model", paged: bool = False) -> None:
        self.blob = blob
        self.name = name
        self.model = Model(io.BytesIO(blob), name, 0 if paged else RESIDENT_BYTES)
        self.classes = tuple(self.model.classes)
        self.attributes = tuple(
            Attribute(name, None if levels is None else tuple(levels))
            for name, levels in zip(self.model.attribute_names(), self.model.levels(), strict=True)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.blob, self.name)

    @cached_property
    def info(self) -> dict[str, Any]:
        """How the model was trained, if its file says."""
        try:
            info = json.loads(self.model.section(b"INFO") or b"{}")
        except (ValueError, RecursionError):
            info = None
        if not isinstance(info, dict):
            raise self.model.damaged("section INFO")
        return info

    @property
    def against_road(self) -> bool:
        """Whether it takes each vehicle's readings less those of its road's usual vehicle."""
        return reference.TAG in self.model.sections

    @property
    def demonstration(self) -> bool:
        """Whether it is only for trying the tools, so that its labels mean nothing on a road."""
        return bool(self.info.get("demonstration"))

    def readings(self, x: Floats) -> Readings:
        """What a node's sensors would hand it, for rows whose columns are `attributes`."""
        values = scaled(x, np.array(self.model.scales))
        return np.where(np.isnan(values), MISSING, values).astype(np.int32)

    def readings_of(self, dataset: Dataset) -> Readings:
        """`readings` for a dataset that has these attributes among its own."""
        return self.readings(dataset.columns_for(self.attributes))

    def save(self, path: str | Path) -> None:
        write_atomically(path, self.blob)


def load(path: str | Path) -> Classifier:
    """Open a model file, refusing one that is damaged, cut off or from a newer Wayside."""
    try:
        if Path(path).stat().st_size > layout.MAX_FILE_BYTES:
            raise WaysideError(f"{path}: too large to be a model. Make one with `wayside train`.")
        return Classifier(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise WaysideError(
            f"{path}: cannot be read ({error.strerror}). Name a file made by `wayside train`."
        ) from None
