"""Power cuts in the middle of writing the log, and the heap over many vehicles."""

import json
from itertools import pairwise

import pytest

from tests.support import ROOT
from tests.support.appliance import Appliance
from tests.support.disks import DEVICE
from tests.support.nodes import small_model
from tests.support.runtimes import run_firmware
from wayside_sim.runtimes import disk

PICO_HEAP_BYTES = 242_096

PRELUDE = """
import gc, json
from bench_board import BenchBoard
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import Settings
from wayside_node.store.storage import Storage

model = Model(open("model.bin", "rb"))
rows = json.load(open("rows.json"))
def traffic(count, every_ms):
    return ((1000 + at * every_ms, 100, rows[at % len(rows)]) for at in range(count))
"""


def on_unix(script, files=None, **options):
    classifier, rows = small_model()
    given = {
        "bench_board.py": (ROOT / "tests/support/bench_board.py").read_bytes(),
        "model.bin": classifier.blob,
        "rows.json": json.dumps(rows[:20]),
    }
    return run_firmware("micropython", script, given | (files or {}), **options)


# After each flush it notes how far the journal had come. Then it replays the journal, and at
# every entry, whole and torn, boots a node on a copy of the disk.
CUTS = """
from wayside_node.store.reader import read_log

SETTINGS = Settings({"log_kb": 16, "totals_kb": 8})
def boot(flash, vehicles):
    vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/flash")
    return Node(BenchBoard(vehicles, Storage("/flash/data")), SETTINGS, model)

def summary(storage):
    files = {}
    for name in storage.names():
        with storage.open(name) as file:
            files[name] = file.read()
    damage = []
    entries = read_log(files, damage.append)
    numbers = [e["number"] for e in entries if e["kind"] == "vehicle" and e["boot"] == 1]
    whole = not numbers or numbers == list(range(numbers[0], numbers[-1] + 1))
    totals = sum(sum(e["counts"].values()) for e in entries if e["kind"] == "hour")
    boots = [e["boot"] for e in entries if e["kind"] == "boot"]
    return {"span": numbers[:1] + numbers[-1:], "whole": whole, "totals": totals, "boots": boots,
            "damage": damage}

flash = Flash(bytearray(image))
node = boot(flash, traffic(760, 15_000))
marks = []
while node.meter.uptime_s < 11_500:
    written = len(flash.journal)
    node.step()
    if len(flash.journal) > written:
        marks.append([len(flash.journal), summary(node.board.storage)])
vfs.umount("/flash")

cuts = []
for count, (at, data) in enumerate(flash.journal):
    data = bytes.fromhex(data)
    for part in (data[: len(data) // 2], data):
        image[at : at + len(part)] = part
        node = boot(Flash(bytearray(image)), ())
        spent_mj = node.gauge.spent_mj
        assert node.flush()
        cuts.append([count, spent_mj, summary(node.board.storage)])
        vfs.umount("/flash")
print(json.dumps([marks, cuts]))
"""


@pytest.mark.micropython
def test_a_power_cut_at_every_erase_and_program_loses_nothing_that_was_flushed():
    output = on_unix(DEVICE + PRELUDE + CUTS, {"disk.bin": disk.pack_files({}, 32)})
    marks, cuts = json.loads(output)
    assert marks[-1][1]["span"][0] > 100, "the log must have rotated"
    assert len(cuts) > 300
    print(len(cuts), "cuts")
    for count, _, found in cuts:
        assert (found["whole"], found["damage"]) == (True, [])
        assert len(set(found["boots"])) == len(found["boots"]) > 0
        flushed = [mark for end, mark in marks if end <= count and mark["span"]]
        if flushed:
            # Only the flush that was under way may have rotated the oldest away.
            under_way = next(mark for end, mark in marks if end > count)
            assert found["span"][0] <= under_way["span"][0]
            assert found["span"][1] >= flushed[-1]["span"][1]
            assert flushed[-1]["totals"] <= found["totals"] <= under_way["totals"]
    spent_mj = [spent for _, spent, _ in cuts]
    assert all(later > earlier - 50 for earlier, later in pairwise(spent_mj))
    assert spent_mj[-1] > 50_000


@pytest.mark.pico
def test_the_pico_boots_after_power_cuts_in_a_rotation_and_keeps_what_it_had_flushed():
    old = {f"wayside_data/log-{n:06}.bin": bytes(2040) for n in range(1, 9)}
    with Appliance(files=old, log_kb=16, gap_ms=0, quiet_ms=20) as pico:
        pico.boot()
        for writes in range(1, 7):
            flushed = pico.logged("vehicle")
            pico.vehicles(33, 120).cut_power_at_write(writes)
            pico.write("flush\n")
            assert not pico.wait(500).status().powered, writes
            pico.power_cycle()
            assert pico.boot().logged("vehicle")[: len(flushed)] == flushed
            pico.vehicles(2, 120).ask("flush")
        assert [line["boot"] for line in pico.lines("boot")] == list(range(1, 8))
        assert "wayside_data/log-000002.bin" not in pico.files()


SOAK = """
board = BenchBoard(traffic(100_000, 1000), Storage("data"))
board.write = lambda data, asked: True
node = Node(board, Settings({"log_kb": 64, "totals_kb": 8}), model)
# At the same minute of each hour, since the last hour stays in RAM for a while after it ends.
for mark in range(2800, 100_001, 3600):
    while node.convoy.detections < mark or node.convoy.vehicles:
        board.console = node.convoy.number % 10 == 0
        node.step()
    gc.collect()
    print(gc.mem_free())
"""


@pytest.mark.micropython
def test_free_heap_is_level_over_100_000_vehicles():
    heap_bytes = 2 * PICO_HEAP_BYTES  # the unix port's words are twice as long
    free = list(map(int, on_unix(PRELUDE + SOAK, heap_bytes=heap_bytes).split()))
    print(free)
    assert len(free) == 28
    assert min(free[14:]) > min(free[:14]) - 256


@pytest.mark.pico
def test_free_heap_is_level_over_1000_vehicles_on_the_pico():
    often = {"heartbeat_s": 32, "flush_s": 33}
    with Appliance(log_kb=16, gap_ms=200, hold_ms=1500, quiet_ms=20, **often) as pico:
        pico.on_battery()  # and it stays there, since unplugging would give it a new heap
        free = []
        for _ in range(5):
            pico.vehicles(200, 150).wait(70_000)
            free.append(pico.logged("heartbeat")[-1]["free_heap"])
        print(free)
        status = pico.on_usb().ask("status", "status")
        assert (status["detections"], status["last_error"]) == (1000, "")
        assert min(free[2:]) > min(free[:2]) - 256
