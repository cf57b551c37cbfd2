"""Console lines: `W1 kind key=value ... *checksum`, in ASCII, with JSON values."""

import json

from wayside_node.compat import const
from wayside_node.console.encoding import checksum, encode
from wayside_node.errors import WaysideError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["MAX_LINE_BYTES", "VERSION", "decode", "encode"]

VERSION = const(1)
MAX_LINE_BYTES = const(65_536)
_TRAILER_BYTES = const(6)


def _split(text: str) -> "list[str]":
    """Split at the spaces that are outside JSON strings."""
    words = []
    start = 0
    quoted = escaped = False
    for index, character in enumerate(text):
        if escaped:
            escaped = False
        elif character == "\\":
            escaped = True
        elif character == '"':
            quoted = not quoted
        elif character == " " and not quoted:
            words.append(text[start:index])
            start = index + 1
    words.append(text[start:])
    return words


def _parse(body: bytes) -> "tuple[int, str, dict[str, Any]] | None":
    try:
        words = _split(body.decode())
        fields = {}
        for word in words[2:]:
            key, value = word.split("=", 1)
            fields[key] = json.loads(value)
        return int(words[0][1:]), words[1], fields
    except (ValueError, IndexError, RuntimeError):
        return None


def decode(line: "bytes | str") -> "tuple[str, dict[str, Any]] | None":
    """A line's kind and fields, or None for noise and half lines.

    Noise before the line is skipped. A line of a newer protocol raises WaysideError.
    """
    data = (line.encode("utf-8", "replace") if isinstance(line, str) else line).rstrip()
    if len(data) > MAX_LINE_BYTES or data[-_TRAILER_BYTES:-4] != b" *":
        return None
    start = data.find(b"W")
    while start >= 0:
        body = data[start:-_TRAILER_BYTES]
        if body[1:2].isdigit() and checksum(body) == data[-_TRAILER_BYTES:]:
            version = body.split(b" ", 1)[0][1:9]
            if version.isdigit() and int(version) > VERSION:
                raise WaysideError(
                    f"The node speaks console protocol {int(version)}, and this Wayside reads "
                    f"protocol {VERSION}. Upgrade Wayside."
                )
            parsed = _parse(body)
            if parsed and parsed[0] == VERSION:
                return parsed[1], parsed[2]
        start = data.find(b"W", start + 1)
    return None
