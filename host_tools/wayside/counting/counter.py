"""From recordings to their vehicles."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from os import PathLike
from typing import NamedTuple

import numpy as np

from wayside.audio.card import Source, sources
from wayside.counting import quality
from wayside.counting.finding import Findings, Found, Task, find
from wayside.counting.labels import ModelNote, background_of, labels_of, note_of
from wayside.counting.maps import MapKeeper, SoundMap
from wayside.counting.options import CountOptions
from wayside.counting.setup import Setup, set_up
from wayside.counting.speeds import Lane, lanes_of
from wayside.counting.stream import CHUNK, Stream
from wayside.counting.timeline import timeline_of
from wayside.counting.workers import workers
from wayside.errors import warn
from wayside.modelfile import Classifier
from wayside.tables.counted import SKEWED
from wayside.tables.table import fold
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT, WITHIN_S, Crossing, Scores, score

_WORTH_A_CORE_S = 4 * CHUNK // RATE_HZ  # less is counted before a worker has started
_CLIPPED_WITHIN_S = 1.5


class Counted(NamedTuple):
    """One vehicle. What is not known is None."""

    time_s: float
    """Its closest approach, from the start of the first file."""
    direction: str | None
    speed_kmh: float | None
    label: str | None
    confidence: int | None
    """The label's probability, in percent."""


class Detail(NamedTuple):
    """Where and how a vehicle was heard. docs/counting.md describes these columns."""

    file: str
    file_s: float
    microphones: int
    geometry: str
    doubts: tuple[str, ...]


@dataclass(frozen=True)
class Count:
    recording: str
    start: datetime | None
    start_from: str
    heard: list[tuple[float, float]]
    """Each stretch's start and end, as `time_s`."""
    setup: Setup
    lanes_m: tuple[float | None, float | None]
    model: ModelNote
    vehicles: list[Counted]
    details: list[Detail]
    """One for each of `vehicles`."""
    background: list[Counted]
    """Sounds that were found, and that the model took for no vehicle."""
    maps: list[SoundMap]
    classes: tuple[str, ...]
    cautions: list[str]
    """The warnings about the sound."""

    @property
    def duration_s(self) -> float:
        return self.heard[-1][1] if self.heard else 0.0

    @property
    def heard_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.heard)

    @property
    def local(self) -> bool:
        """Whether `start` has the road's offset from UTC. Recorders write UTC anywhere."""
        ahead = self.start.utcoffset() if self.start else None
        return bool(ahead) or (ahead is not None and self.start_from == "--start")

    def scores(self, truth: Iterable[Crossing]) -> Scores:
        """Against the vehicles that really passed. Letter case does not tell labels apart."""
        truth, edges_s = list(truth), np.reshape(self.heard, (-1, 2)) + np.r_[-WITHIN_S, WITHIN_S]
        within = [t for t in truth if ((edges_s[:, 0] <= t[0]) & (t[0] <= edges_s[:, 1])).any()]
        if len(within) < len(truth):
            warn(
                f"{self.recording}: ends at {self.duration_s:,.0f} s, and did not hear "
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
    recording: str | PathLike[str] | Sequence[str | PathLike[str]],
    classifier: Classifier | None = None,
    options: CountOptions | None = None,
    progress: Callable[[int, int], None] | None = None,
    maps: bool = False,
) -> Count:
    """Find the vehicles in a file, a folder, or several as one survey, in order of time.

    With no `classifier` they have no label. `progress` hears of seconds done. With `maps`, some
    minutes of what the detector saw are kept, to be drawn.
    """
    paths = [str(recording)] if isinstance(recording, str | PathLike) else [*map(str, recording)]
    found = sources(paths)
    return count_sources(paths[0], found, classifier, options or CountOptions(), progress, maps)


