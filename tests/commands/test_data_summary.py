"""`train` says what it understood, once."""

import numpy as np
import pytest

from tests.support import ROOT
from wayside import settings
from wayside.tables import load_dataset
from wayside.training import TrainOptions, fit_tables


@pytest.fixture
def table(tmp_path):
    noise = np.random.default_rng(0).normal(size=40)
    rows = [
        f"2026-05-{1 + i // 2:02} {i % 2 + 8}:00,{i * 0.31:.2f},{i * 7 % 5},n,7,"
        f"{noise[i] + 3 * (i % 4 > 0):.2f},{'van' if i % 4 else 'tram'}"
        for i in range(40)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["seen,q,day,note,flat,hum,kind", *rows]))
    return tmp_path / "t.csv"


def test_classes_groups_and_columns_are_each_told_once(wayside, table, tmp_path):
    told = wayside("train", table, "-o", tmp_path / "m", "--group", "day", "--ignore", "note").err
    assert "Read 40 rows. Classes, from column 'kind': tram (10), van (30)." in told
    assert "Groups, from column 'day': 5." in told
    for name in ("seen", "note", "flat"):
        assert (told.count(f"'{name}'"), told.count(f"Left out '{name}'")) == (1, 1)
    assert told.count("'q': this looks like a row number or time") == 1


@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
def test_a_cap_of_zero_is_no_cap(table):
    dataset = load_dataset(table)
    none, zero = (fit_tables(dataset, TrainOptions("paper", cap)) for cap in (None, 0))
    assert zero.classifier.blob == none.classifier.blob


def test_only_a_sound_models_node_gets_a_microphone(tmp_path):
    for name, heard in (("busy-road", False), ("street", True)):
        node = settings.init(tmp_path / name, ROOT / f"models/{name}.wsm")
        assert ("microphone" in node.read_text()) == heard
        assert settings.installation(settings.load(node)).model
