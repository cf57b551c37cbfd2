"""`record` and `doctor --board` with I2S microphones."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from tests.support.bought_node import flashed, installed
from tests.support.passes import road
from tests.support.runtimes import require
from wayside import settings
from wayside.answering import PoolOptions
from wayside.answering.firmware import answer_with_firmware
from wayside.answering.node import answer_on_node
from wayside.audio.geometry import Geometry
from wayside.bench import bench_board
from wayside.checkup import check_board, i2s
from wayside.checkup.geometry import check_geometry, judge_geometry
from wayside.planning.playing import Playing
from wayside.planning.wiring import default_pico
from wayside.recording.capture import Wiring
from wayside_node.service.engine_bench import sample_rows
from wayside_node.settings import Options
from wayside_sim.runtimes import Microphones, Pico
from wayside_sim.sound.counts import to_counts, to_i2s

RATE_HZ = 8000


def room(seconds, rms=(2, 2)):
    return np.random.default_rng(0).normal(0, rms, (round(seconds * RATE_HZ), 2))


def clap(late):
    burst = np.random.default_rng(1).normal(0, 700, 400) * np.exp(-np.arange(400) / 80)
    return room(0.384) + np.column_stack(
        [np.pad(burst, (n, 2672 - n)) for n in (1200, 1200 + late)]
    )


def walk(seconds, spacing_m=0.3):
    """A phone that is carried to and fro at 1.4 m/s, a metre away and three to each side."""
    time_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    along_m = abs((1.4 * time_s) % 12 - 6) - 3
    noise = resample_poly(np.random.default_rng(2).normal(0, 40, len(time_s)), 8, 1)
    heard = []
    for side in (-0.5, 0.5):
        range_m = np.hypot(along_m - side * spacing_m, 1)
        emitted = (time_s - range_m / 343) * 8 * RATE_HZ
        heard.append(np.interp(emitted, np.arange(len(noise)), noise) / range_m)
    return np.column_stack(heard) + room(seconds)


@pytest.mark.parametrize(
    ("sound", "verdict"),
    [(clap(7), "ok"), (clap(-7), "fault"), (clap(1), "untested"), (room(0.384), "untested")],
)
def test_a_clap_from_the_left_tells_which_is_which(sound, verdict):
    assert i2s.judge_clap(sound, room(1.024), 0.3).verdict == verdict


def test_traffic_is_not_taken_for_a_clap():
    assert i2s.judge_clap(road() - 2048.0, room(1.024), 0.3).detail == "No clap reached both."


def test_levels_are_in_db_spl_and_a_covered_microphone_is_named():
    # The data sheet's example: 94 dB SPL peaks at 420,426, of which a count is 1,024.
    tone = 420_426 / 1024 * np.sin(np.arange(8192) * np.pi / 4)
    found = i2s.judge_levels(Wiring((10, 11, 12)), np.column_stack([tone, tone / 10]))
    assert (found.measured["db_spl"], found.problem) == ([94, 74], "unequal")
    assert "second" in found.cure


@pytest.mark.parametrize("spacing_m", [0.3, 0.45])
def test_a_walk_with_a_phone_measures_the_spacing(spacing_m):
    blocks = iter(np.array_split(walk(21, spacing_m)[: 160 * 1024], 160))
    found = check_geometry(blocks, Options(), 20, print)
    assert found.measured["spacing_m"] == pytest.approx(spacing_m, rel=0.05)
    assert found.verdict == ("ok" if spacing_m == 0.3 else "warning")
    assert list(found.settings) == [("audio", "spacing_m")] * (spacing_m != 0.3)


@pytest.mark.parametrize(
    ("geometry", "verdict", "suggested"),
    [
        (None, "untested", {}),
        (Geometry(0.5), "untested", {}),
        (Geometry(0.05, clear=True), "fault", {}),
        (Geometry(0.3, turn_deg=25, clear=True), "warning", {}),
        (Geometry(0.3, 250, clear=True), "warning", {("audio", "channel_offset_us"): 250}),
    ],
)
def test_a_geometrys_verdict(geometry, verdict, suggested):
    found = judge_geometry(geometry, Options())
    assert (found.verdict, found.settings) == (verdict, suggested)


@pytest.mark.pico
@pytest.mark.parametrize(
    ("halves", "found"),
    [
        ((0, 1), {"microphones": "ok", "microphone pair": "ok", "geometry": "untested"}),
        ((0, 0), {"microphones": "fault"}),
    ],
)
def test_the_doctor_hears_a_blank_board(tmp_path, halves, found):
    require("pico")
    node = settings.installation(settings.load(settings.init(tmp_path)))
    with Pico(microphones=Microphones(halves=halves)) as pico:
        # The clap comes after the quiet second, on the board's own time.
        pico.play_i2s(to_i2s(to_counts(np.vstack([room(1.4), clap(7), room(3)]))), "stream")
        findings = check_board(node, pico.serve(speed=3), wait_s=1).findings
    ours = [each for each in findings if each.part.startswith(("microphone", "geometry"))]
    assert {each.part: each.verdict for each in ours} == found
    assert ("second one's L/R" in ours[0].cure) == (halves == (0, 0))


@pytest.mark.pico
def test_record_keeps_the_very_sound_that_was_played(tmp_path):
    require("pico")
    played = (road().astype(np.int16) - 2048) * 16
    soundfile.write(tmp_path / "road.flac", played, RATE_HZ)
    with default_pico() as pico:
        Playing(tmp_path / "road.flac").cue(pico)
        command = [sys.executable, "-m", "wayside", "record", tmp_path / "clips"]
        command += ["--port", pico.serve(speed=3), "--whole", tmp_path / "whole.wav"]
        ran = subprocess.run(
            [*command, "--post-roll", "1.5"], input=b"1", capture_output=True, timeout=600
        )
    assert b"added 1 vehicle" in ran.stdout, ran.stderr
    whole = soundfile.read(tmp_path / "whole.wav", dtype="int16")[0]
    assert len(whole) > 12_000
    assert np.array_equal(whole, played[: len(whole)])


@pytest.mark.pico
def test_record_names_a_wiring_fault_and_leaves_no_file(wayside, tmp_path):
    require("pico")
    with Pico() as pico:
        whole = tmp_path / "whole.flac"
        ran = wayside(
            "record", tmp_path / "clips", "--port", pico.serve(speed=3), "--whole", whole
        )
    assert "Neither microphone answers" in ran.err
    assert "--microphone-pin" in ran.err
    assert not list(tmp_path.iterdir())


@pytest.mark.pico
def test_the_default_node_is_timed_and_fed_rows_although_its_heap_is_full():
    require("pico")
    node, runs = installed(), [PoolOptions("mmif", 16, 20)]
    readings = np.array(list(sample_rows(node.classifier.model, 20)), np.int32)
    with flashed(node) as pico:
        pico.run(20_000, until="W1 boot")
        port = pico.serve(speed=3)
        timed = bench_board(port)
        (found,) = answer_on_node(node.classifier, readings, runs, port)
    (wanted,) = answer_with_firmware(node.classifier, readings, runs, "cpython")
    assert not timed["paged"]
    assert timed["audio_second_cycles"] > 0
    assert (found.kernels, found.orders) == ("thumb", wanted.orders)
    assert np.array_equal(found.costs, wanted.costs)


class Bench:
    """Stands for a Pico that began to listen after 5 s, and keeps what it is played."""

    def __init__(self):
        self.played = []

    def play_i2s(self, samples, at_ms):
        self.played.append((at_ms, samples))

    def stream_starts_ms(self):
        return [5000]

    def status(self):
        return SimpleNamespace(time_ms=1e9, i2s_frames=1)


@pytest.mark.parametrize("rate_hz", [8000, 11_025])
def test_a_long_recording_is_played_once_in_pieces_that_join(tmp_path, rate_hz):
    def tones(rate_hz):
        return np.sin(np.outer(np.arange(180 * rate_hz) / rate_hz, [2000, 3000])) / 2

    soundfile.write(tmp_path / "road.flac", tones(rate_hz), rate_hz)
    playing, bench = Playing(tmp_path / "road.flac"), Bench()
    playing.cue(bench)
    assert "has ended" in list(playing.drive(bench))[-1]
    starts_ms, pieces = zip(*bench.played, strict=True)
    assert starts_ms == ("stream", *(5000 + np.cumsum([len(p) for p in pieces[:-1]]) / 8))
    assert abs(np.vstack(pieces) // 4 - 2048 * tones(RATE_HZ))[100:-100].max() < 1


def test_a_recording_with_one_channel_is_refused(wayside, tmp_path):
    soundfile.write(tmp_path / "mono.wav", np.zeros(800), RATE_HZ)
    assert "has one channel" in wayside("emulate", "--play", tmp_path / "mono.wav").err
