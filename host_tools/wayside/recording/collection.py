"""Adding clips to a folder of recordings, and keeping its clips.csv in step."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import soundfile
from numpy.typing import NDArray

from wayside.audio.clips import MAX_CLIP_S
from wayside.audio.folder import INDEX
from wayside.errors import WaysideError
from wayside.tables.streams import read_lines
from wayside.tables.table import fold
from wayside.text import csv_cell, printable
from wayside_node.audio.framing import BLOCK_MS
from wayside_sim.files import write_atomically

UNDONE = ".undone"
_MAX_NAME_BYTES = 100
# What some system refuses in a folder's name, or what training would pass over as hidden.
_NO_FOLDER = re.compile(r'[<>:"/\\|?*]|^[. ]|[. ]$|^$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.I)


def check_class(name: str, place: str) -> None:
    if _NO_FOLDER.search(name) or printable(name) != name or len(name.encode()) > _MAX_NAME_BYTES:
        raise WaysideError(
            f"{place}: the class {name!r} cannot be a folder's name. Use a short name of "
            "letters, digits and spaces."
        )


def check_rolls(around_s: tuple[float, float]) -> None:
    if not (min(around_s) >= 0 and BLOCK_MS / 1000 <= sum(around_s) <= MAX_CLIP_S - 1):
        raise WaysideError(
            f"--pre-roll and --post-roll: together they may last from {BLOCK_MS / 1000} to "
            f"{MAX_CLIP_S - 1} s, and neither may be negative."
        )


class Collection:
    """A folder of recordings. Columns and lines that a user added to clips.csv are kept."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise WaysideError(f"{folder}: is a file. Name a folder for the clips.")
        self._index = self.folder / INDEX
        self._read_index()  # so that a fault in it shows before anything is recorded
        folders = sorted(path.name for path in self.folder.glob("*") if path.is_dir())
        self._spellings = {fold(name): name for name in folders}

    def name_for(self, label: str, stem: str) -> str:
        """A clip's path in the folder. A class keeps the spelling that its subfolder has."""
        label = self._spellings.setdefault(fold(label), label)
        stem = re.sub(r"[^\w-]+", "-", stem).strip("-")[-60:]
        return f"{label}/{stem}.wav"

    def add(
        self,
        name: str,
        samples: NDArray[Any],
        rate_hz: int,
        subtype: str,
        columns: Mapping[str, str],
    ) -> None:
        """Write a clip and its line, in place of any of that name."""
        self.list_clips([name], columns)
        self.write(name, samples, rate_hz, subtype)

    def list_clips(self, names: Iterable[str], columns: Mapping[str, str]) -> None:
        """Lines come before clips: a spare line does no harm, but --group needs every clip's."""
        self._set_lines(
            {name: {"file": name, "label": name.partition("/")[0], **columns} for name in names}
        )

    def write(self, name: str, samples: NDArray[Any], rate_hz: int, subtype: str) -> None:
        sound = io.BytesIO()
        soundfile.write(sound, samples, rate_hz, subtype, format="WAV")
        write_atomically(self.folder / name, sound.getvalue())

    def withdraw(self, *names: str) -> None:
        """Move clips to where training does not look."""
        for name in names:
            kept = self.folder / UNDONE / name
            kept.parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).replace(kept)
        self._set_lines(dict.fromkeys(names))

    def column(self, name: str) -> dict[str, str]:
        """Each listed clip's cell in a column of clips.csv, or "" if it has none."""
        header, *lines = self._read_index()[1]
        rows = (dict(zip(map(fold, header), line, strict=False)) for line in lines)
        return {row.get("file", "").removeprefix("'"): row.get(name, "") for row in rows}

    def _read_index(self) -> tuple[str, list[list[str]]]:
        """Its delimiter, and its header and lines just as they are written."""
        if not self._index.exists() or not self._index.stat().st_size:
            return ",", [["file"]]
        text = list(read_lines(self._index))
        for delimiter in ",;\t":
            try:
                lines = [line for line in csv.reader(text, delimiter=delimiter) if line]
            except csv.Error:
                continue
            if lines and "file" in map(fold, lines[0]):
                return delimiter, lines
        raise WaysideError(
            f"{self._index}: its first line names no column `file`. Add one, or move it away."
        )

    def _set_lines(self, clips: Mapping[str, Mapping[str, str] | None]) -> None:
        """Give each clip's line these cells, or with None remove it."""
        delimiter, (header, *lines) = self._read_index()
        wanted = dict.fromkeys(column for cells in clips.values() for column in cells or ())
        header += [column for column in wanted if column not in map(fold, header)]
        columns = list(map(fold, header))
        file = columns.index("file")
        gone = {csv_cell(name) for name, cells in clips.items() if cells is None}
        lines = [line + [""] * (len(header) - len(line)) for line in lines]
        lines = [line for line in lines if line[file] not in gone]
        line_of = {line[file]: line for line in lines}
        for name, cells in clips.items():
            if cells and csv_cell(name) not in line_of:
                lines.append(line_of.setdefault(csv_cell(name), [""] * len(header)))
            for column, value in (cells or {}).items():
                line_of[csv_cell(name)][columns.index(column)] = csv_cell(value)
        write_atomically(self._index, _as_text([header, *lines], delimiter))


def _as_text(lines: Sequence[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(lines)
    return text.getvalue()
