"""The survey as it grows: what was heard, and what passed, in each quarter of an hour."""

from wayside_node.compat import const
from wayside_node.energy.effort import FULL
from wayside_node.store.frames import QUARTERS, wrapped
from wayside_node.store.quarters import (
    FOLLOWING_S,
    HOUR_S,
    PAIR_S,
    QUARTER_S,
    Block,
    Quarter,
)
from wayside_node.vehicle import BACKGROUND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.energy.meter import Meter
    from wayside_node.vehicle import Vehicle

# A vehicle is told at most this long after it passed, besides the wait for its convoy.
_LATE_S = const(120)
# Packed quarters wait in the saved state until they are worth a frame of their own.
_BLOCK_BYTES = const(256)
# While this much cannot be written, the open quarter grows longer instead.
_MOST_BYTES = const(2048)
_NUDGE_S = const(30)  # a clock that is set by less only moves the end of the open quarter
_MOST_RECENT = const(32)
_CLOCK_MASK = const(0x7FFFF)  # seconds, so that their milliseconds stay a small integer
_CLOCK_MS = const(524_288_000)


def _apart_ms(one_ms: int, other_ms: int) -> int:
    apart_ms = abs(one_ms - other_ms)
    return min(apart_ms, _CLOCK_MS - apart_ms)


