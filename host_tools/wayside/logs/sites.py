"""What logs say passed at each site: every vehicle once, and what is gone or uncertain."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wayside.logs.balance import cover_of, gone_by_session, settled, unexplained
from wayside.logs.columns import Columns, from_records, numbered, take, to_records
from wayside.logs.dating import Record
from wayside.logs.fields import MOTION
from wayside.logs.merging import Rows, grouped, merged, ranks
from wayside.logs.reading import read_together
from wayside.text import printable
from wayside_node.report.hour import OTHER_COUNTS, SPEED_BIN_KMH
from wayside_node.vehicle import BACKGROUND, CLASSIFIED, COUNTED, DIRECTIONS, MOST_KMH, RESULTS

__all__ = ["SPEED_BINS", "SPEED_BIN_KMH", "Periods", "Site", "Vehicles", "read_sites", "sites_of"]

SPEED_BINS = MOST_KMH // SPEED_BIN_KMH + 1
_UNPLANNED = ("power", "watchdog", "crash")


@dataclass(frozen=True)
class Vehicles:
    """Single detections, background included, in order of time. The undated come last."""

    utc_s: NDArray[np.float64]
    """Seconds after 1970, or NaN."""
    uncertain: NDArray[np.bool_]
    result: NDArray[np.int8]
    """An index into `wayside_node.vehicle.RESULTS`."""
    label: NDArray[np.int32]
    """An index into the site's classes, or -1."""
    direction: NDArray[np.int8]
    """0 for unknown, 1 for right and 2 for left."""
    speed_kmh: NDArray[np.float64]
    """NaN if unknown."""


@dataclass(frozen=True)
class Periods:
    """The times in which the node was counting, in order. Any other time is a gap."""

    utc_s: NDArray[np.float64]
    length_s: NDArray[np.int64]
    deaf_s: NDArray[np.int64]
    uncertain: NDArray[np.bool_]
    rest: NDArray[np.int32]
    """The vehicles whose single records are gone: by period, by direction, and then background,
    unsure, counted and each class."""
    rest_speeds: NDArray[np.int32]
    """Those of them with a speed: by period, direction and bin. Bin k has 5k to 5k + 4 km/h."""


