"""`collect` and `simulate --publish`, against a Mosquitto of the test's own."""

import json
import random
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from paho.mqtt.client import MQTT_ERR_CONN_LOST

from tests.support.bench_board import MemoryStorage
from tests.support.brokers import PASSWORD, Mosquitto, certificate
from tests.support.logs import NOON, fetched
from tests.support.nodes import traffic
from tests.support.uplinks import ConnectedBoard, connected, survey_in
from tests.uplink.test_node import received
from wayside.errors import WaysideError
from wayside.logs import appending, exports
from wayside.logs.sites import read_sites
from wayside.settings.broker import broker_at
from wayside.uplink.collecting import Collection, Subscription, session_for
from wayside_node.uplink.mqtt import Client
from wayside_node.uplink.radio import Failure
from wayside_sim.mission.radio import PublishingRadio

HOUR_S, DAY_S = 3600, 86_400


class PowerCut(BaseException):
    pass


def publishing_board(vehicles):
    return ConnectedBoard(vehicles, make_radio=lambda *needs: PublishingRadio(*needs, 20_000))


def collect(wayside, broker, path):
    ran = wayside("collect", broker.url, "-o", path, "--seconds", 0)
    assert ran.status == 0, ran.err
    return ran


class Gremlins:
    """They kill the node at a write or in a call, cut its packets short, and kill the broker."""

    def __init__(self, broker):
        self.chance, self.broker, self.active = random.Random(5), broker, True
        self.done = dict.fromkeys(("node", "broker", "connection", "collector"), 0)

    def strike(self, whom, odds):
        struck = self.active and self.chance.random() < odds
        self.done[whom] += struck
        return struck

    def disk(self):
        storage = MemoryStorage()
        write = storage.replace

        def replace(name, data):
            if self.strike("node", 0.004):
                raise PowerCut
            write(name, data)

        storage.replace = replace
        return storage

    def radio(self, spend, now_utc_s):
        self.broker.save()  # an hour has passed since the last call
        radio = PublishingRadio(spend, now_utc_s, 20_000)
        exchange = radio.exchange

        def risky(data, answer_bytes):
            if self.strike("broker", 0.003):
                self.broker.kill()
                self.broker.start()
            if self.strike("connection", 0.02):
                exchange(data[: self.chance.randint(0, len(data))], 0)
                raise Failure("The connection broke")
            if self.strike("node", 0.002):
                raise PowerCut
            return exchange(data, answer_bytes)

        radio.exchange = risky
        return radio


def test_a_month_of_killed_brokers_collectors_and_nodes_loses_and_doubles_nothing(
    wayside, tmp_path
):
    path, broker = tmp_path / "log.csv", Mosquitto(tmp_path)
    gremlins = Gremlins(broker)
    command = [sys.executable, "-m", "wayside", "collect", broker.url, "-o", path]
    with broker:
        collect(wayside, broker, path)
        storage, now_s, collector = gremlins.disk(), NOON, subprocess.Popen(command)
        try:
            while gremlins.active:
                gremlins.active = now_s < NOON + 30 * DAY_S
                road = traffic(200, every_ms=1_300_000)
                board = ConnectedBoard(road, storage, now_s, gremlins.radio)
                with suppress(PowerCut):
                    bench = connected(board, port=broker.port, home_assistant=False)
                    bench.run(3 * DAY_S if gremlins.active else 3 * HOUR_S)
                last_s, now_s = now_s, now_s + board.ms // 1000 + 60
                if gremlins.strike("collector", 0.2):
                    collector.send_signal(signal.SIGKILL)
                    collector.wait()
                    collector = subprocess.Popen(command)
        finally:
            collector.kill()
            collector.wait()
        collect(wayside, broker, path)
    assert min(gremlins.done.values()) >= 3, gremlins.done
    own, until_s = fetched(bench), last_s + HOUR_S
    found, about = survey_in(exports.read_exports([path]), until_s)
    expected, expected_about = survey_in(own, until_s)
    assert about == expected_about
    assert set(found["utc_s"]) ^ set(expected["utc_s"]) == set()
    assert [name for name in expected if found[name] != expected[name]] == []
    assert sum(found["length_s"]) > 29 * DAY_S
    assert np.sum(found["rest"]) > 1900

    (tmp_path / "board.csv").write_text(exports.as_csv(own))
    assert wayside("log", tmp_path / "board.csv", "-o", path).status == 0
    (merged,), (site,) = read_sites([path]), read_sites([tmp_path / "board.csv"])
    assert (merged.total, merged.periods.heard_s.sum()) == (site.total, site.periods.heard_s.sum())


def test_what_has_come_is_saved_at_once_when_the_broker_goes(wayside, tmp_path):
    path = tmp_path / "log.csv"
    with Mosquitto(tmp_path) as broker:
        collect(wayside, broker, path)
        connected(publishing_board(traffic(7)), port=broker.port).run(2 * HOUR_S)
        subscription = Subscription(broker_at(broker.url), "", None, session_for(path))
        client, loop = subscription._client, subscription._client.loop
        client.loop = lambda wait_s: loop(wait_s) or (MQTT_ERR_CONN_LOST * bool(taken.waiting))
        with suppress(WaysideError):  # if it goes before it has answered the subscription
            subscription.collect(taken := Collection(path, print), 0)
    assert taken.messages
    assert (taken.added > 0, taken.waiting) == (True, [])


