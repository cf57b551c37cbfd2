"""Every statistic, against a calculation in pandas that shares no code with the survey."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.counters import lidar, tube
from tests.support.surveys import START, node_site, write_table
from wayside.survey import SurveyOptions, survey

HOUR, QUARTER = pd.Timedelta("1h"), pd.Timedelta("15min")


def check_tables(site, rows, sessions):
    """Counts by class and direction, and uptime, in every quarter, hour and day."""
    utc = rows.time.dt.tz_convert("UTC")
    keys = (utc.dt.floor("15min"), utc.dt.floor("h"), rows.time.dt.normalize())
    for table, key in zip((site.quarters, site.hours, site.by_day), keys, strict=True):
        expected = rows.groupby([key.dt.as_unit("s").astype("int64"), "direction", "label"]).size()
        assert expected.to_dict() == {
            (table.start_s[at], site.traffic.directions[way], site.outcomes[label]): count
            for (at, way, label), count in np.ndenumerate(table.counts)
            if count
        }
        end_s = table.start_s + table.length_s
        running_s = sum(
            (
                np.minimum(end_s, last.timestamp()) - np.maximum(table.start_s, first.timestamp())
            ).clip(0)
            for first, last in sessions
        )
        assert table.uptime == pytest.approx(running_s / table.length_s, abs=1e-5)
        assert (table.known == (running_s > 0)).all()


def check_peaks(site, said, rows, sessions):
    def nearly_whole(hours):
        inside = [
            sum(max((min(at + HOUR, b) - max(at, a)) / HOUR, 0) for a, b in sessions)
            for at in hours.index
        ]
        return hours[np.array(inside) >= 0.9]

    quarters = rows.set_index("time").resample("15min").size()
    ahead = quarters[::-1].rolling(4, min_periods=1).sum()[::-1]
    ahead = ahead[ahead.index.isin(site.quarters.take(site.quarters.known).starts(site.zone))]
    ahead = nearly_whole(ahead)
    morning = ahead.index.hour < 12
    peaks = {"peak_hour": ahead, "morning_peak": ahead[morning], "evening_peak": ahead[~morning]}
    peaks["peak_clock_hour"] = ahead[ahead.index.minute == 0]
    for name, hours in peaks.items():
        assert (said[name]["start"], said[name]["vehicles"]) == (
            hours.idxmax().isoformat(),
            hours.max(),
        )
    for day in site.days:
        for peak, half in ((day.morning_peak, morning), (day.evening_peak, ~morning)):
            hours = ahead[half & (ahead.index.date == day.date)]
            assert (peak.vehicles if peak else 0) == max(hours, default=0)


def check_speeds(site, rows):
    def both(speeds):
        return pytest.approx([speeds.mean, speeds.p85])

    def expected(group):
        return [group.speed_kmh.mean(), group.speed_kmh.quantile(0.85)]

    assert expected(rows) == both(site.speed_kmh)
    for column, field in (("direction", "direction"), ("label", "outcome")):
        found = site.speeds_by_class if field == "outcome" else site.speeds_by_direction
        assert all(expected(group) == both(found[name]) for name, group in rows.groupby(column))
    daily = zip(
        rows.groupby(rows.time.dt.date),
        [day.figures for day in site.measured.during(site.by_day)],
        strict=True,
    )
    assert all(expected(group) == both(found) for (_, group), found in daily)


def check_convoys(said, rows):
    rows = rows.sort_values(["direction", "time"])
    headway_s = rows.groupby(["direction", "session"]).time.diff().dt.total_seconds()
    sizes = (~(headway_s <= 3)).cumsum().value_counts()
    edges = [0, 1, 2, 3, 5, 10, 20, 30, 60, np.inf]
    assert said == {
        "gap_s": 3,
        "convoys": (sizes > 1).sum(),
        "vehicles": sizes[sizes > 1].sum(),
        "largest": sizes.max(),
        "median_headway_s": pytest.approx(headway_s.median()),
        "headways": pd.cut(headway_s, edges, right=False).value_counts(sort=False).tolist(),
    }


def check(site, rows, break_after):
    """`rows` has zoned times. The counter was off in silences longer than `break_after`."""
    rows = rows.sort_values("time").astype({"label": str, "direction": str})
    rows["session"] = (rows.time.diff() > break_after).cumsum()
    sessions = rows.groupby("session").time.agg(["min", "max"]).to_numpy().tolist()
    said, daily = site.summary(), rows.groupby(rows.time.dt.date).size()
    assert said["vehicles"] == len(rows)
    assert {day["date"]: day["vehicles"] for day in said["days"]} == daily.rename(str).to_dict()
    whole = daily[[any(a.date() < day < b.date() for a, b in sessions) for day in daily.index]]
    assert said["adt"] == (pytest.approx(whole.mean()) if len(whole) else None)
    assert said["weekdays"] == pytest.approx(whole.groupby(lambda d: f"{d:%A}").mean().to_dict())
    assert {k: n for k, n in said["counts"].items() if n} == rows.label.value_counts().to_dict()
    assert said["directions"] == rows.direction.value_counts().to_dict()
    assert len(said["gaps"]) == len(sessions) - 1
    hourly = rows.set_index("time").resample("h").size()
    slack = pd.Timedelta("36s")
    full = hourly[
        [any(a - slack <= at <= b - HOUR + slack for a, b in sessions) for at in hourly.index]
    ]
    week = full.groupby([full.index.day_of_week, full.index.hour]).mean().to_dict()
    assert {at: n for at, n in np.ndenumerate(site.week) if n == n} == pytest.approx(week)
    check_tables(site, rows, sessions)
    check_peaks(site, said, rows, sessions)
    check_convoys(said["convoys"], rows)
    if "speed_kmh" in rows:
        check_speeds(site, rows)
    else:
        assert (said["speed_kmh"]["mean"], said["speed_kmh"]["p85"]) == (None, None)


@pytest.mark.parametrize("name", ["dvrpc_165367.txt", "dvrpc_166905.txt", "lidar"])
def test_real_counts(data, tmp_path, name):
    rows, zone = (lidar(), "Europe/Oslo") if name == "lidar" else (tube(name), "America/New_York")
    rows.to_csv(tmp_path / "road.csv", index=False)
    (site,) = survey([tmp_path / "road.csv"], SurveyOptions(zone)).sites
    rows["time"] = rows.time.dt.tz_localize(zone)
    if "speed_mph" in rows:
        rows["speed_kmh"] = rows.speed_mph * 1.609344
    check(site, rows, HOUR if name == "lidar" else 24 * HOUR)


@pytest.mark.parametrize("written", ["as the wall clock", "in UTC"])
def test_across_both_changes_of_the_clocks(tmp_path, written):
    random = np.random.default_rng(0)
    starts = pd.to_datetime(["2024-03-29 15:00Z", "2024-10-25 15:00Z"]).repeat(3000)
    time = (starts + pd.to_timedelta(random.integers(0, 4 * 86400, 6000), unit="s")).sort_values()
    rows = pd.DataFrame({"time": time.tz_convert("Europe/Oslo")})
    rows["label"], rows["direction"] = random.choice(list("ab"), (2, 6000))
    rows["speed_kmh"] = random.integers(20, 90, 6000)
    cells = rows.time.dt.tz_localize(None) if written == "as the wall clock" else time
    rows.assign(time=cells).to_csv(tmp_path / "road.csv", index=False)
    (site,) = survey([tmp_path / "road.csv"], SurveyOptions("Europe/Oslo")).sites
    check(site, rows, 24 * HOUR)
    lengths_h = dict(zip((d.date for d in site.days), site.by_day.length_s / 3600, strict=True))
    assert (lengths_h[date(2024, 3, 31)], lengths_h[date(2024, 10, 27)]) == (23, 25)
    assert not site.hours.uncertain.any()


def test_a_range_has_whole_local_days(tmp_path):
    table = write_table(
        tmp_path / "t.csv", np.arange(300, 5 * 86400, 600), START.tz_localize("UTC"), label="car"
    )
    options = SurveyOptions(
        "Asia/Kathmandu", first_day=date(2024, 5, 7), last_day=date(2024, 5, 8)
    )
    (site,) = survey([table], options).sites
    assert (site.vehicles, site.adt, len(site.hours)) == (288, 144, 48)
    assert site.hours.starts(site.zone)[0].isoformat() == "2024-05-07T00:00:00+05:45"


def test_a_nodes_totals_count_once_but_give_no_quarters():
    cars, vans, rejected = 3, 5, 0
    rest = {(0, 1, cars): 16, (0, 2, vans): 4, (0, 0, rejected): 9, (3, 0, cars): 7}
    speeds = {(0, 1, 8): 10, (0, 1, 10): 6, (0, 2, 6): 4}
    logged = node_site([3700, 4700, 4701], [0, 1, 3, np.nan], [0, 900, 3600, 0], rest, speeds)
    found = survey([logged])
    (site,) = found.sites
    assert (site.vehicles, site.undated, site.traffic.classes) == (30, 7, ("car", "van"))
    assert site.hours.counts[0, :2, :2].tolist() == [[16, 0], [0, 4]]
    assert site.hours.known[:5].tolist() == [True, True, False, False, False]
    assert site.hours.uptime[:2].tolist() == [1, 0.75]
    assert site.quarters.summed[:8].tolist() == [True] * 4 + [False] * 4
    assert (site.peak_hour.start.minute, site.peak_hour.vehicles) == (0, 20)
    assert site.speed_kmh.mean == pytest.approx((10 * 42 + 6 * 52 + 4 * 32) / 20)
    assert site.speed_kmh.p85 == pytest.approx(52, abs=0.5)
    assert [(row["counts"]["car"], row["background"]) for row in found.hours()] == [
        (16, 9),
        (3, 0),
        (0, 0),
        (7, 0),
    ]
    # In India an hour of UTC lies across two of the clock.
    shifted = survey([logged], SurveyOptions("Asia/Kolkata")).sites[0].hours
    assert shifted.uncertain[4:9].tolist() == [False, True, True, False, False]
