"""What `flash` installs, on the emulated Pico, when things go wrong."""

import re
import struct

import pytest

from tests.support.appliance import CONSTANT_SENSOR, LED, Appliance
from tests.support.nodes import lines_in, small_model
from tests.support.runtimes import firmware_pico
from wayside.bench import standard_data, standard_model
from wayside.device.build import firmware_sources
from wayside.device.fit import stays_in_ram
from wayside.device.heap import node_files
from wayside.modelfile import with_sections
from wayside.training import TrainOptions, fit_tables
from wayside_node.settings import Settings

pytestmark = pytest.mark.pico
RAIL = 17
COSTS = {"version": 1, "awake_uw": 100_000, "sensors": [["s", 0, 0, 1, 0]]}
POWERED = {"rails": {"s": RAIL}, "sensing": COSTS | {"sensor_of": [0] * 7, "read_uj": [0] * 7}}


def test_a_hung_sensor_is_recovered_by_the_watchdog_reported_and_at_last_left_alone():
    with Appliance("def read_sensor(_):\n    import time\n    time.sleep(999)", **POWERED) as pico:
        pico.on_battery()
        for resets in (1, 2, 3):
            assert pico.vehicles(1).is_high(RAIL)
            assert pico.wait(10_000).status().resets == resets
            assert not pico.is_high(RAIL)
        assert [line["cause"] for line in pico.logged("boot")] == ["power"] + ["watchdog"] * 3
        texts = [error["text"] for error in pico.logged("error")]
        assert texts[0] == "The last run hung in read_sensor in wayside_user.py."
        assert "left alone for an hour" in texts[2]
        assert len(pico.vehicles(2).wait(3_600_000).logged("vehicle")) == 2
        assert pico.status().resets == 3
        assert pico.vehicles(1).is_high(RAIL)


@pytest.mark.parametrize(
    ("user", "complaint"),
    [
        ("def read_sensor(_):\n    raise OSError(5)", "read_sensor: OSError"),
        ("def read_sensor(_):\n    return {'n0': 'loud'}", "must give a number for n0"),
        (CONSTANT_SENSOR + "def on_result(_):\n    raise SystemExit", "on_result: SystemExit"),
        ("import no_such_radio", "import: ImportError"),
    ],
    ids=["sensor", "value", "callback", "import"],
)
def test_the_users_exceptions_are_contained(user, complaint):
    with Appliance(user, gap_ms=0, **POWERED) as pico:
        assert len(pico.boot().wait(500).vehicles(2).lines("vehicle")) == 2
        assert complaint in pico.lines("error")[0]["text"]
        assert (pico.is_high(RAIL), pico.status().resets) == (False, 0)


BREAK_THE_SOURCE = """
from wayside_node.sensing.table import TableSource
def read_sensor(_):
    TableSource.sense = None
    return {}
"""


def test_errors_in_the_firmware_are_backed_off_and_the_crash_reason_is_kept():
    with Appliance(BREAK_THE_SOURCE) as pico:
        pico.on_battery().vehicles(30, 4000).wait(20_000)
        assert pico.status().resets == 1
        errors = {error["code"]: error for error in pico.logged("error")}
        assert errors["crash"]["boot"] == 2
        for code in ("exception", "crash"):
            assert errors[code]["text"].startswith("TypeError")
            file, line = re.search(r"(wayside_node/\S+):(\d+)\)$", errors[code]["text"]).groups()
            assert b"source.sense(" in firmware_sources()[file].splitlines()[int(line) - 1]
        assert pico.logged("boot")[-1]["cause"] == "crash"


