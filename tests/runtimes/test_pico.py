import json
import random
import struct

import pytest

from tests.support.runtimes import require
from wayside.errors import WaysideError
from wayside_sim.runtimes import CYCLE_COUNTER, Pico, ScriptError

pytestmark = pytest.mark.pico


@pytest.fixture
def pico():
    require("pico")
    with Pico() as board:
        board.execute("import machine, time, select, sys\nfrom machine import Pin, mem32")
        yield board


def random_instructions(seed, count):
    """Thumb code with no way out: arithmetic, short skips, and loads and stores at r7."""
    pick = random.Random(seed).randrange
    forms = [
        lambda: pick(0x2000) & ~7 | pick(7),  # shifts, adds and subtracts
        lambda: 0x2000 | pick(4) << 11 | pick(7) << 8 | pick(256),  # with eight-bit immediates
        lambda: 0x4000 | pick(0x400) & ~7 | pick(7),  # on two registers
        lambda: 0x4000 | pick(0x400) & ~7 | pick(7),
        lambda: 0x4400 | pick(3) << 8 | pick(8) << 3 | pick(7),  # ADD, CMP and MOV
        lambda: 0xB200 | pick(0x100) & ~7 | pick(7),  # extensions
        lambda: 0x6000 + (pick(6) << 11) | pick(32) << 6 | 7 << 3 | pick(7),
        lambda: 0xD000 | pick(14) << 8,  # skip one instruction, on a condition
    ]
    return [forms[pick(len(forms))]() for _ in range(count)]


def test_the_fast_core_equals_rp2040js_in_results_and_cycles():
    require("pico")
    blocks = [random_instructions(seed, 60) for seed in range(40)]
    fold = [0x46C0, 0x4148, 0x4150, 0x4158, 0x4160, 0x4168, 0x4170]  # ADCS r0, r1 ... r6
    script = "import array, random, math\nrandom.seed(1)\nm = array.array('I', range(32))\n"
    for block in blocks:
        words = ", ".join(map(str, [0x1C07, 0xCF7F, 0x3F1C, *block, *fold]))
        script += (
            f"@micropython.asm_thumb\ndef f(r0):\n data(2, {words})\n"
            "for i in range(7): m[i] = random.getrandbits(32) >> random.getrandbits(5)\n"
            "print(f(m), sum(m))\n"
        )
    script += "print(math.erf(0.3), 7**99 // 11**20, sorted(str(3**50)), -7 >> 1)"
    runs = []
    for reference in (False, True):
        with Pico({"t.py": script.encode()}, reference=reference) as board:
            runs.append((board.execute("execfile('t.py')"), board.status()))
    assert len(set(runs[0][0].splitlines())) == len(blocks) + 1
    assert runs[0] == runs[1]


def test_cycles_are_those_of_the_processors_manual(pico):
    # SUBS takes 1 cycle and a taken branch 2 (Cortex-M0+ Technical Reference Manual).
    printed = pico.execute(
        "@micropython.asm_thumb\ndef spin(r0):\n label(A)\n sub(r0, 1)\n bne(A)\n"
        f"def cycles(n):\n a = mem32[at]\n spin(n)\n return mem32[at] - a\nat = {CYCLE_COUNTER}\n"
        "cycles(1)\nprint(cycles(11_000) - cycles(1000))"
    )
    assert int(printed) == 30_000


def test_sleep_is_told_from_waking_and_a_pin_ends_it(pico):
    before = pico.status()
    pico.set_pin(5, True, at_ms=before.time_ms + 40_000)
    pico.execute(
        "Pin(5, Pin.IN).irq(lambda _: 0, Pin.IRQ_RISING)\n"
        "time.sleep_ms(1000)\nmachine.lightsleep(3_000_000)"
    )
    after = pico.status()
    assert after.time_ms - before.time_ms == pytest.approx(40_000, abs=5)
    assert after.awake_ms - before.awake_ms == pytest.approx(1000, abs=40)


def test_outputs_are_traced_and_pulls_work(pico):
    printed = pico.execute(
        "p = Pin(3, Pin.OUT, value=1)\ntime.sleep_ms(250)\np.off()\n"
        "print(Pin(4, Pin.IN, Pin.PULL_UP)(), Pin(6, Pin.IN, Pin.PULL_DOWN)())"
    )
    rise, fall = pico.pin_changes()
    assert (printed, rise[1:], fall[1:]) == ("1 0\n", (3, True), (3, False))
    assert fall.time_ms - rise.time_ms == pytest.approx(250, abs=1.5)


