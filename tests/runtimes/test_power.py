"""What the emulated Pico says of sleep and clocks, and its latch and real-time clocks."""

import json
import math
import time
from calendar import timegm

import pytest

from tests.support.runtimes import require
from wayside.device.link import Link
from wayside.device.repl import Repl
from wayside_sim.runtimes import Latch, Pico, Rtc, ScriptError

pytestmark = pytest.mark.pico

PRELUDE = "import machine, time\nfrom machine import Pin, mem32\n"
HOLD, MUTE, TRIGGER = 2, 3, 16
STREAM = """
import rp2, array
A = 0x4004C000
def stream(count, divider=5999):
    global b, d
    machine.ADC(26); mem32[A] = 1
    b, d = array.array('H', bytes(2 * count)), rp2.DMA()
    mem32[A + 8] = 1 << 24 | 9; mem32[A + 16] = divider << 8
    c = d.pack_ctrl(size=1, inc_read=False, treq_sel=36)
    d.config(read=A + 12, write=b, count=count, ctrl=c, trigger=True)
    mem32[A] = 9
def taken(wait):
    before = d.count; wait(100); return before - d.count
"""


@pytest.fixture(autouse=True)
def _emulator():
    require("pico")


def test_status_tells_what_a_sleep_left_on():
    main = PRELUDE + (
        "machine.ADC(26); led = Pin(25, Pin.OUT, value=1); machine.lightsleep(1000)\n"
        "mem32[0x4004C000] = 0; led.off(); machine.lightsleep(2000)\n"
        "time.sleep(1); machine.lightsleep(500)"
    )
    with Pico({"main.py": main.encode()}, usb="unplugged") as pico:
        pico.run(900)
        assert pico.status().sleep == (False, True, (25,))
        pico.run(2500)
        assert pico.status().sleep == (False, False, ())
        # TinyUSB never notices that a host has gone.
        pico.set_usb("open")
        pico.run(300)
        pico.set_usb("unplugged")
        pico.run(2000)
        assert pico.status().sleep == (True, False, ())
        expected = {"usb_clock": 500, "adc": 1000, "GP25": 1000}
        assert pico.status().sleep_ms_with == pytest.approx(expected, abs=2)


def test_the_adc_follows_its_clock_and_a_slow_sensor_settles():
    with Pico() as pico:
        pico.set_settling(0, 15, stuck_ms=100, decay_ms=50)
        printed = pico.execute(
            PRELUDE + STREAM + "stream(8000); time.sleep_ms(10); Pin(15, Pin.OUT, value=1)\n"
            "time.sleep_ms(400); print(list(b)[:3200:40])"
        )
        every_5_ms = json.loads(printed)
        powered = every_5_ms.index(4095)
        assert set(every_5_ms[:powered]) == {0}
        assert every_5_ms.count(4095) in (20, 21)
        assert every_5_ms[powered + 30] == pytest.approx(2048 + 2047 / math.e, abs=80)
        printed = pico.execute(
            "print(taken(time.sleep_ms), taken(machine.lightsleep), taken(time.sleep_ms))\n"
            "mem32[0x40008060] = 0x860; print(taken(time.sleep_ms))\n"  # from the 12 MHz crystal
            "mem32[0x400080A0] &= ~2; print(taken(time.sleep_ms))"
        )
        assert list(map(int, printed.split())) == pytest.approx([800, 0, 800, 200, 0], abs=12)
        assert len(pico.stream_starts_ms()) == 1
        with pytest.raises(ScriptError, match="a vital clock"):
            pico.execute("mem32[0x400080A4] = 0")


def test_timing_follows_the_clock():
    with Pico() as pico:
        printed = pico.execute(
            PRELUDE + "@micropython.asm_thumb\ndef spin(r0):\n label(A)\n sub(r0, 1)\n bne(A)\n"
            "def us(hz):\n machine.freq(hz); t = time.ticks_us(); spin(600_000)\n"
            " t = time.ticks_us() - t; machine.freq(125_000_000); return t\n"
            "print(us(18_000_000), us(125_000_000)); u = machine.UART(0, 9600)"
        )
        assert list(map(int, printed.split())) == pytest.approx([100_000, 14_400], rel=0.01)
        status = pico.status()
        assert status.awake_ms_by_hz[18_000_000] == pytest.approx(100, abs=5)
        assert sum(status.awake_ms_by_hz.values()) == pytest.approx(status.awake_ms, abs=0.01)
        assert status.uart_baud[0] == pytest.approx(9600, rel=0.01)
        pico.execute("machine.lightsleep(10)")
        assert pico.status().uart_baud[0] == pytest.approx(9600 * 125 / 48, rel=0.01)
        pico.write(
            "machine.freq(18_000_000); print('slow'); time.sleep(1); machine.freq(48_000_000)\x04"
        )
        assert "slow" not in pico.run(900)
        assert "slow" in pico.run(900)


def test_random_bytes_differ_from_boot_to_boot():
    with Pico() as pico:
        first = pico.execute("import os; print(os.urandom(8))")
        pico.power_cycle()
        assert pico.execute("import os; print(os.urandom(8))") != first


