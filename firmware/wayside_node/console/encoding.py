"""Writing console lines, which is all of the protocol that a node needs."""

import json
from binascii import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def checksum(body: bytes) -> bytes:
    return (" *%04x" % (crc32(body) & 0xFFFF)).encode()


def _escape(character: str) -> str:
    code = ord(character)
    if code < 0x7F:
        return character
    if code > 0xFFFF:
        return "\\u%04x\\u%04x" % (0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF))
    return "\\u%04x" % code


def encode(kind: str, fields: "Any") -> bytes:
    """One line, with its ending. `fields` is a dictionary, or pairs if their order matters."""
    parts = ["W1", kind]
    for key, value in fields.items() if isinstance(fields, dict) else fields:
        shown = str(value) if type(value) is int else json.dumps(value, separators=(",", ":"))
        parts.append(key + "=" + shown)
    text = " ".join(parts)
    body = text.encode()
    # MicroPython's json leaves these as they are, and a terminal obeys some of them.
    if len(body) != len(text) or "\x7f" in text:
        body = "".join([_escape(character) for character in text]).encode()
    return body + checksum(body) + b"\r\n"
