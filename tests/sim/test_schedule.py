"""A node that cannot afford to listen all the time: its stretches, its count and its battery."""

import json
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats

from tests.support.nodes import logged_in
from wayside.planning import prepare
from wayside.settings import installation, load
from wayside.settings.template import examples
from wayside_node.energy.effort import FULL, UNLIMITED
from wayside_node.energy.gauge import Gauge
from wayside_node.energy.time_governor import TimeGovernor
from wayside_node.power.schedule import GUARD_S, Schedule
from wayside_node.settings import Settings, parse_settings
from wayside_sim.mission import run
from wayside_sim.world.solar import Solar

DAY_S = 86_400
COMMON = ("model=synthetic-passes", "mission.days=1", "board.led_s=0")
LATCH = ("latch.enabled=true", "latch.frozen=true")
TWO_CELLS = ("battery.series=2", "battery.isolation=p-fet", "latch.mute_pin=3")
NODES = {
    "always": ("roadside", "battery.capacity_mah=200"),
    "always, latched": ("roadside", "battery.capacity_mah=40", *LATCH),
    "triggered": ("analog", "battery.capacity_mah=80", "traffic.vehicles_per_day=3000"),
    "triggered, latched": (
        *("analog", "battery.capacity_mah=60", "traffic.vehicles_per_day=3000"),
        *(*LATCH, *TWO_CELLS),
    ),
}


def deployment(example, *overrides):
    return load(examples()[example], (*COMMON, *overrides))


def stretches(length_s, period_s, until_s, late_s=0):
    """What a schedule counts, and when its sensors are on, if it is run whenever it is due."""
    meter = SimpleNamespace(uptime_s=0, gauge=Gauge())
    totals = SimpleNamespace(end_after=lambda at_s: at_s + 900 - at_s % 900)
    journal = SimpleNamespace(totals=totals, zero_s=0, stage=FULL)
    pacing = SimpleNamespace(stretch_s=length_s, period_s=period_s)
    watch, edges_s, duty_s = Mock(on_duty=True), [0], [0]

    def turn_duty():
        watch.on_duty = not watch.on_duty
        duty_s.append(meter.uptime_s)

    watch.count = lambda on, at_s: edges_s.append(at_s)
    watch.go_on_duty = watch.go_off_duty = turn_duty
    schedule = Schedule(Settings(), meter, journal, pacing, watch, 0, 0)
    while meter.uptime_s < until_s:
        schedule.run()
        assert schedule.due_s > meter.uptime_s
        meter.uptime_s = schedule.due_s + late_s
    return [np.searchsorted(at_s, np.arange(until_s), "right") % 2 for at_s in (edges_s, duty_s)]


@pytest.mark.parametrize(
    ("length_s", "period_s"), [(20, 900), (450, 900), (897, 900), (700, 3600)]
)
def test_each_period_has_its_share_and_every_moment_is_as_likely_as_another(length_s, period_s):
    counted, on_duty = stretches(length_s, period_s, 1001 * period_s)
    periods = counted.reshape(-1, period_s)[1:]
    assert set(periods.sum(axis=1)) == {length_s}
    times = periods.sum(axis=0)
    least, most = stats.binom.interval(1 - 1e-4, len(periods), length_s / period_s)
    assert least <= times.min() <= times.max() <= most
    # The sensors have settled before a stretch, and run on after it.
    for shift_s in (-GUARD_S - 1, 0, GUARD_S):
        assert np.all(on_duty[np.flatnonzero(counted)[10:-10] + shift_s])


def test_a_node_that_wakes_late_counts_nothing_before_its_sensors_have_settled():
    counted, on_duty = stretches(60, 900, 90_000, late_s=2)
    assert counted.sum() > 5000
    assert np.all(on_duty[np.flatnonzero(counted) - GUARD_S - 1])


@pytest.mark.parametrize("name", NODES)
def test_it_lasts_and_hears_well_what_it_hears(name):
    outcome = prepare(deployment(*NODES[name])).run(seed=3)
    assert outcome.survived
    assert outcome.charge_left < 0.5
    assert 0.03 < outcome.heard_share < 0.7
    assert outcome.found_heard > 0.93 * outcome.vehicles_heard
    assert outcome.false_detections < 0.03 * outcome.vehicles_heard
    logged_s = sum(quarter["heard_s"] for quarter in logged_in(outcome.files, "quarter"))
    assert logged_s == pytest.approx(outcome.heard_share * DAY_S, rel=0.02)
    assert not logged_in(outcome.files, "error")


