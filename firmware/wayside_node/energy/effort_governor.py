"""The governor of a node with table sensors. It counts every trigger, and rations the reads.

It divides the spare power by the traffic that it expects. That is each vehicle's share. After each
convoy it compares what was really spent with the shares earned, and corrects the next offer by the
balance. So costs that it was never told of are paid for, and so are sensors that cost more than
one share each.
"""

from wayside_node.compat import const
from wayside_node.energy.charge import scaled
from wayside_node.energy.effort import COUNTING, MINIMAL, REDUCED, UNLIMITED
from wayside_node.energy.governor import DAY_S, MEMORY_S, Governor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.gauge import Gauge

_PRIOR_S = const(21_600)  # the traffic that the settings expect counts as six hours seen
_MOST_UJ = const(30_000_000)  # a larger share changes nothing, and balances must stay small
_SMOOTHING = const(8)  # a balance is worked off over about this many vehicles


class EffortGovernor(Governor):
    def renew(self) -> None:
        super().renew()
        budget = self._budget
        self._sensing_uj = min(_MOST_UJ, budget.sensing_uj)
        self._full_uj = self._sensing_uj + min(_MOST_UJ, budget.compute_uj)
        self._seen, self._seen_s = scaled(budget.vehicles_per_day, _PRIOR_S, DAY_S), _PRIOR_S
        self._balance_uj = self.share_uj = self._marked_mj = self._marked_detections = 0
        self._marked_s = -1  # until the first plan

    def _learnt(self) -> "list[int]":
        marks = [self._marked_s, self._marked_mj, self._marked_detections]
        return [self._seen, self._seen_s, self._balance_uj, self.share_uj] + marks

    def _recall(self, learnt: "list[int]", woke: bool) -> None:
        self._seen, self._seen_s = learnt[:2]
        if woke:
            self._balance_uj, self.share_uj = learnt[2:4]
            self._marked_s, self._marked_mj, self._marked_detections = learnt[4:]

    def _book(self, gauge: "Gauge") -> None:
        if self._marked_s >= 0:
            self._settle(
                gauge.detections - self._marked_detections,
                gauge.elapsed_s - self._marked_s,
                (gauge.spent_mj - self._marked_mj) & UNLIMITED,
            )
        self._marked_s, self._marked_mj = gauge.elapsed_s, gauge.spent_mj
        self._marked_detections = gauge.detections

    def _settle(self, vehicles: int, seconds: int, spent_mj: int) -> None:
        """Book the vehicles since the last plan, and what was spent above the floor."""
        self._seen += vehicles
        self._seen_s += seconds
        earned_uj = min(scaled(self.share_uj, vehicles, 1), _MOST_UJ * _SMOOTHING)
        above_mj = spent_mj - scaled(self._budget.floor_uw, seconds, 1000)
        above_uj = max(-_MOST_UJ // 1000, min(_MOST_UJ // 125, above_mj)) * 1000
        most_uj = self._full_uj * _SMOOTHING
        least_uj = -(self.share_uj + min(self._budget.least_uj, _MOST_UJ)) * _SMOOTHING
        self._balance_uj = max(least_uj, min(most_uj, self._balance_uj + earned_uj - above_uj))

    def _spend(self, spare_uw: int, seconds: int, spent_mj: int) -> int:
        if self._seen_s > MEMORY_S:
            self._seen >>= 1
            self._seen_s >>= 1
        self.share_uj = max(0, min(_MOST_UJ, scaled(spare_uw, self._seen_s, self._seen + 1)))
        used_uj = min(self.share_uj, self._full_uj)
        self.percent = scaled(used_uj, 100, max(1, self._full_uj))
        return scaled(used_uj, self._seen, self._seen_s)

    def _offer(self) -> "Effort":
        budget, full, effort = self._budget, self.full_effort, self._effort
        offer_uj = self.share_uj + self._balance_uj // _SMOOTHING
        if self.charge.weak:
            offer_uj = min(offer_uj, budget.light_uj)
        if offer_uj >= self._full_uj:
            return full
        if offer_uj < budget.least_uj or not self.share_uj:
            effort.stage = COUNTING
            return effort
        effort.stage = REDUCED if offer_uj >= 2 * budget.least_uj else MINIMAL
        effort.sensor_uj = min(full.sensor_uj, offer_uj)
        effort.stop = budget.stop if full.stop == "none" else full.stop
        effort.steps = full.steps
        # A SPODE costs thousands of times less than a second awake, so it is given up last.
        arithmetic_uj = max(offer_uj >> 4, offer_uj - self._sensing_uj)
        effort.allowance_uj = min(full.allowance_uj, arithmetic_uj)
        return effort
