"""An audit is checked against the survey before it corrects anything. The counter is faultless."""

import pandas as pd
import pytest

from tests.support import ROOT
from tests.support.surveys import START, invented_road, saved
from wayside.errors import WaysideError
from wayside.survey import Layout, SurveyOptions, survey

ROAD = invented_road(5000, 1)
HOUR = ROAD[ROAD.time.dt.hour == 10]
REVIEW = ROOT / "tests/samples/review-1"


def tally(rows, times=1, **columns):
    counts = (rows.label.value_counts() * times).rename("count").reset_index()
    return counts.assign(start="2024-05-06 10:00", **({"end": "11:00"} | columns))


def audited(tmp_path, audit, road=ROAD, **layout):
    files = saved(tmp_path / "elm.csv", road), saved(tmp_path / "audit.csv", audit)
    return survey(files[:1], SurveyOptions(layout=Layout(**layout)), audits=files[1:]).sites[0]


NORTH, EARLY = HOUR[HOUR.direction == "north"], HOUR[HOUR.time.dt.minute < 20]
QUARTERS = pd.crosstab(HOUR.time.dt.floor("15min").rename("start"), HOUR.label)
SOUND = {
    "a row Total": (pd.concat([tally(HOUR.assign(label="Total")), tally(HOUR)]), HOUR),
    "a column Total": (QUARTERS.assign(Total=QUARTERS.sum(axis=1)).reset_index(), HOUR),
    "one direction's totals": (tally(NORTH, direction="North"), NORTH),
    "one direction's vehicles": (NORTH, NORTH),
    "another word for the end": (tally(EARLY, end="10:20").rename(columns={"end": "stop"}), EARLY),
}


@pytest.mark.parametrize("name", SOUND)
def test_like_is_compared_with_like(tmp_path, name):
    audit, seen = SOUND[name]
    site = audited(tmp_path, audit)
    assert (site.audit.vehicles, site.audit.reported.sum()) == (len(seen), len(seen))
    assert site.estimates.total.low <= len(ROAD) <= site.estimates.total.high < 1.15 * len(ROAD)
    assert set(site.estimates.classes) <= set(ROAD.label)


def test_an_audit_of_another_site_direction_or_length_is_refused(tmp_path):
    for audit, said in (
        (tally(HOUR, site="bypass"), "'bypass', but the survey is of 'elm'.*--site"),
        (tally(NORTH, direction="uphill"), "'uphill', and 'elm' has 'north', 'south'"),
        (tally(HOUR).rename(columns={"end": "x"}), "does not say how long"),
    ):
        with pytest.raises(WaysideError, match=said):
            audited(tmp_path, audit)
    assert audited(tmp_path, tally(HOUR, site="bypass"), site="bypass").estimates.total
    hourly = ROAD.groupby([ROAD.time.dt.floor("h"), "label"]).size().rename("count").reset_index()
    assert audited(tmp_path, tally(HOUR), hourly).audit.reported.sum() == len(HOUR)
    with pytest.raises(WaysideError, match="inside one of the totals"):
        audited(tmp_path, tally(EARLY, end="10:20"), hourly)


def test_totals_of_quite_another_size_are_used_only_if_they_name_the_site(tmp_path):
    doubted = audited(tmp_path, tally(HOUR, 2))
    assert (doubted.estimates.total, "another place" in doubted.doubts[0]) == (None, True)
    assert audited(tmp_path, tally(HOUR, 2, site="Elm")).estimates.total.low > 1.5 * len(ROAD)


@pytest.mark.parametrize("factor", [1, 0.85])
def test_an_audits_speeds_calibrate_the_surveys(tmp_path, factor):
    by_eye = HOUR.assign(speed_kmh=HOUR.speed_kmh + HOUR.index % 5 - 2)
    site = audited(tmp_path, by_eye, ROAD.assign(speed_kmh=ROAD.speed_kmh * factor))
    assert site.speed_kmh.p85 == pytest.approx(ROAD.speed_kmh.quantile(0.85), rel=0.005)
    assert ["read 15% low" in doubt for doubt in site.doubts] == [True] * (factor != 1)


def test_audacitys_labels_are_an_audit(tmp_path):
    time_s = (HOUR.time - START).dt.total_seconds().drop_duplicates() - 36_000 + 5
    table = saved(tmp_path / "t.csv", pd.DataFrame({"time_s": time_s[time_s.index % 9 > 0]}))
    (tmp_path / "a.txt").write_text("".join(f"{at - 1}\t{at + 1}\tcar\n" for at in time_s))
    with pytest.warns(match="no column 'label'"):
        said = survey([table], audits=[tmp_path / "a.txt"]).sites[0].audit.summary()
    assert (said["vehicles"], said["found"]) == (len(time_s), (time_s.index % 9 > 0).mean())


def test_a_review_is_an_audit_of_its_own_count_alone(tmp_path):
    count, review = (pd.read_csv(REVIEW / name) for name in ("count.csv", "audit.csv"))
    said = survey([REVIEW / "count.csv"], audits=[REVIEW / "audit.csv"]).sites[0].audit.summary()
    assert (said["minutes"], said["offset_s"]) == (2, 0)
    assert said["vehicles"] == (review.label != "background").sum()
    assert said["reports"] == (count.time_s < 120).sum()
    with pytest.raises(WaysideError, match="review of another count"):
        audited(tmp_path, review, count.assign(time_s=count.time_s + 2.7))
    with pytest.raises(WaysideError, match="no audit"):
        audited(tmp_path, review.drop(columns="format").assign(review_of="count.csv"), count)
