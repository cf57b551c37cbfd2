"""Missions on packs too small for full listening, and what `report` makes of their logs."""

from pathlib import Path
from typing import Any, NamedTuple

from wayside.planning import prepare
from wayside.planning.precision import mission_day_error
from wayside.planning.replay import log_of
from wayside.settings import installation, load
from wayside.shipped import shipped
from wayside.survey import survey

EXAMPLES = {"always": "roadside", "trigger": "analog"}
_LATCH = ("rtc.chip=ds3231", "latch.enabled=true", "latch.frozen=true", "latch.mute_pin=3")
_CELLS = ("battery.cell=alkaline-aa", "battery.series=2", "battery.isolation=p-fet")


class Trial(NamedTuple):
    latched: bool
    possible: bool
    outcome: Any
    day_error: float | None
    total: dict[str, int] | None
    """The report's estimate, with `low` and `high`."""


def deployment(wake: str, pack_share: float, *overrides: str) -> Any:
    """On that share of the energy that full listening needs, with a latch if it must have one."""
    path = shipped("models") / f"{EXAMPLES[wake]}.toml"
    plain = load(path, (*_CELLS, *overrides))
    power, values = installation(plain).power, plain.values
    needed_j = power.full_mw / 1000 * (values.mission.days * 65 / 64 + 1 / 8) * 86_400
    usable_j = power.delivered_j(power.shutdown_charge)
    capacity_mah = power.pack.cell.capacity_mah * pack_share * needed_j / usable_j
    overrides = (*_CELLS, *overrides, f"battery.capacity_mah={capacity_mah:.2f}")
    afloat = power.floor_mw < 0.7 * pack_share * power.full_mw
    return load(path, overrides if afloat else (*overrides, *_LATCH))


def trial(deployed: Any, seed: int, folder: Path) -> Trial:
    simulation = prepare(deployed)
    outcome = simulation.run(seed)
    (folder / "log.csv").write_text(log_of(outcome), encoding="utf-8")
    (site,) = survey([folder / "log.csv"]).summary()["sites"]
    latched, possible = deployed.values.latch.enabled, not simulation.installation.impossible
    return Trial(latched, possible, outcome, mission_day_error(outcome), site["estimated_total"])
