"""Tables as serial monitors and data loggers write them, and columns that are clocks."""

import warnings

import numpy as np
import pytest

from wayside.errors import WaysideError, WaysideWarning
from wayside.tables import load_dataset, match_columns, read_table

RANDOM = np.random.default_rng(3)
X = RANDOM.normal(0, 40, (45, 2)).round(2)
KINDS = ["van", "lorry", "cycle"] * 15
HEADER = "hum,sway,kind"
ROWS = [f"{hum},{sway},{kind}" for (hum, sway), kind in zip(X, KINDS, strict=True)]


def each(form, header=HEADER):
    rows = [
        form.format(*row.split(","), i=i, t=f"14:07:{i:02}.5{i % 7}") for i, row in enumerate(ROWS)
    ]
    return [header, *rows] if header else rows


@pytest.fixture
def saved(tmp_path):
    def save(lines):
        (tmp_path / "t.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "t.txt"

    return save


SAME = {
    "plotter": each("hum:{},sway:{},kind:{}", None),
    "plotter with spaces": each("hum:{} sway:{} kind:{}", None),
    "equals and tabs": ["ready", *each("hum = {}\tsway = {}\tkind = {}", None)],
    "monitor's stamps": each("{t} -> {},{},{}", "14:06:59.001 -> " + HEADER),
    "bracketed stamps": each("[2026-03-01 {t}] {},{},{}"),
    "units attached": each("{}dB,{} m/s2,{}"),
    "a prefix": each("H={},{},{}"),
    "terminators": each("{},{},{};"),
    "terminators after a separator": each("{},{},{},;"),
    "boot messages": ["rst:0x1", "i2c up, 2 parts, go", HEADER, *ROWS],
    "a wide title and units": ["LOG,a,1,b,2,c", HEADER, "dB,mm/s,-", ",Avg,Avg", *ROWS],
    "a row of units": [HEADER, "[dB],[g],[name]", *ROWS],
}


@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
@pytest.mark.parametrize("name", SAME)
def test_a_loggers_file_gives_the_clean_table(saved, name):
    dataset = load_dataset(saved(SAME[name]))
    assert [(a.name, a.levels) for a in dataset.attributes] == [("hum", None), ("sway", None)]
    assert (dataset.x == X).all()
    assert [dataset.classes[y] for y in dataset.y] == KINDS
    assert (match_columns(read_table(saved(SAME[name])), dataset.attributes) == X).all()


@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["4,van", *ROWS], "line 1: 2 cells, but the table has 3"),
        ([HEADER + ",spare", *ROWS], "line 1: 4 cells, but the table has 3"),
        ([HEADER, "4,van", *ROWS], "line 2: 2 cells"),
        ([HEADER, "err,err2,van", *ROWS], "line 2, column 'hum': 'err' is not a number"),
        (each("{t} RX {},{},{}"), r"column 'hum': '14:07:00.50 RX ' is attached"),
        ([*SAME["plotter"][:9], "hum:1.5,kind:van"], "line 10: most lines give hum, sway, kind"),
    ],
)
def test_the_line_that_is_odd_is_blamed(saved, lines, message):
    with pytest.raises(WaysideError, match=message):
        load_dataset(saved(lines))


@pytest.mark.parametrize("cell", ["-nan", "+NaN", "-nan(ind)", "1.#QNAN", "-1.#IND00"])
def test_a_c_librarys_nan_is_missing(saved, cell):
    x = load_dataset(saved([HEADER, f"{cell},1,van", *ROWS])).x
    assert np.isnan(x[:, 0]).tolist() == [True] + [False] * len(ROWS)


def with_column(values):
    return ["q," + HEADER, *(f"{value},{row}" for value, row in zip(values, ROWS, strict=True))]


@pytest.mark.parametrize(
    "values",
    [
        RANDOM.uniform(0.01, 0.02, 45).cumsum().round(5),
        [1_700_000_000.25 - 3 * i for i in range(45)],
        [i % 15 * 0.1 for i in range(45)],
        [i // 4 for i in range(45)],
        [f"{i * 0.37:.2f}s" for i in range(45)],
        [f"Tue {'ABCDEFGHIJKL'[i // 4]}h" for i in range(45)],
        ["" if i % 9 == 4 else i / 8 for i in range(45)],
    ],
    ids=["elapsed", "falling", "restarting", "coarse", "with a unit", "words", "gaps"],
)
def test_a_column_that_follows_the_rows_is_a_clock(saved, values):
    with pytest.warns(WaysideWarning) as caught:
        load_dataset(saved(with_column(values)))
    assert "'q': this looks like a row number or time" in str(caught[-1].message)


def test_a_drifting_sensor_is_no_clock_and_numbered_names_stay_names(saved):
    with warnings.catch_warnings(action="error"):
        for seed in range(20):
            load_dataset(saved(with_column(np.random.default_rng(seed).normal(size=45).cumsum())))
        zones = load_dataset(saved(with_column(f"zone {i % 4}" for i in range(45))))
    assert zones.attributes[0].levels == ("zone 0", "zone 1", "zone 2", "zone 3")
