"""Paces the node so that its battery lasts the mission.

Every few minutes it divides the energy left, less the sleep floor of the days left, by the
vehicles still expected. That is each vehicle's share. After each convoy it compares what was
really spent with the shares earned, and corrects the next offer by the balance. So costs that it
was never told of are paid for, and so are sensors that cost more than one share each.
"""

from wayside_node.compat import const
from wayside_node.energy.charge import Charge, scaled
from wayside_node.energy.effort import (
    COUNTING,
    MINIMAL,
    REDUCED,
    SHUTDOWN,
    UNLIMITED,
    Effort,
    Pacing,
)
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.settings import Settings

_DAY_S = const(86_400)
_REVIEW_S = const(300)
_NEVER = const(-1)  # in place of the time of the last review
_DUE = const(-_REVIEW_S)
_PRIOR_S = const(21_600)  # the traffic that the settings expect counts as six hours seen
_MEMORY_S = const(345_600)  # beyond four days, what was seen is halved
_MARGIN_S = const(10_800)  # plan to outlive the mission by this, and by a 64th of its length
_MOST_UJ = const(30_000_000)  # a larger share changes nothing, and balances must stay small
_SMOOTHING = const(8)  # a balance is worked off over about this many vehicles


class Governor(Pacing):
    kind = frames.PACING

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        self._effort = Effort(settings)
        assert settings.governor
        self._budget = budget = settings.governor
        self._sensing_uj = min(_MOST_UJ, budget.sensing_uj)
        self._compute_uj = min(_MOST_UJ, budget.compute_uj)
        self.charge = Charge(budget)
        self.renew()

    def renew(self) -> None:
        self._seen = scaled(self._budget.vehicles_per_day, _PRIOR_S, _DAY_S)
        self._seen_s = _PRIOR_S
        self.charge.restore(0, 0, 0, 0)
        self._reviewed_s = _NEVER
        self._marked_s = self._marked_mj = self._marked_detections = 0
        self._balance_uj = self.share_uj = 0

    def save(self) -> "list[int]":
        marks = [self._marked_s, self._marked_mj, self._marked_detections]
        carried = [self._balance_uj, self.share_uj, self.charge.smooth_mv] + marks
        return [self._seen, self._seen_s] + self.charge.saved() + carried

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if len(saved) < 6:  # the last run had no governor
            return
        self._seen, self._seen_s = saved[:2]
        self.charge.restore(*saved[2:6])
        if woke:
            self._balance_uj, self.share_uj, self.charge.smooth_mv = saved[6:9]
            self._marked_s, self._marked_mj, self._marked_detections = saved[9:]
            self._reviewed_s = _DUE

    def plan(self, gauge: "Gauge") -> Effort:
        if gauge.on_usb:
            return self.full_effort
        if self._reviewed_s == _NEVER:
            self._mark(gauge)
            self._review(gauge)
        self._settle(gauge)
        if gauge.elapsed_s - self._reviewed_s >= _REVIEW_S:
            self._review(gauge)
        if self.charge.empty:
            self._effort.stage = SHUTDOWN
            return self._effort
        offer_uj = self.share_uj + self._balance_uj // _SMOOTHING
        return self._offer(min(offer_uj, self._budget.light_uj) if self.charge.weak else offer_uj)

    def _mark(self, gauge: "Gauge") -> None:
        self._marked_s = gauge.elapsed_s
        self._marked_mj = gauge.spent_mj
        self._marked_detections = gauge.detections

    def _settle(self, gauge: "Gauge") -> None:
        """Book the vehicles since the last plan, and what was spent above the floor."""
        vehicles = gauge.detections - self._marked_detections
        seconds = gauge.elapsed_s - self._marked_s
        spent_mj = gauge.spent_mj - self._marked_mj
        self._mark(gauge)
        self._seen += vehicles
        self._seen_s += seconds
        earned_uj = min(scaled(self.share_uj, vehicles, 1), _MOST_UJ * _SMOOTHING)
        above_mj = spent_mj - scaled(self._budget.floor_uw, seconds, 1000)
        above_uj = max(-_MOST_UJ // 1000, min(_MOST_UJ // 125, above_mj)) * 1000
        most_uj = (self._sensing_uj + self._compute_uj) * _SMOOTHING
        least_uj = -(self.share_uj + min(self._budget.least_uj, _MOST_UJ)) * _SMOOTHING
        self._balance_uj = max(least_uj, min(most_uj, self._balance_uj + earned_uj - above_uj))

    def _review(self, gauge: "Gauge") -> None:
        budget = self._budget
        self._reviewed_s = gauge.elapsed_s
        if self._seen_s > _MEMORY_S:
            self._seen >>= 1
            self._seen_s >>= 1
        used_mj = scaled(budget.unmetered_uw, gauge.elapsed_s, 1000)
        used_mj = max(0, gauge.spent_mj + min(used_mj, UNLIMITED - gauge.spent_mj))
        self.charge.update(gauge.supply_mv, used_mj)

        left_s = max(0, budget.mission_s - gauge.elapsed_s) + _MARGIN_S + (budget.mission_s >> 6)
        floor_mj = scaled(budget.floor_uw + budget.unmetered_uw, left_s, 1000)
        spare_mj = self.charge.left_mj - max(floor_mj, self.charge.left_mj - UNLIMITED)
        expected = scaled(self._seen + 1, left_s, self._seen_s) + 1
        self.share_uj = max(0, min(_MOST_UJ, scaled(spare_mj, 1000, expected)))

    def _offer(self, offer_uj: int) -> Effort:
        budget = self._budget
        full = self.full_effort
        if offer_uj >= self._sensing_uj + self._compute_uj:
            return full
        effort = self._effort
        if offer_uj < budget.least_uj or not self.share_uj:
            effort.stage = COUNTING
            return effort
        effort.stage = REDUCED if offer_uj >= 2 * budget.least_uj else MINIMAL
        effort.sensor_uj = min(full.sensor_uj, offer_uj)
        longer_ms = scaled(
            full.listen_ms - budget.least_listen_ms,
            offer_uj - budget.least_uj,
            max(1, self._sensing_uj - budget.least_uj),
        )
        effort.listen_ms = min(full.listen_ms, budget.least_listen_ms + min(longer_ms, 600_000))
        effort.stop = budget.stop if full.stop == "none" else full.stop
        effort.steps = full.steps
        # A SPODE costs thousands of times less than a second awake, so it is given up last.
        arithmetic_uj = max(offer_uj >> 4, offer_uj - self._sensing_uj)
        effort.allowance_uj = min(full.allowance_uj, arithmetic_uj)
        return effort
