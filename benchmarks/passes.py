"""How many vehicles the pass detectors find, through `wayside count` where there is a file."""

import csv
import sys
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.roads import (
    GAIN_DB,
    LANES_M,
    ROADS,
    odd_half_hours,
    rows_of,
    swing_of,
)
from wayside.cli import output
from wayside.counting import CountOptions, count
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside_sim.scoring import Crossing, Scores, match, score
from wayside_sim.sound.passes import PassFinder
from wayside_sim.sound.road import Rendered, Site, Still, random_road, render
from wayside_sim.sound.voices import Voice, voice_of

_CITY_SPACING_M = 0.25
_CLIP_GAP_S = 100  # laid end to end this far apart, so that no pair spans two clips
_HEADS = ("vehicles", "found", "false", "total", "directions", "speed error", "bias")
_AXLES_M = {"small": (-0.7, 0.7), "medium": (-1.35, 1.35), "large": (-3.0, 3.0)}
# Each site, its typical speed, and its vehicles an hour.
_SITES = {
    "0.15 m apart": (Site(spacing_m=0.15), 50, 400),
    "0.5 m apart, 95 km/h": (Site(spacing_m=0.5, lanes_m=(6, 10)), 95, 400),
    "20 km/h": (Site(second_late_samples=0.5), 20, 300),
    "echoes as loud as the sound": (Site(reverberation=1), 50, 400),
    "wind and town noise": (Site(wind_counts=200, diffuse_counts=40), 50, 400),
    "1,200 vehicles an hour": (Site(), 50, 1200),
}
# Each pair's spacing, its turn in degrees, and how late its second channel is, in microseconds.
_PAIRS = (
    (0.1, 0, 500),
    (0.1, -30, 0),
    (0.2, 15, -500),
    (0.3, 30, 250),
    (0.6, -10, -250),
    (1, 30, 500),
)


def _row(name: str, scores: Scores) -> list[str]:
    shares = [scores.found, scores.false, scores.total_error, scores.right_directions]
    shares += [scores.speed_error, scores.speed_bias]
    return [name, str(scores.vehicles), *("" if x is None else f"{x:.1%}" for x in shares)]


def _truth(name: str) -> list[dict[str, str]]:
    with open(ROADS / name, newline="", encoding="utf-8") as table:
        return list(csv.DictReader(table))


def roads() -> None:
    rows = []
    for name, lanes_m in LANES_M.items():
        truth = [
            Crossing(float(row["time_s"]), row["direction"], float(row["speed_kmh"]), row["size"])
            for row in _truth(f"{name}.csv")
        ]
        one, road = CountOptions(channels=("microphone",)), load(shipped("models") / "road.wsm")
        for how, model, options in (
            ("two microphones", road, CountOptions(lanes_m=lanes_m)),
            ("one", road, one),
            ("one, with no model", None, one),
        ):
            counted = count(ROADS / f"{name}.flac", model, options)
            rows.append(_row(f"{name}: {how}", counted.scores(truth)))
    output.say_table(("road", *_HEADS), rows)


def city() -> None:
    for spacing_m in (_CITY_SPACING_M, None):
        _city(spacing_m)


def _city(spacing_m: float | None) -> None:
    crossings = _truth("city/crossings.csv")
    truth, reports = [], []
    for number, path in enumerate(sorted((ROADS / "city").glob("*.flac"))):
        start_s = number * _CLIP_GAP_S
        truth += [
            Crossing(start_s + float(row["time_s"]), row["direction"])
            for row in crossings
            if row["file"] == path.name
        ]
        counted = count(path, None, CountOptions(spacing_m))
        reports += [Crossing(start_s + one.time_s, one.direction) for one in counted.vehicles]
    scores = score(truth, reports)
    output.say(
        f"City, spacing {spacing_m}: {scores.matched} of {scores.vehicles} crossings found, with "
        f"{scores.reports} reports, and {scores.right_directions:.1%} of the directions right"
    )


def _found(sound: Rendered, site: Site) -> list[Crossing]:
    finder = PassFinder(2, site.spacing_m, site.lanes_m)
    passes = finder.feed(sound.counts) + finder.finish()
    return [Crossing(one.time_s, one.direction or None, one.speed_kmh) for one in passes]


def stills() -> None:
    """Every outdoor clip alone, as loud as a car, from a place of its own."""
    random = np.random.default_rng(0)
    clips = [swing_of("outdoor", row) for row in rows_of("outdoor")]
    for site in (Site(), Site(spacing_m=0.15), Site(spacing_m=0.5)):
        fooled = 0
        for seed, clip in enumerate(clips):
            place = random.uniform(-20, 20), random.uniform(3, 20)
            still = Still(2, clip[:, 0] * 100 / clip.std(), *place)
            fooled += bool(_found(render(9, [], [still], site, seed), site))
        output.say(f"{site.spacing_m} m apart: {fooled} of {len(clips)} clips gave a vehicle")


@cache
def _voices() -> list[Voice]:
    voices = []
    for row in odd_half_hours()[::4]:
        size = row["file"].partition("/")[0]
        voices.append(voice_of(swing_of("grilstad", row, GAIN_DB)[:, 0], size, _AXLES_M[size]))
    return voices


def rendered() -> None:
    rows = []
    for seed, (name, (site, speed_kmh, per_hour)) in enumerate(_SITES.items()):
        road = random_road(100 * 3600 / per_hour, per_hour, seed, site, speed_kmh, _voices())
        rows.append(_row(name, score(road.truth, _found(road, site))))
    output.say_table(("site", *_HEADS), rows)


def geometry() -> None:
    """`count` with only the lanes, against the same traffic at a straight pair that is known."""
    rows = []
    for seed, (spacing_m, turn_deg, late_us) in enumerate(_PAIRS, 100):
        exact = Site(spacing_m)
        site = replace(exact, turn_deg=turn_deg, second_late_samples=-late_us * 0.008)
        known, road = (random_road(900, 400, seed, each, 50, _voices()) for each in (exact, site))
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(Path(folder, "road.wav"), road.swing / 8192, 8000)
            counted = count(folder, None, CountOptions(lanes_m=site.lanes_m))
        true_s, told_s = ([one[0] for one in each] for each in (road.truth, counted.vehicles))
        errors = [
            abs(speed_kmh / (road.truth[true].speed_kmh or 0) - 1)
            for true, told in match(true_s, told_s)
            if (speed_kmh := counted.vehicles[told].speed_kmh)
        ]
        scores = counted.scores(road.truth), score(known.truth, _found(known, exact))
        rows.append(
            [
                f"{spacing_m} m, {turn_deg} degrees, {late_us} us",
                *(f"{each.found:.0%} ({each.false:.0%})" for each in scores),
                f"{sum(error <= 0.15 for error in errors)} of {len(errors)}",
            ]
        )
    output.say_table(("pair", "found (false)", "exact", "speeds within 15%"), rows)


def main(names: Iterable[str]) -> None:
    warnings.simplefilter("ignore")
    parts = {part.__name__: part for part in (roads, city, stills, rendered, geometry)}
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
