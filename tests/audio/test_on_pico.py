"""Samples through the emulated Pico's converter."""

import json
from binascii import crc32

import numpy as np
import pytest

from tests.support.nodes import lines_in
from tests.support.roadside import Roadside
from tests.support.runtimes import RUNTIMES, firmware_pico, require, run_firmware
from tests.support.sound import TRIGGER_DB, clips, road, sound_model
from wayside import audio
from wayside.audio.folder import labelled_files
from wayside.audio.model import front_end_of
from wayside.audio.windows import read_window
from wayside.device.heap import node_files
from wayside.modelfile import load
from wayside.shipped import shipped
from wayside.training import TrainOptions, train
from wayside.twin import Twin
from wayside_node.audio.framing import BLOCK, BLOCK_MS, RATE_HZ
from wayside_sim.runtimes import Pico
from wayside_sim.sound import synthetic_background

RAMP = np.arange(30 * BLOCK) % 3989

HEAR_CLIPS = """
import binascii, json, micropython
from array import array
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.kernel import choose_kernel
from wayside_node.boards.stream_dma import DmaStream
from wayside_node.energy.ledger import Ledger
from wayside_node.engine.pool import Pool
from wayside_node.model import Model
model = Model(open("model", "rb"))
front, kernel, pool = FrontEnd(model), choose_kernel(), Pool(model, Ledger())
stream, readings = DmaStream(0x4004C000, 36, [26], 8000, 1024), array("i", model.bins)
for blocks in BLOCKS:
    check = block = channel = 0  # a new global would allocate
    front.channels[0].blocks = 0
    stream.start()
    for _ in range(blocks):
        micropython.heap_lock()
        block = stream.next_block()
        for channel in front.channels:
            channel.add(kernel, kernel.measure(block, channel, True))
        front.read(readings)
        micropython.heap_unlock()
        check = binascii.crc32(block, check)
    stream.close()
    slot = pool.admit(readings)
    pool.refine()
    print(json.dumps([check, stream.overruns, list(readings), pool.label(slot)]))
"""


