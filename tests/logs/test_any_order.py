"""Whatever befalls a node and its logs, each vehicle that was flushed is reported once."""

import json
import random
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from tests.support.bench_board import MemoryStorage
from tests.support.logs import NOON, Moving, as_released, deployed, fetched
from tests.support.nodes import small_model
from wayside.logs import exports
from wayside.logs.sites import read_sites
from wayside_node.vehicle import BACKGROUND


class PowerCut(BaseException):
    pass


class Disk(MemoryStorage):
    """It tells `written` of each write, and can lose power before one."""

    def __init__(self, written, room, seed):
        super().__init__()
        self.written, self.room, self.seed = written, room, seed
        self.writes_left = -1

    def replace(self, name, data):
        self.writes_left -= 1
        if self.writes_left == 0:
            raise PowerCut
        super().replace(name, data)
        self.written(name)


class Field:
    """A board, a road and a surveyor. It keeps the true times, and never reads a log for them."""

    def __init__(self, seed, folder, wayside):
        self.random = random.Random(seed)
        self.folder, self.wayside = folder, wayside
        self.released = seed % 4 == 2
        self.room = 5000 if seed % 4 == 3 else 1 << 29
        self.files, self.name, self.bench, self.booted_s = [], "north", None, NOON
        self.collected = set()  # (name, true time, number) of what was on a disk that was fetched
        self.wipe()

    def road(self):
        at_ms = 0
        while True:
            at_ms += self.random.choice((3000, 6000, 30_000, 400_000))
            jam_ms = 400_000 * (self.random.random() < 0.02)
            yield at_ms, 500 + jam_ms, self.random.choice(small_model()[1])
            at_ms += jam_ms

    def now_s(self):
        return self.booted_s + (self.bench.node.meter.uptime_s if self.bench else 0)

    def written(self, name):
        if name == "state.bin":
            self.flushed |= self.told
        elif name.startswith("sum-"):  # the quarters that are complete
            ended_s = self.booted_s + self.bench.node.journal.totals.block.start_s
            due = len(self.bench.node.journal.totals.block.data) >= 253
            self.flushed |= {each for each in self.told if due and each[1] < ended_s}

    def boot(self, off_s=2):
        self.booted_s, self.told = self.now_s() + off_s, set()
        source = None if self.released else Moving
        self.bench = deployed(self.road(), self.disk, name=self.name, log_kb=16, source=source)
        self.bench.board.on_result = self.note
        self.bench.node.flush()

    def note(self, vehicle):
        if vehicle["result"] != "background":  # as a jammed trigger's firings are
            passed_s = self.booted_s + vehicle["uptime_s"] + vehicle["ms"] / 1000
            self.told.add((self.name, passed_s, vehicle["number"]))

    def traffic(self):
        self.bench.run(self.random.choice((30, 700, 4000, 12_000)))

    def reset(self):
        self.boot()

    def power_cut(self):
        self.disk.writes_left = self.random.randint(1, 8)
        with suppress(PowerCut):
            self.bench.run(4000)
        self.disk.writes_left = -1
        self.boot(self.random.choice((5, 3000, 200_000)))

    def wipe(self):
        self.disk, self.flushed = Disk(self.written, self.room, self.random.randbytes(8)), set()
        self.boot(self.random.choice((5, 500_000)))

    def rename(self):
        self.bench.node.stop()
        self.name = self.random.choice(("north", "south", "=room"))
        self.boot()

    def anchor(self):
        self.bench.node.anchor(self.now_s())

    def fetch(self):
        if self.random.random() < 0.8:
            self.anchor()
        records = as_released(fetched(self.bench)) if self.released else fetched(self.bench)
        write = self.random.choice((exports.as_csv, exports.as_json_lines))
        self.files.append(self.folder / f"{self.random.getrandbits(40)}.log")
        self.files[-1].write_text(write(records), encoding="utf-8")
        self.collected |= self.flushed

    def merge(self):
        if len(self.files) > 1:
            self.random.shuffle(self.files)
            assert self.wayside("log", self.files[0], "-o", self.files[1]).status == 0
            del self.files[: self.random.randint(0, 1)]


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 6, 7])
def test_the_total_is_what_was_flushed_and_no_certain_time_is_wrong(seed, tmp_path, wayside):
    field = Field(seed, tmp_path, wayside)
    events = ["traffic"] * 12 + ["fetch"] * 3
    events += ["reset", "power_cut", "wipe", "rename", "anchor", "merge"] * 2
    field.random.shuffle(events)
    for event in (*events, "traffic", "fetch"):
        getattr(field, event)()

    sites = read_sites(field.files)
    assert sum(site.total + site.gone for site in sites) == len(field.collected) > 0
    if not any(site.gone for site in sites):
        truth = Counter(name for name, _, _ in field.collected)
        assert Counter({site.name: site.total for site in sites}) == truth
    if seed < 2:
        reported = json.loads(wayside("report", *field.files, "--json").out)["sites"]
        assert sum(site["vehicles"] for site in reported) == len(field.collected)
    for site in sites:
        true_s = np.sort([time_s for name, time_s, _ in field.collected if name == site.name])
        sure = ~site.vehicles.uncertain & (site.vehicles.result != BACKGROUND)
        sure_s = site.vehicles.utc_s[sure]
        assert set(sure_s.round(3)) <= set(true_s.round(3))
        assert len(set(sure_s)) == len(sure_s)
        periods = site.periods
        for at in np.flatnonzero(~periods.uncertain):
            edges_s = periods.utc_s[at] + np.array([0, periods.length_s[at] + 1])
            unlisted = np.diff(true_s.searchsorted(edges_s) - sure_s.searchsorted(edges_s))
            assert periods.rest[at, :, 1:].sum() <= unlisted  # background comes first
