"""Nodes on a bench whose logs are fetched and written out."""

from tests.support.nodes import Bench
from wayside.logs.dating import with_utc
from wayside.logs.fields import ADDED, LATER
from wayside_node.sensing.table import TableSource
from wayside_node.store.reader import read_log

NOON = 1_780_315_200  # 2026-06-01T12:00:00Z


class Moving(TableSource):
    """Its vehicles passed 2.5 s ago. Of each four, one has no direction and two have speeds."""

    seen = doubted = 0

    def doubts(self):
        return self.doubted

    def fill(self, vehicle, outcome):
        super().fill(vehicle, outcome)
        self.seen += 1
        vehicle.backdate(2500)
        vehicle.direction = (0, 1, 2, 1)[self.seen % 4]
        vehicle.speed_kmh = (20 + self.seen * 7 % 90) * (self.seen % 4 > 1)


def deployed(vehicles=(), storage=None, utc_s=None, **settings):
    """A node that nobody watches, and that is quick to run for days."""
    bench = Bench(vehicles, storage, **settings)
    bench.board.console = False
    bench.board.sleep_slice_ms = 600_000
    if utc_s:
        bench.node.anchor(utc_s)
    return bench


def fetched(bench):
    return with_utc(read_log(bench.storage.files))


def as_released(records):
    """Without what release 0.1.0 did not record."""
    added = (*ADDED, *LATER, "motion")
    kept = [record for record in records if record["kind"] not in ("quarter", "node")]
    return [{name: record[name] for name in record if name not in added} for record in kept]
