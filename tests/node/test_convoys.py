"""The life of a vehicle, from the trigger to its report."""

import io
from array import array

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.nodes import Bench, small_model, traffic
from wayside_node.energy.effort import COUNTING, SHUTDOWN
from wayside_node.energy.ledger import NB, SPODES, USER, Energy, Ledger
from wayside_node.engine.pool import Pool
from wayside_node.errors import WaysideError
from wayside_node.model import Model
from wayside_node.sensing.source import NOTHING, SENSED, Source


def engine_answers(count, steps):
    classifier, rows = small_model()
    pool = Pool(Model(io.BytesIO(classifier.blob)), Ledger(), count)
    for row in rows[:count]:
        pool.admit(array("i", row))
    pool.refine(steps)
    return [(classifier.classes[pool.label(slot)], pool.spodes(slot)) for slot in range(count)]


def answers(bench):
    by_number = sorted(bench.lines("vehicle"), key=lambda line: line["number"])
    return [(line["label"], line["spodes"]) for line in by_number]


def test_with_no_limits_every_vehicle_gets_the_whole_ensemble():
    bench = Bench(traffic(40), settled_bits=0).run(100)
    assert answers(bench) == engine_answers(40, 10_000)


@pytest.mark.parametrize("limit", [{"steps": 0}, {"allowance_uj": 0}, {"deadline_ms": 0}])
def test_naive_bayes_is_paid_for_even_if_nothing_else_is(limit):
    assert answers(Bench(traffic(10), **limit).run(40)) == engine_answers(10, 0)


@settings(max_examples=25)
@given(st.integers(1, 12), st.integers(0, 60), st.integers(1, 5), st.sampled_from(["mmif", "rr"]))
def test_counted_work_never_overspends(count, allowance_uj, capacity, scheduler):
    bench = Bench(
        traffic(count), allowance_uj=allowance_uj, capacity=capacity, scheduler=scheduler
    ).run(40)
    counted = bench.node.meter.ledger.counted
    each_nj = max(allowance_uj * 1000, bench.node.pool.nb_nj)
    assert counted[NB].nanojoules + counted[SPODES].nanojoules <= count * each_nj
    assert sorted(line["number"] for line in bench.lines("vehicle")) == list(range(1, count + 1))
    assert all(line["spent_uj"] <= line["allowance_uj"] for line in bench.lines("convoy"))


def test_a_convoy_pools_its_steps_and_the_first_to_come_cannot_take_them_all():
    bench = Bench(traffic(8), steps=2, scheduler="mmif", settled_bits=0).run(40)
    spodes = [spodes for _, spodes in answers(bench)]
    assert sum(spodes) == bench.lines("convoy")[0]["steps"] == 16
    assert max(spodes) > 2
    assert min(spodes) < 2


def test_refining_starts_between_arrivals():
    bench = Bench(traffic(2), steps=4).run(2)
    assert bench.node.pool.spodes(0) == 2
    assert not bench.lines("vehicle")


SLOW = {"cycles": {"step": 1_250_000}, "settled_bits": 0}  # 10 ms a step


def test_the_deadline_ends_refining():
    (line,) = Bench(traffic(8), deadline_ms=105, **SLOW).run(40).lines("convoy")
    assert line["steps"] == 10
    assert line["refined_us"] <= 105_000


def test_the_next_vehicle_interrupts_refining_and_joins_the_convoy():
    vehicles = traffic(7, every_ms=1000) + traffic(1, start_ms=9100, loud_ms=15)
    bench = Bench(vehicles, gap_ms=2000, steps=4, deadline_ms=5000, **SLOW).run(30)
    last = bench.lines("vehicle")[-1]
    assert last["uptime_s"] * 1000 + last["ms"] < 9130
    assert [(line["vehicles"], line["steps"]) for line in bench.lines("convoy")] == [(8, 32)]


def test_convoys_end_at_a_gap_or_when_they_have_been_held_long_enough():
    vehicles = traffic(3) + traffic(20, start_ms=60_000)
    bench = Bench(vehicles, hold_ms=21_000).run(200)
    assert [line["vehicles"] for line in bench.lines("convoy")] == [3, 11, 9]


def test_background_and_unsure_are_counted_apart():
    bench = Bench(traffic(60), background="c2", unsure_percent=80).run(3700)
    lines = bench.lines("vehicle")
    for line in lines:
        if line["confidence"] != 80:
            sure = "vehicle" if line["confidence"] > 80 else "unsure"
            assert line["result"] == ("background" if line["label"] == "c2" else sure)
    hour = bench.logged("hour")[0]
    results = [line["result"] for line in lines]
    assert hour["background"] == results.count("background") > 0
    assert hour["unsure"] == results.count("unsure") > 0
    assert sum(hour["counts"].values()) == results.count("vehicle") > 0


