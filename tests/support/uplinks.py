"""A node on a bench that reports home, and what a collector makes of it."""

import json

from tests.support.bench_board import BenchBoard
from tests.support.logs import NOON, Moving, deployed
from wayside.logs.sites import sites_of
from wayside_node.uplink.mqtt import PUBLISH
from wayside_sim.mission.radio import SimRadio

CALL_MS = 5000
ABOUT = {"microphones": 2, "model_kind": "road", "title": "Mill Lane", "right_name": "to town"}


class Recorder(SimRadio):
    """Its broker takes everything, and keeps each (topic, payload, retained) in `published`."""

    def __init__(self, spend, now_utc_s, published):
        super().__init__(spend, now_utc_s)
        self._published = published

    def exchange(self, data, answer_bytes):
        if data and data[0] & ~1 == PUBLISH:
            body = data[2 + next(at for at, byte in enumerate(data[1:]) if byte < 128) :]
            end = 2 + int.from_bytes(body[:2], "big")
            self._published.append((body[2:end].decode(), body[end + 3 :], bool(data[0] & 1)))
        return super().exchange(data, answer_bytes)


class ConnectedBoard(BenchBoard):
    """It was started at `zero_s`. `make_radio(spend, now_utc_s)` stands in for its Recorder."""

    def __init__(self, vehicles=(), storage=None, zero_s=NOON, make_radio=None):
        super().__init__(vehicles, storage)
        self.zero_s, self.calls_s, self.published = zero_s, [], []
        self.make_radio = make_radio or (lambda *needs: Recorder(*needs, self.published))

    def open_radio(self, deadline_ms):
        self.calls_s.append(self.ms // 1000)
        return self.make_radio(lambda: self.wait(CALL_MS), lambda: self.zero_s + self.ms // 1000)

    def secrets(self):
        return json.dumps({"wifi_password": "", "broker_password": ""}).encode()


def connected(board, settings=(), **link):
    """Its time server is the bench's own clock: the name is never looked up."""
    link = {"host": "127.0.0.1", "tls": False, "time_host": "127.0.0.1"} | link
    rare = {"heartbeat_s": 3600, "flush_s": 3600} | dict(settings)
    return deployed(board=board, source=Moving, about=ABOUT, uplink=link, **rare)


def survey_in(records, until_s):
    """What the quarters that ended by then say, in a form that can be compared."""
    (site,) = sites_of([record for record in records if record["kind"] in ("quarter", "node")])
    periods = site.periods
    wanted = (periods.utc_s + periods.length_s <= until_s) & (periods.length_s > 0)
    return {name: column[wanted].tolist() for name, column in vars(periods).items()}, site.about
