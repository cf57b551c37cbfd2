"""What `count`'s table says of its recordings: when they were made, and how well they heard."""

from dataclasses import replace

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.survey.periods import periods_of, united
from wayside.survey.traffic import Rows, Traffic
from wayside.tables import Table, counted
from wayside.tables.times import HOUR_S

_LONGEST_CYCLE_S = 4 * HOUR_S
_NOTABLE = 0.05  # of the vehicles
_POOR_SOUND = {
    "clipped": "was clipped",
    "wind": "had wind in it",
    "faint": "was faint",
    "dead_channel": "had a dead channel",
    "compressed": "was heavily compressed",
}
_NO_SPEEDS = {
    counted.SKEWED: "the microphones were turned, or one channel was late",
    counted.SWAPPED: "the lanes' distances were given in the wrong order",
}


def format_of(table: Table) -> str:
    """What one of Wayside's own tables says that it is, such as count-2."""
    column = table.find("format")
    return "" if column is None else (*column.coded()[0], "")[0].lower()


def is_count(table: Table) -> bool:
    """Whether the table says what was heard. The first release's does not."""
    found = format_of(table)
    if found.startswith("count-") and found != counted.FORMAT:
        raise WaysideError(f"{table.source}: has the format {found}. Upgrade Wayside to read it.")
    return found == counted.FORMAT and all(map(table.find, ("heard", "time_s")))


def cells_in(table: Table, name: str, rows: Ints) -> dict[str, int]:
    """The different cells that these rows have in a column, and how many have each."""
    if (column := table.find(name)) is None:
        return {}
    texts, codes = column.coded()
    used, counts = np.unique(codes[rows], return_counts=True)
    return {texts[code]: int(n) for code, n in zip(used, counts, strict=True) if code >= 0}


def origins_s(time_s: Floats, seconds: Floats) -> Floats:
    """When each row's recording began, even if a spreadsheet has dropped its time's seconds."""
    origins, of_row = np.unique((time_s - seconds).round(2), return_inverse=True)
    last = np.flatnonzero(np.diff(origins, append=np.inf) > 60)
    return origins[last[np.searchsorted(last, of_row)]]


def stretches_s(table: Table, name: str, rows: Ints, origin_s: Floats) -> Floats:
    """The spans that a column such as `heard` names. `origin_s` is each of these rows' own."""
    found = [
        counted.heard_in(cells_in(table, name, rows[origin_s == at]), table.source).T + at
        for at in np.unique(origin_s)
    ]
    return united(np.concatenate(found, axis=1))


def scheduled(heard_s: Floats) -> Rows:
    """Periods for these spans, and for the pauses between them that keep to a schedule.

    Any other pause is a gap in the data, such as a lost file, and is not filled in.
    """
    periods, cycles_s = periods_of(heard_s), np.diff(heard_s[0])
    if len(cycles_s) < 2:
        return periods
    cycle_s = np.quantile(cycles_s, 0.5, method="lower")
    kept = np.abs(cycles_s - cycle_s) <= 0.1 * cycle_s
    if cycle_s > _LONGEST_CYCLE_S or kept.sum() < max(2, len(kept) / 2):
        return periods
    next_s = np.append(heard_s[0, 1:], np.inf)
    ends_s = np.where(np.append(kept, False), next_s, np.minimum(next_s, heard_s[0] + cycle_s))
    pauses = periods_of(np.array([heard_s[1], ends_s]))
    pauses["deaf_s"] = pauses["rest_s"] = pauses["length_s"]
    return np.sort(np.concatenate([periods, pauses[pauses["length_s"] > 0]]), order="start_s")


def with_recordings(traffic: Traffic, table: Table, rows: Ints, origin_s: Floats) -> Traffic:
    """`traffic` is that of these rows."""
    heard_s, doubts, notes = stretches_s(table, "heard", rows, origin_s), list[str](), list[str]()
    if not heard_s.size:
        return traffic
    if (stated := table.find("heard_s")) and not stated.fault:
        firsts = np.unique(origin_s, return_index=True)[1]
        lost_s = (
            np.nanmax(stated.numbers[rows[firsts]], initial=0) - np.diff(heard_s, axis=0).sum()
        )
        if lost_s > 1 + 0.1 * heard_s.shape[1]:
            doubts.append(f"Rows are missing from the table, with {lost_s:,.0f} s of its time.")
    poor: dict[str, int] = {}
    for cell, count in cells_in(table, "doubts", rows).items():
        poor |= {word: poor.get(word, 0) + count for word in cell.split()}
    for word, count in poor.items():
        (doubts if count > _NOTABLE * len(rows) else notes).append(
            f"Vehicles whose sound {_POOR_SOUND.get(word, f'is marked {word!r}')}: {count:,}. "
            "Others may have been missed then."
        )
    for geometry, count in cells_in(table, "geometry", rows).items():
        if geometry in _NO_SPEEDS:
            notes.append(f"Vehicles with no speed, since {_NO_SPEEDS[geometry]}: {count:,}.")
    kinds, microphones = (cells_in(table, name, rows) for name in ("model_kind", "microphones"))
    alone = sum(count for cell, count in microphones.items() if cell.startswith("1"))
    return replace(
        traffic,
        periods=scheduled(heard_s),
        models=tuple(cells_in(table, "model_hash", rows)),
        model_kind=min(kinds, default=""),  # "demonstration" comes first
        microphones=1 if alone else 2,
        by_one_microphone=alone / len(rows),
        doubts=(*traffic.doubts, *doubts),
        notes=(*traffic.notes, *notes),
    )
