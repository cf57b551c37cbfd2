"""What one cell's text means: a number, a missing value, a time or a word."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
# These may be real values of a nominal column, so they mean "missing" only among numbers.
_NO_NUMBER = frozenset(
    {"-", "--", "\u2013", "\u2014", ".", "none", "na", "n/a", "n.a.", "nan", "null", "nil", "\\n"}
)
_NAN = re.compile(r"[+-]?(?:[qs]?nan(?:\(\w*\))?|1\.#(?:qnan|ind)0*)")  # as C libraries print it
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"

_GROUPING = " '\u2019\u00a0\u202f\u2009"
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPING}]\d{{3}})+)(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {
    mark: str.maketrans({**dict.fromkeys(other + _GROUPING), mark: "."})
    for mark, other in (".,", ",.")
}
_DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?)"
_WORDY_DATE = r"(?:\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}|[^\W\d]{3,9}\.? \d\d?, \d{4})"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[AaPp][Mm])?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?"
_TIME = re.compile(rf"(?:{_DATE}|{_WORDY_DATE})(?:,?[T ]{_CLOCK})?|{_CLOCK}")
STAMP = re.compile(
    rf"^(?:\[(?:{_TIME.pattern})\] |(?:{_TIME.pattern}) -?> )"
)  # a serial monitor's
_QUANTITY = re.compile(
    r"[+-]?[$\u20ac\u00a3\u00a5]\s?[+-]?\d[\d.,]*|\(\d[\d.,]*\)"
    r"|[+-]?\d[\d.,]*(?:\s?[%$\u20ac\u00a3\u00b0-]\w?|\s[^\W\d][\w/]{0,4})"
)


def tidy(cell: str) -> str:
    return cell.strip().strip(_INVISIBLE).strip()


def number(cell: str, mark: str = ".") -> float | None:
    """The cell's value when `mark` is the decimal mark: NaN if missing, None if not a number."""
    cell = cell.replace("\u2212", "-")
    if len(cell) < 400 and _NUMBER[mark].fullmatch(cell):
        value = float(cell.translate(_PLAIN[mark]))
        return value if math.isfinite(value) else None
    absent = cell in MISSING or cell.lower() in _NO_NUMBER or _NAN.fullmatch(cell.lower())
    return math.nan if absent else None


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    values = (number(cell, mark) for mark in ".,")
    return any(value is not None and not math.isnan(value) for value in values)


def is_time(cell: str) -> bool:
    return _TIME.fullmatch(cell) is not None


def is_quantity(cell: str) -> bool:
    """A number with a unit or sign that we will not guess at: 12%, $3, 4.5 kg, (7)."""
    return _QUANTITY.fullmatch(cell) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells prove. "1,234" proves nothing; "0,234" and "1,23" prove a comma."""
    votes = 0
    for cell in cells:
        if "," in cell or "." in cell:
            votes += (number(cell, ".") is not None) - (number(cell, ",") is not None)
            if abs(votes) > 20:
                break
    return None if votes == 0 else "." if votes > 0 else ","
