"""Opening a file whatever its compression and text encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wayside.errors import WaysideError

MAX_LINE_CHARS = 1 << 20
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ\0": lzma}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Bytes that are not UTF-8 are Windows-1252. Byte by byte, this also reads a mixture of both.
codecs.register_error("wayside-1252", _as_windows_1252)


@contextmanager
def open_bytes(path: str | Path) -> Iterator[IO[bytes]]:
    """The file's content, decompressed, in a stream that can be rewound."""
    if Path(path).is_dir():
        raise WaysideError(f"{path}: this is a folder. Name a file.")
    try:
        with open(path, "rb") as file:
            stream: IO[bytes] = file if file.seekable() else io.BytesIO(file.read())
            head = stream.read(6)
            stream.seek(0)
            for magic, module in _COMPRESSED.items():
                if head.startswith(magic):
                    stream = module.open(stream)
            yield stream
    except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
        why = getattr(error, "strerror", None)
        if why:
            raise WaysideError(f"{path}: cannot be read ({why}). Check the path.") from None
        raise WaysideError(f"{path}: the archive is damaged or cut off. Copy it again.") from None


def _encoding(source: str, head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head.rstrip(b"\0"):
        return "utf-8-sig"
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 50:
        return "utf-16-le" if odd > even else "utf-16-be"
    raise WaysideError(f"{source}: not a text file: it has NUL bytes. Save it again as text.")


def text_lines(source: str, stream: IO[bytes]) -> Iterator[str]:
    """The lines from the start of `stream`, each ending in a plain newline."""
    stream.seek(0)
    encoding = _encoding(source, stream.read(4096))
    stream.seek(0)
    errors = "wayside-1252" if encoding == "utf-8-sig" else "strict"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    rest = ""
    try:
        while block := stream.read(1 << 16):
            *lines, rest = (rest + decoder.decode(block)).split("\n")
            if len(rest) > MAX_LINE_CHARS:
                raise WaysideError(
                    f"{source}: a line is longer than {MAX_LINE_CHARS:,} characters, the limit. "
                    "Write one row to a line."
                )
            for line in lines:
                yield line + "\n"
        # DOS ends a file with Ctrl-Z, and a logger that lost power pads it with zeros.
        rest = (rest + decoder.decode(b"", final=True)).rstrip("\x1a\0")
    except UnicodeError:
        raise WaysideError(f"{source}: broken {encoding} text. Save it again as UTF-8.") from None
    if rest:
        yield rest


def read_text(path: str | Path, kind: str) -> str:
    """The whole of a small file that people write by hand, such as "a costs file"."""
    lines, length = [], 0
    with open_bytes(path) as stream:
        for line in text_lines(str(path), stream):
            lines.append(line)
            length += len(line)
            if length > MAX_LINE_CHARS:
                raise WaysideError(f"{path}: far too long for {kind}. Check the path.")
    return "".join(lines).replace("\u00a0", " ")  # text pasted from a web page has these