def changes(pico):
    return [(round(ms, -3) // 1000, on, cause) for ms, on, cause in pico.power_changes()]


def pulse(pico, start_s, end_s):
    pico.set_pin(TRIGGER, True, start_s * 1000)
    pico.set_pin(TRIGGER, False, end_s * 1000)


def test_a_latch_is_on_while_something_holds_it():
    main = PRELUDE + (
        f"hold = Pin({HOLD}, Pin.OUT, value=1); time.sleep(2)\n"
        f"Pin({MUTE}, Pin.OUT, value=Pin({TRIGGER}, Pin.IN)()); hold.off()"
    )
    latch = Latch(HOLD, TRIGGER, mute_pin=MUTE)
    with Pico({"main.py": main.encode()}, usb="unplugged", latch=latch) as pico:
        pulse(pico, 10, 10.01)
        pulse(pico, 20, 30)  # still high at the end, so the board mutes it
        pulse(pico, 40, 41)
        pico.run(50_000)
        assert pico.status().off_ms == pytest.approx(41_000, abs=400)
        pico.set_usb("closed")
        pico.run(10_000)
        pico.set_usb("unplugged")
        pulse(pico, 70, 70.01)
        pico.run(11_000)
        pico.set_battery(False)
        assert changes(pico) == [
            *[(0, True, "battery"), (3, False, "released")],
            *[(10, True, "trigger"), (13, False, "released")],
            *[(20, True, "trigger"), (23, False, "released")],
            *[(50, True, "usb"), (60, False, "released")],
            *[(70, True, "trigger"), (71, False, "battery")],
        ]


def test_a_level_holds_only_the_latch_that_follows_it():
    for level, off_s in ((False, 6), (True, 10)):
        with Pico(usb="unplugged", latch=Latch(HOLD, TRIGGER, level=level)) as pico:
            pulse(pico, 5, 9)
            pico.run(20_000)
            assert changes(pico)[2:] == [(5, True, "trigger"), (off_s, False, "released")]


def test_a_served_board_can_be_unplugged_while_its_port_is_closed():
    with Pico(latch=Latch(HOLD)) as pico:
        port = pico.serve(speed=20, unplug_s=0.2)
        for _ in range(2):
            deadline_s = time.monotonic() + 60
            while pico.status().powered and time.monotonic() < deadline_s:
                time.sleep(0.05)
            with Link(port) as link:
                link.write(b"print(6 * 7)\r")
                assert link.read_until(b"42", timeout_s=60)
        assert [cause for _, _, cause in pico.power_changes()][:4] == ["usb", "released"] * 2


# Registers from the data sheets. The time is 23:59:50 on 28 February 2028, a Monday, and the
# alarm is for 00:00:20 on the 29th.
CLOCKS = {
    "ds3231": {
        "address": 0x68,
        "time": (0, "50592302280228"),
        "alarm": [(7, "20000029"), (0x0E, "4500")],
        "then": "20000003290228",
        "clear": (0x0F, "00"),
    },
    "pcf85063a": {
        "address": 0x51,
        "time": (4, "50592328010228"),
        "alarm": [(0x0B, "2000002980"), (1, "80")],
        "then": "20000029020228",
        "clear": (1, "80"),
    },
}


@pytest.mark.parametrize("chip", CLOCKS)
def test_a_clock_keeps_time_and_raises_its_alarm_while_the_board_is_off(chip):
    sheet = CLOCKS[chip]
    bus = PRELUDE + (
        f"at = {sheet['address']}; bus = machine.I2C(0, sda=4, scl=5)\n"
        "def put(register, text): bus.writeto_mem(at, register, bytes.fromhex(text))\n"
    )
    with Pico(latch=Latch(HOLD), rtc=Rtc(chip, pins=(4, 5))) as pico:
        assert pico.rtc_utc_s() is None
        with pytest.raises(ScriptError, match="EIO"):
            pico.execute(
                f"import machine; machine.I2C(0, sda=8, scl=9).readfrom({sheet['address']}, 1)"
            )
        pico.execute(bus + "\n".join(f"put{each}" for each in [sheet["time"], *sheet["alarm"]]))
        assert pico.rtc_utc_s() == pytest.approx(timegm((2028, 2, 28, 23, 59, 50)) + 0.5, abs=0.5)
        pico.set_usb("unplugged")
        pico.run(30_100)
        assert changes(pico)[-1] == (30, True, "alarm")
        pico.set_usb("open")
        read = f"print(bus.readfrom_mem(at, {sheet['time'][0]}, 7).hex())"
        assert pico.execute(bus + read).strip() == sheet["then"]
        pico.write(f"time.sleep(5); put{sheet['clear']}\x04")
        pico.run(50)
        pico.set_usb("unplugged")
        pico.run(86_400_000)
        assert changes(pico)[-1] == (35, False, "released")
        assert pico.rtc_utc_s() == pytest.approx(timegm((2028, 3, 1, 0, 0, 20)), abs=1)


def test_a_board_that_a_tool_has_stopped_does_not_outrun_it():
    require("pico")
    with Pico() as pico, Repl(pico.serve(speed=1000)) as board:
        board.run("answer = 42")
        time.sleep(0.3)  # five minutes at that speed, in which its lease would run out
        assert board.run("print(answer)") == "42"
