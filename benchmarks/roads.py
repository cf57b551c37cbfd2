"""The two rendered roads, the city's clips, and models to count them with."""

import csv
from functools import cache

from benchmarks import DATA
from wayside.audio import AudioOptions
from wayside.audio.clips import read_swing
from wayside.audio.recordings import from_clips
from wayside.modelfile import Classifier
from wayside.training import TrainOptions, train
from wayside_sim.sound import BACKGROUND, to_counts
from wayside_sim.sound.counts import to_swing
from wayside_sim.sound.voices import Swing

ROADS, VEHICLES = DATA / "roads", DATA / "vehicles"
LANES_M = {"busy": (4.0, 7.5), "quiet": (5.0, 8.5)}
SPACING_M = 0.3
GAIN_DB = 9.5  # from the Grilstad clips to the level of the roads


def rows_of(folder: str) -> list[dict[str, str]]:
    with open(VEHICLES / folder / "clips.csv", newline="", encoding="utf-8") as index:
        return list(csv.DictReader(index))


def odd_half_hours() -> list[dict[str, str]]:
    """The Grilstad clips that the roads were not made from."""
    return [row for row in rows_of("grilstad") if int(row["half_hour"]) % 2]


def swing_of(folder: str, row: dict[str, str], gain_db: float = 0.0) -> Swing:
    path = VEHICLES / folder / row["file"]
    return to_swing(to_counts(read_swing(path, AudioOptions(gain_db=gain_db))))


@cache
def size_model(background: bool = False) -> Classifier:
    """As `wayside train` makes it. The background is every other outdoor clip."""
    vehicles, others = odd_half_hours(), rows_of("outdoor")[::2] if background else []
    recordings = from_clips(
        "grilstad",
        [swing_of("grilstad", row, GAIN_DB) for row in vehicles]
        + [swing_of("outdoor", row) for row in others],
        [row["file"].partition("/")[0] for row in vehicles] + [BACKGROUND] * len(others),
        AudioOptions(gain_db=GAIN_DB, window_ms=2048),
        [row["half_hour"] for row in vehicles] + [row["file"] for row in others],
    )
    return train(recordings, TrainOptions()).classifier
