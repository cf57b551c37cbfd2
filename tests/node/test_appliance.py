"""What `flash` installs, on the emulated Pico, when all goes well."""

import json

import numpy as np
import pytest

from tests.support import ROOT
from tests.support.appliance import CONSTANT_SENSOR, LED, ONE_INPUT, TRIGGER, Appliance
from tests.support.models import paper_model
from tests.support.nodes import Bench, small_model, traffic
from tests.support.runtimes import firmware_pico
from wayside.dataset import Attribute, Dataset
from wayside.device import lease
from wayside.settings import installation, load
from wayside_node.engine.schedulers import SCHEDULERS
from wayside_node.model import MISSING

pytestmark = pytest.mark.pico
SAME = ("number", "convoy", "result", "label", "confidence", "spodes", "reads")


def replaying_sensor(count):
    """A user's sensor that gives the small model's first rows in their own units."""
    classifier, rows = small_model()
    values = [
        {
            attribute.name: attribute.levels[reading] if attribute.levels else reading / 10**scale
            for attribute, scale, reading in zip(
                classifier.attributes, classifier.model.scales, row, strict=True
            )
            if reading != MISSING
        }
        for row in rows[:count]
    ]
    return f"ROWS = {values}\ndef read_sensor(sensor):\n    return ROWS.pop(0)\n"


def picked(lines):
    return sorted([line[key] for key in SAME] for line in lines)


def test_asleep_on_its_battery_it_gives_the_answers_that_cpython_does():
    settings = {"capacity": 8, "steps": 3, "flush_s": 60}
    with Appliance(replaying_sensor(24), **settings) as pico:
        pico.on_battery(2.8)
        before = pico.status()
        pico.vehicles(24).wait(600_000)
        after = pico.status()
        expected = Bench(traffic(24, every_ms=1000), **settings).run(60).lines("vehicle")
        assert picked(pico.logged("vehicle")) == picked(expected)
        assert after.resets == 0
        assert after.awake_ms - before.awake_ms < 0.005 * (after.time_ms - before.time_ms)
        assert pico.logged("boot")[0]["kernels"] == "thumb"
        pico.on_usb().ask("flush")
        (beat,) = pico.logged("heartbeat")
        assert (beat["supply_mv"], beat["early_wakes"]) == (pytest.approx(2800, abs=10), 0)


def test_fed_rows_are_answered_as_cpython_does_and_bench_runs():
    rows = [["?" if r == MISSING else str(r) for r in row] for row in small_model()[1][:4]]
    bench = Bench()
    with Appliance() as pico:
        pico.boot()
        for scheduler in SCHEDULERS:
            adding = [f"add {' '.join(row)}" for row in rows]
            for words in (f"begin {scheduler} 4 14 9999 exact", *adding, "run"):
                assert pico.ask("rows " + words) == bench.type("rows " + words)[1]
        assert len(bench.lines("answer")) == 4 * len(SCHEDULERS)
        for kind in ("order", "answer"):
            assert pico.lines(kind) == bench.lines(kind)
        found = pico.ask("bench", "bench")
        assert min(found["nb_cycles"], found["audio_second_cycles"], found["heap_bytes"]) > 0


def test_an_adc_pin_is_an_attribute_and_what_nothing_reads_is_reported():
    with Appliance(None, inputs=ONE_INPUT, gap_ms=0) as pico:
        pico.boot()
        for counts in (100, 4000):
            pico.set_adc(0, counts)
            pico.vehicles(1)
        scale = small_model()[0].model.scales[0]
        rows = [[round(value * 10**scale)] + [MISSING] * 6 for value in (-1.9, 2.0)]
        vehicles = [(1000 * (at + 1), 50, row) for at, row in enumerate(rows)]
        expected = Bench(vehicles, gap_ms=0).run(9).lines("vehicle")
        assert picked(pico.lines("vehicle")) == picked(expected)
        assert expected[0]["label"] != expected[1]["label"]
        assert "Nothing reads n1" in pico.lines("error")[0]["text"]


def test_the_led_shows_the_self_test_and_the_first_detections():
    with Appliance(led_s=20) as pico:
        assert len(pico.on_battery().rises_ms(LED)) == 1
        assert len(pico.wait(500).vehicles(4, 7000).rises_ms(LED)) == 1 + 3
        assert not pico.is_high(LED)


def test_ctrl_c_saves_the_log_and_leaves_a_repl_that_no_watchdog_resets():
    with Appliance() as pico:
        pico.on_battery().vehicles(2).on_usb()
        assert pico.execute("print(6 * 7)").strip() == "42"
        assert len(pico.logged("vehicle")) == 2
        assert pico.wait(30_000).status().resets == 0
        pico.write("import machine; machine.reset()\x04")
        assert [line["cause"] for line in pico.boot().logged("boot")] == ["power", "reset"]


def test_an_impossible_voltage_is_unknown_and_stops_no_writes():
    with Appliance(heartbeat_s=10, flush_s=10) as pico:
        pico.on_battery(0.09).wait(25_000)
        assert [(beat["supply_mv"], beat["usb"]) for beat in pico.logged("heartbeat")] == [
            (0, 0)
        ] * 2
        writes = pico.on_battery(1.7).wait(10_000).status().flash_writes
        assert pico.wait(60_000).status().flash_writes == writes


def test_the_users_detect_function_is_polled():
    user = (
        CONSTANT_SENSOR
        + "from machine import ADC\ndef detect():\n    return ADC(1).read_u16() > 50000"
    )
    with Appliance(user, wake="poll", trigger_pin=-1, gap_ms=0) as pico:
        assert not pico.boot().wait(2000).lines("vehicle")
        pico.play(1, [4000] * 6, 10)
        assert len(pico.wait(3000).lines("vehicle")) == 1


