"""Comparing the features that each runtime hears with the NumPy twin's."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from wayside.audio.folder import files_of
from wayside.audio.model import front_end_of
from wayside.audio.recordings import clip_windows
from wayside.audio.windows import read_window
from wayside.modelfile import Classifier
from wayside_node.audio.framing import BLOCK

_PARITY_BLOCKS = 96  # 12 s of each clip, which fits a Pico's flash beside the model
_SCRIPT = """
import json
from wayside_node.audio import kernel
from wayside_node.service import tape
from wayside_node.model import Model
model, chosen = Model(open("model", "rb"), "the model", 0), kernel.choose_kernel()
print(json.dumps([chosen.name, tape.hear(model, open("clip", "rb"), chosen)]))
"""


def feature_parity(
    classifier: Classifier,
    path: str | Path,
    runtimes: Sequence[str],
    most_clips: int = 3,
) -> Iterator[tuple[str, str, int, str | None]]:
    """For each runtime: its name, its kernel, how many clips it heard, and the first difference.

    Clips are taken at even intervals (all of them for 0), and compared with the NumPy twin.
    """
    from wayside.device.build import firmware_tree
    from wayside_sim.runtimes import run_script

    front, options = front_end_of(classifier, Path(path))
    folder, names = files_of(Path(path))
    count = min(len(names), most_clips or len(names))
    for runtime in runtimes:
        kernel, difference = "", None
        for index in np.linspace(0, len(names) - 1, count).round().astype(int):
            clip = read_window(folder / names[index], options)[: _PARITY_BLOCKS * BLOCK]
            clip = clip[: len(clip) // BLOCK * BLOCK]
            files = {"model": classifier.blob, "clip": clip.astype("<u2").tobytes()}
            kernel, heard = json.loads(
                run_script(runtime, _SCRIPT, firmware_tree(runtime) | files)
            )
            expected = classifier.readings(clip_windows(clip, options.sensors, front.codes)[-1])
            if difference := _first_difference(classifier, names[index], expected, heard):
                break
        yield runtime, kernel, count, difference


def _first_difference(
    classifier: Classifier, clip: str, expected: Iterable[int], found: Iterable[int]
) -> str | None:
    for attribute, want, got in zip(classifier.attributes, expected, found, strict=True):
        if want != got:
            return f"{clip}, {attribute.name}: {got} instead of {want}"
    return None
