"""From a table or a folder of recordings to a model file."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wayside import audio
from wayside.acquire import planning
from wayside.acquire.costs import CostSheet
from wayside.acquire.trials import sample
from wayside.dataset import Dataset
from wayside.errors import WaysideError
from wayside.learn import curve
from wayside.learn.cap import DEFAULT_MAX_BYTES
from wayside.learn.cycles import most_cycles
from wayside.learn.ensemble import Ensemble
from wayside.learn.fit import Fits, digest, fit
from wayside.learn.folds import inner_folds, lone_classes
from wayside.modelfile import Classifier, confusion, quantize, spellings, with_sections
from wayside.modelfile.held_out import recall_notes, spode_notes
from wayside.tables import load_dataset
from wayside.tables.table import fold
from wayside_node.model import layout
from wayside_sim.sound import BACKGROUND

Progress = Callable[[int, int], None]

_FRONT_END_BYTES = 48
_FOLDS = 3  # the margin stop's, whose models serve the held-out confusion too
_FITS = 1 + _FOLDS


@dataclass(frozen=True)
class DataOptions:
    """Which columns of the data play which part."""

    target: str | None = None
    ignore: Sequence[str] = ()
    group: str | None = None
    channels: Sequence[str] = ()
    """For recordings: the sensor that each of a file's channels holds."""
    gain_db: float = 0.0
    window_ms: int = 0
    """For recordings: as `AudioOptions.window_ms`."""
    against_road: bool = False
    """For recordings: as `AudioOptions.against_road`."""


@dataclass(frozen=True)
class TrainOptions:
    method: str = "tuned"
    max_bytes: int | None = DEFAULT_MAX_BYTES
    """The most that the file may weigh. None or 0 for no cap."""
    entry_bits: int = 16
    balance: bool = False
    costs: CostSheet | None = None
    disagreement: float = 0.01
    """How often the margin stop may change naive Bayes's label."""
    holdout: float = 0.0
    """The share of rows, or of groups, that is kept back for the simulator."""
    seed: int = 0
    max_cycles: int | None = None
    """The most that `Predictor.label` may take on a Pico."""
    spodes: int | None = None
    """How many to keep, if they fit. By default `tuned` keeps those that help on held-out rows."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_bytes", self.max_bytes or None)


@dataclass(frozen=True)
class Trained:
    classifier: Classifier
    ensemble: Ensemble
    """The float64 model that `classifier` was quantized from."""
    notes: tuple[str, ...] = ()
    """What training chose or gave up, in sentences."""


def load_data(
    path: str | Path, options: DataOptions | None = None, progress: Progress | None = None
) -> Dataset:
    """The labelled rows of a table, or of a folder of recordings with a subfolder a class."""
    options = options or DataOptions()
    if not audio.is_sound(path):
        if options.channels or options.gain_db or options.against_road:
            raise WaysideError(
                f"{path}: a table takes no --channels, --gain-db or --against-road. "
                "Leave them out."
            )
        return load_dataset(path, options.target, options.ignore, options.group)
    if options.target or options.ignore:
        raise WaysideError(
            f"{path}: recordings take no --target or --ignore, as their subfolders name the "
            "classes. Leave them out."
        )
    sound = audio.AudioOptions(
        tuple(options.channels), options.gain_db, options.window_ms, options.against_road
    )
    return audio.load_recordings(path, options.group, sound, progress=progress)


def fit_tables(
    dataset: Dataset,
    options: TrainOptions,
    reserve_bytes: int = 0,
    rehearse: bool | None = None,
    fits: Fits | None = None,
) -> Trained:
    """The model's tables alone, leaving `reserve_bytes` of the cap free. `rehearse` is `fit`'s."""
    rows = _with_copies(dataset)
    names = [attribute.name for attribute in dataset.attributes]
    costs = options.costs.shares(names) if options.costs else None
    room = options.max_bytes and max(options.max_bytes - reserve_bytes, 1)
    choices = options.method, room, options.entry_bits, costs, options.balance, options.seed
    budget = options.max_cycles
    while True:
        ensemble = fit(
            dataset,
            *choices,
            rehearse,
            budget,
            options.spodes,
            with_copies=_with_copies,
            fits=fits,
        )
        blob = quantize(ensemble, rows, options.entry_bits)
        if not (budget and options.max_cycles):
            break
        # Sums that outgrow their lanes take a slower routine, which the learner cannot foresee.
        if (over := most_cycles(Classifier(blob).model) - options.max_cycles) <= 0:
            break
        budget -= over
    if isinstance(dataset, audio.Recordings):
        blob = audio.with_front_end(blob, dataset.options)
    return Trained(Classifier(blob), ensemble, ensemble.given_up)


def _with_copies(dataset: Dataset) -> Dataset:
    return dataset.for_training() if isinstance(dataset, audio.Recordings) else dataset


def reserve_bytes(dataset: Dataset, options: TrainOptions, read_as: DataOptions) -> int:
    """What `train` adds to the tables, at most."""
    names = [attribute.name for attribute in dataset.attributes]
    info_bytes = (
        2 * layout.LISTING_BYTES + len(_info(dataset, options, read_as)) + curve.MOST_BYTES
    ) + confusion.reserve_bytes(dataset, options.max_bytes)
    if isinstance(dataset, audio.Recordings):
        info_bytes += (layout.LISTING_BYTES + 4) * bool(dataset.options.window_ms)
        info_bytes += (layout.LISTING_BYTES + 1) * dataset.options.against_road
        return info_bytes + audio.STOP_BYTES + _FRONT_END_BYTES + len(names)
    info_bytes += (layout.LISTING_BYTES + len(names)) * _notes_kept(dataset, options)
    info_bytes += spellings.reserve_bytes(dataset.attributes, options.max_bytes)
    return info_bytes + planning.section_bytes(names, options.costs)


def _notes_kept(dataset: Dataset, options: TrainOptions) -> bool:
    """Whether there is room to say which of a table's columns the model kept, at a byte each."""
    fits = not options.max_bytes or 16 * len(dataset.attributes) <= options.max_bytes
    return fits and not isinstance(dataset, audio.Recordings)


