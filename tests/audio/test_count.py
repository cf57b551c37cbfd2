"""`wayside count`, on a rendered convoy as different recorders would have saved it."""

import json
import tracemalloc
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from tests.support import ROOT
from tests.support.counting import rows
from tests.support.sound import tone
from wayside.audio import AudioOptions
from wayside.audio.card import sources
from wayside.audio.recordings import from_clips
from wayside.counting import CountOptions, count, read_truth, stream
from wayside.counting.maps import MapKeeper, SoundMap
from wayside.counting.timeline import timeline_of
from wayside.errors import WaysideError
from wayside.modelfile import load
from wayside.training import TrainOptions, train
from wayside_sim.scoring import Crossing
from wayside_sim.sound.road import Mover, Site, render
from wayside_sim.sound.synthetic import synthetic_voices

PAIR = ("--spacing-m", 0.3, "--lanes-m", "5,8.5")
MODEL = ROOT / "models/synthetic-passes.wsm"
MOTIONS = ((3.5, "right", 50), (6, "right", 45), (9.5, "left", 60), (15.5, "left", 40))
TRUTH = [
    Crossing(*motion, label)
    for motion, label in zip(MOTIONS, ("car", "van", "truck", "tracked"), strict=True)
]


@cache
def sound(spacing_m=0.3):
    """Nineteen seconds, at full scale 1."""
    movers = [Mover(*m, voice) for m, voice in zip(MOTIONS, synthetic_voices(4, 7), strict=True)]
    return render(19, movers, site=Site(spacing_m, earshot_m=60)).swing / 2048


def saved(path, samples=None, rate_hz=8000, subtype=None):
    samples = resample_poly(sound() if samples is None else samples, rate_hz, 8000)
    with soundfile.SoundFile(path, "w", rate_hz, samples.shape[1], subtype) as file:
        for second in np.array_split(samples, 19):  # the Vorbis encoder takes no more at once
            file.write(second)
    return path


def assert_counted(found, directions=True):
    assert [float(row["time_s"]) for row in found] == pytest.approx(
        [true.time_s for true in TRUTH], abs=0.5
    )
    assert [row["direction"] for row in found] == [true.direction * directions for true in TRUTH]


@pytest.mark.parametrize(
    ("name", "rate_hz", "subtype", "gain"),
    [
        ("a.wav", 44_100, "PCM_24", 0.003),
        ("a.wav", 8000, "FLOAT", 50),
        ("a.flac", 11_025, None, 1),
        ("a.mp3", 16_000, None, 1),
        ("a.ogg", 16_000, None, 0.1),
    ],
)
def test_any_format_rate_and_level_gives_the_vehicles(
    tmp_path, wayside, name, rate_hz, subtype, gain
):
    found = rows(wayside("count", saved(tmp_path / name, gain * sound(), rate_hz, subtype), *PAIR))
    assert_counted(found)
    speeds_kmh = [float(row["speed_kmh"]) for row in found]
    assert speeds_kmh == pytest.approx([true.speed_kmh for true in TRUTH], rel=0.2)
    assert {row["label"] + row["confidence"] for row in found} == {""}  # they are too few
    assert list(found[0])[:5] == ["time_s", "direction", "speed_kmh", "label", "confidence"]


@pytest.mark.parametrize("rate_hz", [1000, 22_050])
def test_the_chunks_of_a_tone_join_with_no_seam_or_delay(tmp_path, monkeypatch, rate_hz):
    monkeypatch.setattr(stream, "CHUNK", 128 * 1024)
    soundfile.write(tmp_path / "a.wav", tone(97, 48, rate_hz), rate_hz, "FLOAT")
    chunks = list(stream.Stream(timeline_of(sources([tmp_path]), None), [0], 1).chunks())
    joined = np.concatenate([one.lanes[0, slice(*one.own)] for one in chunks])
    assert np.abs(joined - 2048 * tone(97, 48)[: len(joined)])[2000:-2000].max() < 0.5
    assert [one.start_s + one.own[0] / 8000 for one in chunks] == [0, 16.384, 32.768]


def test_one_channel_is_counted_with_no_directions(tmp_path, wayside):
    ran = wayside("count", saved(tmp_path / "a.wav", sound()[:, :1]), *PAIR)
    assert_counted(rows(ran), directions=False)
    assert "need two microphones" in ran.err


