"""Every refusal of a setting names its key, and the line or the flag that set it."""

import json
import random
import re
import typing

import pytest

from wayside.errors import WaysideError
from wayside.settings import installation, load
from wayside.settings.schema import NodeToml, Section
from wayside_node import settings as board
from wayside_node.settings_check import RANGES

NAMES = {"sensors": "radar", "inputs": "radar_echo", "cycles": "step", "mix": "car"}
COSTS = ["awake_mw", "read_uj", "version", "attributes.level", "sensors.radar.attributes"]


def dotted(kind, prefix=""):
    """Every key below a section, with a name of the model for those that the user names."""
    for name, field in kind.model_fields.items():
        inner, key = field.annotation, prefix + name
        if typing.get_origin(inner) is dict:
            inner, key = typing.get_args(inner)[1], f"{key}.{NAMES.get(name, 'radar')}"
        is_section = isinstance(inner, type) and issubclass(inner, Section)
        yield from dotted(inner, key + ".") if is_section else [key]


KEYS = [*(key for key in dotted(NodeToml) if key != "costs"), *(f"costs.{key}" for key in COSTS)]


def written(key, value, draw):
    """A file that sets the key in one of TOML's ways, and the line on which it does."""
    *sections, last = key.split(".")
    lines = [] if key == "model" else ['model = "busy-road"']
    lines += draw.choices(["", f"# {last} = 1", "# [convoy]"], k=draw.randrange(4))
    way = draw.choice(["header", "dotted", "inline"]) if sections else "dotted"
    if way == "header":
        lines += [f"[{'.'.join(sections)}]", f"{draw.choice([last, repr(last)])} = {value}"]
    elif way == "inline":
        lines.append(f"{'.'.join(sections)} = {{ {last} = {value} }}")
    else:
        lines.append(f"{key}={value}")
    return draw.choice(["\n", "\r\n"]).join([*lines, "# the end"]), len(lines)


def refusal(tmp_path, text, *overrides, name=None):
    path = tmp_path / "node.toml"
    path.write_bytes(text.encode())
    with pytest.raises(WaysideError) as caught:
        installation(load(path, overrides, name))
    return str(caught.value).replace(str(path), "node.toml")


def test_a_bad_value_of_any_key_is_refused_with_the_key_and_its_line_or_flag(tmp_path):
    draw = random.Random(12)
    assert len(KEYS) > 100
    for key in KEYS:
        # Only a gain and an offset may be any number.
        numbers = ["nan"] if key.endswith(("gain", "offset")) else ["-9999", "9999999999"]
        for value in [*numbers, "[\n1979-05-27,\n]"]:
            text, line = written(key, value, draw)
            said = refusal(tmp_path, text)
            assert re.search(f"^node.toml, line {line}: (has )?{key} ", said, re.M), text
        said = refusal(tmp_path, "", *["model=busy-road"] * (key != "model"), f"{key}.a=1")
        assert re.search(f"^--set: {key} ", said, re.M), key


@pytest.mark.parametrize(
    ("key", "value", "blamed"),
    [
        ("sensors.microphone.power_pin", 16, None),
        ("wake.trigger_pin", 17, "sensors.geophone.power_pin"),
        ("audio.microphone_pin", 27, "audio.geophone_pin"),
        ("solar.sunset_hour", 3, "solar.sunrise_hour"),
        ("solar.file", '"gone.csv"', None),
        ("battery.series", 4, None),
        ("board.maximum_v", 2, "battery.series"),
        ("board.minimum_v", 4, "battery"),
        ("convoy.background", '"cow"', None),
        ("costs.read_uj", 1, "costs"),
        ("user_files", '["a\\u0000"]', None),
    ],
)
def test_a_value_at_odds_with_another_is_placed_where_it_was_set(tmp_path, key, value, blamed):
    start = 'model = "synthetic"\n'
    end = "sensors.geophone.power_pin = 17\n"
    said = refusal(tmp_path, f"{start}{key} = {value}\n{end}")
    line = 3 if key == "wake.trigger_pin" else 2
    assert said.startswith(f"node.toml, line {line}: {blamed or key} ")
    assert refusal(tmp_path, start + end, f"{key}={value}").startswith(f"--set: {blamed or key} ")


@pytest.mark.parametrize(
    ("model", "sensor", "key", "value"),
    [
        ("synthetic", "microphone", "on_mw", 300),
        ("synthetic", "microphone", "warm_up_ms", 10_001),
        ("busy-road", "radar", "on_mw", 300),
    ],
)
def test_a_sensor_beyond_the_nodes_limits_is_refused_by_key(tmp_path, model, sensor, key, value):
    text = f'model = "{model}"\nboard.regulator_efficiency = 0.2\n[sensors.{sensor}]\n'
    said = refusal(tmp_path, f"{text}power_pin = 3\n{key} = {value}")
    assert said.startswith(f"node.toml, line 5: sensors.{sensor}.{key} ")


def test_a_long_name_is_laid_at_the_flag_that_gave_it(tmp_path):
    assert refusal(tmp_path, 'model = "street"', name="n" * 65).startswith("--name: name is")


def test_each_range_is_a_settings_and_holds_its_default():
    kinds = [board.Settings, *board.Record.__subclasses__()]
    for key, (least, most) in RANGES.items():
        defaults = [getattr(kind, key) for kind in kinds if hasattr(kind, key)]
        assert defaults, key
        assert all(least <= value <= most or value == board.Input.pin for value in defaults), key


def test_both_ends_of_every_range_that_the_host_takes_reach_the_board(tmp_path):
    any_pin = 'board.profile = "portable"\nbattery.series = 3'
    (tmp_path / "node.toml").write_text(f'model = "synthetic"\n{any_pin}')
    sections = ("wake", "convoy", "effort", "log")
    keys = [key for key in KEYS if key.startswith(sections) and key.split(".")[1] in RANGES]
    for end in (0, 1):
        stated = {key: max(0, RANGES[key.split(".")[1]][end]) for key in keys}
        deployment = load(tmp_path, [f"{key}={value}" for key, value in stated.items()])
        sent = json.loads(installation(deployment).settings)
        assert {key: sent[key.split(".")[1]] for key in keys} == stated