@dataclass(frozen=True)
class Site:
    """A name on a board, for as long as it bore it.

    Each vehicle is once in `vehicles` or once in `periods.rest`, or else is `gone`.
    """

    name: str
    board: str
    classes: list[str]
    models: list[str]
    vehicles: Vehicles
    periods: Periods
    gone: int
    """Vehicles that the node is known to have counted, and that no log holds."""
    records: list[Record]
    """All but the vehicles'."""

    def _count(self, singles: Any = True, periods: Any = True) -> int:
        rest = self.periods.rest[:, :, BACKGROUND:].sum(axis=(1, 2))
        return int(((self.vehicles.result != BACKGROUND) & singles).sum() + (rest * periods).sum())

    @property
    def total(self) -> int:
        """The vehicles that the logs hold, dated or not. Background is none."""
        return self._count()

    @property
    def undated(self) -> int:
        return self._count(np.isnan(self.vehicles.utc_s), np.isnan(self.periods.utc_s))

    @property
    def uncertain(self) -> int:
        """Those that have a time, which may be wrong."""
        return self._count(self.vehicles.uncertain, self.periods.uncertain) - self.undated

    @property
    def notes(self) -> list[str]:
        """What is gone or uncertain, and how much of it, in sentences."""
        hours = [record for record in self.records if record["kind"] == "hour"]
        busy = {(h["run"], h["boot"] + 1) for h in hours if any(h["counts"].values())}
        boots = [record for record in self.records if record["kind"] == "boot"]
        cuts = sum(b["cause"] in _UNPLANNED and (b["run"], b["boot"]) in busy for b in boots)
        said = (
            (self.gone, "Vehicles that were counted but are in none of these logs"),
            (self._count(singles=False), "Vehicles known only from hourly totals"),
            (self.undated, "Vehicles with no date, because the node was never told the time"),
            (self.uncertain, "Vehicles whose times are uncertain, as after a loss of power"),
            (cuts, "Power cuts and resets that may each have lost the minutes before them"),
        )
        return [f"{text}: {count:,}." for count, text in said if count]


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
    """The hours' counts and speeds, shaped as in Periods."""
    size = len(hours["kind"])
    counts = np.zeros((size, len(DIRECTIONS), width), np.int32)
    speeds = np.zeros((size, len(DIRECTIONS), SPEED_BINS), np.int32)
    for place, name in enumerate(RESULTS[BACKGROUND:]):
        counts[:, 0, place] = hours[name]
    for name, count in _by_name(hours["counts"]):
        counts[:, 0, OTHER_COUNTS + places[name]] += count
    for name, count in _by_name(hours["motion"]):
        if not (found := MOTION.fullmatch(name)):
            continue
        direction = DIRECTIONS.index(found["direction"] or "")
        if found["kmh"]:
            speeds[:, direction, min(int(found["kmh"]), MOST_KMH) // SPEED_BIN_KMH] += count
        elif found["result"]:
            counts[:, direction, RESULTS.index(found["result"]) - BACKGROUND] += count
        elif found["label"] in places:
            counts[:, direction, OTHER_COUNTS + places[found["label"]]] += count
    counts[:, 0] -= counts[:, 1:].sum(axis=1)
    return counts, speeds


def _unrecorded(hours: Columns, singles: Columns, bare: Rows, before: Rows) -> list[Any]:
    """Times that have no hour's record, and in which the node was counting all the same."""
    found = []
    # A node that switches itself off writes no record for an hour with no vehicle.
    ends_s = hours["uptime_s"].astype(np.int64) + hours["length_s"]
    skipped_s = hours["uptime_s"][1:] - ends_s[:-1]
    whole = (hours["earlier"] >= 0) & (unexplained(hours, np.arange(len(ends_s))) == 0)
    for at in np.flatnonzero((np.diff(hours["session"]) == 0) & (skipped_s > 0) & whole[1:]):
        start_s = hours["utc"][at] + hours["length_s"][at]
        found.append((start_s, skipped_s[at], hours["utc_uncertain"][at : at + 2].any()))
    # Between single vehicles whose totals are gone.
    edges = np.flatnonzero(np.diff(singles["session"][bare]) | np.diff(before[bare])) + 1
    for first, end in pairwise([0, *edges, len(bare)] if len(bare) else []):
        rows = bare[first:end]
        length_s = int(singles["uptime_s"][rows[-1]]) - int(singles["uptime_s"][rows[0]]) + 1
        found.append((singles["utc"][rows[0]], length_s, singles["utc_uncertain"][rows].any()))
    return found


def _site(c: Columns, gone: int) -> Site:
    cover = cover_of(c)
    hours = take(c, cover.hours)
    wanted = ("utc", "utc_uncertain", "uptime_s", "session", "label", "speed_kmh")
    singles = {name: c[name][cover.vehicles] for name in (*wanted, "result", "direction")}
    places = _classes(hours["counts"], singles["label"])
    classes = list({at: name for name, at in reversed(places.items())}.items())
    label = _coded(singles["label"], places, -1)
    result = _coded(singles["result"], {name: at for at, name in enumerate(RESULTS)}, COUNTED)
    result[(result == CLASSIFIED) & (label < 0)] = COUNTED
    direction = _coded(singles["direction"], {name: at for at, name in enumerate(DIRECTIONS)}, 0)
    speed_kmh = singles["speed_kmh"].astype(np.intp)

    rest, rest_speeds = _totals(hours, places, OTHER_COUNTS + len(classes))
    place = np.where(result == CLASSIFIED, OTHER_COUNTS + label, result - BACKGROUND)
    covered, real = cover.hour >= 0, result != BACKGROUND
    _take_away(rest, cover.hour[covered], (direction * real)[covered], place[covered])
    timed = covered & real & (speed_kmh > 0)
    speed_bin = speed_kmh[timed].clip(0, MOST_KMH) // SPEED_BIN_KMH
    _take_away(rest_speeds, cover.hour[timed], direction[timed], speed_bin)

    more = _unrecorded(hours, singles, np.flatnonzero(~covered), cover.before)
    starts_s, lengths_s, unsure = np.array(more, float).reshape(-1, 3).T
    padding = ((0, len(more)), (0, 0), (0, 0))
    periods: list[Any] = [
        np.append(hours["utc"], starts_s),
        np.append(hours["length_s"], lengths_s).astype(np.int64),
        np.pad(hours["deaf_s"].astype(np.int64), padding[0]),
        np.append(hours["utc_uncertain"], unsure > 0),
        np.pad(settled(rest, hours["session"]), padding),
        np.pad(settled(rest_speeds, hours["session"]), padding),
    ]
    vehicles: list[Any] = [
        singles["utc"],
        singles["utc_uncertain"],
        result.astype(np.int8),
        label.astype(np.int32),
        direction.astype(np.int8),
        np.where(speed_kmh > 0, speed_kmh, np.nan),
    ]
    return Site(
        name=c["name"][-1],
        board=c["id"][-1],
        classes=[name for _, name in sorted(classes)],
        models=list(pd.unique(c["model"])),
        vehicles=Vehicles(*_by_time(vehicles)),
        periods=Periods(*_by_time(periods)),
        gone=gone,
        records=to_records(take(c, np.flatnonzero(c["kind"] != "vehicle"))),
    )


def _by_time(columns: list[Any]) -> list[Any]:
    order = np.argsort(columns[0], kind="stable")
    return [column[order] for column in columns]


def _sites(together: Columns) -> list[Site]:
    c = merged(together)
    if not len(c["kind"]):
        return []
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
