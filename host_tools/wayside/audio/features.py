"""The firmware's features after every block at once, bit for bit, and their names."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio import channel, framing
from wayside_node.audio.front_end import SENSOR_SHIFT

Rows = NDArray[np.int64]

_ANGLES = 4 * np.outer(2 * np.arange(framing.BANDS) + 1, np.arange(1, 9)) % framing.FRAME
_COSINES = 4096 - np.array(framing.HANN, dtype=np.int64)[_ANGLES]


def _names(sensor: int) -> dict[int, str]:
    bin_hz = framing.RATE_HZ / framing.FOLDS[sensor] / framing.FRAME
    edges = [round(edge * bin_hz) for edge in framing.EDGES[sensor]]
    bands = [f"{low}_{high}hz" for low, high in pairwise(edges)]
    quarters = [f"{low}_{high}hz" for low, high in pairwise(edges[::4])]
    names = ["level", "swell", "level_change", "crest", "crossings", "centroid"]
    names += [f"{kind}_{span}" for kind in ("spread", "flux", "change") for span in quarters]
    names += [f"band_{span}" for span in bands] + [f"cepstrum_{order}" for order in range(1, 9)]
    names += [] if sensor else ["rumble", "loudness", "swept"]
    # One frame a block has no flux, and a band of one bin no spread.
    constant = (channel.SPREAD, *range(channel.FLUX, channel.CHANGE)) if sensor else ()
    return {
        sensor << SENSOR_SHIFT | number: f"{framing.SENSORS[sensor][:3]}_{name}"
        for number, name in enumerate(names)
        if number not in constant
    }


NAMES = _names(framing.MICROPHONE) | _names(framing.GEOPHONE)
"""Each feature's attribute name, by the code that a model file stores."""


def codes_of(sensors: Sequence[int], against_road: bool = False) -> list[int]:
    """The features that training offers a model of those sensors."""
    end = channel.SWEPT if against_road else channel.RUMBLE
    codes = [code for code in NAMES if code >> SENSOR_SHIFT in sensors and code & 63 < end]
    # Its loudness stands in for the microphone's level, which wind moves.
    return [code for code in codes if not (against_road and code == channel.LEVEL)]


def running_rows(
    measures: Sequence[NDArray], sensors: Sequence[int], codes: Sequence[int] | None = None
) -> Rows:
    """The row after each block, from each sensor's measures.

    The columns are `codes`, or else `codes_of(sensors)`.
    """
    rows = np.hstack([_features(*pair) for pair in zip(measures, sensors, strict=True)])
    return rows[
        :,
        [
            list(sensors).index(code >> SENSOR_SHIFT) * channel.FEATURES + (code & 63)
            for code in (codes_of(sensors) if codes is None else codes)
        ],
    ]


def _features(measures: NDArray, sensor: int) -> Rows:
    per_block = framing.BLOCK // framing.FRAME // framing.FOLDS[sensor]
    measures = measures.astype(np.int64)
    totals = measures.cumsum(axis=0)
    moved = np.abs(np.diff(measures, axis=0, prepend=measures[:1])).cumsum(axis=0)
    blocks = np.arange(1, len(measures) + 1)[:, None]
    frames = per_block * blocks
    steps = np.maximum(1, frames - per_block)

    def of(table: Rows, first: int, count: int = 1) -> Rows:
        return table[:, first : first + count]

    level = of(totals, framing.LEVEL) // frames
    bands = of(totals, framing.BAND, framing.BANDS) // frames
    low, high = (of(bands, *span).sum(axis=1, keepdims=True) for span in ((2, 7), (9, 6)))
    return np.hstack(
        [
            level - framing.FRAME_CDB,
            np.maximum.accumulate(of(measures, framing.LEVEL)) // per_block - level,
            of(moved, framing.LEVEL) // steps,
            of(totals, framing.PEAK) // frames - level + framing.FRAME_CDB,
            of(totals, framing.CROSSINGS) * 125 // (16 * blocks),
            of(totals, framing.CENTROID) // frames * 125 * per_block // 512,
            of(totals, framing.SPREAD, 4) // (4 * frames),
            of(totals, framing.FLUX, 4) // (12 * blocks),
            of(moved, framing.BAND, framing.BANDS).reshape(-1, 4, 4).sum(axis=2) // (4 * steps),
            bands - (bands.sum(axis=1, keepdims=True) >> 4),
            bands @ _COSINES >> 15,
            low // 7 - high // 6,
            (low + high) // 13,
            np.zeros_like(low),
        ]
    )
