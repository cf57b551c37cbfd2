"""The pass detectors on real MicroPython."""

import json

import numpy as np
import pytest

from tests.support.passes import CONVOY, LANES_M, classifier, find, road
from tests.support.pico_road import play, settings_for, vehicles_in
from tests.support.runtimes import RUNTIMES, require, run_firmware
from wayside.device.heap import node_files, status_of
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside.twin import Twin
from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound.passes import PassFinder

SENSE = """
import gc, json
from array import array
from wayside_node.audio.pass_source import PassSource
from wayside_node.board import Board
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.kernels import load
from wayside_node.model import Model
from wayside_node.settings import Settings
from wayside_node.audio.sweep import selftest

class Tape(Board):
    overruns, left, block, file = 0, BLOCKS, array("H", range(3072)), open("road", "rb")
    def wait(self, duration_ms): pass
    def close(self): pass
    def open_stream(self, pins, rate_hz, block_samples): return self
    def next_block(self):
        self.file.readinto(self.block)
        self.left -= 1
        return self.block

def allocates(source, readings, effort, outcome):
    # With a threshold of zero, any request of the heap collects the garbage that waits there.
    for _ in range(20):
        bytearray(100)
    free = gc.mem_free()
    gc.threshold(0)
    outcome[0] = source.sense(readings, effort)
    gc.threshold(-1)
    return gc.mem_free() != free

model, tape = Model(open("model", "rb")), Tape()
settings = Settings(SETTINGS)
source, effort = PassSource(tape, model, Ledger(), settings, print), Effort(settings)
readings, found, outcome, allocating = array("i", model.bins), [], [0], 0
source.sense(readings, effort)  # the first opens the stream
while tape.left >= 4:
    allocating += allocates(source, readings, effort, outcome)
    if outcome[0]:
        found.append([source.passes.speed_kmh, source.passes.strength_percent, list(readings)])
name = source.passes.sound_map.kernels.NAME
viper = selftest.passes(None, load("audio.sweep", "viper"))
print(json.dumps([found, allocating, name, viper]))
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_two_microphones_and_a_geophone_give_the_twins_vehicles_and_ask_nothing_of_the_heap(
    runtime,
):
    model = load(shipped("models") / "synthetic.wsm")
    counts = road(second_late_samples=-3)[36 * BLOCK : 122 * BLOCK][:, [0, 1, 1]]
    counts[:, 2] = np.roll(counts[:, 0], 999)
    passes = PassFinder(2, 0.3, LANES_M, model.model, geophone=True, offset_us=375).feed(counts)
    expected = [[one.speed_kmh, round(100 * one.strength), one.readings] for one in passes]
    assert len(expected) == len(CONVOY)
    settings = settings_for(LANES_M)
    settings["audio"]["channel_offset_us"] = 375
    script = f"BLOCKS, SETTINGS = {len(counts) // BLOCK}, {settings}{SENSE}"
    files = {"model": model.blob, "road": counts[:, [0, 2, 1]].astype("<u2").tobytes()}
    fastest = "thumb" if runtime == "pico" else "viper"
    assert json.loads(run_firmware(runtime, script, files)) == [expected, 0, fastest, True]


@pytest.mark.pico
def test_an_installed_node_counts_a_convoy_from_its_adc_as_the_twin_does():
    require("pico")
    counts = road()[3 * RATE_HZ :]
    passes, _ = find(counts, model=classifier().model)
    labels = Twin(classifier().model).costs(np.array([p.readings for p in passes])).argmin(axis=1)
    with Pico(node_files(classifier().blob, settings_for(LANES_M))) as pico:
        play(pico, counts)
        pico.run(30_000, until="W1 boot")
        found = vehicles_in(pico.run(16_000))
        assert status_of(pico)["overruns"] == 0
    assert [(each["direction"], each["speed_kmh"], each["label"]) for each in found] == [
        (one.direction, one.speed_kmh, classifier().classes[label])
        for one, label in zip(passes, labels, strict=True)
    ]
    times_s = [each["uptime_s"] + each["ms"] / 1000 for each in found]
    assert np.diff(times_s) == pytest.approx(np.diff([one.time_s for one in passes]), abs=0.03)
