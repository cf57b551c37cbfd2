"""Having the firmware's audio source hear clips, and stop as a node would."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from wayside.audio.folder import files_of
from wayside.audio.model import front_end_of
from wayside.audio.windows import read_window
from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside_node.audio.framing import BLOCK, SENSORS
from wayside_node.model import MISSING
from wayside_node.sensing.plan import AFTER_WINDOWS, margin_thresholds
from wayside_node.service import tape
from wayside_sim.sound import Counts, Playback

Heard = tuple[list[int], int, list[int]]


def with_twin(classifier: Classifier, clip: Counts, sensors: Sequence[int], stop: str) -> Heard:
    """The firmware on CPython, with the NumPy twin as its kernel."""
    counts = np.zeros((len(clip), len(SENSORS)), np.uint16)
    counts[:, sensors] = clip
    # With the clock standing still, the stream is never late.
    playback = Playback([], lambda: 0, lambda _: None, counts, range(len(SENSORS)))
    return tape.hear(classifier.model, playback.open(sensors), len(clip) // BLOCK, stop, playback)


def stopped_rows(
    classifier: Classifier,
    path: str | Path,
    stop: str,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[list[str], Floats]:
    """As `recording_rows`, with what a node would have when `stop` ends its listening."""
    options = front_end_of(classifier, Path(path))[1]
    if stop == "margin" and margin_thresholds(classifier.model, AFTER_WINDOWS) is None:
        raise WaysideError(f"{classifier.name}: has no margin stop. Train it on more clips.")
    folder, names = files_of(Path(path))
    readings = np.empty((len(names), len(classifier.attributes)))
    for row, name in enumerate(names):
        clip = read_window(folder / name, options)
        readings[row] = with_twin(classifier, clip, options.sensors, stop)[0]
        if progress:
            progress(row + 1, len(names))
    values = readings / 10.0 ** np.array(classifier.model.scales)
    return names, np.where(readings == MISSING, np.nan, values)
