"""Sound files and folders, as training and the commands read them."""

import csv
import io
import json
import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.models import mixed_dataset, paper_model
from tests.support.runtimes import RUNTIMES, require
from tests.support.sound import sound_model, tone, write_folder, write_sound
from wayside.audio import AudioOptions, load_recordings, read_clip, recording_rows, stopped_rows
from wayside.audio.folder import labelled_files
from wayside.audio.stopping import listen
from wayside.errors import WaysideError, WaysideWarning
from wayside.learn.folds import folds, inner_folds
from wayside.modelfile import load
from wayside.modelfile.confusion import read_confusion
from wayside_node.sensing.plan import AFTER_WINDOWS, margin_thresholds
from wayside_sim.twins import audio_twin

BOTH = AudioOptions(("microphone", "geophone"))
pytestmark = pytest.mark.filterwarnings("error::wayside.errors.WaysideWarning")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("clips"), 24)


@pytest.mark.parametrize(
    ("name", "rate_hz", "subtype", "within"),
    [
        ("a.wav", 8000, "PCM_16", 1),
        ("a.WAV", 44_100, "PCM_24", 2),
        ("a.wav", 48_000, "FLOAT", 2),
        ("a.wav", 11_025, "PCM_U8", 20),
        ("a.wav", 4000, "DOUBLE", 2),
        ("a.flac", 96_000, "PCM_24", 2),
    ],
)
def test_any_ordinary_file_gives_the_same_counts(tmp_path, name, rate_hz, subtype, within):
    counts = read_clip(write_sound(tmp_path / name, tone(300, 1, rate_hz), rate_hz, subtype))
    assert counts.shape == (8000, 1)
    assert np.abs(counts[:, 0] - (2048 + tone(300, level=512)))[100:-100].max() <= within


def test_sound_above_the_nodes_range_does_not_alias_into_it(tmp_path):
    path = write_sound(tmp_path / "a.wav", tone(300, 1, 48_000) + tone(7000, 1, 48_000), 48_000)
    assert np.abs(read_clip(path)[:, 0] - (2048 + tone(300, level=512)))[100:-100].max() <= 2


def test_channels_map_to_sensors_and_gain_to_counts(tmp_path):
    path = write_sound(tmp_path / "a.wav", np.column_stack([tone(50) * k for k in (1, 3, 0.5)]))
    counts = read_clip(path, AudioOptions(("geophone", "-", "microphone"), gain_db=6.02))
    assert (counts.max(axis=0) - 2048).tolist() == [512, 1024]
    with pytest.raises(WaysideError, match=r"mono\.wav: has 1 of the 2 channels"):
        read_clip(write_sound(tmp_path / "mono.wav", tone(50)), BOTH)


@pytest.mark.parametrize(
    "how", [{"channels": ("mic",)}, {"channels": ("-",)}, {"gain_db": float("nan")}]
)
def test_bad_options_name_their_flag(how):
    with pytest.raises(WaysideError, match="--" + next(iter(how)).replace("_", "-")):
        AudioOptions(**how)


@pytest.mark.parametrize(
    ("samples", "keep", "said"),
    [
        (np.zeros(8000), None, "is silent"),
        (np.sign(tone(100)), None, "are clipped"),
        (tone(100), 8044, r"is cut off\. Using the 0\.5 s"),
    ],
)
def test_a_doubtful_file_is_used_with_a_warning_that_names_it(tmp_path, samples, keep, said):
    path = write_sound(tmp_path / "odd.wav", samples)
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.warns(WaysideWarning, match=rf"odd\.wav: .*{said}"):
        _, x = recording_rows(sound_model(("microphone",)), path)
    assert np.isfinite(x).all()


@pytest.mark.parametrize(
    ("name", "samples", "keep", "said"),
    [
        ("bad.wav", tone(100), 0, "is empty"),
        ("bad.wav", tone(100), 20, "cannot be read as sound"),
        ("bad.wav", np.zeros(0), None, "holds 0 ms"),
        ("bad.wav", tone(100, 0.127), None, "holds 127 ms"),
        ("bad.wav", np.zeros(61 * 8000), None, "longer than 60 s"),
        ("bad.flac", tone(101, 3), 30, "cut off"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, wayside, name, samples, keep, said):
    write_sound(tmp_path / "bus/good.wav", tone(100))
    path = write_sound(tmp_path / "car" / name, samples)
    path.write_bytes(path.read_bytes()[:keep])
    ran = wayside("train", tmp_path, "-o", tmp_path / "m.wsm")
    assert ran.status == 2
    assert str(path) in ran.err
    assert said in ran.err


def test_samples_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(WaysideError, match="not numbers"):
        read_clip(write_sound(tmp_path / "a.wav", np.full(8000, np.nan), subtype="FLOAT"))


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 44), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_a_clip_or_a_message(tmp_path, at, noise):
    path = write_sound(tmp_path / "a.wav", tone(100, 0.3))
    good = path.read_bytes()
    path.write_bytes(good[:at] + noise + good[at + len(noise) :])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WaysideWarning)
        try:
            outcome = read_clip(path).shape[1] == 1
        except WaysideError as error:
            outcome = "a.wav" in str(error)
    assert outcome


def test_awkward_wav_files_each_get_a_message_that_names_them(data):
    paths = sorted((data / "formats/wav_scipy").glob("*.wav"))
    assert paths
    for path in paths:  # none is as long as one block
        with pytest.raises(WaysideError, match=path.name):
            read_clip(path)


