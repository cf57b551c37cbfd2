"""Measuring two microphones' spacing, offset and turn from the vehicles that pass them.

A source at the bearing b from straight ahead has the delay offset + reach * sin(b + turn), and a
vehicle's bearing is arctan(rate * t). The three are fitted to all the sweeps at once.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside.audio import sweeps
from wayside.audio.sweeps import DELAYS, FRAME_S, STEP, STRONG, Found, Map
from wayside.dataset import Floats, Ints
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.synthetic import SOUND_M_PER_S

_LEAST_SWEEPS = 3
_PLAIN_SCORE = 0.55
_MOST_SWEEPS = 24
_FOLLOWED = np.arange(-62, 63)  # frames about a passing
_RIDGE_HALF_WIDTH = 0.75
_FAR_U = 2  # twice as far along the road as the lane is away
_LEAST_FAR_POINTS = 12
_SPACING_TOLERANCE = 0.08
MOST_TURN_DEG = 20  # for speeds. A blocked view can look like a greater turn
_MOST_MISFIT = 0.9  # the median, in spreads
_TURN_SPREAD = 0.1  # radians: so strongly do a few points pull the turn towards none


@dataclass(frozen=True)
class Geometry:
    spacing_m: float
    offset_us: int = 0
    """How late the second channel is, for a sound that reaches both microphones together."""
    turn_deg: float = 0.0
    """Between the road and the line through the microphones."""
    inverted: bool = False
    """One microphone's sound is upside down."""
    sweeps: int = 0
    """How many vehicles it was measured by."""
    clear: bool = False
    """The sweeps were several, were heard to both their ends, and had the shape of a road's."""

    @property
    def reach(self) -> float:
        """The greatest delay, in samples at 8 kHz."""
        return self.spacing_m / SOUND_M_PER_S * RATE_HZ

    @property
    def offset(self) -> float:
        """In those samples."""
        return self.offset_us * RATE_HZ / 1e6

    @property
    def supports_speeds(self) -> bool:
        return self.clear and abs(self.turn_deg) <= MOST_TURN_DEG

    def fits(self, spacing_m: float) -> bool:
        """Whether the sweeps bear out that spacing."""
        return abs(spacing_m / self.spacing_m - 1) <= _SPACING_TOLERANCE


class _Points(NamedTuple):
    """Where the ridge was, near each sweep's curve."""

    sweep: Ints
    frame: Ints
    time_s: Floats
    """From that sweep's frame."""
    delay: Floats
    spread: Floats


def measure_geometry(pair: NDArray[Any]) -> Geometry | None:
    """From samples by two microphones, at 8 kHz and any scale. None if nothing swept past."""
    if len(pair) < RATE_HZ:
        return None
    delays = sweeps.delay_map(pair)
    inverted = bool(np.mean(delays.max(axis=0) ** 4) < np.mean(delays.min(axis=0) ** 4))
    delays, standing = sweeps.moving(-delays if inverted else delays)
    if not (found := sweeps.find_sweeps(delays, sweeps.swelling(pair))):
        return None
    unknowns, points = _fit(delays, found)
    if _are_side_lobes(delays, points, standing):
        return None
    offset, reach, turn = unknowns[:3]
    u = _along(unknowns, points.sweep, points.time_s)
    misfit = np.median(np.abs(_curve(unknowns, u) - points.delay) / points.spread)
    plain = sum(one.score >= _PLAIN_SCORE for one in found.sweeps)
    far = min(np.sum(u > _FAR_U), np.sum(u < -_FAR_U))
    return Geometry(
        round(float(reach) * SOUND_M_PER_S / RATE_HZ, 3),
        round(1e6 * offset / RATE_HZ),
        round(float(np.degrees(turn)), 1),
        inverted,
        len(found.sweeps),
        bool(plain >= _LEAST_SWEEPS and far >= _LEAST_FAR_POINTS and misfit <= _MOST_MISFIT),
    )


def _are_side_lobes(delays: Map, points: _Points, standing: float) -> bool:
    """One sound on both channels has a ridge that stands still, whose lobes spread and shrink as
    vehicles pass. They are the same on both sides of it, and a sweep is on one."""
    away = np.abs(points.delay - standing) > _RIDGE_HALF_WIDTH
    places = np.array([points.delay[away], 2 * standing - points.delay[away]])
    columns = np.rint((places - DELAYS[0]) / STEP).astype(int).clip(0, len(DELAYS) - 1)
    own, mirrored = delays[columns, points.frame[away]]
    return bool(np.sum(mirrored > own / 2) >= len(own) / 2)


