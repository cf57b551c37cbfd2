"""Missions beside a two-way road: its traffic, its scoring, and the remembering of spells."""

import json
from collections import Counter
from dataclasses import replace
from itertools import takewhile
from unittest.mock import Mock

import numpy as np
import pytest

from tests.support.deployments import triggered_node
from wayside.errors import WaysideError
from wayside.planning import demo, prepare
from wayside.planning import road as emulated
from wayside.planning.verdict import verdict
from wayside.settings import init_example, load
from wayside_node.settings import Settings
from wayside_sim.mission import Examples, matching, run
from wayside_sim.mission.matching import MatchedScore
from wayside_sim.scoring import match
from wayside_sim.sound.passes import PassFinder
from wayside_sim.sound.road import Mover
from wayside_sim.world.lanes import repeating, two_way
from wayside_sim.world.traffic import NO_VEHICLE, Leftward, Passage, Road

PAIR = ("audio.second_microphone_pin=28", "audio.lanes_m=[4,7]")
PLAIN = ("traffic.false_triggers_per_day=0", "governor.enabled=false")
DAY_US = 86_400_000_000


def days_of(road, days):
    passages = two_way(road, [0, 1], None, seed=0)
    return list(takewhile(lambda passage: passage.start_us < days * DAY_US, passages))


# The share of a lane's headways under 3 s was 0.10 to 0.20 on three roads at 144 an hour.
@pytest.mark.parametrize(("convoy_size", "close"), [(0, (0.10, 0.20)), (3, (0.42, 0.50))])
def test_each_lane_has_half_the_traffic_and_real_gaps(convoy_size, close):
    passages = days_of(Road(2 * 144 * 24, convoy_size, measured_gaps=True), 2)
    assert passages == sorted(passages, key=lambda passage: passage.start_us)
    for left in (False, True):
        gaps_s = np.diff([one.start_us for one in passages if one.left == left]) / 1e6
        assert len(gaps_s) == pytest.approx(2 * 144 * 24, rel=0.06)
        assert gaps_s.min() >= 0.8
        assert close[0] < np.mean(gaps_s < 3) < close[1]


def test_repeating_groups_keeps_the_counts_the_order_and_the_gaps():
    fresh = days_of(Road(2000, 0, false_triggers_per_day=200, measured_gaps=True), 5)
    again = list(repeating(fresh, seed=0))
    vehicles = [Counter(one.example == NO_VEHICLE for one in road) for road in (fresh, again)]
    assert vehicles[0] == vehicles[1]
    gaps_us = [np.diff([one.start_us for one in road]) for road in (fresh, again)]
    assert gaps_us[1].min() >= 0
    assert np.mean(gaps_us[1] < 3e6) == pytest.approx(np.mean(gaps_us[0] < 3e6), rel=0.25)
    assert len(set(gaps_us[1][gaps_us[1] < 3e6])) < len(set(gaps_us[0][gaps_us[0] < 3e6])) / 2


def test_scoring_in_batches_is_the_same_as_matching_everything_at_once(monkeypatch):
    monkeypatch.setattr(matching, "_BATCH", 40)
    random, stamps_us = np.random.default_rng(0), []

    def mover(passage):
        return Mover(0, "left" if passage.left else "right", 50, None)

    score = MatchedScore(["car"], [0], mover, lambda: stamps_us[-1])
    middles_us = random.integers(500_000, 4_000_000, 400).cumsum().tolist()
    for number, middle_us in enumerate(middles_us):
        passage = (Leftward if number % 4 else Passage)(middle_us - 10, middle_us + 10, 0)
        score.passed(passage)
        stamps_us.append(middle_us + int(random.normal(0, 700_000)))
        score.detected(number, passage)
        told = {"result": "vehicle", "label": "car", "direction": "left", "speed_kmh": 45}
        score.results.append(told | {"number": number, "spodes": 0})
        score.tally()
    score.finish()
    pairs = match(np.array(middles_us) / 1e6, np.array(stamps_us) / 1e6)
    assert score.confusion == [[len(pairs), 0, 0, 0, 400 - len(pairs)]]
    assert score.false_detections == 400 - len(pairs) > 20
    left = sum(true % 4 > 0 for true, _ in pairs)
    assert score.motion() == pytest.approx((left / len(pairs), 0.1, -0.1))


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    return triggered_node(tmp_path_factory.mktemp("node"))


def mission(node, *overrides, seconds=400):
    """One tracked vehicle, every 45 s."""
    simulation = prepare(load(node, (*overrides, *PLAIN)))
    scenario = simulation.scenario()
    examples = Examples(scenario.examples.labels[3:4], voices=scenario.examples.voices[3:4])
    road = replace(scenario.road, replay=[(40, NO_VEHICLE)], replay_period_s=45)
    return simulation, replace(scenario, examples=examples, road=road, days=seconds / 86_400)


