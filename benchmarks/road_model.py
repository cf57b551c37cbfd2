"""Rebuilds models/road.wsm from rendered roads. It takes two minutes, and reads no recording."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.verges import random_verge, sounds
from wayside.audio import AudioOptions
from wayside.audio.features import NAMES, running_rows
from wayside.audio.model import with_front_end
from wayside.audio.road import references
from wayside.audio.windows import about_passing
from wayside.cli import output
from wayside.dataset import Attribute, Dataset, Floats
from wayside.learn import curve
from wayside.learn.ensemble import Ensemble
from wayside.learn.fit import fit
from wayside.modelfile import Classifier, quantize, with_sections
from wayside.shipped import shipped
from wayside_node.audio.channel import CHANGE, LEVEL, LOUDNESS, RUMBLE, SPREAD, SWEPT
from wayside_node.audio.framing import MICROPHONE
from wayside_node.audio.passes import HALF_WINDOW
from wayside_sim.sound import BACKGROUND
from wayside_sim.sound.cnossos import HEAVY, LIGHT, SOURCE
from wayside_sim.twins import audio_twin

CLASSES = (BACKGROUND, HEAVY, LIGHT)
# Single bands would teach it the fine shape of CNOSSOS-EU's mean spectra, which real vehicles do
# not have. The middle four show tones and sudden changes, which tell background.
# Each is cut no finer than its (least, most, step), so that bins are spent where the answer turns.
_GRIDS = {
    RUMBLE: (0, 800, 50),
    LOUDNESS: (-300, 900, 150),
    SPREAD + 2: (-160, 0, 80),
    SPREAD + 3: (-240, 0, 120),
    CHANGE + 2: (0, 400, 200),
    CHANGE + 3: (0, 400, 200),
    SWEPT: (0, 1, 1),
}
CODES = tuple(_GRIDS)
_ROADS, _SOUNDS_EACH, _SURVEYS_EACH = 150, 50, 10
_MAX_BYTES = 24 * 1024
_IMPOSSIBLE_BITS = 60


class Heard(NamedTuple):
    """The sounds of one road. Heavy vehicles are far commoner here than they are on it."""

    rows: Floats
    labels: list[str]
    lanes: list[str]


def heard(seed: int) -> Heard:
    random = np.random.default_rng([0, seed])
    rows, labels, lanes = [], [], []
    for counts, label, lane in sounds(random_verge(random), _SOUNDS_EACH, random):
        measures = audio_twin.measure(counts, MICROPHONE)
        window = about_passing(measures, MICROPHONE, HALF_WINDOW, int(random.integers(-3, 4)))
        rows.append(running_rows([measures[window]], [MICROPHONE], [LEVEL, *CODES])[-1])
        labels.append(label)
        lanes.append(lane)
    return Heard(np.array(rows, float), labels, lanes)


def surveys(road: Heard, random: np.random.Generator) -> Iterator[tuple[Floats, list[int]]]:
    """The road's rows against itself: by one microphone or two, by several recorders, and with
    several mixes of traffic."""
    labels = np.array(road.labels)
    for survey in range(_SURVEYS_EACH):
        level, x = road.rows[:, 0], road.rows[:, 1:].copy()
        paired = survey % 2 == 0
        # How much of a change in level the recorder takes out. Clips may have been levelled one
        # by one, which a pair's unbroken recording has not.
        automatic_gain = random.integers(2) * (random.uniform(0, 0.5) if paired else 1)
        wander_cdb = random.normal(0, random.uniform(0, 400) * (1 - automatic_gain), len(x))
        x[:, CODES.index(LOUDNESS)] += np.rint(wander_cdb - automatic_gain * level)
        found = labels != BACKGROUND if paired else np.ones(len(x), bool)
        found &= (labels != HEAVY) | (random.random(len(x)) < random.uniform(0.1, 0.9))
        x -= references(x, road.lanes if paired else [None] * len(x), found)
        x[:, CODES.index(SWEPT)] = paired
        least, most, step = np.transpose(list(_GRIDS.values()))
        x = np.rint(x.clip(least, most) / step) * step
        yield x[found], [CLASSES.index(label) for label in labels[found]]


def dataset_of(roads: list[Heard]) -> Dataset:
    random = np.random.default_rng(1)
    parts = [(*part, at) for at, road in enumerate(roads) for part in surveys(road, random)]
    return Dataset(
        SOURCE,
        tuple(Attribute(NAMES[code]) for code in CODES),
        np.vstack([x for x, _, _ in parts]),
        CLASSES,
        np.concatenate([y for _, y, _ in parts]),
        np.concatenate([[at] * len(y) for _, y, at in parts]),
    )


def _swept_is_a_vehicle(ensemble: Ensemble) -> Ensemble:
    """No sound that swept by is background. Counts alone would only make that unlikely."""
    swept = ensemble.attributes.index(Attribute(NAMES[SWEPT]))
    ruled_out = np.zeros_like(ensemble.nb_log2)
    ruled_out[ensemble.first_bins[swept] + 1, CLASSES.index(BACKGROUND)] = _IMPOSSIBLE_BITS
    spodes = [replace(each, table_log2=each.table_log2 - ruled_out) for each in ensemble.spodes]
    return replace(ensemble, nb_log2=ensemble.nb_log2 - ruled_out, spodes=tuple(spodes))


def model_of(dataset: Dataset) -> tuple[Classifier, Ensemble]:
    ensemble = _swept_is_a_vehicle(fit(dataset, "tuned", _MAX_BYTES))
    assert ensemble.curve
    info = {"data": SOURCE, "rows": len(dataset), "method": "tuned", "group": "road", "split": []}
    extras = {b"INFO": json.dumps(info).encode(), curve.TAG: ensemble.curve.pack()}
    blob = with_sections(quantize(ensemble, dataset), extras, required=False)
    options = AudioOptions(window_ms=2048, against_road=True)
    return Classifier(with_front_end(blob, options)), ensemble


def main() -> None:
    roads = []
    with output.progress("Rendering") as report:
        for seed in range(_ROADS):
            roads.append(heard(seed))
            report(len(roads), _ROADS)
    classifier, ensemble = model_of(dataset_of(roads))
    classifier.save(shipped("models") / "road.wsm")
    assert ensemble.held_out
    parents = [classifier.attributes[parent].name for parent in classifier.model.parents]
    output.say(f"{len(classifier.blob):,} bytes. SPODEs: {', '.join(parents) or 'none'}")
    shares = ", ".join(f"{share:.1%}" for share in ensemble.held_out.accuracy)
    output.say(f"Right on held-out rendered roads, with 0, 1, 2... SPODEs: {shares}")


if __name__ == "__main__":
    main()
