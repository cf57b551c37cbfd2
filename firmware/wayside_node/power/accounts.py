"""Two accounts that decide when a latched node switches off, and for how long."""

from wayside_node.compat import const
from wayside_node.vehicle import BACKGROUND, CLASSIFIED, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.convoy import Convoy
    from wayside_node.energy.meter import Meter
    from wayside_node.settings import Settings

_BOOT = const(256)  # costs and waits are counted in 256ths of a boot
_WAITS = (0, 32, 64, 128, 256, 512, 1024)
_MEMORY = const(5)  # about the last 2^5 gaps count
_LONGEST_MS = const(600_000)
_BURST_DAYS = const(10)  # so many days' allowance may be wasted at a stretch
_LEAST_REST_S = const(600)
_BOOK_EVERY_S = const(30)


class Patience:
    """How long to wait in light sleep for the next trigger, before switching off.

    It keeps what each of a few waits would have cost over the recent gaps, and takes the
    cheapest. So it waits for the rest of a convoy, and not after vehicles that come alone.
    """

    def __init__(self, boot_uj: int, settings: "Settings", saved: "list[int]") -> None:
        even_ms = boot_uj * 10 // max(1, (settings.sleep_uw - settings.off_uw) // 100)
        self.even_ms = max(1, min(even_ms, _LONGEST_MS))  # of sleep, which costs one boot
        self.costs = saved or [int(wait != _BOOT // 4) for wait in _WAITS]
        self._choose()

    def _choose(self) -> None:
        self.wait_ms = _WAITS[self.costs.index(min(self.costs))] * self.even_ms // _BOOT

    def learn(self, gap_ms: int) -> None:
        """The node was idle for this long before a trigger."""
        gap = min(gap_ms, 5 * self.even_ms) * _BOOT // self.even_ms
        self.costs = [
            cost - (cost >> _MEMORY) + (gap if gap < wait else wait + _BOOT)
            for cost, wait in zip(self.costs, _WAITS)
        ]
        self._choose()


class Waste:
    """What was spent on triggers with no vehicle, less an allowance that time brings.

    Rain or a stuck trigger runs up a debt. Past its limit the node rests until that is paid.
    """

    NUMBERS = 5

    def __init__(
        self,
        boot_uj: int,
        settings: "Settings",
        meter: "Meter",
        convoy: "Convoy",
        saved: "list[int]",
    ) -> None:
        self._boot_uj, self._meter, self._convoy = boot_uj, meter, convoy
        self._off_uw, self._allowed_uw = settings.off_uw, settings.waste_uw
        self._limit_mj = settings.waste_uw * (_BURST_DAYS * 864) // 10
        saved = saved or [0, 0, 0, meter.gauge.spent_mj, meter.gauge.elapsed_s]
        # `_barren` is whether the last trigger that was listened to had no vehicle.
        self.debt_mj, self._last_mj, self._barren, self._marked_mj, self._marked_s = saved
        self._detections, self._told = convoy.detections, list(convoy.told)
        self._booked_s = -_BOOK_EVERY_S

    def saved(self) -> "list[int]":
        return [self.debt_mj, self._last_mj, self._barren, self._marked_mj, self._marked_s]

    def book(self, fired: bool, stuck: bool) -> None:
        """The node is idle. `fired` says that it has served a trigger since the last call."""
        told, before = self._convoy.told, self._told
        # Time must go on paying the debt of a node that rests, and so hears no trigger.
        owing = stuck or self.debt_mj > self._limit_mj
        if fired or (owing and self._meter.uptime_s >= self._booked_s + _BOOK_EVERY_S):
            self._book_spending()
        if told == before:
            return
        self._told = list(told)
        if told[CLASSIFIED] + told[UNSURE] > before[CLASSIFIED] + before[UNSURE]:
            self._barren = 0
        # What is only counted may be rain, if the last trigger that was listened to was.
        elif told[BACKGROUND] > before[BACKGROUND] or self._barren:
            self.debt_mj += self._last_mj
            self._last_mj, self._barren = 0, 1

    def _book_spending(self) -> None:
        """All that was spent since the last time went on a detection, or on nothing."""
        self._meter.post()
        gauge = self._meter.gauge
        seconds = max(0, gauge.elapsed_s - self._marked_s)
        spent_mj = max(0, gauge.spent_mj - self._marked_mj - self._off_uw * seconds // 1000)
        self._marked_mj, self._marked_s = gauge.spent_mj, gauge.elapsed_s
        self._booked_s = self._meter.uptime_s
        self.debt_mj = max(0, self.debt_mj - self._allowed_uw * seconds // 1000)
        if self._convoy.detections != self._detections:
            self._last_mj, self._detections = spent_mj, self._convoy.detections
        else:
            self.debt_mj += spent_mj
            self._barren = 1

    def rest_s(self) -> int:
        """How long it must rest to pay for the boot that ends the rest, and one more; or 0."""
        over_mj = self.debt_mj - self._limit_mj
        if over_mj <= 0:
            return 0
        return max(_LEAST_REST_S, (over_mj * 1000 + 2 * self._boot_uj) // self._allowed_uw)
