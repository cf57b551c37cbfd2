"""What logs say passed at each site: every vehicle once, and what is gone or uncertain."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wayside.logs.balance import Cover, cover_of, gone_by_session, reclassed, settled, unexplained
from wayside.logs.columns import ABSENT, Columns, from_records, numbered, take, to_records
from wayside.logs.dating import Record
from wayside.logs.fields import MOTION
from wayside.logs.merging import Rows, grouped, merged, ranks
from wayside.logs.reading import read_together
from wayside.logs.redating import date_quarters
from wayside.logs.site import About, Periods, Site, Vehicles
from wayside.text import printable
from wayside_node.energy.effort import STAGE_NAMES
from wayside_node.store.quarters import (
    FOLLOWING_S,
    GEOMETRY,
    ONE_MICROPHONE,
    OTHER_COUNTS,
    PAIR_S,
    SPEED_BIN_KMH,
)
from wayside_node.store.reader import ABOUT
from wayside_node.vehicle import BACKGROUND, CLASSIFIED, COUNTED, DIRECTIONS, MOST_KMH, RESULTS

__all__ = [
    "GEOMETRY", "ONE_MICROPHONE", "PAIR_S", "SPEED_BINS", "SPEED_BIN_KMH",
    "About", "Periods", "Site", "Vehicles", "read_sites", "sites_of",
]  # fmt: skip

SPEED_BINS = MOST_KMH // SPEED_BIN_KMH + 1
_POOR_STAGES = ("reduced", "minimal")
_OF_SINGLES = (
    *("utc", "utc_uncertain", "uptime_s", "ms", "session", "stage"),
    *("label", "result", "direction", "speed_kmh", "free_flow"),
)


def _coded(texts: NDArray[Any], places: dict[str, int], otherwise: int) -> Rows:
    codes, distinct = pd.factorize(texts)
    return np.array([places.get(printable(t), otherwise) for t in distinct], np.intp)[codes]


def _loosely(name: str) -> object:
    with suppress(ValueError):
        return float(name)
    return name.strip().casefold()


def _classes(counts: Iterable[dict[str, int]], labels: NDArray[Any]) -> dict[str, int]:
    """Each name's class. A spreadsheet saves the label 01 as 1, though not its column's name."""
    named = dict.fromkeys(map(printable, dict.fromkeys(name for each in counts for name in each)))
    places = {name: at for at, name in enumerate(named)}
    alike = {_loosely(name): at for name, at in places.items()}
    for label in map(printable, filter(None, pd.unique(labels))):
        if label not in places:
            places[label] = alike.get(_loosely(label), len(set(places.values())))
    return places


def _by_name(totals: NDArray[Any]) -> Iterator[tuple[str, NDArray[np.int32]]]:
    """A column for each name in the hours' dictionaries."""
    for name in dict.fromkeys(chain.from_iterable(totals)):
        yield printable(name), np.array([each.get(name, 0) for each in totals], np.int32)


def _take_away(totals: NDArray[Any], *places: NDArray[Any]) -> None:
    flat = np.ravel_multi_index(places, totals.shape)
    totals -= np.bincount(flat, minlength=totals.size).reshape(totals.shape)


def _totals(hours: Columns, places: dict[str, int], width: int) -> tuple[NDArray[Any], ...]:
    """The counts, the speeds and those of free flow, shaped as in Periods."""
    size = len(hours["kind"])
    counts = np.zeros((size, len(DIRECTIONS), width), np.int32)
    speeds = np.zeros((size, len(DIRECTIONS), SPEED_BINS), np.int32)
    free = np.zeros(speeds.shape, np.int32)
    for place, name in enumerate(RESULTS[BACKGROUND:]):
        counts[:, 0, place] = hours[name]
    for name, count in _by_name(hours["counts"]):
        counts[:, 0, OTHER_COUNTS + places[name]] += count
    for name, count in _by_name(hours["motion"]):
        if not (found := MOTION.fullmatch(name)):
            continue
        direction = DIRECTIONS.index(found["direction"] or "")
        if found["kmh"]:
            speed_bin = min(int(found["kmh"]), MOST_KMH) // SPEED_BIN_KMH
            (free if found["free"] else speeds)[:, direction, speed_bin] += count
        elif found["result"]:
            counts[:, direction, RESULTS.index(found["result"]) - BACKGROUND] += count
        elif found["label"] in places:
            counts[:, direction, OTHER_COUNTS + places[found["label"]]] += count
    counts[:, 0] -= counts[:, 1:].sum(axis=1)
    return counts, speeds, free


