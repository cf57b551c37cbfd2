"""The interval of the heavy share, by `count` and `report` with no options, on rendered roads."""

import json
from pathlib import Path

import numpy as np

from benchmarks.survey.road import wayside
from tests.support.recorders import save_wav
from tests.support.survey_trials import Score
from wayside.survey import Estimate
from wayside_sim.sound.cnossos import HEAVY, cnossos_voice
from wayside_sim.sound.road import Site, random_road

_SHARES = (0, 0.05, 0.3)
_ROADS = 10
_SECONDS = 600
_VOICES = 100
_PARTS = 1000  # shares are scored in thousandths


def _road(path: Path, share: float, seed: int) -> list[str | None]:
    """Saves a road of its own speed, surface, distance, flow and noise, and gives its classes."""
    random = np.random.default_rng([seed, round(100 * share)])
    speed_kmh, near_m = random.uniform(30, 90), random.uniform(3, 9)
    surface_db = random.normal(0, 2) + random.normal(0, 1.5, 7)
    voices = [
        cnossos_voice(at < share * _VOICES, speed_kmh, random, surface_db) for at in range(_VOICES)
    ]
    site = Site(
        lanes_m=(near_m, near_m + 3.5),
        height_m=random.uniform(0.5, 2.5),
        diffuse_counts=random.uniform(0, 12),
        wind_counts=random.uniform(0, 20),
    )
    road = random_road(_SECONDS, random.uniform(200, 600), seed, site, speed_kmh, voices)
    save_wav(path, 0.8 * road.swing / np.abs(road.swing).max())
    return [crossing.label for crossing in road.truth]


def measure(folder: Path) -> dict[str, Score]:
    scores = {}
    for share in _SHARES:
        heavy = scores[f"{share:.0%} heavy"] = Score()
        for seed in range(_ROADS):
            labels = _road(folder / "road.wav", share, seed)
            (folder / "road.csv").write_text(wayside("count", folder / "road.wav"))
            (site,) = json.loads(wayside("report", folder / "road.csv", "--json"))["sites"]
            found = Estimate(*(round(_PARTS * end) for end in site["heavy_share"].values()))
            true = round(_PARTS * labels.count(HEAVY) / len(labels))
            heavy.add(found, found.estimate, true, _PARTS)
            total = scores.setdefault("their totals", Score())
            total.add(Estimate(**site["estimated_total"]), site["vehicles"], *[len(labels)] * 2)
    return scores
