"""The part of a clip that a node would take as the sound about a vehicle's passing."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside.audio.clips import AudioOptions, read_clip
from wayside_node.audio.channel import Channel
from wayside_node.audio.framing import BLOCK
from wayside_node.audio.peaks import loudness
from wayside_sim.sound import Counts
from wayside_sim.twins import audio_twin

_SMOOTHING = (1, 2, 2, 2, 1)  # as in `Peaks.hear`
_CHANNELS = (Channel(0), Channel(1))


def about_passing(measures: NDArray[Any], sensor: int, half_window: int, shift: int = 0) -> slice:
    """The blocks about the loudest, or `shift` blocks later. With no window, all of them."""
    if not half_window:
        return slice(0, len(measures))
    levels = np.asarray(loudness(measures.T, _CHANNELS[sensor]))  # type: ignore[arg-type]
    smooth = np.convolve(np.pad(levels, 2, "edge"), _SMOOTHING, "valid") // sum(_SMOOTHING)
    middle = int(np.clip(smooth.argmax() + shift, 0, len(measures) - 1))
    return slice(max(0, middle - half_window), middle + half_window)


def read_window(path: str | Path, options: AudioOptions) -> Counts:
    """As `read_clip`, but only the part that a model with those options hears."""
    return window_of(read_clip(path, options), options)


def window_of(clip: Counts, options: AudioOptions) -> Counts:
    sensor = options.sensors[0]
    if not options.half_window:
        return clip
    blocks = about_passing(audio_twin.measure(clip[:, 0], sensor), sensor, options.half_window)
    return clip[blocks.start * BLOCK : blocks.stop * BLOCK]
