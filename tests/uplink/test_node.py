"""What a node sends, and when."""

import json
import re
from collections import Counter
from itertools import pairwise

import jinja2
import numpy as np
import pytest

from tests.node.test_convoys import at_stage
from tests.support.logs import NOON, fetched
from tests.support.nodes import traffic
from tests.support.uplinks import CALL_MS, ConnectedBoard, connected, survey_in
from wayside.uplink.messages import Receiver
from wayside_node.energy.effort import SHUTDOWN
from wayside_node.energy.ledger import RADIO
from wayside_node.uplink.radio import Failure

HOUR_S, DAY_S = 3600, 86_400


def received(*boards):
    logs = [data for board in boards for topic, data, _ in board.published if topic[-4:] == "/log"]
    return [record for data in logs for record in Receiver().records(data)]


def offline(board):
    """Returns what puts it back."""
    working = board.make_radio

    def broken(spend, now_utc_s):
        def fail():
            spend()
            raise Failure("The network was not found")

        return working(fail, now_utc_s)

    board.make_radio = broken
    return lambda: setattr(board, "make_radio", working)


def test_it_sets_its_clock_sends_each_hour_and_counts_the_radio():
    board = ConnectedBoard(traffic(150, every_ms=97_000))
    bench = connected(board, {"awake_uw": 100_000}, radio_uw=200_000).run(4 * HOUR_S + 600)
    assert [each["utc_s"] - each["uptime_s"] for each in bench.logged("anchor")] == [NOON]
    assert board.calls_s[0] == 30
    assert {later - earlier for earlier, later in pairwise(board.calls_s[2:])} == {HOUR_S}
    until_s = NOON + 4 * HOUR_S
    assert survey_in(received(board), until_s) == survey_in(fetched(bench), until_s)
    calls = len(board.calls_s)
    assert bench.node.meter.spent_mj(RADIO) == pytest.approx(calls * 0.3 * CALL_MS, rel=0.01)
    unheard_s = sum(each["length_s"] - each["heard_s"] for each in bench.logged("quarter"))
    assert unheard_s == pytest.approx(calls * CALL_MS / 1000, abs=2)
    sent = Counter(each["uptime_s"] for each in received(board) if each["kind"] == "quarter")
    assert {sent[900 * quarter] for quarter in range(12)} == {2}


def test_a_week_with_no_network_and_a_power_cut_loses_nothing_and_calls_seldom():
    first = ConnectedBoard(traffic(400, every_ms=970_000))
    bench = connected(first).run(3 * HOUR_S)
    offline(first)
    bench.run(4 * DAY_S)
    waits_h = [round((b - a) / HOUR_S) for a, b in pairwise(first.calls_s[-16:])]
    assert waits_h[-13:] == [4] + [8] * 12 or waits_h[-13:] == [2, 4] + [8] * 11
    assert bench.logged("error")[-1]["text"] == "The network was not found."

    second = ConnectedBoard(traffic(300, every_ms=970_000), first.storage, NOON + 5 * DAY_S)
    restore = offline(second)
    bench = connected(second).run(3 * DAY_S)
    restore()
    bench.run(10 * HOUR_S)
    until_s = second.zero_s + 3 * DAY_S
    found, _ = survey_in(received(first, second), until_s)
    assert found == survey_in(fetched(bench), until_s)[0]
    assert np.sum(found["rest"]) > 600


def test_a_boot_that_never_learnt_the_time_is_dated_as_in_the_boards_own_log():
    boards = [ConnectedBoard(traffic(9, every_ms=600_000))]
    connected(boards[0]).run(2 * HOUR_S)
    for day in (1, 2):
        boards.append(ConnectedBoard(traffic(9), boards[0].storage, NOON + day * DAY_S))
        if day == 1:
            offline(boards[-1])
        bench = connected(boards[-1]).run(2 * HOUR_S)
    until_s = NOON + 2 * DAY_S + HOUR_S
    found, _ = survey_in(received(*boards), until_s)
    assert found == survey_in(fetched(bench), until_s)[0]
    assert 0 < sum(found["uncertain"]) < len(found["uncertain"])