def test_a_few_vehicles_are_enough_to_count_with_no_spacing(tmp_path, wayside):
    ran = wayside("count", saved(tmp_path / "a.wav", sound(0.14)))
    assert_counted(rows(ran))
    assert "0.14 m apart" in ran.err
    assert {row["speed_kmh"] for row in rows(ran)} == {""}


def test_a_demonstration_model_says_so_on_every_row(tmp_path, wayside):
    ran = wayside("count", saved(tmp_path / "=a.wav"), "--model", "synthetic-passes")
    assert {(row["file"], row["model"], row["model_kind"]) for row in rows(ran)} == {
        ("'=a.wav", "synthetic-passes", "demonstration")
    }
    assert "demonstration" in ran.err


@pytest.mark.filterwarnings("ignore:.*(demonstration|faint)")
def test_a_model_labels_a_quiet_recording_as_it_does_a_loud_one(tmp_path):
    options = CountOptions(0.3, channels=("-", "microphone", "microphone"))
    three = sound()[:, [1, 0, 1]]
    loud = count(saved(tmp_path / "a.wav", three), load(MODEL), options)
    with pytest.warns(match="as loud as the model's at a gain of"):
        quiet = count(
            saved(tmp_path / "b.wav", three / 100, subtype="FLOAT"), load(MODEL), options
        )
    assert (loud.setup.gain_db, quiet.setup.gain_db) == (0, pytest.approx(40, abs=8))
    for counted in (loud, quiet):
        scores = counted.scores(TRUTH)
        assert (scores.found, scores.false, scores.right_directions) == (1, 0, 1)
        assert scores.right_labels >= 0.75
        assert all(25 < vehicle.confidence <= 100 for vehicle in counted.vehicles)


@pytest.mark.filterwarnings("ignore:.*one microphone")
def test_a_models_gain_is_for_its_clips_recorder_and_not_for_a_nodes_own_sound(tmp_path):
    passing = [sound()[round(8000 * (time_s - 1)) :][:16_384, :1] for time_s, _, _ in MOTIONS]
    swings = [2048 * gain * clip for clip in passing for gain in (0.8, 1, 1.25)]
    options = AudioOptions(gain_db=12, window_ms=2048)
    clips = from_clips("clips", swings, ["near"] * 6 + ["far"] * 6, options)
    classifier = train(clips, TrainOptions("paper", 0x4000)).classifier
    recorder = count(saved(tmp_path / "a.wav", sound()[:, :1] / 4), classifier).setup
    with pytest.warns(match="in place of the model's 12 dB"):
        node = count(saved(tmp_path / "b.wav", sound()[:, :1]), classifier).setup
    assert (recorder.gain_db, node.gain_db) == (12, 0)


def test_a_count_feeds_record_and_report_and_is_drawn(tmp_path, wayside):
    road, labels, page = saved(tmp_path / "<road>.flac"), tmp_path / "l.txt", tmp_path / "p.html"
    labels.write_text("1\t2\tan evening's work\n")
    (tmp_path / "true.csv").write_text("time_s\n3.4\n6\n9.5\n12.5\n")
    ran = wayside(
        *("count", road, *PAIR, "--labels", labels, "--report", page),
        *("--start", "2026-05-04 23:59:50+02:00", "--truth", tmp_path / "true.csv"),
    )
    assert [row["time"][:16] for row in rows(ran)] == ["2026-05-04T23:59"] * 3 + [
        "2026-05-05T00:00"
    ]
    assert " found 75.0% false 25.0% error of the total +0.0%" in " ".join(ran.err.split())
    assert "evening" in (tmp_path / "l.1.txt").read_text()
    assert "&lt;road&gt;.flac" in page.read_text()
    assert page.read_text().count("data:image/svg+xml") == 1

    times_s = [float(row["time_s"]) for row in rows(ran)]
    assert [true.time_s for true in read_truth(labels)] == pytest.approx(times_s, abs=0.01)
    cut = wayside("record", tmp_path / "clips", "--from", road, "--labels", labels)
    assert "added 4 vehicle" in cut.out
    (tmp_path / "count.csv").write_text(ran.out)
    surveyed = wayside("report", tmp_path / "count.csv", "--json")
    assert json.loads(surveyed.out)["sites"][0]["vehicles"] == 4


