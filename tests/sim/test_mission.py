"""The firmware's Node through whole missions."""

import gc
import tracemalloc
from dataclasses import replace

import pytest

from tests.support import ROOT
from tests.support.deployments import triggered_node
from tests.support.missions import UNGOVERNED, mission, simulation
from wayside.answering import PoolOptions, classify
from wayside.planning import prepare
from wayside.planning.replay import log_of
from wayside.settings import load
from wayside.shipped import shipped
from wayside.tables import match_columns, read_table
from wayside_node.engine import plain
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.store.reader import read_log
from wayside_sim.mission import Examples, run

AMPLE = ("battery.capacity_mah=5000", UNGOVERNED)
NO_TRAFFIC = ("traffic.vehicles_per_day=0", "traffic.false_triggers_per_day=0")
SOLAR = ("battery.cell=li-ion-14500", "battery.series=1", "battery.capacity_mah=60")


def logged(outcome, kind):
    return [record for record in read_log(outcome.files) if record["kind"] == kind]


@pytest.mark.parametrize(
    "overrides",
    [
        (UNGOVERNED,),
        ("battery.isolation=schottky", "battery.series=3", "mission.temperature_c=-15"),
        ("battery.cell=li-socl2-aa", "battery.series=1", "truth.resets_per_day=5"),
        ("battery.cell=nimh-aa", "battery.parallel=2", "solar.peak_mw=20", "truth.currents=1.4"),
        (*SOLAR, "solar.peak_mw=80", UNGOVERNED),
    ],
)
def test_the_battery_gives_what_the_loads_take(overrides):
    outcome = mission("traffic.vehicles_per_day=400", *overrides)
    assert outcome.drawn_j + outcome.harvested_j > 300
    assert outcome.imbalance < 0.001


@pytest.mark.parametrize(
    ("cell", "series", "amp_hours", "mean_v", "leak_per_year"),
    [("li-ion-18650", 1, 0.5, 3.695, 0.24), ("nimh-aa", 3, 0.5, 3 * 1.2415, 0.15)],
)
def test_with_no_traffic_it_lasts_what_arithmetic_says(
    cell, series, amp_hours, mean_v, leak_per_year
):
    pack = (f"battery.cell={cell}", f"battery.series={series}", "battery.capacity_mah=500")
    outcome = mission(*NO_TRAFFIC, *pack, UNGOVERNED, "mission.days=100")
    amps = (0.005 + 0.0002 / 0.8) / (mean_v - 0.02) + amp_hours * leak_per_year / 8766
    assert outcome.ended_by == "brown-out"
    assert outcome.days_alive == pytest.approx(amp_hours / amps / 24, rel=0.02)


def test_the_nodes_own_ledger_agrees_with_the_board():
    outcome = mission(*AMPLE, "mission.days=0.5")
    unseen = ("isolation", "resistance", "self_discharge")
    taken_j = sum(used_j for use, used_j in outcome.energy_j.items() if use not in unseen)
    assert outcome.timeline[-1].believed_j == pytest.approx(taken_j, rel=0.005)


def test_one_seed_gives_one_result_and_another_gives_another():
    prepared = simulation("mission.days=0.4", "truth.capacity=[0.8,1.2]", "truth.resets_per_day=9")
    first = prepared.run(3)
    assert prepared.run(4).confusion != first.confusion
    assert prepared.run(3) == first
    assert replace(prepared.run(3, story=True), story=None) == first


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_remembered_kernels_change_nothing(scheduler, monkeypatch):
    prepared = simulation(
        *AMPLE, "mission.days=0.2", f"convoy.scheduler={scheduler}", "effort.steps=5"
    )
    examples = prepared.vehicles.examples
    few = Examples(examples.labels[:12], examples.readings[:12])
    scenario = replace(prepared.scenario(), examples=few)
    remembered = run(scenario)
    monkeypatch.setattr("wayside_sim.mission.running.cached_kernels", lambda model: plain)
    assert remembered.spodes > 300
    assert run(scenario) == remembered


