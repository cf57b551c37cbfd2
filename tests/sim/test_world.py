"""Batteries, sunlight and traffic, against arithmetic done by hand."""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np
import pytest

from wayside.settings.profiles import profile
from wayside_sim.world.battery import Battery, Cell, Pack
from wayside_sim.world.solar import Solar
from wayside_sim.world.traffic import NO_VEHICLE, RHYTHMS, Road, passages

DAY_US = 86_400_000_000
FLAT = Cell("flat", 1000, [2.0] * 7, 0, 0, [0.8, 0.4], 3, 0, rechargeable=False, gauge=False)


def test_cells_add_volts_in_series_and_charge_in_parallel():
    pack = Pack(replace(FLAT, fresh_ohm=1, spent_ohm=1), series=3, parallel=2)
    assert (pack.open_v(0.5), pack.capacity_c, pack.resistance_ohm(1)) == (6, 7200, 1.5)
    assert pack.stored_j() == pytest.approx(6 * 7200)


@pytest.mark.parametrize(("celsius", "share"), [(35, 1), (10, 0.9), (0, 0.8), (-20, 0.4)])
def test_cold_takes_capacity(celsius, share):
    assert Pack(FLAT, temperature_c=celsius).capacity_c == pytest.approx(3600 * share)


def test_a_load_sags_the_supply_by_ohms_law_until_it_browns_out():
    pack = Pack(replace(FLAT, fresh_ohm=1, spent_ohm=1), series=2, drop_v=0.25)
    volts = pack.supply_v(1, 1.0)
    assert volts == pytest.approx(4 - 0.25 - 2 * (1.0 / volts))
    assert Battery(pack, minimum_v=3).carries(1.0)
    assert not Battery(pack, minimum_v=3).carries(1.2)
    assert pack.supply_v(1, 2.0) == 0


def test_self_discharge_alone_takes_its_share_in_a_year():
    battery = Battery(Pack(replace(FLAT, self_discharge_per_year=0.2)), 1)
    battery.drain([(0.0, 365.25 * 86_400)])
    assert battery.charge == pytest.approx(0.8)


@pytest.mark.parametrize(("rechargeable", "charge"), [(False, 0.5), (True, 0.51)])
def test_sunlight_charges_only_what_can_be_charged(rechargeable, charge):
    battery = Battery(Pack(replace(FLAT, rechargeable=rechargeable)), 1, charge=0.5)
    battery.drain([(1.0, 10)], offered_j=82)
    assert battery.charge == pytest.approx(charge)


@pytest.mark.parametrize(
    ("name", "celsius", "charged"),
    [("li-ion-18650", 1, True), ("li-ion-18650", -1, False), ("nimh-aa", -1, True)],
)
def test_a_frost_stops_the_charging_of_lithium_cells(name, celsius, charged):
    found = profile("cell", name)
    battery = Battery(Pack(Cell(found.title, **found.values), temperature_c=celsius), 1, 0.5)
    battery.drain([(0.01, 100)], offered_j=100)
    assert (battery.charge > 0.5) == charged
    assert battery.charge > 0.4999  # the panel still carries the load


def test_a_daily_shape_gives_the_area_under_half_a_sine():
    solar = Solar.daily(100, 6, 18)
    day_j = 0.1 * 12 * 3600 * 2 / math.pi
    assert solar.joules_until(5 * 3600) == 0
    assert solar.joules_until(36 * 3600) == pytest.approx(1.5 * day_j, rel=1e-3)


def road_for(days, road, labels=(0, 0, 0, 1), mix=None, seed=1):
    within = takewhile(lambda p: p.start_us < days * DAY_US, passages(road, labels, mix, seed))
    return list(within)


def test_traffic_has_the_stated_rate_rhythm_mix_and_false_triggers():
    road = Road(400, rhythm=RHYTHMS["commuter"], false_triggers_per_day=50, start_hour=9)
    passed = road_for(60, road, mix=[1, 3])
    assert all(a.start_us <= b.start_us for a, b in pairwise(passed))
    vehicles = [passage for passage in passed if passage.example != NO_VEHICLE]
    assert len(vehicles) == pytest.approx(24_000, rel=0.05)
    assert len(passed) - len(vehicles) == pytest.approx(3000, rel=0.08)
    assert np.mean([passage.example == 3 for passage in vehicles]) == pytest.approx(0.75, abs=0.02)
    hours = Counter((passage.start_us // 3_600_000_000 + 9) % 24 for passage in vehicles)
    assert np.corrcoef([hours[hour] for hour in range(24)], road.rhythm)[0, 1] > 0.98


def test_vehicles_come_in_convoys_and_hours_in_bursts():
    def hourly_spread(burstiness):
        passed = road_for(30, Road(1200, convoy_size=4, burstiness=burstiness))
        close = np.diff([passage.start_us for passage in passed]) < 12e6
        assert 1 / (1 - close.mean()) == pytest.approx(4.4, rel=0.25)
        counts = np.bincount([passage.start_us // 3_600_000_000 for passage in passed])
        return counts.std() / counts.mean()

    assert hourly_spread(1) > 2 * hourly_spread(0)
