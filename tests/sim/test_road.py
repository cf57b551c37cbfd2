"""The rendered road against geometry, and the scoring against brute force."""

import random
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.signal import coherence

from wayside_sim.scoring import Crossing, match, score
from wayside_sim.sound.road import Mover, Site, Still, random_road, render
from wayside_sim.sound.voices import LOOP, Loop, Voice, voice_of
from wayside_sim.world.headways import headway_s

BARE = Site(reflection=0, noise_counts=0, height_m=0.3, spacing_m=0.5)
HISS = np.random.default_rng(0).normal(0, 100, LOOP)


def lag_samples(swing, at_s):
    """How much later the second microphone hears it."""
    first, second = swing[round(at_s * 8000) - 100 :][:200].T
    return np.argmax(np.correlate(second, first, "full")) - 199


@pytest.mark.parametrize(("direction", "sign", "lane_m"), [("right", 1, 5), ("left", -1, 8.5)])
def test_the_delay_sweeps_as_the_geometry_says(direction, sign, lane_m):
    mover = Mover(4, direction, 36, Voice("car", Loop(HISS), (0,)))
    swing, truth = render(8, [mover], site=BARE)
    assert truth == [Crossing(4, direction, 36, "car")]
    for time_s in (-2, -0.5, 0, 0.3, 2):
        u = 10 * time_s / lane_m
        expected = -sign * 0.5 / 343 * 8000 * u / np.hypot(1, u)
        assert lag_samples(swing, 4 + time_s) == pytest.approx(expected, abs=1)


def test_a_tone_is_doppler_shifted_and_falls_with_distance():
    tone = Voice("car", Loop(100 * np.sin(2 * np.pi * np.arange(LOOP) / 8)), (0,))
    swing = render(8, [Mover(4, "right", 72, tone)], site=BARE).swing[:, 0]
    for start_s, hz in ((1, 1000 * 343 / 323), (6, 1000 * 343 / 363)):
        heard = np.abs(np.fft.rfft(swing[8000 * start_s :][:8000]))
        assert np.argmax(heard) == pytest.approx(hz, abs=2)
    assert np.abs(swing).max() == pytest.approx(100 * 6 / 5, rel=0.03)


def test_a_fixed_sound_keeps_one_delay():
    swing = render(4, [], [Still(0, HISS, 6, 8)], BARE).swing
    assert {lag_samples(swing, at_s) for at_s in (0.5, 2, 3.5)} == {-7}  # 0.5 m * 6/10


@pytest.mark.parametrize("samples", [1024, 16000, 32000])
def test_a_clips_voice_is_steady_at_the_level_of_its_peak(samples):
    swell = 1 / np.hypot(1, (np.arange(samples) - samples / 2) / 4000)
    steady = voice_of(HISS[:samples] * swell, "car").sound.at(np.arange(LOOP, dtype=np.float32))
    assert steady.reshape(16, -1).std(axis=1) == pytest.approx(np.full(16, 95), rel=0.15)


def test_diffuse_noise_shares_only_its_bass_and_echoes_outlast_their_sound():
    town = render(8, [], site=replace(BARE, diffuse_counts=50, spacing_m=0.3)).swing
    hz, shared = coherence(*town.T, fs=8000)
    assert shared == pytest.approx(np.sinc(2 * hz * 0.3 / 343) ** 2, abs=0.12)
    windy = render(8, [], site=replace(BARE, wind_counts=50)).swing
    assert windy.std() > 20
    assert coherence(*windy.T)[1].max() < 0.2
    walled = render(5, [], [Still(0, HISS[:24000], 0, 5)], replace(BARE, reverberation=1)).swing
    assert walled[8000:24000, 0].std() == pytest.approx(100 * 2**0.5, rel=0.1)
    assert walled[24000:24400, 0].std() > 50 > 1 > walled[32000:, 0].std()


def test_a_road_is_the_same_for_the_same_seed():
    first, again, other = (random_road(14, 900, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.counts, again.counts)
    assert first.truth == again.truth != other.truth


# A lane's flow, and the measured share of its headways under 3 s, from least to most by road.
@pytest.mark.parametrize(
    ("per_hour", "least", "most"), [(29, 0.03, 0.08), (144, 0.10, 0.20), (581, 0.42, 0.50)]
)
def test_headways_keep_the_flow_and_the_share_of_close_followers(per_hour, least, most):
    rng = random.Random(0)
    gaps_s = np.array([headway_s(per_hour, rng) for _ in range(20_000)])
    assert 3600 / gaps_s.mean() == pytest.approx(per_hour, rel=0.03)
    assert least < np.mean(gaps_s < 3) < most


def test_matching_makes_the_most_pairs_and_then_the_closest():
    rng = random.Random(0)
    for _ in range(150):
        true, told = ([rng.uniform(0, 6) for _ in range(rng.randrange(5))] for _ in range(2))

        def worth(pairs, true=true, told=told):
            apart = [abs(true[a] - told[b]) for a, b in pairs if b < len(told)]
            near = [gap**2 for gap in apart if gap <= 1]
            return len(near), -sum(near)

        every = permutations(range(max(len(true), len(told))), len(true))
        pairs = match(true, told)
        assert len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})
        assert len(pairs) == worth(pairs)[0]
        assert worth(pairs) == pytest.approx(max(worth(enumerate(order)) for order in every))


def test_matching_avoids_unlike_pairs_but_loses_none_for_it():
    assert match([0, 0.2], [0, 0.2], unlike=lambda a, b: a == b) == [(0, 1), (1, 0)]
    assert match([0.1], [1.1], unlike=lambda a, b: True) == [(0, 0)]


def test_scores_keep_misses_and_false_reports_apart():
    truth = [Crossing(10 * n, "right", 50, "car") for n in range(4)]
    told = [
        Crossing(0.5, "right", 45, "car"),
        Crossing(10.1, "left", 60, "bus"),
        Crossing(19.8, "right", 47.5),
        Crossing(31.5, "right", 50, "car"),
    ]
    assert score(truth, told).summary() == pytest.approx(
        {
            **{"vehicles": 4, "reports": 4, "matched": 3, "found": 0.75, "false": 0.25},
            **{"total_error": 0, "right_directions": 2 / 3, "right_labels": 0.5},
            **{"speed_error": 0.1, "speed_bias": -0.05, "time_error_s": 0.2},
        }
    )
    assert score([], told).found is None
