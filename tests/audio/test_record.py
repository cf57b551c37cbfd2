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
from wayside.recording.capture import decode_block
from wayside.recording.labels import parse_labels
from wayside.recording.recorder import Recorder
from wayside_node.audio.layout import BLOCK, SENSORS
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

    def run(labels):
        (tmp_path / "labels.txt").write_text(labels, encoding="utf-8-sig")
        return wayside(
            "record", tmp_path / "clips", "--from", long, "--labels", tmp_path / "labels.txt"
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
        command = [sys.executable, "-m", "wayside", "record", tmp_path, "--port", pico.serve()]
        command += ["--classes", "car", "--channels", "microphone,geophone", "--power-pin", "15"]
        ran = subprocess.run(
            [*command, "--post-roll", "1.5"], input=b"1", capture_output=True, timeout=600
        )
        assert b"added 1 car" in ran.stdout, ran.stderr
        assert [change.high for change in pico.pin_changes() if change.pin == 15] == [True, False]
    counts = read_clip(next(tmp_path.glob("car/*.wav")), BOTH)
    assert len(counts) > 12_000
    assert (counts[:, 0] == ramp[: len(counts)]).all()
    assert (counts[:, 1] == 4095 - ramp[: len(counts)]).all()
