"""Time is called watched only with a reason, and a repeat is a stretch that two inputs share."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support.surveys import START, by_day, daily, invented_road, saved
from wayside.errors import WaysideError
from wayside.survey import Layout, SurveyOptions, survey

ROAD = invented_road(2000, 9)
HOURS = (ROAD.time - START) / pd.Timedelta("1h")
ONE_SITE = SurveyOptions(layout=Layout(site="Elm Road"))


def read(tmp_path, *parts, options=ONE_SITE):
    files = [saved(tmp_path / f"{at}.csv", part) for at, part in enumerate(parts)]
    (site,) = survey(files, options).sites
    return site


def whole(site):
    return "".join("01"[day.whole] for day in site.days)


def as_totals(rows, step="15min"):
    keys = [rows.time.dt.floor(step), "label", "direction"]
    return rows.groupby(keys).size().rename("count").reset_index()


@pytest.mark.parametrize("a_day", [40, 150, 600, 2000])
def test_a_sound_counter_is_not_doubted(tmp_path, a_day):
    for seed in range(2):
        site = read(tmp_path, invented_road(a_day, 14, seed))
        assert (whole(site)[1:-1], site.doubts) == ("1" * 12, ())


@pytest.mark.parametrize("form", [pd.DataFrame, as_totals])
@pytest.mark.parametrize(
    ("lost", "days", "said"),
    [
        (
            (HOURS > 60) & (ROAD.index % 20 > 0),
            "1000000",
            "of the usual from 12:00 on Wed",
        ),
        (HOURS.between(80, 110) & (ROAD.index % 8 > 0), "1100111", "unknown then"),
        ((HOURS > 106) & (ROAD.index % 7 > 0), "1110000", "unknown then"),
        ((HOURS > 96) & (ROAD.direction == "south"), "1110000", "direction 'south' fell to 0%"),
        ((HOURS > 12) & (ROAD.direction == "south"), "0000000", "direction 'south' fell to 0%"),
        ((HOURS < 72) & (ROAD.direction == "south"), "0011111", "direction 'south' fell to 0%"),
        ((HOURS > 168) & (ROAD.index % 5 > 1), "1111111", "averages include that time"),
        (~(HOURS % 24).between(6, 22.01), "0000000", "Give --hours"),
        (HOURS.between(57, 60), "1011111", ""),
    ],
)
def test_a_counter_that_fades_or_stops(tmp_path, form, lost, days, said):
    site = read(tmp_path, form(ROAD[~lost]))
    assert (whole(site)[1:-1], by_day(site)) == (days, daily(ROAD[~lost]))
    assert [said in doubt for doubt in site.doubts] == [True] * bool(said)
    assert (
        whole(read(tmp_path, ROAD[~lost], options=SurveyOptions(continuous=True)))[1:-1] == "1" * 7
    )


def test_vehicles_that_lose_their_direction_are_still_counted(tmp_path):
    site = read(tmp_path, ROAD.assign(direction=ROAD.direction.where(HOURS < 100, "")))
    assert (whole(site)[1:-1], site.doubts) == ("1" * 7, ())


def test_a_table_of_nothing_but_zeros(tmp_path):
    site = read(
        tmp_path, pd.DataFrame({"time": START + pd.to_timedelta(range(5), "h"), "count": 0})
    )
    assert (site.vehicles, site.adt) == (0, None)


def test_a_road_that_was_closed_on_a_given_date_has_not_faded(tmp_path):
    rows = ROAD[(HOURS < 72) | (ROAD.index % 8 == 0)]
    site = read(tmp_path, rows, options=SurveyOptions(change=date(2024, 5, 9)))
    assert (whole(site)[1:-1], site.doubts) == ("1" * 7, ())


def test_the_hours_of_a_quiet_lane_are_noticed_and_can_be_stated(tmp_path):
    lane = invented_road(90, 5)
    rows = lane[lane.time.dt.hour.between(7, 18)]
    assert (read(tmp_path, rows).adt, len(read(tmp_path, rows).gaps)) == (None, 4)
    site = read(tmp_path, lane, options=SurveyOptions(layout=Layout(hours=("7-19",))))
    assert (by_day(site), site.adt, site.doubts) == (daily(rows), None, ())
    assert f"it counted {len(rows) / 5:.0f} a day" in site.traffic.notes[-1]


def test_zeros_to_the_end_of_a_table_are_a_gap(tmp_path):
    counts = ROAD.set_index("time").resample("h").size().rename("count")
    counts.iloc[84:] = 0
    site = read(tmp_path, counts.reset_index())
    assert site.adt == pytest.approx(counts.iloc[:72].sum() / 3)
    assert [(f"{a:%d %H}", f"{b:%d %H}") for a, b in site.gaps] == [("09 12", "15 00")]


def test_a_lone_row_vouches_for_nothing(tmp_path):
    lane = invented_road(80, 3)
    lane = lane[lane.time < "2024-05-08 15:00"]

    def with_row(time):
        rows = pd.concat([lane, lane[-1:].assign(time=pd.Timestamp(time))])
        return read(tmp_path, rows, options=SurveyOptions(continuous=time > "2030"))

    assert whole(with_row("2024-05-08 23:59"))[1:] == "10"
    assert "alone on its date" in with_row("2024-05-09 00:00").traffic.notes[0]
    slip = with_row("2042-05-08 15:00")
    assert (len(slip.days), f"line {len(lane) + 2}" in slip.doubts[0]) == (3, True)


def test_no_intervals_are_made_for_the_years_between_two_counts(tmp_path):
    rows = pd.concat([ROAD[:900], ROAD[:900].assign(time=ROAD.time + pd.Timedelta("7000D"))])
    assert len(read(tmp_path, rows, options=SurveyOptions(continuous=True)).days) == 2


@pytest.mark.parametrize("seed", range(8))
def test_cutting_shuffling_or_totalling_never_changes_a_days_count(tmp_path, seed):
    random = np.random.default_rng(seed)
    rows = invented_road(random.choice([60, 700, 3000]), 3, seed)
    rows = rows.drop(columns=["speed_kmh"] * (seed % 2))
    cuts = np.sort(random.integers(1, len(rows), 3))
    overlaps = np.minimum(cuts, random.choice([1, 5, 40, 2000], 3))

    def cut(table):
        ends = np.append(cuts, len(rows)) * len(table) // len(rows)
        starts = np.append(0, ends[:-1] - overlaps).clip(0)
        parts = [
            table[a:b].sample(frac=1, random_state=seed) for a, b in zip(starts, ends, strict=True)
        ]
        return [parts[at] for at in random.permutation(4)]

    totals = as_totals(rows, random.choice(["5min", "15min", "h"]))
    for parts in ([rows.sample(frac=1, random_state=seed)], cut(rows), [totals], cut(totals)):
        assert by_day(read(tmp_path, *parts)) == daily(rows)


@pytest.mark.parametrize("columns", [["time", "label"], list(ROAD)])
def test_two_exports_that_overlap(tmp_path, columns):
    first, second = ROAD[HOURS < 42][columns], ROAD[HOURS.between(30.2, 72)][columns]
    expected = daily(ROAD[HOURS <= 72])
    for how in (second.time.dt.floor, second.time.dt.round):
        assert read(tmp_path, first, second.assign(time=how("min"))).vehicles == sum(
            expected.values()
        )
    pasted = read(tmp_path, pd.concat([first, second]))
    assert by_day(pasted) == expected
    assert f"{HOURS.between(30.2, 42, 'left').sum():,} rows repeat" in pasted.traffic.notes[0]
    with pytest.raises(WaysideError, match=r"overlaps another table.* from 06:.. on Tue"):
        read(tmp_path, ROAD[HOURS < 42], as_totals(ROAD[HOURS > 30]))


@pytest.mark.parametrize("step", ["s", "min"])
def test_lanes_that_share_a_second_are_no_repeats(tmp_path, step):
    rows = invented_road(15_000, 1).drop(columns="speed_kmh")
    rows["time"] = rows.time.dt.floor(step)
    lanes = [lane for _, lane in rows.rename(columns={"direction": "lane"}).groupby("lane")]
    named, bare = (
        read(tmp_path, *lanes),
        read(tmp_path, *(one[["time", "label"]] for one in lanes)),
    )
    assert (named.vehicles, named.doubts) == (len(rows), ())
    assert (bare.vehicles, "as two lanes would be" in bare.doubts[0]) == (len(rows), True)
    assert read(tmp_path, rows[["time", "label"]]).vehicles == len(rows)
