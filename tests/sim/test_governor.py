"""The governor: through missions that differ from what it was told, and on its own."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.missions import UNGOVERNED, mission, simulation
from tests.support.runtimes import RUNTIMES, run_firmware
from wayside.planning.efforts import fixed_efforts, with_effort
from wayside_node.energy.charge import scaled
from wayside_node.energy.effort import COUNTING, FULL, MINIMAL, REDUCED, SHUTDOWN, UNLIMITED
from wayside_node.energy.effort_governor import EffortGovernor as Governor
from wayside_node.energy.gauge import Gauge
from wayside_node.settings import parse_settings
from wayside_node.store.reader import read_log
from wayside_sim.mission import run

LI_ION = ("battery.cell=li-ion-14500", "battery.series=1", "battery.capacity_mah=160")
SMALL = st.integers(0, UNLIMITED)


@given(st.integers(-UNLIMITED, UNLIMITED), SMALL, st.integers(1, UNLIMITED))
def test_scaled_is_close_to_the_exact_quotient(a, b, c):
    exact = max(-UNLIMITED, min(UNLIMITED, a * b / c))
    assert scaled(a, b, c) == pytest.approx(exact, rel=3e-4, abs=1)


def test_it_beats_full_effort_and_nears_the_best_fixed_one():
    prepared = simulation()
    governed = prepared.run()
    fixed = [run(with_effort(prepared.scenario(), e)) for e in fixed_efforts(prepared).values()]
    assert fixed[-1].days_alive < 1
    assert governed.survived
    assert governed.correct > 1.5 * fixed[-1].correct
    assert governed.correct > 0.95 * max(outcome.correct for outcome in fixed)


@pytest.mark.parametrize(
    "truth",
    [
        ("truth.capacity=0.8", "truth.traffic=3", "truth.supply_reading=1.03"),
        (*LI_ION, "truth.capacity=0.8", "truth.supply_reading=0.97"),
        (*LI_ION, "truth.charge=0.8"),
        ("truth.currents=1.35",),
        ("truth.capacity=0.8", "truth.supply_reading=0"),
        ("truth.capacity=0.8", "battery.cell=nimh-aa"),
        ("truth.capacity=0.8", "truth.resets_per_day=10"),
    ],
    ids=["worst case", "li-ion", "part used", "hungry", "no voltage", "flat cells", "resets"],
)
def test_it_lasts_when_the_world_is_worse_than_it_was_told(truth):
    outcome = mission(*truth)
    assert outcome.survived
    assert outcome.classified > 0.3 * outcome.vehicles


def test_it_spends_a_surplus_that_only_the_voltage_reveals():
    seeing, blind = (
        mission(*LI_ION, "truth.capacity=1.2", f"truth.supply_reading={r}") for r in (1, 0)
    )
    assert seeing.survived
    assert seeing.charge_left < 0.2 < 0.35 < blind.charge_left
    assert seeing.correct > blind.correct


def test_when_nothing_can_last_it_counts_and_then_closes_its_log():
    outcome = mission("mission.days=6", "traffic.vehicles_per_day=300")
    assert outcome.ended_by == "shutdown"
    assert outcome.count("counted") > 1000 > 20 > outcome.classified
    records = read_log(outcome.files)
    assert records[-1].get("code") == "shutdown"
    hours = [record["stage"] for record in records if record["kind"] == "hour"]
    assert set(hours[1:-1]) == {"counting"}


def test_with_plenty_it_changes_nothing():
    ample = ("mission.days=0.5", "battery.capacity_mah=5000")
    assert mission(*ample).confusion == mission(*ample, UNGOVERNED).confusion


@pytest.fixture(scope="module")
def settings():
    return simulation().installation.settings


def planned(settings, **counts):
    gauge = Gauge()
    vars(gauge).update(counts)
    return Governor(parse_settings(settings)).plan(gauge)


def test_it_passes_through_every_stage_in_order_as_energy_goes(settings):
    roomy = json.loads(settings)
    roomy["governor"]["capacity_mj"] = 8_000_000
    spent_mj = range(0, 6_000_000, 10_000)
    efforts = [planned(json.dumps(roomy), spent_mj=spent) for spent in spent_mj]
    assert list(dict.fromkeys(e.stage for e in efforts)) == [FULL, REDUCED, MINIMAL, COUNTING]
    allowed = [effort.sensor_uj for effort in efforts if effort.stage < COUNTING]
    assert allowed == sorted(allowed, reverse=True)


def test_on_usb_it_holds_nothing_back(settings):
    assert planned(settings, spent_mj=10**7).stage == COUNTING
    assert planned(settings, spent_mj=10**7, on_usb=True).stage == FULL


def test_one_low_reading_is_no_shutdown_and_a_rested_battery_is_no_new_one(settings):
    governor, gauge = Governor(parse_settings(settings)), Gauge()

    def shut_after(*readings_mv):
        for gauge.supply_mv in readings_mv:
            gauge.elapsed_s += 600
            stage = governor.plan(gauge).stage
        return stage == SHUTDOWN

    assert not shut_after(2600, 1800, 1800, 2600, 1800)
    assert shut_after(1800, 1800)
    saved, governor = governor.save(), Governor(parse_settings(settings))
    governor.resume(saved, False)
    assert shut_after(2020)
    assert not shut_after(2600)


def test_a_weak_battery_is_spared_its_heavy_sensor(settings):
    stated = json.loads(settings)
    stated["governor"] |= {"capacity_mj": 10**8, "weak_mv": 2500, "light_uj": 70_000}
    stated["governor"] |= {"curve_mv": [], "fresh_mv": 0, "spread_permille": 0}
    assert planned(json.dumps(stated), supply_mv=2700).stage == FULL
    assert planned(json.dumps(stated), supply_mv=2450).sensor_uj == 70_000


DRIVE = """
from wayside_node.energy.effort_governor import EffortGovernor as Governor
from wayside_node.energy.gauge import Gauge
from wayside_node.settings import parse_settings
from array import array
def drive(text, lock, unlock):
    governor, gauge = Governor(parse_settings(text)), Gauge()
    seen = array("i", [0] * 400)
    lock()
    for turn in range(400):
        gauge.elapsed_s += 700_000
        gauge.detections += turn * 7919 % 20_000
        gauge.spent_mj += 2_000_000
        gauge.supply_mv = 3140 - 3 * turn if turn % 9 else 0
        effort = governor.plan(gauge)
        seen[turn] = effort.sensor_uj // 8 + effort.stage
    unlock()
    print(list(seen), governor.save())
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_years_on_a_huge_pack_need_no_heap_and_agree_with_cpython(runtime, settings, capsys):
    huge = json.loads(settings)
    huge["governor"] |= {"capacity_mj": UNLIMITED, "mission_s": 315_000_000, "floor_uw": 1000}
    huge["governor"]["spread_permille"] = 5  # with more, the count decides nearly every turn
    text = json.dumps(huge)
    exec(DRIVE + f"drive({text!r}, int, int)", {})
    expected = capsys.readouterr().out
    assert len(set(expected.split())) > 100
    call = f"import micropython as m\ndrive({text!r}, m.heap_lock, m.heap_unlock)"
    assert run_firmware(runtime, DRIVE + call).strip() == expected.strip()
