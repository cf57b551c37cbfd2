"""The I2S driver on the emulated Pico, against microphones that follow their data sheet."""

import json
from importlib.resources import files

import numpy as np
import pytest

from tests.support.runtimes import require
from wayside.device.build import compile_module
from wayside_sim.runtimes import Microphones, Pico

pytestmark = pytest.mark.pico

OPEN = """
import json, machine, time
from i2s import I2sStream
said = []
stream = I2sStream((10, 11, 12), 8000, {block}, lambda *warning: said.append(warning))
stream.clock(True)
time.sleep_ms({warm_up_ms})
stream.start()
"""


def wired(**how):
    require("pico")
    source = files("wayside_node.boards").joinpath("i2s_viper.py").read_bytes()
    driver = {"i2s.mpy": compile_module(source, "i2s.py", "armv6m")}
    return Pico(driver, microphones=Microphones(**{"start_clocks": 1024} | how))


def run(pico, script, block=1024, warm_up_ms=5):
    return json.loads(pico.execute(OPEN.format(block=block, warm_up_ms=warm_up_ms) + script))


def sound(frames):
    """Every count, and then beyond both rails. The microphones' noise moves none of them."""
    return np.random.default_rng(0).integers(-2600, 2600, (frames, 2)) * 4 + 2


def counts_of(samples):
    return np.clip(samples // 4 + 2048, 0, 4095)


def test_the_pio_program_reads_each_bit_where_the_data_sheet_puts_it():
    samples = sound(600)
    samples[20:22] = [[32767, -32768], [-32768, 32767]]
    with wired(bitwise=True) as pico:
        pico.play_i2s(samples, "stream")
        script = "blocks = [list(stream.next_block()) for _ in range(3)]\nstream.clock(False)\n"
        heard = np.reshape(run(pico, script + "print(blocks)", block=200), (-1, 2))
        changes = pico.pin_changes()
    # What the FIFO held as the DMA started comes first.
    wanted = counts_of(samples)[:580]
    assert any(np.array_equal(heard[stale:][:580], wanted) for stale in range(10))
    sck, ws = ([each for each in changes if each.pin == pin] for pin in (10, 11))
    rises_ms = np.array([each.time_ms for each in sck if each.high][:20_000])
    assert np.diff(rises_ms) == pytest.approx(1 / 512, rel=1e-3)
    turns_ms = [each.time_ms for each in ws[:500]]
    assert set(np.diff(np.searchsorted(rises_ms, turns_ms))) == {32}
    assert set(turns_ms) <= {each.time_ms for each in sck if not each.high}


def test_standby_leaves_both_clocks_low_and_a_new_start_is_in_step():
    script = """
heard = []
for pause_us in (0, 30, 70, 110):
    time.sleep_us(pause_us)
    stream.close()
    stream.clock(False)
    low = not machine.mem32[0xD0000004] >> 10 & 3
    time.sleep_ms(2)
    stream.clock(True)
    time.sleep_ms(4)
    stream.start()
    heard.append([int(low)] + list(stream.next_block()[-2:]))
print(heard)
"""
    with wired(bitwise=True) as pico:
        pico.play_i2s(np.tile([402, -802], (80_000, 1)))
        assert run(pico, script, block=100) == [[1, 2148, 1847]] * 4


@pytest.mark.parametrize("mhz", [125, 150, 48])
def test_the_rate_is_exact_while_the_system_clock_is_divided_and_restored(mhz):
    script = f"""
def idle(duration_ms):
    stream.slow_down(True)
    time.sleep_ms(duration_ms)
    stream.slow_down(False)
machine.freq({mhz}_000_000)
stream.next_block()
stream.idle = idle
def hear():
    for _ in range(60):
        stream.next_block()
machine.Timer(period=500, mode=0, callback=lambda _: hear())
print(0)
"""
    with wired() as pico:
        run(pico, script)
        pico.set_usb("unplugged")
        before = pico.status()
        pico.run(6000)
        after = pico.status()
    assert after.i2s_frames - before.i2s_frames == pytest.approx(48_000, abs=5)
    assert sum(ms for hz, ms in after.awake_ms_by_hz.items() if 12e6 <= hz <= 12.5e6) > 5000


@pytest.mark.parametrize(("busy_ms", "lost"), [(360, 0), (380, 1), (1000, 5)])
def test_a_late_reader_is_told_how_many_blocks_it_lost(busy_ms, lost):
    script = f"""
firsts = [stream.next_block()[0]]
time.sleep_ms({busy_ms})
firsts += [stream.next_block()[0] for _ in range(5)]
print([firsts, stream.overruns])
"""
    with wired() as pico:
        pico.play_i2s(np.arange(20).repeat(2048).reshape(-1, 2) * 4 + 2, "stream")
        firsts, overruns = run(pico, script)
    assert overruns == lost
    assert [first - 2048 for first in firsts] == [0, *range(1 + lost, 6 + lost)]


@pytest.mark.parametrize(
    ("wiring", "fault"),
    [
        ({}, ""),
        ({"halves": (None, 1)}, "no first"),
        ({"halves": (0, None)}, "no second"),
        ({"halves": (0, 0)}, "both first"),
        ({"halves": (1, 1)}, "both second"),
        ({"halves": (None, None)}, "no answer"),
        ({"sck_pin": 11, "ws_pin": 10, "sd_pin": 12}, "no answer"),
        ({"stuck": False}, "stuck low"),
        ({"stuck": True}, "stuck high"),
    ],
)
def test_each_fault_of_the_wiring_is_named_once_in_silence_and_in_noise(wiring, fault):
    script = """
faults = []
for _ in range(24):
    stream.next_block()
    faults.append(stream.fault)
print(json.dumps([faults, stream.deaf, said]))
"""
    with wired(**wiring) as pico:
        noise = np.random.default_rng(0).normal(0, 300, (12 * 1024, 1)).repeat(2, axis=1)
        pico.play_i2s(np.vstack([np.zeros_like(noise), noise]), "stream")
        faults, deaf, said = run(pico, script)
    assert faults == [""] * 7 + [fault] * 17
    assert deaf == (fault in ("no answer", "stuck low", "stuck high"))
    assert len(said) == bool(fault)
