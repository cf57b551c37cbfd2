"""How each node is doing, by the end of its log, and whether it needs a visit."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from wayside.logs.dating import Record
from wayside.logs.sites import GEOMETRY, ONE_MICROPHONE, Site
from wayside_node.vehicle import BACKGROUND

_DAY_S = 86_400
_USUAL_DAYS = 28
_FEW_DAYS = 7  # of battery
_MISSED_SENDS = 3
_ODD_RATIO = 4  # a weekend seldom has under a third of a weekday's traffic
_LEAST_EXPECTED = 30  # vehicles heard, for a count to be called odd
_MOST_RESETS = 3  # in a day
_UNPLANNED = ("power", "watchdog", "crash")
# A node gets over these by itself. Silence, the count or the resets show it if it does not.
_PASSING = ("uplink", "time", "overrun", "state", "stop", "watchdog", "crash", "resting", "moved")
_DOUBTS = {
    ONE_MICROPHONE: "a microphone has failed",
    GEOMETRY: "the sound does not fit its geometry",
}
_STAGES = {"shutdown": "it has shut down", "counting": "it has stopped classifying"}


@dataclass(frozen=True)
class Status:
    """Its figures are for the 24 hours before it was last heard. None is unknown."""

    name: str
    board: str
    last_heard: str | None
    supply_v: float | None
    days_left: int | None
    heard_share: float | None
    today: int | None
    """Vehicles a day, scaled up by the time heard."""
    usual: int | None
    """The median of the days before, likewise."""
    reasons: list[str]
    """Why it needs a visit."""
    notes: list[str]
    """Faults that do not call for one."""


def _utc_s(record: Record) -> float:
    return datetime.fromisoformat(record["utc"]).timestamp()


def _days(site: Site, last_s: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each 24 hours back from then: the vehicles, the time heard and the time logged."""
    periods, vehicles = site.periods, site.vehicles
    dated = np.flatnonzero(~np.isnan(periods.utc_s))
    passed_s = vehicles.utc_s[vehicles.result != BACKGROUND]
    starts_s, length_s = periods.utc_s[dated], periods.length_s[dated]
    singles = np.searchsorted(passed_s, starts_s + length_s) - np.searchsorted(passed_s, starts_s)
    counts = periods.rest[dated, :, BACKGROUND:].sum(axis=(1, 2)) + singles
    ago = ((last_s - starts_s - length_s / 2) // _DAY_S).clip(0).astype(np.intp)
    size = _USUAL_DAYS + 1
    counted, heard_s, logged_s = (
        np.bincount(ago, weights, size)[:size]
        for weights in (counts, periods.heard_s[dated], length_s)
    )
    return counted, heard_s, logged_s


def _traffic(site: Site, last_s: float) -> tuple[float | None, int | None, int | None, list[str]]:
    counted, heard_s, logged_s = _days(site, last_s)
    share = float(heard_s[0] / logged_s[0]) if logged_s[0] else None
    whole = (logged_s > 0.9 * _DAY_S) & (heard_s > 0)
    scaled = counted * _DAY_S / heard_s.clip(1)
    usual = round(float(np.median(scaled[1:][whole[1:]]))) if whole[1:].any() else None
    if not whole[0]:
        deaf = share == 0 and logged_s[0] > _DAY_S / 4
        return share, None, usual, ["it hears nothing"] * bool(deaf)
    odd = []
    if usual is not None:
        expected = usual * heard_s[0] / _DAY_S
        if expected >= _LEAST_EXPECTED and counted[0] * _ODD_RATIO < expected:
            odd = ["it counts far fewer than usual"]
        elif counted[0] > _ODD_RATIO * max(expected, _LEAST_EXPECTED):
            odd = ["it counts far more than usual"]
    return share, round(float(scaled[0])), usual, odd


def _faults(recent: list[Record]) -> tuple[list[str], list[str]]:
    reasons: list[str] = []
    notes: list[str] = []
    boots = [each for each in recent if each["kind"] == "boot"]
    if (resets := sum(boot["cause"] in _UNPLANNED for boot in boots)) >= _MOST_RESETS:
        reasons.append(f"{resets} resets in a day")
    errors = {each["code"]: each for each in recent if each["kind"] == "error"}
    for code, error in errors.items():
        # Someone has been there, if it was restarted on purpose or lost its power since.
        seen_to = any(
            boot["boot"] > error["boot"] and boot["cause"] in ("reset", "power") for boot in boots
        )
        said = f"{code}: {error['text'].rstrip('.')}"
        (notes if code in _PASSING or seen_to else reasons).append(said)
    return reasons, notes


def _lateness(beat: Record, silent_s: float) -> list[str]:
    """Only a node that reports home has said when it will be heard again."""
    if "next_s" not in beat or silent_s <= _MISSED_SENDS * beat["next_s"] + 900:
        return []
    hours = silent_s / 3600
    return [
        f"silent for {hours:.0f} hours" if hours < 48 else f"silent for {hours / 24:,.0f} days"
    ]


def status_of(site: Site, now_s: float) -> Status:
    records = site.records
    dated = [record for record in records if record["utc"]]
    last_s = max((_utc_s(each) + each.get("length_s", 0) for each in dated), default=None)
    beats = [record for record in records if record["kind"] == "heartbeat"]
    staged = [record for record in records if "stage" in record]
    volts = [each["supply_mv"] / 1000 for each in beats or staged if each["supply_mv"]]
    days_left = beats[-1].get("days_left") if beats else None

    reasons, notes = _faults([r for r in dated if _utc_s(r) >= (last_s or 0) - _DAY_S] or records)
    share, today, usual, odd = _traffic(site, last_s) if last_s else (None, None, None, [])
    reasons += odd
    if last_s is None:
        reasons.append("it does not know the time")
    sent = [beat for beat in beats if "next_s" in beat]
    if sent and last_s:
        reasons = _lateness(sent[-1], now_s - last_s) + reasons
    if staged and staged[-1]["stage"] in _STAGES:
        reasons.append(_STAGES[staged[-1]["stage"]])
    elif days_left is not None and days_left < _FEW_DAYS:
        reasons.append("its battery is nearly spent")
    doubts = int(site.periods.doubts[-1]) if len(site.periods.doubts) else 0
    reasons += [text for bit, text in _DOUBTS.items() if doubts & bit]
    heard = datetime.fromtimestamp(last_s, UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if last_s else None
    supply_v = volts[-1] if volts else None
    return Status(
        site.name, site.board, heard, supply_v, days_left, share, today, usual, reasons, notes
    )


def statuses(sites: list[Site], now_s: float) -> list[Status]:
    """One for each board, under the name that it last bore."""
    latest = {site.board: site for site in sorted(sites, key=_last_moment)}
    return sorted((status_of(site, now_s) for site in latest.values()), key=lambda s: s.name)


def _last_moment(site: Site) -> str:
    return max((record["utc"] or "" for record in site.records), default="")
