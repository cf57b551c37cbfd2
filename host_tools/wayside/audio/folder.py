"""A folder of recordings: a subfolder for each class, and perhaps a clips.csv beside them."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from wayside.errors import WaysideError, warn
from wayside.tables import read_table
from wayside.tables.table import Table, fold

INDEX = "clips.csv"
MAX_CLIPS = 100_000
TRACES = (".csv", ".tsv", ".txt")
SUFFIXES = (
    *(".wav", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".caf", ".wv"),
    *(".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".amr"),
    *(".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".mts", ".m2ts"),
)
_HIDDEN = re.compile(r"\.|\$recycle\.bin$|system volume information$", re.IGNORECASE)
_SPLIT = re.compile(
    r"(train(ing)?|test(ing)?|val(id(ation)?)?|dev|eval(uation)?|hold.?out|(fold|split).?\d+)"
    r"(.?(set|data))?"
)


def is_sound(path: str | Path) -> bool:
    """Whether a command's DATA names recordings, rather than a table."""
    return Path(path).is_dir() or Path(path).suffix.lower() in SUFFIXES


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Every file that is not hidden, through links too, unless one leads back to where it is."""
    if folder.resolve() in above:
        return
    try:
        paths = [folder / name for name in os.listdir(folder) if not _HIDDEN.match(name)]
    except OSError as error:
        raise WaysideError(f"{folder}: cannot be read ({error.strerror}). Check it.") from None
    for path in paths:
        if not path.exists():
            raise WaysideError(f"{path}: is a link to nothing. Mend or remove it.")
        yield from walk(path, (*above, folder.resolve())) if path.is_dir() else [path]


def sound_files(folder: Path) -> list[str]:
    """The sound files under `folder`, or else its traces, as sorted relative POSIX paths."""
    if not folder.is_dir():
        raise WaysideError(f"{folder}: no such folder. Name a folder of recordings.")
    sounds, traces = [], []
    for path in walk(folder):
        name, suffix = path.relative_to(folder).as_posix(), path.suffix.lower()
        if suffix in SUFFIXES:
            sounds.append(name)
        elif suffix in TRACES and path.name != INDEX:
            traces.append(name)
        if len(sounds or traces) > MAX_CLIPS:
            raise WaysideError(f"{folder}: more than {MAX_CLIPS:,} clips, the limit. Use fewer.")
    if not (sounds or traces):
        raise WaysideError(
            f"{folder}: holds no sound file, video or trace. Put the clips in a "
            "subfolder for each class."
        )
    return sorted(sounds or traces)


def files_of(path: Path) -> tuple[Path, list[str]]:
    """A folder and its sound files, or one file's folder and its name."""
    return (path, sound_files(path)) if path.is_dir() else (path.parent, [path.name])


def _label(folder: Path, name: str, split: bool) -> str:
    """The first folder that is not a split, such as `training`; or what the file's name begins."""
    *folders, file = name.split("/")
    if not (split and _SPLIT.fullmatch(fold(folders[0]))):
        return folders[0]
    if len(folders) > 1:
        return folders[1]
    if file.count(".") > 1:  # car.3f2a.wav, as Edge Impulse exports
        return file.partition(".")[0]
    raise WaysideError(
        f"{folder / folders[0]}: this is a split of the data, not a class. Put its clips in a "
        "subfolder for each class."
    )


def _is_split(names: Sequence[str]) -> bool:
    """A train is a vehicle too, so one such name among others is a class."""
    tops = {fold(name.partition("/")[0]) for name in names}
    return sum(_SPLIT.fullmatch(top) is not None for top in tops) >= min(2, len(tops))


def labelled_files(folder: Path) -> tuple[list[str], list[str]]:
    """The clips in the folder's subfolders, and the class of each."""
    found = sound_files(folder)
    names = [name for name in found if "/" in name]
    if not names:
        raise WaysideError(
            f"{folder}: its clips have no class. Move them into a subfolder for each class."
        )
    if loose := [name for name in found if "/" not in name]:
        warn(
            f"{folder / loose[0]}: left out, as are all {len(loose)} clips outside a class's "
            "subfolder."
        )
    split = _is_split(names)
    labels = [_label(folder, name, split) for name in names]
    inside = {label: set[str]() for label in labels}
    for name, label in zip(names, labels, strict=True):
        inside[label].update(name.split("/")[1:-1][:1])
    shared = {name for name in set.intersection(*inside.values()) if not _SPLIT.match(fold(name))}
    if len(shared) > 1 and not split:
        warn(
            f"{folder}: the classes are its subfolders, such as {labels[0]!r}. If the folders "
            f"within those, such as {min(shared)!r}, are the classes, move them to the top."
        )
    spelling: dict[str, str] = {}
    for label in labels:
        if (first := spelling.setdefault(fold(label), label)) != label:
            raise WaysideError(
                f"{folder}: the classes {first!r} and {label!r} differ only by case or spaces. "
                "Merge the two subfolders, or rename one."
            )
    return names, labels


def _texts(table: Table, column: str) -> list[str]:
    texts, codes = table.column(column).coded()
    return [texts[code] if code >= 0 else "" for code in codes]


def _files(table: Table) -> list[str]:
    """A spreadsheet's guard before a name that looks like a formula is no part of the name."""
    names = (name.replace("\\", "/") for name in _texts(table, "file"))
    return [name.removeprefix("./").removeprefix("'") for name in names]


def indexed(folder: Path, column: str, names: Sequence[str]) -> list[str]:
    """Each clip's value in a column of clips.csv."""
    index = folder / INDEX
    if not index.is_file():
        raise WaysideError(
            f"{index}: not found. To group clips by {column!r}, write it with the columns "
            f"file and {column}."
        )
    table = read_table(index)
    value_of = dict(zip(_files(table), _texts(table, column), strict=True))
    found = [value_of.get(name.removeprefix("'"), "") for name in names]
    if "" in found:
        raise WaysideError(
            f"{index}: gives no {column} for {names[found.index('')]!r}. Add a line for it."
        )
    return found


def stated_channels(folder: Path) -> tuple[str, ...]:
    """The sensors of the clips' channels, if clips.csv states them, as `wayside record` does."""
    index = folder / INDEX
    column = read_table(index).find("channels") if index.is_file() else None
    if column is None or column.numeric:
        return ()
    stated = column.coded()[0]
    if len(stated) > 1:
        raise WaysideError(
            f"{index}: its clips have different channels, {stated[0]!r} and {stated[1]!r}. "
            "Choose with --channels."
        )
    return tuple(stated[0].split()) if stated else ()


def stated_rate_hz(trace: Path) -> int | None:
    """The `rate_hz` column of the nearest clips.csv above a trace: its own line, or every one."""
    for folder in trace.absolute().parents:
        if (index := folder / INDEX).is_file():
            rates = _rates_hz(index, index.stat().st_mtime_ns)
            return rates.get(trace.absolute().relative_to(folder).as_posix(), rates.get(""))
    return None


@lru_cache(4)
def _rates_hz(index: Path, _changed_ns: int) -> dict[str, int]:
    table = read_table(index)
    column = table.find("rate_hz")
    if column is None:
        return {}
    rates = [round(rate) if rate > 0 else 0 for rate in table.numbers(column)]
    return {"": rates[0]} if len(set(rates)) == 1 else dict(zip(_files(table), rates, strict=True))
