"""Reading node.toml, and what is said about each mistake."""

import contextlib
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import ROOT
from wayside.errors import WaysideError
from wayside.planning import prepare
from wayside.settings import init, installation, load
from wayside.settings.schema import NodeToml, Section
from wayside.settings.template import examples
from wayside_node.settings import parse_settings

SAMPLE = ROOT / "tests/samples/node-v1.toml"
KEYS = [
    f"{name}.{key}"
    for name, field in NodeToml.model_fields.items()
    if isinstance(field.default, Section)
    for key in type(field.default).model_fields
]


def refusal(tmp_path, text, *overrides):
    path = tmp_path / "node.toml"
    path.write_text(f'version = 1\nmodel = "busy-road"\n{text}\n', encoding="utf-8")
    with pytest.raises(WaysideError) as caught:
        prepare(load(path, overrides))
    return str(caught.value).replace(str(path), "node.toml")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "[mission]\ndasy = 3",
            "node.toml, line 4: mission.dasy is not a setting. Did you mean 'days'?",
        ),
        ("[batery]\nseries = 2", "line 3: batery is not a setting. Did you mean 'battery'?"),
        ("[battery]\ncapacity_ah = 2.5", "Did you mean 'capacity_mah', in mAh?"),
        ("[board]\nsleep_ma = 1", "Did you mean 'sleep_mw', in mW?"),
        ("[mission]\ntemperature = 3", "Did you mean 'temperature_c', in degrees C?"),
        ('[battery]\ncapacity_mah = "2.5 Ah"', "Write a number, in mAh, with no quotes or unit."),
        ("[battery]\ncapacity_mah = 2500 mAh", "Write the number alone, in mAh."),
        ("[battery]\ncapacity_mah = 2.5", "is 2.5. Write at least 10, in mAh."),
        ("[mission]\ndays = 2,5", "with a decimal point"),
        ("[mission]\ndays = nan", "a finite number"),
        ("[mission]\nseries = 2", "Move series under [battery]."),
        ('[mission]\nname = "a"', "Move name to the top"),
        ('[battery]\ncell = "alkaline"', "alkaline-aa, alkaline-aaa, alkaline-d."),
        ("```toml", "Remove the ``` lines"),
        ("[battery]\ncell = “nimh-aa”", "straight quotes"),
        ("[governor]\nenabled = True", "in lower case"),
        ('[convoy]\nscheduler = "MMFI"', "Did you mean 'mmif'?"),
        ("[board.cycles]\nsetp = 3", "line 4: board.cycles.setp is 'setp'"),
        ("[convoy]\ncapacity = 9999", "line 4: convoy.capacity is 9999. Write at most 256."),
        ("[truth]\ncapacity = [1.2, 0.8]", "or a range [low, high]"),
        ("[battery]\nseries = 4", "over the board's limit of 5.5 V"),
        ("[battery]\nseries = 1", "battery cannot start the board"),
        ("[sensors.raddar]\npower_pin = 3", "Did you mean 'radar'?"),
        ("[sensors.radar]\npower_pin = 16", "sensors.radar.power_pin"),
        ("[inputs.radar_eco]\npin = 26", "Did you mean 'radar_echo'?"),
        ("[traffic]\nmix = { lorry = 1 }", "traffic.mix.lorry names no class"),
        ('[traffic]\ndata = "gone.csv"', "gone.csv, which does not exist"),
        ("[traffic]\nvehicles_per_day = 50000\n[mission]\ndays = 999", "the limit is 20,000,000"),
        ('[wake]\nmode = "always"', "needs a model trained on recordings"),
        ('user_files = ["gone.py"]', "gone.py, which is no file"),
    ],
)
def test_a_mistake_is_named_with_its_cure(tmp_path, text, said):
    assert said in refusal(tmp_path, text)


def test_a_newer_version_is_refused_by_name_before_its_keys_are(tmp_path):
    assert "has version 2" in refusal(tmp_path, "", "version=2", "wind.peak_mw=3")


def test_a_mistake_in_an_override_is_laid_at_its_door(tmp_path):
    assert refusal(tmp_path, "", "mission.day=3").startswith("--set: mission.day is not")
    assert "as in mission.days=14" in refusal(tmp_path, "", "mission.days")


def test_choices_may_be_typed_in_any_case_and_with_either_dash():
    values = load(SAMPLE, ["battery.cell=NiMH_AA", "board.profile=Pico-W"]).values
    assert (values.battery.cell, values.board.profile) == ("nimh-aa", "pico_w")


def test_overrides_take_numbers_lists_and_bare_text():
    values = load(SAMPLE, ["name=007", "battery.cell=nimh-aa", "truth.traffic=[1, 3]"]).values
    assert (values.name, values.battery.cell, values.truth.traffic) == ("007", "nimh-aa", [1, 3])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_reads_the_same_as_windows_saves_it(tmp_path, encoding):
    text = SAMPLE.read_text(encoding="utf-8").replace("\n", "\r\n")
    (tmp_path / "node.toml").write_bytes(text.encode(encoding))
    assert load(tmp_path).values == load(SAMPLE).values


@pytest.mark.parametrize("example", examples())
def test_every_example_installs_and_what_it_comments_out_is_a_setting(tmp_path, example):
    path = init(tmp_path, example=example)
    assert not installation(load(path)).impossible
    text = re.sub(r"(?m)^# (\w+ = |\[)", r"\1", path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")
    assert load(path).values.given().keys() >= tomllib.loads(text).keys()


def test_init_writes_the_node_of_bought_parts_and_gives_a_model_the_sensors_it_needs(tmp_path):
    node = parse_settings(installation(load(init(tmp_path / "default"))).settings)
    assert (node.audio.i2s, node.rtc, node.wake) == (True, "ds3231", "always")
    for name, example, i2s in (
        ("street", None, True),
        ("street", "analog", False),
        ("synthetic", None, False),
    ):
        model = ROOT / f"models/{name}.wsm"
        installed = installation(load(init(tmp_path / f"{name}{example}", model, None, example)))
        assert (installed.model, installed.sensing.audio.i2s) == (model.read_bytes(), i2s)


def test_every_key_is_in_the_manual():
    manual = "".join(
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("settings", "uplink")
    )
    # The page refers to the head of this file for a cell's figures.
    cells = re.findall(r"^# (\w+) ", (ROOT / "boards/batteries.toml").read_text("utf-8"), re.M)
    named = {*re.findall(r"`(\w+)`", manual), *cells}
    assert [key for key in KEYS if key.partition(".")[2] not in named] == []


@settings(max_examples=120)
@given(
    st.sampled_from([*KEYS, "costs", "name", "model", "user_files", "sensors.magnetometer.on_mw"]),
    st.sampled_from(
        ["0", "1", "-1", "0.001", "20", "999", "1e9", "1e308", "inf", "true", "", '"\\u0000"',
         "[]", "[0, 0]", "[1, 1, 1, 1, 1, 1, 1]", "{}", "{a = 1}", "1979-05-27", "9" * 30]
    ),
)  # fmt: skip
def test_no_value_gives_a_traceback(key, value):
    with contextlib.suppress(WaysideError):
        installed = installation(load(SAMPLE, [f"{key}={value}"]))
        assert installed.settings.startswith(b'{"version":1,')
