"""The flash log and the saved state."""

import struct
import zlib
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.bench_board import BenchBoard, MemoryStorage
from tests.support.nodes import Bench, logged_in, traffic
from wayside_node.errors import WaysideError
from wayside_node.store import frames, parsing
from wayside_node.store.log import days_of_detail, totals_kb
from wayside_node.store.reader import read_log

SAMPLE = {path.name: path.read_bytes() for path in (ROOT / "tests/samples/log-1").glob("*.bin")}


def counted(bench):
    return sum(sum(hour["counts"].values()) for hour in bench.logged("hour"))


def test_the_log_says_what_the_console_said():
    bench = Bench(traffic(100), name="north «gate»").run(700)
    logged = bench.logged("vehicle")
    shown = sorted(bench.lines("vehicle"), key=lambda line: line["number"])
    assert [{key: entry[key] for key in shown[0]} for entry in logged] == shown
    assert {(entry["id"], entry["name"]) for entry in logged} == {("be9c", "north «gate»")}
    labels = Counter(line["label"] for line in shown)
    assert bench.logged("hour")[0]["counts"] == labels


def test_records_are_batched():
    bench = Bench(traffic(360, every_ms=10_000)).run(3600)
    assert bench.storage.writes <= 2 * 14


def test_a_reset_loses_no_more_than_the_docs_say_and_truncates_nothing():
    bench = Bench(traffic(100, every_ms=30_000)).run(2390)
    before = bench.logged("vehicle")
    assert len(before) == 1800 // 30
    again = Bench(traffic(3), bench.storage).run(700)
    assert again.logged("vehicle")[:-3] == before
    assert [entry["boot"] for entry in again.logged("boot")] == [1, 2]
    assert counted(again) == len(before) + 3


def test_the_log_is_capped_and_holds_what_was_promised_while_every_hour_is_kept():
    days = 12
    bench = Bench(
        traffic(days * 100, every_ms=864_000), log_kb=64, totals_kb=totals_kb(days, 3, 100)
    )
    bench.board.sleep_slice_ms = 600_000
    bench.board.console = False
    promised = days_of_detail(bench.node.settings, 100)
    bench.run(days * 86_400)
    files = bench.storage.files
    assert sum(len(files[name]) for name in files if name.startswith("log-")) <= 64 * 1024
    numbers = [entry["number"] for entry in bench.logged("vehicle")]
    assert numbers == list(range(numbers[0], days * 100 + 1))
    assert 100 * promised <= len(numbers) < 100 * (promised + 3) < days * 100
    assert counted(bench) == days * 100


def test_a_full_disk_gives_up_old_vehicles_for_new_and_keeps_the_totals():
    storage = MemoryStorage()
    storage.room = 9000
    bench = Bench(traffic(1000), storage, log_kb=16).run(3700)
    assert len(bench.lines("vehicle")) == counted(bench) == 1000
    assert bench.logged("vehicle")[-1]["number"] == 1000


@pytest.mark.parametrize(("fault", "value"), [("broken", True), ("room", 0)])
def test_a_failing_disk_stops_nothing_and_its_hours_are_written_later(fault, value):
    bench = Bench(traffic(200, every_ms=30_000))
    sound = getattr(bench.storage, fault)
    setattr(bench.storage, fault, value)
    bench.run(7300)
    assert len(bench.lines("vehicle")) == 200
    assert {error["code"] for error in bench.lines("error")} == {"disk"}
    assert bench.lines("heartbeat")[-1]["lost_records"] >= 200
    assert bench.type("flush")[0] == "error"
    setattr(bench.storage, fault, sound)
    assert counted(bench.run(700)) == 200


def test_nothing_is_written_below_the_cut_off_until_the_battery_is_well_above_it():
    bench = Bench(traffic(300, every_ms=10_000), cutoff_mv=2000).run(5)
    writes = bench.storage.writes
    for supply_mv in (1990, 2090):
        bench.board.voltage_mv = supply_mv
        assert bench.run(1800).storage.writes == writes
    bench.board.voltage_mv = 2100
    assert counted(bench.run(700)) == len(bench.lines("vehicle")) == 300
    assert bench.logged("error")[0]["code"] == "supply"


