"""Exports that have been through a spreadsheet, and names that promise another format."""

import csv
import io

import openpyxl
import pytest

from tests.support import ROOT
from wayside.errors import WaysideError
from wayside.logs.exports import read_exports
from wayside.logs.reading import is_export
from wayside.logs.sites import read_sites

SAMPLE = ROOT / "tests/samples/export-v1.csv"
TEXT = SAMPLE.read_text("utf-8")


def resaved(text, separator=",", encoding="utf-8", change=lambda rows: rows):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(change(list(csv.reader(io.StringIO(text)))))
    return out.getvalue().encode(encoding)


def workbook(text):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.save(out)
    return out.getvalue()


def with_notes(rows):
    return [[note, *row] for note, row in zip(["notes", "rain", *[""] * 9], rows, strict=False)]


def with_empty_rows(rows):
    empty = [""] * len(rows[0])
    return [["Survey of June"], empty, *rows[:4], empty, [], *rows[4:], empty]


FORMS = {
    "semicolons": lambda text: resaved(text, ";", "cp1252"),
    "unicode text": lambda text: resaved(text, "\t", "utf-16"),
    "empty rows": lambda text: resaved(text, ";", "utf-8-sig", with_empty_rows),
    "notes": lambda text: resaved(text, change=with_notes),
    "sorted": lambda text: resaved(text, change=lambda rows: rows[:1] + sorted(rows[1:])),
    "reversed": lambda text: resaved(text, change=lambda rows: [row[::-1] for row in rows]),
    "capitals": lambda text: resaved(text.replace("count_", "Count_").replace("kind", "Kind")),
    "workbook": workbook,
}


@pytest.mark.parametrize("form", FORMS)
def test_an_export_saved_again_is_read_as_it_was(form, tmp_path):
    text = TEXT.replace("c0", "vélo").replace("c1", "NA")
    (tmp_path / "clean").write_text(text, "utf-8")
    (tmp_path / "saved").write_bytes(FORMS[form](text))
    assert is_export(tmp_path / "saved")
    records = read_exports([tmp_path / "saved"])
    assert records == read_exports([tmp_path / "clean"])
    assert [r["label"] for r in records if r["kind"] == "vehicle"] == ["vélo", "NA", "c2"]


def test_a_log_with_tidied_headings_is_not_taken_for_a_table_of_vehicles(wayside, tmp_path):
    header, rows = TEXT.split("\n", 1)
    (tmp_path / "a.csv").write_text(f"{header.replace('_', ' ').title()}\n{rows}")
    ran = wayside("report", tmp_path / "a.csv")
    assert (ran.status, "a.csv: its columns have been renamed" in ran.err) == (2, True)


def test_a_vehicle_whose_label_was_corrected_counts_once(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT.replace(",c1,", ",c0,").replace(",c2,", ",bus,"))
    (site,) = read_sites([tmp_path / "a.csv"])
    assert (site.total, site.periods.rest.sum()) == (3, 0)


def test_a_label_that_a_spreadsheet_took_for_a_number_is_still_its_class(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT.replace("count_c1", "count_01").replace(",c1,", ",1,"))
    (site,) = read_sites([tmp_path / "a.csv"])
    assert (site.total, site.classes) == (3, ["c0", "01", "c2"])


def test_a_damaged_cell_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(TEXT.replace(",c1,94,", ",c1,high,"))
    with pytest.raises(WaysideError, match="record 6 is damaged, at 'confidence'"):
        read_exports([tmp_path / "a.csv"])


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (FORMS["notes"](TEXT), "notes"),
        (FORMS["empty rows"](TEXT), "Survey of June"),
        (SAMPLE.with_suffix(".jsonl").read_bytes().replace(b"}\n", b', "seen": 1}\n'), "seen"),
    ],
)
def test_what_a_user_added_is_never_overwritten(wayside, tmp_path, content, named):
    (tmp_path / "mine").write_bytes(content)
    ran = wayside("log", SAMPLE, "-o", tmp_path / "mine")
    assert (ran.status, (tmp_path / "mine").read_bytes()) == (2, content)
    assert f"holds '{named}'" in ran.err


@pytest.mark.parametrize("words", [["x.xlsx"], ["x.HTML"], ["x.csv.gz"], ["x.csv", "--json"]])
def test_a_name_that_promises_another_format_is_refused(wayside, tmp_path, words):
    ran = wayside("log", SAMPLE, "-o", tmp_path / words[0], *words[1:])
    assert (ran.status, list(tmp_path.iterdir())) == (2, [])
    assert ".jsonl" in ran.err
