"""Measures of what the sensors gave, in 12-bit counts."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.signal import correlate

from wayside_node.audio.framing import BLOCK, RATE_HZ

Samples = NDArray[np.float64]

FULL_SCALE = 4095
RAIL_COUNTS = 64  # an amplifier stops this short of its supply
FRAME_MS = 16
_FRAME = RATE_HZ * FRAME_MS // 1000
_SETTLED_COUNTS = 64
_SETTLED_FRAMES = 20
_LEAST_KNOCK_COUNTS = 40
_KNOCK_OVER_NOISE = 8
_BEFORE_CLAP, _CLAP_RISE = 480, 32
_DIRECT_SAMPLES = 48  # of a clap, before a room's echoes arrive


def volts(counts: float) -> float:
    return round(counts * 3.3 / FULL_SCALE, 2)


def at_rail(counts: Samples | float) -> NDArray[np.bool_]:
    return np.asarray((counts < RAIL_COUNTS) | (counts > FULL_SCALE - RAIL_COUNTS))


@dataclass(frozen=True)
class Quiet:
    """A sensor that is warm, with nothing going on."""

    bias: float
    noise: float  # rms
    clipped: float  # the share of the samples that are at a rail
    drift: float  # from the first quarter to the last

    @classmethod
    def of(cls, counts: Samples) -> "Quiet":
        frames = counts.reshape(-1, _FRAME)
        first, *_, last = (quarter.mean() for quarter in np.array_split(counts, 4))
        # By medians, so that a door or a cough is not taken for the noise.
        noise = float(np.median(counts.reshape(-1, BLOCK).std(axis=1)))
        bias = float(np.median(frames.mean(axis=1)))
        return cls(bias, noise, float(at_rail(counts).mean()), float(last - first))

    @property
    def drifts(self) -> bool:
        return abs(self.drift) > max(_SETTLED_COUNTS, self.noise)

    def knock_at(self, counts: Samples) -> int | None:
        """The first sample that stands out as a clap or a stamp does."""
        least = max(_LEAST_KNOCK_COUNTS, _KNOCK_OVER_NOISE * self.noise)
        loud = np.flatnonzero(abs(counts - self.bias) > least)
        return int(loud[0]) if len(loud) else None


def clap_at(counts: Samples, quiet: Quiet) -> int | None:
    """The first sample of a sound that is both loud and sudden, as no passing vehicle is."""
    swing = abs(counts - quiet.bias)
    # The loudest sample of the 60 ms that end 4 ms before each.
    before = sliding_window_view(swing, _BEFORE_CLAP).max(axis=1)[:-_CLAP_RISE]
    first = _BEFORE_CLAP + _CLAP_RISE - 1
    sudden = np.flatnonzero(swing[first:] > np.maximum(4 * before, _LEAST_KNOCK_COUNTS))
    return first + int(sudden[0]) if len(sudden) else None


def settling_ms(blocks: list[Samples], ends_ms: list[int], quiet: Quiet) -> int | None:
    """When the sensor reached its bias and stayed there, or None if it never did."""
    means = np.concatenate([block.reshape(-1, _FRAME).mean(axis=1) for block in blocks])
    before_end_ms = FRAME_MS * np.arange(BLOCK // _FRAME, 0, -1)
    starts_ms = np.concatenate([end_ms - before_end_ms for end_ms in ends_ms])
    near = abs(means - quiet.bias) <= max(_SETTLED_COUNTS, 4 * quiet.noise)
    stays = sliding_window_view(near, _SETTLED_FRAMES).all(axis=1)
    if quiet.drifts or not stays.any():
        return None
    first = int(stays.argmax())
    return max(0, int(starts_ms[first])) if first else 0


def likeness(first: Samples, second: Samples) -> float:
    """The correlation of two signals, or 0 if either is flat."""
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0


def delay(first: Samples, second: Samples, onset: int, most: int) -> tuple[int, bool]:
    """By how many samples `second` hears a clap later, and whether it hears it inverted."""
    part = slice(max(0, onset - 8), onset + most + _DIRECT_SAMPLES)
    # Differences leave out the bias, and the rumble that would blunt the peak.
    early, late = np.diff(first[part]), np.diff(second[part])
    lags = np.arange(1 - len(early), len(late))
    possible = abs(lags) <= most
    fit = correlate(late, early)[possible]
    inverted = bool(-fit.min() > 1.25 * fit.max())
    return int(lags[possible][fit.argmin() if inverted else fit.argmax()]), inverted
