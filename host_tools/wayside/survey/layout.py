"""What a user may say about a table's columns, units, rows and hours."""

import re
from dataclasses import dataclass, replace

import numpy as np

from wayside.errors import WaysideError, suggest
from wayside.tables import Column, Table
from wayside.tables.table import fold
from wayside.tables.times import DAY_S, HOUR_S

ROLES = (
    *("time", "date", "end", "minutes", "label", "direction", "lane"),
    *("speed", "count", "uptime", "id", "site"),
)
KMH_PER_MPH = 1.609344
SPEED_UNITS = {"kmh": 1.0, "kph": 1.0, "mph": KMH_PER_MPH, "ms": 3.6, "mps": 3.6}
"""How many km/h each is."""
_HOURS = re.compile(r"(\d\d?)(?:[:.]?([0-5]\d))?\s*(?:-|\u2013|to)\s*(\d\d?)(?:[:.]?([0-5]\d))?")


@dataclass(frozen=True)
class Layout:
    """Each field is as the option of its name is typed. It holds for every table given."""

    columns: tuple[str, ...] = ()
    """ROLE=NAME. A name may be a position from 1, or empty if no column has that role."""
    where: tuple[str, ...] = ()
    """NAME=VALUE or NAME!=VALUE: the rows to keep."""
    speed_unit: str | None = None
    hours: tuple[str, ...] = ()
    """Such as 07:00-19:00: the local times of day at which the counter ran."""
    site: str | None = None
    """The name of the one site that all tables with no column `site` are of."""

    def __post_init__(self) -> None:
        for given in self.columns:
            role, equals, _ = given.partition("=")
            if not equals:
                raise WaysideError(f"--column {given}: give ROLE=NAME, such as time=entered.")
            if fold(role) not in ROLES:
                raise WaysideError(f"--column {given}: no such role. {suggest(role, ROLES)}")
        for given in self.where:
            if "=" not in given:
                raise WaysideError(f"--where {given}: give NAME=VALUE or NAME!=VALUE.")
        if self.speed_unit and self.kmh_per_unit is None:
            raise WaysideError(f"--speed-unit {self.speed_unit}: give kmh, mph or m/s.")
        self.windows_s()

    @property
    def kmh_per_unit(self) -> float | None:
        return SPEED_UNITS.get(fold(self.speed_unit or "").replace("/", ""))

    def named(self, table: Table, role: str) -> list[Column] | None:
        """The columns that the user gave this role. None if they said nothing of it."""
        pairs = (given.partition("=")[::2] for given in self.columns)
        names = [name.strip() for own, name in pairs if fold(own) == role]
        return [_column(table, name) for name in names if name] if names else None

    def windows_s(self) -> list[tuple[int, int]]:
        """The start and end of each stretch of `hours`, in seconds after a midnight."""
        windows = []
        for given in (part.strip() for each in self.hours for part in each.split(",")):
            found = _HOURS.fullmatch(given)
            numbers = [int(part or 0) for part in found.groups()] if found else [99] * 4
            start_s, end_s = (numbers[at] * HOUR_S + numbers[at + 1] * 60 for at in (0, 2))
            if max(start_s, end_s) > DAY_S:
                raise WaysideError(f"--hours {given}: give times of day, such as 07:00-19:00.")
            windows.append((start_s, end_s + DAY_S * (end_s <= start_s)))
        return windows

    def chosen_rows(self, table: Table) -> Table:
        """A row is kept if it has one of the values given for each column, and no barred one."""
        wanted: dict[tuple[Column, bool], set[str]] = {}
        for given in self.where:
            name, _, value = given.partition("=")
            key = _column(table, name.removesuffix("!").strip()), name.endswith("!")
            wanted.setdefault(key, set()).add(fold(value))
        keep = np.ones(len(table), bool)
        for (column, barred), values in wanted.items():
            texts, codes = column.coded()
            keep &= np.array([fold(text) in values for text in (*texts, "")])[codes] != barred
            if not keep.any():
                raise WaysideError(
                    f"{table.source}: --where leaves no row, at column {column.name!r}. "
                    + suggest(min(values), texts[:1000])
                )
        return table if keep.all() else table.take(np.flatnonzero(keep))

    def for_audits(self) -> "Layout":
        """An audit has columns of its own."""
        return replace(self, columns=(), where=())


def _column(table: Table, name: str) -> Column:
    if name.isdecimal() and table.find(name) is None and 0 < int(name) <= len(table.columns):
        return table.columns[int(name) - 1]
    return table.column(name)
