"""A board on which the audio source's hearings are played back, so that a month takes seconds.

The node around the source runs as ever, and so do the sensors' rails and their warm-up. Each
group of vehicles is heard as if it were alone. If the node starts or stops listening within one,
it gets the vehicles that passed while its sensors ran, as they were heard with the whole group.
"""

from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from wayside_node.audio.framing import BLOCK_MS
from wayside_node.audio.sensors import Sensors
from wayside_node.board import Stream
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import FEATURES, SENSORS, Ledger
from wayside_node.model import Model
from wayside_node.sensing.source import NOTHING
from wayside_node.settings import Settings
from wayside_node.vehicle import Vehicle
from wayside_sim.mission.board import NEVER_US
from wayside_sim.mission.hearings import Heard, Hearing, Listener, Occasion, listener_for
from wayside_sim.mission.roadside import RoadsideBoard
from wayside_sim.mission.scenario import Scenario
from wayside_sim.mission.supply import Supply
from wayside_sim.world.lanes import HEARD_US, groups
from wayside_sim.world.traffic import NO_VEHICLE, Passage

_BLOCK_US = 1000 * BLOCK_MS
_EDGE_US = 1_300_000  # a vehicle is found from this much sound before and after its passing
_ALIKE_US = 64_000  # wakes this close to the same moment of a passing are taken as the same
_CHECK_US = 1_000_000  # a trigger this soon after the warm-up comes while the floor is measured
_JUMPS_US = (4 * _BLOCK_US, 240_000_000)  # the least and most that one `sense` listens for
_MOST_LOAD = 0.95  # a slower processor loses blocks instead, which its hearings show


class _Unread(Stream):
    def next_block(self) -> "array[int]":
        return array("H")

    def close(self) -> None:
        """There is nothing to stop."""


class ReplayingBoard(RoadsideBoard):
    def __init__(
        self,
        scenario: Scenario,
        supply: Supply,
        passages: Iterator[Passage],
        arrived: Callable[[Passage], None],
        settings: Settings,
        model: Model,
        sounds: Iterator[Passage],
    ) -> None:
        super().__init__(scenario, supply, passages, arrived, settings, model, iter(()))
        self.listener = listener_for(scenario, settings, model)
        self._warm_up_us = 1000 * settings.audio.warm_up_ms
        self.opened_us = 0
        """From when the stream has sound."""
        self.ahead: deque[tuple[int, Heard, Hearing]] = deque()
        """Vehicles that the source has still to give, each with the zero of its times."""
        self._groups = groups(sounds)
        self.group: list[Passage] = next(self._groups, [])
        self.make_source = _ReplayedSource

    def open_stream(self, pins: Sequence[int], rate_hz: int, block_samples: int) -> Stream:
        since_us = self.claim_backlog()
        kept_us = self.now_us - (self.backlog_blocks - 1) * _BLOCK_US
        self.opened_us = max(since_us + self._warm_up_us, kept_us) if since_us else self.now_us
        return _Unread()

    def next_group(self) -> None:
        self.group = next(self._groups, [])

    def skip_groups(self, before_us: int) -> None:
        while self.group and max([one.end_us for one in self.group]) < before_us:
            self.next_group()

    def occasion(self, group: Sequence[Passage], *wake: Any) -> Occasion:
        zero_us = group[0].start_us if group else 0
        own = [(p.start_us - zero_us, p.end_us - zero_us, p.example, p.left) for p in group]
        return Occasion(tuple(own), tuple(filter(self.failed, self._fails_us)), *wake)