def count_sources(
    name: str,
    files: Sequence[Source],
    classifier: Classifier | None,
    options: CountOptions,
    progress: Callable[[int, int], None] | None,
    maps: bool,
) -> Count:
    """`name` stands for them all in messages."""
    timeline = timeline_of(files, options.start)
    stated_s = sum(source.stated_s for source, _ in timeline.files)
    parts: list[Findings] = []
    keeper, done_s = MapKeeper(), 0.0
    with workers(math.ceil(stated_s / _WORTH_A_CORE_S)) as cores:
        setup = set_up(name, timeline, classifier, options)
        speeds = bool(options.lanes_m or options.known_kmh)
        task = Task(setup, classifier.blob if classifier else None, speeds, maps)
        stream = setup.stream(timeline)
        for part in cores.map(partial(find, task), stream.chunks()):
            if part.sound_map:
                keeper.add(part.sound_map)
            parts.append(part._replace(sound_map=None))
            done_s += part.own_s
            if progress:
                progress(round(done_s), round(max(done_s, stated_s)))
    for problem in stream.problems:
        warn(problem)
    found = [one for part in parts for one in part.vehicles]
    readings = [part.readings for part in parts if part.vehicles]
    labels = labels_of(name, classifier, readings, [one.direction for one in found])
    lanes = lanes_of(name, found, setup.pairing, options)
    vehicles, details, background = [], [], []
    for one, label in sorted(zip(found, labels, strict=True), key=lambda each: each[0].time_s):
        vehicle = Counted(one.time_s, one.direction, lanes[one.direction].speed_kmh(one), *label)
        if vehicle.label and vehicle.label == background_of(classifier):
            background.append(vehicle)
        else:
            vehicles.append(vehicle)
            details.append(_detail(one, lanes[one.direction], stream))
    cautions = [f"{name}: {text}." for text in _cautions(setup, parts, details, stream)]
    for caution in cautions:
        warn(caution)
    return Count(
        name,
        timeline.start,
        timeline.start_from,
        [(round(start_s, 3), round(end_s, 3)) for start_s, end_s in stream.heard],
        setup,
        (lanes[RIGHT].distance_m, lanes[LEFT].distance_m),
        note_of(classifier),
        vehicles,
        details,
        background,
        keeper.maps,
        classifier.classes if classifier else (),
        cautions,
    )


def _detail(one: Found, lane: Lane, stream: Stream) -> Detail:
    at = bisect_right(stream.placed, one.time_s, key=lambda placed: placed[0])
    _, start_s, source = stream.placed[max(0, at - 1)]
    first, end = (
        bisect_left(stream.clipped_s, one.time_s + side * _CLIPPED_WITHIN_S) for side in (-1, 1)
    )
    return Detail(
        source.name,
        round(max(0.0, one.time_s - start_s), 3),
        2 if one.direction else 1,
        SKEWED if one.moved and one.direction else lane.geometry,
        (quality.CLIPPED,) * (first < end) + one.doubts,
    )


def _cautions(
    setup: Setup, parts: list[Findings], details: list[Detail], stream: Stream
) -> Iterator[str]:
    pairing = setup.pairing
    alone = sum(detail.microphones == 1 for detail in details)
    moved_s = [one.time_s for part in parts for one in part.vehicles if one.moved]
    when = "at first " * bool(moved_s)
    if pairing.dead:
        yield f"{when}channel {setup.channels[1 - pairing.lone] + 1} is silent, or hears no road"
    elif pairing.note:
        yield pairing.note if pairing.geometry else when + pairing.note
    if any(quality.COMPRESSED in detail.doubts for detail in details) and pairing.merged_hz:
        yield (
            f"its channels are alike above {pairing.merged_hz:,} Hz, as hard compression leaves "
            "them, so only the sound below is followed. WAV or FLAC is better"
        )
    if moved_s:
        yield (
            f"the microphones' geometry changes, first at about {min(moved_s):,.0f} s. "
            f"{len(moved_s):,} vehicles were counted with the new one, and have no speed"
        )
    for fault in dict.fromkeys(fault for part in parts for fault in part.faults if alone):
        yield f"at times {fault}"
    if alone:
        which = "it" if alone == len(details) else f"{alone:,} of the {len(details):,} vehicles"
        yield (
            f"one microphone counted {which}, with no directions or speeds. Such a count is "
            "rough: it can be a quarter too low on a busy road, or too high among other sounds"
        )
    yield from quality.warnings_of([detail.doubts for detail in details])
    if stream.clipped_s and not any(quality.CLIPPED in detail.doubts for detail in details):
        yield f"{len(stream.clipped_s):,} s of the recording clip, but no vehicle that was counted"
    if not details and stream.heard and max(part.loud_db for part in parts) < quality.FAINT_DB:
        yield "the sound is too faint to count. Check the microphone and the recorder's gain"
