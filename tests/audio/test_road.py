"""Features against the road: the host's median, the node's running reference, and `road`."""

import csv
import io
import itertools
import json
from array import array

import numpy as np
import pytest
import soundfile

from tests.support.runtimes import RUNTIMES, run_firmware
from tests.support.sound import write_sound
from wayside import audio
from wayside.audio.recordings import clip_windows, from_clips
from wayside.audio.road import against_road
from wayside.modelfile import Classifier, load, with_sections
from wayside.shipped import shipped
from wayside.training import TrainOptions, fit_tables
from wayside.twin import Twin
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.reference import SETTLED, Reference
from wayside_node.model import MISSING, ModelError
from wayside_node.vehicle import DIRECTIONS
from wayside_sim.sound import cnossos, to_counts
from wayside_sim.sound.road import Mover, Site, pass_by

ROAD = load(shipped("models") / "road.wsm")
NAMES = [attribute.name for attribute in ROAD.attributes]
RUMBLE, LOUDNESS, SWEPT = (NAMES.index(f"mic_{name}") for name in ("rumble", "loudness", "swept"))


def traffic(count, seed=0, shift=0):
    """Readings and directions. The far lane is 4 dB quieter, and a tenth have 6 dB more rumble."""
    random = np.random.default_rng(seed)
    directions = random.integers(1, 3, count)
    x = random.normal(0, 200, (count, len(NAMES))) + 3000 + shift
    x[:, LOUDNESS] -= 400 * (directions == 2)
    x[:, RUMBLE] += 600 * (random.random(count) < 0.1)
    x[:, SWEPT] = 0
    return x.round().astype(np.int32), directions.tolist()


def on_the_node(reference, readings, directions):
    """Each vehicle's readings, or None where it gets no class."""
    rows = [array("i", row) for row in readings.tolist()]
    pairs = zip(rows, directions, strict=True)
    return [list(row) if reference.compare(row, way) else None for row, way in pairs]


def on_the_host(readings, directions):
    return against_road(ROAD, readings, [DIRECTIONS[way] for way in directions])


def reference_of(warnings=None):
    return Reference(ROAD.model, lambda code, _: warnings.append(code))


def test_the_host_takes_each_lanes_median_whatever_the_order_and_the_gain():
    readings, directions = traffic(41)
    found = on_the_host(readings, directions)
    for way in (1, 2):
        own = np.array(directions) == way
        assert np.median(found[own, :SWEPT], axis=0) == pytest.approx(0, abs=0.5)
    assert set(found[:, SWEPT]) == {1}
    assert (on_the_host(readings[::-1], directions[::-1])[::-1] == found).all()
    gains_db = np.arange(41) % 3 * 6
    readings[:, LOUDNESS] += 100 * gains_db
    lanes = [DIRECTIONS[way] for way in directions]
    assert (against_road(ROAD, readings, lanes, gains_db) == found).all()


def test_a_thin_lane_uses_the_whole_road_and_a_thin_road_gives_no_class():
    readings, _ = traffic(SETTLED + 1)
    readings[0] = MISSING
    found = on_the_host(readings, [0] + [1] * (SETTLED - 1) + [2])
    assert set(found[0]) == {MISSING}
    expected = readings[1:] - np.floor(np.median(readings[1:], axis=0))
    assert (found[1:, :SWEPT] == expected[:, :SWEPT]).all()
    assert on_the_host(readings[:-1], [1] * SETTLED) is None


@pytest.mark.parametrize("seed", range(5))
def test_the_nodes_reference_settles_near_the_median_of_the_whole_input(seed):
    readings, directions = traffic(1500, seed)
    found = on_the_node(reference_of(), readings, directions)
    assert [row is None for row in found] == [True] * SETTLED + [False] * (1500 - SETTLED)
    errors = np.abs(np.array(found[30:]) - on_the_host(readings, directions)[30:])
    assert errors[:30].mean() < 70  # a third of the spread between vehicles
    assert errors[200:].mean() < 25


@pytest.mark.parametrize("shift", [-700, 700])
def test_a_node_that_is_moved_says_so_and_learns_its_new_road(shift):
    reference = reference_of(warnings := [])
    on_the_node(reference, *traffic(200))
    readings, directions = traffic(100, 1, shift)
    found = on_the_node(reference, readings, directions)
    assert warnings == ["moved"]
    assert found.count(None) == SETTLED + 1
    assert found.index(None) < 25
    assert np.abs(np.array(found[50:]) - on_the_host(readings, directions)[50:]).mean() < 70


