"""What `simulate` and `flash` say of the time heard, and of what to buy."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.support.part_time import deployment, trial
from wayside.planning import prepare
from wayside.planning.precision import day_error, heard_between
from wayside.planning.shopping import shopping
from wayside.planning.verdict import one_line
from wayside.settings import installation, load
from wayside.shipped import shipped

LATCH = ("latch.enabled=true", "latch.frozen=true", "battery.series=2")


def node(example, *overrides):
    return load(shipped("models") / f"{example}.toml", overrides)


def as_overrides(settings):
    return [f"{key}={value}" for key, value in settings.items()]


@pytest.mark.parametrize(
    ("example", "overrides"),
    [
        ("roadside", ["mission.days=30"]),
        ("roadside", ["mission.days=20", "mission.temperature_c=-10", "battery.cell=nimh-aa"]),
        ("analog", ["mission.days=180", "traffic.vehicles_per_day=2000"]),
        ("analog", ["mission.days=365", *LATCH]),
    ],
)
def test_all_that_is_named_gives_full_listening_within_the_volts_and_less_would_not(
    example, overrides
):
    stated = node(example, *overrides)
    found = shopping(stated, installation(stated))
    assert len(found.packs) >= 2
    for choice in (*found.packs, found.panel):
        bought = [*overrides, *as_overrides(choice.settings)]
        installed = installation(node(example, *bought))
        pack = installed.power.pack
        assert installed.share == 1
        assert pack.open_v(1) <= (3.6 if LATCH[0] in overrides else 4.7 + pack.drop_v)
        if choice is not found.panel:
            less = f"battery.capacity_mah={0.9 * pack.cell.capacity_mah * (1 - 1 / pack.parallel)}"
            assert pack.parallel == 1 or installation(node(example, *bought, less)).share < 1


def test_the_default_nodes_own_three_cells_are_named():
    stated = node("roadside")
    assert str(shopping(stated, installation(stated)).packs[0].pack) == "3 x alkaline D"


def test_half_the_winter_sun_needs_twice_the_panel():
    panels = []
    for hours in (1, 0.5):
        stated = node("roadside", f"solar.winter_sun_hours={hours}")
        panels.append(shopping(stated, installation(stated)).panel)
    assert panels[1].watts == pytest.approx(2 * panels[0].watts, abs=0.5)
    # 58 mW is 1.4 Wh a day. Half of a panel's rating is lost, and a quarter is held in reserve.
    assert 3.7 < panels[0].watts <= 4.5


def test_the_simulated_node_hears_everything_on_the_pack_that_is_named(wayside):
    mission = ["mission.days=1", "traffic.vehicles_per_day=300", "battery.capacity_mah=150"]

    def simulated(*more):
        sets = [word for one in (*mission, *more) for word in ("--set", one)]
        return wayside("simulate", shipped("models") / "roadside.toml", *sets, "--json")

    short = json.loads(simulated().out)
    assert short["survived"]
    assert 0.01 < short["heard_share"] < 0.5
    assert short["day_error"] == pytest.approx(day_error(300, short["heard_share"]), rel=0.2)
    bought = json.loads(simulated(*as_overrides(short["full_listening"]["packs"][0])).out)
    assert bought["survived"]
    assert bought["heard_share"] > 0.999


def test_flash_s_line_gives_the_share_the_error_and_the_cure():
    def line(*overrides):
        stated = node("roadside", *overrides)
        return one_line(stated, installation(stated))

    assert line().endswith("it will listen all the time.")
    assert re.fullmatch(
        r"On 3 x alkaline D, at 2,500 vehicles a day, it will listen for at least \d\d% of the "
        r"time, which gives a day's total to ±[\d.]+%\. "
        r"Full listening needs .*alkaline D.* W panel with .*\.",
        line("mission.days=60"),
    )
    assert "but for only 3" in line("mission.days=60", "governor.enabled=false")


def test_the_error_of_a_day_is_about_what_sampling_a_real_road_gives(data):
    times_s = np.sort(real_times_s(data))
    random, errors = np.random.default_rng(0), []
    quarters = (times_s // 900).astype(int)
    for _ in range(200):
        begins_s = random.uniform(0, 900, quarters.max() + 1)
        heard = (times_s - begins_s[quarters]) % 900 < 90
        errors.append(10 * heard.sum() / len(times_s) - 1)
    assert day_error(len(times_s), 0.1) == pytest.approx(np.quantile(np.abs(errors), 0.9), rel=0.3)


def real_times_s(data):
    times = np.loadtxt(data / "counts/grilstad_lidar.csv", str, delimiter=",", skiprows=1)[:, 0]
    moments = np.array([time[:19] for time in times], "datetime64[s]").astype(int)
    return moments - moments.min()


def test_the_share_heard_is_cut_at_any_edges():
    outcome = prepare(node("roadside", "mission.days=0.001")).run()
    outcome = replace(outcome, heard=[(10, 30), (50, 60), (95, 130)])
    assert heard_between(outcome, np.array([0, 20, 100, 200])) == pytest.approx(
        [0.5, 25 / 80, 0.3]
    )


@pytest.mark.parametrize(("wake", "pack_share"), [("always", 0.1), ("trigger", 0.3)])
def test_a_node_on_too_small_a_pack_lasts_hears_well_and_its_report_holds_the_truth(
    tmp_path, wake, pack_share
):
    deployed = deployment(wake, pack_share, "traffic.vehicles_per_day=1000", "mission.days=1")
    errors, held = [], 0
    for seed in range(5):
        found = trial(deployed, seed, tmp_path)
        outcome, total = found.outcome, found.total
        assert outcome.survived
        assert 0.02 < outcome.heard_share < 0.8
        assert outcome.found_heard > 0.94 * outcome.vehicles_heard
        assert outcome.false_detections < 0.03 * outcome.vehicles_heard
        assert total["high"] - total["low"] < 3 * found.day_error * outcome.vehicles
        errors.append((total["estimate"] / outcome.vehicles - 1) / found.day_error)
        held += total["low"] <= outcome.vehicles <= total["high"]
    # A 90% interval misses three times in five by chance once in a hundred.
    assert held >= 3
    assert abs(np.mean(errors)) < 0.8  # three standard errors
