"""`Predictor` reads a nominal value as `classify` reads its cell, however it is spelled."""

import csv
import json

import pytest

from tests.support import ROOT
from tests.support.runtimes import require
from wayside.device.library import library_files
from wayside.modelfile import load
from wayside.tables import cells, match_columns, read_table
from wayside_node.model import MISSING, nominal
from wayside_node.predict import Predictor
from wayside_sim.runtimes import run_script

COLUMNS = {
    "case": ["dry", "Dry", "DRY", "wet", "WET", "na", "NA", ""],
    "spaces": ["near side", "near  side", " near side", "far\xa0side", "Far side", "\u3000kerb"],
    "flag": ["TRUE", "FALSE", "true"],
    "letter": ["a", "A", " a", "b\u200b"],
    "doors": ["2", "4", "5more", "5MORE"],
    "abroad": [
        "våt",
        "VÅT",
        "va\u030at",
        "Сухо",
        "СУХО",
        "Straße",
        "STRASSE",
        "\uff29\uff23\uff25",
        "ice",
    ],
}
SCRIPT = """
import json
from wayside_node.predict import Predictor
predictor = Predictor("m.wsm")
print(json.dumps([list(predictor.readings(row)) for row in json.load(open("rows.json"))]))
"""


def write_table(path):
    rows = [[own[n % len(own)] for own in COLUMNS.values()] for n in range(72)]
    with path.open("w", newline="", encoding="utf-8") as stream:
        labelled = ([*row, "xy"[n % 5 < 2]] for n, row in enumerate(rows))
        csv.writer(stream).writerows([[*COLUMNS, "kind"], *labelled])
    return rows


@pytest.mark.parametrize(
    "runtime",
    [
        "cpython",
        pytest.param("micropython", marks=pytest.mark.micropython),
        pytest.param("pico", marks=pytest.mark.pico),
    ],
)
def test_every_cell_of_the_training_table_reads_alike(wayside, tmp_path, runtime):
    table, model = tmp_path / "t.csv", tmp_path / "m.wsm"
    rows = write_table(table)
    assert wayside("train", table, "-o", model, "--method", "paper").status == 0
    classifier = load(model)
    wanted = classifier.readings(match_columns(read_table(table), classifier.attributes)).tolist()
    assert sum(row.count(MISSING) for row in wanted) == 18  # "NA" and ""
    # A program has its own types, where a table has text.
    own = {"TRUE": True, "FALSE": False, "2": 2, "4": 4.0, "": None}
    rows, wanted = rows[:9], wanted[:9]  # which have every spelling
    rows += [[own.get(cell, cell) for cell in row] for row in rows]
    if runtime == "cpython":
        found = [list(readings) for readings in map(Predictor(model).readings, rows)]
    else:
        require(runtime)
        files = {"m.wsm": classifier.blob, "rows.json": json.dumps(rows).encode()}
        found = json.loads(run_script(runtime, SCRIPT, files | library_files("any")))
    assert found == wanted * 2


def test_the_board_knows_the_hosts_missing_and_invisible_marks():
    assert set(nominal.ABSENT) == cells.MISSING
    assert cells.tidy(nominal.INVISIBLE + "x") == "x"


def test_the_stored_sample_keeps_its_spellings():
    levels = nominal.levels_of(load(ROOT / "tests/samples/spellings-1.wsm").model)[5]
    assert levels.index("STRASSE") == levels.index("Straße") != MISSING
