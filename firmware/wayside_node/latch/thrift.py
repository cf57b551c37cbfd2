"""Two accounts that decide when a latched node switches off, and for how long."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.energy.gauge import Gauge
    from wayside_node.settings import Settings

_BOOT = const(256)  # costs and waits are counted in 256ths of a boot
_WAITS = (0, 32, 64, 128, 256, 512, 1024)
_MEMORY = const(5)  # about the last 2^5 gaps count
_LONGEST_MS = const(600_000)
_BURST_DAYS = const(10)  # so many days' allowance may be wasted at a stretch
_LEAST_REST_S = const(600)


class Patience:
    """How long to wait in light sleep for the next trigger, before switching off.

    It keeps what each of a few waits would have cost over the recent gaps, and takes the
    cheapest. So it waits for the rest of a convoy, and not after vehicles that come alone.
    """

    def __init__(self, boot_uj: int, settings: "Settings", saved: "list[int]") -> None:
        even_ms = boot_uj * 10 // max(1, (settings.sleep_uw - settings.off_uw) // 100)
        self._even_ms = max(1, min(even_ms, _LONGEST_MS))  # of sleep, which costs one boot
        self.costs = saved or [int(wait != _BOOT // 4) for wait in _WAITS]
        self._choose()

    def _choose(self) -> None:
        self.wait_ms = _WAITS[self.costs.index(min(self.costs))] * self._even_ms // _BOOT

    def learn(self, gap_ms: int) -> None:
        """The node was idle for this long before a trigger."""
        gap = min(gap_ms, 5 * self._even_ms) * _BOOT // self._even_ms
        self.costs = [
            cost - (cost >> _MEMORY) + (gap if gap < wait else wait + _BOOT)
            for cost, wait in zip(self.costs, _WAITS)
        ]
        self._choose()


class Waste:
    """What was spent on triggers with no vehicle, less an allowance that time brings.

    Rain or a stuck trigger runs up a debt. Past its limit the node rests until that is paid.
    """

    def __init__(self, settings: "Settings", gauge: "Gauge", saved: "list[int]") -> None:
        self._gauge = gauge
        self._off_uw = settings.off_uw
        self._allowed_uw = settings.waste_uw
        self._limit_mj = settings.waste_uw * (_BURST_DAYS * 864) // 10
        saved = saved or [0, 0, 0, gauge.spent_mj, gauge.elapsed_s]
        # `barren` is whether the last trigger that was listened to had no vehicle.
        self.debt_mj, self._last_mj, self.barren, self._marked_mj, self._marked_s = saved

    def saved(self) -> "list[int]":
        return [self.debt_mj, self._last_mj, self.barren, self._marked_mj, self._marked_s]

    def book(self, detected: bool) -> None:
        """All that was spent since the last call went on a detection, or on nothing."""
        gauge = self._gauge
        seconds = max(0, gauge.elapsed_s - self._marked_s)
        spent_mj = max(0, gauge.spent_mj - self._marked_mj - self._off_uw * seconds // 1000)
        self._marked_mj, self._marked_s = gauge.spent_mj, gauge.elapsed_s
        self.debt_mj = max(0, self.debt_mj - self._allowed_uw * seconds // 1000)
        if detected:
            self._last_mj = spent_mj
        else:
            self.debt_mj += spent_mj
            self.barren = 1

    def disown(self) -> None:
        """A detection was no vehicle after all."""
        self.debt_mj += self._last_mj
        self._last_mj = 0
        self.barren = 1

    def rest_s(self, boot_uj: int) -> int:
        """How long it must rest to pay for the boot that ends the rest, and one more; or 0."""
        over_mj = self.debt_mj - self._limit_mj
        if over_mj <= 0:
            return 0
        return max(_LEAST_REST_S, (over_mj * 1000 + 2 * boot_uj) // self._allowed_uw)
