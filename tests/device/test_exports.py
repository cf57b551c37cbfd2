import contextlib
import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.nodes import Bench, traffic
from wayside.errors import WaysideError
from wayside.logs import exports
from wayside.logs.dating import with_utc
from wayside_node.store.reader import read_log

NOON = 1_780_315_200  # 2026-06-01T12:00:00Z
SAMPLES = ROOT / "tests" / "samples"
WRITERS = [exports.as_csv, exports.as_json_lines]


def at(boot, uptime_s, kind="heartbeat", **fields):
    return {"kind": kind, "boot": boot, "uptime_s": uptime_s, **fields}


def times(*records):
    dated = [record for record in with_utc(list(records)) if record["kind"] == "heartbeat"]
    return [(record["utc"], record["utc_uncertain"]) for record in dated]


def fetched(bench):
    return with_utc(read_log(bench.storage.files))


def a_node(name="north", board_id="be9c"):
    bench = Bench(traffic(12, every_ms=400_000), name=name)
    bench.type(f"time {NOON}")
    bench.run(5000).type("flush")
    return bench, [record | {"id": board_id} for record in fetched(bench)]


def test_an_anchor_dates_its_whole_boot_forwards_and_backwards():
    assert times(at(1, 0), at(1, 86_400, "anchor", utc_s=NOON), at(1, 90_000)) == [
        ("2026-05-31T12:00:00Z", False),
        ("2026-06-01T13:00:00Z", False),
    ]


def test_a_drifting_clock_is_corrected_between_anchors():
    anchors = at(1, 0, "anchor", utc_s=NOON), at(1, 864_000, "anchor", utc_s=NOON + 864_040)
    assert times(*anchors, at(1, 432_000)) == [("2026-06-06T12:00:20Z", False)]


def test_anchors_that_disagree_make_the_times_between_uncertain():
    anchors = at(1, 0, "anchor", utc_s=NOON), at(1, 1000, "anchor", utc_s=NOON + 4600)
    assert [unsure for _, unsure in times(*anchors, at(1, 500), at(1, 1500))] == [True, False]


def test_after_a_power_loss_times_are_the_earliest_possible_and_uncertain():
    first = at(1, 0, "anchor", utc_s=NOON), at(1, 600)
    assert times(*first, at(2, 0, "boot", cause="power"), at(2, 60)) == [
        ("2026-06-01T12:10:00Z", False),
        ("2026-06-01T12:11:00Z", True),
    ]


def test_a_boot_is_dated_across_a_reset_rather_than_across_a_power_loss():
    later = at(3, 0, "boot", cause="watchdog"), at(3, 0, "anchor", utc_s=NOON + 86_400)
    middle = at(2, 0, "boot", cause="power"), at(2, 60)
    assert times(at(1, 0, "anchor", utc_s=NOON), *middle, *later) == [
        ("2026-06-02T12:00:00Z", True)
    ]


def test_with_no_anchor_there_is_no_time():
    assert times(at(1, 5)) == [(None, True)]


def test_fetching_twice_and_merging_nodes_duplicates_nothing():
    bench = Bench(traffic(12, every_ms=400_000))
    bench.type(f"time {NOON}")
    bench.run(2000).type("flush")
    early = fetched(bench)
    bench.run(3000).type(f"time {NOON + 5001}")
    late = fetched(bench)
    other = a_node("south", "5011")[1]
    for order in (early + late + other + other, other + late + early):
        merged = exports.merge(order)
        assert len(merged) == len(late) + len(other)
        hours = [record for record in merged if record["kind"] == "hour"]
        assert sum(sum(hour["counts"].values()) for hour in hours) == 24


def test_a_wiped_boards_records_are_not_taken_for_its_old_ones():
    records = a_node()[1]
    again = [record | {"utc": record["utc"].replace("-06-", "-09-")} for record in records]
    assert len(exports.merge(records + again)) == 2 * len(records)


@pytest.mark.parametrize("write", WRITERS)
def test_an_export_reads_back_as_it_was(write, tmp_path):
    records = a_node('=cmd|"x", 北')[1]
    assert {record["kind"] for record in records} >= {"vehicle", "hour", "boot", "anchor"}
    (tmp_path / "log").write_text(write(records), encoding="utf-8")
    assert exports.read_exports([tmp_path / "log"]) == exports.merge(records)


def test_no_cell_is_a_formula_or_holds_an_escape_code():
    records = a_node("=1+1")[1]
    records[0]["name"] = "\x1b[2J"
    cells = [cell for row in csv.reader(io.StringIO(exports.as_csv(records))) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") or "\x1b" in cell for cell in cells)


def test_the_samples_of_format_1_open_alike():
    records = exports.read_exports([SAMPLES / "export-v1.csv"])
    assert records == exports.read_exports([SAMPLES / "export-v1.jsonl"])
    assert {record["kind"] for record in records} == set(exports.FIELDS) - {"quarter", "node"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("wayside_log,kind\n3,vehicle\n", "has log format 3"),
        ('{"wayside_log": 3}\n', "has log format 3"),
        ("a,b\n1,2\n", "is not a Wayside log"),
        ("wayside_log,kind\n1,vehicle\n", "record 1 is damaged"),
    ],
)
def test_another_file_is_refused_and_not_overwritten(wayside, tmp_path, content, message):
    (tmp_path / "mine.csv").write_text(content)
    ran = wayside("log", SAMPLES / "export-v1.csv", "-o", tmp_path / "mine.csv")
    assert (ran.status, (tmp_path / "mine.csv").read_text()) == (2, content)
    assert f"mine.csv: {message}" in ran.err


def test_the_command_merges_converts_and_selects(wayside, tmp_path):
    both = SAMPLES / "export-v1.csv", SAMPLES / "export-v1.jsonl"
    assert "of them new" in wayside("log", *both, "-o", tmp_path / "all.jsonl").err
    assert ", 0 of them new" in wayside("log", both[0], "-o", tmp_path / "all.jsonl").err
    assert (tmp_path / "all.jsonl").read_text("utf-8") == both[1].read_text("utf-8")
    hours = wayside("log", *both, "--json", "--kind", "hour").out.splitlines()
    assert {json.loads(line)["kind"] for line in hours} == {"hour"}
    assert "Did you mean 'vehicle'?" in wayside("log", *both, "--kind", "vehicles").err


@pytest.mark.parametrize("name", ["export-v1.csv", "export-v1.jsonl"])
@settings(max_examples=30)
@given(share=st.floats(0, 1), junk=st.binary(max_size=4), cut=st.integers(0, 9))
def test_a_damaged_export_is_read_or_refused(tmp_path_factory, name, share, junk, cut):
    content = (SAMPLES / name).read_bytes()
    place = int(share * len(content))
    path = tmp_path_factory.getbasetemp() / f"damaged-{name}"
    path.write_bytes(content[:place] + junk + content[place + cut :])
    with contextlib.suppress(WaysideError):
        records = exports.read_exports([path])
        assert exports.as_csv(records).count("\n") == len(records) + 1
