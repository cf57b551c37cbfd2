"""`wayside record`: from a board's stream, and from a labelled recording."""

import csv
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tests.support.runtimes import require
from tests.support.sound import tone, write_sound
from wayside.audio import AudioOptions, load_recordings, read_clip
from wayside.errors import WaysideError
from wayside.recording import collection
from wayside.recording.capture import decode_block
from wayside.recording.labels import parse_labels
from wayside.recording.recorder import Recorder
from wayside.recording.stream_file import kept_whole
from wayside_node.audio.framing import BLOCK, SENSORS
from wayside_sim.runtimes import Pico

COUNTS = np.random.default_rng(0).integers(1, 4095, (40 * BLOCK, 2)).astype(np.uint16)
BOTH = AudioOptions(SENSORS)


def record(folder, presses, lost=(), outing="ridge"):
    """Feed blocks to a recorder, with keys pressed at given ones. Four blocks make a clip."""
    notes, now = [], [0]

    def blocks():
        for now[0] in range(40):
            if now[0] not in lost:
                yield now[0], COUNTS[now[0] * BLOCK : (now[0] + 1) * BLOCK]

    recorder = Recorder(folder, ["car", "=bus"], SENSORS, outing, (0.256, 0.256), notes.append)
    return recorder.run(blocks(), lambda: presses.get(now[0], "")), notes


def index(folder, delimiter=","):
    with open(folder / "clips.csv", encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))


def test_a_key_saves_the_very_counts_from_before_and_after_it(tmp_path):
    names, _ = record(tmp_path, {10: "1", 11: "2", 12: "xq", 13: "1"})
    assert [name.partition("/")[0] for name in names] == ["car", "=bus"]
    assert (read_clip(tmp_path / names[0], BOTH) == COUNTS[9 * BLOCK : 13 * BLOCK]).all()
    assert [line["label"] for line in index(tmp_path)] == ["car", "'=bus"]
    clips = load_recordings(tmp_path, "outing")
    assert (clips.classes, clips.options.channels) == (("=bus", "car"), SENSORS)


def test_undo_takes_back_a_clip_whether_or_not_it_is_finished(tmp_path):
    names, _ = record(tmp_path, {5: "1", 10: "2", 11: "u", 15: "2", 20: "U"})
    assert names == [line["file"] for line in index(tmp_path)]
    assert len(names) == len(load_recordings(tmp_path)) == 1
    assert len(list(tmp_path.glob(".undone/=bus/*.wav"))) == 1


def test_a_clip_with_a_lost_block_is_not_saved(tmp_path):
    names, notes = record(tmp_path, {10: "1", 20: "1"}, lost=[11])
    assert len(names) == 1
    assert "lost" in notes[0]


def test_a_whole_outing_keeps_its_times_across_a_loss_and_replaces_no_file(tmp_path):
    path = tmp_path / "outing.wav"
    with pytest.warns(match="0.3 s were lost"), kept_whole(path, 2) as keeping:
        list(keeping((number, COUNTS[number * BLOCK :][:BLOCK]) for number in (0, 3)))
    assert (read_clip(path, BOTH)[3 * BLOCK :] == COUNTS[3 * BLOCK : 4 * BLOCK]).all()
    with pytest.raises(WaysideError, match="a new name"), kept_whole(path, 2):
        pass


def test_a_users_own_columns_and_lines_are_kept(tmp_path):
    (tmp_path / "clips.csv").write_text("File;Weather\nold.wav;007, naß\n", encoding="utf-16")
    record(tmp_path, {10: "1"}, outing="=1+1")
    old, new = index(tmp_path, ";")
    assert (old["File"], old["Weather"], new["outing"]) == ("old.wav", "007, naß", "'=1+1")


