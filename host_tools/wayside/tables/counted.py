"""The columns with which `count`'s table says what was heard. docs/counting.md lists them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from wayside.dataset import Floats
from wayside.errors import WaysideError

FORMAT = "count-2"
"""In the column `format`. The first release's table has no such column."""

HELD, CALIBRATED, SKEWED, SWAPPED, NO_GEOMETRY = "held", "calibrated", "skewed", "swapped", "none"
"""The column `geometry`. Only the first two give speeds, and the last gives no directions."""

ROAD, DEMONSTRATION, TRAINED = "road", "demonstration", "trained"
"""The column `model_kind`."""

_RUN = re.compile(r"(\d+(?:\.\d)?)\.\.(\d+(?:\.\d)?)(?:@(\d+(?:\.\d)?)x(\d{1,6}))?")
_RUNS_A_CELL = 12
_LEAST_COPIES = 8  # of each run, where the rows must share them out


def heard_cells(stretches: Sequence[tuple[float, float]], rows: int) -> list[str]:
    """The column `heard`. Each row has every stretch, so that any row may be deleted.

    A list that is long even with its repeats folded is dealt out over the rows in turn.
    """
    runs = _runs([(round(10 * start_s), round(10 * end_s)) for start_s, end_s in stretches])
    shares = max(1, min(-(-len(runs) // _RUNS_A_CELL), rows // _LEAST_COPIES))
    cells = [" ".join(runs[share::shares]) for share in range(shares)]
    return [cells[row % shares] for row in range(rows)]


def _runs(tenths: list[tuple[int, int]]) -> list[str]:
    """`0..600@3600x6` is 600 s of every 3,600, six times."""
    runs, at = [], 0
    while at < len(tenths):
        (start, end), times = tenths[at], 1
        every = tenths[at + 1][0] - start if at + 1 < len(tenths) else 0
        while tenths[at + times : at + times + 1] == [
            (start + times * every, end + times * every)
        ]:
            times += 1
        times = times if times > 2 else 1
        repeats = f"@{every / 10:.11g}x{times}" if times > 1 else ""
        runs.append(f"{start / 10:.11g}..{end / 10:.11g}{repeats}")
        at += times
    return runs


def heard_in(cells: Iterable[str], source: str = "the table") -> Floats:
    """All that some rows' `heard` cells name: stretches by their start and end, as `time_s`.

    They are in order, and none touches the next.
    """
    found = [np.empty((0, 2))]
    for run in {run for cell in set(cells) for run in cell.split()}:
        match = _RUN.fullmatch(run)
        if not match or float(match[1]) > float(match[2]):
            raise WaysideError(
                f"{source}: {run!r} in column 'heard' is no stretch of seconds, such as 0..600. "
                "Copy the cell from another row, or count the recording again."
            )
        start_s, end_s, every_s, times = (float(part) for part in match.groups("1"))
        found.append(np.arange(times)[:, None] * every_s + (start_s, end_s))
    starts_s, ends_s = np.sort(np.concatenate(found).round(1), axis=0).T
    if not len(starts_s):
        return found[0]
    parted = starts_s[1:] > ends_s[:-1]
    return np.column_stack([starts_s[np.r_[True, parted]], ends_s[np.r_[parted, True]]])
