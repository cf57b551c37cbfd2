"""CSV and xlsx as people and spreadsheets save them."""

import bz2
import csv
import gzip
import io
import lzma
import warnings

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wayside.errors import WaysideError, WaysideWarning
from wayside.tables import load_dataset, read_table, streams, table

CLEAN = """\
level,weight,road,label
-1.5,1200.5,dry,car
2.25,,wet,bus
0.125,14000,dry,café van
3,950,wet,car
4.5,13000,,bus
5.5,2100,dry,café van
"""
EXPECTED = [
    [-1.5, 1200.5, 0],
    [2.25, np.nan, 1],
    [0.125, 14000, 0],
    [3, 950, 1],
    [4.5, 13000, np.nan],
    [5.5, 2100, 0],
]
HEADER, *BODY = CLEAN.splitlines()
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def lines(*rows):
    return "\n".join(rows) + "\n"


def workbook(text, cover=False):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Survey of the north road"])
    book.active.append([])
    for row in csv.reader(text.splitlines()):
        book.active.append([float(c) if c[-1:].isdigit() else c or None for c in row])
    if cover:
        book.create_sheet("About", 0).append(["Exported by", "the logger"])
    book.save(stream)
    return stream.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "excel hint": "sep=;\n" + SEMICOLONS,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "titles": "Survey, north road\n\nMay 2024,,,\n" + CLEAN,
    "a wide title": "Site,north road,May\n" + CLEAN,
    "comments": "# logger 7\n" + lines(HEADER, *BODY[:2], "# restarted", *BODY[2:]),
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + row.replace(",", '","') + '"\n' for row in [HEADER, *BODY]),
    "NA": CLEAN.replace(",,", ",NA,"),
    "question marks": CLEAN.replace(",,", ",?,"),
    "dash among numbers": CLEAN.replace("2.25,,", "2.25,-,"),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("14000", '"14,000"'),
    "german thousands": SEMICOLONS.replace("1200,5", "1.200,5").replace("14000", "14.000"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "R row names": lines(HEADER, *(f'"{i + 1}",{row}' for i, row in enumerate(BODY))),
    "pandas index": lines("," + HEADER, *(f"{i},{row}" for i, row in enumerate(BODY))),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode("utf-16")),
    "xlsx": workbook(CLEAN),
}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_is_clean(dataset):
    np.testing.assert_array_equal(dataset.x, EXPECTED)
    assert [a.levels for a in dataset.attributes] == [None, None, ("dry", "wet")]
    assert dataset.classes == ("bus", "café van", "car")
    assert dataset.y.tolist() == [2, 0, 1, 2, 0, 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_result(saved, name):
    dataset = load_dataset(saved(VARIANTS[name]))
    assert_is_clean(dataset)
    assert [a.name for a in dataset.attributes] == ["level", "weight", "road"]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (lines(*BODY), "no header"),
        pytest.param(workbook(CLEAN, cover=True), "of 2 sheets, only 'Sheet'", id="cover sheet"),
        (CLEAN + "Total,31250.5,,\nExported on Monday\n", "footer"),
        (lines(HEADER, *BODY[:3], HEADER, *BODY[3:]), "line 5: the header is repeated"),
        (CLEAN + "1,2,dry,\n", "1 rows with no class"),
    ],
)
def test_what_is_assumed_or_left_out_is_announced(saved, content, warning):
    with pytest.warns(WaysideWarning, match=warning):
        assert_is_clean(load_dataset(saved(content)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("950", "heavy"), "line 5, column 'weight': 'heavy' is not a number"),
        (CLEAN.replace("950", "inf"), "line 5, column 'weight': 'inf' is not a number"),
        (CLEAN.replace("950", "950 kg"), "'950 kg' is not a number"),
        (lines("a,b,c", '"1,234",0.5,x', '"2,345",1.5,y'), "line 2, .* decimal or .* thousands"),
        (lines("a;b;c", "1.234;0,5;x", "2.345;1,5;y"), "line 2, .* decimal or .* thousands"),
        (CLEAN.replace("3,950,", "3,"), "line 5: 3 cells, but the table has 4"),
        (CLEAN.replace("3,950,", "3,9,50,"), "line 5: 5 cells, but the table has 4"),
        (CLEAN.replace("3,950,", '3,"950,'), "line 5: a quote is never closed"),
        (CLEAN.replace("weight", "level"), "2 columns are named 'level'"),
        ("", "empty"),
        (HEADER, "no data"),
        ('[{"a": 1}]', "JSON"),
        (b"RIFF\0\0\0\0WAVE\1\0\0\0\2\0\0\0", "not a text file"),
        (b"PK\3\4junk", "not a readable xlsx"),
        pytest.param(gzip.compress(CLEAN.encode())[:-12], "cut off", id="cut-off gzip"),
    ],
)
@pytest.mark.filterwarnings("ignore::wayside.errors.WaysideWarning")
def test_a_faulty_file_is_refused_by_name(saved, content, message):
    with pytest.raises(WaysideError, match=rf"t\.csv.*{message}"):
        load_dataset(saved(content))


