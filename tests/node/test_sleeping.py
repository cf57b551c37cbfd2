"""What the emulated Pico leaves on in its sleep, and what its clocks do."""

import pytest

from tests.support.appliance import CONSTANT_SENSOR, ONE_INPUT, TRIGGER, Appliance
from wayside_node.boards.names import kind_of

UTC_S = 2_200_000_000  # past 2038, where a signed word ends
UART = CONSTANT_SENSOR + "from machine import UART\nuart = UART(0, 9600)\n"


@pytest.mark.pico
def test_unplugged_it_sleeps_with_usb_and_the_adc_off_and_keeps_its_time_and_its_uart():
    with Appliance(UART, inputs=ONE_INPUT, flush_s=20) as pico:
        pico.boot().vehicles(1)
        pico.ask(f"time {UTC_S}")
        told_ms = pico.status().time_ms
        passed_ms = pico.wait(1700).on_battery().wait(9000).status().time_ms
        status = pico.vehicles(1).wait(40_000).status()
        assert status.sleep == (False, False, ())
        assert not {"usb_clock", "adc"} & {n for n, ms in status.sleep_ms_with.items() if ms}
        pico.set_pin(TRIGGER, True)
        assert pico.wait(2).status().clock_hz == 125_000_000
        assert pico.status().uart_baud[0] == pytest.approx(9600, rel=0.01)

        assert [boot["cause"] for boot in pico.logged("boot")] == ["power", "unplugged"]
        assert [each["reads"] for each in pico.logged("vehicle")] == [7, 7]
        anchor, vehicle = pico.logged("anchor")[-1], pico.logged("vehicle")[-1]
        assert anchor["boot"] == vehicle["boot"] == 2
        utc_s = anchor["utc_s"] - anchor["uptime_s"] + vehicle["uptime_s"] + vehicle["ms"] / 1000
        assert utc_s - UTC_S == pytest.approx((passed_ms - told_ms) / 1000, abs=1.5)


@pytest.mark.pico
def test_a_slow_clock_is_for_the_battery_alone():
    user = CONSTANT_SENSOR + "import machine\ndef on_result(_):\n    raise OSError(machine.freq())"
    with Appliance(user, clock_hz=18_000_000, gap_ms=5000) as pico:
        assert pico.boot().status().clock_hz == 125_000_000
        pico.on_battery().wait(2000).vehicles(1).wait(9000).on_usb()
        assert pico.ask("status", "status")["last_error"].endswith(" 18000000")
        assert pico.status().clock_hz == 125_000_000


PULLS = """
from machine import mem32
def read_sensor(_):
    raise OSError(mem32[0x4001C044] & 0b1100)  # the pad of GP16: its pull-up and pull-down
"""


@pytest.mark.pico
def test_the_portable_adapter_can_be_stopped_as_it_starts_and_is_awake_while_attended():
    with Appliance(PULLS, board="portable", trigger_pull=False, gap_ms=0) as pico:
        pico.wait(2500).write("\x03")
        assert ">>>" in pico.wait(500).text
        assert (pico.status().resets, pico.lines("boot")) == (0, [])
        pico.write("import machine; machine.reset()\r")
        assert pico.boot().vehicles(1).lines("error")[0]["text"].endswith("OSError: 0")
        assert pico.wait(50_000).status().sleep is None
        assert pico.wait(10_000).status().sleep


@pytest.mark.pico
def test_light_sleep_can_be_switched_off():
    with Appliance(light_sleep=False, gap_ms=0) as pico:
        assert pico.on_battery().vehicles(1).status().sleep is None
        assert pico.on_usb().ask("status", "status")["detections"] == 1


@pytest.mark.parametrize(
    ("machine", "kind"),
    [
        ("Raspberry Pi Pico with RP2040", "pico"),
        ("Raspberry Pi Pico W with RP2040", "pico_w"),
        ("Raspberry Pi Pico2 with RP2350", "pico2"),
        ("Raspberry Pi Pico2 with RP2350-RISCV", "pico2"),
        ("Raspberry Pi Pico 2 W with RP2350", "pico2_w"),
        ("WeAct Studio RP2040 with RP2040", "portable"),
        ("W5500-EVB-Pico with RP2040", "portable"),
        ("Seeed XIAO RP2350 with RP2350", "portable"),
    ],
)
def test_only_a_pico_is_taken_for_one(machine, kind):
    assert kind_of(machine) == kind
