"""A latched node on the simulated board: its log, its ledger, and what it does when abused."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.deployments import triggered_node
from tests.support.missions import UNGOVERNED, simulation
from tests.support.nodes import logged_in
from wayside.device.fit import check_expected_image
from wayside.errors import WaysideError, WaysideWarning
from wayside.logs.dating import with_utc
from wayside.planning import prepare
from wayside.settings import init_example, installation, load
from wayside_node.settings import parse_settings
from wayside_node.store.reader import read_log
from wayside_sim.mission import flash, run
from wayside_sim.mission.staging import road_of
from wayside_sim.world.traffic import Road

LATCH = ("rtc.chip=ds3231", "latch.enabled=true", "latch.mute_pin=3", "latch.boot_ms=1500")
# One cheap sensor, on a road whose vehicles come alone.
QUIET = (*LATCH, UNGOVERNED, "effort.sensor_uj=40000", "battery.capacity_mah=1050")
LONE = ("traffic.vehicles_per_day=40", "traffic.convoy_size=1", "traffic.false_triggers_per_day=0")
DAY_S = 86_400


def on_road(road, days, *overrides):
    return replace(simulation(*QUIET, *overrides).scenario(), road=road, days=days)


def replayed(times_s, pass_s=3):
    return Road(0, pass_s=pass_s, replay=[(at_s, -1) for at_s in times_s], replay_period_s=1e8)


@pytest.fixture
def writes(monkeypatch):
    """Every change of the simulated flash."""
    names = []

    def spied(write):
        return lambda self, name, data: names.append(name) or write(self, name, data)

    for method in ("append", "replace"):
        monkeypatch.setattr(flash.Flash, method, spied(getattr(flash.Flash, method)))
    return names


@pytest.fixture(scope="module")
def listening(tmp_path_factory):
    """A microphone node's scenario, with these of its board's settings changed."""
    path = triggered_node(tmp_path_factory.mktemp("node"))
    scenario = prepare(load(path, (*LATCH, UNGOVERNED, "latch.frozen=true"))).scenario()

    def changed(road, days, **settings):
        stated = json.dumps(json.loads(scenario.settings) | settings).encode()
        return replace(scenario, road=road, days=days, settings=stated)

    return changed


def test_a_wake_goes_on_with_the_run(writes):
    scenario = simulation(*QUIET, *LONE, "mission.days=3").scenario()
    outcome = run(scenario)
    passages = list(road_of(scenario))
    vehicles, hours = logged_in(outcome.files, "vehicle"), logged_in(outcome.files, "hour")
    assert outcome.wakes > 100
    assert [len(logged_in(outcome.files, kind)) for kind in ("boot", "anchor", "error")] == [
        1,
        1,
        0,
    ]
    assert [each["number"] for each in vehicles] == list(range(1, len(passages) + 1))
    counts = [sum(hour["counts"].values()) for hour in hours]
    assert sum(counts) == len(passages)
    assert len(hours) >= 66  # the quiet ones too, up to its last wake
    # Only while it sensed a vehicle and waited for it to go.
    assert sum(hour["deaf_s"] for hour in hours) < 9 * len(passages)
    assert len(writes) < 2.5 * outcome.wakes

    dated = [each for each in with_utc(read_log(outcome.files)) if each["kind"] == "vehicle"]
    assert not any(each["utc_uncertain"] for each in dated)
    anchor = logged_in(outcome.files, "anchor")[0]
    first_s = anchor["utc_s"] - anchor["uptime_s"] - 978_307_200 - 9 * 3600
    for vehicle, passage in zip(vehicles, passages, strict=True):
        # A plain node stamps it when its sensor has been read, 0.3 s after the trigger.
        passed_s = first_s + vehicle["uptime_s"] + vehicle["ms"] / 1000
        assert passed_s == pytest.approx(passage.start_us / 1e6 + 0.3, abs=0.6)


def test_the_ledger_is_charged_for_the_time_off_and_for_each_boot():
    outcome = run(on_road(replayed(range(1000, DAY_S, 1700)), 1))
    unseen = ("isolation", "resistance", "self_discharge")
    spent_j = sum(joules for use, joules in outcome.energy_j.items() if use not in unseen)
    assert outcome.energy_j["standby"] == pytest.approx(0.22 * 86.4, rel=0.02)
    assert outcome.timeline[-1].believed_j == pytest.approx(spent_j, rel=0.03)
    assert outcome.imbalance < 1e-3


def test_it_waits_for_the_rest_of_a_convoy_and_not_after_a_lone_vehicle():
    starts_s = range(1000, 60_000, 1500)
    lone = run(on_road(replayed(starts_s), 0.7))
    convoys = run(on_road(replayed([at + 9 * n for at in starts_s for n in range(4)]), 0.7))
    assert lone.wakes == len(starts_s)
    assert lone.energy_j["sleep"] < len(starts_s) * 5 * 0.005  # the passing, and the latch's delay
    assert len(starts_s) <= convoys.wakes <= len(starts_s) + 1
    assert convoys.classified == 4 * len(starts_s)


def test_a_trigger_at_any_moment_of_switching_off_is_served():
    scenario = on_road(replayed([]), 0.03, "wake.quiet_ms=200")
    wakes = set()
    for later_s in range(340, 540, 7):
        # A long gap teaches it to switch off as soon as a vehicle has gone, 3 s after it came.
        outcome = run(replace(scenario, road=replayed([1000, 2000, 2000 + later_s / 100])))
        assert len(logged_in(outcome.files, "vehicle")) == outcome.classified == 3
        wakes.add(outcome.wakes)
    assert wakes == {2, 3}  # some found it still on, and some off


def test_the_governor_keeps_its_balance_from_wake_to_wake():
    small = ("battery.capacity_mah=45", "mission.days=3", "traffic.vehicles_per_day=100")
    governed = simulation(*LATCH, *LONE, *small).run()
    assert not simulation(*LATCH, *LONE, *small, UNGOVERNED).run().survived
    assert governed.survived
    assert governed.classified > 0.95 * governed.vehicles


@pytest.mark.parametrize("mute_pin", [3, -1])
def test_a_stuck_trigger_costs_little_and_is_time_deaf(mute_pin, writes):
    scenario = on_road(replayed([1000], pass_s=DAY_S * 0.9), 1.2, "latch.waste_mw=0.02")
    stated = json.loads(scenario.settings) | {"mute_pin": mute_pin}
    outcome = run(replace(scenario, settings=json.dumps(stated).encode()))
    assert outcome.energy_j["sleep"] + outcome.energy_j["awake"] < 25  # against 390 J if left on
    assert len(writes) < 100
    deaf_s = sum(hour["deaf_s"] for hour in logged_in(outcome.files, "hour"))
    assert deaf_s > 0.85 * DAY_S
    assert outcome.counted_twice < 10  # until it is known to be stuck, as on a plain node


@pytest.mark.parametrize("latched", [True, False])
def test_a_vehicle_that_comes_just_as_the_listening_ends_is_heard(listening, latched, tmp_path):
    times_s = [500 * at + later_s for at in (1, 2, 3) for later_s in (0, 5.3 + at / 10)]
    scenario = listening(replayed(times_s, pass_s=5), 0.02, stop="exact", listen_ms=5000)
    if not latched:
        stated = (UNGOVERNED, "effort.stop=exact", "effort.listen_ms=5000")
        plain = prepare(load(triggered_node(tmp_path), stated)).scenario()
        scenario = replace(plain, road=scenario.road, days=scenario.days)
    assert run(scenario).count("missed") == 0


def test_rain_is_muted_and_logged(listening, writes):
    rain = Road(0, false_triggers_per_day=5000)
    outcome = run(listening(rain, 1, waste_uw=20))
    assert sum(outcome.energy_j.values()) - outcome.energy_j["standby"] < 25
    assert len(writes) < 100
    assert "resting" in {each["code"] for each in logged_in(outcome.files, "error")}
    assert sum(hour["deaf_s"] for hour in logged_in(outcome.files, "hour")) > 0.6 * DAY_S


def test_with_no_way_to_mute_it_rain_keeps_the_board_on_and_does_not_boot_it(listening):
    rain = Road(0, false_triggers_per_day=8000)
    outcome = run(listening(rain, 0.03, waste_uw=10, mute_pin=-1))
    assert outcome.wakes < 15  # of 240 triggers


def test_a_battery_too_low_to_write_is_not_woken_again(writes):
    low = ("log.cutoff_mv=2900", "battery.capacity_mah=30", "mission.days=1.5")
    outcome = simulation(*QUIET, *LONE, *low, "traffic.vehicles_per_day=200").run()
    assert outcome.survived
    assert outcome.count("missed") > 60
    assert 10 < outcome.wakes < outcome.classified + 8  # and an alarm every six hours
    assert len(writes) < 2.5 * outcome.wakes


def test_a_clock_dates_every_boot_of_a_plain_node():
    resets = ("truth.resets_per_day=10", "mission.days=1", *LONE)
    for clock in (["rtc.chip=pcf85063a"], []):
        records = with_utc(read_log(simulation(*resets, *clock).run().files))
        assert any(each["utc_uncertain"] for each in records) != bool(clock)


def test_an_impossible_mission_names_the_latch(tmp_path):
    path = triggered_node(tmp_path)
    why = installation(load(path, ["mission.days=365"])).impossible
    assert "latch.enabled = true" in why
    assert installation(load(path, ["mission.days=365", *LATCH])).impossible is None
    never_rests = ["wake.mode=always", UNGOVERNED]
    assert "latch.enabled" not in installation(load(path, never_rests)).impossible


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("wake.mode=timer", "needs a trigger"),
        ("battery.cell=li-ion-18650 battery.series=1", "latch's limit of 3.6 V"),
        ("board.profile=portable", "sense USB"),
        ("rtc.sda_pin=6", "one I2C bus"),
        ("latch.hold_pin=16", "trigger_pin"),
        ("audio.second_microphone_pin=28", "wayside freeze"),
    ],
)
def test_a_latch_that_cannot_work_is_refused(tmp_path, override, words):
    with pytest.raises(WaysideError, match=words):
        installation(load(triggered_node(tmp_path), [*LATCH, *override.split()]))


def test_a_latch_needs_a_clock(tmp_path):
    with pytest.raises(WaysideError, match=r"Set rtc\.chip"):
        load(triggered_node(tmp_path), ["latch.enabled=true"])


def test_a_stock_board_is_told_from_the_frozen_one_that_was_planned(tmp_path):
    path, stock = init_example(tmp_path, "quiet-road"), SimpleNamespace(frozen="")
    one, two = (
        installation(load(path, more)) for more in ([], ["audio.second_microphone_pin=28"])
    )
    assert (one.frozen, one.impossible) == (True, None)
    with pytest.warns(WaysideWarning, match="not last as simulated"):
        check_expected_image(stock, parse_settings(one.settings))
    with pytest.raises(WaysideError, match="no RAM for two microphones"):
        check_expected_image(stock, parse_settings(two.settings))


def test_a_trigger_that_was_stuck_for_long_is_heeded_soon_after_it_is_quiet():
    stuck = on_road(replayed([1000], pass_s=20 * 3600), 1.2)
    outcome = run(stuck)
    assert outcome.heard[-1][0] < 1000 + 20 * 3600 + 3600
    assert outcome.logged == 0


def test_a_vehicle_that_passes_as_the_alarm_rings_is_counted():
    alarm_s = run(on_road(replayed([]), 0.01, "board.led_s=0")).heard[0][0] + 21_600
    for at_s in np.arange(alarm_s - 2, alarm_s + 3, 0.5):
        assert run(on_road(replayed([at_s], pass_s=5), 0.3, "board.led_s=0")).logged == 1
