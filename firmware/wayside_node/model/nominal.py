"""Finding a nominal value among a model's levels, as `wayside classify` finds a table's cell."""

import json

from wayside_node.model import MISSING, Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SPELLINGS = b"SPEL"
ABSENT = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>")
INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060"
# Those beyond ASCII that `strip` takes on the host. MicroPython's does not know them.
_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _tidy(text: str) -> str:
    while True:
        text = text.strip()
        if text and text[0] in INVISIBLE + _SPACES:
            text = text[1:]
        elif text and text[-1] in INVISIBLE + _SPACES:
            text = text[:-1]
        else:
            return text


def _number(text: str) -> "float | None":
    for kind in (int, float):  # a board's floats cannot tell long codes apart
        try:
            return kind(text)
        except ValueError:
            pass
    return None


class Levels:
    """One attribute's values. `folded` gives what MicroPython's ASCII-only `lower` cannot."""

    def __init__(self, levels: "list[str]", folded: "dict[str, str]") -> None:
        self._levels, self._folded = levels, folded
        self._alike: "dict[Any, int] | None" = None

    def index(self, value: "Any") -> int:
        """By spelling, else with case and spaces aside, else as a number. Or MISSING."""
        if value is None or value != value:
            return MISSING
        text = str(value)
        return self._levels.index(text) if text in self._levels else self._like(value, _tidy(text))

    def _fold(self, text: str) -> str:
        return self._folded.get(text) or " ".join(text.lower().split())

    def _like(self, value: "Any", text: str) -> int:
        if text in self._levels:  # single letters may differ by case alone
            return self._levels.index(text)
        if text in ABSENT:
            return MISSING
        if self._alike is None:  # most programs never come here, and need not pay for it
            self._alike = {}
            for at, level in enumerate(self._levels):
                self._alike[self._fold(level)] = self._alike[_number(level)] = at
            self._alike.pop(None, None)
        number = int(value) if isinstance(value, bool) else _number(text)
        return self._alike.get(self._fold(text), self._alike.get(number, MISSING))


def levels_of(model: Model) -> "dict[int, Levels]":
    """For each nominal attribute, by its index."""
    section = model.section(SPELLINGS)
    folded = json.loads(section)["folded"] if section else {}
    return {at: Levels(own, folded) for at, own in enumerate(model.levels()) if own is not None}
