"""Each record once, however often it was fetched and whatever wipes came between.

A record is known by its board, run and boot, and its place in that boot. Logs of release 0.1.0
name no run, and count boots anew after a wipe. So two stretches of records with one boot number
are compared, and are two boots if they contradict each other.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wayside.logs.columns import Columns, counted
from wayside.text import printable
from wayside_node.store.quarters import HOUR_S

Rows = NDArray[np.intp]
Keys = NDArray[np.uint64]

_SAME_MOMENT_S = 3600
# In `run`, this and a number tell apart boots that only a comparison showed to differ.
RIVAL = "w"
_ANCHOR = ("utc_s", "boot", "uptime_s")


def own_name(run: str) -> str:
    """What the node called its run, if anything."""
    return run.partition(RIVAL)[0]


def ranks(texts: NDArray[Any], change: Any = str) -> Rows:
    """A number for each text, in alphabetical order, after `change`."""
    codes, distinct = pd.factorize(texts)
    return np.unique(np.array([*map(change, distinct)], object), return_inverse=True)[1][codes]


def _hashed(*parts: NDArray[Any]) -> Keys:
    keys = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        keys = (keys ^ part.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def grouped(codes: Rows) -> list[Rows]:
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def _shared(keys: Keys, one: Rows, other: Rows) -> tuple[Rows, Rows]:
    _, here, there = np.intersect1d(keys[one], keys[other], return_indices=True)
    return one[here], other[there]


class _Merger:
    def __init__(self, columns: Columns) -> None:
        self.columns = c = columns
        self.kind, self.code, self.board = ranks(c["kind"]), ranks(c["code"]), ranks(c["id"])
        self.run = ranks(c["run"], own_name)
        codes, runs = pd.factorize(c["run"])
        self.named = np.array([bool(own_name(run)) for run in runs])[codes]
        self.start_s = c["utc"] - c["uptime_s"]
        self.counted = counted(c)
        self.key = _hashed(self.kind, c["uptime_s"], c["ms"], c["number"], c["utc_s"], self.code)

    def _contradict(self, one: Rows, other: Rows) -> bool:
        c = self.columns
        for kind, place, facts in (
            ("vehicle", "number", ("uptime_s", "ms")),
            ("heartbeat", "uptime_s", ("spent_mj", "supply_mv")),
        ):
            here, there = (rows[c["kind"][rows] == kind] for rows in (one, other))
            _, at, to = np.intersect1d(c[place][here], c[place][there], return_indices=True)
            if any((c[fact][here[at]] != c[fact][there[to]]).any() for fact in facts):
                return True
        here, there = (rows[c["kind"][rows] == "hour"] for rows in (one, other))
        at, to = _shared(self.key, here, there)
        whole = (c["length_s"][at] == HOUR_S) & (c["length_s"][to] == HOUR_S)
        return bool((self.counted[at] != self.counted[to])[whole].any())

    def _wiped_between(self, row: int, times_s: list[float]) -> bool:
        """Whether this board's anchors show its boots starting again between two times."""
        c = self.columns
        own = (self.board == self.board[row]) & (self.run == self.run[row]) & (c["utc_s"] >= 0)
        anchors = sorted(set(zip(*(c[n][own].tolist() for n in _ANCHOR), strict=True)))
        return any(
            later[1:] <= earlier[1:] and min(times_s) + _SAME_MOMENT_S < later[0] <= max(times_s)
            for earlier, later in pairwise(anchors)
        )

    def same_boot(self, one: Rows, other: Rows) -> bool:
        c = self.columns
        here, there = _shared(self.key, one, other)
        apart = np.abs(c["utc"][here] - c["utc"][there]) > _SAME_MOMENT_S
        if (apart & ~c["utc_uncertain"][here] & ~c["utc_uncertain"][there]).any():
            return False
        # A node that is switched off between convoys may use a vehicle's number again.
        if not self.named[one[0]] and self._contradict(one, other):
            return False
        starts = [self.start_s[rows][~np.isnan(self.start_s[rows])] for rows in (one, other)]
        if not all(map(len, starts)):
            return True
        if max(map(np.min, starts)) - min(map(np.max, starts)) <= _SAME_MOMENT_S:
            return True
        # A guessed date changes when the anchor that it was guessed from is deleted.
        ends_s = [np.nanmax(c["utc"][rows]) + 1 for rows in (one, other)]
        wiped = self._wiped_between(one[0], ends_s)
        return bool(self.named[one[0]] or len(here)) and not wiped

    def stretches(self, rows: Rows) -> list[Rows]:
        """One file's records of a boot number. If any comes twice, they are parted by date."""
        if pd.Index(self.key[rows]).is_unique:
            return [rows]
        rows = rows[np.argsort(self.start_s[rows], kind="stable")]
        steps_s = np.diff(np.nan_to_num(self.start_s[rows], nan=1e15))
        return np.split(rows, np.flatnonzero(steps_s > _SAME_MOMENT_S) + 1)

    def boots(self) -> tuple[Rows, Rows]:
        """A code for each record's true boot, and its place among those of its boot number."""
        c = self.columns
        # A spreadsheet may change a name, so it counts only where there is no run to go by.
        name = np.where(self.named, 0, ranks(c["name"], printable) + 1)
        number = pd.factorize(_hashed(self.board, self.run, name, c["boot"]))[0]
        source = pd.factorize(_hashed(number, c["file"], ranks(c["run"])))[0]
        found: dict[int, list[Rows]] = {}
        rival = np.zeros(len(number), np.intp)
        for rows in grouped(source):
            boots = found.setdefault(number[rows[0]], [])
            for stretch in self.stretches(rows):
                same = (at for at, boot in enumerate(boots) if self.same_boot(boot, stretch))
                rival[stretch] = at = next(same, len(boots))
                if at == len(boots):
                    boots.append(stretch)
                else:
                    new = ~np.isin(self.key[stretch], self.key[boots[at]])
                    boots[at] = np.concatenate([boots[at], stretch[new]])
        return pd.factorize(_hashed(number, rival))[0], rival

    def in_order(self, boot: Rows, rival: Rows) -> Rows:
        """The boots' codes again, numbered by board and then as they happened."""
        first = np.unique(boot, return_index=True)[1]
        start_s = pd.Series(self.start_s).groupby(boot).min().fillna(-np.inf)
        run = _hashed(self.board[first], self.run[first])
        # Within a run that is known by its name, the boots' numbers are surer than their dates.
        sure = self.named[first] & ~np.isin(run, run[rival[first] > 0])
        dated = start_s.replace(-np.inf, np.nan).groupby(run).transform("min").fillna(-np.inf)
        since_s = np.where(sure, dated, start_s)
        keys = (self.columns["boot"][first], self.run[first], since_s, self.board[first])
        return np.argsort(np.lexsort(keys))[boot]


