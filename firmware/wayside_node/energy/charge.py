"""How much energy the battery surely still holds, from what was counted and from its voltage."""

from wayside_node.board import UNKNOWN_MV
from wayside_node.compat import const
from wayside_node.energy.effort import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.settings import Budget

ADC_PERMILLE = const(30)  # how far a reading of the supply may be out, until it is calibrated
_LOW_READINGS = const(3)


def scaled(a: int, b: int, c: int) -> int:
    """a x b / c to about four digits, at most UNLIMITED, by way of small integers alone."""
    if a < 0:
        return -scaled(-a, b, c)
    shift = 0
    while b and a > UNLIMITED // b:
        if a > b:
            a >>= 1
        else:
            b >>= 1
        shift += 1
    while shift and c > 0x7FFF:
        c >>= 1
        shift -= 1
    quotient = a * b // c
    return UNLIMITED if quotient > UNLIMITED >> shift else quotient << shift


class Charge:
    """After each `update`: `left_mj`, whether it is too `weak` for a heavy sensor, or `empty`."""

    def __init__(self, budget: "Budget") -> None:
        self._budget = budget
        self.trusted_mj = scaled(budget.capacity_mj, 100 - budget.reserve_percent, 100)
        self.restore(0, 0, 0, 0)

    def saved(self) -> "list[int]":
        return [self._first_mv, self._gone_mj, self._count_disproved, self._low_readings]

    def restore(
        self, first_mv: int, gone_mj: int, count_disproved: int, low_readings: int
    ) -> None:
        self._first_mv = first_mv  # -1 if it was no new battery's
        self._gone_mj = gone_mj  # before the node began to count
        self._count_disproved = count_disproved
        self._low_readings = low_readings
        self.smooth_mv = UNKNOWN_MV
        self.left_mj = 0
        self.weak = False
        self.empty = low_readings >= _LOW_READINGS

    def update(self, supply_mv: int, used_mj: int) -> None:
        """The count, less its reserve, holds unless the voltage promises more or disproves it."""
        budget = self._budget
        if supply_mv != UNKNOWN_MV and not self._first_mv and used_mj <= budget.capacity_mj >> 10:
            self._meet_battery(supply_mv)
        used_mj += min(self._gone_mj, UNLIMITED - used_mj)
        self.left_mj = max(0, self.trusted_mj - used_mj)
        if supply_mv == UNKNOWN_MV:
            self.weak = self.left_mj < budget.weak_mj
            self._note_low(used_mj >= budget.capacity_mj)
            return
        doubt = ADC_PERMILLE
        if self._first_mv > 0 and budget.fresh_mv:
            supply_mv = scaled(supply_mv, budget.fresh_mv, self._first_mv)
            doubt = 0
        doubt_mv = supply_mv * max(doubt, budget.tolerance_permille) // 1000
        self.weak = supply_mv - doubt_mv < budget.weak_mv
        # A rested battery recovers a little. Only a real charge should end a shutdown.
        recovery_mv = budget.empty_mv >> 4 if self.empty else 0
        self._note_low(supply_mv - doubt_mv < budget.empty_mv + recovery_mv)

        self.smooth_mv = smooth_mv = (3 * (self.smooth_mv or supply_mv) + supply_mv + 2) >> 2
        if budget.curve_mv:
            self._heed_curve(doubt_mv, smooth_mv * budget.spread_permille // 1000, used_mj)

    def _heed_curve(self, doubt_mv: int, spread_mv: int, used_mj: int) -> None:
        """Real cells stray from the curve, so it overrules the count only beyond that spread."""
        smooth_mv = self.smooth_mv
        if self.left_mj > self._by_voltage_mj(smooth_mv + doubt_mv + spread_mv, used_mj):
            self._count_disproved = 1
        if self._count_disproved:
            self.left_mj = 0
        least_mj = self._by_voltage_mj(smooth_mv - doubt_mv - spread_mv, used_mj)
        self.left_mj = max(least_mj, self.left_mj)
        # Resistance follows the charge, even in a cell whose voltage stays high.
        if spread_mv and self.left_mj < self._budget.weak_mj:
            self.weak = True

    def _meet_battery(self, supply_mv: int) -> None:
        """A new battery's voltage is known better than the converter's reference is."""
        budget = self._budget
        doubt_mv = max(supply_mv, budget.fresh_mv) * ADC_PERMILLE // 1000 + 1
        if abs(supply_mv - budget.fresh_mv) <= doubt_mv:
            self._first_mv = supply_mv
            return
        self._first_mv = -1
        if budget.curve_mv:
            self._gone_mj = scaled(
                self.trusted_mj, 1000 - self._permille(supply_mv - doubt_mv), 1000
            )

    def _note_low(self, low: bool) -> None:
        self._low_readings = min(_LOW_READINGS, self._low_readings + 1) if low else 0
        self.empty = self._low_readings == _LOW_READINGS

    def _permille(self, supply_mv: int) -> int:
        """The share of its energy that a battery has left at this voltage."""
        curve = self._budget.curve_mv
        steps = len(curve) - 1
        step = 0
        while step <= steps and curve[step] <= supply_mv:
            step += 1
        if not 0 < step <= steps:
            return 1000 if step else 0
        between = (supply_mv - curve[step - 1]) * 1000 // (curve[step] - curve[step - 1])
        return ((step - 1) * 1000 + between) // steps

    def _by_voltage_mj(self, supply_mv: int, used_mj: int) -> int:
        """The voltage says what share is left; what was used says how large the whole is."""
        permille = self._permille(supply_mv)
        if permille == 1000:
            return self.trusted_mj
        whole_mj = scaled(used_mj, 1000, 1000 - permille)
        # While little has been used that ratio is mostly noise, so it is kept within reason.
        least_mj = scaled(self.trusted_mj, permille, 1000)
        whole_mj = max(least_mj, min(scaled(self._budget.capacity_mj, 3, 2), whole_mj))
        return scaled(whole_mj, permille, 1000)
