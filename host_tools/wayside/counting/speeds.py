"""From each vehicle's rate to its speed, which takes the distance to its lane."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayside.counting.finding import Found
from wayside.counting.options import CountOptions
from wayside.counting.pairing import Pairing, why_no_speeds
from wayside.errors import warn
from wayside.tables.counted import CALIBRATED, HELD, NO_GEOMETRY, SKEWED, SWAPPED
from wayside_sim.scoring import LEFT, RIGHT

_KMH = 3.6
_KNOWN_WITHIN_S = 2.0
_KNOWN_SPREAD = 1.2  # between the distances that two passes give
_UNLIKE_LANES = 1.25
_LEAST_SPREADS = (0.15, 2.5)  # within a lane: of the rate's logarithm, and of the level in dB
_SURE = 2.3  # standard errors


class Lane(NamedTuple):
    geometry: str
    """For the table's column."""
    distance_m: float | None = None

    def speed_kmh(self, vehicle: Found) -> int | None:
        if self.distance_m and vehicle.rate_per_s:
            return round(vehicle.rate_per_s * self.distance_m * _KMH)
        return None


def lanes_of(
    name: str, vehicles: Sequence[Found], pairing: Pairing, options: CountOptions
) -> dict[str | None, Lane]:
    """By direction. It warns of the speeds that were asked for and must be left out."""
    stated = dict(zip((RIGHT, LEFT), options.lanes_m or (None, None), strict=True))
    geometry, why = HELD, ""
    if not pairing.geometry:
        geometry = SKEWED  # for what a later part of the recording may show
    elif not pairing.geometry.supports_speeds:
        geometry = SKEWED
        why = f"{why_no_speeds(pairing.geometry)}. Calibrate them with --known-kmh"
    elif options.lanes_m and _are_swapped(vehicles, options.lanes_m):
        geometry = SWAPPED
        why = (
            "the lane that --lanes-m makes the further sounds the nearer. Swap its two numbers: "
            "the first is for vehicles that pass the first channel's microphone first"
        )
    lanes: dict[str | None, Lane] = {
        way: Lane(geometry, stated[way] if geometry == HELD else None) for way in stated
    }
    for way, distance_m in _calibrated(name, vehicles, options.known_kmh).items():
        lanes[way] = Lane(CALIBRATED, distance_m)
    ways = {vehicle.direction for vehicle in vehicles}
    lacking = [way for way in stated if way in ways and not lanes[way].distance_m]
    if pairing.geometry and lacking and (options.lanes_m or options.known_kmh):
        which = "speeds" if len(lacking) == len(ways - {None}) else f"speeds going {lacking[0]}"
        why = why if options.lanes_m else "no pass of --known-kmh went that way. Add one"
        warn(f"{name}: {which} are left out, since {why}.")
    return lanes | {None: Lane(NO_GEOMETRY)}


def _are_swapped(vehicles: Sequence[Found], lanes_m: tuple[float, float]) -> bool:
    """A nearer lane's vehicles both sweep faster and sound louder."""
    near, far = (
        np.array([(np.log(v.rough_rate), v.level_db) for v in vehicles if v.direction == way])
        for way in ((RIGHT, LEFT) if lanes_m[0] < lanes_m[1] else (LEFT, RIGHT))
    )
    if max(lanes_m) < _UNLIKE_LANES * min(lanes_m) or not (len(near) and len(far)):
        return False
    spreads = np.vstack([near - near.mean(axis=0), far - far.mean(axis=0)]).std(axis=0)
    errors = np.maximum(spreads, _LEAST_SPREADS) * np.sqrt(1 / len(near) + 1 / len(far))
    leads = (far.mean(axis=0) - near.mean(axis=0)) / errors
    return bool(leads.min() > 0 and leads.sum() / np.sqrt(2) > _SURE)


def _calibrated(
    name: str, vehicles: Sequence[Found], known_kmh: Sequence[tuple[float, float]]
) -> dict[str, float]:
    """The distance to each lane in which a pass is known."""
    distances_m: dict[str, list[float]] = {}
    for time_s, speed_kmh in known_kmh:
        near = [one for one in vehicles if abs(one.time_s - time_s) <= _KNOWN_WITHIN_S]
        near.sort(key=lambda one: abs(one.time_s - time_s))
        if near and near[0].direction and near[0].rate_per_s:
            distance_m = speed_kmh / _KMH / near[0].rate_per_s
            distances_m.setdefault(near[0].direction, []).append(distance_m)
        else:
            warn(
                f"{name}: no vehicle was heard clearly within {_KNOWN_WITHIN_S:g} s of "
                f"{time_s:g} s, so that pass of --known-kmh is not used. Check its time_s."
            )
    for way, each_m in distances_m.items():
        if max(each_m) > _KNOWN_SPREAD * min(each_m):
            warn(
                f"{name}: the passes of --known-kmh going {way} put their lane from "
                f"{min(each_m):.1f} to {max(each_m):.1f} m away. The median is used: check them."
            )
    return {way: round(float(np.median(each_m)), 2) for way, each_m in distances_m.items()}