def test_the_real_source_finds_the_vehicles_at_the_edges_and_none_beyond():
    busy = ("battery.capacity_mah=12", "mission.days=0.125", "traffic.vehicles_per_day=6000")
    scenario = prepare(deployment("roadside", *busy, *LATCH, "battery.fresh_ohm=0")).scenario()
    outcome = run(replace(scenario, remember=False))
    edges_s = np.ravel(outcome.heard)
    near = np.abs(outcome.passed_s[:, None] - edges_s).min(axis=1) < GUARD_S
    assert near.sum() > 8
    assert outcome.logged == pytest.approx(outcome.vehicles_heard, abs=3)


def test_with_plenty_it_hears_everything_and_a_latch_is_not_woken_for_the_quarters():
    outcome = prepare(deployment("quiet-road", "traffic.vehicles_per_day=20")).run()
    assert outcome.heard_share > 0.999
    assert outcome.wakes < outcome.vehicles + 40


def test_a_latched_node_with_a_trigger_takes_longer_periods_than_its_boots_would_allow():
    small = deployment("quiet-road", "battery.capacity_mah=10", "mission.days=2.5")
    settings = installation(small).settings
    governor = TimeGovernor(parse_settings(settings))
    governor.plan(Gauge())
    assert 900 < governor.stretch_s < governor.period_s


@pytest.mark.parametrize("true_sun", [1, 0.5])
def test_a_solar_node_listens_less_in_winter_and_lives(true_sun, tmp_path):
    # A year of 24 days, on a pack to match: its winter's sun only just covers the node's sleep.
    sun_mw = [90] * 6 + [14] * 12 + [90] * 6
    rows = "".join(f"{24 * day},{mw}\n" for day, mw in enumerate(sun_mw))
    (tmp_path / "sun.csv").write_text("hour,mw\n" + rows)
    stated = (f"solar.file={tmp_path / 'sun.csv'}", "solar.peak_mw=0", "mission.days=24")
    stated += ("battery.parallel=1", "battery.capacity_mah=700", "traffic.vehicles_per_day=20")
    scenario = prepare(deployment("solar", *stated)).scenario()
    sun = Solar(scenario.solar.hours, [true_sun * mw for mw in sun_mw])
    outcome = run(replace(scenario, solar=sun))
    shares = {int(moment.day): moment.share for moment in outcome.timeline}
    assert outcome.survived
    assert shares[4] > 2 * shares[16] > 0
    assert shares[23] > 2 * shares[16]


def share_after(governor, gauge, supply_mv, days=0.01, mw=0):
    gauge.supply_mv = supply_mv
    gauge.elapsed_s += round(days * DAY_S)
    gauge.spent_mj = gauge.spent_mj + round(days * DAY_S * mw) & UNLIMITED
    governor.plan(gauge)
    return governor.stretch_s / governor.period_s


@pytest.mark.parametrize(
    ("cell", "used_mv", "new_mv"), [("lithium-aa", 2900, 3580), ("alkaline-aa", 2200, 3130)]
)
def test_new_cells_put_it_back_to_work_and_the_same_cells_do_not(cell, used_mv, new_mv):
    pack = (f"battery.cell={cell}", "battery.series=2", "battery.isolation=p-fet")
    settings = parse_settings(installation(deployment("roadside", *pack)).settings)
    governor, gauge = TimeGovernor(settings), Gauge()
    assert share_after(governor, gauge, new_mv) == 1
    for _ in range(20):
        share_after(governor, gauge, used_mv, mw=settings.governor.capacity_mj / DAY_S * 5)
    for supply_mv, working in ((used_mv + 60, False), (new_mv, True)):
        saved, governor = governor.save(), TimeGovernor(settings)
        governor.resume(saved, False)
        governor.touch()
        assert (share_after(governor, gauge, supply_mv) == 1) == working
        assert (gauge.spent_mj == 0) == working


def test_the_count_of_energy_may_wrap():
    stated = json.loads(installation(deployment("solar", "mission.days=365")).settings)
    governor, gauge = TimeGovernor(parse_settings(json.dumps(stated))), Gauge()
    shares = [share_after(governor, gauge, 0, days=1, mw=40) for _ in range(400)]
    assert gauge.spent_mj < 400 * DAY_S * 40
    assert set(shares) == {1}
