"""Cells that follow a measured discharge and the weather, and the governor on them."""

import json

import numpy as np
import pytest

from tests.support.missions import mission, simulation
from wayside.errors import WaysideError
from wayside_sim.world.battery import Battery
from wayside_sim.world.weather import Weather


def discharge(tmp_path, volts, load_ma=0):
    rows = (f"{mah},{v},{load_ma}" for mah, v in zip(range(0, 9999, 100), volts, strict=False))
    (tmp_path / "cell.csv").write_text("\n".join(["drawn_mah,loaded_v,load_ma", *rows]))
    return f"truth.discharges={json.dumps(str(tmp_path / 'cell.csv'))}"


def test_a_discharge_gives_the_shape_without_its_load_and_not_the_capacity(tmp_path):
    # An open-circuit line from 1.6 to 1.0 V, under 100 mA through the profile's 0.25 to 1.2 ohm.
    drawn = np.linspace(0, 1.2, 13)
    loaded_v = 1.6 - 0.6 * drawn - 0.1 * (0.25 + 0.95 * drawn**2)
    cell = simulation(discharge(tmp_path, loaded_v, 100)).scenario().pack.cell
    assert cell.volts == pytest.approx(np.linspace(1.6, 1.0, 41), abs=0.002)
    assert cell.capacity_mah == 210


@pytest.mark.parametrize("volts", [[1.5, 1.4, 1.3], [3.1, 2.5, 0.9], [1500, 1200, 900]])
def test_part_of_a_discharge_or_another_cells_is_refused(tmp_path, volts):
    with pytest.raises(WaysideError, match=r"cell\.csv, line 2: this discharge must fall to 1 V"):
        simulation(discharge(tmp_path, volts))


def test_the_weather_is_coldest_before_dawn_in_midwinter():
    hours = np.arange(365 * 24)
    above_c = np.array([Weather(10, 20, 30).above_mean_c(3600 * hour) for hour in hours])
    assert divmod(above_c.argmin(), 24) == (30, 5)
    assert (above_c.min(), above_c.max()) == pytest.approx((-15, 15), abs=0.01)


def test_the_cold_locks_charge_away_and_warmth_gives_it_back():
    battery = Battery(simulation().scenario().pack, 1.8, 0.5)
    battery.warm_to(0)
    assert battery.charge == pytest.approx(1 - 0.5 / 0.75)
    battery.warm_to(20)
    assert (battery.charge, battery.thawed_j) == pytest.approx((0.5, 0), abs=1e-9)


def test_a_cell_that_stays_high_and_then_falls_is_outlasted_only_by_allowing_for_it(tmp_path):
    volts = [1.56, 1.44, 1.38, 1.34, 1.31, 1.29, 1.27, 1.25, 1.22, 1.18, 1.0]
    world = (discharge(tmp_path, volts), "truth.daily_swing_c=10", "truth.capacity=0.9")
    allowing, trusting = mission(*world), mission(*world, "battery.spread_percent=0")
    assert (allowing.survived, trusting.survived) == (True, False)
    assert allowing.correct > trusting.correct
    assert allowing.imbalance < 1e-3


def test_nine_measured_alkaline_cells_are_taken_in_turn(data):
    prepared = simulation(f"truth.discharges={json.dumps(str(data / 'batteries/discharges.csv'))}")
    halfway_v = {prepared.scenario(seed).pack.open_v(0.5) / 2 for seed in range(20)}
    assert len(halfway_v) == len(prepared.cells) == 9
    assert 1.15 < min(halfway_v) < max(halfway_v) < 1.32
