"""`train --max-cycles`, and the columns that a model left out."""

import json

import numpy as np
import pytest

from tests.support.models import extreme_model, mixed_dataset
from tests.support.runtimes import require
from wayside.device.library import library_files
from wayside.errors import WaysideError
from wayside.learn.cycles import most_cycles
from wayside.modelfile import load
from wayside.training import TrainOptions, fit_tables
from wayside_node.predict import Predictor
from wayside_sim.runtimes import CYCLE_COUNTER, run_script

CALL_CYCLES = 3700  # what `label` adds to its kernel, as docs/library.md says
# Missing values are the slowest, since they pass every edge.
TIMER = f"""
import json, machine
from wayside_node.predict import Predictor

def cycles(predictor, counter=machine.mem32):
    readings = predictor.readings([None] * len(predictor.attribute_names()))
    label = predictor.label
    label(readings)
    first = counter[{CYCLE_COUNTER}]
    second = counter[{CYCLE_COUNTER}]
    label(readings)
    return counter[{CYCLE_COUNTER}] - 2 * second + first

print(json.dumps([cycles(Predictor(name)) for name in "abcd"]))
"""


def test_the_telling_columns_are_kept_and_a_whole_row_is_still_taken(wayside, tmp_path):
    random = np.random.default_rng(0)
    y = np.arange(240) % 2
    x = random.normal(size=(240, 9)).round(2)
    x[:, [2, 7]] += 2 * y[:, None]
    names = [f"c{i}" for i in range(9)]
    header = ",".join([*names, "class"])
    np.savetxt(tmp_path / "t.csv", np.c_[x, y], "%g", ",", header=header, comments="")
    command = "train", tmp_path / "t.csv", "-o", tmp_path / "m", "--max-cycles"
    ran = wayside(*command, 340)
    assert "Left out 'c0', 'c1'" in ran.err
    assert most_cycles(load(tmp_path / "m").model) <= 340
    predictor = Predictor(tmp_path / "m")
    assert predictor.attribute_names() == ["c2", "c7"]
    for row in x[:20]:
        shares = predictor.probabilities(row[[2, 7]])
        assert predictor.probabilities(row) == shares
        assert predictor.probabilities(dict(zip(names, row, strict=True))) == shares
    with pytest.raises(WaysideError, match="wrong length"):
        predictor.predict(x[0, :8])
    assert "one attribute takes" in wayside(*command, 100).err
    assert "Use --method tuned" in wayside(*command, 900, "--method", "paper").err


@pytest.mark.pico
def test_no_row_takes_more_cycles_than_were_priced():
    """The emulator's cycles are exact, so this is a test of the price list and not of speed."""
    require("pico")
    models = {"d": extreme_model(24, 4, 0)[1]}
    for name, classes, bits in (("a", 3, 16), ("b", 9, 16), ("c", 3, 8)):
        options = TrainOptions(max_bytes=4096, entry_bits=bits, max_cycles=1500)
        dataset = mixed_dataset(rows=120, classes=classes)
        models[name] = fit_tables(dataset, options, rehearse=False).classifier
        assert most_cycles(models[name].model) <= 1500
    files = library_files() | {name: model.blob for name, model in models.items()}
    found = json.loads(run_script("pico", TIMER, files))
    priced = [most_cycles(models[name].model) for name in "abcd"]
    spare = [CALL_CYCLES + p - f for f, p in zip(found, priced, strict=True)]
    assert all(0 <= s <= 0.15 * p for s, p in zip(spare, priced, strict=True)), (found, priced)
