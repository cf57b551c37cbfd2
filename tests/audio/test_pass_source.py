"""The node with the pass detectors: sleep, effort, dating, settings and training."""

import json
import re

import numpy as np
import pytest

from tests.support.passes import CONVOY, PAIR, Verge, classifier, find, road
from tests.support.sound import write_sound
from wayside import audio, settings
from wayside.audio.recordings import from_clips
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, load, with_sections
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside.twin import Twin
from wayside_node.audio.passes import half_window_of
from wayside_node.model import ModelError
from wayside_node.sensing.source import SENSED
from wayside_sim.sound.counts import to_swing

TIMES_S = [each[0] for each in CONVOY]
LONE = ((8, "right", 50),)
ONE = {}


def ran(counts, trigger_db=30, lost=(), **stated):
    board = Verge(counts, trigger_db, lost)
    board.run(**stated)
    return board


def test_one_wake_gives_each_vehicle_of_a_convoy_its_own_time_and_features():
    counts = road(CONVOY, 22)
    board = ran(counts, audio=PAIR)
    assert board.times_s() == pytest.approx(TIMES_S, abs=0.35)
    assert [each["direction"] for each in board.results] == [each[1] for each in CONVOY]
    assert [on for _, _, on in board.switched] == [True, False] * 2  # the floor, and the convoy
    passes, _ = find(counts, model=classifier().model)
    labels = Twin(classifier().model).costs(np.array([p.readings for p in passes])).argmin(axis=1)
    assert [each["label"] for each in board.results] == [classifier().classes[i] for i in labels]
    assert [each["speed_kmh"] for each in board.results] == [one.speed_kmh for one in passes]
    assert {each["listened_ms"] for each in board.results} == {2048}


@pytest.mark.parametrize("wiring", [ONE, PAIR])
def test_lost_blocks_do_not_shift_or_split_a_vehicle(wiring):
    board = ran(road(LONE), lost=(58, 66, 67, 68), wake="always", audio=wiring)
    assert board.times_s() == pytest.approx([8], abs=0.35)
    assert board.results[0]["listened_ms"] < 2048


@pytest.mark.parametrize("effort", [{"listen_ms": 1024}, {"sensor_uj": 1}, {"stop": "exact"}])
def test_no_effort_shortens_the_hearing_of_a_vehicle(effort):
    board = ran(road(LONE), 36, audio=PAIR, **effort)
    assert board.blocks_heard == ran(road(LONE), 36, audio=PAIR).blocks_heard
    (vehicle,) = board.results
    assert (vehicle["direction"], vehicle["listened_ms"]) == ("right", 2048)


def test_a_source_that_is_told_to_finish_still_gives_the_vehicle_that_has_just_passed():
    board = Verge(road(LONE))
    source = board.boot(audio=PAIR, wake="always").source
    readings = [0] * len(classifier().attributes)
    outcomes = []
    while board.now_us < 9_300_000:
        outcomes.append(source.sense(readings, None))
    assert not any(outcomes)
    source.finish()
    assert not board.switched[-1][2]
    while source.active:
        outcomes.append(source.sense(readings, None))
    assert outcomes.count(SENSED) == 1


def test_a_trigger_that_stays_on_with_no_vehicle_is_not_listened_to_for_ever():
    board = ran(road((), 30), 0, listen_ms=6400, holdoff_ms=600_000, audio=PAIR)
    assert (board.results, board.blocks_heard) == ([], 1 + 50)


def test_a_vehicle_under_way_when_the_source_is_stopped_is_not_dated_to_the_next_wake():
    board = Verge(road(((6, "right", 50), (16, "right", 50)), 22))
    node = board.boot(audio=PAIR)
    while board.now_us < 7_000_000:
        node.step()
    node.recover("a fault", 5000)
    board.run(node)
    assert board.times_s() == pytest.approx([16], abs=0.35)


def test_what_is_saved_lets_another_boot_hear_a_vehicle_that_is_already_at_its_loudest():
    first = Verge(road(LONE))
    saved = first.run(audio=ONE).source.save()
    for carried, vehicles in ((saved, 1), ([], 0)):
        board = Verge(road(LONE)[round(7.9 * 8000) :])
        node = board.boot(audio=ONE)
        node.source.resume(carried, True)
        assert not node.source.active
        board.run(node)
        assert len(board.results) == vehicles


def installed(tmp_path, text):
    (tmp_path / "node.toml").write_text(f'version = 1\nmodel = "synthetic"\n[audio]\n{text}')
    return settings.installation(settings.load(tmp_path / "node.toml"))


