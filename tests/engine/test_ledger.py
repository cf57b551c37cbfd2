import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.runtimes import run_firmware
from wayside_node.energy.ledger import NB, SENSORS, SLEEP, Energy, Ledger

PRICES = st.integers(0, 10**9) | st.integers(0, 5000)


@given(st.lists(st.tuples(st.booleans(), PRICES, st.integers(0, 3000)), max_size=20))
def test_two_small_integers_count_like_one_big_one(moves):
    energy, total_nj = Energy(), 0
    for adding, price_nj, times in moves:
        if adding:
            energy.add(price_nj, times)
            total_nj += price_nj * times
        else:
            paid = energy.take(price_nj, times)
            assert paid == (min(times, total_nj // price_nj) if price_nj else times)
            total_nj -= paid * price_nj
        assert (energy.joules, energy.nanojoules) == divmod(total_nj, 10**9)


def test_counted_work_takes_its_time_without_losing_a_cycle():
    heard = []
    ledger = Ledger(100_000, 125, lambda use, duration_us: heard.append(duration_us))
    for _ in range(1000):
        ledger.charge_cycles(NB, 1001, 3)
    ledger.charge_uj(SENSORS, 7, duration_us=976)
    assert sum(heard) == 3_003_000 // 125 + 976
    assert (ledger.take_worked_ms(), ledger.take_worked_ms()) == (25, 0)
    ledger.charge_time(SLEEP, 5000, 1000)
    assert ledger.spent(Energy(), NB).nanojoules == 3000 * 801
    assert ledger.spent(Energy()).nanojoules == 3000 * 801 + 7000 + 5_000_000


@pytest.mark.pico
def test_ten_years_fit_small_integers():
    script = """
import micropython
from wayside_node.energy.ledger import SLEEP, Energy, Ledger

ledger, total = Ledger(), Energy()
ledger.timed[SLEEP] = Energy(10 * 365 * 8640, 999_999_999)

def day():
    micropython.heap_lock()
    ledger.charge_time(SLEEP, 5001, 86_400_000)
    ledger.charge_cycles(SLEEP, 999_999, 1000)
    ledger.spent(total)
    micropython.heap_unlock()

day()
print(total.joules, total.nanojoules)
"""
    expected_nj = (10 * 365 * 8640 + 1) * 10**9 - 1 + 5001 * 86_400_000 + 800_000 * 1000
    assert tuple(map(int, run_firmware("pico", script).split())) == divmod(expected_nj, 10**9)
