"""`status` says who needs a visit."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.logs import NOON, fetched
from tests.support.nodes import traffic
from tests.support.uplinks import ConnectedBoard, connected
from tests.uplink.test_node import received
from wayside.logs import exports

DAY_S = 86_400
ENDED_S = NOON + 3 * DAY_S + 3600


def judged(wayside, tmp_path, records, after_s=0):
    (tmp_path / "log.csv").write_text(exports.as_csv(records), encoding="utf-8")
    now = datetime.fromtimestamp(ENDED_S + after_s, UTC).strftime("%Y-%m-%dT%H:%M:%S")
    ran = wayside("status", tmp_path / "log.csv", "--now", now, "--json")
    found = json.loads(ran.out)
    assert ran.status == any(each["needs_visit"] for each in found)
    return found


def three_days(last_day=lambda node: None, vehicles=400):
    """120 vehicles a day, until there have been so many."""
    board = ConnectedBoard(traffic(vehicles, 100_000, every_ms=720_000))
    bench = connected(board, home_assistant=False)
    bench.node.pacing.days_left = 40
    last_day(bench.run(2 * DAY_S + 7200).node)
    return bench.run(ENDED_S - NOON - board.ms // 1000), received(board)


def test_a_sound_node_has_its_line_until_it_falls_silent(wayside, tmp_path):
    bench, records = three_days()
    (found,) = judged(wayside, tmp_path, records)
    assert (found["supply_v"], found["days_left"], found["reasons"]) == (3.0, 40, [])
    assert (found["today"], found["usual"]) == pytest.approx((120, 120), abs=2)
    assert found["heard_share"] == pytest.approx(1 - 5 / 3600, abs=0.001)
    assert found["last_heard"].startswith("2026-06-04T12:0")
    assert judged(wayside, tmp_path, records, 2 * 3600)[0]["reasons"] == []
    assert judged(wayside, tmp_path, records, 5 * 3600)[0]["reasons"] == ["silent for 6 hours"]
    # A log that was fetched from the board promises no call.
    (own,) = judged(wayside, tmp_path, fetched(bench), 90 * DAY_S)
    assert (own["today"], own["reasons"]) == (pytest.approx(120, abs=2), [])

    other = [record | {"id": "5011", "name": "\x1b[2Jsouth"} for record in records[:20]]
    assert [each["needs_visit"] for each in judged(wayside, tmp_path, records + other)] == [1, 0]
    lines = wayside("status", tmp_path / "log.csv").out.splitlines()
    assert (len(lines), "\x1b" in lines[1], "VISIT: silent" in lines[1]) == (3, False, True)


@pytest.mark.parametrize(
    ("last_day", "vehicles", "reasons"),
    [
        (lambda node: None, 250, ["it counts far fewer than usual"]),
        (lambda node: setattr(node.pacing, "days_left", 3), 400, ["its battery is nearly spent"]),
        (lambda node: node.journal.warn("stuck", "It stays on."), 400, ["stuck: It stays on"]),
        (lambda node: node.journal.warn("uplink", "No network."), 400, []),
        (lambda node: setattr(node.source, "doubted", 1), 400, ["a microphone has failed"]),
    ],
)
def test_each_fault_is_named(wayside, tmp_path, last_day, vehicles, reasons):
    assert judged(wayside, tmp_path, three_days(last_day, vehicles)[1])[0]["reasons"] == reasons