def test_two_channels_stream_sample_for_sample(pico):
    pico.play(0, range(100, 400), 8000, "stream")
    pico.play(1, range(3000, 2700, -1), 8000, "stream")
    printed = pico.execute(
        "import rp2, array\nmachine.ADC(26); machine.ADC(27)\nA = 0x4004C000\n"
        "b = array.array('H', bytes(1204))\nd = rp2.DMA()\n"
        "mem32[A + 8] = 1 << 24 | 9\nmem32[A + 16] = 2999 << 8\n"
        "c = d.pack_ctrl(size=1, inc_read=False, treq_sel=36)\n"
        "d.config(read=A + 12, write=b, count=602, ctrl=c, trigger=True)\n"
        "mem32[A] = 3 << 16 | 9\ntime.sleep_ms(50)\nprint(list(b))"
    )
    samples = json.loads(printed)
    assert samples[0::2] == [*range(100, 400), 2048]
    assert samples[1::2] == [*range(3000, 2700, -1), 2048]


def test_supply_vbus_and_i2c_are_as_set(pico):
    pico.set_vsys(2.4)
    pico.set_i2c(0x1E, bytes(range(50, 60)))
    printed = pico.execute(
        "print(round(machine.ADC(29).read_u16() * 9.9 / 65535, 2), Pin(24, Pin.IN)())\n"
        "print(list(machine.I2C(0).readfrom_mem(0x1E, 3, 2)))"
    )
    assert printed == "2.4 1\n[53, 54]\n"


def test_a_uart_sends_without_hanging(pico):
    assert pico.execute("print(machine.UART(0, 9600).write(bytes(600)))", 60) == "600\n"


def test_an_unread_port_stalls_a_writer_and_a_closed_one_does_not():
    require("pico")
    main = (
        b"import time\nfrom machine import Pin\ntime.sleep(1)\np = Pin(2, Pin.OUT, value=1)\n"
        b"for _ in range(8): print('x' * 98)\np.off()"
    )
    took_ms = {}
    for state in ("unread", "closed", "unplugged"):
        with Pico({"main.py": main}) as board:
            board.run(500)
            board.set_usb(state)
            assert board.run(20_000) == ""
            rise, fall = board.pin_changes()
            took_ms[state] = fall.time_ms - rise.time_ms
    assert took_ms["unread"] > 2000
    assert max(took_ms["closed"], took_ms["unplugged"]) < 20


def test_the_watchdog_resets_and_only_power_loss_clears_its_scratch(pico):
    with pytest.raises(ScriptError, match="the board reset"):
        pico.execute("mem32[0x4005800C] = 77\nmachine.WDT(timeout=100)\ntime.sleep(1)")
    ask = "import machine\nprint(machine.reset_cause(), machine.mem32[0x4005800C])"
    assert (pico.execute(ask), pico.status().resets) == ("3 77\n", 1)
    pico.power_cycle()
    assert pico.execute(ask) == "1 0\n"


def test_a_power_cut_tears_one_write_and_littlefs_keeps_the_old_file(pico):
    write = "with open('f', 'w') as f: f.write({!r} * 3000)"
    pico.execute(write.format("a"))
    before = pico.status().flash_writes
    pico.cut_power_at_write(2)
    with pytest.raises(ScriptError, match="the power was cut"):
        pico.execute(write.format("b"))
    assert (pico.status().flash_writes, pico.status().powered) == (before + 2, False)
    pico.power_cycle()
    assert pico.execute("print(open('f').read(3))") == "aaa\n"
    assert pico.files() == {"f": b"a" * 3000}


def test_an_unaligned_access_is_a_hard_fault(pico):
    with pytest.raises(ScriptError, match="unaligned"):
        pico.execute(
            "@micropython.viper\ndef f(b) -> int: return ptr32(int(ptr8(b)) + 2)[0]\n"
            "f(bytearray(8))"
        )


def test_a_flash_file_keeps_the_files_and_the_boards_id(tmp_path):
    require("pico")
    flash = tmp_path / "a board's.bin"
    with Pico(flash=flash, serial_number=struct.pack(">Q", 0xC0FFEE)) as board:
        board.execute("with open('kept', 'w') as f: f.write('yes')")
        with pytest.raises(WaysideError, match="another emulator is using it"):
            Pico(flash=flash)
    with Pico(flash=flash) as board:
        ask = "import machine\nprint(open('kept').read(), machine.unique_id().hex())"
        assert board.execute(ask) == "yes 0000000000c0ffee\n"


def test_another_file_is_not_taken_for_a_flash(tmp_path):
    require("pico")
    for content in (b"my notes", b"n" * (2 << 20)):
        (tmp_path / "notes").write_bytes(content)
        with pytest.raises(WaysideError, match="is not an emulated Pico's flash"):
            Pico(flash=tmp_path / "notes")
        assert (tmp_path / "notes").read_bytes() == content


def test_files_that_do_not_fit_are_refused():
    require("pico")
    with pytest.raises(WaysideError, match="do not fit"):
        Pico({"big": bytes(1_500_000)})
