"""Corrected counts, audits, and the cases in which there must be no estimate."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.support import ROOT, counters, simulated_surveys
from tests.support.surveys import START, node_site, reported, write_table
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, load, with_sections
from wayside.modelfile.confusion import TAG, Confusion
from wayside.survey import SurveyOptions, survey
from wayside.survey.all_sites import survey_site

SAMPLE = load(ROOT / "tests/samples/confusion-1.wsm")
NAMES = np.array(SAMPLE.classes)
LEAKY = np.array([[85, 10, 5], [10, 85, 5], [5, 5, 90]])


def model(*groups, rest=0):
    """The sample, with these held-out confusions, all of whose answers were sure."""
    counts = np.pad([np.zeros((3, 3), int) + rest, *groups], ((0, 0), (0, 0), (0, 3)))
    section = Confusion(SAMPLE.classes, counts[1:], counts[0], 0, 50).pack()
    return Classifier(with_sections(SAMPLE.blob, {TAG: section}, required=False))


def estimated(tmp_path, counts, classifier, **columns):
    labels = np.repeat([*NAMES, "", "unsure"][: len(counts)], counts)
    table = write_table(tmp_path / "t.csv", np.arange(len(labels)) * 7.0, label=labels, **columns)
    return survey([table], model=classifier).sites[0].estimates


def holds(estimate, true):
    return estimate.low <= true <= estimate.high


def test_many_held_out_rows_give_the_matrix_inverse_and_unlike_groups_a_wider_interval(tmp_path):
    # 3,600, 200 and 200 make these labels; and a fifth as many again were only counted.
    counts = [3090, 540, 370, 800]
    alike = estimated(tmp_path, counts, model(*[LEAKY] * 12))
    assert [one.estimate for one in alike.classes.values()] == pytest.approx(
        [4320, 240, 240], abs=25
    )
    assert alike.total is None
    assert "assume a site like the model's training sites" in alike.notes[0]
    shift = np.array([[8, -8, 0], [0, 0, 0], [0, 0, 0]])
    unlike = estimated(tmp_path, counts, model(*[LEAKY + shift, LEAKY - shift] * 6))
    narrow, wide = (
        found.classes["c1"].high - found.classes["c1"].low for found in (alike, unlike)
    )
    assert wide > 1.5 * narrow


@pytest.mark.parametrize(
    ("counts", "rest", "said", "given"),
    [
        ([300, 300, 300], [[45, 45, 10], [45, 45, 10], [0, 0, 99]], "cannot tell it from", ["c2"]),
        ([300, 300, 9], [[99, 1, 0], [1, 99, 0], [0, 0, 3]], "tested on fewer than", ["c0", "c1"]),
        ([300, 300, 0, 0, 400], LEAKY * 9, "No mix of vehicles", []),
        ([5, 5, 5, 900], LEAKY, "Fewer than 20 vehicles were classified", []),
    ],
)
def test_no_estimate_is_given_that_the_data_cannot_support(tmp_path, counts, rest, said, given):
    found = estimated(tmp_path, counts, model(rest=np.array(rest)))
    assert list(found.classes) == given
    assert said in " ".join(found.notes)


def test_only_the_model_that_gave_the_labels_will_do(tmp_path):
    logged = node_site(np.arange(50) * 60, [0], models=["0badf00d"])
    old = load(ROOT / "tests/samples/model-v1.wsm")
    for site, classifier, said in (
        (logged, SAMPLE, "ran model 0badf00d"),
        (replace(logged, models=[]), SAMPLE, "no class 'car'"),
        (replace(logged, models=[]), old, "holds no held-out confusion"),
        (logged, None, "Give --audit"),
    ):
        found = survey([site], model=classifier).sites[0].estimates
        assert (found.classes, found.total) == ({}, None)
        assert said in found.notes[0]


def test_simulated_surveys_in_small(tmp_path):
    score = simulated_surveys.measure(tmp_path, (0, 1, 4, 5), vehicles=2000)["sites alike"]
    assert score.coverage > 0.75
    assert score.error_ratio < 0.5


def test_misses_are_counted_at_the_rate_of_their_own_hour():
    random = np.random.default_rng(0)
    rates = np.tile([5] * 21 + [400] * 3, 3)
    passed_s = np.sort((np.repeat(np.arange(72), rates) + random.random(rates.sum())) * 3600)
    site = survey_site(counters.heard(passed_s, 2), SurveyOptions())
    assert holds(site.estimates.total, len(passed_s))
    assert site.estimates.total.estimate == pytest.approx(len(passed_s), rel=0.05)
    assert site.estimates.total.low > site.vehicles / site.uptime  # which is 15% too few


def test_a_jam_is_filled_from_other_days_unless_it_is_most_of_the_time():
    time_s, hours = np.arange(3, 3 * 86400, 36), np.arange(72)
    for jammed in ((hours >= 30) & (hours < 36), hours >= 30):
        logged = node_site(time_s[~jammed[time_s // 3600]], hours, 3600 * jammed)
        (site,) = survey([logged]).sites
        assert site.adt == 2400
        if jammed.mean() < 0.5:
            assert site.estimates.total.estimate == pytest.approx(7200, abs=40)
        else:
            assert site.estimates.total is None


@pytest.fixture(scope="module")
def road():
    """Eight hours: a tenth are missed, a fifth of the cars are called buses, and birds sing."""
    random = np.random.default_rng(1)
    time_s = np.cumsum(4 + random.exponential(8, 2400))
    truth = pd.DataFrame(
        {"time_s": time_s, "label": random.choice(["car", "bus"], 2400, p=[0.9, 0.1])}
    )
    told = truth[random.random(2400) > 0.1].copy()
    told.loc[random.random(len(told)) < 0.2, "label"] = "bus"
    birds = pd.DataFrame({"time_s": time_s[::25] + 2, "label": "car"})
    return truth, pd.concat([told, birds]).sort_values("time_s")


def files(tmp_path, road, offset_s=0):
    truth, told = road
    hour = truth[truth.time_s.between(3600, 7200)]
    audit = write_table(
        tmp_path / "audit.csv", hour.time_s - offset_s, label=hour.label.str.title()
    )
    return write_table(tmp_path / "t.csv", told.time_s, label=told.label), audit, hour


@pytest.mark.parametrize("offset_s", [-83.4, 7241])
def test_an_audit_is_aligned_scored_and_corrected_by(wayside, tmp_path, road, offset_s):
    (truth, told), (table, audit, hour) = road, files(tmp_path, road, offset_s)
    site = reported(wayside, table, "--audit", audit)
    found = hour.merge(told, on="time_s")
    false = told.time_s.between(hour.time_s.min() - 1, hour.time_s.max() + 1).sum() - len(found)
    said = site["audit"]
    assert said["offset_s"] == pytest.approx(offset_s, abs=0.01)
    assert (said["found"], said["false"]) == (len(found) / len(hour), false / len(hour))
    assert (
        said["confusion"]["Car"]["bus"]
        == ((found.label_x == "car") & (found.label_y == "bus")).sum()
    )
    assert site["counts"]["bus"] > 2 * (truth.label == "bus").sum()
    for name, true in truth.label.value_counts().items():
        assert site["estimates"][name]["low"] <= true <= site["estimates"][name]["high"]
    assert site["estimates"]["bus"]["high"] < 0.7 * site["counts"]["bus"]
    assert (
        site["vehicles"] < site["estimated_total"]["low"] < 2400 < site["estimated_total"]["high"]
    )


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label,count\n2024-05-06 01:00,2:00,car,{car}\n2024-05-06 01:00,2:00,bus,{bus}",
        "date,start,minutes,car,bus\n6 May 2024,01:00,60,{car},{bus}",
        "time,minutes,label,count\n01:00,60,car,{car}\n01:00,60,bus,{bus}\nTotal,,,1",
        "rows without their seconds",
    ],
)
@pytest.mark.filterwarnings("ignore:.*starts a footer")
def test_an_audit_of_totals(tmp_path, road, text):
    table, audit, hour = files(tmp_path, road)
    if "," in text:
        audit.write_text(text.format(**hour.label.value_counts()))
    else:
        write_table(audit, hour.time_s // 60 * 60, label=hour.label)
    (site,) = survey([table], audits=[audit]).sites
    assert (site.audit.vehicles, site.audit.summary()["found"]) == (len(hour), None)
    assert all(
        holds(site.estimates.classes[k], n) for k, n in road[0].label.value_counts().items()
    )
    assert site.estimates.classes["bus"].high < 0.8 * site.totals[0, 0]


def test_an_audit_gives_classes_to_a_count_that_has_none_even_outside_the_range(tmp_path, road):
    truth, told = road
    start = START + pd.Timedelta("20h")
    hour, next_day = truth[truth.time_s < 3600], truth[truth.time_s >= 4 * 3600]
    table = write_table(tmp_path / "t.csv", told.time_s, start, label="")
    audit = write_table(tmp_path / "audit.csv", hour.time_s, start, label=hour.label)
    found = (
        survey([table], SurveyOptions(first_day=date(2024, 5, 7)), audits=[audit])
        .sites[0]
        .estimates
    )
    assert holds(found.total, len(next_day))
    assert holds(found.classes["bus"], (next_day.label == "bus").sum())


def test_an_audit_finds_its_own_site_and_is_refused_if_it_has_none(tmp_path, road):
    table, audit, hour = files(tmp_path, road)
    other_s = np.sort(np.random.default_rng(2).uniform(0, 30_000, 2400))
    other = write_table(tmp_path / "other.csv", other_s, label="car")
    sites = survey([other, table], audits=[audit]).sites
    assert [site.estimates.basis for site in sites] == [None, "audit"]
    with pytest.raises(WaysideError, match="match no site's vehicles"):
        survey([other], audits=[audit])
    write_table(audit, hour.time_s[:15], label=hour.label[:15])
    assert "fewer than 20" in survey([table], audits=[audit]).sites[0].estimates.notes[0]
    for text, said in (
        ("start,end,label,count\n2024-05-06 01:00,2:00,car,300", "could be of 'other' or 't'"),
        ("start,end,label,count\n2024-06-06 01:00,2:00,car,300", "no site was being counted"),
        ("start,label,count\n2024-05-06 01:00,car,-3", "line 2, column 'count'"),
        ("start,label,count\n2024-05-06 01:00,car,3\n2024-05-06 01:00,bus,", "line 3, column"),
        ("start,label,count\n2024-05-06 01:00,car,300", "does not say how long"),
        ("label,count\ncar,300", "does not say when"),
    ):
        audit.write_text(text)
        with pytest.raises(WaysideError, match=said):
            survey([other, table], audits=[audit])
