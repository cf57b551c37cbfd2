"""Writing files so that an interruption leaves the old one or the new one, never half."""

import errno
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from wayside_node.errors import WaysideError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def unwritable(place: str | Path, error: OSError) -> WaysideError:
    """The one line to show when writing fails."""
    full = error.errno in _NO_ROOM
    cure = "Make room on the disk" if full else "Name a file in a writable folder"
    return WaysideError(f"{place}: cannot be written ({error.strerror}). {cure}.")


def write_atomically(path: str | Path, content: bytes | str) -> None:
    """Replace `path` with `content`. Text is written as UTF-8, with its line ends unchanged."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    data = content.encode() if isinstance(content, str) else content
    try:
        if target.is_char_device() or target.is_fifo():
            target.write_bytes(data)  # renaming would replace /dev/null or the pipe itself
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                if target.is_file():
                    with suppress(OSError):  # a memory card has no modes
                        shutil.copymode(target, draft)  # a private file stays private
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from None
