"""Having the firmware's audio source hear clips: to stop as a node would, and for parity."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from wayside.audio.clips import read_clip
from wayside.audio.folder import files_of
from wayside.audio.model import front_end_of
from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.modelfile import Classifier
from wayside_node.audio.layout import BLOCK, SENSORS
from wayside_node.model import MISSING
from wayside_node.sensing.plan import AFTER_WINDOWS, margin_thresholds
from wayside_node.service import tape
from wayside_sim.sound import Counts, Playback

Heard = tuple[list[int], int, list[int]]

_PARITY_BLOCKS = 96  # 12 s of each clip, which fits a Pico's flash beside the model
# Only numbers and a checked stop rule are formatted into this.
_SCRIPT = """
import json
from wayside_node.audio import kernel
from wayside_node.service import tape
from wayside_node.model import Model
model, chosen = Model(open("model", "rb"), "the model", 0), kernel.choose_kernel()
heard = tape.hear(model, tape.FileStream(open("clip", "rb"), {lanes}), {blocks}, {stop!r}, chosen)
print(json.dumps([chosen.name, heard]))
"""


def _with_twin(classifier: Classifier, clip: Counts, sensors: Sequence[int], stop: str) -> Heard:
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
        clip = read_clip(folder / name, options)
        readings[row] = _with_twin(classifier, clip, options.sensors, stop)[0]
        if progress:
            progress(row + 1, len(names))
    values = readings / 10.0 ** np.array(classifier.model.scales)
    return names, np.where(readings == MISSING, np.nan, values)


def feature_parity(
    classifier: Classifier,
    path: str | Path,
    runtimes: Sequence[str],
    stop: str = "none",
    most_clips: int = 3,
) -> Iterator[tuple[str, str, int, str | None]]:
    """For each runtime: its name, its kernel, how many clips it heard, and the first difference.

    Clips are taken at even intervals (all of them for 0), and compared with the NumPy twin.
    """
    from wayside.device.build import firmware_tree
    from wayside_sim.runtimes import run_script

    options = front_end_of(classifier, Path(path))[1]
    folder, names = files_of(Path(path))
    count = min(len(names), most_clips or len(names))
    for runtime in runtimes:
        kernel, difference = "", None
        for index in np.linspace(0, len(names) - 1, count).round().astype(int):
            clip = read_clip(folder / names[index], options)[: _PARITY_BLOCKS * BLOCK]
            script = _SCRIPT.format(lanes=clip.shape[1], blocks=len(clip) // BLOCK, stop=stop)
            files = {"model": classifier.blob, "clip": clip.astype("<u2").tobytes()}
            kernel, heard = json.loads(run_script(runtime, script, firmware_tree(runtime) | files))
            expected = _with_twin(classifier, clip, options.sensors, stop)
            if difference := _first_difference(classifier, names[index], expected, heard):
                break
        yield runtime, kernel, count, difference


def _first_difference(
    classifier: Classifier, clip: str, expected: Heard, found: Heard
) -> str | None:
    names = [attribute.name for attribute in classifier.attributes]
    names = ["listening in ms", *names, "features' energy in uJ", "deciding's energy in uJ"]
    ours, theirs = ([ms, *readings, *counted] for readings, ms, counted in (expected, found))
    for name, want, got in zip(names, ours, theirs, strict=True):
        if want != got:
            return f"{clip}, {name}: {got} instead of {want}"
    return None
