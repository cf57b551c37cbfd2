"""The packs, and the panel, with which a node hears everything for its whole mission.

It is arithmetic on the draw that the governor starts from, so it needs no simulation.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from wayside.settings import Deployment, Installation
from wayside.settings.power import DAY_S, Power
from wayside.settings.profiles import catalogue, profile
from wayside_node.energy.effort import UNLIMITED
from wayside_sim.world.battery import Cell, Pack
from wayside_sim.world.solar import Solar

DARK_DAYS = 14
PANEL_YIELD = 0.5
"""Of a panel's rating, what reaches the pack: an allowance for the charger, dirt and angle."""
_USUAL_CELLS = ("alkaline-d", "lithium-aa", "li-ion-18650")
_SOLAR_CELLS = ("li-ion-18650", "lifepo4-18650", "nimh-aa")
_MOST_CELLS = 48
_USB_V = 4.7  # a battery that gives VSYS more than this feeds the board even on USB
_MARGIN = 1.08  # for the arithmetic's own error, and for days that are busier than the mean


class Choice(NamedTuple):
    cell: str
    pack: Pack

    @property
    def settings(self) -> dict[str, Any]:
        """For node.toml."""
        wiring = {"battery.series": self.pack.series, "battery.parallel": self.pack.parallel}
        return {"battery.cell": self.cell, **wiring}


class Panel(NamedTuple):
    watts: float
    """Its rating."""
    sun_hours: float
    peak_mw: int
    """What it gives the pack at noon, as `solar.peak_mw`."""
    store: Choice

    @property
    def settings(self) -> dict[str, Any]:
        return self.store.settings | {"solar.peak_mw": self.peak_mw}


@dataclass(frozen=True)
class Shopping:
    mean_mw: float
    packs: list[Choice]
    """With no panel: the fewest of the node's own cells, and of some usual kinds."""
    panel: Panel | None

    def summary(self) -> dict[str, Any]:
        panel = self.panel
        return {
            "mean_mw": self.mean_mw,
            "packs": [choice.settings for choice in self.packs],
            "panel": panel
            and {"watts": panel.watts, "sun_hours": panel.sun_hours, "settings": panel.settings},
        }


def shopping(deployment: Deployment, installed: Installation) -> Shopping:
    values, power = deployment.values, replace(installed.power, solar=None)
    trusted = 1 - values.governor.reserve_percent / 100
    # The governor plans to outlive the mission by three hours and a 64th.
    days = values.mission.days * 65 / 64 + 3 / 24
    own = values.battery.cell

    def smallest(name: str, days: float) -> Choice | None:
        cell = power.pack.cell if name == own else _cell(name)
        pack = _smallest(power, cell, days * DAY_S / trusted)
        return Choice(name, pack) if pack else None

    packs = [smallest(name, days) for name in dict.fromkeys((own, *_USUAL_CELLS))]
    stores = ([own] if catalogue("cell")[own]["rechargeable"] else []) + list(_SOLAR_CELLS)
    panel = None
    fitting = filter(None, (smallest(name, DARK_DAYS) for name in stores))
    if store := next((choice for choice in fitting if choice.pack.takes_charge), None):
        mean_mw = _needed_mw(replace(power, pack=store.pack)) / trusted
        sun = values.solar
        rated_w = mean_mw / 1000 * 24 / (sun.winter_sun_hours * PANEL_YIELD)
        hours = (sun.sunrise_hour, sun.sunset_hour) if sun.file is None else (8, 16)
        peak_mw = math.ceil(mean_mw / Solar.daily(1, *hours).mean_mw)
        panel = Panel(math.ceil(2 * rated_w) / 2, sun.winter_sun_hours, peak_mw, store)
    return Shopping(power.full_mw, list(filter(None, packs)), panel)


def _cell(name: str) -> Cell:
    found = profile("cell", name)
    return Cell(found.title, **found.values)


def _needed_mw(power: Power) -> float:
    return _MARGIN * power.full_mw + power.unmetered_mw


def _smallest(power: Power, cell: Cell, seconds: float) -> Pack | None:
    """The fewest cells that carry full listening for so long, within the volts allowed."""

    def holds_j(pack: Pack) -> float:
        fitted = replace(power, pack=pack)
        return fitted.delivered_j(fitted.shutdown_charge) if fitted.shutdown_charge <= 0.9 else 0

    def enough(pack: Pack) -> bool:
        return holds_j(pack) >= _needed_mw(replace(power, pack=pack)) / 1000 * seconds

    found = []
    most_v = min(power.maximum_v, _USB_V + power.pack.drop_v)
    for series in range(1, int(most_v / cell.volts[0] + 1e-9) + 1):
        packs = [
            replace(power.pack, cell=cell, series=series, parallel=parallel)
            for parallel in range(1, _MOST_CELLS // series + 1)
        ]
        found += packs[bisect_left(packs, True, key=enough) :][:1]
    countable = [pack for pack in found if 1000 * holds_j(pack) <= UNLIMITED]
    return min(
        countable, key=lambda pack: (pack.series * pack.parallel, pack.parallel), default=None
    )
