import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from tests.support.runtimes import run_firmware
from wayside.settings import installation, load
from wayside_node.errors import WaysideError
from wayside_node.settings import Settings, parse_settings


def test_the_sample_of_format_1_is_read():
    settings = parse_settings((ROOT / "tests/samples/board-settings-1.json").read_text())
    assert (settings.name, settings.capacity, settings.rails) == ("north", 8, {"microphone": 17})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 2}', "has format 2"),
        ('{"version": 1', "is damaged"),
        ("[]", "is damaged"),
        ('{"version": 1, "capacity": 0}', "capacity must be a whole number from 1 to 256"),
        ('{"version": 1, "wake": "never"}', "wake must be one of pin, poll"),
        ('{"version": 1, "gap": 5}', "gap is not a setting"),
        ('{"version": 1, "trigger_pin": -1}', "trigger_pin is needed"),
        ('{"version": 1, "rails": {"m": 16}}', "rails.m must be a pin other than"),
        ('{"version": 1, "inputs": {"x": {"gain": 2}}}', "inputs.x.pin is missing"),
        ('{"version": 1, "audio": {"spacing_mm": 0}}', "audio.spacing_mm must be a whole number"),
        ('{"version": 1, "governor": {"mission_s": 1}}', r"governor.\w+ is missing"),
        ('{"version": 1, "cpu_mhz": 0}', "cpu_mhz is not a setting"),
        ('{"version": 1, "__module__": "x"}', "__module__ is not a setting"),
    ],
)
def test_a_bad_file_is_refused_by_name(text, complaint):
    with pytest.raises(WaysideError, match=f"^s.json:? .*{complaint}|^s.json:? {complaint}"):
        parse_settings(text, "s.json")


KEYS = st.sampled_from([key for key in dir(Settings()) if key[0] != "_" and key != "cpu_mhz"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("pin"), inner),
    max_leaves=3,
)


@given(KEYS, VALUES)
def test_any_value_is_taken_with_its_type_or_refused_by_its_key(key, value):
    try:
        taken = getattr(parse_settings(json.dumps({"version": 1, key: value})), key)
    except WaysideError as error:
        refusal = str(error)
    else:
        refusal = ""
    assert key in refusal if refusal else type(taken) is type(getattr(Settings(), key))


DAMAGE = """
from wayside_node.errors import WaysideError
from wayside_node.settings import parse_settings
for at in range(len(text)):
    for other in "0", "-", "[":
        try:
            parse_settings(text[:at] + other + text[at + 1 :])
        except WaysideError as error:
            print(str(error).split()[0])
"""


@pytest.mark.micropython
def test_on_micropython_a_file_damaged_anywhere_is_taken_or_refused_by_name():
    text = installation(load(ROOT / "tests/samples/node-v1.toml", name="east")).settings.decode()
    refusals = run_firmware("micropython", f"text = {text!r}" + DAMAGE).split()
    assert set(refusals) == {"settings.json", "settings.json:"}
    assert len(refusals) > 2 * len(text)


def test_work_is_priced_at_the_boards_own_clock_unless_one_is_stated():
    stated = ({}, {"board": "pico2"}, {"board": "pico2", "clock_hz": 48_000_000})
    assert [Settings(values).cpu_mhz for values in stated] == [125, 150, 48]
