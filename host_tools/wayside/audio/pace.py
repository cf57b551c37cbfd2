"""How fast one vehicle's delay sweeps: its speed over the distance to its lane.

The node assumes a car's wheelbase, which makes a short vehicle too fast, and every vehicle when
the microphones are too close to tell the axles apart. Here the wheelbase is fitted too.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.audio import sweeps
from wayside.audio.geometry import Geometry
from wayside.audio.sweeps import DELAYS, FRAME, FRAME_S, STEP
from wayside_node.audio.framing import RATE_HZ

_FOLLOWED_U = 1.3  # in distances to the lane, either side of the passing
_MOST_FOLLOWED_S = 2.5
# A guess is the rate's logarithm, and in distances to the lane the vehicle's place at the passing
# and half its wheelbase. Each round tries so many steps of such a size about the best so far.
_ROUNDS = (
    ((4, 0.16), (4, 0.11), (2, 0.14)),
    ((2, 0.06), (2, 0.04), (1, 0.06)),
    ((2, 0.02), (1, 0.02), (1, 0.03)),
)
_FIRST_GUESS = (0.1, 0.0, 0.3)  # one curve through two axles is a tenth too slow
_MOST_CHANGE = (0.3, 0.4, np.inf)  # beyond it, the fit has gone over to another vehicle
_LEAST_SHARPNESS = 17  # the ridge's height times the reach: a narrow sweep must be clearer


def sweep_rate(
    pair: NDArray[Any], geometry: Geometry, time_s: float, rate_per_s: float, rightward: bool
) -> float | None:
    """Refine the rough rate of the vehicle that passed `time_s` into these samples by two.

    None if other sounds leave it in doubt.
    """
    half = round(min(_MOST_FOLLOWED_S, _FOLLOWED_U / rate_per_s) / FRAME_S) * FRAME
    first = round(time_s * RATE_HZ) - half
    if first < 0 or first + 2 * half > len(pair):
        return None
    delays = sweeps.delay_map(pair[first : first + 2 * half])
    frames = np.arange(delays.shape[1], dtype=np.float32)
    rough_u = (frames - frames.mean()) * FRAME_S * (-rate_per_s if rightward else rate_per_s)
    delays *= (-1 if geometry.inverted else 1) / np.sqrt(1 + rough_u**2)
    best = np.array(_FIRST_GUESS)
    for steps in _ROUNDS:
        axes = [
            at + step * np.arange(-n, n + 1) for at, (n, step) in zip(best, steps, strict=True)
        ]
        guesses = np.array(np.meshgrid(*axes), np.float32).reshape(3, -1)
        fits = _fits(delays, geometry, rough_u, guesses)
        best = guesses[:, fits.argmax()]
    strayed = (np.abs(best - _FIRST_GUESS) >= _MOST_CHANGE).any()
    if strayed or fits.max() * geometry.reach < _LEAST_SHARPNESS:
        return None
    return rate_per_s * float(np.exp(best[0]))


def _fits(
    delays: sweeps.Map, geometry: Geometry, rough_u: NDArray[Any], guesses: NDArray[Any]
) -> NDArray[Any]:
    """For each guess, how like the map is to that of two axles, each as loud as it is near."""
    log_rate, middle_u, axle_u = guesses[:, :, None]
    u = np.exp(log_rate) * rough_u + middle_u + np.stack([axle_u, -axle_u])
    powers = 1 / (1 + u * u)
    due = geometry.offset + geometry.reach * np.sin(np.arctan(u) + math.radians(geometry.turn_deg))
    between, below = np.modf(((due - float(DELAYS[0])) / STEP).clip(0, len(DELAYS) - 2))
    at = below.astype(int) * len(rough_u) + np.arange(len(rough_u))
    heights = (1 - between) * delays.take(at) + between * delays.take(at + len(rough_u))
    # Two ridges that overlap make one that is higher, which must not count as a better fit.
    overlap = 2 * powers[0] * powers[1] * sweeps.ridge_shape(due[0] - due[1])
    sizes = np.sqrt((powers * powers).sum(axis=0) + overlap)
    return ((powers * heights).sum(axis=0) / sizes).mean(axis=1)
