"""Cycles that the stop rules take on the emulated Pico, against what the ledger counts."""

import json
import warnings

from benchmarks import uci
from benchmarks.reads import cases
from wayside.cli.output import say_table
from wayside.device.build import firmware_tree
from wayside.errors import WaysideWarning
from wayside.training import TrainOptions, train
from wayside_sim.runtimes import CYCLE_COUNTER, run_script

ROWS = 20
_SCRIPT = f"""
import json, machine
from array import array
from wayside_node.energy.ledger import DECIDE, Ledger
from wayside_node.model import Model
from wayside_node.sensing.replay import Replay

model = Model(open("model", "rb"))
rows = json.load(open("rows"))
for stop in ("none", "exact", "margin"):
    ledger = Ledger()
    replay = Replay(model, ledger, stop)
    cycles = reads = 0
    for row in rows:
        readings = array("i", row)
        start = machine.mem32[{CYCLE_COUNTER}]
        order = replay.sense(readings)
        cycles += machine.mem32[{CYCLE_COUNTER}] - start & 0x1FFFFFFF
        reads += len(order)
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
        (_, all_reads, all_cycles, _), *rules = map(json.loads, output.splitlines())
        for stop, reads, cycles, counted in rules:
            # What the same reads take with no rule is the reads' own cost, not deciding.
            deciding = cycles - all_cycles * reads / all_reads
            sizes = (len(model.attributes), len(model.classes), f"{reads / ROWS:.1f}")
            table.append([name, stop, *sizes, f"{deciding / ROWS:,.0f}", f"{counted / ROWS:,.0f}"])
    header = ["model", "stop", "attributes", "classes", "reads", "cycles", "counted"]
    say_table(header, table, "<<")


if __name__ == "__main__":
    main()
