"""A recorder's files as one survey, and the table that says what was heard."""

import json
import os
import signal
import struct
import subprocess
import sys
from datetime import datetime
from itertools import pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.counting import LANES, MOTIONS, cars, column, hiss, rows
from tests.support.recorders import chunk, save_wav, save_with_av
from wayside.audio.card import sources
from wayside.counting import count, counter, stream
from wayside.tables.counted import heard_cells, heard_in

TIMES_S = np.array([motion[0] for motion in MOTIONS])
SECOND = hiss((8000, 1), 0.1)


def bext(stamp, samples=0):
    return chunk(b"bext", struct.pack("<320x18sQ256x", stamp, samples))


def audiomoth(comment):
    text = f"Recorded at {comment} by AudioMoth 0123456789ABCDEF at medium gain.".encode()
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.ljust(384, b"\0")))


def heard(table):
    return heard_in(column(table, "heard")).tolist()


@pytest.mark.parametrize(
    ("name", "chunks", "start", "source"),
    [
        ("a.wav", bext(b"2026-05-0407:30:00"), "2026-05-04T07:30:00", "BWF"),
        ("a.wav", bext(b"2026:05:0407.30.00", 216_004_000), "2026-05-04T07:30:00.5", "BWF"),
        ("a.wav", bext(b"2026-05-0407:30:00", 99), "2026-05-04T07:30:00", "BWF"),
        ("a.wav", audiomoth("07:30:00 04/05/2026 (UTC-3:30)"), "2026-05-04T07:30-03:30", "Moth"),
        (
            "20200101_000000.WAV",
            audiomoth("07:30:00 04/05/2026 (UTC)"),
            "2026-05-04T07:30Z",
            "Moth",
        ),
        (
            "a.wav",
            chunk(b"guan", b"Timestamp: 2026-05-04T07:30:00+02:00\n"),
            "2026-05-04T07:30+02",
            "GUANO",
        ),
        ("S4A01_20260504_073000.wav", bext(b"0000-00-0000:00:00"), "2026-05-04T07:30", "name"),
        ("Voice 2026-05-04 at 07.30.00.wav", b"", "2026-05-04T07:30", "name"),
        ("260504-073000.WAV", b"", "2026-05-04T07:30", "name"),
        ("260504_0001.wav", b"", None, ""),
        ("20261399_073000.wav", b"", None, ""),
    ],
)
def test_a_start_is_read_where_recorders_write_it(tmp_path, name, chunks, start, source):
    stamp = sources([save_wav(tmp_path / name, SECOND, after=chunks)])[0].stamp
    assert (stamp and stamp.time.isoformat()) == (
        start and datetime.fromisoformat(start).isoformat()
    )
    assert not stamp or source in stamp.source


@pytest.mark.parametrize(
    ("name", "tags", "start"),
    [
        ("a.mp4", {"creation_time": "2026-05-04T05:30:00Z"}, "2026-05-04T05:30:00+00:00"),
        (
            "VID_20260504_073000.mp4",
            {"creation_time": "2026-05-04T05:30:20Z"},
            "2026-05-04T07:30:00+02:00",
        ),
        (
            "a.mov",
            {"com.apple.quicktime.creationdate": "2026-05-04T07:30:00+0200"},
            "2026-05-04T07:30:00+02:00",
        ),
    ],
)
def test_a_videos_start_is_read(tmp_path, name, tags, start):
    sound, keep = (
        np.zeros((160_000, 1)),
        {"movflags": "use_metadata_tags"} if "mov" in name else {},
    )
    save_with_av(tmp_path / name, sound, 8000, tags=tags, video=True, **keep)
    assert sources([tmp_path])[0].stamp.time.isoformat() == start


def test_the_same_sound_gives_the_same_vehicles_whole_or_cut_at_them(tmp_path, wayside):
    sound = soxr.resample(cars(), 8000, 22_050)
    whole = rows(wayside("count", save_wav(tmp_path / "whole.wav", sound, 22_050), *LANES))
    cuts_s = [0, 4, 9.4, 24, 39.3, 48]
    for first_s, end_s in pairwise(cuts_s):
        part = sound[round(first_s * 22_050) : round(end_s * 22_050)]
        save_wav(tmp_path / f"card/day 1/20260504_0730{int(first_s):02}.WAV", part, 22_050)
    save_wav(tmp_path / "card/$RECYCLE.BIN/20260504_080000.WAV", cars())
    (tmp_path / "card/CONFIG.TXT").write_text("Gain: medium")
    ran = wayside("count", tmp_path / "card", *LANES)
    cut, files = rows(ran), sorted((tmp_path / "card/day 1").iterdir(), reverse=True)
    assert rows(wayside("count", *files, files[0], *LANES)) == cut
    for name in ("time_s", "direction", "speed_kmh", "label", "confidence", "heard"):
        assert column(cut, name) == column(whole, name)
    assert len(cut) == len(MOTIONS)
    assert {(row["model"], row["model_kind"], bool(row["label"])) for row in cut} == {
        ("road", "road", True)
    }
    assert (cut[2]["file"], cut[2]["time"][:18]) == ("20260504_073009.WAV", "2026-05-04T07:30:1")
    assert float(cut[2]["file_s"]) == pytest.approx(float(cut[2]["time_s"]) - 9.4, abs=0.011)
    assert "2026-05-04 07:30:00, by each file's name" in ran.err


def test_chunks_and_cores_change_no_vehicle(tmp_path, monkeypatch):
    path = save_wav(tmp_path / "a.wav", cars())
    whole = count(path)
    monkeypatch.setattr(stream, "CHUNK", 70 * 1024)
    monkeypatch.setattr(stream, "_LEAD", 50 * 1024)
    monkeypatch.setattr(counter, "_WORTH_A_CORE_S", 24)
    monkeypatch.setattr("wayside.counting.setup.pairing_of", lambda *_: whole.setup.pairing)
    assert count(path).vehicles == whole.vehicles


