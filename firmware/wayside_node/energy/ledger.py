"""The energy ledger: counted work at stated prices, and time in each power state."""

from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SLEEP = const(0)
AWAKE = const(1)
LISTEN = const(2)
SENSORS = const(3)
FEATURES = const(4)
DECIDE = const(5)
NB = const(6)
SPODES = const(7)
FLASH = const(8)
USER = const(9)
RADIO = const(10)
USES = (
    "sleep", "awake", "listen", "sensors", "features", "decide", "nb", "spodes", "flash", "user",
    "radio",
)  # fmt: skip

_NJ_PER_J = const(1_000_000_000)
_SMALL = const(0x1FFFFFFF)  # work that nobody takes wraps here, and so never allocates


class Energy:
    """Up to 2^30 J to the nanojoule, in two small integers. No method allocates.

    Prices are at most 1 J, and other arguments are small integers that are not negative.
    """

    def __init__(self, joules: int = 0, nanojoules: int = 0) -> None:
        self.joules = joules
        self.nanojoules = nanojoules

    def set_uj(self, microjoules: int) -> None:
        self.joules = microjoules // 1_000_000
        self.nanojoules = microjoules % 1_000_000 * 1000

    def add(self, price_nj: int, times: int = 1) -> None:
        """Add `times` of `price_nj`. A microwatt for a millisecond is a nanojoule."""
        if times == 1 and price_nj < _NJ_PER_J - self.nanojoules:  # as nearly always
            self.nanojoules += price_nj
            return
        while times and price_nj:
            part = _NJ_PER_J // price_nj  # as many as keep the product small
            if part > times:
                part = times
            times -= part
            beyond = part * price_nj - (_NJ_PER_J - self.nanojoules)
            if beyond < 0:
                self.nanojoules = beyond + _NJ_PER_J
            else:
                self.nanojoules = beyond
                self.joules += 1

    def add_energy(self, other: "Energy") -> None:
        self.joules += other.joules
        self.add(other.nanojoules)

    def take(self, price_nj: int, most: int = 1) -> int:
        """Pay for up to `most` of `price_nj`, never going below zero. Returns how many."""
        if not price_nj:
            return most
        paid = 0
        while paid < most:
            part = (_NJ_PER_J if self.joules else self.nanojoules) // price_nj
            if not part:
                break
            if part > most - paid:
                part = most - paid
            paid += part
            self.nanojoules -= part * price_nj
            if self.nanojoules < 0:
                self.nanojoules += _NJ_PER_J
                self.joules -= 1
        return paid

    def microjoules(self) -> int:
        """Rounded down, and capped at 1,000 J to stay small."""
        if self.joules >= 1000:
            return 1_000_000_000
        return self.joules * 1_000_000 + self.nanojoules // 1000


class Ledger:
    """What the node believes it has spent, by use.

    `counted` is the same on every runtime. `timed` follows the board's clock. Counted work takes
    time as well, so whoever charges time awake first deducts `take_worked_ms()`.

    `worked(use, duration_us)` is told of all counted work.
    """

    def __init__(
        self,
        awake_uw: int = 100_000,
        cpu_mhz: int = 125,
        worked: "Callable[[int, int], None] | None" = None,
    ) -> None:
        self.cpu_mhz = cpu_mhz
        self._cycle_pj = awake_uw // cpu_mhz
        self._worked = worked
        self.worked_us = 0  # not yet taken
        self._odd_cycles = 0
        self.counted = [Energy() for _ in USES]
        self.timed = [Energy() for _ in USES]

    def price_nj(self, cycles: int) -> int:
        """What `cycles` of the processor cost, rounded up."""
        return cycles // 1000 * self._cycle_pj + (cycles % 1000 * self._cycle_pj + 999) // 1000

    def charge_cycles(self, use: int, cycles: int, times: int = 1) -> None:
        """Count `times` operations of `cycles` each, fewer than 10^9 cycles in all."""
        self.counted[use].add(self.price_nj(cycles), times)
        cycles = cycles * times + self._odd_cycles
        duration_us = cycles // self.cpu_mhz
        self._odd_cycles = cycles - duration_us * self.cpu_mhz
        self.worked_us = (self.worked_us + duration_us) & _SMALL
        if self._worked:
            self._worked(use, duration_us)

    def charge_uj(self, use: int, microjoules: int, duration_us: int = 0) -> None:
        """Count an operation at a stated energy, which includes the processor for its duration."""
        self.counted[use].add(1000, microjoules)
        self.worked_us = (self.worked_us + duration_us) & _SMALL
        if self._worked:
            self._worked(use, duration_us)

    def charge_time(self, use: int, power_uw: int, duration_ms: int) -> None:
        self.timed[use].add(power_uw, duration_ms)

    def take_worked_ms(self) -> int:
        """Whole milliseconds of counted work since the last call."""
        worked_us = self.worked_us
        self.worked_us = worked_us % 1000
        return worked_us // 1000

    def spent(self, into: Energy, use: int = -1) -> Energy:
        """Set `into` to what one use has cost, or all of them, counted and timed."""
        into.set_uj(0)
        for each in range(len(USES)):
            if use < 0 or each == use:
                into.add_energy(self.counted[each])
                into.add_energy(self.timed[each])
        return into