def test_a_dozen_lorries_in_a_row_are_not_taken_for_a_move():
    reference = reference_of()
    on_the_node(reference, *traffic(200))
    lorries, directions = traffic(12, 1)
    lorries[:, [RUMBLE, LOUDNESS]] += 700
    assert np.array(on_the_node(reference, lorries, directions))[:, RUMBLE].mean() > 600


def test_a_reference_goes_on_from_what_it_saved_but_not_under_another_model():
    first, woken, reset = reference_of(), reference_of(), reference_of()
    on_the_node(first, *traffic(100))
    woken.resume(first.save(), True)
    reset.resume(first.save(), False)
    other = Reference(Classifier(with_sections(ROAD.blob, {b"INFO": b"{}"})).model, None)
    other.resume(first.save(), False)
    later = traffic(20, 1)
    assert on_the_node(woken, *later) == on_the_node(first, *later)
    assert None not in on_the_node(reset, *later)
    assert on_the_node(other, *later).count(None) == SETTLED


COMPARE = """
import json, micropython
from array import array
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.reference import Reference
from wayside_node.model import Model
reference, found, settled = Reference(Model(open("model", "rb")), print), [], False
for row, direction in json.load(open("traffic")):
    row = array("i", row)
    micropython.heap_lock()
    settled = reference.compare(row, direction)
    micropython.heap_unlock()
    found.append(list(row) if settled else None)
print(json.dumps(found))
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_micropython_keeps_the_same_reference_without_allocating(runtime):
    readings, directions = traffic(80)
    sent = json.dumps(list(zip(readings.tolist(), directions, strict=True))).encode()
    printed = run_firmware(runtime, COMPARE, {"model": ROAD.blob, "traffic": sent})
    assert json.loads(printed) == on_the_node(reference_of(), readings, directions)


FEATURES = """
import json
from array import array
from wayside_node.audio.kernel import choose_kernel
from wayside_node.audio.quick_front_end import QuickFrontEnd
from wayside_node.model import Model
from wayside_node.service import tape
model, kernel = Model(open("model", "rb")), choose_kernel()
plain = tape.hear(model, open("clip", "rb"), kernel)
tape.FrontEnd = QuickFrontEnd
print(json.dumps([plain, tape.hear(model, open("clip", "rb"), kernel)]))
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_both_of_the_firmwares_front_ends_give_the_twins_features_for_road(runtime):
    clip = to_counts(passing(1, 0)[0][0][8192:16384])
    expected = clip_windows(clip, [0], FrontEnd(ROAD.model).codes)[-1].tolist()
    printed = run_firmware(runtime, FEATURES, {"model": ROAD.blob, "clip": clip.tobytes()})
    assert json.loads(printed) == [expected, expected]


def test_rumble_and_loudness_follow_the_bands_that_they_name():
    noise = np.fft.rfft(np.random.default_rng(0).normal(0, 100, 16384))
    rows = [
        clip_windows(
            to_counts(np.fft.irfft(noise * gains))[:, None], [0], FrontEnd(ROAD.model).codes
        )
        for gains in (1, np.where(np.fft.rfftfreq(16384, 1 / 8000) < 640, 2, 1))
    ]
    gained = (rows[1] - rows[0])[-1, [RUMBLE, LOUDNESS]]
    assert gained == pytest.approx([602, 602 * 7 / 13], abs=25)


def test_a_section_of_another_version_is_refused():
    newer = Classifier(with_sections(ROAD.blob, {b"ROAD": b"\2"}))
    with pytest.raises(ModelError, match="ROAD"):
        Reference(newer.model, None)
    with pytest.raises(ModelError, match="ROAD"):
        against_road(newer, traffic(9)[0])


def test_road_never_takes_a_sound_that_swept_by_for_background():
    model = ROAD.model
    values = [[*model.edges(at), model.edges(at)[-1] + 1] for at in range(len(NAMES))]
    every = np.array(list(itertools.product(*values)), np.int32)
    twin, background = Twin(model), ROAD.classes.index("background")
    for costs in twin.nb_costs(every), twin.costs(every):
        assert set(every[costs.argmin(axis=1) == background, SWEPT]) == {0}


