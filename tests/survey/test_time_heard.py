"""Nodes and recorders that heard part of the time, or heard it badly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.surveys import (
    START,
    invented_road,
    node_site,
    reported,
    sampling_node,
    saved,
)
from wayside.logs.sites import GEOMETRY
from wayside.survey import survey
from wayside.tables.counted import FORMAT, heard_cells


def seconds(rows):
    return (rows.time - START).dt.total_seconds().to_numpy()


def holds(interval, true):
    return interval.low <= true <= interval.high


@pytest.mark.parametrize(("a_day", "share"), [(300, 0.05), (3000, 0.1), (3000, 0.6)])
def test_the_sampling_error_is_what_the_interval_says(a_day, share):
    random, errors, halves, held = np.random.default_rng(0), [], [], []
    for seed in range(40):
        passed_s = seconds(invented_road(a_day, 3, seed))
        (site,) = survey([sampling_node(passed_s, 3, share, random)]).sites
        total = site.estimates.total
        errors.append(site.adt * 3 / len(passed_s) - 1)
        halves.append((total.high - total.low) / 2 / len(passed_s))
        held += [holds(total, len(passed_s)), holds(site.adt_interval, len(passed_s) / 3)]
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(40)
    assert np.mean(held) >= 0.8
    assert np.mean(halves) == pytest.approx(1.645 * np.std(errors), rel=0.35)
    assert site.sampled
    assert f"({share:.1%})" in site.summary()["notes"][0]
    assert all(day.whole and day.estimate > day.vehicles for day in site.days)


def test_past_its_ceiling_a_count_by_sound_is_taken_to_be_short():
    random, over = np.random.default_rng(0), {}
    for a_day in (300, 12_000):
        passed_s = seconds(invented_road(a_day, 2))
        (site,) = survey([sampling_node(passed_s, 2, 1, random, microphones=2)]).sites
        assert (site.adt, site.sampled) == (len(passed_s) / 2, False)
        assert holds(site.adt_interval, site.adt)
        over[a_day] = site.estimates.total.high / site.vehicles - 1
    assert over[300] < 0.06 < 0.15 < over[12_000]


def test_a_day_with_nothing_heard_is_not_made_up():
    passed_s = seconds(invented_road(2000, 3))
    node = sampling_node(passed_s[passed_s // 86400 != 1], 3, 0.5, np.random.default_rng(0))
    node.periods.heard_s[96:192], node.periods.deaf_s[96:192] = 0, 900
    (site,) = survey([node]).sites
    assert [(day.whole, day.vehicles is None) for day in site.days] == [(1, 0), (0, 1), (1, 0)]
    assert site.adt == pytest.approx(len(passed_s) / 3, rel=0.1)


def test_a_node_that_hears_one_stretch_in_five_hours():
    random, passed_s = np.random.default_rng(0), seconds(invented_road(3000, 30))
    heard = np.arange(144) * 20 + random.integers(0, 20, 144)
    node = sampling_node(passed_s[np.isin(passed_s // 900, heard)], 30, 0.5, random)
    asleep = ~np.isin(np.arange(96 * 30), heard)
    node.periods.heard_s[asleep], node.periods.deaf_s[asleep] = 0, 900
    (site,) = survey([node]).sites
    assert (site.by_day.whole.sum() >= 29, site.peak_hour) == (True, None)
    assert holds(site.adt_interval, len(passed_s) / 30)
    assert site.adt_interval.high < 1.35 * site.adt_interval.low


def test_an_audit_of_a_sampling_node_corrects_its_classes_and_not_its_pauses(tmp_path):
    rows = invented_road(6000, 2)
    node = sampling_node(seconds(rows) + 0.25, 2, 0.3, np.random.default_rng(0))
    audit = saved(
        tmp_path / "a.csv", rows[rows.time.between("2024-05-06 8:00", "2024-05-06 10:00")]
    )
    (site,) = survey([node], audits=[audit]).sites
    assert site.estimates.basis == "audit"
    assert site.estimates.total.estimate == pytest.approx(len(rows), rel=0.07)
    assert holds(site.estimates.classes["truck"], (rows.label == "truck").sum())


def with_speeds(node, kmh):
    return replace(node, vehicles=replace(node.vehicles, speed_kmh=kmh))


def test_hours_heard_poorly_are_named_and_kept_out():
    time_s = np.append(np.arange(5, 2 * 86400, 90), np.arange(2 * 86400, 3 * 86400, 40))
    node = with_speeds(node_site(time_s, np.arange(72)), np.where(time_s < 2 * 86400, 50.0, 90))
    node.periods.poor[48:] = True
    (site,) = survey([node]).sites
    assert (site.adt, site.speed_kmh.p85, site.peak_hour.vehicles) == (960, 50, 40)
    assert "24.0 hours were heard poorly, at reduced effort: from 00:00 on Wed" in site.doubts[0]
    assert holds(site.estimates.total, 3 * 960)
    assert site.estimates.total.high < site.vehicles


def test_speeds_are_kept_out_while_the_geometry_did_not_hold():
    node = with_speeds(node_site([10, 3610, 3620], [0, 1]), np.array([40.0, 99, 99]))
    node.periods.doubts[1] = GEOMETRY
    (site,) = survey([node]).sites
    assert (site.speed_kmh.mean, "did not fit" in site.doubts[0]) == (40, True)


def test_a_stuck_triggers_reports_are_withdrawn():
    real_s, beat_s = np.arange(100, 30_000, 1900), 30_005 + 7.4 * np.arange(9)
    hours = np.arange(12)
    node = node_site(np.append(real_s, beat_s), hours, np.clip(3600 * hours - 26_400, 0, 3600))
    error = {"kind": "error", "code": "stuck", "utc": "2024-05-06T08:21:10Z"}
    (site,) = survey([replace(node, records=[error])]).sites
    assert site.vehicles == len(real_s)
    assert holds(site.estimates.total, 12 * 3600 / 1900)


def test_a_released_latch_with_no_battery_is_a_gap():
    time_s = np.concatenate([np.arange(200, 7200, 500), [25_200], np.arange(25_500, 32_400, 500)])
    hour = {"kind": "hour", "run": "r", "boot": 1, "length_s": 3600, "counts": {}}
    records = [hour | {"uptime_s": 3600 * at} for at in (0, 1, 6, 7, 8)]
    (site,) = survey([replace(node_site(time_s, np.arange(9)), records=records)]).sites
    assert site.vehicles == len(time_s) - 1
    assert [(start.hour, end.hour) for start, end in site.gaps] == [(1, 7)]


def counted(path, time_s, heard, label="", **columns):
    """`count`'s table of recordings that began at 07:30, two hours ahead of UTC."""
    time = pd.Timestamp("2024-05-06 07:30+02:00") + pd.to_timedelta(time_s, unit="s")
    cells = {"time_s": time_s, "label": label, "time": time.map(pd.Timestamp.isoformat)}
    cells |= {"microphones": 2, "heard": heard_cells(heard, len(time_s)), "format": FORMAT}
    return saved(path, pd.DataFrame(cells | {"utc_offset": "UTC+02:00"} | columns))


