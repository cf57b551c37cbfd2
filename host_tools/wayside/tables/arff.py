"""Weka's ARFF, as loosely as real files write it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from wayside.errors import WaysideError, suggest
from wayside.tables import cells
from wayside.tables.columns import Heading, Row, gather
from wayside.tables.sheet import check_names
from wayside.tables.table import Table, check_size

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|[,{{}}]|%.*|[^\s,{{}}%'"][^\s,{{}}]*|\S""")
_NEEDS_TOKENS = re.compile(r"""['"{}%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {
    "numeric": "numeric",
    "real": "numeric",
    "integer": "numeric",
    "string": "text",
    "date": "time",
}

Lines = Iterator[tuple[int, str]]


class _Malformed(Exception):
    """What is wrong with one line. The caller adds the place."""


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    if len(token) == 1:
        raise _Malformed("a quote is never closed. Close it, or write it as \\'.")
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def _groups(tokens: Iterable[str]) -> list[list[str]]:
    """The words between commas."""
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        elif token in "{}":
            raise _Malformed(f"a stray {token!r}. Put quotes around a value that holds one.")
        else:
            groups[-1].append(_unquote(token))
    return groups


def _values(tokens: Iterable[str]) -> list[str]:
    """Values separated by commas or, where there are none, by white space."""
    groups = _groups(tokens)
    return groups[0] if len(groups) == 1 else [" ".join(group) for group in groups]


def _heading(text: str) -> Heading:
    found = _ATTRIBUTE.fullmatch(text)
    if not found or not found[2]:
        raise _Malformed("an attribute needs a name and a type, as in '@attribute speed numeric'.")
    name, declared = cells.tidy(_unquote(found[1])), found[2]
    if declared.startswith("{"):
        tokens = _tokens(declared)
        if "}" not in tokens:
            raise _Malformed(f"the values of {name!r} have no closing brace. Add one.")
        values = map(cells.tidy, _values(tokens[1 : tokens.index("}")]))
        return Heading(name, "nominal", tuple(dict.fromkeys(filter(None, values))))
    kind = re.split(r"[^a-z]", declared.lower(), maxsplit=1)[0]
    if kind == "relational":
        raise _Malformed(f"{name!r} is relational. Flatten it into one row for each instance.")
    if kind not in _KINDS:
        raise _Malformed(f"{name!r} has the unknown type {declared!r}. {suggest(kind, _KINDS)}")
    return Heading(name, _KINDS[kind])


def _declarations(lines: Lines) -> Lines:
    """The header's statements up to @data. A list of values may run over several lines."""
    start, parts = 0, [""]
    for line, text in lines:
        if text.startswith("@"):
            yield start, " ".join(parts)
            start, parts = line, [text]
            if text.lower().startswith("@data"):
                break
        else:
            parts.append(text)
    yield start, " ".join(parts)


def _read_header(source: str, lines: Lines) -> list[Heading]:
    headings: list[Heading] = []
    for line, text in _declarations(lines):
        if text.lower().startswith("@data") and headings:
            check_names(source, (heading.name for heading in headings))
            return headings
        try:
            if text.lower().startswith("@attribute"):
                headings.append(_heading(text))
                check_size(source, 0, len(headings))
            elif text and not text.lower().startswith(("@relation", "@data")):
                raise _Malformed(f"{text[:40]!r} is not @relation, @attribute or @data. Mend it.")
        except _Malformed as why:
            raise WaysideError(f"{source}, line {line}: {why}") from None
    raise WaysideError(f"{source}: an ARFF file needs @attribute lines and then @data. Add them.")


def _sparse_row(tokens: list[str], zeros: list[str]) -> list[str]:
    row = zeros.copy()
    for group in filter(None, _groups(tokens)):
        index = group[0]
        if len(group) < 2 or not index.isdecimal() or len(index) > 9 or int(index) >= len(row):
            raise _Malformed(
                f"{' '.join(group)[:40]!r} is not a sparse entry. "
                f"Write an index from 0 to {len(row) - 1}, a space and the value."
            )
        row[int(index)] = " ".join(group[1:])
    return row


def _row(text: str, zeros: list[str]) -> list[str]:
    if not _NEEDS_TOKENS.search(text):
        row = text.split(",") if "," in text else text.split()
    else:
        tokens = _tokens(text)
        if len(tokens) > 4 and tokens[-4:-2] == [",", "{"] and tokens[-1] == "}":
            if cells.number(tokens[-2]) != 1:
                raise _Malformed("rows cannot have weights. Remove them, and repeat rows instead.")
            del tokens[-4:]
        if tokens[0] == "{" and tokens[-1] == "}":
            return _sparse_row(tokens[1:-1], zeros)
        row = _values(tokens)
    if len(row) == len(zeros) + 1 and not row[-1].strip():
        row.pop()
    if len(row) != len(zeros):
        raise _Malformed(
            f"{len(row)} values for {len(zeros)} attributes. "
            "Write ? for a missing value, and put quotes around one that holds a comma."
        )
    return row


def _rows(source: str, lines: Lines, headings: list[Heading]) -> Iterator[Row]:
    # A sparse row leaves out zeros, and a nominal attribute's zero is its first value.
    zeros = ["0" if h.kind == "numeric" else (*h.levels, "?")[0] for h in headings]
    for line, text in lines:
        try:
            yield line, _row(text, zeros)
        except _Malformed as why:
            raise WaysideError(f"{source}, line {line}: {why}") from None


def read_arff(source: str, lines: Iterator[str]) -> Table:
    stripped = enumerate(map(str.strip, lines), 1)
    telling = ((line, text) for line, text in stripped if text and text[0] != "%")
    headings = _read_header(source, telling)
    table = gather(source, headings, _rows(source, telling, headings))
    for heading, column in zip(headings, table.columns, strict=False):
        if column.declared and len(column.texts) > len(heading.levels):
            texts, codes = column.coded()
            row = int(np.argmax(codes >= len(heading.levels)))
            raise WaysideError(
                f"{table.place(column, row)}: {texts[codes[row]][:40]!r} is not one of the "
                f"declared values. {suggest(texts[codes[row]], heading.levels)}"
            )
    return table
