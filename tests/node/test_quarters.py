"""Each quarter keeps its time heard, its counts and its speeds, however late written."""

import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.node.test_convoys import at_stage
from tests.support.logs import NOON, Moving, deployed, fetched
from tests.support.nodes import Bench, small_model, traffic
from wayside.logs.sites import sites_of
from wayside_node.energy.effort import FULL, REDUCED, SHUTDOWN
from wayside_node.report.resuming import pass_time
from wayside_node.store import bits
from wayside_node.store.quarters import ONE_MICROPHONE
from wayside_node.store.unpacking import Reader

HOUR_S = 3600


def quarters(bench, *keys):
    assert bench.node.flush()
    return [tuple(each[key] for key in keys) for each in bench.logged("quarter")]


def busy_road(hours, seed=1):
    """Convoys, some too long for the pool, so that their vehicles are told out of order."""
    chance, rows, at_ms, road = random.Random(seed), small_model()[1], 9000, []
    while at_ms < hours * HOUR_S * 1000:
        road.append((at_ms, 50, chance.choice(rows)))
        at_ms += chance.randint(900, 7000 if chance.random() < 0.85 else 300_000)
    return road


def test_the_codes_are_those_of_h264():
    """Table 9-2 of ITU-T H.264: 0 to 4 are 1, 010, 011, 00100 and 00101."""
    writer = bits.Writer()
    for number in range(5):
        writer.number(number)
    assert writer.data == bytes([0b1_010_011_0, 0b0100_0010, 0b1000_0000])


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(1 - 2**30, 2**30 - 1), st.integers(0, 25))))
def test_any_numbers_come_back(numbers):
    writer = bits.Writer()
    for number, order in numbers:
        writer.signed(number, order)
    reader = Reader(bytes(writer.data))
    assert [(reader.signed(order), order) for _, order in numbers] == numbers


def test_the_totals_alone_say_what_plain_arithmetic_says_of_the_vehicles():
    bench = deployed(busy_road(3), utc_s=NOON, source=Moving, capacity=4).run(3 * HOUR_S + 200)
    bench.node.stop()
    records = fetched(bench)
    singles = [record for record in records if record["kind"] == "vehicle"]
    passed_ms = [1000 * each["uptime_s"] + each["ms"] for each in singles]
    counts, speeds, free, last_ms = Counter(), Counter(), Counter(), {}
    for vehicle, at_ms in zip(singles, passed_ms, strict=True):
        quarter, way = at_ms // 900_000, ("", "right", "left").index(vehicle["direction"])
        counts[quarter, way, 3 + int(vehicle["label"][1])] += 1
        if vehicle["speed_kmh"]:
            cell = quarter, way, (vehicle["speed_kmh"] - 1) // 5
            speeds[cell] += 1
            free[cell] += at_ms - last_ms.get(way, 0) > 4000
        last_ms[way] = at_ms

    (site,) = sites_of([record for record in records if record["kind"] == "quarter"])
    periods = site.periods
    assert len(singles) > 300
    assert 0 < free.total() < speeds.total()
    for found, wanted in zip(
        (periods.rest, periods.rest_speeds, periods.rest_free_speeds),
        (counts, speeds, free),
        strict=True,
    ):
        assert {tuple(at): found[tuple(at)] for at in np.argwhere(found)} == +wanted
    over_50 = sum((each["speed_kmh"] or 0) > 50 for each in singles)
    assert (set(periods.lowest_kmh), periods.rest_speeds[:, :, 10:].sum()) == ({1}, over_50)
    assert periods.pairs.sum() == sum(b - a <= 10_000 for a, b in combinations(passed_ms, 2))
    assert (periods.utc_s - NOON).tolist() == list(range(0, 3 * HOUR_S + 1, 900))

    (whole,) = sites_of(records)
    assert whole.total == site.total == len(singles)
    assert whole.periods.rest.sum() == whole.periods.rest_free_speeds.sum() == 0
    assert whole.vehicles.free[whole.vehicles.speed_kmh > 0].sum() == free.total()
    (hourly,) = sites_of([record for record in records if record["kind"] == "hour"])
    assert (hourly.periods.rest_free_speeds[0] == periods.rest_free_speeds[:4].sum(axis=0)).all()


def test_stretches_are_booked_to_their_quarters_with_no_bias_from_rounding():
    bench, chance = deployed(utc_s=NOON), random.Random(2)
    journal, meter = bench.node.journal, bench.node.meter
    journal.hear(False)
    truth_ms = np.zeros(201)
    for quarter in range(200):
        start_ms = quarter * 900_000 + chance.randint(50_000, 890_000)
        for at_ms, on in ((start_ms, True), (start_ms + 45_400, False)):
            late_ms = chance.randint(0, 3000)
            bench.board.ms = at_ms + late_ms
            meter.charge(0)
            if chance.random() < 0.3:
                bench.node.flush()
            journal.hear(on, meter.uptime_s * 1000 + meter.ms - at_ms)
        inside_ms = min(45_400, (quarter + 1) * 900_000 - start_ms)
        truth_ms[quarter : quarter + 2] += inside_ms, 45_400 - inside_ms
    heard_s, deaf_s = np.array(quarters(bench, "heard_s", "deaf_s")[:199]).T
    assert np.abs(heard_s - truth_ms[:199] / 1000).max() < 1
    assert heard_s.sum() == pytest.approx(truth_ms[:199].sum() / 1000, rel=0.001)
    assert (deaf_s == 900 - heard_s).all()


