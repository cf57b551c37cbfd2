"""Where a key was set: on a line of node.toml, or by a flag."""

import tomllib
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    text: str = ""
    flags: Mapping[str, str] = field(default_factory=dict)
    """The flag that set each overridden key."""

    def where(self, path: Path, *keys: str) -> str:
        """The place of the first of these dotted keys that was set, or else of its section."""
        for key in keys:
            for flagged, flag in self.flags.items():
                if f"{key}.".startswith(f"{flagged}.") or flagged.startswith(f"{key}."):
                    return flag
        lines = self.text.split("\n")
        written = _keys_through(lines, len(lines))
        sections = [keys[0].rsplit(".", depth)[0] for depth in (1, 2)]
        for key in (*keys, *sections):
            if key in written:
                return f"{path}, line {_line_of(lines, key)}"
        return str(path)


def _line_of(lines: list[str], key: str) -> int:
    # tomllib keeps no positions, but this asks it, and so holds for any way of writing a key.
    return bisect_left(range(len(lines) + 1), True, key=lambda n: key in _keys_through(lines, n))


def _keys_through(lines: list[str], number: int) -> set[str]:
    """The dotted keys of every statement that begins on or before this line."""
    for end in range(number, len(lines) + 1):
        with suppress(tomllib.TOMLDecodeError):
            return set(_dotted(tomllib.loads("\n".join([*lines[:end], ""]))))
    return set()


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