@pytest.mark.parametrize("classes", ["", "../up", "a,A", "nul", "a\x1b[2J", ".hidden"])
def test_a_class_that_is_no_folder_name_is_refused(tmp_path, wayside, classes):
    ran = wayside("record", tmp_path / "clips", "--classes", classes)
    assert (ran.status, "--classes" in ran.err, "\x1b" in ran.err) == (2, True, False)
    assert not list(tmp_path.iterdir())


@given(st.text(alphabet="0123 AB=+/é", max_size=30))
def test_a_damaged_line_from_the_board_is_no_block(line):
    assert decode_block(line, 1) is None


@given(st.lists(st.text(alphabet="01.,e-\t \\/nainf", max_size=14), max_size=3))
def test_any_label_file_is_parsed_or_refused(lines):
    try:
        labels = parse_labels(lines, "labels.txt")
    except WaysideError as error:
        labels = [] if "labels.txt" in str(error) else None
    assert all(0 <= label.start_s <= label.end_s and "/" not in label.name for label in labels)


@pytest.fixture
def cut(tmp_path, wayside):
    long = write_sound(tmp_path / "day one.flac", tone(97, 20, 16_000), 16_000, "PCM_24")

    def run(labels, *more, sound=long):
        (tmp_path / "labels.txt").write_text(labels, encoding="utf-8-sig")
        return wayside(
            "record",
            tmp_path / "clips",
            "--from",
            sound,
            "--labels",
            tmp_path / "labels.txt",
            *more,
        )

    return run


def test_audacitys_labels_cut_a_recording_and_cutting_again_adds_nothing(cut, tmp_path):
    labels = "1.5\t4,0\tbig truck\r\n\\\t100\t200\r\n10\t10\tBig Truck\r\n18\t25\tcar\r\n"
    for _ in range(2):
        assert "added 2 big truck, 1 car" in cut(labels).out
    lines = index(tmp_path / "clips")
    sounds = [soundfile.read(tmp_path / "clips" / line["file"])[0] for line in lines]
    assert [len(sound) / 16_000 for sound in sounds] == [2.5, 5, 2]
    assert (sounds[0] == soundfile.read(tmp_path / "day one.flac")[0][24_000:64_000]).all()
    assert {line["outing"] for line in lines} == {"day one"}


