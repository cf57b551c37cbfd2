"""The wiring pages' circuits in ngspice, against what the profiles and the firmware assume."""

import math
import re
import shutil
import subprocess

import pytest

from tests.support import ROOT, unavailable
from wayside.settings.profiles import profile

DROP_V = profile("isolation", "p-fet", {})["drop_v"]


def measured(name, battery_v=3.0):
    if not shutil.which("ngspice"):
        unavailable("needs ngspice: sudo apt-get install ngspice")
    netlist = (ROOT / f"boards/spice/{name}.cir").read_text().replace("vb=3.0", f"vb={battery_v}")
    ran = subprocess.run(["ngspice", "-b"], input=netlist, capture_output=True, text=True)
    return {key: float(x) for key, x in re.findall(r"^(\w+) += +(\S+e[-+]\d+)", ran.stdout, re.M)}


@pytest.mark.parametrize("battery_v", [4.7, 3.2, 1.9])
def test_the_latch_stays_on_for_a_boot_and_a_reset_and_for_no_stuck_trigger(battery_v):
    found = measured("latch", battery_v)
    for key, cause_s in (("fitted_until_s", 0), ("released_at_s", 6), ("stuck_until_s", 9)):
        assert 0.5 < found[key] - cause_s < 1.5
    assert found["triggered_at_s"] == pytest.approx(3, abs=0.003)
    assert found["alarm_at_s"] == pytest.approx(13, abs=0.01)
    assert 15.5 < found["alarm_until_s"] < 16.5
    assert found["held_v"] > 0.65 * battery_v  # a logic high, when the Pico reads it
    assert found["muted_v"] < 0.01
    assert 0 < found["drop_v"] < DROP_V


@pytest.mark.parametrize("battery_v", [3.2, 1.9])
def test_usb_neither_charges_the_battery_nor_resets_the_board_when_pulled(battery_v):
    found = measured("isolation", battery_v)
    assert abs(found["charging_a"]) < 1e-6
    assert 0 < found["drop_v"] < DROP_V
    assert found["lowest_v"] > 1.8


def test_the_microphone_is_filtered_and_settles_in_time():
    found = measured("microphone")
    assert found["at_500_db"] == pytest.approx(20 * math.log10(48), abs=0.3)
    assert found["at_500_db"] - found["at_3000_db"] < 2.5
    assert found["at_500_db"] - found["at_6000_db"] > 20
    assert found["settled_v"] == pytest.approx(1.5, abs=0.02)
    assert found["after_60_ms_v"] == pytest.approx(1.5, abs=0.05)