def test_a_value_that_only_looks_like_a_footer_is_data(saved):
    text = lines("pay,hours", "low,1", "high,2", "average,3", "average,4", "average,5")
    assert len(read_table(saved(text))) == 5


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(WaysideError, match=r"gone\.csv: cannot be read"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(WaysideError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("header", ["125,250,500,label", "0,1,2,3"])
def test_numbers_can_be_column_names(saved, header):
    rows = [f"{i}.5,{i % 3},{-i},{'ab'[i % 2]}" for i in range(8)]
    assert read_table(saved(lines(header, *rows))).names == tuple(header.split(","))


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_long_column_is_read_exactly_and_a_late_stray_word_is_found(saved, separator):
    values = np.random.default_rng(0).normal(size=110_000).round(5)
    mark = "," if separator == ";" else "."
    rows = [f"{v}{separator}{'ab'[i % 2]}".replace(".", mark) for i, v in enumerate(values)]
    rows[-2] = f"NA{separator}a"
    values[-2] = np.nan
    header = f"level{separator}label"
    np.testing.assert_array_equal(load_dataset(saved(lines(header, *rows))).x[:, 0], values)
    rows[-1] = f"1_000{separator}b"
    with pytest.raises(WaysideError, match="line 110001, column 'level': '1_000'"):
        load_dataset(saved(lines(header, *rows)))


def test_sizes_past_the_limits_are_refused(saved, monkeypatch):
    with pytest.raises(WaysideError, match="more than 4,096 columns"):
        read_table(saved(lines(*[",".join(["1"] * 4097)] * 2)))
    with pytest.raises(WaysideError, match="more than 4,096 columns"):
        read_table(saved("1 999999999:1\n"))
    with pytest.raises(WaysideError, match="a line is longer"):
        read_table(saved(gzip.compress(b"7" * 3 * streams.MAX_LINE_CHARS)))
    monkeypatch.setattr(table, "MAX_ROWS", 5)
    with pytest.raises(WaysideError, match="more than 5 rows"):
        read_table(saved(CLEAN))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "t.csv"


@given(
    st.lists(st.lists(st.floats(-1e30, 1e30), min_size=2, max_size=2), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
)
def test_any_numbers_survive_a_round_trip(scratch, rows, style):
    separator, mark = style
    text = lines("a|b", *(f"{a!r}|{b!r}" for a, b in rows))
    scratch.write_text(text.replace(".", mark).replace("|", separator))
    found = read_table(scratch)
    assert np.column_stack([found.numbers(c) for c in found.columns]).tolist() == rows


@given(
    st.lists(st.sampled_from([*',;\t"\n\r #.-:', "1", "2.5", "a", "NA", "\0", "é"]), max_size=40)
)
def test_any_text_gives_a_whole_dataset_or_a_message(scratch, pieces):
    scratch.write_bytes("".join(pieces).encode())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", WaysideWarning)
        try:
            dataset = load_dataset(scratch)
        except WaysideError as error:
            dataset, message = None, str(error)
    if dataset is None:
        assert "t.csv" in message
    else:
        assert dataset.x.shape == (len(dataset.y), len(dataset.attributes))
