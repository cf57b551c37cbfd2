"""Finding the site, the time and the directions that an audit is of."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError, suggest
from wayside.survey.alignment import MOST_HOURS, REACH_S, clock_offset_s
from wayside.survey.audits import Audit
from wayside.survey.checks import Check
from wayside.survey.names import indices
from wayside.survey.periods import only, spans_of, united
from wayside.survey.statistics import to_the_minute
from wayside.survey.traffic import BACKGROUND, OTHERS, Rows, Traffic, within
from wayside.tables.table import fold
from wayside.tables.times import Clock, Mask
from wayside_sim.scoring import match

_BREAK_S = 300  # the least silence in an audit that may be a break in the watching
_EDGE_S = 60  # a table's first vehicle is a little after its counter started
_BLOCK_S = 60
_MOST_UNLIKE = 1.5
_CLICK_S = 1.0  # how far from a vehicle a reviewer's mark may be


def _heard_shares(traffic: Traffic, time_s: Floats) -> Floats:
    """The chance that the counter was listening, in every direction, at each of these moments."""
    periods = np.sort(traffic.periods[~np.isnan(traffic.periods["start_s"])], order="start_s")
    if not len(periods):
        return np.zeros(np.shape(time_s))
    shares = (1 - periods["rest_s"] / periods["length_s"].clip(1e-9)) * (periods["blind"] == 0)
    shares *= ~periods["poor"] & (periods["jam_s"] < periods["length_s"] / 2)
    start_s, end_s = spans_of(periods)
    # A counter that does not say when it ran did so a little beyond its first and last rows.
    edge_s = 0 if traffic.microphones else _EDGE_S
    running = within(time_s, start_s - edge_s, end_s + edge_s)
    return shares[(np.searchsorted(start_s, time_s, "right") - 1).clip(0)] * running


def _running(traffic: Traffic, time_s: Floats) -> Mask:
    return _heard_shares(traffic, time_s) > 0


def _ways(audit: Audit, traffic: Traffic) -> Mask:
    """As `Check.ways`. An audit that names only some directions is of those alone."""
    own, ways = np.unique(audit.direction), np.ones(len(traffic.directions) + 1, bool)
    if audit.review or own[0] < 0 or len(own) >= len(traffic.directions):
        return ways
    found = indices(audit.directions, traffic.directions)[own]
    if (found < 0).any():
        raise WaysideError(
            f"{audit.source}: is of the direction {audit.directions[own[found.argmin()]]!r}, and "
            f"{traffic.name!r} has {', '.join(map(repr, traffic.directions))}. Use the "
            "site's name for it, or empty the column if the audit is of all directions."
        )
    return np.isin(np.arange(len(ways)), found)


def _check(
    audit: Audit, traffic: Traffic, spans_s: Floats, time_s: Floats, used: Mask, **more: Any
) -> Check:
    passed = np.zeros((spans_s.shape[1], len(audit.classes) + 1), int)
    span = np.searchsorted(spans_s[0], time_s[used], "right") - 1
    np.add.at(passed, (span, audit.label[used]), audit.count[used])
    inside = traffic.vehicles[within(traffic.vehicles["time_s"], *spans_s)]
    moments_s = _moments_s(*spans_s)
    shares = _heard_shares(traffic, moments_s).mean(axis=1)
    sampled = traffic.periods["rest_s"].any() and not audit.review
    return Check(
        source=audit.source,
        classes=audit.classes,
        outcomes=(*traffic.classes, *OTHERS[:BACKGROUND]),
        start_s=spans_s[0],
        end_s=spans_s[1],
        passed=passed,
        reported=traffic.outcomes(inside)[:BACKGROUND],
        ways=_ways(audit, traffic),
        share=float(np.average(shares, weights=spans_s[1] - spans_s[0])) if sampled else 1.0,
        **more,
    )


def _moments_s(start_s: Floats, end_s: Floats) -> Floats:
    """Spans by moments, which are spread evenly over each."""
    return start_s[:, None] + (end_s - start_s)[:, None] * (np.arange(60) + 0.5) / 60


def _by_totals(audit: Audit, traffic: Traffic, start_s: Floats, end_s: Floats) -> Check | None:
    """A total counts only if the counter ran for nearly all of its time."""
    moments_s, periods = _moments_s(start_s, end_s), traffic.periods
    running, paused = _running(traffic, moments_s), periods["rest_s"] > 0
    planned = running | within(moments_s, *spans_of(periods[paused]))
    used = (planned.mean(axis=1) >= 0.95) & running.any(axis=1)
    if not audit.count[used].sum():
        return None
    spans_s = np.unique([start_s[used], end_s[used]], axis=1)
    if (spans_s[0, 1:] < spans_s[1, :-1]).any():
        raise WaysideError(
            f"{audit.source}: the times of its totals overlap. Give each a start and an end."
        )
    pieces = only(periods[periods["summed"]], spans_s)
    whole_s = periods["length_s"][within(periods["start_s"] + periods["length_s"] / 2, *spans_s)]
    if (
        len(pieces)
        and abs(pieces["length_s"].sum() - whole_s.sum()) > _EDGE_S
        and _in_lumps(traffic)
    ):
        raise WaysideError(
            f"{audit.source}: starts or ends inside one of the totals of {traffic.name!r}, so the "
            "two cannot be compared. Audit whole intervals."
        )
    speeds = np.empty(0) if np.isfinite(audit.speed_kmh).any() else None
    found = _check(audit, traffic, spans_s, start_s, used, speed_ratios=speeds)
    return replace(found, unfit=_unlike_in_size(found, named=bool(audit.site)))


def _in_lumps(traffic: Traffic) -> bool:
    return bool((traffic.vehicles["count"] > 1).any())


def _unlike_in_size(found: Check, named: bool) -> str:
    """Nothing but their size shows that totals are of this place and time, or their `site`."""
    due, reports = found.vehicles * found.share, int(found.reported.sum())
    by_chance = 2 * np.sqrt(max(due, reports) * (1 + 2 * (1 - found.share)))
    if (
        named
        or max(due, reports) <= _MOST_UNLIKE * min(due, reports)
        or abs(due - reports) <= by_chance
    ):
        return ""
    return (
        f"The audit has {found.vehicles:,} vehicles where the counter has "
        f"{reports / found.share:,.0f}, so it may be of another place, time or direction. It is "
        "not used. If it is right, name the site in a column 'site' of the file for --audit."
    )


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
    """An observer's watch has to be set against the counter's clock first."""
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
    if not (running := _running(traffic, true_s)).any():
        return None
    spans_s = _spans_s(true_s[running], within_s, within_s + 1e-3)
    found = _paired(audit, traffic, true_s, reports, spans_s, within_s)
    return found and replace(found, offset_s=round(aligned[0], 2), clarity=aligned[1])


def _paired(
    audit: Audit, traffic: Traffic, true_s: Floats, reports: Rows, spans_s: Floats, within_s: float
) -> Check | None:
    periods = traffic.periods
    if periods["rest_s"].any():
        spans_s = united(spans_of(only(periods[periods["rest_s"] < periods["length_s"]], spans_s)))
    if not (used := _running(traffic, true_s) & within(true_s, *spans_s)).any():
        return None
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
    ratios = told["speed_kmh"][report] / audit.speed_kmh[true]
    return _check(
        audit,
        traffic,
        spans_s,
        true_s,
        used,
        confusion=confusion[:, :BACKGROUND],
        offset_s=0.0,
        bunching=bunching,
        clarity=len(true) / used.sum(),
        speed_ratios=ratios[np.isfinite(ratios)] if np.isfinite(audit.speed_kmh).any() else None,
    )


def _at_site(audit: Audit, traffic: Traffic, clock: Clock) -> Check | None:
    start_s, end_s = audit.times_s(traffic, clock)
    if np.isnan(start_s).any():
        return None
    traffic = replace(
        traffic, vehicles=traffic.vehicles[_ways(audit, traffic)[traffic.vehicles["direction"]]]
    )
    if end_s is not None:
        return _by_totals(audit, traffic, start_s, end_s)
    vehicles = traffic.vehicles
    reports = vehicles[(vehicles["outcome"] != BACKGROUND) & ~np.isnan(vehicles["time_s"])]
    if (watched_s := audit.watched_s(traffic, clock)) is not None:
        found = _paired(audit, traffic, start_s, reports, watched_s + 0.01, _CLICK_S)
        # Nearly all of a review's rows have the very time of a report, if it is of this count.
        same = np.isin(start_s.round(1), reports["time_s"].round(1)).mean()
        return found if found and max(same, found.clarity - 0.3) >= 0.3 else None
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
    if not wanted:
        cure = f'If they are one site, give --site "{audit.site}".'
        raise WaysideError(
            f"{audit.source}: is of the site {audit.site!r}, but the survey is of "
            f"{', '.join(map(repr, names[:8]))}. "
            + (cure if len(sites) == 1 else suggest(audit.site or "", names))
        )
    found = [(at, _at_site(audit, sites[at], clock)) for at in wanted]
    fitting = sorted(((at, one) for at, one in found if one), key=lambda pair: -pair[1].clarity)
    if not fitting and audit.review:
        raise WaysideError(
            f"{audit.source}: is a review of another count. Give that count's table."
        )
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
