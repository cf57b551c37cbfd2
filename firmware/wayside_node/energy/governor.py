"""Paces the node so that its battery lasts the mission.

Every few minutes it works out the power that is spare: the energy left over the days left, with
the sun, less what the node draws when it does nothing. Its two kinds differ in how they spend
that. `time_governor` buys time to listen, and `effort_governor` buys reads of table sensors.
"""

from wayside_node.compat import const
from wayside_node.energy.charge import Charge, scaled
from wayside_node.energy.effort import SHUTDOWN, UNLIMITED, Effort, Pacing
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.settings import Settings

DAY_S = const(86_400)
MEMORY_S = const(345_600)  # beyond four days, what was learnt of the road is halved
_REVIEW_S = const(300)
_MARGIN_S = const(10_800)  # plan to outlive the mission by this, and by a 64th of its length
_OWN_NUMBERS = const(11)


class Governor(Pacing):
    kind = frames.PACING

    def __init__(self, settings: "Settings") -> None:
        super().__init__(settings)
        assert settings.governor
        self._budget = settings.governor
        self._effort = Effort(settings)
        self.charge = Charge(self._budget)
        self.renew()

    def renew(self) -> None:
        self.charge.restore(0, 0, 0, 0)
        self._used_mj = self._last_mv = self._reviewed_s = self._reviewed_mj = 0
        self._due, self._touched = True, False

    def touch(self) -> None:
        self._due = self._touched = True

    def save(self) -> "list[int]":
        """Version 0.1.0 saved two numbers that are no longer used, and then only the charge's."""
        reviewed = [self._used_mj, self._last_mv, self._reviewed_s, self._reviewed_mj]
        return [0, 0] + self.charge.saved() + reviewed + [self.charge.smooth_mv] + self._learnt()

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if len(saved) >= 6:
            self.charge.restore(*saved[2:6])
        if len(saved) >= _OWN_NUMBERS:
            self._used_mj, self._last_mv, self._reviewed_s, self._reviewed_mj = saved[6:10]
            self.charge.smooth_mv = saved[10] * woke
        if len(saved) == len(self.save()):
            self._recall(saved[_OWN_NUMBERS:], woke)

    def plan(self, gauge: "Gauge") -> Effort:
        if gauge.on_usb:
            return self.full_effort
        if self._touched and self._is_new(gauge.supply_mv):
            gauge.renew()
            self.renew()
        self._book(gauge)
        if self._due or gauge.elapsed_s - self._reviewed_s >= _REVIEW_S:
            self._review(gauge)
        if self.charge.empty:
            self._effort.stage = SHUTDOWN
            return self._effort
        return self._offer()

    def _is_new(self, supply_mv: int) -> bool:
        """A battery that reads as new is so if its voltage has risen, or if the last was spent."""
        self._touched = False
        budget = self._budget
        if not 0 < budget.new_mv <= supply_mv:
            return False
        spent = self._used_mj >= self.charge.trusted_mj - (self.charge.trusted_mj >> 3)
        return spent or self.charge.empty or 0 < self._last_mv < supply_mv - (supply_mv >> 5)

    def _review(self, gauge: "Gauge") -> None:
        budget, charge = self._budget, self.charge
        seconds = max(0, gauge.elapsed_s - self._reviewed_s)
        spent_mj = (gauge.spent_mj - self._reviewed_mj) & UNLIMITED
        self._reviewed_s, self._reviewed_mj, self._due = gauge.elapsed_s, gauge.spent_mj, False
        self._last_mv = gauge.supply_mv or self._last_mv
        step = gauge.elapsed_s // budget.sun_step_s
        sun_uw = budget.sun_uw[step % len(budget.sun_uw)] if budget.sun_uw else 0
        used_mj = self._used_mj + min(spent_mj, UNLIMITED - self._used_mj)
        unseen_mj = scaled(budget.unmetered_uw - sun_uw, seconds, 1000)
        self._used_mj = max(0, used_mj + min(unseen_mj, UNLIMITED - used_mj))
        charge.update(gauge.supply_mv, self._used_mj)

        drain_uw = budget.floor_uw + budget.unmetered_uw
        left_s = max(0, budget.mission_s - gauge.elapsed_s) + _MARGIN_S + (budget.mission_s >> 6)
        left_mj = charge.left_mj
        if budget.sun_uw:
            # A battery that runs low shows that the sun is weaker than the settings say.
            sun_uw = min(sun_uw, scaled(sun_uw, left_mj, (charge.trusted_mj >> 1) + 1))
            left_s, left_mj = budget.horizon_s, left_mj - self._for_the_dark_mj(step, drain_uw)
        spare_uw = min(scaled(left_mj, 1000, left_s), UNLIMITED >> 1) + sun_uw - drain_uw
        net_uw = drain_uw + self._spend(spare_uw, seconds, spent_mj) - sun_uw
        self.days_left = scaled(charge.left_mj, 10, net_uw) // 864 if net_uw > 0 else -1

    def _for_the_dark_mj(self, step: int, drain_uw: int) -> int:
        """What the battery must hold now, to carry an idle node through the darkest time ahead."""
        sun_uw, needed_mj = self._budget.sun_uw, 0
        for ahead in range(len(sun_uw) - 1, -1, -1):
            short_uw = drain_uw - sun_uw[(step + ahead) % len(sun_uw)]
            short_mj = scaled(short_uw, self._budget.sun_step_s, 1000)
            needed_mj = max(0, needed_mj + min(short_mj, UNLIMITED - needed_mj))
        return needed_mj

    # What each kind adds

    def _learnt(self) -> "list[int]":
        """What it saves."""
        raise NotImplementedError

    def _recall(self, learnt: "list[int]", woke: bool) -> None:
        raise NotImplementedError

    def _book(self, gauge: "Gauge") -> None:
        """Called at every plan, which follows each convoy."""

    def _spend(self, spare_uw: int, seconds: int, spent_mj: int) -> int:
        """Share out this power, and give what will be used. The rest is since the last call."""
        raise NotImplementedError

    def _offer(self) -> Effort:
        return self.full_effort
