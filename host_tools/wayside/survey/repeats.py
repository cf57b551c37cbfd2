"""Rows that are in a survey twice. A repeat is a stretch of them, never a coincidence."""

from dataclasses import replace
from datetime import tzinfo

import numpy as np
import pandas as pd
from scipy.ndimage import grey_opening

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.survey.coverage import between
from wayside.survey.names import merged
from wayside.survey.periods import only, spans_of, without
from wayside.survey.statistics import to_the_minute
from wayside.survey.traffic import Rows, Traffic, in_order, within
from wayside.tables.times import Mask

_SURE = 9  # the logarithm of the odds against a table having such a run by chance
_NEARLY_ALL = 0.9
_EVEN = 0.3  # the chance that the number of rows alike is even
_FEW = 10  # rows, whose times alone may agree by chance


def _tick_s(time_s: Floats) -> float:
    return 60 if to_the_minute(time_s) else 0.001 if (time_s % 1).any() else 1


def _keys(rows: Rows, ticks: Floats, fields: list[str]) -> tuple[Ints, int]:
    """Numbers in order of time, which are equal for rows alike, and the step of one tick."""
    kinds = np.zeros(len(rows), np.int64)
    for field in fields:
        codes, distinct = pd.factorize(rows[field], use_na_sentinel=False)
        kinds = pd.factorize(kinds * len(distinct) + codes)[0]
    step = int(kinds.max()) + 1
    return (ticks - ticks.min()).astype(np.int64) * step + kinds, step


def _run_length(cells: int, chance: float) -> int:
    """How many agreements in a row cannot be chance."""
    chance = float(np.clip(2 * chance, 1 / (cells + 1), 0.9))  # it is likelier at the busy times
    return max(2, int(np.ceil((np.log(cells) + _SURE) / -np.log(chance))))


def _ranks(keys: Ints) -> Ints:
    """How many rows before each have its key."""
    return pd.Series(keys).groupby(keys).cumcount().to_numpy()


def pasted(vehicles: Rows) -> Mask:
    """The repeats within one table, as when two exports that overlap were pasted together."""
    time_s = vehicles["time_s"]
    if np.count_nonzero(np.diff(time_s) == 0) < 2:
        return np.zeros(len(vehicles), bool)
    tick_s = _tick_s(time_s)
    fields = ["direction", "lane", "outcome", "speed_kmh"]
    keys, step = _keys(vehicles, np.rint(time_s / tick_s), fields)
    cells, of_row, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    chance = np.isin(cells + step, cells, assume_unique=True).mean()
    # Where rows are often alike, as in the same minute, only even numbers of them tell.
    often = tick_s == 60 or chance > _EVEN / 2
    copies, length = (
        2 - sizes % 2 if often else sizes,
        _run_length(len(cells), _EVEN if often else chance),
    )
    copies = grey_opening(copies, length, mode="constant", cval=1).clip(1)
    if copies.max() == 1:
        return np.zeros(len(vehicles), bool)
    return _ranks(keys) >= np.ceil(sizes / copies)[of_row]


def _repeated(fine: Rows, coarse: Rows, ticks: Floats, exact: bool) -> Mask:
    """Which rows of `coarse` are in `fine` too. `ticks` are the times of both, in that order."""
    both, size = np.concatenate([fine, coarse]), len(fine)
    fields = [
        f for f, none in (("direction", -1), ("lane", 0)) if _both_say(fine, coarse, f, none)
    ]
    shared = (ticks >= max(ticks[0], ticks[size])) & (ticks <= min(ticks[size - 1], ticks[-1]))
    if not shared[size:].any():
        return np.zeros(len(coarse), bool)
    if shared[size:].sum() < _FEW:
        fields += [f for f, none in (("outcome", -2),) if _both_say(fine, coarse, f, none)]
        fields += ["speed_kmh"] * all((rows["speed_kmh"] > 0).any() for rows in (fine, coarse))
        both["speed_kmh"] = both["speed_kmh"].round(1)
    keys, step = _keys(both, ticks, fields)
    cells, of_row, sizes = np.unique(keys[size:], return_inverse=True, return_counts=True)
    known = np.sort(keys[:size])

    def in_fine(wanted: Ints) -> Ints:
        return np.searchsorted(known, wanted, "right") - np.searchsorted(known, wanted)

    def agree(found: Ints) -> Mask:
        return found > 0 if exact else found == sizes

    found, inside = in_fine(cells), np.bincount(of_row, shared[size:]) > 0
    # The first and last minute of an export may be only a part of it.
    tick = cells // step
    edge = (tick == tick[inside][0]) | (tick == tick[inside][-1])
    agreed = agree(found) | (edge & (found > 0))
    if agreed[inside].mean() < _NEARLY_ALL:
        chance = agree(in_fine(cells + 3 * step))[inside].mean()
        inside = grey_opening(agreed, _run_length(len(cells), chance), mode="constant")
    return inside[of_row] & (_ranks(keys[size:]) < found[of_row])