def _along(unknowns: Floats, sweep: Ints, time_s: NDArray[Any]) -> Floats:
    """How far a vehicle is along the road, in distances to its lane."""
    passing_s, rates = unknowns[3:].reshape(2, -1)
    return rates[sweep] * (time_s - passing_s[sweep])


def _curve(unknowns: Floats, u: Floats) -> Floats:
    offset, reach, turn = unknowns[:3]
    return offset + reach * np.sin(np.arctan(u) + turn)


def _fit(delays: Map, found: Found) -> tuple[Floats, _Points]:
    """The unknowns are the offset, reach and turn, then each sweep's time, then each one's rate.
    A better curve picks better points, so both are done a few times."""
    from scipy.optimize import least_squares

    frames, rates, _ = np.array(found.sweeps[:_MOST_SWEEPS]).T
    middle, half = (found.high + found.low) / 2, (found.high - found.low) / 2
    unknowns = np.r_[middle, half, 0, np.zeros(len(rates)), rates]
    for slack in (0.25, 0.2, 0.12):
        points = _points(delays, frames.astype(int), unknowns, slack)
        args = points, unknowns
        unknowns = least_squares(
            _errors, unknowns, _slopes, loss="cauchy", ftol=1e-3, x_scale="jac", args=args
        ).x
    return unknowns, points


def _points(delays: Map, frames: Ints, unknowns: Floats, slack: float) -> _Points:
    sweep, after = (grid.ravel() for grid in np.meshgrid(np.arange(len(frames)), _FOLLOWED))
    u, reach = _along(unknowns, sweep, after * FRAME_S), abs(unknowns[1])
    steps = round(max(1.25, slack * reach) / STEP)
    due = np.rint((_curve(unknowns, u) - DELAYS[0]) / STEP).astype(int)
    near, frame = due[:, None] + np.arange(-steps, steps + 1), frames[sweep] + after
    heights = delays[near.clip(0, len(DELAYS) - 1), frame.clip(0, delays.shape[1] - 1)[:, None]]
    top = heights.argmax(axis=1)
    kept = (top > 0) & (top < 2 * steps) & (heights.max(axis=1) > 0.75 * STRONG)
    kept &= (frame >= 0) & (frame < delays.shape[1])
    before, peak, beyond = (heights[kept, top[kept] + side] for side in (-1, 0, 1))
    between = (before - beyond) / (2 * (before + beyond - 2 * peak))
    delay = DELAYS[0] + STEP * (due[kept] - steps + top[kept] + between)
    # Where the curve is steep, the axles are heard well apart.
    spread = 0.12 + 0.01 * reach + 0.2 * reach * (1 + u[kept] ** 2) ** -1.5
    return _Points(sweep[kept], frame[kept], after[kept] * FRAME_S, delay, spread)


def _holds(first: Floats) -> Floats:
    """How firmly each unknown is held where it was, in case the points say little of it."""
    rates = first[3:].reshape(2, -1)[1]
    return np.r_[0.1, 0.1, 1 / _TURN_SPREAD, np.full(len(rates), 3), 3 / np.abs(rates)]


def _errors(unknowns: Floats, points: _Points, first: Floats) -> Floats:
    curve = _curve(unknowns, _along(unknowns, points.sweep, points.time_s))
    return np.r_[(curve - points.delay) / points.spread, (unknowns - first) * _holds(first)]


def _slopes(unknowns: Floats, points: _Points, first: Floats) -> Floats:
    """Of each error, by each unknown."""
    (_, reach, turn), (passing_s, rates) = unknowns[:3], unknowns[3:].reshape(2, -1)
    sweep, each = points.sweep, np.arange(len(points.sweep))
    u = _along(unknowns, sweep, points.time_s)
    angle = np.arctan(u) + turn
    slopes = np.zeros((len(u), len(unknowns)))
    slopes[:, 0], slopes[:, 1], slopes[:, 2] = 1, np.sin(angle), reach * np.cos(angle)
    by_u = slopes[:, 2] / (1 + u * u)
    slopes[each, 3 + sweep] = -by_u * rates[sweep]
    slopes[each, 3 + len(rates) + sweep] = by_u * (points.time_s - passing_s[sweep])
    return np.vstack([slopes / points.spread[:, None], np.diag(_holds(first))])
