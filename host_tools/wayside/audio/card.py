"""A recorder's files and folders as one survey: which there are, and in what order."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from wayside.audio.decoding import open_sound
from wayside.audio.folder import SUFFIXES, walk
from wayside.audio.stamps import Stamp, stamp_in_name, stamp_of
from wayside.errors import WaysideError

# An AudioMoth stands this block in for a silence: 32 samples of 1 or -1, and 224 of 0.
_SILENCE = re.compile(rb"(?:\x01\x00|\xff\xff){32}\x00{448}")


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """Its path under the folder that all the files share: the table's column `file`."""
    stamp: Stamp | None
    channels: int = 0
    stated_s: float = 0.0
    fault: str = ""
    """Why it cannot be counted."""


def sources(paths: Iterable[str | Path]) -> list[Source]:
    """The sound files that are named, or are in those folders, by start and then by name.

    If some stamps have a zone, those with none are given the first one's.
    """
    files = list({file.resolve(): file for path in paths for file in _files(Path(path))}.values())
    if not files:
        raise WaysideError("Name a recording, or a folder of them.")
    root = os.path.commonpath([Path(os.path.abspath(file)).parent for file in files])
    found = [_source(file, Path(os.path.relpath(file, root)).as_posix()) for file in files]
    found.sort(key=lambda source: re.sub(r"\d+", lambda n: n[0].zfill(20), source.name.lower()))
    zone = next(
        (one.stamp.time.tzinfo for one in found if one.stamp and one.stamp.time.tzinfo), None
    )
    dated = [
        (one.stamp.time.replace(tzinfo=one.stamp.time.tzinfo or zone), one.stamp.source, one)
        for one in found
        if one.stamp
    ]
    dated.sort(key=lambda each: each[0])
    undated = [one for one in found if not one.stamp]
    return [replace(one, stamp=Stamp(time, source)) for time, source, one in dated] + undated


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        if not path.exists():
            raise WaysideError(f"{path}: there is no such file or folder. Check the path.")
        return [path]
    files = [file for file in walk(path) if file.suffix.lower() in SUFFIXES]
    if not files:
        raise WaysideError(f"{path}: holds no sound file or video. Name the recorder's folder.")
    return files


def _source(path: Path, name: str) -> Source:
    try:
        with open_sound(path) as sound:
            source = Source(path, name, stamp_of(sound), sound.channels, sound.stated_s)
            triggered = re.search("threshold|trigger", sound.tags.get("comment", ""), re.I)
    except WaysideError as error:
        return Source(path, name, stamp_in_name(path), fault=str(error))
    if (triggered or path.name.endswith("T.WAV")) and _has_silences(path):
        fault = (
            f"{path}: is an AudioMoth's triggered recording, whose silences are left out. Expand "
            "it first, with Process > Expand in the AudioMoth Configuration App."
        )
        return replace(source, fault=fault)
    return source


def _has_silences(path: Path) -> bool:
    with path.open("rb") as file:
        return any(map(_SILENCE.match, iter(lambda: file.read(512), b"")))