def _both_say(one: Rows, other: Rows, field: str, none: int) -> bool:
    return bool((one[field] != none).any() and (other[field] != none).any())


def _vehicles_once(first: Rows, second: Rows) -> tuple[Rows, Rows]:
    """The two without their repeats, which go from the one that says less."""
    fine, coarse = sorted(
        (first, second), key=lambda rows: (_tick_s(rows["time_s"]), (rows["direction"] < 0).all())
    )
    tick_s = _tick_s(coarse["time_s"])
    ticks = np.append(fine["time_s"], coarse["time_s"]) / tick_s
    # A spreadsheet may have cut the times short, or rounded them.
    ways = [np.rint(ticks)]
    if tick_s > _tick_s(fine["time_s"]):
        ways.insert(0, np.floor(ticks + 1e-6))
    repeated = max((_repeated(fine, coarse, way, tick_s < 60) for way in ways), key=np.sum)
    return fine, coarse[~repeated]


def _totals_once(first: Rows, second: Rows) -> tuple[Rows, Rows]:
    """Where both have a total and most of those agree, the larger stands."""
    both, size = np.concatenate([first, second]), len(first)
    keys = _keys(both, np.rint(both["time_s"]), ["direction", "lane", "outcome"])[0]
    _, one, other = np.intersect1d(keys[:size], keys[size:], return_indices=True)
    time_s, counts = first["time_s"][one], np.array([first["count"][one], second["count"][other]])
    # An export may start or end inside an interval, so those at the edges need not agree.
    inner = (time_s > time_s.min(initial=np.inf)) & (time_s < time_s.max(initial=0))
    agreed = (counts[0] == counts[1])[counts.any(axis=0) & (inner | ~inner.any())]
    if len(agreed) and agreed.mean() < 0.5 and (inner.any() or not np.ptp(time_s)):
        return first, second
    first = first.copy()
    first["count"][one] = counts.max(axis=0)
    return first, np.delete(second, other)


def _in_one_vocabulary(first: Traffic, second: Traffic) -> tuple[Traffic, Traffic]:
    classes, label = merged(first.classes + second.classes)
    directions, way = merged(first.directions + second.directions)
    parts = []
    for part, skip in ((first, (0, 0)), (second, (len(first.classes), len(first.directions)))):
        rows, periods = part.vehicles.copy(), part.periods.copy()
        for field, index in (("outcome", label[skip[0] :]), ("direction", way[skip[1] :])):
            known = rows[field] >= 0
            rows[field][known] = index[rows[field][known]]
        periods["blind"] = 0
        for old in range(len(part.directions)):
            periods["blind"] |= (part.periods["blind"] >> old & 1) << int(way[skip[1] + old])
        parts.append(
            replace(part, classes=classes, directions=directions, vehicles=rows, periods=periods)
        )
    return parts[0], parts[1]


