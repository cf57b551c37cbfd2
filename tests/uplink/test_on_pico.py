"""The uplink on the emulated Pico, which has no radio: a stand-in takes its packets."""

import json

import pytest

from tests.support import ROOT
from tests.support.logs import NOON
from tests.support.nodes import small_model
from tests.support.runtimes import run_firmware
from wayside.logs.sites import sites_of
from wayside.uplink.messages import Receiver

SCRIPT = """
import gc, json
from bench_board import BenchBoard
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings

class Radio:
    answer = b""
    def join(self, network, password): pass
    def leave(self): pass
    def connect(self, *where): pass
    def utc_s(self, host, port): return %d + board.ms // 1000
    def exchange(self, data, size):
        if data[:1] == b"\\x10":
            self.answer = b"\\x20\\x02\\0\\0"
        elif len(data) > 2:
            body = data[3 if data[1] > 127 else 2 :]
            end = 2 + body[1]
            self.answer = b"\\x40\\x02" + body[end : end + 2]
            print(body[2:end].decode(), body[end + 3 :].hex())
        answer, self.answer = self.answer[:size], self.answer[size:]
        return answer

class Board(BenchBoard):
    sleep_slice_ms = 600_000
    def open_radio(self, deadline_ms): return Radio()
    def secrets(self): return "{}"

rows = json.load(open("rows"))
board = Board([(100_000 * at + 50_000, 500, row) for at, row in enumerate(rows)])
link = {"tls": False, "every_s": 900, "time_host": "stand-in"}
node = Node(board, Settings({"name": "Ås", "uplink": link}), Model(open("model.bin", "rb")))
while board.ms < 1_500_000:
    node.step()
"""


@pytest.mark.pico
def test_its_messages_are_read_on_the_host():
    classifier, rows = small_model()
    files = {"model.bin": classifier.blob, "rows": json.dumps(rows[:8])}
    files["bench_board.py"] = (ROOT / "tests/support/bench_board.py").read_bytes()
    lines = run_firmware("pico", SCRIPT % NOON, files).splitlines()
    sent = [(topic, bytes.fromhex(data)) for topic, data in map(str.split, lines)]
    logs = [data for topic, data in sent if topic == "wayside/be9c/log"]
    (site,) = sites_of([record for data in logs for record in Receiver().records(data)])
    assert (site.name, site.total) == ("Ås", 8)
    assert site.periods.utc_s.tolist() == [NOON]
    state = json.loads(sent[-1][1])
    assert (state["vehicles"], state["battery_v"]) == (8, 3)
