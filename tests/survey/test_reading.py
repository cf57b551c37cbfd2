"""Tables of vehicles as people and spreadsheets save them."""

from datetime import datetime

import openpyxl
import pytest

from tests.support.surveys import reported
from wayside.errors import WaysideError, WaysideWarning
from wayside.survey import SurveyOptions, survey


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return survey([tmp_path / "t.csv"], SurveyOptions(**options)).sites


def moments(site):
    return [
        datetime.fromtimestamp(at, site.zone).isoformat() for at in site.traffic.vehicles["time_s"]
    ]


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024-05-17T20:30:15",
            "2024-05-17 18:30:15Z",
            "2024-05-17 14:30:15-04:00",
            "1715970615",
        ),
        *(
            "17/05/2024 20:30:15",
            "5/17/24 8:30:15 PM",
            "17.05.2024 20.30.15",
            "2024/5/17 20:30:15",
        ),
        *("17-May-24 20:30:15", '"Friday, May 17, 2024 8:30:15 p.m."', "17 May 2024 18:30:15 UTC"),
    ],
)
def test_a_time_however_it_is_written(tmp_path, cell):
    (site,) = read(tmp_path, f"time,label,speed_kmh\n{cell},car,5\n", timezone="Europe/Oslo")
    assert moments(site) == ["2024-05-17T20:30:15+02:00"]


def test_a_spreadsheets_table(tmp_path):
    (site,) = read(
        tmp_path,
        "\ufeffMill Lane;;;;\n\nDate;Time;Class;Direction;Speed (mph)\n13/05/2024;12:00:01 AM;"
        "Car;N;30,5\n;;;;\n12/05/2024;12:00:07 PM; car ;n;\n12/05/2024;23:59:00;unsure;;10\n",
    )
    assert moments(site) == [
        f"2024-05-{at}+00:00" for at in ("12T12:00:07", "12T23:59:00", "13T00:00:01")
    ]
    assert (site.outcomes[0], site.totals.tolist()) == ("Car", [[2, 0, 0, 0], [0, 1, 0, 0]])
    assert site.speed_kmh.mean == pytest.approx(20.25 * 1.609344)


def test_a_workbook_with_real_dates(tmp_path):
    book, moment = openpyxl.Workbook(), datetime(2024, 3, 4, 8, 30, 15)
    for row in (("date", "time", "label", "speed_kmh"), (moment.date(), moment.time(), "car", 5)):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    assert moments(survey([tmp_path / "t.xlsx"]).sites[0]) == ["2024-03-04T08:30:15+00:00"]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (
            "03/04/2024 08:00:01,car,5",
            "line 3, column 'time'.*day or the month first.*--dates dmy",
        ),
        (
            "13/04/2024 08:00:01,car,5\n04/13/2024 08:00:01,car,5",
            "line 4.*not in the others' order",
        ),
        ("2024-04-13 25:00:01,car,5", "line 3.*not a time of day"),
        ("2024-02-30 08:00:01,car,5", "line 3.*not a date"),
        ("2024-04-13,car,5", "line 3.*no time of day"),
        ("08:00:01,car,5", "line 3.*no date"),
        (",car,5", "line 3.*no time"),
        ("2024-03-31 02:30:00,car,5", "line 3.*skipped this time.*--utc-offset"),
        ("2024-04-13 08:00:01,car,-5", "line 3, column 'speed_kmh': -5 is no speed"),
    ],
)
def test_what_would_be_a_guess_is_refused_with_its_line(tmp_path, rows, said):
    with pytest.raises(WaysideError, match=said):
        read(
            tmp_path,
            f"time,label,speed_kmh\n2024-01-01 08:00:00,car,5\n{rows}\n",
            timezone="Europe/Oslo",
        )


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("when,label,n\nnoon,car,1\n", "no column 'time', only when.*--column time="),
        ("time,label\n45395.33,car\n45395.34,car\n", "a bare number is no date"),
        (
            "a,b,label\n2024-04-13 08:00:01,2024-04-13 08:00:02,car\n",
            "could be in 'a' or 'b'",
        ),
    ],
)
def test_another_kind_of_table_is_refused(tmp_path, text, said):
    with pytest.raises(WaysideError, match=said):
        read(tmp_path, text)


def test_the_order_of_dates_can_be_given_and_a_speed_needs_its_unit(tmp_path):
    text = "time,label,speed\n03/04/2024 08:00:01,car,30\n"
    with pytest.warns(WaysideWarning, match="Give --speed-unit"):
        sites = [read(tmp_path, text, date_order=order)[0] for order in ("dmy", "mdy")]
    assert [moments(site)[0][:10] for site in sites] == ["2024-04-03", "2024-03-04"]
    assert sites[0].speed_kmh.mean is None


def test_the_repeated_hour_is_told_by_the_rows_order_or_else_is_uncertain(tmp_path):
    rows = [f"2024-10-27 {at}:07,car,5\n" for at in ("01:50", "02:40", "02:10", "03:05")]
    for order, uncertain in ((rows, 0), (rows[::-1], 0), (sorted(rows), 2)):
        (site,) = read(tmp_path, "time,label,n\n" + "".join(order), timezone="Europe/Oslo")
        assert site.traffic.vehicles["uncertain"].sum() == uncertain
        assert site.hours.vehicles[2:4].tolist() == ([2, 0] if uncertain else [1, 1])
    assert "hour that came twice" in site.traffic.notes[0]


def test_sites_are_kept_apart_and_a_row_in_two_files_counts_once(tmp_path):
    rows = [
        f"2024-05-17 08:00:0{s},{site}"
        for s, site in enumerate(["van,A", "car,B", "car,A", "bus,a"])
    ]
    for name, part in (("one", rows[:3]), ("two", rows[2:]), ("C", ["2024-05-17 08:00:00,car,"])):
        (tmp_path / f"{name}.csv").write_text("\n".join(["time,label,site", *part]))
    sites = survey(tmp_path / f"{name}.csv" for name in ("one", "two", "one", "C")).sites
    assert [(site.name, site.vehicles) for site in sites] == [("A", 3), ("B", 1), ("C", 1)]
    assert sites[0].totals[0].tolist() == [1, 1, 1, 0, 0, 0]


def test_the_output_of_count_with_no_start_has_totals_and_no_days(wayside, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text(
        "time_s,direction,speed_kmh,label,confidence\n5,right,40,car,90\n7,right,50,,45\n9,left,,,\n"
    )
    site = reported(wayside, table, "-o", tmp_path / "t.xlsx")
    assert site["counts"] == {"car": 1, "unsure": 1, "counted": 1, "background": 0}
    assert (site["days"], site["peak_hour"], site["speed_kmh"]["mean"]) == ([], None, 45)
    assert site["convoys"]["vehicles"] == 2
