"""Pins and clock speeds that cannot work are refused by key and line."""

import pytest

from wayside import settings
from wayside.errors import WaysideError


def installed(tmp_path, text, model="street"):
    (tmp_path / "node.toml").write_text(f'model = "{model}"\n{text}')
    return settings.installation(settings.load(tmp_path))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("inputs.a.pin = 31", "line 2: inputs.a.pin is 31, which is no ADC pin"),
        ("wake.trigger_pin = 40", "line 2: wake.trigger_pin is 40, which is not on"),
        ("wake.trigger_pin = 24", "line 2: wake.trigger_pin is 24, which is not on"),
        ("audio.microphone_pin = 5", "line 2: audio.microphone_pin is 5, which is no ADC"),
        ("audio.microphone_pin = 29", "line 2: audio.microphone_pin is 29"),
        ("board.supply_pin = 3", "line 2: board.supply_pin is 3"),
        ('board.profile = "pico_w"\nboard.led_pin = 25', "line 3: board.led_pin is 25"),
        ("board.led_pin = 16", "line 2: board.led_pin is 16, and so is wake.trigger_pin"),
        ("inputs.a.pin = 26\ninputs.b.pin = 26", "line 3: inputs.b.pin is 26, and so is inputs.a"),
        ("board.supply_pin = 26", "line 2: board.supply_pin is 26, and so is audio.microphone"),
        ("sensors.microphone.power_pin = 26", "line 2: sensors.microphone.power_pin is 26, and"),
        ("board.clock_hz = 10_000_000", "line 2: board.clock_hz .* nearest is 18_000_000"),
        ("board.clock_hz = 149_000_000", "line 2: board.clock_hz .* nearest is 148_000_000"),
        ("board.clock_hz = 798_000_000", "line 2: board.clock_hz"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, said):
    with pytest.raises(WaysideError, match=said):
        installed(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "board.led_pin = 25\nboard.supply_pin = 29\nboard.clock_hz = 18_000_000",
        "board.supply_pin = 27",  # the model has no geophone
        'wake.mode = "always"\nboard.led_pin = 16',
        'board.profile = "portable"\nbattery.series = 3\naudio.microphone_pin = 5',
    ],
)
def test_what_can_work_is_taken(tmp_path, text):
    assert installed(tmp_path, text).settings


def test_a_board_that_never_sleeps_is_priced_as_idle(tmp_path):
    draw = installed(tmp_path, "board.light_sleep = false").power.draw
    assert draw.sleep_mw == 77