def test_a_voice_has_the_power_that_cnossos_gives_each_octave():
    # From the directive's table: category 1 at 70 km/h, rolling and propulsion together.
    rolling, propulsion = [89.2, 87.7, 93.1, 100.1, 96.7], [92.5, 90.7, 87.2, 84.7, 88.0]
    expected_db = 10 * np.log10(np.sum(10 ** (np.array([rolling, propulsion]) / 10), axis=0))
    found_db = []
    for voice in cnossos.cnossos_voices(40, heavy_share=0, speed_kmh=70):
        power = np.abs(np.fft.rfft(voice.sound.at(np.arange(8000, dtype=np.float32)))) ** 2
        found_db.append(np.add.reduceat(power, [88, 177, 354, 707, 1414, 2828])[:5])
    offsets_db = 10 * np.log10(found_db).mean(axis=0) - expected_db
    assert offsets_db == pytest.approx(offsets_db.mean(), abs=1.5)


def passing(count, seed, tilt=0.0):
    """Clips of one road, whose recorder adds so much of each sample to the next."""
    voices = cnossos.cnossos_voices(count, seed, heavy_share=0.2)
    clips = [pass_by(Mover(0, "right", 50, one), Site(), 12_000, 12_000, 1) for one in voices]
    return [clip + tilt * np.roll(clip, 1) for clip in clips], [one.label for one in voices]


def labels_of(wayside, folder):
    rows = csv.DictReader(io.StringIO(wayside("classify", "road", folder).out))
    return {row["file"]: row["label"] for row in rows}


def test_classify_takes_a_folder_as_one_road_however_faint_its_recorder(wayside, tmp_path):
    clips, labels = passing(20, 1)
    for name, gain in ("usual", 1), ("faint", 2**-9):
        for at, clip in enumerate(clips):
            write_sound(tmp_path / name / f"{at:02}.wav", clip * gain / 2048, subtype="FLOAT")
    found = labels_of(wayside, tmp_path / "usual")
    assert np.mean(np.array(list(found.values())) == labels) >= 0.9
    assert labels_of(wayside, tmp_path / "faint") == found
    assert "needs 8 clips" in wayside("classify", "road", tmp_path / "usual/00.wav").err


def test_a_users_model_against_the_road_suits_a_recorder_that_it_has_not_heard(tmp_path):
    options = audio.AudioOptions(window_ms=2048, against_road=True)
    model = fit_tables(from_clips("here", *passing(60, 2), options), TrainOptions()).classifier
    clips, labels = passing(30, 3, tilt=-0.9)
    for at, clip in enumerate(clips):
        write_sound(tmp_path / f"{at:02}.wav", clip / 8192, subtype="FLOAT")
    found = Twin(model.model).costs(model.readings(audio.recording_rows(model, tmp_path)[1]))
    assert np.mean(np.array(model.classes)[found.argmin(axis=1)] == labels) >= 0.9


def test_train_against_the_road_makes_a_model_that_a_node_and_parity_take(wayside, tmp_path):
    for at, (clip, label) in enumerate(zip(*passing(20, 4), strict=True)):
        write_sound(tmp_path / "clips" / label / f"{at}.wav", clip / 2048)
    model = tmp_path / "own.wsm"
    ran = wayside("train", tmp_path / "clips", "-o", model, "--against-road", "--method", "paper")
    assert "no class named background" in ran.err
    assert Reference(load(model).model, None).save()
    assert wayside("parity", model, tmp_path / "clips", "--runtime", "cpython").status == 0
    assert (
        "Leave out --stop"
        in wayside("classify", model, tmp_path / "clips", "--stop", "margin").err
    )


def f1_and_share_of_heavy(wayside, folder):
    found = labels_of(wayside, folder)
    heavy = np.array([label == "heavy" for label in found.values()])
    large = np.array([name.startswith("large") for name in found])
    return 2 * np.sum(heavy & large) / (heavy.sum() + large.sum()), heavy.mean() - large.mean()


def test_road_finds_the_large_vehicles_of_a_real_road_through_any_recorder(
    wayside, data, tmp_path
):
    scores = []
    for gain_db, tilt_db in (0, 0), (-12, 3), (12, -3):
        folder = tmp_path / str(gain_db)
        for path in (data / "vehicles/grilstad").glob("[lm]*/*.flac"):
            wave, rate_hz = soundfile.read(path)
            octaves = np.log2(np.fft.rfftfreq(len(wave), 1 / rate_hz).clip(30) / 500)
            wave = np.fft.irfft(np.fft.rfft(wave) * 10 ** ((gain_db + tilt_db * octaves) / 20))
            write_sound(folder / path.parent.name / f"{path.stem}.wav", wave, rate_hz, "FLOAT")
        scores.append(f1_and_share_of_heavy(wayside, folder))
    for f1, share_error in scores:
        assert f1 >= 0.75
        assert f1 == pytest.approx(scores[0][0], abs=0.05)
        assert abs(share_error) <= 0.04
