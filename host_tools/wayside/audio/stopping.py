"""The margin stop for clips: how little of each would give the same label."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayside.audio.model import recording_rows, window_rows
from wayside.audio.recordings import Recordings
from wayside.dataset import Floats, Ints
from wayside.errors import WaysideError
from wayside.learn import margin
from wayside.learn.folds import inner_folds
from wayside.modelfile import Classifier, with_sections
from wayside.twin import Twin
from wayside_node.audio.framing import WINDOW_BLOCKS
from wayside_node.model import layout
from wayside_node.sensing import plan

_FOLDS = 3
_MOST_WINDOWS = 20  # with thresholds of their own; the last one holds from there on
STOP_BYTES = layout.LISTING_BYTES + 4 * (3 + _MOST_WINDOWS)
"""The most that `with_margin_stop` adds to a model."""


@dataclass(frozen=True, eq=False)
class Listening:
    """Clips by windows: what a model makes of each clip so far. A short clip keeps its last."""

    leads: Ints
    """Naive Bayes's lead in the model's entry units, or 0 once the clip is over."""
    labels: Ints
    """The final label, after every SPODE, were listening to stop there."""
    blocks: Ints
    """How much has been heard."""

    def stopped(self, thresholds: Ints) -> tuple[Ints, Ints]:
        """Each clip's label and blocks heard under the margin stop."""
        at = np.arange(len(self.leads)), margin.steps_taken(self.leads, thresholds) - 1
        return self.labels[at], self.blocks[at]


def listen(classifier: Classifier, recordings: Recordings, windows: int = 0) -> Listening:
    """Follow each clip window by window, for at least `windows` of them."""
    counts = np.array([len(rows) for rows in recordings.windows])
    columns = [recordings.attributes.index(attribute) for attribute in classifier.attributes]
    readings = classifier.readings(np.vstack(recordings.windows)[:, columns].astype(float))
    twin = Twin(classifier.model)
    leads = margin.leads(twin.nb_costs(readings)) // classifier.model.entry_unit
    window = np.arange(max(windows, counts.max()))
    rows = (np.cumsum(counts) - counts)[:, None] + np.minimum(window, counts[:, None] - 1)
    return Listening(
        np.where(window < counts[:, None] - 1, leads[rows], 0),
        twin.costs(readings).argmin(axis=1)[rows],
        np.minimum((window + 1) * WINDOW_BLOCKS, recordings.blocks[:, None]),
    )


def stopped_rows(
    classifier: Classifier,
    path: str | Path,
    stop: str,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[list[str], Floats]:
    """As `recording_rows`, with each clip cut where `stop` would end the listening.

    Only the margin stop cuts a clip, since more sound could change any feature.
    """
    if stop != "margin":
        return recording_rows(classifier, path, progress)
    thresholds = plan.margin_thresholds(classifier.model, plan.AFTER_WINDOWS)
    if thresholds is None:
        cure = "Leave out --stop." if classifier.against_road else "Train it on more clips."
        raise WaysideError(f"{classifier.name}: has no margin stop. {cure}")
    names, clips = window_rows(classifier, path, progress)
    twin, stopped = Twin(classifier.model), []
    for rows in clips:
        leads = margin.leads(twin.nb_costs(classifier.readings(rows)))
        leads //= classifier.model.entry_unit
        stopped.append(rows[margin.steps_taken(leads[None], np.array(thresholds))[0] - 1])
    return names, np.array(stopped)


class Calibration:
    """Leads and answers on clips that the model which gave them had not heard."""

    def __init__(
        self, recordings: Recordings, refit: Callable[[Recordings], Classifier], seed: int = 0
    ) -> None:
        longest = max(map(len, recordings.windows))
        # How far a running mean may still move, in the standard deviations of one window's.
        heard = np.arange(1, min(longest, _MOST_WINDOWS) + 1)
        self._shape = np.sqrt(1 / heard - 1 / (longest + 1))
        shape = self._shape[np.minimum(np.arange(longest), len(heard) - 1)]
        self._leads, self._agrees = [], []
        for train, test in inner_folds(recordings, _FOLDS, seed):
            if len(np.unique(recordings.y[train])) > 1:
                classifier = refit(recordings.take(train))
                held_out = listen(classifier, recordings.take(test), longest)
                self._leads.append(held_out.leads * classifier.model.entry_unit / shape)
                self._agrees.append(held_out.labels == held_out.labels[:, -1:])

    def thresholds(self, classifier: Classifier, disagreement: float) -> Ints | None:
        """None if there were too few clips to hold any out."""
        if not self._leads:
            return None
        level = margin.calibrate(np.vstack(self._leads), np.vstack(self._agrees), disagreement)
        return margin.thresholds(level / classifier.model.entry_unit, self._shape)


def with_margin_stop(
    blob: bytes,
    recordings: Recordings,
    refit: Callable[[Recordings], Classifier],
    disagreement: float = margin.DEFAULT_DISAGREEMENT,
    seed: int = 0,
) -> tuple[bytes, str]:
    """The model with a threshold for each listening window, and a sentence on what that saves.

    `disagreement` is how often stopping may change the final label. `refit` trains as `blob` was.
    """
    margin.check_disagreement(disagreement)
    classifier = Classifier(blob)
    thresholds = Calibration(recordings, refit, seed).thresholds(classifier, disagreement)
    if thresholds is None:
        return blob, "There are too few clips to hold any out, so the model has no margin stop."
    saved = (
        1 - listen(classifier, recordings).stopped(thresholds)[1].sum() / recordings.blocks.sum()
    )
    section = margin.stop_section(thresholds, plan.AFTER_WINDOWS, disagreement)
    return with_sections(blob, {b"STOP": section}, required=False), (
        f"The margin stop, set to change {100 * disagreement:g}% of held-out labels, saves "
        f"{saved:.0%} of these clips in `classify --stop margin`. A node hears them whole."
    )
