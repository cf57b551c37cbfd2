"""What a node.toml becomes on a board, and the arithmetic of whether it can last."""

import re

import pytest

from tests.support import ROOT
from tests.support.deployments import triggered_node
from tests.support.missions import BUSY_ROAD, UNGOVERNED, mission
from wayside.errors import WaysideError
from wayside.settings import installation, load
from wayside.settings.profiles import catalogue, profile
from wayside_node.settings import parse_settings

SAMPLE = ROOT / "tests/samples/node-v1.toml"


@pytest.mark.parametrize("kind", ["board", "cell", "sensor", "wake", "isolation"])
def test_every_shipped_figure_has_a_source_or_is_marked_assumed(kind):
    for name, entry in catalogue(kind).items():
        for key, figure in entry.items():
            if not isinstance(figure, str | bool):
                assert set(figure) in ({"value", "source"}, {"value", "assumed"}), (name, key)
        assert profile(kind, name).origins


def test_the_first_version_opens_and_reaches_the_board():
    installed = installation(load(SAMPLE))
    board = parse_settings(installed.settings)
    assert (board.name, board.board, board.trigger_pin) == ("Käpylä east", "pico_w", 14)
    assert (board.scheduler, board.steps, board.cycles["step"]) == ("hybrid", 4, 300)
    assert (board.rails, board.supply_drop_mv) == ({"magnetometer": 18}, 300)
    assert board.sleep_uw == 6500 + (75 + 75) / 0.75
    assert board.sensing.sensors == [["magnetometer", 0, 2000, 20, 300]]
    # Two cells of 3 Ah at about 3.4 V past the diode, a fifth of it lost to the cold.
    assert board.governor.capacity_mj == pytest.approx(6 * 0.8 * 3.4 * 3.6e6, rel=0.03)
    assert installed.power.profiles["board"].origins["sleep_mw"] == "set in node.toml"


def test_a_microphone_with_no_power_pin_draws_its_power_in_sleep(tmp_path):
    path = triggered_node(tmp_path)
    switched = parse_settings(installation(load(path)).settings)
    path.write_text(path.read_text().replace("power_pin", "# power_pin"))
    always_on = parse_settings(installation(load(path)).settings)
    assert always_on.sleep_uw - switched.sleep_uw == 1500 / 0.8
    assert (always_on.audio.warm_up_ms, switched.audio.warm_up_ms) == (0, 60)


def test_an_impossible_mission_says_why_and_how_long_it_would_last():
    cold = ("mission.temperature_c=-10", "wake.circuit=microphone", "mission.days=5")
    quiet = (*cold, "battery.capacity_mah=210", "traffic.vehicles_per_day=0")
    reason = installation(load(BUSY_ROAD, quiet)).impossible
    assert "At -10 C" in reason
    assert "2.2 for the wake circuit" in reason
    days = float(re.search(r"for ([\d.]+) days", reason)[1])
    assert mission(*quiet).days_alive == pytest.approx(days, abs=0.15)


def test_always_listening_is_impossible_for_a_month_on_two_cells(tmp_path):
    installed = installation(load(triggered_node(tmp_path), ["wake.mode=always", UNGOVERNED]))
    assert 5.5 < installed.power.longest_days(governed=False) < 6.5
    assert any(note.startswith("This mission is impossible") for note in installed.notes)


def test_a_solar_file_repeats_in_whole_days(tmp_path):
    (tmp_path / "sun.csv").write_text("Hour;mW\n0;0\n8;12,5\n16;0\n32;50\n40;0\n")
    overrides = [f"solar.file={tmp_path / 'sun.csv'}", "solar.peak_mw=0"]
    assert installation(load(SAMPLE, overrides)).power.solar.mean_mw == pytest.approx(
        62.5 * 8 / 48
    )
    (tmp_path / "sun.csv").write_text("hour,mw\n0,0\n8,12\n7,0\n")
    with pytest.raises(WaysideError, match=r"sun\.csv: row 3"):
        installation(load(SAMPLE, overrides))


def test_user_files_go_to_the_board_by_name(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/wayside_user.py").write_bytes(b"x = 1\n")
    deployment = load(triggered_node(tmp_path), [r"user_files=['mine\wayside_user.py']"])
    assert installation(deployment).user_files == {"wayside_user.py": b"x = 1\n"}
