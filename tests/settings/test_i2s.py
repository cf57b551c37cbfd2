"""node.toml with I2S microphones."""

import pytest

from wayside import settings
from wayside.errors import WaysideError
from wayside_node.settings import parse_settings

NODE = """
model = "synthetic-passes"
wake.mode = "always"
sensors.microphone.part = "inmp441"
"""


def installed(tmp_path, *overrides):
    (tmp_path / "node.toml").write_text(NODE)
    return settings.installation(settings.load(tmp_path, overrides))


def on_board(tmp_path, *overrides):
    return parse_settings(installed(tmp_path, *overrides).settings)


def test_the_part_alone_gives_two_microphones_on_any_three_pins(tmp_path):
    audio = on_board(tmp_path, "audio.lanes_m=[4, 7]").audio
    assert (audio.sck_pin, audio.ws_pin, audio.stream_pins([0])) == (10, 11, (12, 12))
    audio = on_board(tmp_path, "audio.ws_pin=2", "audio.sd_pin=27").audio
    assert (audio.sck_pin, audio.ws_pin, audio.stream_pins([0])) == (10, 2, (27, 27))


@pytest.mark.parametrize(
    ("part", "on_ma", "standby_ma"), [("inmp441", 2.2, 0.8), ("ics-43434", 0.23, 0.012)]
)
def test_the_ledger_is_given_the_data_sheets_currents(tmp_path, part, on_ma, standby_ma):
    uw_per_ma = 2 * 3300 / 0.8  # two parts, through the regulator
    chosen = f"sensors.microphone.part={part}"
    clocked = on_board(tmp_path, chosen)
    switched = on_board(tmp_path, chosen, "sensors.microphone.power_pin=13")
    standby_uw = clocked.sleep_uw - switched.sleep_uw
    assert standby_uw == pytest.approx(standby_ma * uw_per_ma, rel=0.02)
    assert clocked.idle_uw - switched.idle_uw == standby_uw
    on_uw = pytest.approx(on_ma * uw_per_ma, rel=0.02)
    assert clocked.audio.microphone_uw + standby_uw == on_uw
    assert switched.audio.microphone_uw == on_uw
    assert clocked.audio.warm_up_ms > 2**18 / 512


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["audio.second_microphone_pin=28"], "is for an analog sensor"),
        (["audio.sd_pin=10"], "Give each a pin of its own"),
        (["rtc.chip=ds3231", "audio.ws_pin=4"], "Give each a pin of its own"),
        (["audio.sck_pin=24"], "not on the board's header"),
        (["board.profile=portable"], "needs a Pico"),
        (["model=synthetic"], "also needs a geophone"),
        (["sensors.microphone.part=analog-mems", "audio.sd_pin=9"], "is for I2S microphones"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, overrides, said):
    with pytest.raises(WaysideError, match=said):
        installed(tmp_path, *overrides)
