import pytest

from benchmarks.detection import detect
from benchmarks.scenes import scene, score
from wayside_node.audio.detector import ENDED, Detector
from wayside_node.errors import WaysideError
from wayside_node.settings import Options

QUIET, LOUD = [2000], [3200]


def vehicles_in(levels, detector=None, **options):
    """The block at which each vehicle ends."""
    detector = detector or Detector(Options(options))
    return [
        at for at, cdb in enumerate(levels) if detector.hear(cdb) == ENDED and detector.vehicle
    ]


def test_a_dip_does_not_split_a_vehicle_but_a_gap_does():
    assert len(vehicles_in(QUIET * 20 + LOUD * 10 + QUIET * 5 + LOUD * 10 + QUIET * 20)) == 1
    assert vehicles_in(QUIET * 20 + LOUD * 10 + QUIET * 6 + LOUD * 10 + QUIET * 20) == [35, 51]


def test_a_level_between_release_and_onset_holds_a_vehicle_but_starts_none():
    between = [2700] * 12
    options = {"onset_db": 8, "release_db": 3}
    assert vehicles_in(QUIET * 20 + between + QUIET * 20, **options) == []
    assert (
        len(vehicles_in(QUIET * 20 + LOUD * 6 + between + LOUD * 6 + QUIET * 20, **options)) == 1
    )


def test_a_bang_is_no_vehicle():
    assert vehicles_in(QUIET * 20 + [6000] * 4 + QUIET * 20) == []


def test_the_floor_follows_a_shower_that_builds_up():
    building = list(range(2000, 4000, 5))
    assert len(vehicles_in(QUIET * 20 + building + [5200] * 20 + [4000] * 20)) == 1


def test_a_noise_that_never_ends_is_cut_at_the_maximum_and_becomes_the_floor():
    ends = vehicles_in(QUIET * 20 + LOUD * 500 + [4400] * 10 + LOUD * 10, max_vehicle_ms=2560)
    assert ends == [20 + 20, 535]


def test_the_floor_is_kept_across_a_sleep():
    detector = Detector(Options())
    vehicles_in(QUIET * 20 + LOUD * 3, detector)
    detector.interrupt()
    woken_inside = LOUD * 20 + QUIET * 10
    assert len(vehicles_in(woken_inside, detector)) == 1
    assert vehicles_in(woken_inside) == []  # what a cold start would have made of it


def test_a_floor_measured_inside_a_vehicle_falls_in_time_for_the_next():
    assert len(vehicles_in([4000] * 20 + QUIET * 16 + LOUD * 20 + QUIET * 10)) == 1


@pytest.mark.parametrize(
    ("table", "named"),
    [
        ({"hang_ms": 0.5}, "audio.hang_ms"),
        ({"microphone_pin": 27}, "audio.geophone_pin"),
        ({"onset": 3}, "audio.onset is not a setting"),
    ],
)
def test_bad_options_are_named(table, named):
    with pytest.raises(WaysideError, match=named):
        Options(table)


def test_street_clips_over_held_out_rain_are_each_detected_once(data):
    road = scene("held-out")
    found = score(road, detect(road.counts))
    assert found.once >= 0.95
    assert found.false_per_hour <= 10
