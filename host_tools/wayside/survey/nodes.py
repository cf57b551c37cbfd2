"""A site of a node's log, as the traffic of a survey."""

from dataclasses import replace

import numpy as np

from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.logs.sites import GEOMETRY, ONE_MICROPHONE, SPEED_BIN_KMH, Site
from wayside.survey import released
from wayside.survey.periods import spans_of
from wayside.survey.traffic import (
    BACKGROUND,
    COUNTED,
    OTHERS,
    PERIOD,
    UNSURE,
    Rows,
    Traffic,
    core_of,
    in_order,
    single_vehicles,
    total_of,
    within,
)
from wayside.tables.table import fold
from wayside.tables.times import Mask
from wayside_node import vehicle
from wayside_node.energy.effort import STAGE_NAMES

_DIRECTIONS = ("right", "left")
_RESULTS = (BACKGROUND, UNSURE, COUNTED)  # in the log's order
_MOST_VEHICLES = 30_000_000
_MOST_BUSY_S = 30  # for one vehicle


def _periods(site: Site) -> Rows:
    logged = site.periods
    periods = np.zeros(len(logged.utc_s), PERIOD)
    periods["start_s"] = logged.utc_s
    for field in ("length_s", "deaf_s", "uncertain", "poor"):
        periods[field] = getattr(logged, field)
    # The first release, which wrote no pairs, had no plan of listening. Nor is a shutdown one.
    planned = (logged.pairs >= 0) & (logged.stage != STAGE_NAMES.index("shutdown"))
    periods["rest_s"] = planned * (logged.length_s - logged.heard_s)
    periods["summed"] = logged.rest.any(axis=(1, 2))
    return periods


def _with_doubts(traffic: Traffic, site: Site, periods: Rows) -> Traffic:
    """With what the node said of how it listened, and with no speed that it could not trust."""
    vehicles, logged, about = traffic.vehicles, site.periods, site.about

    def during(which: Mask) -> Mask:
        return within(vehicles["time_s"], *spans_of(periods[which]))

    skewed = during(logged.doubts & GEOMETRY > 0)
    doubts = [
        f"{skewed.sum():,} vehicles have no speed, since the sound did not fit the microphones' "
        "spacing then."
    ] * bool(skewed.any())
    vehicles["speed_kmh"][skewed | during(logged.poor)] = np.nan
    microphones = about.microphones or 2 * bool(traffic.directions)
    alone = during(logged.doubts & ONE_MICROPHONE > 0) | (microphones == 1)
    by_trigger = during(logged.stage >= STAGE_NAMES.index("counting")) & (
        vehicles["outcome"] == COUNTED
    )
    return replace(
        traffic,
        doubts=tuple(doubts),
        microphones=1 if alone.any() else microphones,
        by_one_microphone=alone.sum() / max(len(vehicles), 1),
        by_trigger=by_trigger.sum() / max(total_of(vehicles), 1),
        model_kind=about.model_kind,
        title=about.title,
        place=about.place,
        author=about.author,
        direction_names=tuple(
            (way, getattr(about, way)) for way in _DIRECTIONS if getattr(about, way)
        ),
    )


def from_site(site: Site, name: str) -> Traffic:
    periods, notes = _periods(site), site.notes
    vehicles = in_order(np.concatenate([_singles(site), _from_totals(site, periods)]))
    if (false := released.from_stuck_triggers(vehicles, site.records)).any():
        notes.append(f"Reports from a stuck trigger, which are withdrawn: {false.sum():,}.")
        vehicles = vehicles[~false]
    periods["jam_s"] = _jam_s(periods, vehicles["time_s"])

    # The class that is no vehicle has an outcome of its own, so it is not listed twice.
    rejected = site.vehicles.label[site.vehicles.result == vehicle.BACKGROUND]
    named = [own for own in site.classes if fold(own) == OTHERS[BACKGROUND]]
    background = site.classes[rejected[0]] if len(rejected) else (*named, "")[0]
    classes, outcome = list(site.classes), vehicles["outcome"]
    if background in classes and not (outcome == classes.index(background)).any():
        outcome -= outcome > classes.index(background)
        classes.remove(background)
    traffic = Traffic(
        name,
        tuple(classes),
        _DIRECTIONS if (vehicles["direction"] >= 0).any() else (),
        vehicles,
        periods,
        models=tuple(site.models),
        background=background or OTHERS[BACKGROUND],
        notes=tuple(notes),
    )
    traffic = _with_doubts(traffic, site, periods)
    return released.without_absences(traffic) if released.switched_off(site.records) else traffic