def chosen(columns: Columns, wanted: NDArray[np.bool_] | None = None) -> tuple[Rows, Columns]:
    """The rows to keep of those `wanted`, in order, and for them the columns `run` and `session`.

    `session` numbers the true boots. An hour that was fetched while still open gives way to its
    longer copy, a sample of speeds to all of them, and an uncertain time to a certain one.
    """
    c = columns
    if not len(c["kind"]) or (wanted is not None and not wanted.any()):
        return np.zeros(0, np.intp), {"run": c["run"][:0], "session": np.zeros(0, np.intp)}
    merger = _Merger(c)
    boot, rival = merger.boots()
    session = merger.in_order(boot, rival)
    dated = (~np.isnan(c["utc"]), ~c["utc_uncertain"])
    worth = (
        *dated,
        c["next_s"],
        c["spent_mj"],
        -c["speeds_one_in"],
        c["background"],
        merger.counted,
    )
    place = (merger.code, merger.kind, c["utc_s"], c["number"], c["ms"].clip(0), c["uptime_s"])
    rows = np.lexsort((*worth, c["length_s"], *place, session))
    rows = rows if wanted is None else rows[wanted[rows]]
    key = _hashed(session, merger.key)[rows]
    rows = rows[np.append(key[1:] != key[:-1], True)]
    runs, rival = c["run"][rows], rival[rows]
    for at in grouped(session[rows]):
        runs[at] = own_name(runs[at[0]]) + (f"{RIVAL}{rival[at[0]]}" if rival[at[0]] else "")
    return rows, {"run": runs, "session": session[rows]}


def merged(columns: Columns) -> Columns:
    """`columns` is emptied on the way, so that memory is not doubled."""
    rows, more = chosen(columns)
    return {name: columns.pop(name)[rows] for name in list(columns)} | more