def _unrecorded(hours: Columns, singles: Columns, bare: Rows, before: Rows) -> list[Any]:
    """Times that have no record of totals, and in which the node was counting all the same."""
    found = []
    released = hours["heard_s"] == ABSENT
    # A released node that switched itself off wrote no record for an hour with no vehicle.
    ends_s = hours["uptime_s"].astype(np.int64) + hours["length_s"]
    skipped_s = hours["uptime_s"][1:] - ends_s[:-1]
    whole = (hours["earlier"] >= 0) & (unexplained(hours, np.arange(len(ends_s))) == 0)
    whole &= released
    for at in np.flatnonzero((np.diff(hours["session"]) == 0) & (skipped_s > 0) & whole[1:]):
        start_s = hours["utc"][at] + hours["length_s"][at]
        found.append((start_s, skipped_s[at], hours["utc_uncertain"][at : at + 2].any()))
    # Between single vehicles whose totals are gone, unless it may have listened only in part.
    bare = bare[~np.isin(singles["session"][bare], hours["session"][~released])]
    edges = np.flatnonzero(np.diff(singles["session"][bare]) | np.diff(before[bare])) + 1
    for first, end in pairwise([0, *edges, len(bare)] if len(bare) else []):
        rows = bare[first:end]
        length_s = int(singles["uptime_s"][rows[-1]]) - int(singles["uptime_s"][rows[0]]) + 1
        found.append((singles["utc"][rows[0]], length_s, singles["utc_uncertain"][rows].any()))
    return found


def _stages(names: NDArray[Any]) -> NDArray[np.int8]:
    return _coded(names, {name: at for at, name in enumerate(STAGE_NAMES)}, 0).astype(np.int8)


