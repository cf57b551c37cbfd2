"""The node.toml that `wayside init` writes."""

import json
import os
from pathlib import Path

from wayside.errors import WaysideError, suggest
from wayside.modelfile import load
from wayside.settings.schema import VERSION
from wayside.shipped import shipped
from wayside_node.audio.front_end import TAG
from wayside_sim.files import write_atomically

_TEMPLATE = """\
# One node, for `wayside simulate` and `wayside flash` alike. Units are in the keys' names, and
# files are looked for beside this one. A key that is commented out shows an example value.
version = {version}
name = "node-1"

# A file from `wayside train`, or a ready model. "synthetic-passes" knows only made-up vehicles:
# try it with `wayside emulate --play synthetic`, and then train on recordings of your own road.
model = {model}

# user_files = ["wayside_user.py"]   # your own sensor or result callback
# costs = "costs.toml"               # for a table model: what each sensor takes to read

[mission]
days = 30
temperature_c = 15

[battery]
cell = "alkaline-aa"      # or alkaline-d, nimh-aa, li-ion-18650, lifepo4-18650, lithium-aa, ...
series = 2
parallel = 1
isolation = "p-fet"       # or schottky: what keeps USB power out of the cells
# capacity_mah = 2500     # of one cell

# [solar]
# peak_mw = 300           # reaching the battery at noon

[board]
profile = "pico"          # or pico_w, pico2, portable
# sleep_mw = 5.0          # measure this if you can: it decides the battery's life

[wake]
mode = "pin"              # or poll, timer, always
trigger_pin = 16

{sensors}

[convoy]
# scheduler = "mmif"      # which vehicle gets the next SPODE
capacity = 16

# The most that a vehicle may cost. With the governor off, every vehicle gets this.
[effort]
{listening}
stop = "none"             # or exact, margin: stop sensing once the answer is settled
# allowance_uj = 50       # for naive Bayes and SPODEs

# The governor lowers the effort as far as it must for the battery to last the mission.
[governor]
enabled = true

# What the simulator sends past the node. The governor starts from vehicles_per_day too.
[traffic]
{data}
vehicles_per_day = 150
{convoys}
rhythm = "daytime"        # or commuter, flat, or a weight for each of 24 hours
false_triggers_per_day = 10

# How the simulated world differs from what the node believes. Each seed draws from a range.
[truth]
# capacity = [0.8, 1.2]
# traffic = [0.5, 2.0]
"""
_MICROPHONE = """\
[sensors.microphone]
part = "analog-mems"
power_pin = 17            # leave it out if the microphone is always powered"""
_PASSES = """\
[audio]
# A second microphone, along the road from the first, finds more, and tells direction and speed.
# second_microphone_pin = 28
# spacing_m = 0.3
# lanes_m = [5.0, 8.5]    # to the lane going right (first microphone to second), and going left"""
_MEASURED_CONVOYS = """\
# convoy_size = 3         # by default, convoys and their gaps are as measured on real roads
# lead_s = 2.5            # the trigger fires this long before a vehicle is abreast"""
_AFTER_EACH = "# listen_ms = 12000       # after the trigger, or after the last vehicle"
_INPUTS = """\
# Feed each of the model's attributes from an ADC pin, or from read_sensor in a user file.
# [inputs.NAME]
# pin = 26"""
_NO_DATA = '# data = "clips"        # labelled rows or recordings; by default, the model\'s own'


def _quoted(path: Path, folder: Path) -> str:
    """A TOML string that leads from `folder` to `path`."""
    try:
        text = Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        text = path.resolve().as_posix()
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def init(folder: str | Path, model: Path | None = None, data: Path | None = None) -> Path:
    """Write a commented `folder`/node.toml that works as it stands, and return its path."""
    folder = Path(folder)
    for named in (model, data):
        if named and not named.exists():
            raise WaysideError(f"{named}: does not exist. Check the path.")
    listens = not model or TAG in load(model).model.sections
    text = _TEMPLATE.format(
        version=VERSION,
        sensors=f"{_MICROPHONE}\n\n{_PASSES}" if listens else _INPUTS,
        listening=_AFTER_EACH if listens else "listen_ms = 5000",
        convoys=_MEASURED_CONVOYS if listens else "convoy_size = 3",
        model=_quoted(model, folder) if model else '"synthetic-passes"',
        data=f"data = {_quoted(data, folder)}" if data else _NO_DATA,
    )
    return _write(folder, text)


def init_example(folder: str | Path, name: str) -> Path:
    """Copy a shipped example to `folder`/node.toml, and return its path."""
    examples = {file.stem: file for file in shipped("models").glob("*.toml")}
    if name not in examples:
        raise WaysideError(f"--example: there is no example {name!r}. {suggest(name, examples)}")
    return _write(Path(folder), examples[name].read_text(encoding="utf-8"))


def _write(folder: Path, text: str) -> Path:
    path = folder / "node.toml"
    if path.exists():
        raise WaysideError(f"{path}: exists already. Edit it, or name another folder.")
    write_atomically(path, text)
    return path
