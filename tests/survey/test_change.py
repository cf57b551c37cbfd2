"""Before and after."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.fortnights import CHANGE, change_of, claims, fortnight
from tests.support.surveys import reported


def test_a_week_a_side_is_a_paired_test_of_plain_figures(wayside, tmp_path):
    rows = fortnight(3, a_day=3000, drop_kmh=3)
    rows.to_csv(tmp_path / "t.csv", index=False)
    change = reported(wayside, tmp_path / "t.csv", "--change", CHANGE, "--speed-limit", 50)[
        "change"
    ]
    sides = [own for _, own in rows.groupby(rows.time >= CHANGE)]
    before, after = (own.groupby(own.time.dt.date).size().to_numpy() for own in sides)
    low, high = stats.ttest_rel(after, before).confidence_interval(0.98)
    assert list(change["adt"].values()) == pytest.approx(
        [before.mean(), after.mean(), low, high, 7, 7]
    )
    for side, own in zip(("before", "after"), sides, strict=True):
        assert change["p85_kmh"][side] == pytest.approx(own.speed_kmh.quantile(0.85))
        assert change["heavy_share"][side] == pytest.approx((own.label == "heavy").mean())
    assert change["over_limit"] == pytest.approx([(own.speed_kmh > 50).mean() for own in sides])
    assert change["p85_kmh"]["low"] < -3 < change["p85_kmh"]["high"] < 0


def test_an_extra_weekend_is_not_taken_for_a_change():
    rows = fortnight(0, a_day=3000, days=14)
    rows = rows[(rows.time >= "2024-05-04") & (rows.time < "2024-05-18")]
    adt, daily = change_of(rows).adt, rows.groupby(rows.time.dt.day).size()
    assert (adt.days_before, adt.days_after) == (5, 5)
    assert (adt.before, adt.after) == pytest.approx(
        (daily.loc[6:10].mean(), daily.loc[13:].mean())
    )


def test_a_first_night_that_begins_late_still_counts_but_a_lost_morning_does_not():
    rows = fortnight(0)
    assert change_of(rows[rows.time > "2024-05-06 01:30"]).adt.days_before == 7
    assert change_of(rows[rows.time > "2024-05-06 08:00"]).adt.days_before == 6


def test_counts_of_set_hours_compare_speeds_but_give_no_daily_traffic(wayside, tmp_path):
    rows = fortnight(0, drop_kmh=5)
    rows[rows.time.dt.hour.between(7, 18)].to_csv(tmp_path / "t.csv", index=False)
    change = reported(wayside, tmp_path / "t.csv", "--change", CHANGE, "--hours", "07:00-19:00")
    speed = change["change"]["p85_kmh"]
    assert (change["change"]["adt"], speed["days_before"], speed["days_after"]) == (None, 7, 7)
    assert speed["low"] < -5 < speed["high"] < 0


def test_too_few_days_give_no_verdict():
    rows = fortnight(0, drop_kmh=10)
    assert change_of(rows[rows.time.between("2024-05-10", "2024-05-16")]).adt is None
    one_pair = change_of(rows[rows.time < "2024-05-14"]).p85_kmh
    assert one_pair.after < one_pair.before - 5
    assert (one_pair.low, one_pair.beyond_chance) == (None, False)


def test_identical_days_still_leave_room_for_chance():
    week = fortnight(0).query("time < @CHANGE")
    change = change_of(pd.concat([week, week.assign(time=week.time + pd.Timedelta(7, "D"))]))
    assert change.adt.low < -20 < 20 < change.adt.high


def test_chance_is_seldom_called_a_change_and_a_real_drop_is_found():
    assert np.mean([any(claims(change_of(fortnight(seed)))) for seed in range(40)]) <= 0.1
    assert np.mean([claims(change_of(fortnight(n, drop_kmh=3)))[0] for n in range(40, 60)]) >= 0.9


def test_a_week_a_side_does_not_take_a_spell_of_slower_days_for_a_change():
    speed = change_of(fortnight(0, a_day=5000, drop_kmh=1, spread_kmh=0)).p85_kmh
    assert speed.after - speed.before == pytest.approx(-1, abs=0.3)
    assert not speed.beyond_chance
