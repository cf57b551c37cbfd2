"""Deaf time and the lowest stage belong to the hours in which they fell, however late written."""

import pytest

from tests.node.test_convoys import at_stage
from tests.support.nodes import Bench, traffic
from wayside_node.energy.effort import FULL, REDUCED, SHUTDOWN
from wayside_node.report.resuming import pass_time

HOUR_S = 3600


def hours(bench):
    """Start, length, deaf seconds and stage."""
    assert bench.node.flush()
    keys = ("uptime_s", "length_s", "deaf_s", "stage")
    return [tuple(hour[key] for key in keys) for hour in bench.logged("hour")]


def about(*expected):
    return [(start, length, pytest.approx(s, abs=3), at) for start, length, s, at in expected]


def test_a_shutdown_is_deaf_from_its_first_second_to_its_last():
    bench = at_stage(Bench().run(8), SHUTDOWN)
    began_s = bench.node.meter.uptime_s
    at_stage(bench.run(9 * HOUR_S + 2800), FULL)
    ended_s = bench.node.meter.uptime_s
    assert hours(bench.run(HOUR_S + 900))[:4] == about(
        (0, HOUR_S, HOUR_S - began_s, "shutdown"),
        (HOUR_S, 8 * HOUR_S, 8 * HOUR_S, "shutdown"),
        (9 * HOUR_S, HOUR_S, ended_s - 9 * HOUR_S, "shutdown"),
        (10 * HOUR_S, HOUR_S, 0, "full"),
    )


@pytest.mark.parametrize("fault", ["supply", "disk"])
def test_hours_that_wait_to_be_written_keep_a_jam_apart_from_the_traffic(fault):
    jam = traffic(1, 6 * HOUR_S * 1000 + 600_000, loud_ms=4 * HOUR_S * 1000)
    bench = Bench(traffic(6, every_ms=HOUR_S * 1000, loud_ms=1) + jam, stuck_ms=1000, quiet_ms=0)
    bench.node.flush()
    bench.board.voltage_mv, bench.storage.broken = (1600, 0) if fault == "supply" else (3000, 1)
    bench.run(11 * HOUR_S + 900)
    bench.board.voltage_mv, bench.storage.broken = 3000, False
    assert hours(bench)[:5] == about(
        (0, HOUR_S, 0, "full"),
        (HOUR_S, HOUR_S, 0, "full"),
        (2 * HOUR_S, 5 * HOUR_S, 3000, "full"),
        (7 * HOUR_S, 3 * HOUR_S, 3 * HOUR_S, "full"),
        (10 * HOUR_S, HOUR_S, 603, "full"),
    )
    counts = [sum(hour["counts"].values()) for hour in bench.logged("hour")]
    assert counts[:5] == [1, 1, 5, 0, 0]


def test_an_hour_that_an_anchor_begins_has_not_the_stage_of_the_last():
    bench = at_stage(at_stage(Bench(), REDUCED).run(600), FULL).run(600)
    bench.node.anchor(1000 * HOUR_S + 60)
    assert [hour[3] for hour in hours(bench.run(200))] == ["reduced", "full"]


@pytest.mark.parametrize(
    ("deaf", "expected"),
    [
        (True, [(0, 3600, 2600), (3600, 356_400, 356_400), (360_000, 1000, 1000)]),
        (False, [(0, 3600, 0), (360_000, 1000, 0)]),
    ],
)
def test_the_time_that_a_latched_node_was_off_is_shared_out_too(deaf, expected):
    bench = Bench()
    pass_time(bench.node.journal, 1000, 361_000, deaf, REDUCED)
    bench.node.meter.go_on(1000, 360_000, 1)
    found = hours(bench)
    assert [hour[:3] for hour in found] == expected
    assert found[-1][3] == "reduced"
