"""From a recording to its vehicles."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayside.answering.answers import PoolOptions, Progress
from wayside.answering.vectorised import answer_with_twin
from wayside.audio.decoding import open_sound
from wayside.counting.maps import MapKeeper, SoundMap
from wayside.counting.reading import pieces
from wayside.counting.setup import CountOptions, Setup, set_up
from wayside.counting.treble import without_treble
from wayside.errors import warn
from wayside.modelfile import Classifier
from wayside.tables.table import fold
from wayside_node.audio.framing import RATE_HZ
from wayside_node.audio.front_end import FrontEnd
from wayside_sim.scoring import WITHIN_S, Crossing, Scores, score
from wayside_sim.sound.counts import MID_RAIL, to_counts
from wayside_sim.sound.passes import Pass, PassFinder

_CLIPPED_SHARE = 0.01
_AT_ONCE = 256  # passes, whose readings are then let go


class Counted(NamedTuple):
    """One vehicle. What is not known is None."""

    time_s: float
    """Its closest approach, from the start of the recording."""
    direction: str | None
    speed_kmh: float | None
    label: str | None
    confidence: int | None
    """The label's probability, in percent."""


@dataclass(frozen=True)
class Count:
    recording: str
    duration_s: float
    setup: Setup
    vehicles: list[Counted]
    background: list[Counted]
    """Sounds that were found, and that the model took for no vehicle."""
    maps: list[SoundMap]
    classes: tuple[str, ...]

    def scores(self, truth: Iterable[Crossing]) -> Scores:
        """Against the vehicles that really passed. Letter case does not tell labels apart."""
        truth = list(truth)
        within = [one for one in truth if one.time_s <= self.duration_s + WITHIN_S]
        if len(within) < len(truth):
            warn(
                f"{self.recording}: ends at {self.duration_s:,.0f} s, before "
                f"{len(truth) - len(within):,} of the true times. They are left out: check that "
                "they are this recording's, and count from its start."
            )
        within, told = _folded(within), _folded(self.vehicles)
        if {one.label for one in within}.isdisjoint(map(fold, self.classes)):
            within = [one._replace(label=None) for one in within]  # they are not the model's
        return score(within, told)


def _folded(vehicles: Iterable[Crossing | Counted]) -> list[Crossing]:
    return [Crossing(*one[:3], one.label and fold(one.label)) for one in vehicles]


def count(
    recording: str | Path,
    classifier: Classifier | None = None,
    options: CountOptions | None = None,
    progress: Progress | None = None,
    maps: bool = False,
) -> Count:
    """Find a recording's vehicles as a node that is always listening would, in order of time.

    With no `classifier` they have no label. `progress` hears of seconds done. With `maps`, some
    minutes of what the detector saw are kept, to be drawn.
    """
    name, options = str(recording), options or CountOptions()
    with open_sound(recording) as sound:
        channels, length_s = sound.channels, sound.stated_s
    setup = set_up(name, channels, classifier, options)
    finder = PassFinder(
        microphones=len(setup.microphones),
        spacing_m=setup.spacing_m or 0.3,
        lanes_m=options.lanes_m,
        model=classifier.model if classifier else None,
        geophone=bool(setup.geophone),
        on_map=(lambda first_s, rows: keeper.add(first_s, rows)) if maps else None,
    )
    keeper: MapKeeper = MapKeeper(length_s, finder.frame_s)
    found: list[Counted] = []
    waiting: list[Pass] = []
    samples = clipped = 0
    for piece in pieces(name, setup.microphones + setup.geophone):
        if setup.gain_db:  # a recorder's offset must not be amplified into a rail
            piece = (piece - piece.mean(axis=0)) * np.float32(10 ** (setup.gain_db / 20))
        clipped += int(np.sum(np.abs(piece[:, 0]) >= MID_RAIL - 1))
        samples += len(piece)
        waiting += finder.feed(to_counts(without_treble(piece, setup.merged_hz)))
        if len(waiting) >= _AT_ONCE:
            found += _labelled(waiting, classifier)
            waiting = []
        if progress:
            progress(samples // RATE_HZ, round(length_s))
    found += _labelled(waiting + finder.finish(), classifier)
    for text in dict.fromkeys(text for code, text in finder.warnings if code != "clipping"):
        warn(f"{name}: {text}.")
    if clipped > _CLIPPED_SHARE * samples:
        warn(f"{name}: {clipped / samples:.0%} of it is clipped. Lower the recorder's gain.")
    duration_s = samples / RATE_HZ
    found = sorted((one for one in found if 0 <= one.time_s <= duration_s), key=lambda one: one[0])
    rejected = _background(classifier)
    return Count(
        name,
        duration_s,
        setup,
        [one for one in found if one.label not in rejected],
        [one for one in found if one.label in rejected],
        keeper.maps(finder.delays_ms.tolist()),
        classifier.classes if classifier else (),
    )


def _background(classifier: Classifier | None) -> list[str]:
    index = FrontEnd(classifier.model).background if classifier else -1
    return [classifier.classes[index]] if classifier and index >= 0 else []


def _labelled(passes: list[Pass], classifier: Classifier | None) -> list[Counted]:
    """Each gets every SPODE, as on a node with no limit on its effort."""
    answers: dict[int, tuple[str, int]] = {}
    heard = [index for index, one in enumerate(passes) if one.readings is not None]
    if classifier and heard:
        readings = np.array([passes[index].readings for index in heard], np.int32)
        answered = answer_with_twin(classifier, readings, np.zeros(0, int), PoolOptions())
        for index, label, shares in zip(
            heard, answered.labels, answered.probabilities, strict=True
        ):
            answers[index] = classifier.classes[label], int(100 * shares[label] + 0.5)
    return [
        Counted(
            round(one.time_s, 3),
            one.direction or None,
            one.speed_kmh,
            *answers.get(index, (None, None)),
        )
        for index, one in enumerate(passes)
    ]
