import pytest

from wayside.text import csv_cell, printable


def test_escape_codes_are_spelled_out_and_letters_kept():
    assert printable("\x1b[31mБус\n") == "\\x1b[31mБус\\n"


@pytest.mark.parametrize(
    ("text", "cell"),
    [("=1+1", "'=1+1"), (" @SUM(A1)", "' @SUM(A1)"), ("-2.5", "-2.5"), ("+", "+"), ("bus", "bus")],
)
def test_only_formulas_are_quoted(text, cell):
    assert csv_cell(text) == cell