def test_a_scheduled_recorder_is_scaled_and_its_lost_file_is_not(tmp_path):
    heard = [(3600 * at, 3600 * at + 600) for at in range(72) if at != 45]
    passed_s = np.arange(7, 72 * 3600, 50)
    time_s = passed_s[(passed_s % 3600 < 600) & (passed_s // 3600 != 45)]
    (site,) = survey([counted(tmp_path / "t.csv", time_s, heard)]).sites
    assert [day.whole for day in site.days] == [False, True, False, False]
    assert site.adt == pytest.approx(86400 / 50, rel=0.03)
    assert holds(site.adt_interval, 86400 / 50)
    assert [f"{at:%d %H:%M}" for at in site.gaps[0]] == ["08 04:30", "08 05:30"]
    assert site.quarters.known[29:35].tolist() == [False, True, False, False, False, True]


def test_a_recording_says_when_it_heard_and_in_which_zone(wayside, tmp_path):
    table = counted(tmp_path / "t.csv", np.array([20.5, 590, 1000]), [(0, 600), (900, 1500)])
    site = reported(wayside, table, "-o", tmp_path / "q.csv")
    assert site["gaps"] == [
        {"start": "2024-05-06T07:40:00+02:00", "end": "2024-05-06T07:45:00+02:00"}
    ]
    assert (site["peak_hour"], site["sampled"]) == (None, False)
    quarters = pd.read_csv(tmp_path / "q.csv").set_index("start")
    assert quarters.uptime.iloc[29:31].tolist() == [0, 0.6667]
    assert reported(wayside, table, "--utc-offset=0")["gaps"][0]["end"].endswith("05:45:00+00:00")


def test_a_recorded_night_with_no_vehicle_is_a_count_of_none(tmp_path):
    time_s = np.arange(22.5 * 3600, 38 * 3600, 100)
    table = counted(tmp_path / "t.csv", time_s, [(16.5 * 3600, 40.5 * 3600)])
    (site,) = survey([table]).sites
    assert (site.adt, site.gaps, site.hours.known.all()) == (len(time_s), [], True)


def test_one_microphone_is_said_to_be_rough(tmp_path):
    table = counted(tmp_path / "t.csv", np.arange(130) * 11.5, [(0, 1500)], microphones=1)
    (site,) = survey([table]).sites
    assert "One microphone" in site.doubts[0]
    assert holds(site.estimates.total, 99)


def test_a_demonstration_model_is_named_and_gets_no_intervals(wayside, tmp_path):
    time_s, label = np.arange(200) * 7.0, np.tile(["car", "truck"], 100)
    said = counted(tmp_path / "t.csv", time_s, [(0, 1400)], label, model_kind="demonstration")
    unsaid = saved(tmp_path / "old.csv", pd.read_csv(said)[["time_s", "label", "time"]])
    for site in (
        reported(wayside, said),
        reported(wayside, unsaid, "--model", "synthetic-passes"),
    ):
        assert "demonstration model" in site["notes"][0]
        assert (site["estimates"], site["heavy_share"], site["estimated_total"]) == (
            {},
            None,
            None,
        )


@pytest.mark.parametrize(
    ("true", "found", "mistaken"),
    [(0, 0.8, 0.03), (0.05, 0.9, 0.04), (0.05, 0.45, 0), (0.3, 0.45, 0), (0.3, 0.9, 0.01)],
)
def test_the_heavy_share_allows_for_a_road_where_the_model_is_poor(
    tmp_path, true, found, mistaken
):
    called = true * found + (1 - true) * mistaken
    label = np.where(np.arange(2000) < 2000 * called, "heavy", "light")
    table = counted(
        tmp_path / "t.csv", np.arange(2000) * 9.0, [(0, 18e3)], label, model_kind="road"
    )
    (site,) = survey([table]).sites
    assert site.heavy_share.share == pytest.approx(called, abs=0.001)
    assert holds(site.heavy_share, true)
    assert holds(site.estimates.classes["heavy"], true * 2000)
    assert site.heavy_share.high < min(4 * called, 0.501)


@pytest.mark.parametrize("vehicles", [130, 2000])
def test_no_heavy_label_at_all_may_be_a_masked_road_as_well_as_one_of_cars(tmp_path, vehicles):
    times_s, label = np.arange(vehicles) * 9.0, np.full(vehicles, "light")
    table = counted(tmp_path / "t.csv", times_s, [(0, 9 * vehicles)], label, model_kind="road")
    (site,) = survey([table]).sites
    assert holds(site.heavy_share, 0)
    assert holds(site.heavy_share, 0.1)