def test_an_active_low_trigger_that_sticks_is_logged_and_costs_little():
    with Appliance(trigger_high=False, stuck_ms=5000) as pico:
        pico.set_pin(TRIGGER, True)
        pico.on_battery().set_pin(TRIGGER, False)
        before = pico.wait(60_000).status()
        assert pico.wait(600_000).status().awake_ms - before.awake_ms < 600
        assert [error["code"] for error in pico.logged("error")] == ["stuck"]
        assert len(pico.logged("vehicle")) == 1
        start_ms = pico.status().time_ms
        for at in range(5):  # the jam is over, and a vehicle of 3 s comes every 40 s
            pico.set_pin(TRIGGER, True, start_ms + at * 40_000 + 1)
            pico.set_pin(TRIGGER, False, start_ms + at * 40_000 + 37_000)
        pico.set_pin(TRIGGER, True, start_ms + 5 * 40_000)
        assert pico.wait(215_000).on_usb().ask("status", "status")["detections"] == 1 + 5


def test_the_portable_adapter_runs_and_a_tool_gets_past_its_watchdog():
    with Appliance(board="portable", led_pin=LED, supply_pin=29, gap_ms=0) as pico:
        status = pico.boot().vehicles(2).ask("status", "status")
        assert (status["board"], status["detections"]) == ("portable", 2)
        assert status["supply_mv"] == pytest.approx(4700, abs=10)
        pico.write("\x03")
        assert ">>>" in pico.wait(50_000).text
        assert (pico.status().resets, len(pico.logged("vehicle"))) == (1, 2)

        # A tool stops it, and is gone before the board has reset into its prompt.
        pico.write("import machine; machine.reset()\r")
        pico.boot().write(b"\r\x03\r\x01" + lease.ALARM + b"\x04")
        assert len(pico.wait(30_000).lines("boot")) == 2
        assert len(pico.wait(20_000, "W1 boot").lines("boot")) == 3


def test_the_pico_w_adapter_leaves_the_radio_alone():
    # The emulator is a plain Pico, so this shows the adapter's pins and not a real Pico W.
    script = """
from machine import Pin
from wayside_node.boards.pico_w import PicoW
from wayside_node.settings import Settings
board = PicoW(Settings())
board.led(True)
print(board._read_supply_mv())
Pin(23, Pin.OUT, value=1)
print(board._read_supply_mv())
"""
    with firmware_pico() as pico:
        pico.set_vsys(3.0)
        assert list(map(int, pico.execute(script).split())) == [pytest.approx(3000, abs=10), 0]
        assert [change[1:] for change in pico.pin_changes()] == [
            (25, True),
            (25, False),
            (23, True),
        ]


def example(name):
    return (ROOT / "examples" / name / "wayside_user.py").read_text()


def test_the_i2c_example_reads_a_magnetometer_while_its_rail_is_on():
    y = np.arange(40) % 2
    x = np.column_stack([y * 500.0] * 3)
    names = tuple(Attribute(f"swing_{axis}") for axis in "xyz")
    model = paper_model(Dataset("field", names, x, ("bicycle", "lorry"), y))[1].blob
    sensors = [["magnetometer", 0, 300, 10, 0]]
    costs = {"version": 1, "awake_uw": 100_000, "sensors": sensors}
    costs |= {"sensor_of": [0] * 3, "read_uj": [0] * 3}
    settings = {"sensing": costs, "rails": {"magnetometer": 17}, "gap_ms": 0}
    with Appliance(example("i2c_sensor"), model, **settings) as pico:
        pico.set_i2c(0x0D, bytes(16))
        pico.boot().vehicles(1, 2000).vehicles(1, 200)
        assert pico.is_high(17)
        pico.set_i2c(0x0D, bytes([0, 2] * 8))
        assert [line["label"] for line in pico.wait(2000).lines("vehicle")] == ["bicycle", "lorry"]
        assert not pico.is_high(17)
        assert not pico.lines("error")
        assert pico.ask("status", "status")["energy_mj"]["sensors"] == pytest.approx(110, abs=15)


def test_the_radio_example_sends_a_quarter_and_is_charged():
    with Appliance(example("radio_callback") + CONSTANT_SENSOR, gap_ms=0) as pico:
        pico.boot().vehicles(3).on_battery()  # which restarts it, and so ends a quarter
        pico.wait(1000)
        # Each boot sets the radio up. Then three packets each take five writes, and the data's.
        assert 2 * (1 + 4) + 3 * (5 + 1) <= len(pico.rises_ms(21)) <= 2 * (1 + 4) + 3 * (5 + 4)
        status = pico.on_usb().ask("status", "status")
        assert status["last_error"] == ""
        assert 3 * (5 + 5) < status["energy_mj"]["user"] < 3 * (10.3 + 11.5)


def test_a_governed_node_that_always_listens_follows_its_supply(tmp_path):
    (tmp_path / "node.toml").write_text('model = "street"\nwake.mode = "always"\nmission.days = 1')
    planned = installation(
        load(tmp_path / "node.toml", ["log.heartbeat_s=2", "effort.stop=margin"])
    )
    with Appliance(None, planned.model, **json.loads(planned.settings)) as pico:
        pico.boot().on_battery(2.9).wait(2500).set_vsys(2.7)
        status = pico.wait(2500).on_usb().ask("status", "status")
        pico.ask("flush")
        seen_mv = {round(beat["supply_mv"] - 20, -1) for beat in pico.logged("heartbeat")}
        assert seen_mv - {-20} == {2900, 2700}
        assert status["spent_mj"] == pytest.approx(5 * planned.power.draw.idle_mw, rel=0.2)
        assert status["overruns"] == 0
