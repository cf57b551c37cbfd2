"""Cells, packs of them, and a pack that drains."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

CHARGE_POINTS = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
"""The shares of charge at which seven voltages are given. More are evenly spaced."""
_YEAR_S = 365.25 * 86400


def interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    """Straight lines through the points, level beyond the ends. NumPy's is slow for one value."""
    if x <= xs[0]:
        return ys[0]
    i = bisect_right(xs, x)
    if i == len(xs):
        return ys[-1]
    return ys[i - 1] + (ys[i] - ys[i - 1]) * (x - xs[i - 1]) / (xs[i] - xs[i - 1])


@dataclass(frozen=True)
class Cell:
    """See boards/batteries.toml for what each figure means."""

    title: str
    capacity_mah: float
    volts: Sequence[float]
    fresh_ohm: float
    spent_ohm: float
    cold_capacity: Sequence[float]
    cold_resistance: float
    self_discharge_per_year: float
    rechargeable: bool
    gauge: bool
    spread_percent: float = 0.0
    coldest_charge_c: float = -20.0

    @cached_property
    def charge_points(self) -> Sequence[float]:
        count = len(self.volts)
        even = [step / (count - 1) for step in range(count)]
        return CHARGE_POINTS if count == len(CHARGE_POINTS) else even


@dataclass(frozen=True)
class Pack:
    """Like cells at one temperature, behind a diode or a P-FET. `charge` runs from 1 to 0."""

    cell: Cell
    series: int = 1
    parallel: int = 1
    temperature_c: float = 20.0
    drop_v: float = 0.0

    def __str__(self) -> str:
        count = self.series * self.parallel
        wiring = f" ({self.series} in series, {self.parallel} in parallel)"
        return f"{count} x {self.cell.title}{wiring if self.parallel > 1 else ''}"

    @cached_property
    def capacity_c(self) -> float:
        at_0, at_minus_20 = self.cell.cold_capacity
        share = interpolate(self.temperature_c, (-20, 0, 20), (at_minus_20, at_0, 1.0))
        return self.cell.capacity_mah * 3.6 * self.parallel * share

    @cached_property
    def self_discharge_a(self) -> float:
        return self.capacity_c * self.cell.self_discharge_per_year / _YEAR_S

    @cached_property
    def _curve_v(self) -> list[float]:
        return [volts * self.series for volts in reversed(self.cell.volts)]

    @cached_property
    def _ohm_per_cell_ohm(self) -> float:
        cold = interpolate(self.temperature_c, (-20, 20), (self.cell.cold_resistance, 1.0))
        return cold * self.series / self.parallel

    @property
    def takes_charge(self) -> bool:
        return self.cell.rechargeable and self.temperature_c >= self.cell.coldest_charge_c

    def open_v(self, charge: float) -> float:
        return interpolate(charge, self.cell.charge_points, self._curve_v)

    def resistance_ohm(self, charge: float) -> float:
        # Resistance rises mostly towards the end of the discharge.
        rise = (self.cell.spent_ohm - self.cell.fresh_ohm) * (1 - charge) ** 2
        return (self.cell.fresh_ohm + rise) * self._ohm_per_cell_ohm

    def supply_v(self, charge: float, load_w: float) -> float:
        """The voltage that reaches a board which draws `load_w`; 0 if the pack cannot give it."""
        source_v = self.open_v(charge) - self.drop_v
        root = source_v * source_v - 4 * load_w * self.resistance_ohm(charge)
        return (source_v + math.sqrt(root)) / 2 if root >= 0 and source_v > 0 else 0.0

    def stored_j(self, charge: float = 1.0) -> float:
        """The area under the open-circuit curve, from empty up to `charge`."""
        points = self.cell.charge_points
        edges = [0.0, *(point for point in points[1:] if point < charge), charge]
        area = sum((b - a) * (self.open_v(a) + self.open_v(b)) / 2 for a, b in pairwise(edges))
        return area * self.capacity_c

    def cutoff_charge(self, load_w: float, minimum_v: float) -> float:
        """The charge that is left when `load_w` first pulls the supply under `minimum_v`."""
        if self.supply_v(0.0, load_w) >= minimum_v:
            return 0.0
        low, high = 0.0, 1.0
        for _ in range(30):
            middle = (low + high) / 2
            if self.supply_v(middle, load_w) < minimum_v:
                low = middle
            else:
                high = middle
        return high

    def delivered_j(self, load_w: float, last: float, charge: float = 1.0) -> float:
        """What reaches a board that draws `load_w` as the pack falls from `charge` to `last`."""
        step = max(0.0, charge - last) / 100
        volts = sum(self.supply_v(last + step * (i + 0.5), load_w) for i in range(100))
        return volts * step * self.capacity_c


class Battery:
    """A pack in use. It counts coulombs, so its joules are a check on those of its loads."""

    def __init__(self, pack: Pack, minimum_v: float, charge: float = 1.0) -> None:
        self.pack = pack
        self.minimum_v = minimum_v
        self.charge = charge
        self.resistance_j = 0.0
        self.isolation_j = 0.0
        self.self_discharge_j = 0.0
        self.harvested_j = 0.0
        self.thawed_j = 0.0
        """What changes of temperature have added to the store."""

    def warm_to(self, temperature_c: float) -> None:
        """What was drawn stays drawn. The cold locks part of the rest away, until it is warm."""
        before, before_j = self.pack, self.pack.stored_j(self.charge)
        self.pack = replace(before, temperature_c=temperature_c)
        self.charge = 1 - (1 - self.charge) * before.capacity_c / self.pack.capacity_c
        self.thawed_j += self.pack.stored_j(self.charge) - before_j

    def carries(self, load_w: float) -> bool:
        return self.charge > 0 and self.pack.supply_v(self.charge, load_w) >= self.minimum_v

    def drain(self, loads: Sequence[tuple[float, float]], offered_j: float = 0.0) -> None:
        """Supply each load, given as (watts, seconds), helped by `offered_j` of sunlight.

        The time must be short beside the battery's life: its voltage is taken half-way through.
        """
        pack = self.pack
        load_j = sum(load_w * seconds for load_w, seconds in loads)
        fall = (load_j - offered_j) / pack.open_v(self.charge) / pack.capacity_c
        halfway = min(1.0 if pack.takes_charge else self.charge, self.charge - fall / 2)
        open_v = pack.open_v(halfway)
        drawn_c = 0.0
        for load_w, seconds in loads:
            # A load that the pack cannot carry is about to end the run.
            supply_v = pack.supply_v(halfway, load_w) or open_v / 2
            coulombs = load_w * seconds / supply_v
            self.resistance_j += coulombs * (open_v - pack.drop_v - supply_v)
            drawn_c += coulombs
        self.isolation_j += drawn_c * pack.drop_v
        leaked_c = pack.self_discharge_a * sum(seconds for _, seconds in loads)
        self.self_discharge_j += leaked_c * open_v

        # A panel can relieve a primary or a frozen cell of its load, but never charge it.
        room_c = drawn_c
        if pack.takes_charge:
            room_c += leaked_c + (1 - self.charge) * pack.capacity_c
        gained_c = min(offered_j / open_v, room_c)
        self.harvested_j += gained_c * open_v
        self.charge -= (drawn_c + leaked_c - gained_c) / pack.capacity_c
