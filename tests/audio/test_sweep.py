"""Finding vehicles with two microphones, and with one."""

import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from tests.support.passes import CONVOY, car, find, road
from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_node.audio.sweep import grid, plain
from wayside_node.audio.sweep.sound_map import SoundMap
from wayside_sim.sound import to_counts
from wayside_sim.sound.counts import to_swing
from wayside_sim.sound.passes import PassFinder
from wayside_sim.sound.road import Mover, Site, Still, render
from wayside_sim.sound.voices import Voice
from wayside_sim.twins import sweep_twin

APART = ((4, "right", 50), (8, "left", 60), (12, "right", 45))


def assert_found(passes, vehicles, within_s=0.35):
    assert [one.time_s for one in passes] == pytest.approx([v[0] for v in vehicles], abs=within_s)


@pytest.mark.parametrize("site", [{}, {"spacing_m": 0.18}, {"second_late_samples": 0.5}])
def test_vehicles_that_follow_or_cross_are_parted_with_their_directions_and_speeds(site):
    passes, warnings = find(road(**site), spacing_m=site.get("spacing_m", 0.3))
    assert_found(passes, CONVOY)
    assert [one.direction for one in passes] == [each[1] for each in CONVOY]
    errors = [one.speed_kmh / each[2] - 1 for one, each in zip(passes, CONVOY, strict=True)]
    assert np.median(np.abs(errors)) < 0.1
    assert not warnings


def test_the_lanes_give_the_speeds_and_change_nothing_else():
    finder = PassFinder(2, 0.3)
    bare = sorted(finder.feed(road()) + finder.finish(), key=lambda one: one.time_s)
    assert [one.speed_kmh for one in bare] == [None] * len(CONVOY)
    assert [one.time_s for one in bare] == [one.time_s for one in find(road())[0]]


def test_how_the_sound_is_cut_into_pieces_changes_nothing():
    finder, found = PassFinder(2, 0.3, Site().lanes_m), []
    for piece in np.split(road(), [1, 1, 700, 5000, 70_001]):
        found += finder.feed(piece)
    assert sorted(found + finder.finish(), key=lambda one: one.time_s) == find(road())[0]


def test_a_long_vehicle_is_one_and_is_dated_by_its_middle():
    lorry = Voice("lorry", car().sound, axles_m=(-3.5, 3.5))
    passes, _ = find(render(10, [Mover(5, "right", 35, lorry)]).counts)
    assert_found(passes, [(5,)], within_s=0.2)
    assert passes[0].speed_kmh == pytest.approx(35, rel=0.1)


def test_a_vehicle_is_found_though_most_of_its_approach_or_departure_is_missed():
    counts = road(((4, "right", 50),), 8)
    assert_found(find(counts[round(3.5 * RATE_HZ) :])[0], [(0.5,)])
    assert_found(find(counts[: round(4.5 * RATE_HZ)])[0], [(4,)])


def test_sounds_that_stand_still_are_no_vehicles_even_one_after_another_along_the_road():
    random = np.random.default_rng(0)
    swell = 200 * np.hanning(2 * RATE_HZ) * random.standard_normal(2 * RATE_HZ)
    whistle = 200 * np.sin(np.arange(RATE_HZ) * 0.9)
    stills = [Still(1, swell, -9, 4), Still(3, swell, 9, 4), Still(7, swell, 1, 5)]
    counts = render(14, [], [*stills, Still(11, whistle, 4, 4)]).counts
    assert find(counts) == ([], [])
    assert find(counts[:, 0], 1)[0]  # by their level alone, they are


def test_no_gain_needs_another_threshold_and_noise_alone_gives_nothing():
    swing = to_swing(road())
    for gain in (0.3, 3):
        assert_found(find(to_counts(swing * gain))[0], CONVOY)
    noise = np.random.default_rng(1).normal(0, 50, (60 * RATE_HZ, 2))
    assert find(to_counts(noise)) == find(to_counts(0 * noise[:RATE_HZ])) == ([], [])


def test_one_microphone_parts_vehicles_at_the_peaks_and_ignores_a_bang():
    vehicles = ((4, "right", 50), (6, "right", 55), (8, "right", 50))
    swing = to_swing(road(vehicles, 20))[:, 0]
    swing[17 * RATE_HZ :][:3000] += np.random.default_rng(0).normal(0, 300, 3000)
    passes, _ = find(to_counts(swing), 1)
    assert_found(passes, vehicles)
    assert {(one.direction, one.speed_kmh) for one in passes} == {("", None)}


@pytest.mark.parametrize(
    ("gains", "code"),
    [
        ([[1, 0], [0, 0]], "dead_sensor"),
        ([[0, 0], [0, 1]], "dead_sensor"),
        ([[1, 1], [0, 0]], "same_channels"),
        ([[1, 0], [0, -1]], "swapped_channels"),
    ],
)
def test_a_faulty_pair_is_warned_of_and_one_microphone_counts(gains, code):
    later = tuple((time_s + 4, *rest) for time_s, *rest in APART)
    passes, warnings = find(to_counts(to_swing(road(later, 20)) @ np.array(gains)))
    assert warnings == [code]
    assert_found(passes, later)
    assert {one.direction for one in passes} == {""}