def test_gaps_and_bad_files_are_time_not_heard_and_an_empty_road_is_heard(tmp_path, wayside):
    def save(minute, sound):
        stamp = audiomoth(f"07:{minute}:00 04/05/2026 (UTC+2)")
        return save_wav(tmp_path / f"20260504_07{minute}00.WAV", sound, before=stamp)

    save(29, cars()).write_bytes(bytes(999))
    save(30, cars())
    save(32, hiss(cars().shape, 0.002))
    save(33, 0 * cars())
    cut = save(34, cars())
    cut.write_bytes(cut.read_bytes()[: -32_000 * 26])
    save(35, cars()[:, :1])
    save_wav(tmp_path / "memo.wav", cars())
    ran = wayside("count", tmp_path, "--model", "none")
    table = rows(ran)
    assert heard(table) == heard(table[-1:]) == [[60, 108], [180, 228], [300, 322], [360, 408]]
    expected_s = [*(60 + TIMES_S), *(300 + TIMES_S[:4]), *(360 + TIMES_S)]
    assert column(table, "time_s", float) == pytest.approx(expected_s, abs=0.5)
    assert column(table, "microphones", int) == [2] * 13 + [1] * 9
    assert {(row["utc_offset"], row["heard_s"]) for row in table} == {("UTC+02:00", "166.0")}
    for words in (
        "072900.WAV: cannot be read",
        "073300.WAV: holds no",
        "073400.WAV: is cut",
        "memo",
    ):
        assert ran.err.count(words) == 1
    moved = rows(
        wayside("count", tmp_path, "--model", "none", "--start", "2027-01-01T12:00-05:00")
    )
    assert (heard(moved), moved[0]["time"][:16]) == (heard(table), "2027-01-01T12:01")
    assert moved[0]["utc_offset"] == "UTC-05:00"


def test_files_of_one_time_count_once_unless_they_are_said_to_be_parts(tmp_path, wayside):
    for name in "ab":
        save_wav(tmp_path / f"{name}.wav", cars(), before=bext(b"2026-05-0407:30:00"))
    ran = wayside("count", tmp_path)
    assert (len(rows(ran)), "b.wav: begins 48 s before a.wav ends" in ran.err) == (9, True)
    assert len(rows(wayside("count", tmp_path, "--start", "2026-05-04T07:30"))) == 18


def test_files_with_no_times_follow_each_other_by_number(tmp_path, wayside):
    for name, part in zip(("9", "10"), np.split(cars(), [100_000]), strict=True):
        save_wav(tmp_path / f"take{name}.wav", part)
    ran = wayside("count", tmp_path)
    assert column(rows(ran), "time_s", float) == pytest.approx(TIMES_S, abs=0.5)
    assert ("time" not in rows(ran)[0], "follow each other" in ran.err) == (True, True)


def test_a_triggered_recording_is_refused_until_it_is_expanded(tmp_path, wayside):
    stamp = audiomoth("07:30:00 04/05/2026 (UTC). Amplitude threshold was 512")
    sound = hiss((8000, 1), 0.01)
    assert not sources([save_wav(tmp_path / "a.wav", sound, before=stamp)])[0].fault
    first = (1024 - 44 - len(stamp)) // 2
    sound[first : first + 256, 0] = np.r_[[-1] * 6, 1, [-1] * 25, [0] * 224] / 32768
    ran = wayside("count", save_wav(tmp_path / "a.wav", sound, before=stamp))
    assert (ran.status, ran.out, "Expand it" in ran.err) == (2, "", True)


@pytest.mark.parametrize(
    ("name", "said"), [("count-1.csv", "07:31"), ("count-2.csv", "heard for 2 minutes")]
)
def test_each_formats_table_is_reported_whole_at_its_own_offset(wayside, name, said):
    path = ROOT / "tests/samples" / name
    assert json.loads(wayside("report", path, "--json").out)["sites"][0]["vehicles"] == 22
    out = wayside("report", path).out
    assert ("2026, 07:30 to" in out, said in out) == (True, True)


@given(
    st.lists(st.tuples(st.sampled_from([1, 5, 5, 5, 3000.5]), st.sampled_from([55, 55, 55, 0.3]))),
    st.integers(1, 400),
)
def test_the_rows_give_back_every_stretch_even_if_some_are_deleted(gaps_and_lengths, count):
    stretches = np.cumsum(gaps_and_lengths * 3).reshape(-1, 2).round(1).tolist()
    cells = heard_cells(stretches, count)
    assert heard_in(cells[count // 2 :]).tolist() == stretches


def test_a_week_of_a_schedule_is_a_short_cell():
    week = [(60 * minute, 60 * minute + 55) for minute in range(10_080)]
    assert heard_cells(week, 1) == ["0..55@60x10080"]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C is sent to a process group")
def test_ctrl_c_ends_a_long_count_at_once_with_nothing_written(tmp_path):
    save_wav(tmp_path / "a.wav", np.tile(cars(), (30, 1)))
    script = (
        "import contextlib, os; from wayside import cli; from wayside.cli import output;"
        "output.progress = lambda _: contextlib.nullcontext(lambda *_: os.killpg(0, 2));"
        "cli.main()"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script, "count", "a.wav", "-o", "a.csv"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        timeout=200,
    )
    assert (ran.returncode, ran.stdout, ran.stderr.strip()) == (130, "", "")
    assert os.listdir(tmp_path) == ["a.wav"]