def test_a_board_that_boots_near_the_cut_off_writes_nothing():
    board = BenchBoard(traffic(5))
    board.voltage_mv = 1950
    assert not Bench(board=board).run(1300).storage.files


def test_an_anchor_is_kept_and_puts_the_hours_on_the_hour():
    bench = Bench().run(100)
    late_in_2100 = 4_133_980_800 - 600
    uptime_s = bench.type(f"time {late_in_2100}")[1]["uptime_s"]
    (anchor,) = bench.run(5000).logged("anchor")
    assert (anchor["uptime_s"], anchor["utc_s"]) == (uptime_s, late_in_2100)
    assert [hour["length_s"] for hour in bench.logged("hour")[:2]] == [uptime_s + 600, 3600]


def test_a_damaged_state_is_reported_and_no_boot_number_is_used_twice():
    storage = Bench(storage=Bench().run(1).storage).run(1).storage
    storage.files["state.bin"] = storage.files["state.bin"][:-1]
    bench = Bench(storage=storage).run(1)
    assert [entry["boot"] for entry in bench.logged("boot")] == [1, 2, 3]
    assert bench.logged("error")[0]["code"] == "state"


def test_the_sample_of_format_1_is_read_and_resumed():
    entries = read_log(SAMPLE)
    kinds = {"boot": 2, "vehicle": 5, "heartbeat": 6, "hour": 3, "anchor": 1, "error": 1}
    assert Counter(entry["kind"] for entry in entries) == kinds
    assert logged_in(SAMPLE, "anchor")[0]["utc_s"] == 1_800_000_000
    assert [e["label"] for e in logged_in(SAMPLE, "vehicle")] == ["c0", "c1", "c2", "c0", "c1"]
    storage = MemoryStorage()
    storage.files = dict(SAMPLE)
    node = Bench(storage=storage).node
    assert (node.journal.log.boot, node.gauge.detections) == (3, 5)


def test_a_newer_format_is_refused_by_name():
    data = struct.pack("<2sBHII", b"WL", 2, 0, 1, 1)
    with pytest.raises(WaysideError, match=r"log-000009\.bin has log format 2"):
        read_log({"log-000009.bin": data + struct.pack("<I", zlib.crc32(data))})


@settings(max_examples=150)
@given(st.sampled_from(sorted(SAMPLE)), st.integers(0), st.integers(0, 30), st.binary(max_size=30))
def test_damage_costs_only_its_own_frames_and_invents_nothing(name, at, cut, junk):
    data = SAMPLE[name]
    at %= len(data)
    damaged = data[:at] + junk + data[at + cut :]
    survivors = list(parsing.frames(damaged, name))
    whole = list(parsing.frames(data, name))
    assert all(frame in whole for frame in survivors)
    assert len(survivors) >= len(whole) - 2
    warnings = []
    read_log(SAMPLE | {name: damaged}, warnings.append)
    assert bool(warnings) == (sum(frame[3] for frame in survivors) != len(damaged))


RECORDS = st.lists(st.tuples(st.integers(0, 10), st.binary(max_size=60)), max_size=6)


def framed(records):
    payload = b"".join(struct.pack("<BH", kind, len(body)) + body for kind, body in records)
    return frames.frame(1, 1, payload)


@settings(max_examples=200)
@given(RECORDS, st.binary(max_size=40))
def test_any_records_with_a_good_checksum_are_read_without_a_crash(records, tail):
    with suppress(WaysideError):
        entries = read_log({"log-000001.bin": framed(records) + frames.frame(1, 1, tail)})
        assert len(entries) <= len(records) + len(tail) // 3


@settings(max_examples=20)
@given(RECORDS)
def test_a_node_boots_from_any_state_file(records):
    storage = MemoryStorage()
    storage.files = {"state.bin": framed(records), "log-junk.bin": b"?", "log-7.bin": b""}
    assert len(Bench(traffic(1), storage).run(20).lines("vehicle")) == 1