@pytest.mark.pico
def test_six_street_clips_give_the_hosts_features_and_labels(data):
    street, folder = load(shipped("models") / "street.wsm"), data / "vehicles/street"
    names, labels = labelled_files(folder)
    paths = [
        folder / names[labels.index(label) + n] for label in sorted(set(labels)) for n in (0, 30)
    ]
    options = front_end_of(street, folder)[1]
    counts = [read_window(path, options)[:, 0] for path in paths]
    blocks = [len(clip) // BLOCK for clip in counts]
    with firmware_pico({"model": street.blob}) as pico:
        for clip, count in zip(counts, blocks, strict=True):
            pico.play(0, clip[: count * BLOCK], RATE_HZ, "stream")
        lines = pico.execute(f"BLOCKS = {blocks}{HEAR_CLIPS}").splitlines()
    assert len(lines) == 6
    for path, clip, count, line in zip(paths, counts, blocks, lines, strict=True):
        readings = street.readings(audio.recording_rows(street, path)[1])
        label = Twin(street.model).costs(readings).argmin()
        every_sample = crc32(clip[: count * BLOCK].tobytes())
        assert json.loads(line) == [every_sample, 0, readings[0].tolist(), label]


@pytest.mark.pico
def test_a_late_reader_is_told_which_blocks_it_lost_and_the_adc_is_handed_back():
    script = """
import machine, time
from wayside_node.boards.stream_dma import DmaStream
stream = DmaStream(0x4004C000, 36, [27, 26], 8000, 1024)
stream.start()
for busy_ms in (0, 200, 300, 0, 700, 0):
    time.sleep_ms(busy_ms)
    block = stream.next_block()
    print(stream.overruns, block[0], block[1], block[2047])
stream.close()
print(machine.ADC(28).read_u16() >> 4, 0, 0, 0)
"""
    with firmware_pico() as pico:
        pico.play(0, RAMP, RATE_HZ, "stream")
        pico.set_adc(1, 4000)
        pico.set_adc(2, 1234)
        *lines, last = np.array(pico.execute(script).split(), int).reshape(-1, 4).tolist()
    assert [line[0] for line in lines] == [0, 0, 1, 1, 5, 5]
    for served, (lost, *samples) in enumerate(lines):
        first = (served + lost) * BLOCK
        assert samples == [4000, RAMP[first], RAMP[first + BLOCK - 1]]
    assert last[0] == 1234


@pytest.mark.pico
def test_the_polled_stream_keeps_the_rate_on_both_pins():
    script = """
import time
from wayside_node.boards.stream_polled import PolledStream
stream = PolledStream([26, 27], 8000, 1024)
stream.start()
for busy_ms in (0, 10, 300):
    time.sleep_ms(busy_ms)
    block = stream.next_block()
    print(stream.overruns, (block[2046] - block[0]) % 3989, block[2047])
"""
    with firmware_pico() as pico:
        pico.execute("pass")
        pico.play(0, RAMP, RATE_HZ)
        pico.set_adc(1, 777)
        lines = np.array(pico.execute(script).split(), int).reshape(-1, 3)
    assert lines[:, 0].tolist() == [0, 0, 2]
    assert np.abs(lines[:, 1] - 1023).max() <= 1
    assert set(lines[:, 2]) == {777}


@pytest.mark.pico
def test_an_installed_node_that_always_listens_gives_the_simulators_answers():
    require("pico")
    counts, _ = road(clips()[0][:3], gap_blocks=24)
    settings = {"wake": "always", "gap_ms": 2500}
    board = Roadside(counts, TRIGGER_DB)
    board.run(sound_model(), audio={"warm_up_ms": 0}, **settings)
    with Pico(node_files(sound_model().blob, settings)) as pico:
        for sensor, lane in enumerate(counts.T):
            pico.play(sensor, lane, RATE_HZ, "stream")
        pico.run(30_000, until="boot ")
        printed = pico.run(len(counts) // 8)
        pico.write("status\n")
        printed += pico.run(1500)
    fields = ("label", "confidence", "reads", "listened_ms")
    answers = [[each[field] for field in fields] for each in lines_in(printed, "vehicle")]
    assert len(answers) == 3
    assert answers == [[each[field] for field in fields] for each in board.results]
    status = lines_in(printed, "status")[0]
    assert (status["overruns"], status["audio_kernel"]) == (0, "thumb")
    assert not lines_in(printed, "error")


@pytest.mark.pico
def test_a_node_woken_by_its_pin_sleeps_between_and_leaves_an_unneeded_rail_low():
    require("pico")
    counts, starts = road(clips()[0][:2], gap_blocks=40)
    rails = {"microphone": 14, "geophone": 15}
    settings = {"rails": rails, "gap_ms": 500}
    with Pico(node_files(sound_model(("microphone",)).blob, settings)) as pico:
        pico.run(30_000, until="boot ")
        began = pico.status()
        pico.play(0, counts[:, 0], RATE_HZ)
        for start, clip in zip(starts, clips()[0], strict=False):
            pico.set_pin(16, True, began.time_ms + start * BLOCK_MS)
            pico.set_pin(16, False, began.time_ms + start * BLOCK_MS + len(clip) / 8)
        vehicles = lines_in(pico.run(len(counts) // 8), "vehicle")
        raised = [change.pin for change in pico.pin_changes() if change.high]
    assert [each["result"] for each in vehicles] == ["vehicle"] * 2
    assert (raised.count(14), raised.count(15)) == (3, 0)  # the floor, and each vehicle


SENSE = """
import gc, json
from array import array
from wayside_node.audio.pass_source import PassSource
from wayside_node.board import Board
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import Ledger
from wayside_node.model import Model
from wayside_node.settings import Settings

class Tape(Board):
    overruns, block = 0, array("H", range(2048))
    def wait(self, duration_ms): pass
    def close(self): pass
    def open_stream(self, pins, rate_hz, block_samples): return self
    def next_block(self):
        self.left = self.road.readinto(self.block)
        return self.block

def allocates(source, readings, effort, outcome):
    # With a threshold of zero, any request of the heap collects the garbage that waits there.
    if not hasattr(gc, "threshold"):
        outcome[0] = source.sense(readings, effort)
        return False
    for _ in range(20):
        bytearray(100)
    free = gc.mem_free()
    gc.threshold(0)
    outcome[0] = source.sense(readings, effort)
    gc.threshold(-1)
    return gc.mem_free() != free

model, ledger, tape = Model(open("model", "rb")), Ledger(), Tape()
settings = Settings({"wake": "always"})
source, effort = PassSource(tape, model, ledger, settings, print), Effort(settings)
readings, found, outcome, allocating = array("i", model.bins), [], [0], 0
tape.road = open("road", "rb")
source.sense(readings, effort)  # the first opens the stream
while tape.left:
    allocating += allocates(source, readings, effort, outcome)
    if outcome[0]:
        found.append([source.listened_ms, list(readings)])
tape.road.close()
print(json.dumps([found, [energy.nanojoules for energy in ledger.counted], allocating]))
"""


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_reads_and_counted_energy_equal_cpythons_and_nothing_is_asked_of_the_heap(
    runtime, tmp_path, monkeypatch, capsys
):
    files = {"model": sound_model().blob, "road": road(clips()[0][:1], 18)[0].tobytes()}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    exec(SENSE, {})
    expected = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [len(found) for found, *_ in expected] == [1]
    printed = run_firmware(runtime, SENSE, files)
    assert [json.loads(line) for line in printed.splitlines()] == expected


@pytest.mark.pico
def test_a_model_that_leaves_no_room_for_the_buffers_gives_way_to_them():
    require("pico")
    model = train(audio.synthetic_recordings(100), TrainOptions("paper", 120 * 1024)).classifier
    with Pico(node_files(model.blob, {"wake": "always"})) as pico:
        for sensor, lane in enumerate(synthetic_background().T):
            pico.play(sensor, lane, RATE_HZ, "stream")
        pico.run(30_000, until="W1 boot")
        pico.run(4000)
        pico.write("status\n")
        status = lines_in(pico.run(1000), "status")[0]
    assert (status["paged"], status["last_error"], status["floor_db"]) == (True, "", 13)