def test_nothing_is_acknowledged_before_it_is_on_the_disk(wayside, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    with Mosquitto(tmp_path) as broker:
        collect(wayside, broker, tmp_path / "log.csv")
        connected(publishing_board(traffic(7)), port=broker.port).run(2 * HOUR_S)
        with monkeypatch.context() as patched:
            patched.setattr(appending.os, "fsync", full)
            ran = wayside("collect", broker.url, "-o", tmp_path / "log.csv", "--seconds", 0)
        assert (ran.status, "Make room on the disk" in ran.err) == (2, True)
        collect(wayside, broker, tmp_path / "log.csv")
        assert "from 0 messages" in collect(wayside, broker, tmp_path / "log.csv").err
    assert read_sites([tmp_path / "log.csv"])[0].total == 7


def test_a_node_keeps_its_quarters_until_someone_collects_them(wayside, tmp_path):
    with Mosquitto(tmp_path) as broker:
        bench = connected(publishing_board(traffic(7)), port=broker.port, home_assistant=False)
        assert "Nobody collects" in bench.run(5 * HOUR_S).logged("error")[0]["text"]
        collect(wayside, broker, tmp_path / "log.jsonl")
        bench.run(HOUR_S)
        radio = PublishingRadio(None, None, 20_000)
        radio.connect("127.0.0.1", broker.port, [], 0)
        Client(radio, "other", "", "").publish("wayside/\u202eother/log", b'{"hello": 1}')
        radio.leave()
        ran = collect(wayside, broker, tmp_path / "log.jsonl")
    assert r"A message on wayside/\u202eother/log is damaged" in ran.err
    assert read_sites([tmp_path / "log.jsonl"])[0].total == 7


def test_a_message_that_the_broker_refuses_is_not_taken_for_sent(wayside, tmp_path):
    with Mosquitto(tmp_path, acl="topic read wayside/#\n") as broker:
        bench = connected(publishing_board(()), port=broker.port).run(700)
    assert "refused wayside/be9c/log" in bench.logged("error")[0]["text"]


def test_collect_checks_the_broker_and_shows_no_password(wayside, tmp_path):
    secrets, out = tmp_path / "secrets.toml", ("-o", tmp_path / "log.csv", "--seconds", 0)
    with Mosquitto(tmp_path, tls=True) as broker:
        by_number = broker.url.replace("localhost", "127.0.0.1")
        for url, ca, text, said in (
            (
                broker.url,
                certificate(tmp_path, "b"),
                f'"{PASSWORD}"',
                "certificate was refused",
            ),
            (by_number, broker.ca, f'"{PASSWORD}"', "certificate was refused"),
            (broker.url, broker.ca, f'"{PASSWORD}!"', "refused the connection"),
            (broker.url, broker.ca, PASSWORD, "line 1: not valid TOML"),
            (broker.url.replace("@", f":{PASSWORD}@"), broker.ca, '""', "holds a password"),
            (broker.url[8:], broker.ca, '""', "must start with mqtts://"),
        ):
            secrets.write_text(f"broker_password = {text}\n")
            ran = wayside("collect", url, *out, "--secrets", secrets, "--ca-file", ca)
            assert (ran.status, said in ran.err, PASSWORD in ran.err) == (2, True, False), ran.err


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_a_row_that_a_crash_cut_short_is_dropped_and_comes_again(tmp_path, name):
    board = ConnectedBoard(traffic(40, every_ms=200_000))
    connected(board).run(3 * HOUR_S)
    records, path = received(board), tmp_path / name
    for record in records:
        appending.Appender(path).add([record])
    whole, expected = path.read_bytes(), exports.read_exports([path])
    assert expected == exports.merge(records)
    for cut in (1, 2, 40, 150):
        path.write_bytes(whole[:-cut])
        appending.Appender(path).add(records)
        assert exports.read_exports([path]) == expected


def test_a_file_that_is_no_log_is_left_alone(wayside, tmp_path):
    (tmp_path / "mine.csv").write_text("a,b\n1,2")
    (tmp_path / "radio.txt").write_text("00")
    ran = wayside("collect", tmp_path / "radio.txt", "-o", tmp_path / "mine.csv")
    assert (ran.status, (tmp_path / "mine.csv").read_text()) == (2, "a,b\n1,2")


def test_the_whole_path_with_no_board(wayside, tmp_path):
    node, home, own = tmp_path / "site/node.toml", tmp_path / "home.csv", tmp_path / "own.csv"
    assert wayside("init", node.parent, "--example", "connected").status == 0
    simulate = ("simulate", node, "--set", "mission.days=0.125", "--json", "--publish")
    with Mosquitto(tmp_path) as broker:
        collect(wayside, broker, home)
        ran = wayside(*simulate, broker.url, "--log", own)
        collect(wayside, broker, home)
    outcome = json.loads(ran.out)
    assert outcome["energy_j"]["radio"] == pytest.approx(4 * 12 * 0.29, rel=0.15)
    collected, logged = (
        json.loads(wayside("report", path, "--json").out)["sites"][0] for path in (home, own)
    )
    assert collected["vehicles"] == logged["vehicles"] == outcome["logged"] > 50
    assert wayside("report", home, "-o", tmp_path / "home.html").status == 0
    assert wayside("status", home).status == 0
    assert "silent for" in wayside("status", home, "--now", "2089-01-01").out
    ran = wayside(*simulate, broker.url)
    assert (ran.status, "cannot be reached" in ran.err) == (2, True)