def test_a_pair_that_is_mended_is_trusted_again():
    swing = to_swing(road(APART))
    passes, _ = find(to_counts(np.vstack([swing * [1, 0], swing])))
    assert [one.direction for one in passes] == ["", "", "", "right", "left", "right"]


def test_swapped_microphones_are_noticed_by_the_lanes_and_then_give_no_direction():
    counts = np.tile(road(((2, "right", 50), (6, "left", 50)), 8), (14, 1))
    assert find(counts)[1] == []
    passes, warnings = find(counts[:, ::-1])
    assert (warnings, len(passes)) == (["swapped_channels"], 28)
    assert [(one.direction, one.speed_kmh) for one in passes[-4:]] == [("", None)] * 4


def test_the_filter_is_the_least_squares_predictor_of_the_steps():
    steps = lfilter([1], [1, -0.9, 0.6], np.random.default_rng(0).normal(0, 30, 400))
    lagged = np.array([steps[lag:] @ steps[: len(steps) - lag] for lag in range(5)])
    state = [0] * grid.STATE_SIZE
    state[grid.LAGGED : grid.FILTER] = [grid.WORD_BIAS + round(x / 2) for x in lagged] * 2
    plain.whiten(state)
    lagged[0] *= 65 / 64
    shares = (np.array(state[grid.FILTER :][:4]) - grid.WORD_BIAS) / 1024
    assert shares == pytest.approx(-solve_toeplitz(lagged[:4], lagged[1:]), abs=0.01)


@pytest.mark.parametrize(
    ("spacing_mm", "lanes", "offset_us"), [(100, 2, -300), (300, 3, 0), (1000, 2, 550)]
)
def test_the_twin_equals_the_plain_kernels(spacing_mm, lanes, offset_us):
    counts = road()[42 * BLOCK : 56 * BLOCK][:, [0, 0, 1][-lanes:]].copy()
    counts[:BLOCK] = np.random.default_rng(0).choice([0, 4095], (BLOCK, lanes))
    counts[BLOCK : 2 * BLOCK] = 7
    sizes = spacing_mm, lanes
    maps = SoundMap(*sizes, plain, offset_us), sweep_twin.SoundMap(*sizes, offset_us)
    blocks = [np.ascontiguousarray(block).ravel().data for block in np.split(counts, 14)]
    peaks = 0
    for block in blocks[:9] + [None] + blocks[9:] + [None] * 12:
        seen = []
        for each in maps:
            each.hear(block) if block else each.skip()
            state = each.state.tolist()
            each.focus(30, 1)
            found = [state[at : at + 3] for at in (grid.PEAKS, grid.PEAKS + 3) if state[at]]
            questions = each.still(166), each.fit(100, 50, 200)
            seen.append((state[grid.ACTIVITY : grid.PEAKS], found, questions))
        assert seen[0] == seen[1]
        peaks += len(seen[0][1])
    assert peaks


def test_the_busy_road_is_counted(data):
    import soundfile

    from wayside.counting import read_truth
    from wayside_sim.scoring import Crossing, score

    samples, _ = soundfile.read(data / "roads/busy.flac", 395 * RATE_HZ)
    finder = PassFinder(2, 0.3, (4, 7.5))
    passes = finder.feed(to_counts(samples * 2048)) + finder.finish()
    truth = [one for one in read_truth(data / "roads/busy.csv") if one.time_s < 395]
    scores = score(truth, [Crossing(one.time_s, one.direction, one.speed_kmh) for one in passes])
    assert scores.found >= 0.95
    assert scores.false <= 0.04
    assert scores.speed_error <= 0.07


def test_a_late_channel_is_allowed_for_by_its_setting():
    counts = road(second_late_samples=-3)
    assert len(find(counts)[0]) < len(CONVOY)
    finder = PassFinder(2, 0.3, offset_us=375)
    assert_found(sorted(finder.feed(counts) + finder.finish(), key=lambda p: p.time_s), CONVOY)


@pytest.mark.parametrize(
    ("site", "fits"),
    [
        ({}, True),
        ({"second_late_samples": 0.5}, True),
        ({"spacing_m": 0.2}, False),
        ({"spacing_m": 0.4}, False),
        ({"second_late_samples": -2}, False),
    ],
)
def test_the_node_checks_its_geometry_and_gives_no_speeds_while_it_is_wrong(site, fits):
    passes, warnings = find(np.tile(road(APART, **site), (12, 1)))
    assert ("geometry" not in warnings) == fits
    assert {bool(one.speed_kmh) for one in passes if one.time_s > 170} <= {fits}


def test_one_microphone_takes_neither_a_voice_nor_a_clatter_for_a_vehicle():
    t = np.arange(3 * RATE_HZ) / RATE_HZ
    voice = sum(np.sin(2 * np.pi * hz * t) for hz in range(310, 3600, 310)) / 2
    clatter = np.random.default_rng(0).normal(0, 1, len(t)) * (1 + 0.4 * np.sin(24.5 * t))
    swing = to_swing(road(APART, 30))[:, 0]
    for start_s, sound in ((19, voice), (25, clatter)):
        swing[start_s * RATE_HZ :][: len(t)] += 30 * np.hanning(len(t)) * sound
    assert_found(find(to_counts(swing), 1)[0], APART)
