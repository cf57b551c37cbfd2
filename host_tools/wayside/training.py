"""From a table or a folder of recordings to a model file."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayside.dataset import Dataset
from wayside.errors import WaysideError
from wayside.learn.ensemble import Ensemble
from wayside.learn.fit import fit
from wayside.modelfile import Classifier, quantize, with_sections
from wayside.tables import load_dataset
from wayside_node.model import RESIDENT_BYTES, layout

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class DataOptions:
    """Which columns of the data play which part."""

    target: str | None = None
    ignore: Sequence[str] = ()
    group: str | None = None


@dataclass(frozen=True)
class TrainOptions:
    method: str = "paper"
    max_bytes: int | None = RESIDENT_BYTES
    """The most that the file may weigh. None for no cap."""
    entry_bits: int = 16
    balance: bool = False
    holdout: float = 0.0
    """The share of rows, or of groups, that is kept back for the simulator."""
    seed: int = 0


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    ensemble: Ensemble
    """The float64 model that `classifier` was quantized from."""
    notes: tuple[str, ...] = ()
    """What training chose or gave up, in sentences."""


def load_data(path: str | Path, options: DataOptions | None = None) -> Dataset:
    """The labelled rows of a table."""
    options = options or DataOptions()
    return load_dataset(path, options.target, options.ignore, options.group)


def train(
    dataset: Dataset, options: TrainOptions | None = None, read_as: DataOptions | None = None
) -> Trained:
    """Learn and quantize. `read_as` is recorded, so that the same data can be read again."""
    options = options or TrainOptions()
    info = _info(dataset, options, read_as or DataOptions())
    if options.holdout:
        dataset = dataset.take(~_kept_back(dataset, options.holdout, options.seed))
    room = options.max_bytes and options.max_bytes - len(info) - layout.LISTING_BYTES
    ensemble = fit(
        dataset, options.method, room, options.entry_bits, None, options.balance, options.seed
    )
    blob = quantize(ensemble, dataset, options.entry_bits)
    blob = with_sections(blob, {b"INFO": info}, required=False)
    return Trained(Classifier(blob), ensemble, ensemble.given_up)


def _digest(dataset: Dataset) -> int:
    """Recognises the same labels in the same order, whatever became of the other columns."""
    return zlib.crc32(dataset.y.astype("<u2").tobytes())


def _info(dataset: Dataset, options: TrainOptions, read_as: DataOptions) -> bytes:
    info = {
        "data": Path(dataset.source).name,
        "rows": len(dataset),
        "digest": _digest(dataset),
        "method": options.method,
        "target": dataset.target,
        "ignore": list(read_as.ignore),
        "group": read_as.group,
        "holdout": options.holdout,
        "seed": options.seed,
    }
    return json.dumps({k: v for k, v in info.items() if v}, separators=(",", ":")).encode()


def _kept_back(dataset: Dataset, share: float, seed: int) -> NDArray[np.bool_]:
    """Whole groups, evenly by class. Models record only share and seed, so never change this."""
    if not 0 < share < 1:
        raise WaysideError(f"--holdout {share}: give a share between 0 and 1, such as 0.25.")
    groups = np.arange(len(dataset)) if dataset.groups is None else dataset.groups
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    shuffle = (first_rows.astype(np.uint64) + np.uint64(seed + 1)) * np.uint64(0x9E3779B97F4A7C15)
    shuffle = (shuffle ^ shuffle >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    order = np.lexsort((shuffle, dataset.y[first_rows]))
    back = np.empty(len(order), bool)
    back[order] = np.diff(np.floor(np.arange(len(order) + 1) * share + 0.5)) > 0
    if back.all() or not back.any():
        raise WaysideError(
            f"{dataset.source}: --holdout {share} leaves nothing on one side, with "
            f"{len(back)} rows or groups. Add data, or choose a share nearer 0.5."
        )
    return back[group_of]


def trained_rows(classifier: Classifier, dataset: Dataset) -> NDArray[np.bool_] | None:
    """Which rows the model was trained on, or None if this is not its training data.

    Load `dataset` with the `target` and `group` of `classifier.info`.
    """
    info = classifier.info
    if (info.get("rows"), info.get("digest", 0)) != (len(dataset), _digest(dataset)):
        return None
    if not info.get("holdout"):
        return np.ones(len(dataset), bool)
    return ~_kept_back(dataset, info["holdout"], info.get("seed", 0))
