"""The one way in for users' text files, whatever their compression and encoding."""

import bz2
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wayside.errors import WaysideError

MAX_LINE_CHARS = 1 << 20
_BLOCK_CHARS = 1 << 18
_SAMPLE = 100_000_000  # bytes; so many, because the only accent may be on the last line
_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ\0": lzma}
# Given every code page to choose from, a detector misreads small files that have few accents.
_WIDE = [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", *_WIDE]
_GARBLED = re.compile("[ÂÃ][^\0-\x7f\xc0-\xff]|â€|ï»¿")  # UTF-8, read as Windows-1252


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


def text_blocks(source: str, stream: IO[bytes]) -> Iterator[str]:
    """The text from the start of `stream`, many whole lines at a time, with plain newlines."""
    import chardet

    stream.seek(0)
    found = chardet.detect(stream.read(_SAMPLE), max_bytes=_SAMPLE, include_encodings=_ENCODINGS)
    # chardet takes some tables for binary: UTF-16 of numbers alone, or a header that starts "BM".
    stream.seek(0)
    encoding = found["encoding"] or json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        while block := text.read(_BLOCK_CHARS) + text.readline(MAX_LINE_CHARS + 1):
            last_chars = len(block) - 1 - block.rfind("\n", 0, -1)
            if last_chars > MAX_LINE_CHARS and block[-1] != "\0":
                raise WaysideError(
                    f"{source}: a line is longer than {MAX_LINE_CHARS:,} characters, the limit. "
                    "Write one row to a line."
                )
            # DOS ends a file with Ctrl-Z, and a logger that lost power pads it with zeros.
            block = block.rstrip("\x1a\0")
            if "\0" in block or (encoding == "Windows-1252" and _GARBLED.search(block)):
                raise UnicodeError
            yield block
    except UnicodeError:
        raise WaysideError(
            f"{source}: not a text file, or its encoding is mixed or broken. Save it as UTF-8."
        ) from None
    finally:
        if not stream.closed:
            text.detach()  # or it would close the caller's stream


def text_lines(source: str, stream: IO[bytes]) -> Iterator[str]:
    """The same text, a line at a time."""
    for block in text_blocks(source, stream):
        yield from io.StringIO(block)


def read_lines(path: str | Path) -> Iterator[str]:
    """The lines of a user's text file."""
    with open_bytes(path) as stream:
        yield from text_lines(str(path), stream)


def read_text(path: str | Path, kind: str) -> str:
    """The whole of a small file that people write by hand, such as "a costs file"."""
    lines, length = [], 0
    for line in read_lines(path):
        lines.append(line)
        length += len(line)
        if length > MAX_LINE_CHARS:
            raise WaysideError(f"{path}: far too long for {kind}. Check the path.")
    return "".join(lines).replace("\u00a0", " ")  # text pasted from a web page has these
