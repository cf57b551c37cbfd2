"""Tables of totals, of events, and in other counters' layouts."""

import numpy as np
import pandas as pd
import pytest

from tests.support.surveys import by_day, daily, invented_road, reported, saved
from wayside.errors import WaysideError
from wayside.survey import Layout, SurveyOptions, survey
from wayside.tables import load_dataset

pytestmark = pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
ROAD = invented_road(1500, 3)
CLASSES, WAYS = (ROAD[name].value_counts().to_dict() for name in ("label", "direction"))


def wide(*by, step="h"):
    table = pd.crosstab(ROAD.time.dt.floor(step), [ROAD[name] for name in by])
    table.columns = [" ".join(name) if len(by) > 1 else name for name in table.columns]
    every = pd.date_range("2024-05-06", "2024-05-09", freq=step, inclusive="left", name="time")
    return table.reindex(every, fill_value=0)


def read(tmp_path, rows, *columns, zone=None, **layout):
    options = SurveyOptions(zone, layout=Layout(columns, **layout))
    return survey([saved(tmp_path / "t.csv", rows)], options).sites[0]


def found(site):
    said = site.summary()
    return {name: said["counts"][name] for name in site.traffic.classes}, said["directions"]


def long_with_sums():
    rows = wide("label").assign(Total=wide("label").sum(axis=1)).stack()
    return rows.rename_axis(["time", "class"]).rename("Volume").reset_index()


def ranges():
    rows = wide("direction", step="15min").reset_index()
    start, end = rows.time, rows.time + pd.Timedelta("15min")
    return rows.assign(time=start.dt.strftime("%H:%M-") + end.dt.strftime("%H:%M")).assign(
        Dato=start.dt.strftime("%d.%m.%Y")
    )


