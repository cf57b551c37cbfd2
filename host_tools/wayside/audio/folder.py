"""A folder of recordings: a subfolder for each class, and perhaps a clips.csv beside them."""

from collections.abc import Sequence
from pathlib import Path

from wayside.errors import WaysideError, warn
from wayside.tables import read_table
from wayside.tables.table import fold

INDEX = "clips.csv"
MAX_CLIPS = 100_000
_SUFFIXES = (".wav", ".flac")
_OTHER_SOUND = (".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aif", ".aiff", ".wma")


def is_sound(path: str | Path) -> bool:
    """Whether a command's DATA names recordings, rather than a table."""
    return Path(path).is_dir() or Path(path).suffix.lower() in _SUFFIXES


def sound_files(folder: Path) -> list[str]:
    """The WAV and FLAC files under `folder`, as sorted relative paths with forward slashes."""
    if not folder.is_dir():
        raise WaysideError(f"{folder}: no such folder. Name a folder of recordings.")
    names, others = [], []
    for path in folder.rglob("*"):
        relative = path.relative_to(folder)
        if any(part.startswith(".") for part in relative.parts) or path.is_dir():
            continue
        if path.suffix.lower() in _SUFFIXES:
            names.append(relative.as_posix())
        elif path.suffix.lower() in _OTHER_SOUND:
            others.append(path)
        if len(names) > MAX_CLIPS:
            raise WaysideError(f"{folder}: more than {MAX_CLIPS:,} clips, the limit. Use fewer.")
    if others:
        warn(
            f"{min(others)}: left out, as are all {len(others)} files that are not WAV or FLAC. "
            "Convert them to use them."
        )
    if not names:
        raise WaysideError(
            f"{folder}: holds no WAV or FLAC file. Put the clips in a subfolder for each class."
        )
    return sorted(names)


def files_of(path: Path) -> tuple[Path, list[str]]:
    """A folder and its sound files, or one file's folder and its name."""
    return (path, sound_files(path)) if path.is_dir() else (path.parent, [path.name])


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
    labels = [name.partition("/")[0] for name in names]
    spelling: dict[str, str] = {}
    for label in labels:
        if (first := spelling.setdefault(fold(label), label)) != label:
            raise WaysideError(
                f"{folder}: the classes {first!r} and {label!r} differ only by case or spaces. "
                "Merge the two subfolders, or rename one."
            )
    return names, labels


def indexed(folder: Path, column: str, names: Sequence[str]) -> list[str]:
    """Each clip's value in a column of clips.csv."""
    index = folder / INDEX
    if not index.is_file():
        raise WaysideError(
            f"{index}: not found. To group clips by {column!r}, write it with the columns "
            f"file and {column}."
        )
    table = read_table(index)
    files, values = (
        [texts[code] if code >= 0 else "" for code in codes]
        for texts, codes in (table.column("file").coded(), table.column(column).coded())
    )
    # A spreadsheet's guard before a name that looks like a formula is no part of the name.
    value_of = {
        file.replace("\\", "/").removeprefix("./").removeprefix("'"): value
        for file, value in zip(files, values, strict=True)
    }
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