@pytest.mark.parametrize(
    ("overrides", "seconds"),
    [
        (PAIR, 380),
        (("wake.mode=always",), 245),
        (("rtc.chip=ds3231", "latch.enabled=true"), 380),
    ],
)
def test_a_remembered_spell_is_as_one_that_is_heard(node, overrides, seconds):
    simulation, scenario = mission(node, *overrides, seconds=seconds)
    remembered, heard = run(scenario), run(replace(scenario, remember=False))
    assert remembered.confusion == heard.confusion
    assert (heard.vehicles, heard.count("missed"), heard.false_detections) == (seconds // 45, 0, 0)
    assert remembered.energy_j == pytest.approx(heard.energy_j, rel=0.03)
    assert remembered.timeline[-1].believed_j == pytest.approx(heard.timeline[-1].believed_j, 0.03)
    assert remembered.imbalance < 0.001
    if overrides == PAIR:
        assert remembered.motion.speed_error < 0.15  # the default lanes would give over 0.2
        assert "100.0% of its directions were right" in verdict(simulation, remembered).detail


@pytest.mark.parametrize("wake", ["pin", "always"])
def test_convoys_that_are_played_back_are_counted_as_when_every_block_is_heard(node, wake):
    simulation = prepare(load(node, (*PAIR, *PLAIN, f"wake.mode={wake}")))
    times_s = np.random.default_rng(0).uniform(20, 400, 70)
    road = replace(
        simulation.road, replay=[(at, NO_VEHICLE) for at in sorted(times_s)], replay_period_s=420
    )
    scenario = replace(simulation.scenario(), road=road, days=420 / 86_400)
    played, heard = run(scenario), run(replace(scenario, remember=False))
    assert played.count("missed") == pytest.approx(heard.count("missed"), abs=2)
    assert played.false_detections == pytest.approx(heard.false_detections, abs=1)
    assert played.energy_j == pytest.approx(heard.energy_j, rel=0.03, abs=0.01)
    assert run(scenario) == played  # now from hearings that are all remembered


def test_a_late_trigger_loses_the_approach_and_a_dead_microphone_everything(node):
    _, late = mission(node, *PAIR, "traffic.lead_s=0.05", "sensors.microphone.warm_up_ms=2000")
    late = run(replace(late, days=120 / 86_400))
    assert late.count("missed") == late.vehicles == 2
    _, deaf = mission(node, "truth.sensor_fails_on_day.microphone=0.0008", seconds=200)
    assert run(deaf).count("missed") == 3


def test_a_table_node_has_no_lead_time(tmp_path):
    with pytest.raises(WaysideError, match=r"traffic.lead_s.*listens"):
        prepare(load(init_example(tmp_path / "table", "busy-road"), ["traffic.lead_s=3"]))


def test_emulate_plays_each_microphone_its_side_of_the_vehicles_that_it_announces(monkeypatch):
    options = {
        "microphone_pin": 27,
        "geophone_pin": 26,
        "second_microphone_pin": 28,
        "spacing_mm": 200,
    }
    settings = Settings({"trigger_pin": 16, "audio": options})
    monkeypatch.setattr(emulated, "_installed", lambda pico: (settings, None))
    pico = Mock(**{"status.return_value.time_ms": 0})
    announced, _ = emulated.Road("synthetic", seed=1).convoy(pico, 1000)
    lanes = {call.args[0]: call.args[1] for call in pico.play.call_args_list}
    finder = PassFinder(2, spacing_m=0.2)
    heard = finder.feed(np.column_stack([lanes[1], lanes[2]])) + finder.finish()
    assert len(heard) == len(announced) > 1
    for one, (at_ms, said) in zip(heard, announced, strict=True):
        assert one.time_s + 1 == pytest.approx(at_ms / 1000, abs=0.3)
        assert f"going {one.direction}" in said
    rises, falls = (call.args for call in pico.set_pin.call_args_list)
    assert (rises[:2], falls[:2]) == ((16, True), (16, False))
    assert rises[2] < announced[0][0] <= announced[-1][0] < falls[2]


def test_the_demos_recording_is_counted_by_the_command_that_it_prints(
    tmp_path, wayside, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "RECORDING_S", 30)
    command = wayside("demo", "--recording", "road.wav").out.splitlines()[-1].split()
    counted = json.loads(wayside(*command[1 : command.index("--report")], "--json").out)
    assert counted["scores"]["found"] >= 0.75
    assert "exists already" in wayside("demo", "--recording", "road.wav").err
