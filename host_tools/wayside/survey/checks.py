"""Setting an audit beside what the counter reported for the same time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside.survey.alignment import MOST_HOURS, REACH_S, clock_offset_s
from wayside.survey.audits import Audit
from wayside.survey.statistics import to_the_minute
from wayside.survey.traffic import BACKGROUND, OTHERS, Rows, Traffic, within
from wayside.tables.table import fold
from wayside.tables.times import Clock
from wayside_sim.scoring import match

_BREAK_S = 300  # the least silence in an audit that may be a break in the watching
_EDGE_S = 60  # a table's first vehicle is a little after its counter started
_BLOCK_S = 60


@dataclass(frozen=True, eq=False)
class Check:
    """An audit at its site. Classes are the audit's, and then one for vehicles given none."""

    source: str
    classes: tuple[str, ...]
    outcomes: tuple[str, ...]
    """The counter's classes, and then unsure and counted."""
    start_s: Floats
    end_s: Floats
    """The spans that were watched, by the counter's clock."""
    passed: Ints
    """Spans by classes."""
    reported: Ints
    """By outcome."""
    confusion: Ints | None = None
    """Classes by outcomes, for the vehicles that were found. Totals cannot give it."""
    offset_s: float | None = None
    """How far the counter's clock was ahead of the audit's."""
    bunching: float = 1.0
    """The variance of misses and false reports, over that of independent ones."""
    clarity: float = 0.0

    @property
    def vehicles(self) -> int:
        return int(self.passed.sum())

    def summary(self) -> dict[str, Any]:
        """`found` and `false` are shares of the audit's vehicles."""
        names, paired = (*self.classes, ""), self.confusion
        rows = [at for at, count in enumerate(self.passed.sum(axis=0)) if count]
        matched, reports = 0 if paired is None else int(paired.sum()), int(self.reported.sum())
        figures = {
            "file": self.source,
            "minutes": round(float((self.end_s - self.start_s).sum()) / 60, 1),
            "vehicles": self.vehicles,
            "reports": reports,
            "passed": {names[at]: int(self.passed[:, at].sum()) for at in rows},
            "reported": dict(zip(self.outcomes, self.reported.tolist(), strict=True)),
            "offset_s": self.offset_s,
        }
        if paired is None:
            return figures | dict.fromkeys(("found", "false", "confusion"))
        return figures | {
            "found": matched / self.vehicles,
            "false": (reports - matched) / self.vehicles,
            "confusion": {
                names[at]: dict(zip(self.outcomes, paired[at].tolist(), strict=True))
                for at in rows
            },
        }


