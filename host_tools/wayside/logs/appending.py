"""Adding records to the end of an export, at a cost that does not grow with the file."""

import csv
import io
import json
import os
import re
import shutil
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock

from wayside.errors import WaysideError
from wayside.logs import exports
from wayside.logs.dating import Record
from wayside.logs.fields import FORMAT
from wayside_sim.files import unwritable

# Repeats among this many records, or in this much of the file's end, are not added again. Any
# others count once when the file is read.
_MOST_REMEMBERED = 50_000
_TAIL_BYTES = 8 << 20
_KEY = ("kind", "run", "boot", "uptime_s", "length_s", "speeds_one_in", "count", "id")
_SPEED = re.compile(r"(right_|left_|)(?:free_)?kmh_\d+_\d+")
_USUAL_KMH = range(1, 150, 5)


def lock_for(path: Path) -> FileLock:
    """Whoever adds to an export holds this, so that one writer cannot undo another's work."""
    path = path.resolve()
    return FileLock(path.with_name(f".{path.name}.lock"))


def _key(record: Mapping[str, Any]) -> int:
    return hash((bool(record.get("utc")), *(str(record.get(name) or 0) for name in _KEY)))


def _with_usual_speeds(columns: list[str]) -> list[str]:
    """A new column means writing the file again, so a direction's speeds all come at once."""
    ways = dict.fromkeys(found[1] for name in columns if (found := _SPEED.fullmatch(name)))
    usual = [
        f"{way}{flow}kmh_{low}_{low + 4}"
        for way in ways
        for flow in ("", "free_")
        for low in _USUAL_KMH
    ]
    return list(dict.fromkeys([name for name in columns if name not in usual] + usual))


class Appender:
    """Making one checks the file, and drops any row that a crash left half written."""

    def __init__(self, path: Path) -> None:
        self._path = path = path.resolve()
        self._json = path.suffix.lower() in exports.JSON_SUFFIXES
        self._recent: OrderedDict[int, None] = OrderedDict()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._lock = lock_for(path)
            with self._lock, path.open("a+b") as file:
                self._remember(map(_key, self._last_records(file, self._header(file))))
        except OSError as error:
            raise unwritable(path, error) from None

    def add(self, records: Iterable[Record]) -> int:
        """How many were new. They are on the disk when it returns."""
        new = {key: each for each in records if (key := _key(each)) not in self._recent}
        if not new:
            return 0
        try:
            with self._lock:
                self._append(list(new.values()))
        except OSError as error:
            raise unwritable(self._path, error) from None
        self._remember(new)
        return len(new)

    def _remember(self, keys: Iterable[int]) -> None:
        self._recent.update(dict.fromkeys(keys))
        while len(self._recent) > _MOST_REMEMBERED:
            self._recent.popitem(last=False)

    def _header(self, file: BinaryIO) -> list[str]:
        file.seek(0)
        first = file.readline(1 << 20)
        with suppress(UnicodeDecodeError, csv.Error):
            line = first.decode("utf-8-sig")
            if not line or (self._json and line.startswith(f'{{"{FORMAT}"')):
                return []
            if not self._json and line.startswith(f"{FORMAT},"):
                return next(csv.reader([line]))
        raise WaysideError(
            f"{self._path}: is not a log as Wayside writes it, so nothing was added. Give -o "
            "another name; `wayside report` takes several logs."
        )

    def _last_records(self, file: BinaryIO, header: list[str]) -> list[Mapping[str, Any]]:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _TAIL_BYTES))
        *lines, unended = file.read().decode(errors="surrogateescape").split("\n")
        if unended and (not lines or self._parsed(unended, header)):
            file.write(b"\n")  # as an editor may leave it
        elif unended:
            file.truncate(size - len(unended.encode(errors="surrogateescape")))
        return [self._parsed(line, header) for line in lines[-_MOST_REMEMBERED:]]

    def _parsed(self, line: str, header: list[str]) -> Mapping[str, Any]:
        """The fields that tell a record from others. Empty if the line is not a whole record."""
        with suppress(ValueError, csv.Error, StopIteration, AttributeError):
            cells = next(csv.reader([line])) if header else []
            record = dict(zip(header, cells, strict=True)) if header else json.loads(line)
            return {name: record.get(name) for name in ("utc", *_KEY)}
        return {}

    def _append(self, records: list[Record]) -> None:
        if self._json:
            text = exports.as_json_lines(records)
        else:
            with self._path.open("a+b") as file:
                header = self._header(file)
            wanted = exports.header_for(records)
            if not set(wanted) <= set(header):
                more = [name for name in _with_usual_speeds(wanted) if name not in header]
                self._widen(header, more)
                header += more
            text = exports.rows_under(header, records)
        with self._path.open("ab", buffering=0) as file:
            size, data = file.tell(), memoryview(text.encode())
            try:
                while data:
                    data = data[file.write(data) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise

    def _widen(self, header: list[str], more: list[str]) -> None:
        draft = self._path.with_name(f".{self._path.name}.tmp")
        try:
            with self._path.open("rb") as old, draft.open("wb") as new:
                shutil.copymode(self._path, draft)
                rows = csv.reader(io.TextIOWrapper(old, "utf-8", "surrogateescape", ""))
                next(rows, None)
                text = io.TextIOWrapper(new, "utf-8", "surrogateescape", "")
                writer = csv.writer(text, lineterminator="\n")
                writer.writerow(header + more)
                writer.writerows(row + [""] * len(more) for row in rows)
                text.flush()
                os.fsync(new.fileno())
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