TOTAL = wide("label").sum(axis=1)
LAYOUTS = {
    "classes": (wide("label"), CLASSES, {}),
    "a total beside them": (wide("label").assign(Total=TOTAL), CLASSES, {}),
    "a total under the site's name": (
        wide("direction").add_prefix("Elm Road ").assign(**{"Elm Road": TOTAL}),
        {},
        WAYS,
    ),
    "both at once": (wide("label", "direction"), CLASSES, WAYS),
    "the same vehicles twice over": (wide("direction").join(wide("label")), CLASSES, {}),
    "subtotals": (wide("label").join(wide("label", "direction")), CLASSES, WAYS),
    "columns that are no counts": (
        wide("label").assign(No=range(72), mean_speed=np.arange(72) % 9 + 40, temp=TOTAL % 7),
        CLASSES,
        {},
    ),
    "an unclassified rest": (
        wide("label")[["car"]].assign(total=TOTAL),
        {"car": CLASSES["car"]},
        {},
    ),
    "bands of speed": (wide("direction").set_axis(["0-30 mph", "30+ mph"], axis=1), {}, {}),
    "ten minutes": (wide("direction", step="10min"), {}, WAYS),
    "days": (wide("label", step="D"), CLASSES, {}),
    "stamped at the end": (wide("label").shift(freq="h").rename_axis("Hour ending"), CLASSES, {}),
    "a row for each class": (long_with_sums().set_index("time"), CLASSES, {}),
    "a count by another name": (
        long_with_sums().rename(columns={"Volume": "antall"}).set_index("time"),
        CLASSES,
        {},
    ),
    "wordy names": (wide("label").add_prefix("No. of "), CLASSES, {}),
    "ranges": (ranges().set_index("time"), {}, WAYS),
    "a date and an hour": (
        wide("label").assign(hour=TOTAL.index.hour).set_axis(TOTAL.index.date).rename_axis("day"),
        CLASSES,
        {},
    ),
    "pasted twice": (pd.concat([wide("label")[:50], wide("label")[30:]]), CLASSES, {}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_totals_are_read_as_totals(tmp_path, name):
    rows, classes, ways = LAYOUTS[name]
    site = read(tmp_path, rows.reset_index())
    assert (by_day(site), found(site)) == (daily(ROAD), (classes, ways))
    assert site.adt == pytest.approx(len(ROAD) / 3)
    assert (site.convoys, site.doubts) == (None, ())
    assert site.quarters.resolved.all() == (name == "ranges")
    assert (site.peak_hour is None) == (name == "days")


def test_blanks_and_missing_rows_are_not_zeros(tmp_path):
    rows = wide("direction").astype(float)
    rows.iloc[30:33, 0] = np.nan
    site = read(tmp_path, rows.drop(rows.index[50]).reset_index())
    assert [day.whole for day in site.days] == [True, False, False]
    assert np.flatnonzero(site.hours.blind[:, 0]).tolist() == [30, 31, 32]
    assert [f"{start:%a %H}" for start, _ in site.gaps] == ["Wed 02"]


def test_counts_are_scaled_by_their_uptime_only_once(tmp_path):
    rows = wide("label")
    scaled = read(tmp_path, (rows / 0.7).round(2).assign(uptime=0.7).reset_index())
    raw = read(tmp_path, rows.assign(uptime=70).reset_index())
    assert (raw.vehicles, scaled.vehicles) == (len(ROAD), pytest.approx(len(ROAD) / 0.7, abs=3))
    assert scaled.adt == pytest.approx(raw.adt, rel=0.003)
    assert raw.adt_interval.low < len(ROAD) / 3 / 0.7 < raw.adt_interval.high


def test_hourly_totals_across_the_hour_that_comes_twice(tmp_path):
    time = pd.date_range("2024-10-26", "2024-10-29", freq="h", tz="Europe/Oslo", inclusive="left")
    rows = pd.DataFrame({"time": time.tz_localize(None), "count": 10})
    site = read(tmp_path, rows, zone="Europe/Oslo")
    assert [(day.vehicles, day.whole) for day in site.days] == [(n, True) for n in (240, 250, 240)]


def test_the_reports_own_table_can_be_read_again(wayside, tmp_path):
    first = reported(wayside, saved(tmp_path / "t.csv", ROAD), "-o", tmp_path / "q.csv")
    again = reported(wayside, tmp_path / "q.csv")
    assert [again[key] for key in ("counts", "directions")] == [first["counts"], WAYS]


def test_what_cannot_be_told_is_refused_and_its_advice_works(tmp_path):
    rows = wide("direction").stack().rename_axis(["time", "loop"]).rename("count").reset_index()
    with pytest.raises(WaysideError, match=r'two totals for one time.*--column "lane=loop"'):
        read(tmp_path, rows)
    assert read(tmp_path, rows, "lane=loop").vehicles == len(ROAD)
    assert read(tmp_path, rows, where=("loop!=North",)).vehicles == WAYS["south"]
    with pytest.raises(WaysideError, match="running total"):
        read(tmp_path, TOTAL.cumsum().rename("count").reset_index())
    with pytest.raises(WaysideError, match=r'every 60 minutes.*"count=mean"'):
        read(tmp_path, TOTAL.rename("mean").reset_index())
    people = ROAD.assign(count=np.arange(len(ROAD)) % 3 + 1)
    with pytest.raises(WaysideError, match=r"not evenly spaced.*--column count="):
        read(tmp_path, people)
    assert read(tmp_path, people, "count=").vehicles == len(ROAD)


@pytest.mark.parametrize("step", ["min", "15min"])
def test_vehicles_with_rounded_times_are_not_totals(tmp_path, step):
    rows = pd.DataFrame({"time": ROAD.time.dt.floor(step), "echo": ROAD.speed_kmh.round()})
    assert read(tmp_path, rows).vehicles == len(ROAD)


def test_a_trackers_events_are_one_row_for_each_road_user(tmp_path):
    users = ROAD.rename(columns={"label": "objectName"}).assign(track_id=ROAD.index % 500)
    entered = users.assign(direction="", time=users.time - pd.Timedelta("1500ms"))
    events = pd.concat([users, entered]).sample(frac=1, random_state=0)
    assert found(read(tmp_path, events)) == (CLASSES, WAYS)
    assert read(tmp_path, events, "id=").vehicles == 2 * len(ROAD)
    for no_user in (7, ROAD.index % 4, ROAD.groupby("direction").cumcount()):
        assert read(tmp_path, ROAD.assign(id=no_user)).vehicles == len(ROAD)


def test_columns_are_found_by_their_cells_where_there_is_no_header(tmp_path):
    rows = ROAD.assign(unit="mph", picture="a.jpg")[["time", "speed_kmh", "unit", "direction"]]
    (site,) = survey([saved(tmp_path / "t.csv", rows, header=False)]).sites
    assert found(site) == ({}, WAYS)
    assert site.speed_kmh.mean == pytest.approx(ROAD.speed_kmh.mean() * 1.609344)


def test_a_printed_report_with_its_unit_in_the_title(tmp_path):
    lines = [
        f"{at:>7} {v.time} {v.direction[0]:>3} {v.speed_kmh:6.1f} {v.label:5} {'o ' * (at % 3)}o"
        for at, v in enumerate(ROAD[:300].itertuples())
    ]
    header = "Veh num Day        Clock    Dir  Speed Class Axles"
    text = ["Elm Road, week 19", "Units: feet, mph", "", header, *lines, "", "300 of 300 shown"]
    (tmp_path / "t.txt").write_text("\n".join(text))
    (site,) = survey([tmp_path / "t.txt"]).sites
    assert found(site)[0] == ROAD[:300].label.value_counts().to_dict()
    assert site.speed_kmh.mean == pytest.approx(ROAD[:300].speed_kmh.mean() * 1.609344)


def test_options_name_columns_units_and_rows(wayside, tmp_path):
    rows = ROAD.assign(left=ROAD.time + pd.Timedelta("1s"), ok=ROAD.index % 2)
    rows.loc[rows.index % 5 == 0, "speed_kmh"] = 0
    table = saved(tmp_path / "t.csv", rows.set_axis(list("abcdef"), axis=1))
    roles = [f"--column={pair}" for pair in ("time=a", "direction=3", "speed=d")]
    site = reported(wayside, table, *roles, "--speed-unit=m/s", "--where", "f=1")
    kept = rows[rows.ok == 1]
    usable = kept.speed_kmh[kept.speed_kmh.between(1, 250 / 3.6)]
    assert site["directions"] == kept.direction.value_counts().to_dict()
    assert site["speed_kmh"]["mean"] == pytest.approx(usable.mean() * 3.6)
    for option, said in (
        ("--column=tme=a", "Did you mean 'time'"),
        ("--column=time=z", "no column 'z'"),
        ("--where=b=lorry", "leaves no row"),
        ("--hours=7-25", "07:00-19:00"),
        ("--speed-unit=knots", "kmh, mph or m/s"),
    ):
        ran = wayside("report", table, roles[0], option)
        assert (ran.status, said in ran.err) == (2, True)


def test_printed_tuples_lose_their_brackets(tmp_path):
    rows = [(round(n * 0.37 % 5, 2), round(n * 0.61 % 3, 2), "ab"[n % 2] * 3) for n in range(30)]
    (tmp_path / "t.txt").write_text("\n".join(map(str, rows)))
    data = load_dataset(tmp_path / "t.txt")
    assert (data.classes, len(data.attributes)) == (("aaa", "bbb"), 2)
