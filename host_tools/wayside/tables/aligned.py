"""Tables whose columns are lined up with spaces, as in a printed report."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from wayside.tables import cells
from wayside.tables.columns import Row

_LEAST_ROWS = 4
_LEAST_COLUMNS = 3
_MOST_CHARS = 1000


def _cuts(lines: Sequence[str]) -> list[int]:
    """The middle of each run of places at which every line has a space."""
    ink = np.zeros(max(map(len, lines)), bool)
    for line in lines:
        ink[: len(line)] |= np.array(list(line)) != " "
    gutters = re.finditer(b"(?<=\1)\0+(?=\1)", ink.tobytes())
    return [(gutter.start() + gutter.end()) // 2 for gutter in gutters]


def _fits(line: str, cuts: Sequence[int]) -> bool:
    return all(line[cut : cut + 1] in " " for cut in cuts)


def cuts_of(sample: Sequence[str]) -> list[int] | None:
    """Where to cut each line, if the columns line up and the spaces alone would not part them."""
    lines = [line.rstrip() for line in sample]
    words = [line.split() for line in lines]
    usual = np.median([len(each) for each in words])
    numbered = [any(cells.is_number(w) or cells.is_time(w) for w in each) for each in words]
    full = [at for at, each in enumerate(words) if numbered[at] and len(each) > 0.6 * usual]
    if len(full) < _LEAST_ROWS or max(map(len, lines)) > _MOST_CHARS:
        return None
    # The first and last may be a title and a footer that happen to hold numbers.
    cuts = _cuts([lines[at] for at in full[len(full) // 4 : -1]])
    first = full[len(full) // 4]
    while first and numbered[first - 1] and len(words[first - 1]) > 0.6 * usual:
        first -= 1
    above = (at for at in reversed(range(first)) if len(words[at]) > len(cuts) / 2)
    header = next((at for at in above if any(map(str.isalpha, lines[at]))), None)
    if header is None or len({len(words[at]) for at in (header, *full[len(full) // 4 : -1])}) == 1:
        return None
    cuts = _cuts([lines[at] for at in (header, *full[:-1]) if at == header or at >= first])
    return cuts if len(cuts) + 1 >= max(_LEAST_COLUMNS, 0.6 * len(words[header])) else None


def aligned_rows(lines: Iterable[str], cuts: Sequence[int]) -> Iterator[Row]:
    """A line that does not keep to the columns, such as a title, is a single cell."""
    fields = [slice(*ends) for ends in pairwise([0, *cuts, None])]
    for number, line in enumerate(map(str.rstrip, lines), 1):
        yield number, [line[field].strip() for field in fields] if _fits(line, cuts) else [line]