class _ReplayedSource:
    """To the node it is a `PassSource`."""

    def __init__(
        self,
        board: ReplayingBoard,
        model: Model,
        ledger: Ledger,
        settings: Settings,
        warn: Callable[[str, str], None],
    ) -> None:
        self._board, self._ledger, self._warn = board, ledger, warn
        self._listener: Listener = board.listener
        passes, self._options = self._listener.source.passes, settings.audio
        self._sensors = Sensors(board, ledger, self._options, passes.channels, warn, board.stream)
        self._power_uw = sum(self._options.power_uw[each.sensor] for each in passes.channels)
        most_cycles = round(_MOST_LOAD * settings.cpu_mhz * _BLOCK_US)
        self._block_cycles = min(passes.block_cycles, most_cycles)
        self._always = settings.wake == "always"
        self._checking, self._on = "boot", False
        self._paid_us, self._off_us = 0, NEVER_US
        self._due: deque[tuple[int, Heard, Hearing]] = deque()
        self.active = self.listening = True
        for said in self._listener.boot_warnings:
            warn(*said)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._listener.source, name)

    def resume(self, saved: list[int], woke: bool) -> None:
        if woke:
            self.active, self._checking = False, ""

    def check(self) -> None:
        if not (self.active or self._always):
            self.active, self._checking = True, "heartbeat"

    def finish(self) -> None:
        board, ahead = self._board, self._board.ahead
        if self._on:
            self._pay(board.now_us)
            self._load(board.now_us)
            by_us = NEVER_US if board.now_us >= self._off_us else board.now_us - _EDGE_US
            for _ in range(len(ahead)):
                zero_us, heard, _ = one = ahead.popleft()
                (self._due if zero_us + heard.passed_us <= by_us else ahead).append(one)
            self._sensors.close()
        self._on, self._checking = False, ""
        self.listening = not self.active

    def stop(self) -> None:
        self.finish()
        self._due.clear()
        self.active, self.listening = False, True

    def sense(self, readings: "array[int]", effort: Effort) -> int:
        if not self.listening:
            self.active = bool(self._due)
            self.listening = not self.active
            return self._give(self._due, readings) if self.active else NOTHING
        if not self._on:
            self._open()
        board, ahead = self._board, self._board.ahead
        jump_us = min(board.patience_us(), board.alarm_us - board.now_us, _JUMPS_US[1])
        until_us = min(board.now_us + max(jump_us, _JUMPS_US[0]), self._off_us)
        self._load(until_us)
        given_us = ahead[0][0] + ahead[0][1].given_us if ahead else NEVER_US
        self._pay(min(until_us, given_us))
        if given_us < min(until_us, self._off_us):
            return self._give(ahead, readings)
        if board.now_us >= self._off_us:
            board.triggered()  # the real source has been asking all along
            self.finish()
        return NOTHING

    def fill(self, vehicle: Vehicle, outcome: int) -> None:
        vars(vehicle).update(self._fields)
        vehicle.backdate((self._board.now_us - self._passed_us) // 1000)
        self._board.stamp_us = self._passed_us

    def _open(self) -> None:
        board = self._board
        self._on = self.active = True
        if not self._always:
            self._woken()
        self._sensors.open()
        self._paid_us = board.opened_us
        if self._always:
            board.skip_groups(board.opened_us - HEARD_US)
            since = [one for one in board.ahead if self._within(*one[:2])]
            board.ahead = deque(since)

    def _within(self, zero_us: int, heard: Heard) -> bool:
        return zero_us + heard.passed_us >= self._board.opened_us + _EDGE_US

    def _woken(self) -> None:
        """Take up the hearing that begins now, and that ends by itself."""
        board, now_us = self._board, self._board.now_us
        backlog_us = now_us - (board.sampling_since_us or now_us)
        board.skip_groups(now_us - backlog_us - HEARD_US // 2)
        soon_us = now_us + 1000 * self._options.warm_up_ms + _CHECK_US
        group = board.group if board.group and board.group[0].start_us < soon_us else []
        zero_us = group[0].start_us if group else now_us
        timing = (round(us / _ALIKE_US) * _ALIKE_US for us in (now_us - zero_us, backlog_us))
        hearing = self._heard(board.occasion(group, *timing, self._checking))
        board.ahead = deque((zero_us, heard, hearing) for heard in hearing.vehicles)
        self._off_us = zero_us + hearing.off_us

    def _load(self, until_us: int) -> None:
        """A source that is always listening takes up each group as its sound begins."""
        board = self._board
        while self._always and board.group and board.group[0].start_us - HEARD_US <= until_us:
            if board.ahead and board.ahead[-1][0] + board.ahead[-1][1].given_us > until_us:
                return
            if group := [one for one in board.group if one.example != NO_VEHICLE]:
                hearing, zero_us = self._heard(board.occasion(group)), group[0].start_us
                for heard in hearing.vehicles:
                    if self._within(zero_us, heard):
                        board.ahead.append((zero_us, heard, hearing))
            board.next_group()

    def _heard(self, occasion: Occasion) -> Hearing:
        hearing = self._listener.hear(occasion)
        for said in hearing.warnings:
            self._warn(*said)
        if not hearing.vehicles:
            self._charge(hearing)
        return hearing

    def _pay(self, until_us: int) -> None:
        """Listen until then."""
        blocks = (max(until_us, self._board.now_us) - self._paid_us) // _BLOCK_US
        if blocks > 0:
            self._paid_us += blocks * _BLOCK_US
            self._ledger.charge_time(SENSORS, self._power_uw, blocks * BLOCK_MS)
            self._ledger.charge_cycles(FEATURES, self._block_cycles, blocks)
        self._board.idle_until(until_us)

    def _charge(self, hearing: Hearing) -> None:
        """For one vehicle's share of the work that is not the same in every block."""
        for use, cycles in hearing.cycles.items():
            self._ledger.charge_cycles(use, cycles // max(1, len(hearing.vehicles)))

    def _give(self, vehicles: deque[tuple[int, Heard, Hearing]], readings: "array[int]") -> int:
        zero_us, heard, hearing = vehicles.popleft()
        self._charge(hearing)
        readings[:], self._fields = heard.readings, heard.fields
        self._passed_us = zero_us + heard.passed_us
        return heard.outcome
