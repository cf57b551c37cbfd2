"""Adding clips to a folder of recordings, and keeping its clips.csv in step."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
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
from wayside_node.audio.layout import BLOCK_MS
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

    def name_for(self, label: str, stem: str) -> str:
        """A clip's path in the folder. A class keeps the spelling that its subfolder has."""
        known = [path.name for path in self.folder.glob("*") if path.is_dir()]
        label = next((name for name in known if fold(name) == fold(label)), label)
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
        sound = io.BytesIO()
        soundfile.write(sound, samples, rate_hz, subtype, format="WAV")
        # The line comes first: one without a clip does no harm, but --group needs every clip's.
        self._set_line(name, {"file": name, "label": name.partition("/")[0], **columns})
        write_atomically(self.folder / name, sound.getvalue())

    def withdraw(self, name: str) -> None:
        """Move a clip to where training does not look."""
        kept = self.folder / UNDONE / name
        kept.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).replace(kept)
        self._set_line(name, None)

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

    def _set_line(self, name: str, cells: Mapping[str, str] | None) -> None:
        delimiter, (header, *lines) = self._read_index()
        header += [column for column in cells or () if column not in map(fold, header)]
        columns = list(map(fold, header))
        lines = [line + [""] * (len(header) - len(line)) for line in lines]
        own = [line for line in lines if line[columns.index("file")] == csv_cell(name)]
        if cells is None:
            lines = [line for line in lines if line not in own]
        else:
            if not own:
                lines.append([""] * len(header))
            for column, value in cells.items():
                (own or lines)[-1][columns.index(column)] = csv_cell(value)
        write_atomically(self._index, _as_text([header, *lines], delimiter))


def _as_text(lines: Sequence[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(lines)
    return text.getvalue()
