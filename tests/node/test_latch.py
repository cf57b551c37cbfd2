"""The latch, the clocks and the low clock on the emulated Pico."""

import json
import time

import pytest

from tests.support.appliance import CONSTANT_SENSOR
from tests.support.latch_rig import START_UTC_S, Rig, time_ms
from tests.support.nodes import lines_in, small_model
from tests.support.runtimes import require
from wayside.device.maintenance import await_node
from wayside.settings import installation, load
from wayside.shipped import shipped
from wayside_sim.sound import synthetic_clips

pytestmark = pytest.mark.pico

OURS = ("latch", "power", "early", "resuming")
MODULES = "import sys\nprint(*sys.modules)"


@pytest.fixture(autouse=True)
def _emulator():
    require("pico")


def table_rig(utc_s=START_UTC_S, **settings):
    stated = json.dumps({"version": 1, "led_s": 0, "check_s": 600} | settings).encode()
    user = {"wayside_user.py": CONSTANT_SENSOR.encode()}
    return Rig(small_model()[0].blob, stated, files=user, utc_s=utc_s)


def causes(rig):
    return [change.cause for change in rig.power_changes() if change.on]


def test_a_microphone_node_hears_the_vehicle_that_switched_it_on():
    stated = ("model=street", "effort.stop=none", "latch.frozen=false")
    stated += ("board.led_s=0", "governor.enabled=false")
    node = installation(load(shipped("models") / "quiet-road.toml", stated))
    clip = synthetic_clips(1, 3)[0][0]
    with Rig(node.model, node.settings) as rig:
        rig.sound(0, 40_000, [(30_000, clip)])
        rig.trip(30_000, 33_000)
        rig.run_to(29_000)
        before = rig.status()
        rig.run_to(180_000)
        after = rig.status()
        assert causes(rig) == ["battery", "trigger"]
        assert (before.powered, after.powered) == (False, False)
        assert max(rig.sampling_ms()) < 150
        (vehicle,) = rig.logged("vehicle")
        # It has the sound of its boot, and is stamped when it passed.
        assert vehicle["listened_ms"] > 1500
        assert time_ms(vehicle) == pytest.approx(30_000 + len(clip) / 16, abs=800)
        assert not rig.logged("error")
        assert after.awake_ms_by_hz[18_000_000] - before.awake_ms_by_hz[18_000_000] > 1000


def test_the_life_of_a_node_whose_clock_was_never_set():
    with table_rig(None, rtc="pcf85063a", hold_pin=2) as rig:
        rig.trip(100_000, 100_200)
        rig.run_to(200_000)
        assert [each["code"] for each in rig.logged("error")] == ["rtc"]
        assert rig.logged("vehicle")[0]["utc"] is None

        # USB switches it on, and the time then dates the vehicle that has already passed.
        rig.set_usb("open")
        assert lines_in(rig.run_to(204_000), "boot")[0]["cause"] == "wake"
        rig.write(f"time {START_UTC_S + 204}\nstatus\n")
        status = lines_in(rig.run_to(206_000), "status")[0]
        assert (status["rtc"], status["detections"], status["boot"]) == ("set", 1, 1)
        assert rig.rtc_utc_s() == pytest.approx(START_UTC_S + 206, abs=0.3)
        rig.set_usb("unplugged")

        # An alarm, and then two hours with no battery.
        rig.run_to(900_000)
        rig.set_battery(False)
        rig.run_to(8_100_000)
        rig.set_battery(True)
        rig.trip(8_200_000, 8_200_200)
        rig.run_to(8_300_000)
        assert causes(rig) == ["battery", "trigger", "usb", "alarm", "battery", "trigger"]
        vehicles = rig.logged("vehicle")
        assert [time_ms(each) for each in vehicles] == pytest.approx([100e3, 8200e3], abs=1000)
        assert not any(each["utc_uncertain"] for each in vehicles)
        assert [each["cause"] for each in rig.logged("boot")] == ["power", "unplugged", "power"]
        assert not rig.status().powered


def test_a_trigger_as_the_power_fades_a_power_cut_and_a_stuck_trigger():
    with table_rig(rtc="ds3231", hold_pin=2, mute_pin=3, waste_uw=10) as rig:
        rig.trip(300_000, 300_200)
        rig.run_to(300_500)
        while [each.high for each in rig.pin_changes() if each.pin == 2][-1]:
            rig.run(200)
        now_ms = rig.status().time_ms
        rig.trip(now_ms + 500, now_ms + 700)
        rig.run_to(400_000)
        assert causes(rig) == ["battery", "trigger"]
        assert [each["number"] for each in rig.logged("vehicle")] == [1, 2]

        rig.cut_power_at_write(1)
        rig.trip(500_000, 500_200)
        rig.run(200_000)
        assert rig.power_changes()[-1].cause == "cut"
        rig.power_cycle()
        rig.run(60_000)
        assert [each["number"] for each in rig.logged("vehicle")] == [1, 2]
        assert sum(sum(hour["counts"].values()) for hour in rig.logged("hour")) == 2
        assert not rig.status().powered

        rig.trip(800_000, 9e9)
        rig.run_to(2_800_000)
        assert [each["code"] for each in rig.logged("error")] == ["stuck", "resting"]
        changes = rig.power_changes()
        rig.set_pin(16, False)
        rig.trip(2_801_000, 2_802_000)
        rig.run(5000)
        assert rig.power_changes() == changes  # it is muted
        assert not changes[-1].on


def test_the_tools_set_the_clock_of_a_node_with_no_latch():
    with table_rig(None, rtc="ds3231") as rig:
        rig.set_usb("open")
        rig.run(10_000, "W1 boot")
        before_s = time.time()
        status = await_node(rig.serve())  # as `flash` and `log` end
        assert (status["rtc"], status["last_error"]) == ("set", "")
        assert before_s < rig.rtc_utc_s() < time.time() + 1


def test_a_node_with_neither_part_loads_none_of_their_code():
    with table_rig() as rig:
        rig.set_usb("open")
        rig.run(10_000, "W1 boot")
        loaded = rig.execute(MODULES)
    assert "wayside_node.node" in loaded
    assert not [name for name in OURS if name in loaded]


def test_a_battery_that_is_out_between_two_alarms_is_no_vehicle_and_no_time_heard():
    with table_rig(rtc="ds3231", hold_pin=2, check_s=21_600) as rig:
        rig.trip(1_000_000, 1_000_200)
        rig.run_to(2_000_000)
        rig.set_battery(False)
        rig.run_to(9_000_000)
        rig.set_battery(True)
        rig.trip(10_000_000, 10_000_200)
        rig.run_to(10_100_000)
        assert causes(rig) == ["battery", "trigger", "battery", "trigger"]
        assert [time_ms(each) for each in rig.logged("vehicle")] == pytest.approx(
            [1e6, 1e7], abs=1e3
        )
        assert [each["code"] for each in rig.logged("error")] == ["wake"]
        assert sum(each["heard_s"] for each in rig.logged("quarter")) == pytest.approx(
            2000, abs=30
        )