def flipped():
    blob = bytearray(small_model()[0].blob)
    blob[len(blob) // 2] ^= 1
    return bytes(blob)


def with_wrong_golden_answers():
    classifier = small_model()[0]
    golden = classifier.model.section(b"GOLD")[:-4] + struct.pack("<i", 12345)
    return with_sections(classifier.blob, {b"GOLD": golden})


@pytest.mark.parametrize(
    ("model", "settings", "complaint"),
    [
        (flipped, {}, "damaged in section"),
        (with_wrong_golden_answers, {}, "fails its self-test"),
        (None, {"capacity": 0}, "capacity must be"),
        (None, {"rails": {"s": 45}}, "refuses a pin"),
        (None, {"board": "pico2"}, 'but this is a "pico"'),
    ],
    ids=["corrupt", "golden", "setting", "pin", "board"],
)
def test_safe_mode_explains_itself_saves_the_battery_and_never_reboots_again(
    model, settings, complaint
):
    with Appliance(model=model and model(), **settings) as pico:
        (error,) = pico.boot().lines("error")
        assert error["code"] == "safe_mode"
        assert complaint in error["text"]
        assert pico.ask("status", "status")["safe_mode"] == error["text"]
        assert len(pico.wait(1000).rises_ms(LED)) == 3
        before = pico.on_battery().wait(5000).status()
        after = pico.wait(100_000).status()
        assert after.resets == 1  # to be rid of USB
        assert not after.sleep.usb_clock
        assert after.awake_ms - before.awake_ms < 1000
        assert pico.on_usb().execute("print('in')").strip() == "in"


def test_a_node_that_is_out_of_ram_says_so_from_safe_mode():
    with Appliance(files={"boot.py": b"ballast = bytearray(165_000)"}) as pico:
        assert pico.boot().ask("status", "status")["safe_mode"].startswith("Out of RAM")


def test_fast_kernels_that_fail_the_self_test_give_way_to_the_plain_ones():
    wrong = "from .plain import *\nNAME = 'wrong'\ndef run(*_):\n    return 1"
    files = {f"lib/wayside_node/engine/{name}.py": wrong for name in ("thumb", "viper")}
    files |= {
        "main.py": "from wayside_node.app import main\nmain()",
        "settings.json": '{"version":1}',
    }
    with firmware_pico(files | {"model.bin": small_model()[0].blob}) as pico:
        text = pico.run(30_000, "W1 boot") + pico.run(1500)
        assert lines_in(text, "boot")[0]["kernels"] == "plain"
        assert sum(change.high for change in pico.pin_changes() if change.pin == LED) == 2


def test_a_model_at_the_cap_is_in_ram_and_one_that_leaves_no_room_is_in_flash():
    capped = fit_tables(standard_data(64), TrainOptions("paper")).classifier
    assert capped.model.table_bytes > 55_000
    large = standard_model(standard_data())
    for classifier, capacity, paged in ((capped, 16, False), (large, 100, True)):
        with Appliance(model=classifier.blob, capacity=capacity, gap_ms=0) as pico:
            status = pico.boot().wait(2000).vehicles(2).ask("status", "status")
            assert status["paged"] == paged
            assert stays_in_ram(classifier.model, Settings({"capacity": capacity})) != paged
            assert len(pico.lines("vehicle")) == 2


FILL_THE_DISK = """
def on_result(vehicle):
    if vehicle["number"] == 1:
        try:
            for number in range(99):
                with open("filler%d" % number, "wb") as file:
                    file.write(bytes(4000))
        except OSError:
            pass
"""


def test_a_full_disk_stops_no_classifying():
    installed_bytes = sum(map(len, node_files(small_model()[0].blob).values()))
    files = {"ballast": bytes(1_375_000 - installed_bytes)}
    with Appliance(CONSTANT_SENSOR + FILL_THE_DISK, files=files, gap_ms=0, quiet_ms=20) as pico:
        pico.boot().vehicles(1, 8000).vehicles(45, 150)
        status = pico.ask("status", "status")
        assert len(pico.lines("vehicle")) == status["detections"] == 46
        assert status["last_error"].startswith("disk: The disk is full")
        assert status["lost_records"] > 0
        pico.power_cycle()
        assert len(pico.boot().vehicles(1).lines("vehicle")) == 47


def test_an_unread_port_never_stalls_the_node():
    with Appliance(gap_ms=0, quiet_ms=20) as pico:
        pico.boot().set_usb("unread")
        pico.vehicles(20, 200)
        pico.on_usb().ask("flush")
        times_ms = [entry["uptime_s"] * 1000 + entry["ms"] for entry in pico.logged("vehicle")]
        late_ms = [time - times_ms[0] - 200 * at for at, time in enumerate(times_ms)]
        assert late_ms == pytest.approx([0] * 20, abs=30)
        shown = len(pico.lines("vehicle") + pico.lines("convoy"))
        assert pico.ask("status", "status")["dropped_lines"] == 40 - shown > 30