def _same_lanes_s(one: Rows, other: Rows) -> tuple[float, float] | None:
    """The time in which both have vehicles of one direction and lane, if more than a few."""
    if not (len(one) and len(other)):
        return None
    both = np.concatenate([one, other])
    fields = [f for f, none in (("direction", -1), ("lane", 0)) if _both_say(one, other, f, none)]
    if _both_say(one, other, "outcome", -2):
        fields.append("outcome")
    keys = _keys(both, both["time_s"] // 900, fields)[0]
    time_s = other["time_s"][np.isin(keys[len(one) :], keys[: len(one)])]
    return (time_s[0], time_s[-1]) if len(time_s) >= _FEW and np.ptp(time_s) > 900 else None


def _check_grains(first: Traffic, second: Traffic, source: str, zone: tzinfo) -> None:
    """Totals can be set only against totals of the same intervals."""
    for one, other in ((first, second), (second, first)):
        spans_s = spans_of(one.periods[one.periods["summed"]])
        rows = other.vehicles[within(other.vehicles["time_s"], *spans_s)]
        rows = rows[rows["single"] | ~np.isin(rows["time_s"], spans_s.mean(axis=0))]
        ways = np.unique(one.vehicles["direction"])
        rows = rows[np.isin(rows["direction"], [-1, *ways]) | (ways[0] < 0)]
        if len(rows):
            raise WaysideError(
                f"{source}: overlaps another table of {first.name!r} "
                f"{between(rows['time_s'][0], rows['time_s'][-1], zone)}, and their rows are not "
                "of the same intervals. Remove that time from one of them."
            )


def _joined(first: Traffic, second: Traffic, source: str, zone: tzinfo) -> tuple[Traffic, int]:
    """One site from two tables, of which `source` is the second; and how many rows repeat."""
    first, second = _in_one_vocabulary(first, second)
    _check_grains(first, second, source, zone)
    parts: list[Rows] = []
    doubts = first.doubts + second.doubts
    for single, once in ((True, _vehicles_once), (False, _totals_once)):
        one, other = (t.vehicles[t.vehicles["single"] == single] for t in (first, second))
        if len(one) and len(other):
            one, other = once(one, other)
        parts += [one, other]
        if overlap_s := _same_lanes_s(one, other):
            doubts += (
                f"{source} and another table both have vehicles {between(*overlap_s, zone)}, and "
                "not the same ones. They are added up, as two lanes would be.",
            )
    # Time that one table heard is heard, whatever the other says of it.
    periods = np.concatenate([first.periods, without(second.periods, spans_of(first.periods))])
    heard = second.periods[second.periods["deaf_s"] == 0]
    paused = first.periods[first.periods["rest_s"] == first.periods["length_s"]]
    regained = only(heard, spans_of(paused))
    periods = np.concatenate([without(periods, spans_of(regained)), regained])
    sizes = np.array([len(first.vehicles), len(second.vehicles)])
    both = replace(
        first,
        vehicles=in_order(np.concatenate(parts)),
        periods=np.sort(periods, order="start_s"),
        models=tuple(dict.fromkeys(first.models + second.models)),
        model_kind=min(filter(None, (first.model_kind, second.model_kind)), default=""),
        microphones=min(filter(None, (first.microphones, second.microphones)), default=0),
        by_one_microphone=sizes
        @ [first.by_one_microphone, second.by_one_microphone]
        / sizes.sum(),
        notes=tuple(dict.fromkeys(first.notes + second.notes)),
        doubts=tuple(dict.fromkeys(doubts)),
    )
    return both, int(sizes.sum()) - len(both.vehicles)


def together(parts: list[tuple[Traffic, str]], zone: tzinfo) -> Traffic:
    """One site from its tables, each with its file's name. What they share counts once."""
    # In this order, the time that a table shares with those before it has no holes.
    (site, _), *others = sorted(parts, key=lambda part: part[0].vehicles["time_s"][0])
    repeats = 0
    for other, source in others:
        site, more = _joined(site, other, source, zone)
        repeats += more
    notes = [f"Rows that repeat another table's, and are counted once: {repeats:,}."] * (
        repeats > 0
    )
    return replace(site, name=parts[0][0].name, notes=(*site.notes, *notes))
