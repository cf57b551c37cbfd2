import pytest

from tests.support import ROOT
from wayside.acquire.costs import read_costs
from wayside.errors import WaysideError, WaysideWarning
from wayside_node.sensing.costs import Costs

SAMPLE = ROOT / "tests/samples/costs-1.toml"
NAMES = ["n0", "n1", "n2", "n3", "k0", "k1", "k2"]


def changed(tmp_path, old, new):
    path = tmp_path / "costs.toml"
    path.write_text(SAMPLE.read_text().replace(old, new))
    return read_costs(path)


def test_the_sample_prices_sensors_with_the_processor_that_waits_for_them():
    sheet = read_costs(SAMPLE)
    costs = sheet.costs(NAMES)
    microphone, magnetometer = 150 + (1.5 + 90) * 500, (0.25 + 90) * 40
    assert list(costs.read_uj) == [300, 300, 300, 900, 20, 20, 20]
    assert [costs.first_uj(i) for i in (0, 4, 6)] == [microphone + 300, magnetometer + 20, 20]
    assert costs.all_uj == microphone + magnetometer + 1860
    assert sum(sheet.shares(NAMES).values()) == pytest.approx(costs.all_uj)


def test_a_sensor_that_the_model_does_not_use_is_left_out():
    assert [sensor.name for sensor in read_costs(SAMPLE).costs(["k0"]).sensors] == ["magnetometer"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "costs.toml"
    path.write_text("# in \u00b5J\n" + SAMPLE.read_text(), encoding=encoding, newline="\r\n")
    assert read_costs(path).table(NAMES) == read_costs(SAMPLE).table(NAMES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2\nnew = 1", "version is 2.*Upgrade"),
        ("warmup_ms", "warmup_s", "sensors.microphone.warmup_s is not a key.*'warmup_ms'"),
        ("= 400", '= "400 ms"', "window_ms is '400 ms'. Write a number from 0 to 120000"),
        ("= 900", "= -1", "attributes.n3 is -1"),
        ("= 900", "= nan", "attributes.n3 is nan"),
        ("= 1.5", "= 1,5", "not valid TOML.*line 8"),
        ('attributes = ["n*"]', "", "microphone.attributes must list"),
        ('"k0"', '"n0"', "'n0' is listed under both"),
        ('"k0"', '"kk0"', "no attribute is named 'kk0'. Did you mean 'k0'"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    def use():
        sheet = changed(tmp_path, old, new)
        sheet.check(NAMES)
        sheet.table(NAMES)

    with pytest.raises(WaysideError, match=rf"costs\.toml: .*{message}"):
        use()


def test_a_cost_too_fine_to_count_is_not_rounded_in_silence(tmp_path):
    with pytest.warns(WaysideWarning, match="read_uj is rounded to 0"):
        changed(tmp_path, "read_uj = 20", "read_uj = 0.3")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format 2"),
        ({"sensor_of": [9] * 7}, "damaged"),
        ({"read_uj": [1]}, "another model"),
        ({"sensors": [["a"]]}, "damaged"),
    ],
)
def test_the_node_refuses_a_table_that_it_cannot_trust(change, message):
    with pytest.raises(WaysideError, match=message):
        Costs(7, read_costs(SAMPLE).table(NAMES) | change)
