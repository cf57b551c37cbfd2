"""Keeping users' text as text, in a terminal and in a spreadsheet."""

import re

# Control codes, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def printable(text: str) -> str:
    """`text` with anything that a terminal would obey spelled out as an escape."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def csv_cell(text: str) -> str:
    """`text` as a CSV cell that no spreadsheet runs as a formula and no terminal obeys."""
    text = printable(text)
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and len(text) > 1
    return f"'{text}" if formula and not _NUMBER.fullmatch(text) else text
