"""Speeds, against plain arithmetic."""

import numpy as np
import pandas as pd
import pytest

from tests.support.fortnights import fortnight
from tests.support.surveys import START, node_site, reported, write_table
from wayside.survey import SurveyOptions, survey

MPH = 1.609344


def by_hand(rows, limit):
    """`rows` has `kmh`, and `free` for those more than 4 s behind the last of their direction."""
    return {
        "vehicles": len(rows),
        "mean": rows.kmh.mean(),
        "p85": rows.kmh.quantile(0.85),
        "free_flow_vehicles": rows.free.sum(),
        "free_flow_p85": rows.kmh[rows.free].quantile(0.85),
        "over_limit": (rows.shown > limit).mean(),
        "well_over_limit": (rows.shown > round(limit * 1.2, 6)).mean(),
    }


def check(site, rows, limit):
    rows = rows.sort_values("time", kind="stable")
    rows["free"] = rows.groupby("direction").time.diff() > pd.Timedelta(4, "s")
    rows = rows[rows.kmh > 0]
    assert site["speed_kmh"] == pytest.approx(by_hand(rows, limit))
    for direction, own in rows.groupby("direction"):
        assert site["speed_kmh_by_direction"][direction] == pytest.approx(by_hand(own, limit))
    for hour, own in rows.groupby(rows.time.dt.hour):
        assert site["speed_kmh_by_hour"][hour] == pytest.approx(by_hand(own, limit))
    bands = pd.cut(rows.kmh.round(6), np.arange(len(site["speed_bands"]) + 1) * 5)
    assert site["speed_bands"] == pytest.approx(bands.value_counts(normalize=True, sort=False))


def test_every_figure_is_plain_arithmetic(wayside, tmp_path):
    rows = fortnight(0, a_day=4000, days=1)
    rows.loc[::7, "speed_kmh"] = np.nan  # it still holds up the next vehicle
    rows.to_csv(tmp_path / "t.csv", index=False)
    site = reported(wayside, tmp_path / "t.csv", "--speed-limit", 50)
    check(site, rows.assign(kmh=rows.speed_kmh, shown=rows.speed_kmh), 50)


@pytest.mark.parametrize("name", ["dvrpc_166905.txt", "dvrpc_165367.txt"])
def test_the_tube_counters_figures_are_plain_arithmetic(wayside, data, tmp_path, name):
    read = pd.read_csv(data / "counts" / name, skiprows=3, skipinitialspace=True)
    time = pd.to_datetime(read.Date + " " + read.Time, format="%m/%d/%Y %I:%M:%S %p")
    ways = read.Channel.map({1: "east", 2: "west"})
    rows = pd.DataFrame({"time": time, "direction": ways, "speed_mph": read.Speed, "label": "car"})
    rows.to_csv(tmp_path / "t.csv", index=False)
    site = reported(wayside, tmp_path / "t.csv", "--speed-limit", 35, "--units", "mph")
    check(site, rows.assign(kmh=read.Speed * MPH, shown=read.Speed), 35)


def test_a_nodes_totals_give_nearly_what_its_single_vehicles_would():
    rows = fortnight(2, a_day=2000, days=2)
    kmh = rows.speed_kmh.round().astype(int)
    free = rows.groupby("direction").time.diff() > pd.Timedelta(4, "s")
    hour = (rows.time - START) // pd.Timedelta(1, "h")
    site = node_site([], np.arange(hour.max() + 1))
    periods, cells = site.periods, (hour, 1 + (rows.direction == "left"), (kmh - 1) // 5)
    periods.lowest_kmh[:] = 1
    np.add.at(periods.rest, (*cells[:2], 3), 1)
    np.add.at(periods.rest_speeds, cells, 1)
    np.add.at(periods.rest_free_speeds, cells, free)
    found = survey([site], SurveyOptions(speed_limit_kmh=50)).sites[0]
    speeds, true = found.speed_kmh, by_hand(rows.assign(kmh=kmh, shown=kmh, free=free), 50)
    for exact in ("vehicles", "free_flow_vehicles", "over_limit", "well_over_limit"):
        assert getattr(speeds, exact) == pytest.approx(true[exact])
    for name, within_kmh in (("mean", 0.1), ("p85", 1), ("free_flow_p85", 1)):
        assert getattr(speeds, name) == pytest.approx(true[name], abs=within_kmh)
    assert found.speeds_by_hour[8].over_limit == pytest.approx((kmh[hour % 24 == 8] > 50).mean())


def test_a_speed_at_the_limit_is_not_over_it_in_either_unit(wayside, tmp_path):
    table = write_table(tmp_path / "t.csv", np.arange(4) * 9, speed_mph=[30, 30.1, 36, 36.1])
    speeds = reported(wayside, table, "--speed-limit", 30, "--units", "mph")["speed_kmh"]
    assert (speeds["over_limit"], speeds["well_over_limit"]) == (0.75, 0.25)


def test_times_to_the_minute_give_no_free_flow(tmp_path):
    table = write_table(tmp_path / "t.csv", np.arange(200) // 2 * 60, speed_kmh=50)
    speeds = survey([table], SurveyOptions()).sites[0].speed_kmh
    assert (speeds.p85, speeds.free_flow_p85, speeds.over_limit) == (50, None, None)