def _poor(names: NDArray[Any], released: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return _coded(names, dict.fromkeys(_POOR_STAGES, 1), 0).astype(bool) & released


def _free(singles: Columns, direction: Rows, real: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """As the node decided, or else by the time since the last of each one's direction."""
    free = singles["free_flow"] > 0
    passed_s = singles["session"] * 2.0**32 + singles["uptime_s"] + singles["ms"] / 1000
    for way in range(len(DIRECTIONS)):
        rows = np.flatnonzero((direction == way) & real)
        apart = np.diff(passed_s[rows], prepend=-np.inf) > FOLLOWING_S
        free[rows] |= apart & (singles["free_flow"][rows] == ABSENT)
    return free


def _vehicles(singles: Columns, places: dict[str, int], sampled: Rows) -> Vehicles:
    """In the log's order. `sampled` are the boots that kept quarters."""
    label = _coded(singles["label"], places, -1)
    result = _coded(singles["result"], {name: at for at, name in enumerate(RESULTS)}, COUNTED)
    result[(result == CLASSIFIED) & (label < 0)] = COUNTED
    direction = _coded(singles["direction"], {name: at for at, name in enumerate(DIRECTIONS)}, 0)
    return Vehicles(
        utc_s=singles["utc"],
        uncertain=singles["utc_uncertain"],
        result=result.astype(np.int8),
        label=label.astype(np.int32),
        direction=direction.astype(np.int8),
        speed_kmh=np.where(singles["speed_kmh"] > 0, singles["speed_kmh"], np.nan),
        free=_free(singles, direction, result != BACKGROUND),
        poor=_poor(singles["stage"], ~np.isin(singles["session"], sampled)),
    )


def _periods(hours: Columns, places: dict[str, int], seen: Vehicles, cover: Cover) -> Periods:
    """In the log's order, less the vehicles that were `seen` singly."""
    width = OTHER_COUNTS + len(set(places.values()))
    rest, speeds, free_speeds = _totals(hours, places, width)
    released = hours["heard_s"] == ABSENT
    lowest_kmh = (~released).astype(np.int8)
    place = np.where(
        seen.result == CLASSIFIED, OTHER_COUNTS + seen.label, seen.result - BACKGROUND
    )
    covered, real = cover.hour >= 0, seen.result != BACKGROUND
    _take_away(rest, cover.hour[covered], (seen.direction * real)[covered], place[covered])
    timed = covered & real & (seen.speed_kmh > 0)
    for totals, rows in ((speeds, timed), (free_speeds, timed & seen.free)):
        hour = cover.hour[rows]
        speed_kmh = seen.speed_kmh[rows].clip(0, MOST_KMH).astype(np.intp) - lowest_kmh[hour]
        _take_away(totals, hour, seen.direction[rows], speed_kmh // SPEED_BIN_KMH)
    free_speeds[released] = 0
    length_s, deaf_s = hours["length_s"].astype(np.int64), hours["deaf_s"].astype(np.int64)
    rest = reclassed(rest, hours["session"])
    rest, speeds, free_speeds = (settled(x, hours["session"]) for x in (rest, speeds, free_speeds))
    return Periods(
        utc_s=hours["utc"],
        length_s=length_s,
        deaf_s=deaf_s,
        uncertain=hours["utc_uncertain"],
        rest=rest,
        rest_speeds=speeds,
        rest_free_speeds=np.minimum(free_speeds, speeds, out=free_speeds),
        lowest_kmh=lowest_kmh,
        heard_s=np.where(released, length_s * (deaf_s < length_s), hours["heard_s"]),
        stage=_stages(hours["stage"]),
        poor=_poor(hours["stage"], released),
        doubts=hours["doubts"].clip(0).astype(np.int64),
        pairs=hours["pairs"].astype(np.int64),
    )


def _with_unrecorded(periods: Periods, more: list[Any]) -> Periods:
    if not more:
        return periods
    fields = {
        name: np.pad(column, [(0, len(more))] + [(0, 0)] * (column.ndim - 1))
        for name, column in vars(periods).items()
    }
    utc_s, length_s, uncertain = np.array(more, float).T
    known = {"utc_s": utc_s, "length_s": length_s, "heard_s": length_s, "uncertain": uncertain}
    for name, values in (known | {"pairs": ABSENT}).items():
        fields[name][-len(more) :] = values
    return Periods(**fields)


def _by_time(arrays: Vehicles | Periods) -> dict[str, Any]:
    order = np.argsort(arrays.utc_s, kind="stable")
    return {name: column[order] for name, column in vars(arrays).items()}


def _about(records: list[Record]) -> About:
    """What it last said."""
    said = [record for record in records if record["kind"] == "node"]
    known = {name: said[-1].get(name, blank) for name, blank in ABOUT.items()} if said else {}
    return About(**{name.removesuffix("_name"): value for name, value in known.items()})


def _site(c: Columns, gone: int) -> Site:
    cover = cover_of(c)
    hours = take(c, cover.hours)
    singles = {name: c[name][cover.vehicles] for name in _OF_SINGLES}
    places = _classes(hours["counts"], singles["label"])
    classes = {at: name for name, at in reversed(places.items())}
    vehicles = _vehicles(singles, places, hours["session"][hours["heard_s"] != ABSENT])
    more = _unrecorded(hours, singles, np.flatnonzero(cover.hour < 0), cover.before)
    periods = _with_unrecorded(_periods(hours, places, vehicles, cover), more)
    records = to_records(take(c, np.flatnonzero(c["kind"] != "vehicle")))
    return Site(
        name=c["name"][-1],
        board=c["id"][-1],
        classes=[name for _, name in sorted(classes.items())],
        models=list(pd.unique(c["model"])),
        vehicles=Vehicles(**_by_time(vehicles)),
        periods=Periods(**_by_time(periods)),
        gone=gone,
        records=records,
        about=_about(records),
    )


def _sites(together: Columns) -> list[Site]:
    c = merged(together)
    if not len(c["kind"]):
        return []
    date_quarters(c)
    gone = gone_by_session(c, cover_of(c))
    # A boot has one name, though a spreadsheet may have changed it in one of the files.
    first = np.flatnonzero(np.diff(c["session"], prepend=-1))
    names = ranks(c["name"][first], printable)
    site = pd.factorize(ranks(c["id"][first]) * (len(first) + 1) + names)[0]
    if not site.any():
        return [_site(c, int(gone.sum()))]
    return [
        _site(take(c, rows), int(gone[site == at].sum()))
        for at, rows in enumerate(grouped(site[c["session"]]))
    ]


def read_sites(paths: Iterable[str | Path]) -> list[Site]:
    """The sites in these files of `wayside log`, by board and then by time."""
    return _sites(read_together(paths))


def sites_of(records: Sequence[Record]) -> list[Site]:
    """The same from dated records, as `fetch_log` and `read_exports` give them."""
    return _sites(numbered([from_records(records)]))
