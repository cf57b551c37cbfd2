"""The contract between the node and its parts."""

from types import SimpleNamespace

import pytest

from tests.support import ROOT, files_in
from tests.support.bench_board import MemoryStorage
from tests.support.nodes import Bench, traffic
from wayside_node.engine import kernels
from wayside_node.part import Part
from wayside_node.power.self_tests import SelfTests
from wayside_node.store import frames, parsing


class Thermometer(Part):
    """The recipe of docs/contributing.md."""

    kind = 99
    due_s = 100

    def __init__(self):
        self.readings = 0

    def run(self):
        self.readings += 1
        self.due_s += 100

    def save(self):
        return [self.readings]

    def resume(self, saved, woke):
        (self.readings,) = saved

    def status(self):
        return {"readings": self.readings}


def test_a_part_is_run_when_due_and_saved_and_shown():
    bench = Bench(parts=[Thermometer()]).run(350)
    assert bench.type("status")[1]["readings"] == 3
    bench.node.flush()
    assert Bench(storage=bench.storage, parts=[Thermometer()]).type("status")[1]["readings"] == 3


def test_the_time_of_a_part_that_deafens_is_not_called_heard():
    class Radio(Thermometer):
        deafens = True

        def run(self):
            super().run()
            bench.board.wait(20_000)

    bench = Bench(parts=[Radio()])
    bench.run(899).node.stop()
    quarter = bench.logged("quarter")[0]
    assert quarter["heard_s"] == pytest.approx(quarter["length_s"] - 8 * 20, abs=8)


@pytest.mark.parametrize("sample", ["installation-1/wayside_data", "log-1-latch"])
def test_a_board_of_an_earlier_release_keeps_its_counts(sample):
    storage = MemoryStorage()
    storage.files = dict(files_in(ROOT / "tests/samples" / sample))
    boot, _, records = parsing.saved_state(storage)
    vehicles = Bench(storage=storage).logged("vehicle")
    bench = Bench(traffic(2), storage)
    assert bench.node.gauge.save() == parsing.numbers_of(dict(records)[frames.GAUGE])
    bench.run(30).node.stop()
    assert bench.node.journal.log.boot == boot + 1
    assert bench.logged("vehicle")[:-2] == vehicles


def test_a_wake_trusts_only_the_kernels_that_passed_their_self_test(monkeypatch):
    tested = []

    def choose(family, subject):
        tested.append(family)
        return SimpleNamespace(NAME="viper")  # the assembly failed

    monkeypatch.setattr(kernels, "choose", choose)
    monkeypatch.setattr(kernels, "load", lambda family, name: SimpleNamespace(NAME=name))
    first = SelfTests()
    first.choose("engine")
    for woke, expected in ((True, ["audio"]), (False, ["engine", "audio"])):
        tested.clear()
        later = SelfTests()
        later.resume(list(first.save()), woke)
        assert [later.choose(family).NAME for family in ("engine", "audio")] == ["viper"] * 2
        assert tested == expected
