"""From recordings to their vehicles."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike

from wayside.audio.card import Source, sources
from wayside.counting import quality
from wayside.counting.cautions import cautions_of
from wayside.counting.finding import Findings, Found, Task, find
from wayside.counting.labels import background_of, labels_of, note_of
from wayside.counting.maps import MapKeeper
from wayside.counting.options import CountOptions
from wayside.counting.result import Count, Counted, Detail
from wayside.counting.setup import set_up
from wayside.counting.speeds import Lane, lanes_of
from wayside.counting.stream import CHUNK, Stream
from wayside.counting.timeline import timeline_of
from wayside.counting.workers import workers
from wayside.errors import warn
from wayside.modelfile import Classifier
from wayside.tables.counted import SKEWED
from wayside_node.audio.framing import RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT

_WORTH_A_CORE_S = 4 * CHUNK // RATE_HZ  # less is counted before a worker has started
_CLIPPED_WITHIN_S = 1.5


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
            continue
        details.append(detail := _detail(one, lanes[one.direction], stream))
        spoilt = quality.CLIPPED in detail.doubts or quality.WIND in detail.doubts
        vehicles.append(vehicle._replace(label=None, confidence=None) if spoilt else vehicle)
    cautions = [f"{name}: {text}." for text in cautions_of(setup, parts, details, stream)]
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
