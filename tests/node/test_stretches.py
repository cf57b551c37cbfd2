"""Listening for part of the time on the emulated Pico, against the simulator."""

from dataclasses import replace

import pytest

from tests.support.latch_rig import Roadside, time_ms
from tests.support.nodes import logged_in
from tests.support.runtimes import require
from wayside.planning import prepare
from wayside.settings import load
from wayside.settings.template import examples
from wayside_node.power.schedule import GUARD_S
from wayside_sim.mission import run

pytestmark = pytest.mark.pico

NINE_OCLOCK_S = 978_307_200 + 9 * 3600  # when a simulated mission starts
RAIL = 17
ALWAYS = ("wake.mode=always", "latch.frozen=false", "board.led_s=0", "governor.reserve_percent=25")


def scenario_of(latched):
    """One microphone, and the energy for about 25 s of each quarter of an hour."""
    stated = (f"latch.enabled={str(latched).lower()}", f"mission.days={130 if latched else 26}")
    scenario = prepare(load(examples()["quiet-road"], ALWAYS + stated)).scenario()
    road = replace(scenario.road, replay=[(0, -1)], replay_period_s=7)
    return replace(scenario, road=road, days=2750 / 86_400, remember=False)


def heard_s(quarters):
    return [quarter["heard_s"] for quarter in quarters]


@pytest.mark.parametrize("latched", [False, True])
def test_the_stretches_and_the_log_are_the_simulators(latched):
    require("pico")
    scenario = scenario_of(latched)
    simulated = run(scenario)
    spans_s = [span for span in simulated.heard if span[0] > 10]
    with Roadside(scenario, utc_s=NINE_OCLOCK_S) as rig:
        for start_s, end_s in spans_s:
            rig.run_to(1000 * (start_s - 12))
            rig.hear(round(start_s) - 12, round(end_s - start_s) + 24)
        rig.run_to(2_750_000)
        assert rig.status().powered != latched
        rises_s = [c.time_ms / 1000 for c in rig.pin_changes() if c.pin == RAIL and c.high]
        quarters, vehicles = rig.logged("quarter"), rig.logged("vehicle")
        assert not rig.logged("error")
    assert len(spans_s) >= 3
    for (start_s, _), rise_s in zip(spans_s, rises_s[-len(spans_s) :], strict=True):
        assert GUARD_S < start_s - rise_s < GUARD_S + 4
    expected = logged_in(simulated.files, "quarter")
    assert heard_s(quarters[:2]) == pytest.approx(heard_s(expected[:2]), abs=3)
    passed_s = [time_ms(each, NINE_OCLOCK_S) / 1000 for each in vehicles]
    assert all(any(a - 1 < at_s < b + 3 for a, b in simulated.heard) for at_s in passed_s)
    within = [at_s for at_s in simulated.passed_s for a, b in spans_s[:2] if a + 1 < at_s < b - 3]
    assert len(within) >= 4
    assert all(min(abs(at_s - each) for each in passed_s) < 1.5 for at_s in within)


def test_a_cut_at_any_write_of_a_wake_loses_at_most_its_stretch():
    require("pico")
    with Roadside(scenario_of(True), utc_s=NINE_OCLOCK_S) as rig:
        rig.hear(0, 1)
        for write in range(1, 20):
            rig.run(20_000)
            while rig.status().powered:
                rig.run(20_000)
            kept_s = sum(heard_s(rig.logged("quarter")))
            changes = len(rig.power_changes())
            rig.cut_power_at_write(write)
            while len(rig.power_changes()) < changes + 2:
                rig.run(10_000)
            on, off = rig.power_changes()[changes : changes + 2]
            gained_s = sum(heard_s(rig.logged("quarter"))) - kept_s
            assert 0 <= gained_s < (off.time_ms - on.time_ms) / 1000
            if off.cause != "cut":
                break
            rig.power_cycle()
        assert 1 < write < 19
        assert gained_s > 0