def clips_in(folder):
    """Each clip's class and start, which the folder and its index must agree on."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.glob("[!.]*/*.wav"))
    assert names == sorted(line["file"] for line in index(folder))
    return [(name.partition("/")[0], int(name[-12:-4])) for name in names]


@pytest.mark.parametrize("released", [False, True])
def test_corrected_labels_replace_the_clips_of_the_first(cut, tmp_path, released):
    clips = tmp_path / "clips"
    cut("1\t2\tcar\n3\t4\tcar\n5\t6\tcar\n7\t8\tbus\n")
    if released:  # its clips.csv ended with the outing
        lines = (clips / "clips.csv").read_text().splitlines()
        (clips / "clips.csv").write_text("\n".join(line.rpartition(",")[0] for line in lines))
    ran = cut("1\t2\tcar\n3\t4\tbus\n5.2\t6\tcar\n")
    assert clips_in(clips) == [("bus", 3000), ("car", 1000), ("car", 5200)]
    assert "lacks 3 of the clips" in ran.err
    assert len(list(clips.glob(".undone/*/*.wav"))) == 3
    cut("9\t10\tvan\n", "--keep")
    assert len(clips_in(clips)) == 4


def test_a_recording_is_known_by_its_sound_and_not_by_its_name(cut, tmp_path):
    (tmp_path / "other").mkdir()
    namesake = write_sound(tmp_path / "other/day one.flac", tone(131, 20, 16_000), 16_000)
    cut("1\t2\tcar\n3\t4\tcar\n")
    cut("1\t2\tcar\n", sound=namesake)
    assert len(clips_in(tmp_path / "clips")) == 3
    cut("5\t6\tbus\n", sound=(tmp_path / "day one.flac").rename(tmp_path / "bridge.flac"))
    assert clips_in(tmp_path / "clips") == [("bus", 5000), ("car", 1000)]


def test_the_index_is_written_once_however_many_labels(cut, monkeypatch):
    written = []
    monkeypatch.setattr(collection, "write_atomically", lambda path, _: written.append(path.name))
    cut("".join(f"{n / 4}\t{n / 4 + 0.2}\tcar\n" for n in range(40)))
    assert (len(written), written.count("clips.csv")) == (41, 1)


RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\t{}\n" + "".join(
    f"{number}\t{view} 1\t1\t{span}\t50\t{name}\n"
    for number, span, name in ((1, "1.5\t2.5", "car"), (2, "4\t5.25", "big bus"))
    for view in ("Waveform", "Spectrogram")
)


@pytest.mark.parametrize(
    "labels",
    [
        RAVEN.format("Annotation"),
        RAVEN.format("Fahrzeug").replace(".", ","),
        '1.5\t2.5\tcar\t\t\r\n\t\t\r\n4\t5.25\t"big bus"\t\t\r\n',
        "1.5,2.5,car\n4,5.25,big bus\n",
        "Start;End;Label\n1,5;2,5;car\n4;5,25;big bus\n",
    ],
)
def test_ravens_selections_and_spreadsheets_are_labels_too(cut, tmp_path, labels):
    assert "added 1 big bus, 1 car" in cut(labels).out
    assert clips_in(tmp_path / "clips") == [("big bus", 4000), ("car", 1500)]


@pytest.mark.parametrize("times", ["1\xa0002,5\t1\xa0003", "1,002.5\t1,003.0", "1.002,5\t1003"])
def test_a_spreadsheets_thousands_are_one_number(times):
    assert parse_labels([f"{times}\tcar\n"], "labels.txt")[0][:3] == (1002.5, 1003, "car")


@pytest.mark.parametrize(
    "line", ["3\t4", "4\t3\tcar", "21\t22\tcar", "3\t3.01\tcar", "3\t4\t../x"]
)
def test_one_bad_label_is_named_before_anything_is_written(cut, tmp_path, line):
    ran = cut(f"1\t2\tcar\n{line}\n")
    assert (ran.status, "labels.txt, line 2" in ran.err) == (2, True)
    assert not (tmp_path / "clips").exists()


@pytest.mark.pico
def test_a_blank_pico_is_recorded_from_without_loss(tmp_path):
    require("pico")
    ramp = np.arange(8000 * 120) % 3989 + 1  # each sample says which it is
    with Pico() as pico:
        pico.play(0, ramp, 8000, "stream")
        pico.play(1, 4095 - ramp, 8000, "stream")
        pico.play(2, ramp // 2, 8000, "stream")
        command = [sys.executable, "-m", "wayside", "record", tmp_path, "--port", pico.serve()]
        command += ["--classes", "car", "--channels", "microphone,geophone", "--power-pin", "15"]
        command += ["--second-microphone-pin", "28", "--whole", tmp_path / ".outing.flac"]
        ran = subprocess.run(
            [*command, "--post-roll", "1.5"], input=b"1", capture_output=True, timeout=600
        )
        assert b"added 1 car" in ran.stdout, ran.stderr
        assert [change.high for change in pico.pin_changes() if change.pin == 15] == [True, False]
    assert index(tmp_path)[0]["channels"] == "microphone - geophone"
    counts = read_clip(next(tmp_path.glob("car/*.wav")), load_recordings(tmp_path).options)
    whole = soundfile.read(tmp_path / ".outing.flac", dtype="int16")[0] // 16 + 2048
    assert (whole[: len(counts), ::2] == counts).all()
    assert (whole[:, 1] == ramp[: len(whole)] // 2).all()
    assert len(counts) > 12_000
    assert (counts[:, 0] == ramp[: len(counts)]).all()
    assert (counts[:, 1] == 4095 - ramp[: len(counts)]).all()
