"""The vehicle's record, and the one table of its fields."""

import re
import struct
from array import array
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.support.nodes import Bench, small_model
from wayside_node.sensing.source import SENSED, Source
from wayside_node.vehicle import LOG_BYTES, Vehicle
from wayside_node.vehicle_fields import FIELDS, NAMES

LOG_FORMAT = Path(__file__).parents[2] / "docs" / "log-format.md"


def test_the_table_is_the_layout_that_the_manual_gives():
    row = re.search(r"^\| `vehicle` \| 1 \|(.*)", LOG_FORMAT.read_text(), re.MULTILINE)[1]
    documented, start = {}, 0
    for name, bits in re.findall(r"`(\w+)` u(\d+)", row):
        documented[name] = (start, int(bits))
        start += int(bits) // 8
    assert {name: (at, 8 * struct.calcsize(code)) for name, at, code in FIELDS} == documented
    assert start == LOG_BYTES


def test_a_record_that_is_used_again_keeps_nothing_of_its_last_vehicle():
    used = Vehicle()
    vars(used).update(dict.fromkeys(NAMES, 7))
    assert vars(used.begin(1, 2, 0)) == vars(Vehicle().begin(1, 2, 0))


@given(st.integers(0, 100_000), st.integers(0, 100_000))
def test_backdating_borrows_seconds_and_stops_at_the_boot(now_ms, ago_ms):
    vehicle = Vehicle().begin(*divmod(now_ms, 1000), 0)
    vehicle.backdate(ago_ms)
    assert (vehicle.uptime_s, vehicle.ms) == divmod(max(0, now_ms - ago_ms), 1000)


class Hindsight(Source):
    """It listens until 10 s, and only then knows of three vehicles."""

    active = True

    def __init__(self, board, *_):
        self.board = board
        self.passed_ms = [1250, 4900, 7001]

    def sense(self, readings, effort):
        self.board.wait(max(0, 10_000 - self.board.ms))
        readings[:] = array("i", small_model()[1][0])
        self.reads = len(self.passed_ms)
        self.active = self.reads > 1
        return SENSED

    def fill(self, vehicle, outcome):
        super().fill(vehicle, outcome)
        vehicle.backdate(self.board.ms - self.passed_ms.pop(0))


def test_console_callback_and_log_agree_on_what_a_source_filled_in():
    bench, heard = Bench(source=Hindsight), []
    bench.board.on_result = heard.append
    bench.run(30).node.flush()
    lines = bench.lines("vehicle")
    found = [(line["uptime_s"], line["ms"], line["reads"], line["convoy"]) for line in lines]
    assert found == [(1, 250, 3, 1), (4, 900, 2, 1), (7, 1, 1, 1)]
    assert [{name: each[name] for name in NAMES} for each in heard] == lines
    assert [{name: entry[name] for name in NAMES} for entry in bench.logged("vehicle")] == lines
