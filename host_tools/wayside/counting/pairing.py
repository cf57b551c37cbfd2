"""Whether two channels are two microphones along a road, and how they stand."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from wayside.audio import sweeps
from wayside.audio.decoding import Samples
from wayside.audio.geometry import MOST_TURN_DEG, Geometry, measure_geometry
from wayside.counting.opening import Opening
from wayside.counting.treble import merged_from_hz, without_treble
from wayside.dataset import Floats
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT
from wayside_sim.sound.passes import Pass, PassFinder

_USUAL_M = (0.3, 0.24, 0.18, 0.14, 0.1, 0.4, 0.5)
_TRUST = (0.5, 1.5)  # in a measured geometry that is not clear, and in one that is
_FOLLOWED_M = (0.07, 1.15)
_FEW_SWEEPS, _ENOUGH_SWEEPS = 6, 12
_MOST_OPENINGS = 12
_PEAKS_TO_JUDGE = 4
_RETURN_S = 2.5
_DEAD_DB = 18
_NO_DELAY = 1.0  # samples either way, within which the ridge stays
_WIDE_HZ_M = 1900  # a wide pair's ridge is too fine for the detector's curves above this
_SHARP_REACH = 3.5  # samples. Under it, a sweep's shape is lost in the width of its ridge


@dataclass(frozen=True)
class Pairing:
    geometry: Geometry | None = None
    """None if one microphone counts."""
    lone: int = 0
    """Which of the two counts, if one does."""
    note: str = ""
    """What the user should know."""
    dead: bool = False
    merged_hz: int | None = None
    """Above it, compression has made the two channels alike."""
    balance: float = 1.0
    """The gain that makes the second as loud as the first."""


def pairing_of(openings: Iterable[Opening], spacing_m: float | None) -> Pairing:
    """Listen until enough vehicles have swept by. Birds and rain may come first."""
    best = None
    for opening in islice(openings, _MOST_OPENINGS):
        geometry = measure_geometry(opening.excerpt.T)
        found = geometry.sweeps if geometry else 0
        clear = bool(geometry and geometry.clear)
        if best is None or (clear, found, opening.peaks_db.size) > best[0]:
            best = (clear, found, opening.peaks_db.size), opening, geometry
        if clear and found >= _ENOUGH_SWEEPS:
            break
    return judged(best[1], best[2], spacing_m) if best else Pairing()


def judged(opening: Opening, measured: Geometry | None, spacing_m: float | None) -> Pairing:
    """From what was `measured` in the opening, and the spacing that the user gave."""
    peaks, found = opening.peaks_db.shape[1], measured.sweeps if measured else 0
    loud_db = np.percentile(opening.levels_db, 90, axis=1)
    lone = int(loud_db[1] > loud_db[0] + 6)
    narrow = bool(measured and measured.spacing_m < _FOLLOWED_M[0])
    if measured and measured.clear and measured.spacing_m > _FOLLOWED_M[1]:
        note = f"its microphones are {measured.spacing_m:.1f} m apart, and 1 m is the most"
        return Pairing(lone=lone, note=note)
    if narrow or not (measured and measured.clear):
        if (live := _only_live(opening, loud_db)) is not None:
            return Pairing(lone=live, dead=True)
        if (narrow and found >= _FEW_SWEEPS) or _has_no_delay(opening.excerpt):
            return Pairing(lone=lone, note="there is next to no delay between its two channels")
    if narrow or (measured and measured.spacing_m > _FOLLOWED_M[1]):
        measured = None
    balance = 10 ** (float(loud_db[0] - loud_db[1]) / 20) if np.ptp(loud_db) > 6 else 1.0
    if measured and spacing_m and measured.fits(spacing_m):
        measured = replace(measured, spacing_m=spacing_m)
    pairing = Pairing(measured, lone, "", False, merged_from_hz(opening.excerpt.T), balance)
    if not (measured and measured.clear and found >= _ENOUGH_SWEEPS):
        pairing, swept = _best_of(opening, pairing, spacing_m)
        if peaks >= _PEAKS_TO_JUDGE and 4 * swept < peaks and swept < _FEW_SWEEPS:
            note = "its loudest sounds do not sweep from one channel to the other"
            return Pairing(lone=lone, note=note)
    if _points_at_road(opening, pairing):
        return Pairing(lone=lone, note="its microphones stand in a line across the road")
    if spacing_m and (used := pairing.geometry) and used.spacing_m != spacing_m:
        note = f"--spacing-m {spacing_m:g} does not fit the sweeps, so what they show is used"
        return replace(pairing, note=note)
    return pairing


def _only_live(opening: Opening, loud_db: Floats) -> int | None:
    """Which lane hears the road, if the other is silent or has only a steady hum."""
    swings_db = loud_db - np.percentile(opening.levels_db, 10, axis=1)
    louder = int(loud_db.argmax())
    if np.ptp(loud_db) > _DEAD_DB and swings_db[louder] >= swings_db[1 - louder] / 2:
        return louder
    return int(swings_db.argmax()) if swings_db.max() > max(6, 4 * swings_db.min()) else None


def _has_no_delay(lanes: Samples) -> bool:
    delays = sweeps.delay_map(lanes.T)
    heard = max(sweeps.ridge(delays), sweeps.ridge(-delays), key=len)
    if 10 * len(heard) <= delays.shape[1]:
        return False
    return bool(np.percentile(np.abs(heard), 90) <= _NO_DELAY)


def _best_of(opening: Opening, pairing: Pairing, spacing_m: float | None) -> tuple[Pairing, int]:
    """A few sweeps can mislead, so the detector tries what they show against the user's spacing,
    or else the usual ones. Also how many vehicles it then finds."""
    measured = pairing.geometry
    tried = {Geometry(each_m): 1.0 for each_m in ([spacing_m] if spacing_m else _USUAL_M)}
    if measured and measured.spacing_m == spacing_m:  # the two bear each other out
        tried[replace(measured, clear=True)] = _TRUST[True]
    elif measured and (measured.clear or (measured.sweeps >= _FEW_SWEEPS and not spacing_m)):
        tried[measured] = _TRUST[measured.clear]
    results = []
    for geometry, trust in tried.items():
        strengths = sorted(one.strength for one in _swept(opening, pairing, geometry))
        loudest = strengths[-max(1, opening.peaks_db.shape[1]) :]
        results.append((trust * sum(loudest), len(strengths), geometry))
    _, swept, best = max(results, key=lambda result: result[0])
    return replace(pairing, geometry=best), swept


def _points_at_road(opening: Opening, pairing: Pairing) -> bool:
    """If one microphone is behind the other, each vehicle's delay goes out and comes back. That
    would be counted as two vehicles, in the same order of directions every time."""
    if not pairing.geometry or abs(pairing.geometry.turn_deg) <= MOST_TURN_DEG:
        return False
    passes = _swept(opening, pairing, pairing.geometry)
    returns = Counter(
        one.direction
        for one, then in pairwise(sorted(passes, key=lambda one: one.time_s))
        if one.direction != then.direction and then.time_s - one.time_s < _RETURN_S
    )
    return abs(returns[RIGHT] - returns[LEFT]) > max(2, len(passes) / 4)


def _swept(opening: Opening, pairing: Pairing, geometry: Geometry) -> list[Pass]:
    second, drawn = for_detector(opening.excerpt[1], pairing, geometry)
    finder = PassFinder(2, drawn.spacing_m, offset_us=drawn.offset_us, turn_deg=drawn.turn_deg)
    passes = finder.feed_swing(np.stack([opening.excerpt[0], second]).T) + finder.finish()
    return [one for one in passes if one.direction]


def why_no_speeds(geometry: Geometry) -> str:
    if abs(geometry.turn_deg) > MOST_TURN_DEG and geometry.clear:
        return (
            "its sweeps are lopsided, as when the microphones are turned "
            f"{abs(geometry.turn_deg):.0f} degrees from the road or part of the road is hidden"
        )
    return "too few vehicles were heard clearly from end to end to measure its geometry"


def for_detector(
    second: Samples, pairing: Pairing, geometry: Geometry
) -> tuple[Samples, Geometry]:
    """The second lane and the geometry, made over into what the node's detector can follow."""
    turn_deg = geometry.turn_deg * float(np.clip(geometry.reach / _SHARP_REACH - 1, 0, 1))
    # What is left out of the turn moves the ends.
    bearings = np.linspace(-1.4, 1.4, 29)
    true, drawn = (np.sin(bearings + np.radians(deg)) for deg in (geometry.turn_deg, turn_deg))
    scale = np.ptp(true) / np.ptp(drawn)
    offset = geometry.offset + geometry.reach * (true.max() - scale * drawn.max())
    gain = np.float32(-pairing.balance if geometry.inverted else pairing.balance)
    second = np.roll(second, -round(offset)) * gain
    from_hz = min(pairing.merged_hz or RATE_HZ, round(_WIDE_HZ_M / geometry.spacing_m))
    if from_hz < RATE_HZ // 2:
        second = without_treble(second, from_hz)
    # To the detector, 0 is an offset that was not measured.
    offset_us = round((offset - round(offset)) * 1e6 / RATE_HZ) or int(geometry.sweeps > 0)
    return second, Geometry(geometry.spacing_m * scale, offset_us, turn_deg)
