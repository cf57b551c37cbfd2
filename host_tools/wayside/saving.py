"""Writing a command's results without destroying a user's file.

A command replaces only what it wrote itself, and only while that is unchanged. A page or a
workbook ends with a digest of itself, so it is known on any computer. Other formats have no room
for one, so their digests are noted in the user's cache folder.
"""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wayside.errors import WaysideError
from wayside_sim.files import write_atomically

_SEAL = b"\n<!-- wayside seal 1 %b -->\n"
_SEAL_BYTES = len(_SEAL % bytes(64))
_ZIP, _PAGE = b"PK\3\4", b"<!DOCTYPE html>"
_MOST_BYTES = 1 << 30  # of a file that is worth reading to see whose it is


class Output:
    """The file at `path`, which `command` is going to write. Make it before the work starts.

    It refuses one of the `inputs`, and without `force` a file that is not the command's own.
    """

    def __init__(
        self,
        path: str | Path,
        command: str,
        force: bool = False,
        inputs: Iterable[Path | None] = (),
    ) -> None:
        self.path, self._command, self._force = Path(path), command, force
        if self.path.is_dir():
            raise WaysideError(f"{path}: is a folder. Give the name of a file.")
        if self.path.is_file() and any(f and f.exists() and f.samefile(path) for f in inputs):
            raise WaysideError(f"{path}: is an input too. Give the output a name of its own.")
        self._check()

    def write(self, content: bytes | str) -> None:
        """Write it atomically. Text is written as UTF-8."""
        data = content.encode() if isinstance(content, str) else content
        self._check()  # again, since the user may have saved it meanwhile
        if data.startswith(_ZIP):  # whose last field is the length of a closing comment
            data = data[:-2] + _SEAL_BYTES.to_bytes(2, "little")
        if data.startswith((_ZIP, _PAGE)):
            write_atomically(self.path, data + self._seal(data))
            return
        write_atomically(self.path, data)
        with suppress(OSError):  # without its note, the file is only refused the next time
            note = self._note(data)
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()

    def _check(self) -> None:
        if self.path.is_file() and not (self._force or self._is_own()):
            raise WaysideError(
                f"{self.path}: exists, and `wayside {self._command}` did not write it, or it has "
                "been changed since. Give another name, or --force to replace it."
            )

    def _is_own(self) -> bool:
        if self.path.stat().st_size > _MOST_BYTES:
            return False
        data = self.path.read_bytes()
        return (
            not data
            or (self._command in ("train", "export") and _is_model(data))
            or data[-_SEAL_BYTES:] == self._seal(data[:-_SEAL_BYTES])
            or self._note(data).exists()
        )

    def _digest(self, data: bytes) -> str:
        return hashlib.sha256(self._command.encode() + b"\0" + data).hexdigest()

    def _seal(self, data: bytes) -> bytes:
        return _SEAL % self._digest(data).encode()

    def _note(self, data: bytes) -> Path:
        from wayside_sim.runtimes.cache import cache_folder

        return cache_folder() / "written" / self._digest(data)


def _is_model(data: bytes) -> bool:
    """A model's own CRCs show that it is unchanged."""
    from wayside_node.model import Model

    try:
        Model(io.BytesIO(data), "model")
    except WaysideError:
        return False
    return True


def write_folder(
    folder: str | Path, files: dict[str, bytes], command: str, force: bool = False
) -> None:
    """Write all of `files`, by their paths under `folder`, or none if one would be refused."""
    outputs = []
    for name, data in files.items():
        path = Path(folder, name)
        if not (path.is_file() and path.read_bytes() == data):
            outputs.append((Output(path, command, force), data))
    for output, data in outputs:
        output.write(data)