class Totals:
    """A quarter is open, then closed, and then, once no late vehicle can come, packed."""

    def __init__(self, class_count: int, meter: "Meter", hold_ms: int) -> None:
        self.hearing = True
        self.stage = FULL
        self.doubts = 0
        self.phase_s = 0  # the uptime at the end of an hour, less whole hours
        self.open = Quarter(class_count, 0, QUARTER_S, FULL)
        self.block = Block(class_count, 0, 0, [0, 0, 0])
        self.on_packed: Callable[[Quarter], None] | None = None  # told of each complete quarter
        self.late_s = min(_LATE_S + hold_ms // 1000, HOUR_S)  # how long after its end that is
        self._meter = meter
        self._closed: list[Quarter] = []
        self._booked_s = 0  # the time heard is known up to here
        # For each direction, when its last vehicle passed, or else when listening began.
        self._last_ms = [0, 0, 0]
        self._recent_ms: list[int] = []
        self._convoy = 0

    def begin(self, earlier: int) -> None:
        """The run had counted so many vehicles before this boot."""
        self.block = Block(self.block.class_count, 0, earlier, self._battery())

    # Time

    def hear(self, on: bool, ago_ms: int = 0) -> None:
        """The node has been listening, or not, since this long before the meter's last charge."""
        if on == self.hearing:
            return
        meter = self._meter
        self.advance(meter.uptime_s)
        self.hearing = on
        for quarter, part_ms in self._shares(ago_ms - meter.ms):
            quarter.heard_ms += part_ms if on else -part_ms
        if on:
            began_ms = (meter.uptime_s & _CLOCK_MASK) * 1000 + meter.ms - ago_ms
            self._last_ms = [began_ms % _CLOCK_MS] * 3

    def add_deaf(self, duration_ms: int) -> None:
        """It listened for this long, up to the meter's last charge, and would have missed one."""
        if not self.hearing:
            return
        uptime_s = self._meter.uptime_s
        if self.open.start_s + duration_ms // 1000 < uptime_s < self.open.ends_s:
            self.open.busy_ms += duration_ms
            return
        self.advance(uptime_s)
        for quarter, part_ms in self._shares(duration_ms):
            quarter.busy_ms += part_ms

    def lose(self, duration_ms: int) -> None:
        """So much sound was lost just now, whatever the traffic, and is not counted as heard."""
        if self.hearing and duration_ms:
            self.advance(self._meter.uptime_s)
            for quarter, part_ms in self._shares(duration_ms):
                quarter.heard_ms -= part_ms

    def _shares(self, duration_ms: int) -> "list[tuple[Quarter, int]]":
        """How the time just before what is booked falls into quarters."""
        shares = []
        for quarter in reversed(self._closed + [self.open]):
            length_s = min(quarter.ends_s, self._booked_s) - quarter.start_s
            part_ms = min(duration_ms, 1000 * length_s)
            shares.append((quarter, part_ms))
            duration_ms -= part_ms
        return shares

    def reach(self, stage: int) -> None:
        """The node is at this stage from now on."""
        self.advance(self._meter.uptime_s)
        self.stage = stage
        self.open.stage = max(self.open.stage, stage)

    def doubt(self, doubts: int) -> None:
        """These are in doubt from now on: 0, or bits such as `quarters.ONE_MICROPHONE`."""
        if doubts != self.doubts:
            self.advance(self._meter.uptime_s)
            self.doubts = doubts
            self.open.doubts |= doubts

    def end_after(self, uptime_s: int, length_s: int = QUARTER_S) -> int:
        """The uptime at which the clock's quarter, or hour, next turns."""
        return uptime_s + length_s - (uptime_s - self.phase_s) % length_s

    def align(self, utc_s: int) -> None:
        """It is now this time, and quarters end when the clock's do."""
        uptime_s = self._meter.uptime_s
        self.advance(uptime_s)
        phase_s = (uptime_s - utc_s) % HOUR_S
        moved_s = (phase_s - self.phase_s + HOUR_S // 2) % HOUR_S - HOUR_S // 2
        quarter = self.open
        if abs(moved_s) <= _NUDGE_S:
            ends_s = quarter.ends_s + moved_s
        else:
            ends_s = uptime_s + QUARTER_S - utc_s % QUARTER_S
            if quarter.start_s or ends_s > QUARTER_S:  # its hour might span two of the clock's
                ends_s = uptime_s
        self.phase_s = phase_s
        if ends_s > uptime_s:
            quarter.ends_s = ends_s
        elif quarter.start_s < uptime_s:
            quarter.ends_s = uptime_s
            self._close(True)
        else:
            quarter.ends_s = self.end_after(uptime_s)

    def advance(self, uptime_s: int) -> None:
        """Book the time up to then, as heard or not, and turn the quarters that are over."""
        while uptime_s >= self.open.ends_s:
            quarter = self.open
            if len(self.block.data) >= _MOST_BYTES:
                quarter.ends_s = self.end_after(uptime_s, HOUR_S)
                break
            self._book(quarter.ends_s)
            on_the_hour = (quarter.ends_s - self.phase_s) % HOUR_S == 0
            self._close(on_the_hour)
            hours = (uptime_s - self.late_s - quarter.ends_s) // HOUR_S
            if on_the_hour and hours > 0:  # nothing happened in them, so they share a record
                self.open.ends_s = quarter.ends_s + hours * HOUR_S
            self._pack_settled(quarter.ends_s)
        self._book(uptime_s)

    def _book(self, uptime_s: int) -> None:
        if uptime_s > self._booked_s:
            if self.hearing:
                self.open.heard_ms += 1000 * (uptime_s - self._booked_s)
            self._booked_s = uptime_s

    def _close(self, ends_hour: bool) -> None:
        quarter = self.open
        quarter.battery = self._battery() if ends_hour else []
        self._closed.append(quarter)
        start_s = quarter.ends_s
        self.open = Quarter(self.block.class_count, start_s, self.end_after(start_s), self.stage)
        self.open.doubts = self.doubts

    def _battery(self) -> "list[int]":
        self._meter.post()
        gauge = self._meter.gauge
        # Just after a wake the supply has not been read yet.
        return [gauge.supply_mv or self.block.battery[0], gauge.spent_mj, gauge.elapsed_s]

    def _pack_settled(self, uptime_s: int) -> None:
        closed = self._closed
        while closed and closed[0].ends_s <= uptime_s - self.late_s:
            quarter = closed.pop(0)
            self.block.add(quarter, quarter.ends_s)
            if self.on_packed:
                self.on_packed(quarter)

    # Vehicles

    def arrived(self, vehicle: "Vehicle") -> None:
        """Decide whether it is in free flow. Vehicles arrive in order, and are told out of it."""
        passed_ms = (vehicle.uptime_s & _CLOCK_MASK) * 1000 + vehicle.ms
        behind_ms = _apart_ms(passed_ms, self._last_ms[vehicle.direction])
        self._last_ms[vehicle.direction] = passed_ms
        vehicle.free_flow = int(behind_ms > FOLLOWING_S * 1000)

    def count(self, vehicle: "Vehicle") -> None:
        """It counts in the quarter in which it passed."""
        passed_s = vehicle.uptime_s
        quarter = self.open
        if not quarter.start_s <= passed_s < quarter.ends_s:
            self.advance(passed_s)
            for quarter in reversed(self._closed + [self.open]):
                if quarter.start_s <= passed_s:
                    break
        quarter.count(vehicle)
        if vehicle.result != BACKGROUND:
            quarter.pairs += self._partners(vehicle)

    def _partners(self, vehicle: "Vehicle") -> int:
        passed_ms = (vehicle.uptime_s & _CLOCK_MASK) * 1000 + vehicle.ms
        near_ms = [ms for ms in self._recent_ms if _apart_ms(ms, passed_ms) <= PAIR_S * 1000]
        partners = len(near_ms)
        if vehicle.convoy != self._convoy:
            self._convoy, self._recent_ms = vehicle.convoy, near_ms
        self._recent_ms.append(passed_ms)
        if len(self._recent_ms) > _MOST_RECENT:
            self._recent_ms.pop(0)
        return partners

    # Saving

    def settle(self) -> None:
        """Bring everything up to now."""
        self.advance(self._meter.uptime_s)
        self._pack_settled(self._meter.uptime_s)

    def records(self) -> "tuple[bytes, bytes, int]":
        """What is due among the totals, what goes in the saved state, and the run's vehicles.

        Call `settle` before it, and `written` once the first is on the flash.
        """
        block, rest = self.block, self.block.following()
        for quarter in self._closed:
            rest.add(quarter, quarter.ends_s)
        self.open.battery = self._battery()
        rest.add(self.open, self._booked_s)
        packed = b"" if block.empty else wrapped(QUARTERS, block.data)
        unsettled = wrapped(QUARTERS, rest.data)
        if len(packed) >= _BLOCK_BYTES:
            return packed, unsettled, rest.earlier
        return b"", packed + unsettled, rest.earlier

    def written(self) -> None:
        self.block = self.block.following()

    def resume(self, block: Block, unsettled: "list[Quarter]", phase_s: int) -> None:
        """Go on with the same boot, from what `records` gave for the state."""
        self.block, self.phase_s = block, phase_s
        self.open = quarter = unsettled.pop()
        self._closed = unsettled
        self._booked_s, quarter.ends_s = quarter.ends_s, self.end_after(quarter.ends_s)
