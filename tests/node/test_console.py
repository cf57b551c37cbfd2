"""The console's lines and commands."""

import json
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.nodes import Bench, small_model, traffic
from tests.support.runtimes import RUNTIMES, run_firmware
from wayside_node.console.port import MAX_COMMAND_BYTES
from wayside_node.console.protocol import decode, encode
from wayside_node.errors import WaysideError

VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)
FIELDS = st.dictionaries(st.from_regex("[a-z_]{1,8}", fullmatch=True), VALUES, max_size=4)
AWKWARD = ['a "b" \\', "=1+1 W1 *0000", "\x1b[2J\x03\r\n\x7f\x9b", "грузовик 🚚"]


def signed(body):
    return body + b" *%04x" % (zlib.crc32(body) & 0xFFFF)


@given(FIELDS, st.binary(max_size=20))
def test_lines_are_printable_ascii_and_come_back_whole_from_behind_noise(fields, noise):
    line = encode("vehicle", fields)
    assert all(32 <= byte < 127 for byte in line[:-2])
    assert decode(noise + line) == ("vehicle", fields)


@given(FIELDS, st.integers(0), st.integers(1, 255))
def test_a_half_or_altered_line_is_never_taken_for_a_whole_one(fields, at, change):
    line = encode("vehicle", fields).rstrip()
    at %= len(line)
    assert decode(line[:at]) is None
    assert decode(line[:at] + bytes([line[at] ^ change]) + line[at + 1 :]) is None


@settings(max_examples=300)
@given(st.text('ab= "\\[]{}:,1e.-é', max_size=30) | st.just("x a=" + "[" * 20_000))
def test_any_line_with_a_good_checksum_is_decoded_or_ignored(text):
    decoded = decode(signed(b"W1 " + text.encode()))
    assert decoded is None or isinstance(decoded[1], dict)


def test_a_newer_protocol_is_refused_by_name():
    with pytest.raises(WaysideError, match="console protocol 2"):
        decode(signed(b"W2 anything at all"))


def test_the_sample_of_protocol_1_is_read():
    lines = map(decode, (ROOT / "tests/samples/console-1.txt").read_text().splitlines())
    by_kind = dict(lines)
    assert set(by_kind) == {"boot", "vehicle", "convoy", "heartbeat", "status", "ok", "error"}
    assert by_kind["boot"]["classes"] == ["c0", "c1", "c2"]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_awkward_names_leave_a_board_as_ascii(runtime):
    script = f"""
import json
from wayside_node.console.protocol import encode
classes = json.loads({json.dumps(AWKWARD, ensure_ascii=False)!r})
print(encode("boot", [("classes", classes)]).decode())
"""
    line = run_firmware(runtime, script).strip()
    assert line.isascii()
    assert line.isprintable()
    assert decode(line) == ("boot", {"classes": AWKWARD})


def test_an_unread_port_drops_and_counts_lines():
    bench = Bench(traffic(5))
    bench.board.unread = True
    bench.run(30).board.unread = False
    status = bench.type("status")[1]
    assert (status["detections"], status["dropped_lines"]) == (5, 6)


def test_the_scheduler_and_the_allowance_can_be_changed():
    bench = Bench(traffic(4, 10_000))
    assert bench.type("scheduler fcfs") == ("ok", {"command": "scheduler", "scheduler": "fcfs"})
    assert bench.type("allowance steps 1")[1]["steps"] == 1
    assert bench.type("allowance uj 500")[0] == "ok"
    (convoy,) = bench.run(40).lines("convoy")
    assert (convoy["scheduler"], convoy["steps"], convoy["allowance_uj"]) == ("fcfs", 4, 2000)
    bench.type("allowance steps unlimited")
    assert [bench.type("status")[1][key] for key in ("steps", "allowance_uj")] == [None, 500]


def test_fed_rows_are_answered_and_are_no_vehicles():
    bench = Bench(traffic(1, 60_000), settled_bits=0)
    row = ["?" if reading == 0x3FFFFFFF else str(reading) for reading in small_model()[1][0]]
    for words in ("begin mmif 1 99 9999 none", "add " + " ".join(row), "run"):
        assert bench.type("rows " + words) == ("ok", {"command": "rows"})
    (answer,), (vehicle,) = bench.lines("answer"), bench.run(80).lines("vehicle")
    assert (f"c{answer['label']}", answer["spodes"]) == (vehicle["label"], vehicle["spodes"])


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("fly", "no command fly"),
        ("scheduler best", "Choose from"),
        ("allowance 5", "Usage: allowance"),
        ("allowance uj -5", "not a whole number"),
        ("battery old", "Usage: battery new"),
        ("time noon", "not a whole number"),
        ("rows run", "rows begin"),
        ("x" * (MAX_COMMAND_BYTES + 1), "16000 bytes at most"),
    ],
    ids=lambda text: text[:16],
)
def test_a_bad_command_is_explained(command, complaint):
    kind, fields = Bench().type(command)
    assert (kind, fields["code"]) == ("error", "command")
    assert complaint in fields["text"]


WORDS = (
    "allowance uj steps battery new flush help scheduler rr time rows begin add run ? none 0 -1 7"
)
LINES = st.lists(st.sampled_from([*WORDS.split(), "9" * 10, "9" * 30]), max_size=7).map(" ".join)


@settings(max_examples=40)
@given(st.lists(LINES.map(str.encode) | st.binary(max_size=30), max_size=8))
def test_whatever_is_typed_the_node_goes_on(lines):
    bench = Bench(traffic(1, 20_000))
    for line in lines:
        bench.type(line)
    assert bench.run(40).type("status")[1]["detections"] == 1


def test_a_fault_that_repeats_is_told_rarely_with_its_count():
    bench = Bench()
    for _ in range(7):
        bench.node.journal.warn("sensor", "no answer")
        bench.run(100)
    assert [error["count"] for error in bench.lines("error")] == [1, 6]