def train(
    dataset: Dataset,
    options: TrainOptions | None = None,
    read_as: DataOptions | None = None,
    progress: Progress | None = None,
) -> Trained:
    """Learn and quantize. `read_as` is recorded, so that the same data can be read again."""
    options, read_as = options or TrainOptions(), read_as or DataOptions()
    info = _info(dataset, options, read_as)
    reserve = reserve_bytes(dataset, options, read_as)
    if options.holdout:
        dataset = dataset.take(~_kept_back(dataset, options.holdout, options.seed))
    if options.costs:
        options.costs.check([attribute.name for attribute in dataset.attributes])
    if progress:
        progress(0, _FITS)
    fits: Fits = {}  # the rehearsal's serve the refits too
    tables = fit_tables(dataset, options, reserve, True, fits)
    chosen = options.method == "tuned" and options.spodes is None
    alike = replace(options, spodes=len(tables.ensemble.spodes)) if chosen else options
    refits: dict[int, Classifier] = {}

    def refit(rows: Dataset) -> Classifier:
        key = digest(rows)
        if key not in refits:
            if progress:
                progress(1 + len(refits), max(_FITS, 2 + len(refits)))
            refits[key] = fit_tables(rows, alike, reserve, False, fits).classifier
        return refits[key]

    extras = {b"INFO": info}
    kept = {attribute.name for attribute in tables.classifier.attributes}
    if len(kept) < len(dataset.attributes) and _notes_kept(dataset, options):
        extras[b"KEPT"] = bytes(attribute.name in kept for attribute in dataset.attributes)
    extras |= spellings.sections(
        (a for a in dataset.attributes if a.name in kept), options.max_bytes
    )
    if tables.ensemble.curve:
        extras[curve.TAG] = tables.ensemble.curve.pack()
    blob = with_sections(tables.classifier.blob, extras, required=False)
    cap = options.max_bytes
    if tables.classifier.against_road:
        notes: tuple[str, ...] = ()  # no margin stop: it would come before the direction is known
    elif isinstance(dataset, audio.Recordings):
        blob, note = audio.with_margin_stop(
            blob, dataset, refit, options.disagreement, options.seed
        )
        notes = (note,)
    else:
        plan = planning.plan_reads(
            blob,
            dataset,
            lambda rows: refit(rows).blob,
            options.costs,
            options.disagreement,
            cap and cap - confusion.reserve_bytes(dataset, cap),
            options.seed,
        )
        blob, notes = with_sections(blob, plan.sections, required=False), plan.notes
    if isinstance(dataset, audio.Recordings) and BACKGROUND not in map(fold, dataset.classes):
        notes += (
            "There is no class named background, so with one microphone other sounds will be "
            "counted as vehicles. Add a folder of such clips, or use two microphones.",
        )
    held_out = held_out_confusion(dataset, refit, options.seed)
    if section := held_out and held_out.pack(cap - len(blob) if cap else confusion.MOST_BYTES):
        blob = with_sections(blob, {confusion.TAG: section}, required=False)
    else:
        notes += ("The model holds no held-out confusion, so `report` will need an audit.",)
    classifier = Classifier(blob)
    if tables.ensemble.held_out:
        notes += tuple(spode_notes(classifier, tables.ensemble.held_out, chosen))
    if held_out:
        notes += tuple(recall_notes(held_out, options.method, options.balance))
    return Trained(classifier, tables.ensemble, tables.notes + notes)


def held_out_confusion(
    dataset: Dataset, refit: Callable[[Dataset], Classifier], seed: int
) -> confusion.Confusion | None:
    """It asks for the very models that calibrate the margin stop, so it costs no more fits."""
    most = len(dataset) if isinstance(dataset, audio.Recordings) else planning.REFIT_ROWS
    groups, pairs = dataset.groups, []
    whole = _grouped(dataset)
    for known, unseen in inner_folds(dataset, _FOLDS, seed):
        whole &= groups is not None and not np.isin(groups[unseen], groups[known]).any()
        part = dataset.take(known[sample(len(known), most, seed)])
        if len(np.unique(part.y)) > 1:
            pairs.append((refit(part), dataset.take(unseen[: confusion.MOST_ROWS // _FOLDS])))
    return confusion.measure(dataset.classes, pairs, whole)


def _grouped(dataset: Dataset) -> bool:
    """Whether its groups stand for days or sites, so that held-out figures are a new one's."""
    by_copies = isinstance(dataset, audio.Recordings) and dataset.grouped_by_copies
    return dataset.groups is not None and not by_copies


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
        "vehicle_db": isinstance(dataset, audio.Recordings) and _vehicle_db(dataset),
    }
    info = {key: value for key, value in info.items() if value}
    if _grouped(dataset):
        if options.holdout:
            dataset = dataset.take(~_kept_back(dataset, options.holdout, options.seed))
        info["split"] = lone_classes(dataset)
    return json.dumps(info, separators=(",", ":")).encode()


def _vehicle_db(clips: Dataset) -> int | None:
    """The usual level of the vehicles, by which `count` judges a recording's gain."""
    names = [attribute.name for attribute in clips.attributes]
    vehicles = np.array([fold(name) != BACKGROUND for name in clips.classes])[clips.y]
    if "mic_level" not in names or not vehicles.any():
        return None
    return round(np.median(clips.x[vehicles, names.index("mic_level")]) / 100)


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
