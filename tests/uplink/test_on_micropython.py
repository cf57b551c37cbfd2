"""The firmware's own sockets, TLS and MQTT, on MicroPython's unix port, against Mosquitto."""

import base64
import json
import socket
import time

import pytest

from tests.node.test_endurance import on_unix
from tests.support.brokers import PASSWORD, USER, Mosquitto, certificate, time_server
from wayside.logs.sites import read_sites
from wayside.settings.broker import read_authorities

pytestmark = pytest.mark.micropython

# The board's clock is the bench's, and moves with the real one while the radio is on. The Wi-Fi
# chip and the timer are stand-ins, which note what is asked of them.
SCRIPT = """
import io, json, sys, time
from bench_board import BenchBoard
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_node.store.reader import read_log

given, asked = json.load(open("given.json")), []
class Chip:
    STA_IF = 0
    def __init__(self, *_, **__): pass
    def active(self, on): asked.append("on")
    def connect(self, name, key): asked.append(name)
    def isconnected(self): return given["joins"]
    def status(self): return -3
    def deinit(self): asked.append("off")
    def datetime(self, moment): asked.append(moment[0])
class Timer(Chip):
    def deinit(self): pass
Chip.WLAN = Chip.RTC = Chip
Chip.Timer = Timer
sys.modules["network"] = sys.modules["machine"] = Chip
from wayside_node.boards.wifi import Wifi

class Board(BenchBoard):
    fed = None
    def open_radio(self, deadline_ms):
        self.fed = time.ticks_ms()
        return Wifi(self.feed_in_real_time, deadline_ms)
    def feed_in_real_time(self):
        now = time.ticks_ms()
        self.worked(0, 1000 * time.ticks_diff(now, self.fed))
        self.fed = now
        self.feed()
    def secrets(self):
        return json.dumps(given["secrets"])

rows = json.load(open("rows.json"))
board = Board([(50_000 + 100_000 * at, 500, rows[at]) for at in range(20)])
board.console = True
node = Node(board, Settings({"uplink": given["link"]}), Model(open("model.bin", "rb")))
while board.ms < given["seconds"] * 1000:
    node.step()
node.stop()
files = board.storage.files
print(json.dumps({"log": read_log(files), "asked": asked, "unfed_ms": board.longest_unfed_ms,
                  "all": b"".join(board.output + list(files.values())).hex()}))
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("tls"), tls=True) as running:
        yield running


def run_node(broker, seconds=2100, ca=None, password=PASSWORD, joins=True, stratum=2, **link):
    authorities = [base64.b64encode(each).decode() for each in read_authorities(ca or broker.ca)]
    secrets = {"wifi_password": PASSWORD, "broker_password": password, "authorities": authorities}
    with time_server(time.time, stratum) as time_port:
        own = {"host": "localhost", "port": broker.port, "user": USER, "network": "Home"}
        own |= {"time_host": "127.0.0.1", "time_port": time_port, "deadline_s": 20}
        given = {"link": own | link, "secrets": secrets, "seconds": seconds, "joins": joins}
        ran = json.loads(on_unix(SCRIPT, {"given.json": json.dumps(given)}))
    assert not any(each.encode() in bytes.fromhex(ran["all"]) for each in (PASSWORD, password))
    assert sum(each["kind"] == "vehicle" for each in ran["log"]) == 20
    assert ran["asked"].count("on") == ran["asked"].count("off") > 0
    return ran | {"errors": " ".join(e["text"] for e in ran["log"] if e["kind"] == "error")}


def test_it_sends_over_tls_with_a_password_and_takes_the_time(broker, wayside, tmp_path):
    (tmp_path / "secrets.toml").write_text(f'broker_password = "{PASSWORD}"')
    options = ("--secrets", tmp_path / "secrets.toml", "--ca-file", broker.ca, "--seconds", 0)
    collect = ("collect", broker.url, "-o", tmp_path / "log.csv", *options)
    assert wayside(*collect).status == 0
    ran = run_node(broker, 8000)
    assert (ran["errors"], ran["asked"][:3]) == ("", ["on", "Home", time.gmtime().tm_year])
    assert wayside(*collect).status == 0
    (site,) = read_sites([tmp_path / "log.csv"])
    assert (site.total, site.undated) == (20, 0)
    assert site.periods.utc_s[0] == pytest.approx(time.time() - 30, abs=120)


def test_a_wrong_certificate_is_refused(broker, tmp_path):
    errors = run_node(broker, ca=certificate(tmp_path, "authority"))["errors"]
    assert "certificate was refused: The certificate is not correctly signed" in errors


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"host": "127.0.0.1"}, "certificate was refused: The certificate Common Name"),
        ({"password": "wr0ng-h0rse"}, "refused the node: the user or the password is wrong"),
        ({"stratum": 0}, "cannot check the broker's certificate until it knows the time"),
        ({"joins": False, "deadline_s": 1}, "The network Home refused the password"),
    ],
)
def test_what_is_wrong_is_logged_and_it_goes_on_counting(broker, wrong, said):
    assert said in run_node(broker, **wrong)["errors"]


def test_a_port_with_no_broker_is_logged(broker):
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        errors = run_node(broker, host="127.0.0.1", port=bound.getsockname()[1])["errors"]
    assert "127.0.0.1" in errors


@pytest.mark.parametrize("tls", [True, False])
def test_a_broker_that_accepts_and_never_answers_costs_the_deadline_and_no_reset(broker, tls):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        ran = run_node(broker, port=port, tls=tls, deadline_s=2, every_s=86_400)
    assert ran["errors"] == "The broker did not answer in 2 s."
    unheard_s = sum(e["length_s"] - e["heard_s"] for e in ran["log"] if e["kind"] == "quarter")
    assert 1 <= unheard_s <= 4 * ran["asked"].count("on")
    assert ran["unfed_ms"] < 8000
