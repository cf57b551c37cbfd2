"""The whole node with the audio source, on a simulated clock."""

import io
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.nodes import logged_in
from tests.support.roadside import Roadside
from tests.support.sound import TRIGGER_DB, clips, road, sound_model
from wayside import audio
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, load, with_sections
from wayside.shipped import shipped
from wayside_node.audio.framing import BLOCK, BLOCK_MS, SENSORS
from wayside_node.audio.front_end import FrontEnd
from wayside_node.model import Model
from wayside_sim.sound import Playback, synthetic_background, synthetic_clips, to_counts
from wayside_sim.sound.counts import to_swing

VEHICLES, LABELS = clips()


def drive(vehicles=VEHICLES, model=None, counts=None, **settings):
    board = Roadside(road(vehicles)[0] if counts is None else counts, TRIGGER_DB)
    board.node = board.run(model or sound_model(), **settings)
    return board


def column(board, field):
    return [result[field] for result in board.results]


def faults(board):
    files = {name: bytes(content) for name, content in board.storage.files.items()}
    return {entry["code"] for entry in logged_in(files, "error")}


@pytest.mark.parametrize("wake", ["pin", "poll", "always"])
def test_each_vehicle_is_counted_once_and_most_are_named(wake):
    board = drive(wake=wake)
    assert len(board.results) == len(VEHICLES)
    assert np.mean(np.array(column(board, "label")) == LABELS) >= 0.5
    assert not faults(board)
    assert dict(change[1:] for change in board.switched) == dict.fromkeys(SENSORS, False)


def test_playbacks_answers_are_those_of_the_firmwares_own_kernel():
    boards = [Roadside(road(VEHICLES[:2])[0], TRIGGER_DB) for _ in range(2)]
    boards[1].kernel = None
    nodes = [board.run(sound_model()) for board in boards]
    assert [node.source.status()["audio_kernel"] for node in nodes] == ["twin", "plain"]
    assert len(boards[0].results) == 2
    assert boards[0].results == boards[1].results


def test_a_sensor_that_the_model_does_not_use_is_never_powered():
    for sensor in SENSORS:
        board = drive(VEHICLES[2:4], sound_model((sensor,)))
        assert len(board.results) == 2
        assert {name for _, name, _ in board.switched} == {sensor}


def test_weather_and_doubt_are_counted_apart_from_vehicles():
    made, labels = synthetic_clips(25, seed=7, background=True)
    showers = [clip for clip, label in zip(made, labels, strict=True) if label == "background"]
    results = column(drive(showers), "result")
    assert results.count("background") >= 3
    assert "vehicle" not in results
    blob = sound_model().blob
    section = bytearray(sound_model().model.section(b"FRNT"))
    section[1] = 100
    doubter = Classifier(with_sections(blob, {b"FRNT": bytes(section)}))
    assert "unsure" in column(drive(model=doubter), "result")


def test_a_false_trigger_costs_little_and_counts_nothing():
    board = drive([VEHICLES[2][12 * BLOCK : 13 * BLOCK]])
    assert board.results == []
    on_ms, off_ms = (at_ms for at_ms, name, _ in board.switched[4:] if name == "microphone")
    assert off_ms - on_ms < 3000


def test_clipping_and_a_dead_sensor_are_reported():
    assert faults(drive([to_counts(40 * to_swing(VEHICLES[2]))])) == {"clipping"}
    counts = synthetic_background(800)
    counts[100 * BLOCK :, 0] = 2048  # it dies after the boot, and never triggers again
    assert faults(drive(counts=counts, heartbeat_s=10)) == {"dead_sensor"}


def test_the_floor_is_refreshed_at_each_heartbeat():
    swing = to_swing(synthetic_background(400))
    swing[100 * BLOCK :] *= 2
    status = [
        drive(counts=to_counts(swing), heartbeat_s=s).node.source.status() for s in (600, 30)
    ]
    assert status[1]["floor_db"] - status[0]["floor_db"] == pytest.approx(6, abs=1)


def test_a_node_that_boots_while_a_vehicle_passes_still_hears_the_next():
    assert len(drive(counts=road(VEHICLES[2:5], 48)[0][56 * BLOCK :]).results) == 2


def test_a_slow_callback_is_reported_as_an_overrun():
    board = Roadside(road(VEHICLES[:1])[0], TRIGGER_DB)
    board.on_result = lambda _: board.wait(700)
    node = board.run(sound_model(), wake="always", gap_ms=0)
    assert faults(board) == {"overrun"}
    assert node.source.status()["overruns"] in (4, 5)


def test_playback_lays_overlapping_clips_over_each_other():
    now = [0]
    steps = [np.full((3 * BLOCK, 2), 2048 + step, np.uint16) for step in (10, 100)]
    flat = np.full((BLOCK, 2), 2049, np.uint16)
    stream = Playback(steps, lambda: now[0], lambda us: now.append(now.pop() + us), flat)
    stream.begin(0, BLOCK_MS)
    stream.begin(1, 3 * BLOCK_MS)
    stream.open([27])
    assert [stream.next_block()[0] - 2048 for _ in range(7)] == [1, 11, 11, 111, 101, 101, 1]


def with_front_end(section):
    return Model(io.BytesIO(with_sections(sound_model().blob, {b"FRNT": section})), "m.wsm")


def test_a_newer_or_different_front_end_is_refused():
    section = sound_model().model.section(b"FRNT")
    with pytest.raises(WaysideError, match=r"m\.wsm: its front end has format 2"):
        FrontEnd(with_front_end(b"\2" + section[1:]))
    with pytest.raises(WaysideError, match="FRNT"):
        FrontEnd(with_front_end(section[:4] + struct.pack("<H", 16_000) + section[6:]))


@given(st.integers(0, 100), st.binary(max_size=3), st.integers(0, 3))
def test_a_damaged_front_end_is_refused_or_works(at, noise, dropped):
    section = sound_model().model.section(b"FRNT")
    try:
        front = FrontEnd(with_front_end(section[:at] + noise + section[at + dropped :]))
    except WaysideError:
        return
    assert front.read([0] * len(front.codes)) == 0


def test_the_first_format_still_gives_the_same_features():
    sample = ROOT / "tests/samples/front-end-1"
    _, x = audio.recording_rows(load(sample / "model.wsm"), sample / "clip.flac")
    assert x[0].tolist() == np.loadtxt(sample / "features.txt").tolist()


def test_the_street_model_runs_and_says_that_it_is_a_demonstration():
    street = load(shipped("models") / "street.wsm")
    assert "demonstration only" in street.info["demonstration"]
    assert len(drive(VEHICLES[:2], street).results) == 2
