"""The shipped figures for boards, sensors, batteries and circuits, and where each came from."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from wayside.shipped import shipped
from wayside_node.settings import BOARDS

_FILES = {"cell": "batteries", "sensor": "sensors"}
_FILES |= dict.fromkeys(("wake", "isolation", "latch", "rtc"), "circuits")
OVERRIDDEN = "set in node.toml"


@dataclass(frozen=True)
class Profile:
    title: str
    values: dict[str, Any]
    origins: dict[str, str]
    """For each figure: its source, why it is assumed, or that the user set it."""

    def __getitem__(self, key: str) -> Any:
        return self.values[key]


@cache
def _read(name: str) -> dict[str, Any]:
    tables = tomllib.loads((shipped("boards") / f"{name}.toml").read_text(encoding="utf-8"))
    del tables["version"]
    return tables


def catalogue(kind: str) -> dict[str, dict[str, Any]]:
    """The entries of one kind by name: board, cell, sensor, wake, isolation, latch or rtc."""
    if kind == "board":
        return {name: _read(name) for name in BOARDS}
    tables = _read(_FILES[kind])
    return tables.get(kind, tables)


def profile(kind: str, name: str, overrides: Mapping[str, Any] | None = None) -> Profile:
    """One entry, with each figure that `overrides` gives in place of the shipped one."""
    entry = dict(catalogue(kind)[name])
    title = entry.pop("title")
    values, origins = {}, {}
    for key, figure in entry.items():
        own = (overrides or {}).get(key)
        if not isinstance(figure, dict):
            values[key] = figure if own is None else own
        elif own is not None:
            values[key], origins[key] = own, OVERRIDDEN
        else:
            values[key] = figure["value"]
            origins[key] = figure.get("source") or f"assumed: {figure['assumed']}"
    return Profile(title, values, origins)
