"""The flash that a mission's totals take, and how often a radio's 51 bytes thin the speeds.

The traffic is synthetic: Poisson within each hour of a daytime rhythm, in two directions, with 8%
heavy, 45% in free flow, and speeds of 52 +- 9 km/h. The packing is the firmware's own.

    python -m benchmarks.log_size
"""

import numpy as np

from tests.support.bench_board import BenchBoard
from wayside_node.energy.ledger import SLEEP
from wayside_node.energy.meter import Meter
from wayside_node.report.totals import Totals
from wayside_node.settings import Settings
from wayside_node.store.frames import FRAME_OVERHEAD_BYTES, RECORD_HEADER_BYTES
from wayside_node.store.quarters import QUARTER_S
from wayside_node.store.sizing import totals_kb
from wayside_node.store.unpacking import unpack
from wayside_node.uplink.message import for_radio
from wayside_node.vehicle import CLASSIFIED, Vehicle
from wayside_sim.world.traffic import RHYTHMS

DAYS, MISSION_DAYS, CLASSES = 7, 730, 3
ANCHOR_BYTES = 32  # one a day, in a frame of its own


def blocks_of(vehicles_a_day: int, share: float) -> list[bytes]:
    chance, board = np.random.default_rng(1), BenchBoard()
    meter = Meter(board, Settings())
    totals, blocks = Totals(CLASSES, meter, 0), []
    rhythm = np.array(RHYTHMS["daytime"]) / sum(RHYTHMS["daytime"])
    for quarter in range(96 * DAYS):
        totals.hear(True)
        heard = chance.poisson(vehicles_a_day * share * rhythm[quarter // 4 % 24] / 4)
        for after_s in np.sort(chance.uniform(0, share * QUARTER_S, heard)):
            vehicle = Vehicle().begin(quarter * QUARTER_S + int(after_s), 0, 0)
            vehicle.result, vehicle.label = CLASSIFIED, 1 + (chance.random() > 0.08)
            vehicle.direction = 1 + int(chance.integers(2))
            vehicle.free_flow = int(chance.random() < 0.45)
            vehicle.speed_kmh = max(1, round(chance.normal(52, 9)))
            totals.count(vehicle)
        for until_s in (share * QUARTER_S, QUARTER_S):
            board.ms = round(1000 * (quarter * QUARTER_S + until_s))
            meter.charge(SLEEP)
            totals.hear(share == 1)
        meter.gauge.supply_mv = 4200 + int(chance.integers(8))
        totals.settle()
        if due := totals.records()[0]:
            blocks.append(due[RECORD_HEADER_BYTES:])
            totals.written()
    return blocks


def main() -> None:
    print("a day  heard  bytes a quarter  two years, KB  reserved, KB  radio bytes  thinned")
    for vehicles_a_day, share in ((300, 1), (3000, 0.05), (3000, 0.25), (3000, 1), (10_000, 1)):
        blocks = blocks_of(vehicles_a_day, share)
        sizes, thinned = [], 0
        for block, quarters in map(unpack, blocks):
            for quarter in quarters:
                before = block.following()
                block.add(quarter, quarter.ends_s)
                sizes.append(len(for_radio((1, 1, 1), before, quarter)))
                thinned += quarter.one_in > 1
        framed = sum(len(each) + FRAME_OVERHEAD_BYTES + RECORD_HEADER_BYTES for each in blocks)
        each = framed / len(sizes) + ANCHOR_BYTES / 96
        mission_kb = each * 96 * MISSION_DAYS / 1024
        reserved_kb = totals_kb(MISSION_DAYS, CLASSES, vehicles_a_day * share)
        print(
            f"{vehicles_a_day:5}  {share:5.0%}  {each:15.1f}  {mission_kb:13,.0f}"
            f"  {reserved_kb:12,}  {min(sizes):5} to {max(sizes)}  {thinned / len(sizes):7.0%}"
        )


if __name__ == "__main__":
    main()
