"""The page, the workbook and the tidy CSV."""

import json
import re
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.support import ROOT
from tests.support.surveys import node_site, write_table
from wayside.logs.exports import read_exports
from wayside.reports import mission_charts
from wayside.reports.log_page import log_page
from wayside.reports.logs import by_hour, node_logs
from wayside.reports.mission import confusion_table
from wayside.reports.survey.tidy import tidy_csv
from wayside.survey import survey

ODD = ["=1+1", "<script>", "007"]
EXPORT = ROOT / "tests/samples/export-v1.csv"


@pytest.fixture
def table(tmp_path):
    """A vehicle every 100 s from 06:00 on Monday to 06:00 on Wednesday, at 30 mph."""
    time_s = np.arange(6 * 3600 + 1, 54 * 3600, 100)
    columns = {
        "label": np.resize(ODD, len(time_s)),
        "direction": np.resize(["in", "@out"], len(time_s)),
    }
    return write_table(tmp_path / "t.csv", time_s, speed_mph=30, site="+gate", **columns)


def test_the_workbook_has_real_dates_and_numbers_and_no_formula(wayside, table, tmp_path):
    assert wayside("report", table, "-o", tmp_path / "s.XLSX", "--units", "mph").status == 0
    book = openpyxl.load_workbook(tmp_path / "s.XLSX")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)

    def rows(title):
        header, *body = book[title].values
        return [dict(zip(header, row, strict=True)) for row in body]

    (summary,) = rows("Summary")
    assert (summary["Site"], summary["Vehicles"], summary["Average daily traffic"]) == (
        "+gate",
        1728,
        864,
    )
    assert summary["85th percentile mph"] == pytest.approx(30)
    assert sorted(row["Class"] for row in rows("Classes")) == sorted(ODD)
    before, first = rows("15 minutes")[23:25]
    assert (before["Vehicles"], before["=1+1"], before["Uptime"]) == (None, None, 0)
    assert (first["Start"], first["Vehicles"], first["=1+1, in"]) == (
        datetime(2024, 5, 6, 6),
        9,
        2,
    )
    for title in ("Days", "Hours", "15 minutes", "Directions"):
        assert sum(row["Vehicles"] or 0 for row in rows(title)) == 1728
    assert [row["Mean vehicles"] for row in rows("Weekdays")[:3]] == [None, 864, None]


def test_the_tidy_csv_has_each_vehicle_once_and_no_zero_for_a_gap(wayside, table, tmp_path):
    for _ in range(2):  # an earlier report may be replaced
        assert wayside("report", table, "-o", tmp_path / "s.csv", "--utc-offset", 2).status == 0
    rows = pd.read_csv(tmp_path / "s.csv", dtype={"label": str})
    assert rows.groupby("label").vehicles.sum().to_dict() == {
        "'=1+1": 576,
        "<script>": 576,
        "007": 576,
    }
    assert (rows.vehicles.isna() == (rows.uptime == 0)).all()
    assert rows.dropna().start.iloc[0] == "2024-05-06T06:00:00+02:00"

    logged = node_site([3700], [0, 1, np.nan], rest={(0, 0, 3): 16, (2, 0, 5): 7})
    counted = [
        line
        for line in tidy_csv(survey([logged])).splitlines()
        if re.search(r"[a-z],[1-9]", line[5:])
    ]
    assert counted == [
        "gate,2024-05-06T00:00:00+00:00,60,,car,16,1.0,0",
        "gate,2024-05-06T01:00:00+00:00,15,,car,1,1.0,0",
        "gate,,,,van,7,,1",
    ]


def test_the_page_opens_with_figures_and_ends_with_health(wayside, table, tmp_path):
    assert wayside("report", table, EXPORT, "-o", tmp_path / "s.html").status == 0
    html = (tmp_path / "s.html").read_text(encoding="utf-8")
    headings = re.findall("<h2.*?>(.*)</h2>", html)
    assert headings[1:] == ["+gate", "Method and limits", "The nodes&#39; health"]
    own = html[html.index(">+gate</h2>") :]
    parts = (
        "<b>1,728</b>",
        "<b>864</b>",
        "<b>48.3 km/h</b>",
        "the week, hour by hour",
        "<summary>Every hour",
    )
    assert sorted(parts, key=own.index) == list(parts)
    assert "&lt;script&gt;" in html
    assert not re.search(r'<script|(src|srcset|href)="(?!data:)', html)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("-o", "s.pdf"), ".html, .xlsx or .csv"),
        (("-o", "t.csv"), "is an input too"),
        (("-o", "other.csv"), "did not write it"),
        (("--timezone", "oslo"), "Did you mean 'Europe/Oslo'?"),
        (("--timezone", "UTC", "--utc-offset", 1), "not both"),
        (("--from", "2025-01-01"), "Nothing was counted on those dates"),
        (("--units", "knots"), "kmh or mph"),
    ],
)
def test_a_slip_is_refused_and_destroys_nothing(wayside, table, monkeypatch, arguments, said):
    monkeypatch.chdir(table.parent)
    table.with_name("other.csv").write_bytes(table.read_bytes())
    before = {path: path.read_bytes() for path in table.parent.iterdir()}
    ran = wayside("report", table, *arguments)
    assert (ran.status, said in ran.err) == (2, True), ran.err
    assert {path: path.read_bytes() for path in table.parent.iterdir()} == before


def test_the_released_keys_and_functions_give_the_exports_own_totals(wayside):
    records = read_exports([EXPORT])
    said = json.loads(wayside("report", EXPORT, "--json", "--utc-offset", 2).out)
    keys = {"hour", "counts", "unsure", "counted", "background", "length_s", "deaf_s", "uncertain"}
    assert (said["version"], said["utc_offset"], set(said["hours"][0])) == (1, 2, keys)
    total = sum(sum(record["counts"].values()) for record in records if record["kind"] == "hour")
    for hours in (said["hours"], by_hour(node_logs(records), 2)):
        assert sum(sum(hour["counts"].values()) for hour in hours) == total > 0
    assert "vehicles counted" in log_page(node_logs(records)).html()


def test_the_mission_page_has_background_once_and_its_legend_clear_of_the_points():
    counts = [[0, 0, 0, 0, 0, 0], [0, 7, 0, 2, 0, 1]]
    header, rows = confusion_table(("background", "car"), counts)
    assert (header, rows) == (["", "car", "(background)", "(missed)"], [["car", "7", "2", "1"]])
    trial = SimpleNamespace(title="full", vehicle_j=0.1, accuracy=0.9, stops_early=False)
    drawn = mission_charts.efforts([trial], SimpleNamespace(classified=0))
    drawn.draw_without_rendering()
    (axes,) = drawn.axes
    assert not axes.get_legend().get_window_extent().overlaps(axes.get_window_extent())
