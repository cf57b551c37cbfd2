"""Putting sections together into a model file."""

import io
import struct
from binascii import crc32
from collections.abc import Iterable, Mapping

from wayside.errors import WaysideError
from wayside_node.model import Container, layout

MAX_NAME_BYTES = 1000
_SKIPPABLE = (b"CALB",)


def pack_names(names: Iterable[str]) -> bytes:
    packed = bytearray()
    for name in names:
        data = name.encode(errors="backslashreplace")
        if len(data) > MAX_NAME_BYTES:
            raise WaysideError(
                f"the name {name[:40]!r}... is over {MAX_NAME_BYTES} bytes. Shorten it, or "
                "leave its column out with --ignore."
            )
        packed += struct.pack("<H", len(data)) + data
    return bytes(packed)


def _assemble(sections: Mapping[bytes, tuple[bytes, int]]) -> bytes:
    directory = b"".join(
        struct.pack(layout.LISTING, tag, flags, len(data), crc32(data))
        for tag, (data, flags) in sections.items()
    )
    body = b"".join(data for data, _ in sections.values())
    size = layout.HEADER_BYTES + len(directory) + len(body)
    header = struct.pack(layout.HEADER, layout.MAGIC, layout.VERSION, len(sections), size, 0)[:-4]
    return header + struct.pack("<I", crc32(directory, crc32(header))) + directory + body


def assemble(sections: Mapping[bytes, bytes]) -> bytes:
    """A model file of these sections."""
    return _assemble(
        {
            tag: (data, 0 if tag in _SKIPPABLE else layout.REQUIRED)
            for tag, data in sections.items()
        }
    )


def with_sections(blob: bytes, sections: Mapping[bytes, bytes], required: bool = True) -> bytes:
    """The model file with sections added or replaced.

    A reader that does not know a `required` section refuses the file; it skips any other.
    """
    old = Container(io.BytesIO(blob), "model")
    kept = {tag: (old.needed(tag), flags) for tag, (_, _, flags) in old.sections.items()}
    flags = layout.REQUIRED if required else 0
    return _assemble(kept | {tag: (data, flags) for tag, data in sections.items()})
