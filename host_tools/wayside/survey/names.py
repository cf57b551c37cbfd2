"""The names of classes, directions and sites, and the words that tables use for them."""

import re
from collections.abc import Sequence

import numpy as np

from wayside.dataset import Ints
from wayside.errors import WaysideError
from wayside.survey.traffic import COUNTED, OTHERS
from wayside.tables import Column, Table
from wayside.tables.table import fold

ROAD_USER = re.compile(
    r"\b(car|van|truck|lorry|lorrie|buse?|coach|taxi|[hl]gv|ogv|heavy|light|medium|tractor|trailer"
    r"|(motor ?|bi)?(bike|cycle|cyclist)|moped|scooter|pedestrian|person|people|class \d+)e?s?\b"
)
WAY = re.compile(
    r"\b((north|south)? ?(east|west)( ?bound)?|(north|south|in|out)( ?bound)?|[nsew]b|left|right"
    r"|lft|rgt|l2r|r2l|a ?(to )?b|b ?(to )?a|up(hill)?|down(hill)?"
    r"|approaching|receding|incoming|outgoing"
    r"|(channel|lane|dir|direction|ch) ?\w\b|^[nsew]$)\b"
)
SUM = re.compile(
    r"(grand |sub ?)?(totals?|sum|all|both|combined|two way)( (of )?"
    r"(vehicles|traffic|classes|directions|lanes|ways|count|volume|flow))?"
)
_MOST = {"classes": 255, "directions": 16, "lanes": 500, "sites": 500}
_ROLE = {"classes": "label", "directions": "direction", "lanes": "lane", "sites": "site"}


def words(name: str) -> str:
    """RoadUser_type and "road user (type)" are the same three words."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def _key(name: str) -> str:
    """Car, car and "car." are one name."""
    return fold(name).rstrip(".") or name


def _natural(name: str) -> list[str]:
    """A key that puts class 10 after class 9."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", fold(name))]


def merged(names: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The names once each, whatever their case, and the index of each given one. Then comes -1.

    An empty name is none, and its index is -1.
    """
    spelling: dict[str, str] = {}
    for name in filter(None, names):
        spelling.setdefault(_key(name), name)
    index = {key: at for at, key in enumerate(sorted(spelling, key=_natural))}
    codes = [index.get(_key(name), -1) for name in names]
    return tuple(map(spelling.__getitem__, index)), np.array([*codes, -1])


def indices(names: Sequence[str], among: Sequence[str]) -> Ints:
    """Where each name stands among the others, whatever its case, or -1. Then comes -1."""
    index = {_key(name): at for at, name in enumerate(among)}
    return np.array([*(index.get(_key(name), -1) for name in names), -1])


def check_count(source: str, what: str, count: int, kind: str) -> None:
    if count > _MOST[kind]:
        raise WaysideError(
            f"{source}: {what} names more than {_MOST[kind]} {kind}, the limit. If it holds "
            f"something else, give --column {_ROLE[kind]}= with the right name, or with none."
        )


def named(table: Table, column: Column | None, kind: str) -> tuple[tuple[str, ...], Ints]:
    """A column's distinct names, and each row's index into them, or -1 where it is empty."""
    if column is None:
        return (), np.full(len(table), -1)
    texts, codes = column.coded()
    used = np.unique(codes[codes >= 0])
    check_count(table.source, f"column {column.name!r}", len(used), kind)
    names, index = merged([texts[code] for code in used])
    return names, np.where(codes < 0, -1, index[np.searchsorted(used, codes)])


def outcomes_of(names: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The classes among these labels, and each label's outcome. Then comes that of no label."""
    plain = [fold(name).strip("()") for name in names]
    classes = [name for name, word in zip(names, plain, strict=True) if word not in OTHERS]
    codes = [
        OTHERS.index(word) - len(OTHERS) if word in OTHERS else classes.index(name)
        for name, word in zip(names, plain, strict=True)
    ]
    return tuple(classes), np.array([*codes, COUNTED])
