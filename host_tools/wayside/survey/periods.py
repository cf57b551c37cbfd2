"""Sums with stretches of time. Spans are an array of starts above an array of ends."""

import numpy as np

from wayside.dataset import Floats
from wayside.survey.traffic import PERIOD, Rows, within
from wayside.tables.times import Mask

NO_SPANS = np.empty((2, 0))


def spans_of(periods: Rows) -> Floats:
    return np.array([periods["start_s"], periods["start_s"] + periods["length_s"]])


def periods_of(spans_s: Floats) -> Rows:
    periods = np.zeros(spans_s.shape[1], PERIOD)
    periods["start_s"], periods["length_s"] = spans_s[0], spans_s[1] - spans_s[0]
    return periods


def united(spans_s: Floats) -> Floats:
    """The same time, in order, with no span touching the next."""
    if not spans_s.size:
        return NO_SPANS
    start_s, end_s = np.sort(spans_s, axis=1)
    parted = start_s[1:] > end_s[:-1]
    return np.array([start_s[np.append(True, parted)], end_s[np.append(parted, True)]])


def split(periods: Rows, spans_s: Floats) -> tuple[Rows, Mask]:
    """The periods cut at the spans' edges, and which of the pieces lie inside the spans."""
    edges_s, (start_s, end_s) = np.append(np.unique(spans_s), np.inf), spans_of(periods)
    first, end = np.searchsorted(edges_s, start_s, "right"), np.searchsorted(edges_s, end_s)
    sizes = np.maximum(end - first, 0) + 1
    whole = np.repeat(np.arange(len(periods)), sizes)
    rank = np.arange(len(whole)) - (np.cumsum(sizes) - sizes)[whole]
    pieces, cut = periods[whole], sizes[whole] > 1
    edge = (first[whole] + rank)[cut]
    from_s = np.where(rank[cut], edges_s[edge - 1], pieces["start_s"][cut])
    length_s = np.minimum(edges_s[edge], end_s[whole][cut]) - from_s
    for field in ("deaf_s", "rest_s", "jam_s"):
        pieces[field][cut] *= length_s / pieces["length_s"][cut]
    pieces["start_s"][cut], pieces["length_s"][cut] = from_s, length_s
    return pieces, within(pieces["start_s"] + pieces["length_s"] / 2, *spans_s)


def without(periods: Rows, spans_s: Floats) -> Rows:
    pieces, inside = split(periods, spans_s)
    return pieces[~inside]


def only(periods: Rows, spans_s: Floats) -> Rows:
    pieces, inside = split(periods, spans_s)
    return pieces[inside]
