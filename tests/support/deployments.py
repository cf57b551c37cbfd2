"""A small node.toml for tests that vary one thing at a time."""

import json

_TRIGGERED = """\
version = 1
name = "node-1"
model = {model}

[mission]
days = 30
temperature_c = 15

[sensors.microphone]
part = "analog-mems"
power_pin = 17

[traffic]
vehicles_per_day = 150
false_triggers_per_day = 10
{data}"""


def triggered_node(folder, model="synthetic-passes", data=None):
    """One analog microphone on a rail, a wake circuit, two AA cells and no clock."""
    folder.mkdir(parents=True, exist_ok=True)
    stated = f"data = {json.dumps(str(data))}\n" if data else ""
    text = _TRIGGERED.format(model=json.dumps(str(model)), data=stated)
    (folder / "node.toml").write_text(text, encoding="utf-8")
    return folder / "node.toml"
