"""Surveys whose truth is known, and the score of their estimates."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from wayside.dataset import Dataset, Floats, Ints
from wayside.modelfile import Classifier, confusion, with_sections
from wayside.survey import Estimate, survey
from wayside.training import TrainOptions, fit_tables, held_out_confusion
from wayside.twin import Twin
from wayside_node.engine.workspace import CERTAIN

START = np.datetime64("2024-05-06T07:00:00.000")
HEADER = ("", "intervals", "withheld", "held the truth", "width", "error", "raw error", "ratio")


def quickly_trained(dataset: Dataset, options: TrainOptions) -> Classifier:
    """The tables and the held-out confusion that `train` makes, without its slow plan of reads."""

    def fitted(rows: Dataset) -> Classifier:
        return fit_tables(rows, options, rehearse=False).classifier

    held_out = held_out_confusion(dataset, fitted, options.seed)
    assert held_out
    sections = {confusion.TAG: held_out.pack() or b""}
    return Classifier(with_sections(fitted(dataset).blob, sections, required=False))


def labels_of(classifier: Classifier, rows: Dataset) -> np.ndarray:
    """What a node would say of each row, were it unsure below 50%."""
    twin = Twin(classifier.model)
    costs, spodes = twin.answer(classifier.readings_of(rows))
    sure = twin.probabilities(costs, spodes).max(axis=1) >= CERTAIN // 2
    return np.where(sure, np.array(classifier.classes)[costs.argmin(axis=1)], "unsure")


def write_vehicles(path: Path, time_s: Floats, **columns: Iterable[object]) -> Path:
    times = np.datetime_as_string(START + np.rint(time_s * 1000).astype("m8[ms]")).tolist()
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows(
            [("time", *columns), *zip(times, *columns.values(), strict=True)]
        )
    return path


@dataclass
class Score:
    """Widths and errors are in points: shares of all the vehicles of their survey."""

    held: list[bool] = field(default_factory=list)
    sizes: list[tuple[float, float, float]] = field(default_factory=list)
    withheld: int = 0

    def add(self, found: Estimate | None, raw: int, true: int, vehicles: int) -> None:
        if found is None:
            self.withheld += 1
            return
        self.held.append(found.low <= true <= found.high)
        width, error = found.high - found.low, abs(found.estimate - true)
        self.sizes.append((width / vehicles, error / vehicles, abs(raw - true) / vehicles))

    @property
    def coverage(self) -> float:
        return float(np.mean(self.held))

    @property
    def error_ratio(self) -> float:
        _, error, raw = np.mean(self.sizes, axis=0)
        return float(error / raw)

    def row(self, title: str) -> Sequence[object]:
        if not self.held:
            return title, 0, self.withheld, *"-----"
        sizes = (f"{size:.1%}" for size in np.mean(self.sizes, axis=0))
        counts = len(self.held), self.withheld
        return title, *counts, f"{self.coverage:.1%}", *sizes, f"{self.error_ratio:.2f}"


def surveyed(
    folder: Path,
    classifier: Classifier,
    truth: Ints,
    labels: np.ndarray,
    audited: int,
    random: np.random.Generator,
    *scores: Score,
) -> None:
    """Put these vehicles through `survey`, the first `audited` also by eye, and score it."""
    time_s = np.cumsum(2 + random.exponential(12, len(truth)))
    names, audits = np.array(classifier.classes)[truth], []
    if audited:
        watch_s = time_s[:audited] + random.uniform(-90, 90) + random.normal(0, 0.3, audited)
        audits.append(write_vehicles(folder / "audit.csv", watch_s, label=names[:audited]))
    table = write_vehicles(folder / "site.csv", time_s, label=labels)
    found = survey([table], model=classifier, audits=audits).sites[0].estimates.classes
    for name in classifier.classes:
        for score in scores:
            score.add(found.get(name), np.sum(labels == name), np.sum(names == name), len(truth))