def test_silence_is_no_vehicle_and_a_cut_file_is_counted_as_far_as_it_goes(tmp_path, wayside):
    ran = wayside("count", saved(tmp_path / "a.wav", 0 * sound()), "--json")
    assert (json.loads(ran.out)["vehicles"], "holds no sound" in ran.err) == ([], True)
    whole = saved(tmp_path / "a.flac").read_bytes()
    (tmp_path / "a.flac").write_bytes(whole[: len(whole) * 7 // 10])
    ran = wayside("count", tmp_path / "a.flac", *PAIR)
    assert (len(rows(ran)), ran.err.count("is cut off")) == (3, 1)


@pytest.mark.filterwarnings("ignore:.*one microphone")
def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "CHUNK", 256 * 1024)
    monkeypatch.setattr("wayside.counting.opening._ENOUGH_S", 30)

    def peak_bytes(times):
        path = tmp_path / f"{times}.wav"
        soundfile.write(path, np.tile(sound()[:, :1], (times, 1)), 8000)
        tracemalloc.start()
        assert len(count(path).vehicles) == 4 * times
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(16) < 1.1 * peak_bytes(8)


def test_a_long_recording_keeps_whole_minutes_of_its_map_at_even_intervals():
    keeper = MapKeeper()
    for first_s in range(0, 3600, 16):
        keeper.add(SoundMap(first_s, 0.5, first_s + np.arange(32)[:, None] / 2, [0]))
    maps = keeper.maps
    assert [one.start_s for one in maps] == list(range(0, 3600, 480))
    assert all((one.rows[:, 0] == one.start_s + np.arange(120) / 2).all() for one in maps)


@pytest.mark.parametrize(
    "text",
    [
        "time_s,direction,speed_kmh,size\n83.5,left,,bus\n4,right,47.5,car\n9,,,Background\n",
        "My count\n\nTime;Direction;Speed (km/h);Class\n0:04;R;47,5;car\n1:23,5;L;;bus\n",
        "file,time_s,direction,speed_kmh,label\na.wav,4,right,47.5,car\nb.wav,5,left,3,van\n"
        "a,83.5,left,,bus\n",
    ],
)
def test_true_times_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "true.csv").write_text(text, encoding="utf-16")
    assert read_truth(tmp_path / "true.csv", "day/a.wav") == [
        Crossing(4, "right", 47.5, "car"),
        Crossing(83.5, "left", None, "bus"),
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("time_s,direction\n4,north\n", "line 2, column 'direction'"),
        ("time,label\n2026-05-04 07:30:01,car\n", "from the start of the recording"),
        ("when,what\n4,car\n", "no column time_s"),
    ],
)
def test_true_times_that_are_not_clear_are_refused(tmp_path, text, said):
    (tmp_path / "true.csv").write_text(text)
    with pytest.raises(WaysideError, match=said):
        read_truth(tmp_path / "true.csv")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--spacing-m", 30), "give metres"),
        (("--spacing-m", "nan"), "give metres"),
        (("--lanes-m", "5"), "as in 5,8.5"),
        (("--lanes-m", "5,-1"), "as in 5,8.5"),
        (("--known-kmh", "50"), "as in 83=50"),
        (("--known-kmh", "3=nan"), "from 5 to 200"),
        (("-o", "a.wav"), "is an input too"),
        (("b.wav",), "no such file"),
        (("--start", "04/05/2026 07:30"), "the year first"),
        (("--channels", "microphone,-,-"), "has 2 channels"),
        (("--model", "busy-road"), "trained on a table"),
        (("--model", "synthetic", "--spacing-m", 0.3), "no channel for a geophone"),
        (("--labels", "a.wav"), "is an input too"),
        (("--report", "a.wav"), "is an input too"),
    ],
)
def test_bad_options_name_the_cure(tmp_path, wayside, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    before = saved(tmp_path / "a.wav", sound()[:8000]).read_bytes()
    ran = wayside("count", "a.wav", *arguments)
    assert (ran.status, ran.out, said in ran.err) == (2, "", True), ran.err
    assert (tmp_path / "a.wav").read_bytes() == before
