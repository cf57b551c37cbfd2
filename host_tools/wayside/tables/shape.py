"""The shape that most of a table's rows agree on, and what stands above those rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from wayside.errors import WaysideError, warn
from wayside.tables import cells
from wayside.tables.columns import Row

_UNIT = re.compile(r"[\[(].*[\])]|[%°].?|.*/.*|[mµuknchM]?(?:[smgVAWJNK]|Hz|Pa|dB\w?|deg\w?|sec)")
_NAMED_CELL = re.compile(r"\s*>?([^\W\d][^:=]{0,40}?)\s*[:=](?!//|\\)\s*(.*)", re.S)


def cell_names(sample: Sequence[Row]) -> list[str] | None:
    """The names of the columns, if most rows give them in every cell, as `level:11.3` does."""
    found = Counter(tuple(name for name, _ in _named_cells(row)) for _, row in sample)
    names, count = found.most_common(1)[0]
    agreed = count > max(1, len(sample) / 2) and all(names) and len(set(names)) == len(names) > 1
    return list(names) if agreed else None


def _named_cells(row: Sequence[str]) -> list[tuple[str, str]]:
    found = (_NAMED_CELL.fullmatch(cell) for cell in row if cell.strip())
    return [(match[1], match[2]) if match else ("", "") for match in found]


def without_names(source: str, rows: Iterable[Row], names: list[str]) -> Iterator[Row]:
    """A header of `names`, then the rows' values. Lines that name no column are left out."""
    yield 0, names
    for line, row in rows:
        values = dict(_named_cells(row))
        if values.keys().isdisjoint(names):
            warn(f"{source}, line {line}: {row[0][:40]!r} is not data; that line is left out.")
        elif list(values) != names:
            raise WaysideError(
                f"{source}, line {line}: most lines give {', '.join(names[:8])}, and this one "
                "does not. Mend or remove it."
            )
        else:
            yield line, list(values.values())


def _wordy(row: Sequence[str], numeric: Sequence[int]) -> bool:
    """Whether it has words, and no number, where the table has numbers."""
    texts = [cells.tidy(row[i]) for i in numeric if i < len(row)]
    return not any(map(cells.is_number, texts)) and any(cells.number(t) is None for t in texts)


def _could_name(row: Sequence[str], width: int) -> bool:
    names = {cells.tidy(cell) for cell in row} - {""}
    units = sum(_UNIT.fullmatch(name) is not None for name in names)
    return len(row) == len(names) == width and units <= width / 2


def from_header(source: str, sample: list[Row]) -> list[Row]:
    """Of the rows of words above the data, keep only the last that could name its columns."""
    width, count = Counter(len(row) for _, row in sample).most_common(1)[0]
    if count < 3 or count <= len(sample) / 2:
        return sample
    body = [row for _, row in sample if len(row) == width][count // 2 :][:20]
    below = [{cells.tidy(row[i]) for row in body} - cells.MISSING for i in range(width)]
    numeric = [i for i in range(width) if 2 * sum(map(cells.is_number, below[i])) > len(below[i])]

    def is_data(row: Sequence[str]) -> bool:
        return len(row) == width and (
            not _wordy(row, numeric) or any(cells.tidy(c) in below[i] for i, c in enumerate(row))
        )

    start = next(at for at, (_, row) in enumerate([*sample, (0, [""] * width)]) if is_data(row))
    above = sample[:start]
    headers = [row for row in above if _could_name(row[1], width)]
    if len(above) < 2 or not headers:
        return sample
    # A broken row below the header stays, to be blamed by its line.
    kept = [row for row in above if row[0] > headers[-1][0] and len(row[1]) != width]
    if len(kept) < len(above) - 1:
        warn(
            f"{source}: line {headers[-1][0]} names the columns. The other lines above line "
            f"{sample[start - 1][0] + 1} are left out."
        )
    return [headers[-1], *kept, *sample[start:]]


def check_first_row(source: str, sample: Sequence[Row], width: int) -> None:
    """Blame the first row, and not the second, if it is the one that has another `width`."""
    usual, count = Counter(len(row) for _, row in sample[1:] or sample).most_common(1)[0]
    fitting = sum(len(row) >= width and not "".join(row[width:]).strip() for _, row in sample)
    if count >= 3 and fitting <= len(sample) / 2 and usual != len(sample[0][1]):
        raise WaysideError(
            f"{source}, line {sample[0][0]}: {len(sample[0][1])} cells, but the table has {usual} "
            "columns. Give it a cell for every column, or remove it."
        )
