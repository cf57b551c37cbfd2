"""Cycles that the stop rules take on the emulated Pico, against what the ledger counts."""

import json
import warnings

from benchmarks.reads import cases
from tests.support import uci
from wayside.cli.output import say_table
from wayside.device.build import firmware_tree
from wayside.errors import WaysideWarning
from wayside.training import TrainOptions, train
from wayside_sim.runtimes import CYCLE_COUNTER, run_script

ROWS = 10
_SCRIPT = f"""
import gc, json, machine
from array import array
from wayside_node.energy.ledger import DECIDE, Ledger
from wayside_node.model import Model
from wayside_node.sensing.costs import DEFAULT_READ_UJ
from wayside_node.service.replay import Replay

model = Model(open("model", "rb"))
rows = json.load(open("rows"))

def timed(replay, row):
    readings = array("i", row)
    gc.collect()
    start = machine.mem32[{CYCLE_COUNTER}]
    order = replay.sense(readings)
    return machine.mem32[{CYCLE_COUNTER}] - start & 0x1FFFFFFF, len(order)

for stop in ("exact", "margin"):
    ledger = Ledger()
    replay, plain = Replay(model, ledger, stop), Replay(model, Ledger(), "none")
    cycles = reads = 0
    for row in rows:
        taken, count = timed(replay, row)
        # Deciding is what it takes beyond as many reads with no rule.
        plain.effort.sensor_uj = count * DEFAULT_READ_UJ
        cycles += taken - timed(plain, row)[0]
        reads += count
    counted = ledger.counted[DECIDE].nanojoules * 1000 // ledger.price_nj(1000)
    print(json.dumps([stop, reads, cycles, counted]))
"""


def main() -> None:
    warnings.simplefilter("ignore", WaysideWarning)
    datasets = [next(cases())[:2], *uci.datasets(["heart-c", "soybean", "optdigits"])]
    table = []
    for name, dataset in datasets:
        model = train(dataset, TrainOptions(method="paper", max_bytes=100_000)).classifier
        rows = model.readings_of(dataset)[:: len(dataset) // ROWS][:ROWS]
        files = {"model": model.blob, "rows": json.dumps(rows.tolist()).encode()}
        output = run_script("pico", _SCRIPT, firmware_tree("pico") | files)
        for stop, reads, cycles, counted in map(json.loads, output.splitlines()):
            sizes = (len(model.attributes), len(model.classes), f"{reads / ROWS:.1f}")
            table.append([name, stop, *sizes, f"{cycles / ROWS:,.0f}", f"{counted / ROWS:,.0f}"])
    header = ["model", "stop", "attributes", "classes", "reads", "cycles", "counted"]
    say_table(header, table, "<<")


if __name__ == "__main__":
    main()
