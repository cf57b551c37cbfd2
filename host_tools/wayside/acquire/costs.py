"""Costs files: what each sensor and each attribute takes to read."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wayside.errors import WaysideError, suggest, warn
from wayside.tables.streams import read_text
from wayside.tables.table import fold
from wayside_node.sensing import costs as node

_TOP = ("version", "awake_mw", "read_uj", "sensors", "attributes")
_SENSOR = ("attributes", "wake_uj", "power_mw", "warmup_ms", "window_ms")

Refuse = Callable[[str, str], WaysideError]  # from a dotted key, and what is wrong with it


@dataclass(frozen=True)
class SensorCost:
    name: str
    attributes: tuple[str, ...]
    """Names, in which `*` stands for any text."""
    wake_uj: int = 0
    power_uw: int = 0
    warmup_ms: int = 0
    window_ms: int = 0


def _matches(pattern: str, name: str) -> bool:
    parts = map(re.escape, re.split(r"\*+", fold(pattern)))
    return re.fullmatch(".*".join(parts), fold(name)) is not None


@dataclass(frozen=True)
class CostSheet:
    """A costs file, not yet tied to a model. The default gives every attribute the same cost."""

    source: str = "costs"
    sensors: tuple[SensorCost, ...] = ()
    attributes: tuple[tuple[str, int], ...] = ()
    read_uj: int = node.DEFAULT_READ_UJ
    awake_uw: int = node.DEFAULT_AWAKE_UW

    def check(self, names: Sequence[str], strict: bool = True) -> None:
        """Refuse, or else warn of, a name in the sheet that is none of `names`."""
        patterns = [pattern for sensor in self.sensors for pattern in sensor.attributes]
        for pattern in (*patterns, *(pattern for pattern, _ in self.attributes)):
            if not any(_matches(pattern, name) for name in names):
                text = (
                    f"{self.source}: no attribute is named {pattern!r}. {suggest(pattern, names)}"
                )
                if strict:
                    raise WaysideError(text)
                warn(text)

    def _sensor_of(self, name: str) -> SensorCost | None:
        found = [s for s in self.sensors if any(_matches(p, name) for p in s.attributes)]
        if len(found) > 1:
            raise WaysideError(
                f"{self.source}: {name!r} is listed under both {found[0].name!r} and "
                f"{found[1].name!r}. Give each attribute one sensor."
            )
        return found[0] if found else None

    def _read_uj(self, name: str) -> int:
        """The longest matching pattern wins, so a full name overrides a `*`."""
        found = [(len(p.replace("*", "")), uj) for p, uj in self.attributes if _matches(p, name)]
        return max(found)[1] if found else self.read_uj

    def table(self, names: Sequence[str]) -> dict[str, Any]:
        """The costs of these attributes as a node takes them, in its settings or in a model."""
        owners = [self._sensor_of(name) for name in names]
        used = [sensor for sensor in self.sensors if sensor in owners]
        table = {
            "version": node.VERSION,
            "awake_uw": self.awake_uw,
            "sensors": [[s.name, s.wake_uj, s.power_uw, s.warmup_ms, s.window_ms] for s in used],
            "sensor_of": [used.index(owner) if owner else node.NO_SENSOR for owner in owners],
            "read_uj": [self._read_uj(name) for name in names],
        }
        if node.Costs(len(names), table, self.source).all_uj > node.MAX_TOTAL_UJ:
            raise WaysideError(
                f"{self.source}: reading everything would take over {node.MAX_TOTAL_UJ // 10**6} J"
                " a vehicle, the limit. Check the units."
            )
        return table

    def costs(self, names: Sequence[str]) -> node.Costs:
        return node.Costs(len(names), self.table(names), self.source)

    def shares(self, names: Sequence[str]) -> dict[str, float]:
        """Each attribute's own cost plus an equal share of its sensor's, in microjoules."""
        costs = self.costs(names)
        return {
            name: uj + (costs.first_uj(i) - uj) / costs.sensor_of.count(costs.sensor_of[i])
            for i, (name, uj) in enumerate(zip(names, costs.read_uj, strict=True))
        }


class _Keys:
    """One table of the file, which refuses unknown keys and wrong values by name."""

    def __init__(self, refuse: Refuse, path: str, table: Any, known: Sequence[str] = ()) -> None:
        self.refuse, self.path = refuse, path
        if not isinstance(table, Mapping):
            raise self.refusal("", f"must be a table. Write [{path}] on a line above its keys.")
        self.table = table
        for key in table:
            if known and key not in known:
                raise self.refusal(key, f"is not a key. {suggest(key, known)}")

    def refusal(self, key: str, why: str) -> WaysideError:
        return self.refuse(".".join(filter(None, (self.path, key))), why)

    def number(self, key: str, default: int, most: int, scale: int = 1, least: int = 0) -> int:
        """The value times `scale`, as a whole number. The other arguments are already scaled."""
        if key not in self.table:
            return default
        value = self.table[key]
        if type(value) not in (int, float) or not least <= value * scale <= most:
            span = f"from {least // scale} to {most // scale}"
            raise self.refusal(
                key, f"is {value!r}. Write a number {span}, with no quotes or unit."
            )
        whole = round(value * scale)
        if abs(whole - value * scale) > 0.05 * value * scale:
            warn(
                str(self.refusal(key, f"is rounded to {whole / scale:g}: a node counts no finer."))
            )
        return whole


def _sensor(refuse: Refuse, name: str, table: Any) -> SensorCost:
    keys = _Keys(refuse, f"sensors.{name}", table, _SENSOR)
    patterns = table.get("attributes")
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not (name and patterns and isinstance(patterns, list)) or not all(
        isinstance(pattern, str) for pattern in patterns
    ):
        raise keys.refusal("attributes", 'must list what it measures, as in ["level", "band_*"].')
    return SensorCost(
        name,
        tuple(patterns),
        keys.number("wake_uj", 0, node.MAX_READ_UJ),
        keys.number("power_mw", 0, node.MAX_POWER_UW, 1000),
        keys.number("warmup_ms", 0, node.MAX_WAIT_MS),
        keys.number("window_ms", 0, node.MAX_WAIT_MS),
    )


def parse_costs(
    values: Mapping[str, Any], source: str = "costs", refuse: Refuse | None = None
) -> CostSheet:
    """The sheet that a costs file's keys describe, wherever they were written."""
    refuse = refuse or (lambda key, why: WaysideError(f"{source}: {key} {why}"))
    version = values.get("version", node.VERSION)
    if str(version) != str(node.VERSION):
        raise refuse(
            "version",
            f"is {version!r}, and this Wayside reads version {node.VERSION}. "
            "Upgrade Wayside, or correct the number.",
        )
    top = _Keys(refuse, "", values, _TOP)
    sensors = _Keys(refuse, "sensors", values.get("sensors", {}))
    own = _Keys(refuse, "attributes", values.get("attributes", {}))
    return CostSheet(
        source,
        tuple(_sensor(refuse, name, table) for name, table in sorted(sensors.table.items())),
        tuple((pattern, own.number(pattern, 0, node.MAX_READ_UJ)) for pattern in own.table),
        top.number("read_uj", node.DEFAULT_READ_UJ, node.MAX_READ_UJ),
        top.number("awake_mw", node.DEFAULT_AWAKE_UW, node.MAX_POWER_UW, 1000, least=1000),
    )


def read_costs(path: str | Path) -> CostSheet:
    """Read a costs file. docs/reads.md lists its keys."""
    text = read_text(path, "a costs file")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise WaysideError(
            f"{path}: not valid TOML: {error}. A costs file has lines like 'read_uj = 100'."
        ) from None
    if not values:
        raise WaysideError(f"{path}: states no costs. Add lines like 'read_uj = 100'.")
    return parse_costs(values, str(path))
