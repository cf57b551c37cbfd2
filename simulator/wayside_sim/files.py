"""Writing files so that an interruption leaves the old one or the new one, never half."""

import os
import uuid
from pathlib import Path

from wayside_node.errors import WaysideError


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
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WaysideError(
            f"{path}: cannot be written ({error.strerror}). Name a file in a writable folder."
        ) from None
