"""The sound shows its own geometry, and `count` believes the sound."""

import numpy as np
import pytest

from tests.support.counting import LANES, MOTIONS, SECONDS, cars, column, hiss, rows
from tests.support.recorders import save_wav
from wayside.audio.geometry import measure_geometry
from wayside.counting import count, read_truth, stream
from wayside_sim.sound.air import wind
from wayside_sim.sound.road import Site, Still, standing

TIMES_S, DIRECTIONS, SPEEDS_KMH = map(list, zip(*MOTIONS, strict=True))


@pytest.fixture
def counted(tmp_path, wayside):
    def run(samples, *options):
        ran = wayside("count", save_wav(tmp_path / "a.wav", samples), "--model", "none", *options)
        return rows(ran), ran.err

    return run


def assert_all(table, directions=DIRECTIONS):
    assert column(table, "time_s", float) == pytest.approx(TIMES_S, abs=0.7)
    assert column(table, "direction") == directions


def assert_speeds(table, least=8):
    errors = [
        float(row["speed_kmh"]) / true - 1
        for row, true in zip(table, SPEEDS_KMH, strict=True)
        if row["speed_kmh"]
    ]
    assert len(errors) >= least
    assert np.abs(errors).max(initial=0) < 0.15


@pytest.mark.parametrize(
    ("spacing_m", "late_us", "turn_deg", "speeds"),
    [
        (0.12, -500, 0, 4),
        (0.3, 250, 12, 8),
        (0.35, 0, -30, 0),
        (1.0, 500, 0, 8),
        (0.8, -300, 30, 0),
    ],
)
def test_any_pair_is_measured_and_counted(counted, spacing_m, late_us, turn_deg, speeds):
    sound = cars(spacing_m=spacing_m, second_late_samples=-late_us * 0.008, turn_deg=turn_deg)
    geometry = measure_geometry(sound)
    assert geometry.spacing_m == pytest.approx(spacing_m, rel=0.06)
    assert geometry.offset_us == pytest.approx(late_us, abs=60)
    assert geometry.turn_deg == pytest.approx(turn_deg, abs=7)
    table, said = counted(sound, *LANES)
    assert_all(table)
    assert_speeds(table, speeds)
    assert set(column(table, "geometry")) == {"held" if speeds else "skewed"}
    assert ("speeds are left out" in said) == (not any(column(table, "speed_kmh"))) == (not speeds)


@pytest.mark.parametrize("spacing_m", [0.1, 0.2, 1])
def test_a_wrong_spacing_is_named_and_overruled(counted, spacing_m):
    table, said = counted(cars(), *LANES, "--spacing-m", spacing_m)
    assert_all(table)
    assert_speeds(table)
    assert f"--spacing-m {spacing_m} does not fit" in said


def test_a_fountain_an_inverted_microphone_and_a_weak_one_change_nothing(counted):
    fountain = standing(Still(0, hiss(len(cars()), 0.004), 3, 6), Site())
    table, said = counted((cars() + fountain) * [1, -0.1], *LANES)
    assert_all(table)
    assert_speeds(table, 6)
    assert "warning" not in said


def test_lanes_in_the_wrong_order_give_no_row_a_speed(counted):
    table, said = counted(cars(), "--lanes-m", "8.5,5")
    assert_all(table)
    assert {(row["speed_kmh"], row["geometry"]) for row in table} == {("", "swapped")}
    assert "speeds are left out" in said


def test_known_passes_give_the_speeds_of_their_direction_even_on_a_turned_pair(counted):
    turned = cars(spacing_m=0.35, second_late_samples=0, turn_deg=-30)
    table, said = counted(turned, "--known-kmh", "4=50,0:09=45,24=42,500=50")
    assert_speeds(table)
    assert set(column(table, "geometry")) == {"calibrated"}
    assert "within 2 s of 500 s" in said
    table, said = counted(turned, "--known-kmh", "4=50")
    assert [bool(row["speed_kmh"]) for row in table] == [way == "right" for way in DIRECTIONS]
    assert "speeds going left are left out" in said


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (lambda: cars()[:, [0, 0]] + hiss(cars().shape, 0.002), "no delay"),
        (lambda: cars()[:, [0, 0]] * np.linspace([1, 0.3], [0.3, 1], len(cars())), "no delay"),
        (lambda: cars(spacing_m=0.03), "no delay"),
        (lambda: cars() * [0, 1] + hiss(cars().shape, 1e-4), "channel 1 is silent"),
        (lambda: cars() * [1, 0] + hiss(cars().shape, 0.05) * [0, 1], "channel 2 is silent"),
        (lambda: cars(turn_deg=90), "across the road"),
        (lambda: cars(spacing_m=1.5), "1 m is the most"),
    ],
)
def test_what_is_no_pair_is_counted_as_one_microphone_from_its_first_vehicle(counted, made, cause):
    table, said = counted(made(), *LANES)
    assert_all(table, [""] * len(MOTIONS))
    assert {(row["microphones"], row["geometry"], row["speed_kmh"]) for row in table} == {
        ("1", "none", "")
    }
    assert set(column(table, "doubts")) == {"dead_channel" if "silent" in cause else ""}
    assert (cause in said, "rough" in said, said.count("warning")) == (True, True, 2)


def test_the_geometry_waits_for_the_traffic_and_follows_a_recorder_that_is_moved(
    counted, monkeypatch
):
    monkeypatch.setattr(stream, "CHUNK", SECONDS * 8000)
    monkeypatch.setattr("wayside.counting.opening._ENOUGH_S", 40)
    monkeypatch.setattr("wayside.counting.pairing._ENOUGH_SWEEPS", 6)
    moved = cars(spacing_m=1.0, second_late_samples=-4.0, turn_deg=0)
    table, said = counted(np.vstack([hiss(cars().shape, 0.002), cars(), moved]), *LANES)
    assert column(table, "direction") == 2 * DIRECTIONS
    assert_speeds(table[:9])
    assert {(row["geometry"], row["speed_kmh"]) for row in table[9:]} == {("skewed", "")}
    assert "geometry changes" in said


@pytest.mark.parametrize(
    ("made", "doubt", "words"),
    [
        (lambda: cars() * 60, "clipped", "clips at"),
        (lambda: cars() / 400, "faint", "very faint"),
        (lambda: cars() / 8 + wind(len(cars()), np.random.default_rng(0)).T / 16, "wind", "wind"),
    ],
)
def test_poor_sound_is_named_rightly_and_the_rows_agree(counted, made, doubt, words):
    table, said = counted(made(), "--model", "road")
    doubts = column(table, "doubts")
    assert set(doubts) - {""} == {doubt}
    assert [not row["label"] for row in table] == [each in ("clipped", "wind") for each in doubts]
    assert f"{doubts.count(doubt)} of the {len(table)} vehicles" in said
    assert (words in said, said.count("warning")) == (True, 1)


def test_a_faint_opening_does_not_make_the_rest_clip(counted):
    table, said = counted(np.vstack([cars() / 60, cars()]))
    assert column(table, "direction") == 2 * DIRECTIONS
    assert "clip" not in said


def test_real_recordings_with_no_options(data):
    folder = data / "roads/real"
    scores = count(folder / "turned.mp3").scores(read_truth(folder / "turned.csv"))
    assert (scores.matched >= 10, scores.reports - scores.matched <= 1) == (True, True)
    assert scores.right_directions == 1
    with pytest.warns(match="no delay|rough"):
        vehicles = count(folder / "coincident.mp3").vehicles
    assert {(one.direction, one.speed_kmh) for one in vehicles} == {(None, None)}
    assert vehicles[0].time_s < 12