def test_a_vehicle_at_the_start_of_a_stretch_is_not_taken_for_free_flow():
    bench = deployed(traffic(3, 100_000, 1000, 50) + traffic(4, 200_000, 9000), source=Moving)
    bench.node.journal.hear(False)
    bench.board.ms = 99_000
    bench.node.meter.charge(0)
    bench.node.journal.hear(True)
    bench.run(200).node.stop()
    assert [each["free_flow"] for each in bench.logged("vehicle") if each["speed_kmh"]] == [
        0,
        0,
        1,
        1,
    ]


def test_lost_sound_is_not_heard_and_doubts_mark_their_quarters():
    bench = Bench().run(1000)
    bench.node.journal.lose(200_000)
    bench.node.journal.doubt(ONE_MICROPHONE)
    bench.run(1000).node.journal.doubt(0)
    found = quarters(bench.run(1700), "heard_s", "doubts")[:4]
    assert found == [
        (pytest.approx(800, abs=4), 0),
        (pytest.approx(800, abs=4), 1),
        (900, 1),
        (900, 0),
    ]


@pytest.mark.parametrize(("wake", "unheard_s"), [("pin", 3 + 10), ("always", 3 + 2 + 10 + 2)])
def test_a_boot_a_pause_and_the_warm_up_after_each_are_not_heard(wake, unheard_s):
    bench = Bench(wake=wake, audio={"warm_up_ms": 2000})
    board, watch = bench.board, bench.node.watch
    board.wait(3000)
    watch.begin()
    board.wait(60_000)
    watch.pause(True)
    board.wait(10_000)
    watch.pause(False)
    board.wait(900_000)
    assert quarters(bench, "heard_s")[0] == (900 - unheard_s,)


def test_a_shutdown_is_not_heard_from_its_first_second_to_its_last():
    bench = at_stage(Bench().run(8), SHUTDOWN)
    began_s = bench.node.meter.uptime_s
    at_stage(bench.run(9 * HOUR_S + 2800), FULL)
    ended_s = bench.node.meter.uptime_s
    found = quarters(bench.run(HOUR_S), "uptime_s", "heard_s", "stage")
    assert found[:41] == [
        (0, began_s, "shutdown"),
        *((900 * at, 0, "shutdown") for at in range(1, 39)),
        (35_100, pytest.approx(36_000 - ended_s, abs=1), "shutdown"),
        (36_000, 900, "full"),
    ]
    assert [hour["length_s"] for hour in bench.logged("hour")[:10]] == [HOUR_S] * 10


@pytest.mark.parametrize("fault", ["supply", "disk"])
def test_quarters_that_cannot_be_written_wait_in_bounded_ram_and_lose_no_vehicle(fault):
    bench = deployed(traffic(800, every_ms=540_000), source=Moving, heartbeat_s=3600, flush_s=3600)
    bench.node.flush()
    bench.board.voltage_mv, bench.storage.broken = (1600, 0) if fault == "supply" else (3000, 1)
    bench.run(5 * 86_400)
    assert len(bench.node.journal.totals.block.data) < 2100
    bench.board.voltage_mv, bench.storage.broken = 3000, False
    found = quarters(bench.run(3 * HOUR_S), "length_s", "counts")
    assert sum(sum(counts.values()) for _, counts in found) == 800
    assert sum(length_s for length_s, _ in found) == bench.node.meter.uptime_s
    assert {length_s for length_s, _ in found[:150]} == {found[-2][0]} == {900}


def test_an_hour_that_an_anchor_begins_has_not_the_stage_of_the_last():
    bench = at_stage(at_stage(Bench(), REDUCED).run(600), FULL).run(600)
    bench.node.anchor(1000 * HOUR_S + 60)
    assert bench.run(200).node.flush()
    assert [hour["stage"] for hour in bench.logged("hour")] == ["reduced", "full"]


@pytest.mark.parametrize("drift_s", [-3, 3])
def test_a_clock_that_is_corrected_leaves_no_sliver_of_a_quarter(drift_s):
    bench = deployed(utc_s=NOON).run(1000)
    bench.node.anchor(NOON + bench.node.meter.uptime_s + drift_s)
    assert quarters(bench.run(2000), "length_s")[:3] == [(900,), (900 - drift_s,), (900,)]


@pytest.mark.parametrize("deaf", [True, False])
def test_the_time_that_a_latched_node_was_off_takes_a_few_bytes_and_has_its_quarters(deaf):
    bench = Bench()
    pass_time(bench.node.journal, 1000, 361_000, deaf, REDUCED)
    bench.node.meter.go_on(1000, 360_000, 1)
    off_s = 0 if deaf else 900
    heard = [(900,), (100 if deaf else 900,), *[(off_s,)] * 399]
    assert quarters(bench, "heard_s")[:-1] == heard
    assert len(bench.storage.files["state.bin"]) < 250
