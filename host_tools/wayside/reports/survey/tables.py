"""The rows that the page and the workbook share, as numbers. None is what is not known."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from wayside.dataset import Floats
from wayside.reports.survey.document import Document, outcomes_of, title_of, ways_of
from wayside.survey import Estimate, Intervals, SiteSurvey
from wayside.survey.change import Change
from wayside.survey.speeds import BAND
from wayside.survey.statistics import HEADWAY_EDGES_S
from wayside.survey.traffic import BACKGROUND
from wayside.tables.times import Mask

Row = Sequence[Any]


def unwatched(table: Intervals) -> Mask:
    """Intervals by directions: where a zero is no count, as that direction was not counted."""
    return table.blind & ~table.counts.any(axis=2)


def split(
    site: SiteSurvey, counts: Any, blind: Mask | None = None, crossed: bool = True
) -> dict[tuple[str, str], Floats]:
    """Columns of `counts` by class, by direction and by both, under (class, direction).

    A direction's are NaN where it is `blind`.
    """
    outcomes, ways = outcomes_of(site), ways_of(site).items()
    columns = {(title_of(site, at), ""): counts[:, :, at].sum(axis=1) for at in outcomes}
    if blind is not None and blind.any():
        counts = np.where(blind[:, :, None], np.nan, counts)
    columns |= {("", name): counts[:, way, :BACKGROUND].sum(axis=1) for way, name in ways}
    for way, name in ways if crossed else ():
        columns |= {(title_of(site, at), name): counts[:, way, at] for at in outcomes}
    return columns


def class_rows(site: SiteSurvey) -> Iterator[tuple[str, int | None, Estimate | None]]:
    """Each class or other outcome, with its count and its estimate. An audit may add classes."""
    estimates = {name.casefold(): (name, one) for name, one in site.estimates.classes.items()}
    counts = site.totals.sum(axis=0).tolist()
    for name, count in zip(site.traffic.classes, counts, strict=False):
        yield name, count, estimates.pop(name.casefold(), (name, None))[1]
    yield from ((name, None, one) for name, one in estimates.values())
    yield from ((title_of(site, at), counts[at], None) for at in outcomes_of(site) if at < 0)


def change_rows(document: Document, change: Change) -> Iterator[Row]:
    """Title, decimals, before, after, low, high, beyond chance, and the days on each side."""
    per_kmh = 1 / document.unit_kmh
    for title, digits, scale, found in (
        ("Vehicles a day", 0, 1, change.adt),
        ("Counted as heavy, %", 1, 100, change.heavy_share),
        (f"85th percentile, {document.unit}", 1, per_kmh, change.p85_kmh),
    ):
        if found:
            figures = (found.before, found.after, found.low, found.high)
            yield (
                *(title, digits, *(None if value is None else value * scale for value in figures)),
                None if found.low is None else found.beyond_chance,
                *(found.days_before, found.days_after),
            )
    for title, scale, pair in (
        (f"Mean speed, {document.unit}", per_kmh, change.mean_kmh),
        ("Over the limit, %", 100, change.over_limit),
    ):
        if pair:
            yield title, 1, pair[0] * scale, pair[1] * scale, *(None,) * 5


def band_rows(document: Document, site: SiteSurvey) -> list[tuple[int, int, float]]:
    """Each band of speed from the slowest vehicle's: its two edges, and its share of vehicles."""
    shares = site.measured.bands(document.unit_kmh).tolist()
    rows = [(at * BAND, (at + 1) * BAND, share) for at, share in enumerate(shares)]
    return rows[next((at for at, share in enumerate(shares) if share), 0) :]


def headway_titles() -> list[str]:
    edges = pairwise(HEADWAY_EDGES_S)
    return [f"{low} to {high} s" if high < np.inf else f"{low} s or more" for low, high in edges]