def _singles(site: Site) -> Rows:
    logged = site.vehicles
    rows = single_vehicles(len(logged.utc_s))
    rows["time_s"], rows["speed_kmh"] = (
        logged.utc_s,
        np.where(logged.poor, np.nan, logged.speed_kmh),
    )
    rows["direction"] = logged.direction.astype(int) - 1
    rows["uncertain"], rows["free"] = logged.uncertain, logged.free
    rows["outcome"] = np.where(logged.label < 0, COUNTED, logged.label)
    for result, outcome in enumerate(_RESULTS, vehicle.BACKGROUND):
        rows["outcome"][logged.result == result] = outcome
    return rows


def _unpacked(counts: Ints) -> tuple[tuple[Ints, ...], Floats]:
    """For each thing counted, the indices of its cell, and its place there from 0 to 1."""
    cells = counts.nonzero()
    sizes = counts[cells]
    rank = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return tuple(np.repeat(axis, sizes) for axis in cells), (rank + 0.5) / np.repeat(sizes, sizes)


def _from_totals(site: Site, periods: Rows) -> Rows:
    """A row for each vehicle that survives only in a total, spread evenly over its period."""
    rest, speeds = site.periods.rest, site.periods.rest_speeds
    if max(rest.sum(), speeds.sum()) > _MOST_VEHICLES:
        raise WaysideError(
            f"{site.name}: its totals hold more than {_MOST_VEHICLES:,} vehicles, the limit. "
            "Report on fewer logs at a time."
        )
    (period, direction, column), place = _unpacked(np.maximum(rest, 0))
    start_s, length_s = core_of(periods)
    rows = single_vehicles(len(period))
    rows["single"] = False
    rows["time_s"] = start_s[period] + place * length_s[period]
    rows["outcome"] = np.array([*_RESULTS, *range(len(site.classes))])[column]
    rows["direction"], rows["uncertain"] = direction - 1, periods["uncertain"][period]

    # A histogram does not say whose a speed was, so any of its period and direction gets it.
    (of_period, of_direction, speed_bin), place = _unpacked(np.maximum(speeds, 0))
    real = np.flatnonzero(rows["outcome"] != BACKGROUND)
    owners, wanted = (period * 3 + direction)[real], of_period * 3 + of_direction
    at = np.searchsorted(owners, wanted) + np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
    fits = at < np.searchsorted(owners, wanted, "right")
    # Each bin's speeds take its whole km/h in turn, over all periods, since few share a period.
    turn = np.argsort(np.argsort(speed_bin, kind="stable")) * 2 % SPEED_BIN_KMH
    kmh = speed_bin * SPEED_BIN_KMH + site.periods.lowest_kmh[of_period] + turn
    cell = of_period, of_direction, speed_bin
    free = place * speeds[cell] < site.periods.rest_free_speeds[cell]
    rows["speed_kmh"][real[at[fits]]], rows["free"][real[at[fits]]] = kmh[fits], free[fits]
    return rows


def _jam_s(periods: Rows, time_s: Floats) -> Floats:
    """Deaf time far beyond what so many vehicles usually cause: a stuck trigger, or a shutdown."""
    start_s, deaf_s = periods["start_s"], periods["deaf_s"] - periods["rest_s"]
    heard = np.searchsorted(time_s, start_s + periods["length_s"]) - np.searchsorted(
        time_s, start_s
    )
    each_s = deaf_s[heard > 0] / heard[heard > 0]
    usual_s = min(float(np.median(each_s)), _MOST_BUSY_S) if len(each_s) else 0.0
    jammed = (deaf_s > 3 * usual_s * heard + 60) & ~np.isnan(start_s)
    return np.where(jammed, deaf_s - usual_s * heard, 0)