def test_a_background_that_is_no_class_is_refused():
    with pytest.raises(WaysideError, match="background must be one of c0, c1, c2"):
        Bench(background="rain")


def test_the_callback_hears_each_vehicle_and_is_charged():
    bench = Bench(traffic(3))
    heard = []

    def callback(vehicle):
        heard.append(vehicle)
        bench.board.wait(100)
        return 5000

    bench.board.on_result = callback
    bench.node.anchor(1_800_000_000)
    bench.run(30).node.meter.post()
    assert heard == [
        line | {"name": "node", "utc_s": 1_800_000_000 + line["uptime_s"]}
        for line in bench.lines("vehicle")
    ]
    spent_uj = bench.node.meter.ledger.spent(Energy(), USER).microjoules()
    assert spent_uj == pytest.approx(3 * (10_000 + 5000), abs=300)


def at_stage(bench, stage):
    bench.node.pacing.full_effort.stage = stage
    bench.node.plan()
    return bench


def test_counting_reads_no_sensor_and_the_hour_records_the_stage():
    bench = Bench(traffic(5))
    bench.board.read = None
    at_stage(bench, COUNTING).run(3700)
    assert [line["result"] for line in bench.lines("vehicle")] == ["counted"] * 5
    assert [bench.logged("hour")[0][key] for key in ("stage", "counted")] == ["counting", 5]


def test_a_shutdown_saves_everything_and_then_writes_nothing_until_it_is_revived():
    bench = at_stage(Bench(traffic(3) + traffic(9, 60_000, 3_000_000)).run(7), SHUTDOWN)
    assert len(bench.logged("vehicle")) == 3
    writes = bench.storage.writes
    bench.run(10_000)
    assert (bench.storage.writes, len(bench.lines("vehicle"))) == (writes, 3)
    at_stage(bench, 0).run(3000)
    assert len(bench.lines("vehicle")) == 4
    hours = bench.logged("hour")
    assert [hour["stage"] for hour in hours] == ["shutdown"] * 3 + ["full"]
    assert [hour["deaf_s"] for hour in hours] == pytest.approx([3593, 3600, 2807, 0], abs=10)


class Ears(Source):
    """Always listening, in blocks of 128 ms. It hears a vehicle in every eighth."""

    active = True
    slack_ms = 80

    def __init__(self, board, *_):
        self.board = board
        self.blocks = self.longest_away_ms = self.left_at = 0

    def sense(self, readings, effort):
        self.longest_away_ms = max(self.longest_away_ms, self.board.ms - self.left_at)
        self.board.wait(128)
        self.left_at = self.board.ms
        self.blocks += 1
        readings[:] = array("i", small_model()[1][self.blocks // 8 % 100])
        return NOTHING if self.blocks % 8 or self.blocks > 320 else SENSED


def test_a_running_source_is_never_kept_waiting_beyond_its_slack():
    bench = Bench(source=Ears, wake="always", hold_ms=9000, deadline_ms=5000, **SLOW)
    bench.board.on_result = lambda _: bench.board.wait(10)
    bench.run(70)
    assert answers(bench) == engine_answers(41, 10_000)[1:]
    assert bench.node.source.longest_away_ms <= Ears.slack_ms
    assert bench.board.longest_sleep_ms == 0


def test_after_an_error_the_rails_are_off_and_no_vehicle_is_lost():
    bench = Bench(traffic(3) + traffic(1, 60_000)).run(7)
    bench.board.rails.add("microphone")
    bench.node.recover("ValueError: odd", 20_000)
    assert not bench.board.rails
    assert bench.board.ms >= 27_000
    assert len(bench.run(60).lines("vehicle")) == 4
    assert [(e["code"], e["text"]) for e in bench.lines("error")] == [
        ("exception", "ValueError: odd")
    ]


def test_a_full_buffer_reports_its_most_settled_vehicle_early():
    classifier, rows = small_model()
    pool, leaving = Pool(Model(io.BytesIO(classifier.blob)), Ledger(), 4), []
    numbers = []
    for number, row in enumerate(rows[:12], 1):
        if pool.count == 4:
            slot = pool.most_settled()
            leaving.append(numbers.pop(slot))
            pool.remove(slot)
        pool.admit(array("i", row))
        numbers.append(number)
    assert leaving not in (list(range(1, 9)), list(range(4, 12)))  # neither oldest nor newest
    bench = Bench(traffic(12), capacity=4, steps=0).run(60)
    assert [line["number"] for line in bench.lines("vehicle")] == leaving + numbers
