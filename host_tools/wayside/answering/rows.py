"""Classifying rows on the runtime that the user names."""

from pathlib import Path

import numpy as np

from wayside import audio
from wayside.answering.answers import Answers, PoolOptions, Progress
from wayside.answering.firmware import answer_with_firmware, sensed
from wayside.answering.vectorised import answer_in_floats, answer_with_twin
from wayside.dataset import Floats
from wayside.errors import WaysideError, suggest, warn
from wayside.modelfile import Classifier
from wayside.tables import match_columns, read_table

RUNTIMES = ("numpy", "cpython", "micropython", "pico", "float")


def read_rows(
    classifier: Classifier, path: str | Path, progress: Progress | None = None, stop: str = "none"
) -> tuple[list[str] | None, Floats]:
    """A table's rows as the model's attributes, or the names and rows of recordings.

    A recording's row is as far as a node would listen under `stop`, so classify it with no stop.
    """
    if audio.is_sound(path):
        if stop != "none":
            return audio.stopped_rows(classifier, path, stop, progress)
        return audio.recording_rows(classifier, path, progress)
    x = match_columns(read_table(path), classifier.attributes)
    if len(blank := np.flatnonzero(np.isnan(x).all(axis=1))):
        more = f" and {len(blank) - 1:,} more" if len(blank) > 1 else ""
        warn(
            f"{path}, row {blank[0] + 1}{more}: no attribute has a value, so the answer is only "
            "the prior. If that is no vehicle, delete the row."
        )
    return None, x


def classify(
    classifier: Classifier,
    x: Floats,
    options: PoolOptions | None = None,
    runtime: str = "numpy",
    progress: Progress | None = None,
) -> Answers:
    """Answer rows whose columns are `classifier.attributes`.

    `numpy` gives the firmware's answers to the bit, faster. `float` does the same job in float64
    on the file's tables. The other runtimes run the firmware itself.
    """
    options = options or PoolOptions()
    if runtime not in RUNTIMES:
        raise WaysideError(f"There is no runtime {runtime!r}. {suggest(runtime, RUNTIMES)}")
    if options.allowance_uj is not None and runtime == "float":
        raise WaysideError("The float runtime counts no energy. Use --steps, or another runtime.")
    if options.allowance_uj is not None and runtime == "numpy":
        runtime = "cpython"  # only the firmware has a ledger
    readings = classifier.readings(x)
    if runtime not in ("numpy", "float"):
        return answer_with_firmware(classifier, readings, [options], runtime, progress=progress)[0]
    readings, reads = sensed(classifier, readings, options.stop)
    if runtime == "float":
        return answer_in_floats(classifier, readings, reads, options)
    return answer_with_twin(classifier, readings, reads, options, progress)
