"""What the keys do, and the files that follow, with no browser."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT, files_in
from tests.support.reviews import FALSE_S, read_rows, write_table
from wayside.errors import WaysideError, WaysideWarning
from wayside.review.session import Review
from wayside.review.sources import Source
from wayside.review.stops import VIEW_S, stops_of
from wayside.review.vehicles import Counted, Vehicle, read_counted
from wayside.tables.counted import heard_in


@pytest.fixture
def start(road, tmp_path):
    counted = read_counted(road.table, [road.sound])
    return lambda **more: Review(counted, tmp_path / "audit.csv", tmp_path / "clips", **more)


def confirm(review, cursor, times):
    for _ in range(times):
        cursor = review.settle(cursor)
    return cursor


@given(st.lists(st.integers(0, 40_000), max_size=12))
def test_the_stops_share_out_every_second_and_vehicle_and_each_fits_the_page(hundredths):
    vehicles = [Vehicle(one / 100) for one in sorted(hundredths)]
    sources = [Source(Path("a"), 0, 150.5), Source(Path("b"), 150.5, 400)]
    stops = stops_of(Counted("", vehicles, sources, None))
    assert (stops[0].start_s, stops[-1].end_s) == (0, 400)
    assert all(one.end_s == after.start_s for one, after in pairwise(stops))
    assert [s.vehicle for s in stops if s.vehicle is not None] == list(range(len(vehicles)))
    assert all(0 <= s.time_s - s.start_s < VIEW_S / 2 > s.end_s - s.time_s >= 0 for s in stops)


def test_undoing_any_keys_after_a_restart_passes_back_through_the_same_files(start, tmp_path):
    review, random, seen = start(), np.random.default_rng(1), []
    cursor = review.resumed()

    def results():
        clips = sorted(path.name for path in tmp_path.glob("clips/[!.]*/*.wav"))
        return review.audit.exists() and review.audit.read_text(), clips

    while len(review.decisions) < 40:
        seen[len(review.decisions) :] = [results()]
        key = random.choice(["", "heavy", "background", "turn", "add", "order", "move"])
        if key == "turn":
            cursor = review.turn(cursor)
        elif key == "add":
            cursor = review.add(cursor, review.stops[cursor.stop].time_s + 1)
        elif key == "order":
            cursor = review.resumed("doubt" if cursor.order == "time" else "time")
        elif key == "move":
            cursor = review.moved(cursor, -1)
        else:
            cursor = review.settle(cursor, str(key) or None)
    assert all(results())
    review = start()
    while seen:
        cursor = review.undo(cursor)
        assert results() == seen.pop()
    assert results() == (False, [])


def test_the_most_doubtful_come_first_and_make_clips_to_train_on_but_no_audit(
    start, road, wayside, tmp_path
):
    review, true = start(), {time_s: label for time_s, _, label in road.truth}
    cursor, met = review.resumed("doubt"), []
    while review.waiting(cursor) is not None:
        met.append(review.counted.vehicles[cursor.vehicle])
        cursor = review.settle(cursor, true.get(met[-1].time_s, "background"))
    assert [one.confidence for one in met] == sorted(one.confidence for one in met)
    assert not review.audit.exists()
    assert review.resumed("time").stop == 0

    # The first false report is beside a vehicle, whose sound is no background.
    assert abs(road.truth[3][0] - FALSE_S[0]) < 3
    clips = {name: sorted(review.clips.glob(f"{name}/*")) for name in ("heavy", "background")}
    assert [len(found) for found in clips.values()] == [10, 1]
    first = round((road.truth[0][0] - 1.024) * 8000)
    assert np.array_equal(
        soundfile.read(clips["heavy"][0])[0], soundfile.read(road.sound, 16_384, first)[0]
    )
    ran = wayside("train", review.clips, "-o", tmp_path / "m.wsm")
    assert ran.status == 0, ran.err


def test_mistakes_picked_out_here_and_there_are_kept_out_of_the_audit(start):
    review = start()
    confirm(review, review.resumed(), 4)
    alone = review.audit.read_text()
    for stop in (7, 9, 12):
        review.settle(review.at("time", stop), "heavy")
    cursor = confirm(review, review.at("time", 20), 3)
    assert review.audit.read_text() == alone
    confirm(review, cursor, 7)
    assert len(heard_in(row["watched"] for row in read_rows(review.audit))) == 1
    confirm(review, review.at("time", 4), 5)
    assert len(heard_in(row["watched"] for row in read_rows(review.audit))) == 2


def test_a_watched_silence_is_in_the_audit(start):
    review = start()
    quiet = next(at for at, stop in enumerate(review.stops) if stop.vehicle is None)
    review.settle(review.at("time", quiet))
    ((row),) = read_rows(review.audit)
    assert row["label"] == "background"
    assert heard_in([row["watched"]])[0] == pytest.approx(review.stops[quiet][:2], abs=0.1)


def test_a_key_that_cannot_be_saved_changes_nothing(start, tmp_path):
    review = start()
    (tmp_path / "audit.review.json").unlink()
    (tmp_path / "audit.review.json").mkdir()
    with pytest.raises(WaysideError, match=r"audit\.review\.json"):
        review.settle(review.resumed())
    assert (review.decisions, review.audit.exists()) == ([], False)


def test_an_audit_that_cannot_be_written_loses_no_key(start):
    review = start()
    review.audit.mkdir()
    cursor = review.settle(review.resumed())
    assert "audit.csv" in review.problem
    review.audit.rmdir()
    review.settle(cursor)
    assert (review.problem, len(read_rows(review.audit))) == ("", 2)


def test_an_audit_that_was_edited_is_kept(start, tmp_path):
    review = start()
    confirm(review, review.resumed(), 3)
    review.audit.write_text(edited := review.audit.read_text().replace("light", "van"))
    with pytest.warns(WaysideWarning, match="kept as"):
        start()
    assert (tmp_path / "audit.1.csv").read_text() == edited


def test_the_classes_are_those_asked_for_and_then_the_table_s(start):
    assert start().classes == ["light", "heavy"]
    assert start(classes=["bus", "Heavy"]).classes == ["bus", "heavy", "light"]


@pytest.fixture
def folder(tmp_path):
    """Two files of one name and a minute each, an hour apart, and their count."""
    for name in ("am/a.wav", "pm/a.wav"):
        (tmp_path / name).parent.mkdir()
        soundfile.write(tmp_path / name, np.zeros(60 * 8000), 8000)
    heard = "0..60 3600..3650"
    rows = [
        (10, "2026-05-04T07:00:10.000+02:00", "am/a.wav", 10, heard),
        (3620, "2026-05-04T08:00:20.000+02:00", "pm/a.wav", 20, heard),
    ]
    write_table(tmp_path / "count.csv", "time_s,time,file,file_s,heard", rows)
    return tmp_path


def test_only_what_was_recorded_and_heard_is_watched(folder):
    review = Review(read_counted(folder / "count.csv", [folder]), folder / "a.csv", folder / "c")
    assert [source.path.parent.name for source in review.counted.sources] == ["am", "pm"]
    assert review.add(review.resumed(), 70) == review.resumed()
    confirm(review, review.resumed(), len(review.stops))
    assert [(row["time"][11:19], row["watched"]) for row in read_rows(review.audit)] == [
        ("07:00:10", "0.0..60.0"),
        ("08:00:20", "3600.0..3650.0"),
    ]


def test_a_real_count_of_a_card_is_reviewed_whole_with_the_files_that_hold_no_vehicle(
    road, wayside, tmp_path
):
    (card := tmp_path / "card").mkdir()
    for name, from_s in (("070000", 130), ("070100", 0), ("071000", 130), ("072000", 20)):
        sound = soundfile.read(road.sound, 30 * 8000, from_s * 8000)[0]
        soundfile.write(card / f"20260504_{name}.WAV", sound, 8000)
    table = tmp_path / "count.csv"
    assert wayside("count", card, "--model", "none", "-o", table).status == 0
    review = Review(read_counted(table, [card]), tmp_path / "audit.csv", tmp_path / "clips")
    confirm(review, review.resumed(), len(review.stops))
    rows = read_rows(review.audit)
    watched_s = heard_in(row["watched"] for row in rows)
    assert watched_s.tolist() == [[0, 30], [60, 90], [600, 630], [1200, 1230]]
    assert [row["time"] for row in rows if not row["label"]] == [
        row["time"] for row in read_rows(table)
    ]


def test_some_of_a_count_s_files_can_be_reviewed_alone(folder):
    with pytest.warns(WaysideWarning, match="am/a.wav"):
        counted = read_counted(folder / "count.csv", [folder / "pm/a.wav"])
    assert [stop.vehicle for stop in stops_of(counted) if stop.vehicle is not None] == [1]


@pytest.mark.parametrize(
    ("table", "arguments", "said"),
    [
        ("time,label\n12:00,car\n", ["am"], "no column 'time_s'"),
        ("time_s,label\n-1,car\n", ["am"], "line 2, column 'time_s'"),
        ("time_s,label\n99,car\n", ["am"], "ends after 60 s"),
        ("time_s,label\n9,car\n", ["am", "pm"], "of one recording"),
        ("time_s,label\n9,car\n", ["none.wav"], "none.wav"),
        ("time_s,file,file_s\n9,../pm/b.wav,9\n", ["am"], "not among the recordings"),
        ("time_s,file,file_s\n1,am/a.wav,1\n9,am/a.wav,9\n5,pm/a.wav,5\n", ["."], "joined"),
        ("time_s,label\n9,car\n", ["am", "-o", "t.csv"], "a name of its own"),
        ("time_s,label\n9,car\n", ["am", "-o", "am/a.wav"], "a name of its own"),
        ("time_s,label\n9,car\n", ["am", "-o", "count.csv"], "Give -o another name"),
        ("time_s,label\n9,car\n", ["am", "--classes", "a/b"], "cannot be a folder's name"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_lost(
    folder, wayside, monkeypatch, table, arguments, said
):
    monkeypatch.chdir(folder)
    (folder / "t.csv").write_text(table)
    before = files_in(folder)
    ran = wayside("review", "t.csv", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert said in ran.err
    assert before.items() <= files_in(folder).items()


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"version": 2}, "later Wayside"),
        ({"count": "c0"}, "another count"),
        ({"decisions": [{"order": "time"}]}, "decisions.0.at_s"),
    ],
)
def test_a_review_that_cannot_be_resumed_is_left_alone(start, tmp_path, changed, said):
    start()
    path = tmp_path / "audit.review.json"
    path.write_text(text := json.dumps(json.loads(path.read_text()) | changed))
    with pytest.raises(WaysideError, match=said):
        start()
    assert path.read_text() == text


def test_the_first_format_resumes_and_gives_its_audit(road, wayside, tmp_path):
    sample = ROOT / "tests/samples/review-1"
    shutil.copy(sample / "audit.review.json", tmp_path)
    counted = read_counted(sample / "count.csv", [road.sound])
    review = Review(counted, tmp_path / "audit.csv", tmp_path / "clips")
    assert review.audit.read_text() == (sample / "audit.csv").read_text()
    assert len(list(review.clips.glob("heavy/*.wav"))) == 1
    ran = wayside("report", sample / "count.csv", "--audit", sample / "audit.csv", "--json")
    audit = json.loads(ran.out)["sites"][0]["audit"]
    assert (audit["vehicles"], audit["reports"]) == (15, 14)
    assert (audit["found"], audit["false"]) == pytest.approx((13 / 15, 1 / 15))
