import io
from array import array

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.models import mixed_dataset, paper_model
from tests.support.runtimes import firmware_pico
from wayside.learn import reference
from wayside.twin import Twin, scheduler_keys
from wayside_node.energy.ledger import FLASH, NB, SPODES, Energy, Ledger
from wayside_node.engine.pool import Pool
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.errors import WaysideError
from wayside_node.model import MISSING, Model
from wayside_node.service.rows import Feeder

DATASET = mixed_dataset()
ENSEMBLE, CLASSIFIER = paper_model(DATASET)
READINGS = CLASSIFIER.readings_of(DATASET)
HISTORY = Twin(CLASSIFIER.model).history(READINGS)


def pool_of(count, scheduler="mmif", ledger=None, model=CLASSIFIER.model):
    pool = Pool(model, ledger or Ledger(), count, scheduler)
    for row in READINGS[:count].tolist():
        pool.admit(array("i", row))
    return pool


def nanojoules(energy):
    return energy.joules * 10**9 + energy.nanojoules


def test_probabilities_follow_equation_3_in_float64():
    pool = pool_of(200)
    pool.refine()
    found = np.array([list(pool.probabilities(slot)) for slot in range(200)]) / 16384
    expected = reference.probabilities(ENSEMBLE, DATASET.columns_for(ENSEMBLE.attributes)[:200])
    assert np.abs(found - expected).max() < 0.003


def test_a_vehicle_with_no_usable_reading_gets_the_prior_and_no_spode():
    pool = Pool(CLASSIFIER.model, Ledger(), 1)
    pool.admit(array("i", [MISSING] * 4 + [-1, 4, MISSING]))
    assert pool.refine() == 0
    assert list(pool.probabilities(0)) == pytest.approx([16384 / 3] * 3, abs=1)


