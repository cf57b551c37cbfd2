"""The governor of a node that listens. It hears well, for as much of the time as it can afford.

A vehicle that is heard in part is mistimed, doubled or lost, and no correction recovers it. A
random sample of time gives a count with no bias and a known error. `power.schedule` draws it.
"""

from wayside_node.compat import const
from wayside_node.energy.charge import scaled
from wayside_node.energy.governor import DAY_S, MEMORY_S, Governor
from wayside_node.store.quarters import QUARTER_S

_MOST_QUARTERS = const(96)
_MOST_MJ = const(0x1FFFFFFF)


class TimeGovernor(Governor):
    """It learns the price of listening from the ledger, since that follows the traffic."""

    def renew(self) -> None:
        super().renew()
        # The time listened lately, what that cost, and over how long. The first review fills them.
        self._heard_ms = self._cost_mj = self._seen_s = 0
        self.stretch_s = self.period_s = QUARTER_S

    def _learnt(self) -> "list[int]":
        return [self._heard_ms, self._cost_mj, self._seen_s, self.stretch_s, self.period_s]

    def _recall(self, learnt: "list[int]", woke: bool) -> None:
        if woke:  # otherwise the settings may have another price
            self._heard_ms, self._cost_mj, self._seen_s, self.stretch_s, self.period_s = learnt

    def _spend(self, spare_uw: int, seconds: int, spent_mj: int) -> int:
        budget = self._budget
        if self._seen_s:
            self._learn(min(seconds, DAY_S), spent_mj)
        price_uw = budget.listen_uw
        if self._heard_ms:
            price_uw = scaled(self._cost_mj, 1_000_000, self._heard_ms)
        # A node that cannot last anyway should still hear a little.
        spare_uw = max(spare_uw, budget.floor_uw >> 4, 1)
        self._share_out(spare_uw, max(1, price_uw))
        self.percent = 100 * self.stretch_s // self.period_s
        if not self._seen_s:  # the settings' price counts as a day seen
            self._seen_s = DAY_S
            self._heard_ms = scaled(DAY_S * 1000, self.stretch_s, self.period_s)
            self._cost_mj = scaled(price_uw, self._heard_ms, 1_000_000)
        return min(spare_uw, price_uw)

    def _learn(self, seconds: int, spent_mj: int) -> None:
        spent_mj -= scaled(self._budget.floor_uw, seconds, 1000)
        if self.stretch_s < self.period_s:
            spent_mj -= scaled(self._budget.stretch_mj, seconds, self.period_s)
        self._cost_mj = max(0, min(self._cost_mj + spent_mj, _MOST_MJ))
        self._heard_ms += scaled(seconds * 1000, self.stretch_s, self.period_s)
        self._seen_s += seconds
        if self._seen_s > MEMORY_S:
            self._heard_ms >>= 1
            self._cost_mj >>= 1
            self._seen_s >>= 1

    def _share_out(self, spare_uw: int, price_uw: int) -> None:
        """A stretch in each quarter of an hour or, if starting one costs too much, in several."""
        budget = self._budget
        self.stretch_s = self.period_s = QUARTER_S
        if spare_uw >= price_uw:
            return
        quarter_mj = max(1, scaled(spare_uw, QUARTER_S, 1000))
        quarters = min(budget.least_stretch_mj // quarter_mj + 1, _MOST_QUARTERS)
        self.period_s = quarters * QUARTER_S
        stretch_s = scaled(quarters * quarter_mj - budget.stretch_mj, 1000, price_uw)
        self.stretch_s = max(1, min(stretch_s, self.period_s))
