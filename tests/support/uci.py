"""The 60 tables of Hui, Yang and Webb's study, as listed in the public data's manifest."""

import csv
import warnings
from collections.abc import Collection, Iterator

from tests.support import SHARED_DATA
from wayside.dataset import Dataset
from wayside.errors import WaysideWarning
from wayside.tables import load_dataset


def manifest() -> dict[str, dict[str, str]]:
    """Each table's entry, by its file name without `.arff`."""
    with (SHARED_DATA / "uci" / "manifest.csv").open(encoding="utf-8", newline="") as stream:
        return {entry["file"].removesuffix(".arff"): entry for entry in csv.DictReader(stream)}


def load(name: str) -> Dataset:
    """One table, with its ID columns kept and its unlabelled rows left out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WaysideWarning)
        return load_dataset(SHARED_DATA / "uci" / f"{name}.arff", manifest()[name]["class_column"])


def datasets(only: Collection[str] | None = None) -> Iterator[tuple[str, Dataset]]:
    """(name, dataset) for all 60 in the manifest's order, or for those named."""
    for name in manifest():
        if only is None or name in only:
            yield name, load(name)