@given(st.integers(0, 200_000), st.sampled_from(list(SCHEDULERS)))
def test_an_allowance_is_spent_to_the_last_step_and_never_overspent(allowance_nj, scheduler):
    pool = pool_of(8, scheduler)
    allowance = Energy(0, allowance_nj)
    steps = pool.refine(allowance=allowance)
    assert steps == min(allowance_nj // pool.step_nj, HISTORY.spodes[:8].sum())
    assert nanojoules(pool.ledger.counted[SPODES]) == steps * pool.step_nj
    assert nanojoules(allowance) == allowance_nj - steps * pool.step_nj
    assert nanojoules(pool.ledger.counted[NB]) == 8 * pool.nb_nj


@given(st.integers(0, 600))
def test_the_deadline_holds_across_a_wrap_of_the_clock(within_us):
    clock = [2**30 - 100]
    ledger = Ledger(worked=lambda use, us: clock.__setitem__(0, clock[0] + us))
    pool = pool_of(16, ledger=ledger)
    clock[0] = 2**30 - 100
    steps = pool.refine(within_us=within_us, ticks_us=lambda: clock[0] % 2**30)
    taken_us = clock[0] - (2**30 - 100)
    assert within_us - 2 * pool.step_us < taken_us <= within_us
    assert steps >= within_us // pool.step_us


def test_an_interrupt_between_any_two_steps_leaves_whole_answers_and_the_same_order():
    whole = pool_of(6)
    whole.trace = []
    whole.refine()
    pool = pool_of(6)
    pool.trace = []
    for _ in whole.trace:
        pool.interrupt()
        assert pool.refine() == 0
        assert pool.refine(interrupted=lambda: True) == 0
        assert pool.refine(1) == 1
        for slot in range(6):
            assert list(pool.costs(slot)) == HISTORY.costs[slot, pool.spodes(slot)].tolist()
    assert pool.trace == whole.trace


@pytest.mark.pico
def test_a_hardware_interrupt_stops_the_assembly_within_a_batch():
    script = """
import machine
from wayside_node.energy.ledger import Ledger
from wayside_node.engine import selftest
from wayside_node.service import engine_bench as bench
from wayside_node.engine.pool import Pool
from wayside_node.model import Model

model = Model(open("model", "rb"))
pool = Pool(model, Ledger(), 80, "mmif", selftest.choose_kernels(model))
for row in bench.sample_rows(model, 80):
    pool.admit(row)
pool.wanting()
pin = machine.Pin(5, machine.Pin.IN)
pin.irq(lambda _: pool.interrupt(), machine.Pin.IRQ_RISING, hard=True)
print("ready")
while not machine.Pin(6, machine.Pin.IN).value():
    pass
first = pool.refine()
print(pool.kernels.NAME, first, pool.refine(), sum(map(pool.spodes, range(80))), "done")
"""
    with firmware_pico({"model": CLASSIFIER.blob, "main.py": script}) as pico:
        pico.run(20_000, until="ready")
        now_ms = pico.status().time_ms
        pico.set_pin(6, True, now_ms + 5)
        pico.set_pin(5, True, now_ms + 7)
        name, *steps, _ = pico.run(5000, until="done").split()[-5:]
    first, rest, total = map(int, steps)
    assert name == "thumb"
    assert 0 < first < 400
    assert rest > 0
    assert first + rest == total


@settings(max_examples=40)
@given(st.sampled_from(list(SCHEDULERS)), st.lists(st.integers(0, 99), max_size=40))
def test_arrivals_removals_and_steps_in_any_order_match_brute_force(scheduler, moves):
    keys = scheduler_keys(HISTORY, scheduler)
    pool = Pool(CLASSIFIER.model, Ledger(), 5, scheduler)
    held = []  # [row, SPODEs run], in order of arrival
    for row, move in enumerate(moves):
        if move < 40:
            if pool.count == 5:
                gaps = [np.diff(np.sort(HISTORY.costs[r, done])[:2])[0] for r, done in held]
                assert pool.most_settled() == np.argmax(gaps)
                pool.remove(pool.most_settled())
                del held[np.argmax(gaps)]
            pool.admit(array("i", READINGS[row].tolist()))
            held.append([row, 0])
        elif move < 96:
            pool.refine(move % 4)
            for _ in range(move % 4):
                if waiting := [each for each in held if each[1] < HISTORY.spodes[each[0]]]:
                    min(waiting, key=lambda each: keys[tuple(each)])[1] += 1
        else:
            pool.clear()
            held = []
        found = [list(pool.costs(slot)) for slot in range(pool.count)]
        assert found == [HISTORY.costs[r, done].tolist() for r, done in held]


def test_a_paged_model_gives_the_same_answers_and_is_charged_for_its_reads():
    paged = Model(io.BytesIO(CLASSIFIER.blob), resident_bytes=0)
    assert len(paged.tables) == 2 * paged.row_bytes
    ours, theirs = pool_of(9, model=paged), pool_of(9)
    assert ours.refine(30) == theirs.refine(30) == 30
    assert all(ours.costs(slot) == theirs.costs(slot) for slot in range(9))
    assert nanojoules(ours.ledger.counted[FLASH]) == 30 * (ours.step_nj - theirs.step_nj) > 0


def test_a_change_of_scheduler_waits_for_an_empty_buffer():
    pool = pool_of(2, "rr")
    pool.schedule_by("hybrid")
    assert pool.scheduler == "rr"
    pool.clear()
    assert pool.scheduler == "hybrid"
    with pytest.raises(WaysideError, match="no scheduler 'best'"):
        pool.schedule_by("best")


@pytest.mark.parametrize(
    "lines",
    [
        ["run"],
        ["begin mmif 0 1 1 none"],
        ["begin mmif 1 x 1 none"],
        ["begin mmif 1 1 1 sometimes"],
        ["begin mmif 1 1 999 none", "add 1 2", "run"],
        ["begin mmif 1 1 999 none", "add 1.5"],
        ["begin mmif 1 1 999 none", "add 99999999999"],
        ["begin mmif 1 1 999 none", "add" + " ?" * 14],
        ["begin mmif 1 1 1 none", "add" + " ?" * 7, "run"],
    ],
)
def test_fed_rows_that_make_no_sense_are_refused(lines):
    feeder = Feeder(CLASSIFIER.model, None)
    for line in lines[:-1]:
        feeder.command(line.split(), print)
    with pytest.raises(WaysideError):
        feeder.command(lines[-1].split(), print)
