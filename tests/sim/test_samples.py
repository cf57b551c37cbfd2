"""Data that is not one passing vehicle: samples on a timer, and whole recordings."""

import json

import pytest

from tests.support import ROOT
from tests.support.sound import tone, write_sound
from wayside.settings import init_example


def test_a_node_on_a_timer_is_scored_for_each_sample(tmp_path, wayside):
    command = ["simulate", init_example(tmp_path, "busy-road")]
    for setting in ("wake.mode=timer", "wake.poll_ms=20000", "mission.days=0.1"):
        command += ["--set", setting]
    command += ["--set", "governor.enabled=false"]
    found = json.loads(wayside(*command, "--json").out)
    assert found["vehicles"] == pytest.approx(0.1 * 86_400 / 20, abs=2)
    assert found["false_detections"] == found["counted_twice"] == found["missed"] == 0
    assert found["correct"] > 0.7 * found["vehicles"]  # with no readings it would be a half
    assert f"Of {found['vehicles']} samples it classified" in wayside(*command).out


@pytest.mark.parametrize(("seconds", "status", "points"), [(6, 0, 0), (20, 0, 1), (61, 2, 1)])
def test_classify_points_a_long_recording_to_count(tmp_path, wayside, seconds, status, points):
    sound = write_sound(tmp_path / "road.wav", tone(97, seconds))
    for data in (sound, tmp_path):
        ran = wayside("classify", ROOT / "models/street.wsm", data)
        assert (ran.status, ran.err.count(f"wayside count {sound} --model")) == (status, points)
