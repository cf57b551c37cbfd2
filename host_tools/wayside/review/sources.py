"""Placing the given recordings on a count's `time_s`.

The table's file names are only matched against the given files, and are never opened themselves.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wayside.audio import card
from wayside.audio.decoding import length_s, open_sound
from wayside.audio.folder import files_of
from wayside.audio.stamps import stamp_in_name
from wayside.dataset import Floats
from wayside.errors import WaysideError, warn

_SLACK_S = 1.0  # between a file's stated length and its decoded one


class Source(NamedTuple):
    path: Path
    start_s: float
    end_s: float
    """Until a file has been measured, the time of its last vehicle."""


def _files(recordings: Sequence[Path]) -> list[Path]:
    found = (folder / name for folder, names in map(files_of, recordings) for name in names)
    return list({file.resolve(): file for file in found}.values())


def lone_source(table: str, recordings: Sequence[Path], last_s: float) -> list[Source]:
    """For a table that names no file."""
    if len(files := _files(recordings)) != 1:
        raise WaysideError(f"{table}: has no column 'file', so it is of one recording. Give that.")
    return [Source(files[0], 0.0, _end_s(table, Source(files[0], 0.0, last_s)))]


def named_sources(
    table: str,
    recordings: Sequence[Path],
    places: Iterable[tuple[str, float, float]],
    heard_s: Floats,
) -> list[Source]:
    """`places` are each row's `file`, `time_s` and `file_s`."""
    starts_s: dict[str, float] = {}
    times_s: dict[str, list[float]] = {}
    for name, time_s, file_s in places:
        starts_s.setdefault(name := name.replace("\\", "/"), round(time_s - file_s, 2))
        times_s.setdefault(name, []).append(time_s)
    spans_s = sorted((min(own), max(own)) for own in times_s.values())
    if any(later[0] < earlier[1] - _SLACK_S for earlier, later in pairwise(spans_s)):
        raise WaysideError(
            f"{table}: its files overlap in time_s, as if several counts had been joined. Review "
            "each count's own table."
        )
    files = _files(recordings)
    path_of = _paired(table, list(starts_s), files)
    sources = [Source(path, starts_s[name], max(times_s[name])) for name, path in path_of.items()]
    sources += _without_vehicles(set(files) - set(path_of.values()), sources, heard_s)
    sources.sort(key=lambda source: source.start_s)
    # Opening each of a day's thousand files is slow, and the table says as much if all are here.
    all_here = len(heard_s) and len(path_of) == len(starts_s) and 1 < len(sources) == len(files)
    placed = []
    for one, next_s in zip(sources, [*(s.start_s for s in sources[1:]), np.inf], strict=True):
        end_s = next_s if all_here else min(next_s, _end_s(table, one))
        # A file that was cut off states more than `count` could hear of it.
        heard_until_s = max(heard_s[heard_s[:, 0] < end_s - _SLACK_S, 1], default=np.inf)
        placed.append(one._replace(end_s=float(min(end_s, max(heard_until_s, one.end_s)))))
    return placed


def _paired(table: str, names: Sequence[str], files: Sequence[Path]) -> dict[str, Path]:
    if len(names) == len(files) == 1 and Path(names[0]).stem == files[0].stem:
        return {names[0]: files[0]}  # perhaps converted since
    by_ending: dict[str, list[Path]] = {}
    for path in files:
        parts = path.absolute().parts
        for first in range(len(parts)):
            by_ending.setdefault("/".join(parts[first:]), []).append(path)
    path_of = {name: by_ending[name][0] for name in names if len(by_ending.get(name, ())) == 1}
    if not path_of:
        raise WaysideError(
            f"{table}: is a count of {names[0]}, which is not among the recordings. Give the "
            "files or the folder that `wayside count` was given."
        )
    if lacking := [name for name in names if name not in path_of]:
        warn(
            f"{table}: {len(lacking):,} of its {len(names):,} recordings were not given, such as "
            f"{lacking[0]}. Their vehicles are not shown."
        )
    return path_of


def _began(path: Path) -> datetime | None:
    stamp = stamp_in_name(path) or card.sources([path])[0].stamp
    return stamp.time.replace(tzinfo=None) if stamp else None


def _without_vehicles(paths: set[Path], known: list[Source], heard_s: Floats) -> list[Source]:
    """No row names them, so their own dates place them. They may hide missed vehicles."""
    if not paths or (first := _began(known[0].path)) is None:
        return []
    found: list[Source] = []
    for path in sorted(paths):
        if began := _began(path):
            start_s = round(known[0].start_s + (began - first).total_seconds(), 2)
            heard = (heard_s[:, 0] <= start_s + _SLACK_S) & (start_s + _SLACK_S < heard_s[:, 1])
            taken = any(s.start_s - _SLACK_S < start_s < s.end_s + _SLACK_S for s in known)
            if heard.any() and not taken:
                found.append(Source(path, max(0, start_s), start_s))
    return found


def _end_s(table: str, source: Source) -> float:
    last_s = source.end_s - source.start_s
    with open_sound(source.path) as sound:
        lasts_s = sound.stated_s
    if last_s > lasts_s:
        lasts_s = length_s(source.path)  # slow, but some files understate their length
    if last_s > lasts_s + _SLACK_S:
        raise WaysideError(
            f"{source.path}: ends after {lasts_s:,.0f} s, and {table} has a vehicle at "
            f"{last_s:,.0f} s. Give the recording that was counted."
        )
    return round(source.start_s + max(lasts_s, last_s), 2)