def test_a_folders_faults_are_explained(tmp_path):
    with pytest.raises(WaysideError, match="holds no sound file"):
        labelled_files(tmp_path)
    write_sound(tmp_path / "loose.wav", tone(100))
    with pytest.raises(WaysideError, match="subfolder for each class"):
        labelled_files(tmp_path)
    write_sound(tmp_path / "big car/2024/a.wav", tone(100))
    (tmp_path / "big car/._a.wav").write_bytes(b"a Mac's")
    with pytest.warns(WaysideWarning, match=r"loose\.wav: left out"):
        assert labelled_files(tmp_path) == (["big car/2024/a.wav"], ["big car"])
    (tmp_path / "loose.wav").unlink()
    with pytest.raises(WaysideError, match=r"clips\.csv: not found"):
        load_recordings(tmp_path, "outing")
    (tmp_path / "clips.csv").write_text("file;outing\nother.wav;1\n")
    with pytest.raises(WaysideError, match=r"no outing for 'big car/2024/a\.wav'"):
        load_recordings(tmp_path, "outing")
    write_sound(tmp_path / "big  car/a.wav", tone(100))
    with pytest.raises(WaysideError, match="differ only by case or spaces"):
        labelled_files(tmp_path)


@pytest.mark.parametrize("group", [None, "outing"])
def test_no_copy_of_a_test_clip_is_trained_on(folder, group):
    clips = load_recordings(folder, group, BOTH)

    def rows(*tables):
        return {tuple(row) for table in tables for row in table.reshape(-1, clips.x.shape[1])}

    for train, test in folds(clips, 3, 0):
        known = clips.take(train).for_training()
        assert len(known) == 6 * len(train)
        assert not rows(known.x) & rows(clips.x[test], clips.copies[test])


def test_copies_stay_with_their_clip_when_a_class_comes_from_one_outing(folder):
    clips = load_recordings(folder, "outing", BOTH)
    clips = clips.take((clips.y != 0) | (clips.groups == 0))
    clip_of = np.append(np.arange(len(clips)), np.arange(len(clips)).repeat(5))
    for train, test in inner_folds(clips.for_training(), 3, 0):
        assert not set(clip_of[train]) & set(clip_of[test])


def test_the_commands_take_a_folder(folder, tmp_path, wayside):
    model = tmp_path / "m.wsm"
    options = ("--group", "outing", "--channels", "microphone,geophone", "--gain-db", "-3")
    assert wayside("train", folder, "-o", model, "--max-bytes", 12_000, *options).status == 0
    assert model.stat().st_size <= 12_000
    # The model, not a flag, now says how the files are read.
    trained_on = load_recordings(folder, options=AudioOptions(BOTH.channels, -3, window_ms=2048))
    assert (
        recording_rows(load(model), folder)[1] == trained_on.columns_for(load(model).attributes)
    ).all()
    labels = [
        row["label"] for row in csv.DictReader(io.StringIO(wayside("classify", model, folder).out))
    ]
    assert np.mean(np.array(labels) == labelled_files(folder)[1]) > 0.85
    ran = wayside("evaluate", folder, "--folds", 3, "--method", "paper", "--json", *options)
    assert json.loads(ran.out)["accuracy"] > 0.45


def test_a_clip_that_is_there_twice_does_not_make_the_figures_those_of_groups(tmp_path, wayside):
    folder = write_folder(tmp_path / "clips", 24)
    (folder / "car/again.wav").write_bytes((folder / "car/00.wav").read_bytes())
    options = ("--method", "paper", "--channels", "microphone")
    said = wayside("train", folder, "-o", tmp_path / "m.wsm", *options).err
    assert "Groups: none" in said
    assert "held-out clips, not grouped" in said
    assert read_confusion(load(tmp_path / "m.wsm")).group_count == 0


def test_classify_stops_where_the_calibration_says_that_a_node_will(folder, tmp_path, wayside):
    model = sound_model()
    assert (stopped_rows(model, folder, "none")[1] == recording_rows(model, folder)[1]).all()
    clips = load_recordings(folder, options=BOTH)
    thresholds = np.array(margin_thresholds(model.model, AFTER_WINDOWS))
    labels, blocks = listen(model, clips).stopped(thresholds)
    assert blocks.sum() < 0.8 * clips.blocks.sum()
    columns = [clips.attributes.index(attribute) for attribute in model.attributes]
    rows = [
        windows[(heard - 1) // 4, columns]
        for windows, heard in zip(clips.windows, blocks, strict=True)
    ]
    assert (stopped_rows(model, folder, "margin")[1] == rows).all()
    model.save(tmp_path / "m.wsm")
    ran = wayside("classify", tmp_path / "m.wsm", folder, "--stop", "margin")
    printed = [row["label"] for row in csv.DictReader(io.StringIO(ran.out))]
    assert printed == [model.classes[label] for label in labels]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_parity_compares_features_from_samples(folder, tmp_path, wayside, monkeypatch, runtime):
    require(runtime)
    sound_model().save(tmp_path / "m.wsm")
    options = ("--runtime", runtime, "--scheduler", "mmif", "--clips", 1, "--rows", 4)
    ran = wayside("parity", tmp_path / "m.wsm", folder, *options, "--stop", "exact")
    assert (ran.status, ran.out.count("identical")) == (0, 2)
    monkeypatch.setattr(audio_twin, "_MANTISSAS", audio_twin._MANTISSAS[::-1])
    ran = wayside("parity", tmp_path / "m.wsm", folder, *options)
    assert (ran.status, "car/00.wav, mic_" in ran.err) == (1, True)


def test_stereo_is_not_mixed_unannounced(folder):
    with pytest.warns(WaysideWarning, match="has 2 channels"):
        assert load_recordings(folder).options.sensors == [0]


def test_a_model_of_a_table_refuses_recordings(folder):
    with pytest.raises(WaysideError, match="trained on a table"):
        recording_rows(paper_model(mixed_dataset())[1], folder)
