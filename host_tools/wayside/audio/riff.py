"""What FFmpeg does not tell of a WAV file: a recorder's own chunks, and if its length is true."""

import io
import re
from dataclasses import dataclass, field
from typing import BinaryIO

_NAME = re.compile(rb"[\w ]{4}")
_TRAILER = re.compile(rb"\0?(?:ID3|TAG|APETAG)")
_WANTED = (b"guan", b"bext")
_MOST_CHUNK_BYTES = 1 << 16
_MOST_CHUNKS = 64
_UNKNOWN = 0xFFFFFFFF  # the length that a stream states, and RF64


@dataclass
class Riff:
    chunks: dict[bytes, bytes] = field(default_factory=dict)
    runs_on: bool = False
    """Sound goes on past the stated length: the recorder died, or the length wrapped at 4 GiB."""
    cut_off: bool = False


def read_riff(stream: BinaryIO) -> Riff:
    """Of any other kind of file it says nothing."""
    riff, file_bytes = Riff(), stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head, long_size = stream.read(12), 0
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        return riff
    for _ in range(_MOST_CHUNKS):
        name, size = stream.read(4), int.from_bytes(stream.read(4), "little")
        start = stream.tell()
        if not _NAME.fullmatch(name):
            break
        if name in _WANTED:
            riff.chunks[name] = stream.read(min(size, _MOST_CHUNK_BYTES))
        elif name == b"ds64":
            long_size = int.from_bytes(stream.read(16)[8:], "little")
        elif name == b"data":
            size = size if head[:4] == b"RIFF" else min(long_size, 2 * file_bytes)
            left_bytes = file_bytes - start - size
            riff.cut_off = left_bytes < -1 and size != _UNKNOWN
            stream.seek(start + size)
            riff.runs_on = left_bytes > 64 and not _is_tag(stream.read(10), left_bytes)
        stream.seek(start + size + size % 2)
    return riff


def _is_tag(after: bytes, left_bytes: int) -> bool:
    """Some writers forget the byte of padding before the next chunk, and some add it."""
    return bool(_TRAILER.match(after)) or any(
        _NAME.match(head) and int.from_bytes(head[4:8], "little") <= left_bytes
        for head in (after, after[1:], after[2:])
    )
