"""WAV files whose recorder died before it wrote their length."""

import io
import re
import struct
from typing import BinaryIO

_MOST_BYTES = 0xFFFFFFFF
_TRAILER = re.compile(rb"\0?(?:ID3|TAG|APETAG)")


class _Mended(io.RawIOBase):
    """A file as it is, but for four bytes."""

    def __init__(self, stream: BinaryIO, at: int, word: bytes) -> None:
        self._stream, self._at, self._word = stream, at, word

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: "io.BytesIO | memoryview") -> int:  # type: ignore[override]
        view = memoryview(buffer)  # type: ignore[arg-type]
        start = self._stream.tell()
        count: int = self._stream.readinto(view)  # type: ignore[attr-defined]
        for at, byte in enumerate(self._word, self._at - start):
            if 0 <= at < count:
                view[at] = byte
        return count


def mended(stream: BinaryIO) -> io.RawIOBase | None:
    """The file with its true length, if sound goes on past the length that it states."""
    file_bytes = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(12)
    found = None
    while head[:4] + head[8:] == b"RIFFWAVE" and len(chunk := stream.read(8)) == 8:
        start, size = stream.tell(), int.from_bytes(chunk[4:], "little")
        stream.seek(start + size + size % 2)
        if chunk[:4] == b"data":
            left_bytes, after = file_bytes - stream.tell(), stream.read(9)
            chunks = (after[:8], after[1:])  # some writers forget the padding, and some add it
            tagged = _TRAILER.match(after) or any(_is_chunk(c, left_bytes) for c in chunks)
            if left_bytes > 64 and not tagged:
                word = struct.pack("<I", min(file_bytes - start, _MOST_BYTES))
                found = _Mended(stream, start - 4, word)
            break
    stream.seek(0)
    return found


def _is_chunk(head: bytes, left_bytes: int) -> bool:
    named = re.match(rb"[\w ]{4}", head) is not None
    return named and int.from_bytes(head[4:], "little") <= left_bytes