def test_node_toml_places_and_pays_for_both_microphones(tmp_path):
    old = json.loads(installed(tmp_path, "").settings)
    stated = "second_microphone_pin = 28\nspacing_m = 0.25\nlanes_m = [4, 7.5]"
    new = json.loads(installed(tmp_path, stated).settings)
    sizes = [new["audio"][key] for key in ("spacing_mm", "right_lane_mm", "left_lane_mm")]
    assert sizes == [250, 4000, 7500]
    assert new["audio"]["microphone_uw"] == pytest.approx(2 * old["audio"]["microphone_uw"], abs=1)


LEVEL_KEYS = "onset_db = 6\nrelease_db = 3\nhang_ms = 9\nmin_vehicle_ms = 9\nmax_vehicle_ms = 99"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('detector = "level"', "line 4: .* no effect: audio.detector\\."),
        ('detector = "Level"\nhang_ms = 500', "audio.detector, audio.hang_ms"),
        (LEVEL_KEYS, "audio.onset_db, .* audio.max_vehicle_ms"),
        ('detector = "passes"', None),
    ],
)
def test_a_node_toml_of_the_level_detector_opens_and_says_what_changed(tmp_path, text, named):
    plain, old = installed(tmp_path, ""), installed(tmp_path, text)
    assert old.settings == plain.settings
    added = [note for note in old.notes if note not in plain.notes]
    assert [bool(re.search(named, note)) for note in added] == [True] * bool(named)


@pytest.mark.parametrize(
    ("stored", "told"),
    [({"detector": "level"}, True), ({"onset_db": 6}, True), ({"detector": "passes"}, False)],
)
def test_a_boards_settings_of_the_level_detector_part_a_convoy_and_say_so(stored, told):
    board = Verge(road(((6, "right", 50), (9, "right", 50))))
    node = board.run(audio=stored)
    assert board.times_s() == pytest.approx([6, 9], abs=0.35)
    assert ("level detector is gone" in node.journal.last_error) == told


@pytest.mark.parametrize("key", ["listen_ms = 3000", "sensor_uj = 90_000", 'stop = "exact"'])
def test_an_effort_that_shortened_the_listening_is_said_to_have_no_effect(tmp_path, key):
    notes = installed(tmp_path, f"[effort]\n{key}").notes
    assert sum(f"effort.{key.split()[0]} no longer shortens" in note for note in notes) == 1


def test_one_microphone_with_no_background_class_gets_a_warning(tmp_path):
    def warned(text):
        return any("no class named background" in note for note in installed(tmp_path, text).notes)

    assert warned("")
    assert not warned("second_microphone_pin = 28")
    assert not warned('[convoy]\nbackground = "van"')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("spacing_m = 0.3", "is for two microphones"),
        ("second_microphone_pin = 28\nspacing_m = 30", "spacing_m"),
        ("second_microphone_pin = 28\nlanes_m = [4]", "two distances"),
        ("second_microphone_pin = 26", "a pin of its own"),
        ("second_microphone_pin = 27\ngeophone_pin = 28", "Exchange the two"),
        ('detector = "pases"', "not a setting"),
    ],
)
def test_a_second_microphone_that_cannot_work_is_refused(tmp_path, text, words):
    with pytest.raises(WaysideError, match=words):
        installed(tmp_path, text)


def test_training_and_classify_cut_the_window_that_the_node_does(tmp_path):
    counts = road(LONE)[:, :1]
    options = audio.AudioOptions(window_ms=1536)
    swings = [to_swing(counts), to_swing(counts) / 4] * 3
    recordings = from_clips("two", swings, ["loud", "soft"] * 3, options)
    trained = train(recordings, TrainOptions("paper", 20_000)).classifier
    (heard,), _ = find(counts, 1, model=trained.model)
    path = write_sound(tmp_path / "clip.wav", to_swing(counts).astype(np.int16) * 16)
    row = audio.recording_rows(trained, path)[1]
    assert trained.readings(row)[0].tolist() == heard.readings
    columns = [recordings.attributes.index(each) for each in trained.attributes]
    assert recordings.x[0, columns].tolist() == row[0].tolist()
    assert audio.stopped_rows(trained, path, "none")[1].tolist() == row.tolist()


def test_a_window_that_the_node_cannot_keep_is_refused():
    with pytest.raises(WaysideError, match="--window-ms"):
        audio.AudioOptions(window_ms=5000)
    street = load(shipped("models") / "street.wsm")
    damaged = with_sections(street.blob, {b"PASS": bytes((1, 200))}, required=False)
    with pytest.raises(ModelError, match="PASS"):
        half_window_of(Classifier(damaged).model)
