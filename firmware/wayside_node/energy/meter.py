"""The node's clock and its supply, and the charging of its time to the ledger and the gauge."""

from wayside_node.compat import TICKS_MASK, const
from wayside_node.energy.effort import UNLIMITED
from wayside_node.energy.gauge import Gauge
from wayside_node.energy.ledger import AWAKE, LISTEN, SLEEP, USES, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.board import Board
    from wayside_node.settings import Settings

# The node's own work, on the emulated Pico: `python -m benchmarks.node_cycles` measures them.
CYCLES = {
    "wake": 235_000,  # from 209,000 to 261,000 were measured, on two table nodes
    "vehicle": 329_000,
    "convoy": 146_000,
    "heartbeat": 2_661_000,
    "flush": 2_986_000,
}
# Counted work may run ahead of the clock by this much before the difference is forgotten.
_MOST_OWED_MS = const(100)


class Meter:
    """`now`, `uptime_s` and `ms` stand still between charges."""

    def __init__(self, board: "Board", settings: "Settings") -> None:
        # A simulated board asks to be told of counted work, which is how its time passes.
        self.ledger = Ledger(settings.awake_uw, settings.cpu_mhz, getattr(board, "worked", None))
        self.gauge = Gauge()
        self.cycles = {name: settings.cycles.get(name, price) for name, price in CYCLES.items()}
        self.now = board.ticks_ms()
        self.uptime_s = 0
        self.ms = 0
        self._board = board
        self._power_uw = [settings.awake_uw] * len(USES)
        self._power_uw[SLEEP] = settings.sleep_uw
        self._power_uw[LISTEN] = settings.idle_uw
        self._unposted_ms = [0] * len(USES)
        self._gauged_s = self._gauged_mj = self._gauged_sleep_mj = 0

    def charge(self, use: int) -> int:
        """Put the time since the last charge down to `use`, and return it."""
        now = self._board.ticks_ms()
        elapsed_ms = (now - self.now) & TICKS_MASK
        self.now = now
        self.ms = ms = self.ms + elapsed_ms
        if ms >= 1000:
            self.uptime_s += ms // 1000
            self.ms = ms % 1000
        if use == SLEEP:
            self._unposted_ms[SLEEP] += elapsed_ms
            self.ledger.charge_cycles(AWAKE, self.cycles["wake"])
        else:
            self._unposted_ms[use] += elapsed_ms - self.ledger.take_worked_ms()
        return elapsed_ms

    def count_wake(self) -> None:
        self.gauge.wakes += not self.gauge.on_usb

    def count_vehicle(self) -> None:
        self.gauge.detections += not self.gauge.on_usb
        self.ledger.charge_cycles(AWAKE, self.cycles["vehicle"])

    def read_usb(self) -> None:
        self.gauge.on_usb = self._board.on_usb()

    def read_supply(self) -> int:
        self.gauge.supply_mv = self._board.supply_mv()
        return self.gauge.supply_mv

    def add_awake(self, duration_ms: int) -> None:
        """Time from before there was a meter: booting."""
        self._unposted_ms[AWAKE] += duration_ms

    def go_on(self, uptime_s: int, off_s: int, off_uw: int) -> None:
        """Go on from a run that switched off at `uptime_s`, as a real-time clock tells.

        That gives whole seconds, so starting in the middle of one halves the error.
        """
        self.charge(AWAKE)
        self._gauged_s = uptime_s
        self.uptime_s, self.ms = uptime_s + off_s, 500
        self.ledger.charge_time(SLEEP, off_uw * 1000, off_s)

    def post(self) -> None:
        """Bring the ledger and the gauge up to the last charge."""
        ledger = self.ledger
        unposted_ms = self._unposted_ms
        joules = microjoules = 0
        for use in range(len(USES)):
            duration_ms = unposted_ms[use]
            if duration_ms > 0:
                ledger.charge_time(use, self._power_uw[use], duration_ms)
                unposted_ms[use] = 0
            elif duration_ms < -_MOST_OWED_MS:
                unposted_ms[use] = -_MOST_OWED_MS
            counted = ledger.counted[use]
            timed = ledger.timed[use]
            joules += counted.joules + timed.joules
            microjoules += counted.nanojoules // 1000 + timed.nanojoules // 1000
        spent_mj = joules * 1000 + microjoules // 1000
        sleep_mj = self.spent_mj(SLEEP)
        gauge = self.gauge
        if not gauge.on_usb:
            gauge.elapsed_s += self.uptime_s - self._gauged_s
            gauge.spent_mj = (gauge.spent_mj + spent_mj - self._gauged_mj) & UNLIMITED
            gauge.sleep_mj = min(UNLIMITED, gauge.sleep_mj + sleep_mj - self._gauged_sleep_mj)
        self._gauged_s = self.uptime_s
        self._gauged_mj = spent_mj
        self._gauged_sleep_mj = sleep_mj

    def spent_mj(self, use: int) -> int:
        """Since boot, as last posted."""
        counted = self.ledger.counted[use]
        timed = self.ledger.timed[use]
        microjoules = counted.nanojoules // 1000 + timed.nanojoules // 1000
        return (counted.joules + timed.joules) * 1000 + microjoules // 1000