def test_a_vehicle_gets_the_label_that_classify_gives_its_row():
    prepared = simulation(
        *AMPLE,
        "mission.days=0.1",
        "convoy.settled_bits=0",
        "traffic.convoy_size=1",
        "traffic.vehicles_per_day=100",
        "traffic.false_triggers_per_day=0",
    )
    classifier = prepared.installation.classifier
    x = match_columns(read_table(shipped("models") / "busy-road.csv"), classifier.attributes)[:8]
    labels = classify(classifier, x, PoolOptions()).labels
    assert len(set(labels)) > 1
    for row, label in zip(classifier.readings(x).tolist(), labels, strict=True):
        outcome = run(replace(prepared.scenario(), examples=Examples([int(label)], [row])))
        assert outcome.correct == outcome.classified > 0


def test_every_vehicle_is_accounted_for_and_the_log_agrees():
    outcome = mission(*AMPLE, "mission.days=1", "traffic.false_triggers_per_day=100")
    assert outcome.vehicles == outcome.classified + outcome.count("missed")
    assert outcome.count("missed") > 0
    assert outcome.false_detections == pytest.approx(100, rel=0.35)
    claimed = outcome.classified + outcome.false_detections + outcome.counted_twice
    assert len(logged(outcome, "vehicle")) == claimed
    assert sum(outcome.reported) == claimed - outcome.false_detections  # they give no reading


def test_a_vehicle_that_outlasts_the_hold_off_is_counted_twice():
    slow = (*AMPLE, "mission.days=0.2", "traffic.pass_s=16", "traffic.convoy_size=1")
    assert mission(*slow).counted_twice > 100
    assert mission(*slow, "wake.holdoff_ms=20000").counted_twice == 0


def test_resets_reboot_the_node_on_the_same_flash():
    outcome = mission(*AMPLE, "mission.days=0.5", "truth.resets_per_day=16")
    assert outcome.survived
    assert len(logged(outcome, "boot")) == outcome.resets + 1 > 3


def test_a_failed_sensor_costs_accuracy_from_its_day_on():
    failing = [f"truth.sensor_fails_on_day.{name}=0.25" for name in ("radar", "microphone")]
    sound, failed = (mission(*AMPLE, "mission.days=1", *more) for more in ((), failing))
    assert failed.classified == sound.classified
    assert failed.correct < 0.95 * sound.correct
    assert logged(failed, "vehicle")[:100] == logged(sound, "vehicle")[:100]


def test_sunlight_revives_a_node_that_browned_out():
    dark = mission(*SOLAR, UNGOVERNED)
    sunny = mission(*SOLAR, UNGOVERNED, "solar.peak_mw=60")
    assert dark.resets == 0 < sunny.resets
    assert dark.days_alive < sunny.days_alive < 2


def test_a_replayed_log_brings_the_same_vehicles_day_after_day(tmp_path):
    quiet = (*AMPLE, "traffic.false_triggers_per_day=0", "traffic.vehicles_per_day=200")
    first = mission(*quiet, "mission.days=0.99")
    (tmp_path / "log.csv").write_text(log_of(first))
    again = mission(*quiet, f"traffic.replay={tmp_path / 'log.csv'}")
    assert [sum(row) for row in again.confusion] == [2 * count for count in first.reported]


def test_memory_stays_level_as_traffic_grows():
    def peak_bytes(days):
        prepared = simulation(
            *AMPLE,
            f"mission.days={days}",
            "log.log_kb=16",
            "effort.sensor_uj=0",
            "traffic.vehicles_per_day=3000",
            "wake.quiet_ms=8000",
        )
        gc.collect()
        tracemalloc.start()
        asked_bytes = prepared.run().passed_s.nbytes  # the outcome gives each vehicle's time
        peak = tracemalloc.get_traced_memory()[1] - asked_bytes
        tracemalloc.stop()
        return peak

    peak_bytes(0.01)
    assert peak_bytes(1.5) < 1.5 * peak_bytes(0.15)


@pytest.mark.parametrize("mode", ["pin", "always"])
def test_recordings_go_through_the_whole_chain(mode, tmp_path):
    overrides = (f"wake.mode={mode}", "mission.days=0.01", "traffic.vehicles_per_day=3000")
    prepared = prepare(
        load(
            triggered_node(tmp_path, ROOT / "models/synthetic.wsm"),
            (*overrides, "traffic.convoy_size=1"),
        )
    )
    outcome = prepared.run()
    assert outcome.correct > 0.6 * outcome.vehicles > 8
    assert outcome.imbalance < 0.001
    assert (outcome.energy_j["sleep"] > 1) == (mode == "pin")
    deaf = replace(prepared.scenario(), sensor_fails_on_day={"microphone": 0})
    assert run(deaf).classified == 0
