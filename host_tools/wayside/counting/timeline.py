"""Where each file falls in a survey's time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from wayside.audio.card import Source
from wayside.errors import WaysideError, warn

_SET_SINCE = 2005  # an earlier year is a clock that was never set


@dataclass(frozen=True)
class Timeline:
    files: list[tuple[Source, float | None]]
    """Each with its start in the survey, or None if it follows the one before."""
    start: datetime | None
    start_from: str
    """What gave the start: `--start`, or something in the files."""


def timeline_of(found: Sequence[Source], start: datetime | None) -> Timeline:
    """`start` moves the first file there, and the others keep their distances from it."""
    good = [source for source in found if not source.fault]
    if not good:
        raise WaysideError(found[0].fault)
    for source in found:
        if source.fault:
            warn(f"{source.fault} It is left out, and its time was not heard.")
    dated = [(source, source.stamp) for source in good if source.stamp]
    if not dated:
        if len(good) > 1:
            warn(
                f"{good[0].path}: neither it nor the other files say when they began, so they are "
                "taken to follow each other with no gap, by name. If there were gaps, name each "
                "file after its start, as in 20260504_073000.wav."
            )
        return Timeline([(source, None) for source in good], start, "--start" * bool(start))
    for source in good[len(dated) :]:
        warn(
            f"{source.path}: does not say when it began, as the other files do, so it is left "
            "out. Name it after its start, as in 20260504_073000.wav."
        )
    first = (found[0].stamp or dated[0][1]).time  # a damaged file's, if that came first
    starts_s = [(stamp.time - first).total_seconds() for _, stamp in dated]
    files: list[tuple[Source, float | None]] = [
        (source, None if start and at and starts_s[at] == starts_s[at - 1] else starts_s[at])
        for at, (source, _) in enumerate(dated)
    ]
    if start:
        return Timeline(files, start, "--start")
    if first.year < _SET_SINCE:
        warn(
            f"{found[0].path}: is dated {first:%Y-%m-%d}. If its clock was not set, give --start."
        )
    kinds = Counter(stamp.source for _, stamp in dated)
    whose = "the file's " if len(dated) == 1 else "each file's "
    return Timeline(files, first, whose + " or ".join(kind for kind, _ in kinds.most_common()))