def test_on_a_weak_battery_it_calls_less_often_and_once_shut_down_only_to_say_so():
    board = ConnectedBoard()
    bench = connected(board)
    bench.node.pacing.percent = 12
    bench.run(17 * HOUR_S)
    assert [round((b - a) / HOUR_S) for a, b in pairwise(board.calls_s[1:])] == [4, 4, 4]
    assert [each["next_s"] for each in received(board) if "next_s" in each][-1] == 4 * HOUR_S
    calls = len(board.calls_s)
    at_stage(bench, SHUTDOWN).run(DAY_S)
    assert len(board.calls_s) == calls + 1
    assert [each["code"] for each in received(board) if each["kind"] == "error"] == ["shutdown"]


def test_a_call_that_brought_the_node_down_is_not_made_again_at_once():
    def hang(*_):
        raise KeyboardInterrupt

    board = ConnectedBoard(make_radio=hang)
    with pytest.raises(KeyboardInterrupt):
        connected(board).run(60)
    again = ConnectedBoard(storage=board.storage)
    again.reset_cause = lambda: "watchdog"
    connected(again).run(HOUR_S + 60)
    assert again.calls_s == [HOUR_S + 30]


# From Home Assistant's pages on the MQTT sensor, on discovery and on the sensor's device classes.
KEYS = {"name", "unique_id", "device", "state_topic", "value_template", "unit_of_measurement"}
KEYS |= {"state_class", "expire_after", "device_class"}
DEVICE_KEYS = {"identifiers", "name", "model", "manufacturer", "sw_version", "hw_version"}
UNITS = {"speed": {"km/h"}, "voltage": {"V", "mV"}, "duration": {"d", "h", "min", "s"}}


def test_home_assistant_finds_its_counts_by_class_and_direction_its_speed_and_its_battery():
    board = ConnectedBoard(traffic(300, 400_000, every_ms=9000))
    bench = connected(board, {"name": "{{ gate }}"}).run(HOUR_S + 600)
    retained = {topic: json.loads(data) for topic, data, retain in board.published if retain}
    state, shown = retained.pop("wayside/be9c/state"), {}
    for topic, sensor in retained.items():
        assert re.fullmatch(r"homeassistant/sensor/[\w-]+/[\w-]+/config", topic, re.ASCII)
        assert set(sensor) <= KEYS
        assert {"identifiers"} <= set(sensor["device"]) <= DEVICE_KEYS
        assert sensor["state_topic"] == "wayside/be9c/state"
        if "device_class" in sensor:
            assert sensor["unit_of_measurement"] in UNITS[sensor["device_class"]]
        value = jinja2.Template(sensor["value_template"]).render(value_json=state)
        shown[sensor["name"]] = value, sensor["state_class"]
    assert len({sensor["unique_id"] for sensor in retained.values()}) == len(shown) == 13

    vehicles = bench.logged("vehicle")
    leftward = sum(each["direction"] == "left" and each["label"] == "c1" for each in vehicles)
    assert int(shown["c1 going left"][0]) == pytest.approx(leftward, abs=1)
    assert shown["Vehicles to town"] == ("150", "total_increasing")
    p85_kmh = np.percentile([each["speed_kmh"] for each in vehicles if each["speed_kmh"]], 85)
    assert float(shown["85th percentile speed"][0]) == pytest.approx(p85_kmh, abs=2)
    assert shown["Battery"] == ("3.0", "measurement")

    again = ConnectedBoard(storage=board.storage)
    connected(again, {"name": "{{ gate }}"}).run(60)
    assert json.loads(again.published[-1][1])["vehicles"] == state["vehicles"] == 300


def test_home_assistants_counts_are_scaled_up_by_the_time_not_heard():
    board = ConnectedBoard(traffic(10, 1_000_000, 9000))
    bench = connected(board).run(990)
    bench.board.sleep_slice_ms = 1000
    bench.run(1200 - board.ms // 1000).node.journal.hear(False)
    bench.run(HOUR_S)
    assert json.loads(board.published[-1][1])["vehicles"] == 30