def indices(names: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each name stands among the others, whatever its case, or -1. Then comes -1."""
    index = {fold(name): at for at, name in enumerate(among)}
    return np.array([*(index.get(fold(name), -1) for name in names), -1])


def _running(traffic: Traffic, time_s: Floats) -> Any:
    start_s = traffic.periods["start_s"]
    return within(time_s, start_s - _EDGE_S, start_s + traffic.periods["length_s"] + _EDGE_S)


def _check(
    audit: Audit, traffic: Traffic, spans_s: Floats, time_s: Floats, used: Any, **more: Any
) -> Check:
    passed = np.zeros((spans_s.shape[1], len(audit.classes) + 1), int)
    span = np.searchsorted(spans_s[0], time_s[used], "right") - 1
    np.add.at(passed, (span, audit.label[used]), audit.count[used])
    inside = traffic.vehicles[within(traffic.vehicles["time_s"], *spans_s)]
    outcomes = (*traffic.classes, *OTHERS[:BACKGROUND])
    reported = traffic.outcomes(inside)[:BACKGROUND]
    start_s, end_s = spans_s
    return Check(audit.source, audit.classes, outcomes, start_s, end_s, passed, reported, **more)


def _by_totals(audit: Audit, traffic: Traffic, start_s: Floats, end_s: Floats) -> Check | None:
    """A total counts only if the counter ran for nearly all of its time."""
    moments_s = start_s[:, None] + (end_s - start_s)[:, None] * np.linspace(0, 1, 40)
    used = _running(traffic, moments_s).mean(axis=1) >= 0.95
    if not audit.count[used].sum():
        return None
    spans_s = np.unique([start_s[used], end_s[used]], axis=1)
    if (spans_s[0, 1:] < spans_s[1, :-1]).any():
        raise WaysideError(
            f"{audit.source}: the times of its totals overlap. Give each a start and an end."
        )
    return _check(audit, traffic, spans_s, start_s, used)


def _spans_s(time_s: Floats, before_s: float, after_s: float) -> Floats:
    """The starts and ends of the watching, taking a very long silence for a break."""
    time_s = np.sort(time_s)
    silences_s = np.diff(time_s)
    usual_s = np.quantile(silences_s, 0.75) if len(silences_s) else 0
    (breaks,) = np.nonzero(silences_s > max(_BREAK_S, 12 * usual_s))
    return np.array(
        [time_s[np.append(0, breaks + 1)] - before_s, time_s[np.append(breaks, -1)] + after_s]
    )


def _bunching(errors_s: Floats, all_s: Floats) -> float:
    blocks, sizes = np.unique(all_s // _BLOCK_S, return_counts=True)
    if len(errors_s) < 2 or len(blocks) < 5 or len(errors_s) == len(all_s):
        return 1.0
    errors = np.bincount(np.searchsorted(blocks, errors_s // _BLOCK_S), minlength=len(blocks))
    share = len(errors_s) / len(all_s)
    return float(np.sum((errors - share * sizes) ** 2) / (len(errors_s) * (1 - share)))


def _pairs(audit: Audit, traffic: Traffic, true_s: Floats, told: Rows, within_s: float) -> Ints:
    """Audited vehicles and their reports. Labels play no part, or they would be flattered."""
    ways = indices(audit.directions, traffic.directions)[audit.direction].tolist()
    told_ways = told["direction"].tolist()

    def opposed(true: int, report: int) -> bool:
        return -1 != ways[true] != told_ways[report] != -1

    return (
        np.array(match(true_s.tolist(), told["time_s"].tolist(), within_s, opposed), int)
        .reshape(-1, 2)
        .T
    )


def _by_vehicles(audit: Audit, traffic: Traffic, true_s: Floats, reports: Rows) -> Check | None:
    told = reports[reports["single"]]
    label = indices(audit.classes, traffic.classes)[audit.label]
    aligned = clock_offset_s(true_s, label, told["time_s"], told["outcome"])
    if aligned is None:
        return None
    true_s = true_s + aligned[0]
    # How near a pair must be follows how exact the observer was.
    after = np.searchsorted(told["time_s"], true_s).clip(max=len(told) - 1)
    nearest_s = np.abs(told["time_s"][[after - 1, after]] - true_s).min(axis=0)
    within_s = float(np.clip(5 * np.median(nearest_s[nearest_s <= 3]), 1, 3))
    used = _running(traffic, true_s)
    spans_s = _spans_s(true_s[used], within_s, within_s + 1e-3)
    told = reports[within(reports["time_s"], *spans_s)]
    true, report = _pairs(
        audit, traffic, np.where(used, true_s, -10.0 * np.arange(1, len(used) + 1)), told, within_s
    )
    confusion = np.zeros((len(audit.classes) + 1, len(traffic.classes) + len(OTHERS)), int)
    np.add.at(confusion, (audit.label[true], told["outcome"][report]), 1)
    missed = used.copy()
    missed[true] = False
    bunching = max(
        1.0,
        _bunching(true_s[missed], true_s[used]),
        _bunching(np.delete(told["time_s"], report), told["time_s"]),
    )
    return _check(
        audit,
        traffic,
        spans_s,
        true_s,
        used,
        confusion=confusion[:, :BACKGROUND],
        offset_s=round(aligned[0], 2),
        bunching=bunching,
        clarity=aligned[1],
    )


def _at_site(audit: Audit, traffic: Traffic, clock: Clock) -> Check | None:
    start_s, end_s = audit.times_s(traffic, clock)
    if np.isnan(start_s).any():
        return None
    if end_s is not None:
        return _by_totals(audit, traffic, start_s, end_s)
    vehicles = traffic.vehicles
    reports = vehicles[(vehicles["outcome"] != BACKGROUND) & ~np.isnan(vehicles["time_s"])]
    during = reports[(reports["time_s"] >= start_s.min()) & (reports["time_s"] <= start_s.max())]
    if to_the_minute(start_s) or to_the_minute(during["time_s"]) or not during["single"].all():
        # Vehicles cannot be paired without their seconds, but they can still be added up.
        spans_s = _spans_s(start_s // 60 * 60, 0, 60)
        return _by_totals(
            audit, traffic, *spans_s[:, np.searchsorted(spans_s[0], start_s, "right") - 1]
        )
    return _by_vehicles(audit, traffic, start_s, reports) if len(reports) else None


def check(audit: Audit, sites: Sequence[Traffic], clock: Clock) -> tuple[int, Check]:
    """Which site the audit is of, and how it compares."""
    names = [site.name for site in sites]
    wanted = [at for at, name in enumerate(names) if fold(audit.site or name) == fold(name)]
    if not wanted and len(sites) > 1:
        raise WaysideError(
            f"{audit.source}: no site is named {audit.site!r}. {suggest(audit.site or '', names)}"
        )
    found = [(at, _at_site(audit, sites[at], clock)) for at in wanted or [0]]
    fitting = sorted(((at, one) for at, one in found if one), key=lambda pair: -pair[1].clarity)
    if not fitting and audit.ends is not None:
        raise WaysideError(
            f"{audit.source}: no site was being counted for all the time of these totals. Check "
            "their dates, and --timezone."
        )
    if not fitting:
        raise WaysideError(
            f"{audit.source}: its times match no site's vehicles, even if the clocks were "
            f"{REACH_S // 60} minutes and up to {MOST_HOURS} whole hours apart. Check its date, "
            "count for longer, or give it as totals, with the columns start, end, label and count."
        )
    if len(fitting) > 1 and fitting[0][1].clarity <= 1.5 * fitting[1][1].clarity:
        raise WaysideError(
            f"{audit.source}: could be of {names[fitting[0][0]]!r} or {names[fitting[1][0]]!r}. "
            "Add a column 'site' that says which."
        )
    return fitting[0]
