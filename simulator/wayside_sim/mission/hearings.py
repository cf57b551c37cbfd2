"""How the firmware's audio source hears a group of vehicles, worked out once on a board apart.

A hearing depends on its `Occasion` alone, so the runs of a sweep share their hearings, and give
the same results in any order.
"""

import json
import random
from array import array
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

from wayside_node.audio.framing import BLOCK_MS, blocks_in
from wayside_node.energy.effort import Effort
from wayside_node.energy.ledger import FEATURES, Ledger
from wayside_node.model import Model
from wayside_node.sensing.source import NOTHING
from wayside_node.settings import Settings
from wayside_node.vehicle import Vehicle
from wayside_sim.mission.roadside import RoadsideBoard
from wayside_sim.mission.scenario import Scenario
from wayside_sim.mission.supply import Supply
from wayside_sim.world.lanes import HEARD_US
from wayside_sim.world.traffic import Leftward, Passage

_ZERO_US = 3_600_000_000  # on the board apart, so that no time is negative
_QUIET_US = 20_000_000  # in which a node that is always listening learns its noise floor
_MOST_HEARINGS = 20_000
_MOST_LISTENERS = 4
_OF_THE_SOURCE = ("audio", "wake", "stop", "listen_ms", "cpu_mhz", "backlog_blocks", "rails")


class Occasion(NamedTuple):
    """Times count from the start of the group's first passage."""

    group: tuple[tuple[int, int, int, bool], ...]
    """Each passage's fields, and whether it goes left."""
    failed: tuple[str, ...]
    woken_us: int | None = None
    """None for a source that is always listening."""
    backlog_us: int = 0
    checking: str = ""
    """Whether it is measuring the noise floor: after a "boot", or at a "heartbeat"."""


class Heard(NamedTuple):
    """A vehicle, as the source gave it."""

    given_us: int
    passed_us: int
    outcome: int
    readings: "array[int]"
    fields: dict[str, Any]


class Hearing(NamedTuple):
    vehicles: list[Heard]
    off_us: int
    """When the sensors went off."""
    cycles: Counter[int]
    """By use, beyond the price of each block."""
    warnings: list[tuple[str, str]]


class _Tally(Ledger):
    def __init__(self, settings: Settings, board: RoadsideBoard) -> None:
        super().__init__(settings.awake_uw, settings.cpu_mhz, board.worked)
        self.cycles: Counter[int] = Counter()

    def charge_cycles(self, use: int, cycles: int, times: int = 1) -> None:
        super().charge_cycles(use, cycles, times)
        self.cycles[use] += cycles * times


class Listener:
    def __init__(self, scenario: Scenario, settings: Settings, model: Model) -> None:
        self._scenario, self._settings, self._model = scenario, settings, model
        self._hearings: dict[Occasion, Hearing] = {}
        self._effort = Effort(settings)
        self._readings = array("i", [0] * model.attribute_count)
        self.boot_warnings: list[tuple[str, str]] = []
        board = self._board(Occasion((), ()))
        self.source = self._source(board, _Tally(settings, board), self.boot_warnings)
        """One that has booted in the quiet. Every hearing starts from what it would save."""
        while self.source.active and board.now_us < _ZERO_US + _QUIET_US:
            self.source.sense(self._readings, self._effort)

    def _board(self, occasion: Occasion) -> RoadsideBoard:
        group = [
            (Leftward if left else Passage)(_ZERO_US + start_us, _ZERO_US + end_us, example)
            for start_us, end_us, example, left in occasion.group
        ]
        scenario = replace(self._scenario, sensor_fails_on_day=dict.fromkeys(occasion.failed, 0))
        parts = (self._settings, self._model, iter(group))
        board = RoadsideBoard(scenario, Supply(scenario), iter(group), lambda _: None, *parts)
        board.backlog_blocks = max(2, self._settings.backlog_blocks)
        board.now_us = _ZERO_US
        return board

    def _source(self, board: RoadsideBoard, ledger: Ledger, said: list[tuple[str, str]]) -> Any:
        def warn(code: str, text: str) -> None:
            if (code, text) not in said:
                said.append((code, text))

        return board.make_source(board, self._model, ledger, self._settings, warn)

    def hear(self, occasion: Occasion) -> Hearing:
        if (hearing := self._hearings.get(occasion)) is None:
            if len(self._hearings) >= _MOST_HEARINGS:
                self._hearings.clear()
            hearing = self._hearings[occasion] = self._hear(occasion)
        return hearing

    def _hear(self, occasion: Occasion) -> Hearing:
        board, warnings, vehicles = self._board(occasion), list[tuple[str, str]](), []
        ledger = _Tally(self._settings, board)
        source = self._source(board, ledger, warnings)
        if occasion.checking != "boot":
            source.resume(self.source.save(), True)
        until_us = self._begin(board, occasion)
        if occasion.checking == "heartbeat":
            source.check()
        off_us = None
        while off_us is None or source.active:
            outcome = source.sense(self._readings, self._effort)
            if outcome != NOTHING:
                vehicles.append(self._taken(board, source, outcome))
            if until_us and board.now_us >= until_us:
                source.finish()
            if off_us is None and not (source.active and source.listening):
                off_us = board.now_us - _ZERO_US
        warming = blocks_in(self._settings.audio.warm_up_ms) if occasion.backlog_us else 0
        ledger.cycles[FEATURES] -= (board.stream.blocks - warming) * source.passes.block_cycles
        return Hearing(vehicles, off_us, +ledger.cycles, warnings)

    def _begin(self, board: RoadsideBoard, occasion: Occasion) -> int | None:
        """Set the board's time. Returns when to stop a source that would not stop by itself."""
        if occasion.woken_us is None:
            middles_us = [_ZERO_US + (start + end) // 2 for start, end, *_ in occasion.group]
            into_block_ms = random.Random(repr(occasion.group)).randrange(BLOCK_MS)
            lead_us = HEARD_US + 1000 * (self._settings.audio.warm_up_ms + into_block_ms)
            board.now_us = min(middles_us) - lead_us
            return max(middles_us) + HEARD_US
        board.now_us += occasion.woken_us
        board.triggered()  # the node has seen the edge that woke it
        if occasion.backlog_us:
            board.sampling_early = True
            board.sampling_since_us = board.now_us - occasion.backlog_us
        return None

    def _taken(self, board: RoadsideBoard, source: Any, outcome: int) -> Heard:
        vehicle = Vehicle().begin(_ZERO_US // 1_000_000, 0, 0)
        blank = dict(vars(vehicle))
        source.fill(vehicle, outcome)
        vehicle.uptime_s, vehicle.ms = blank["uptime_s"], 0
        fields = {name: value for name, value in vars(vehicle).items() if value != blank[name]}
        passed_us = (board.take_stamp_us() or 0) - _ZERO_US
        return Heard(board.now_us - _ZERO_US, passed_us, outcome, self._readings[:], fields)


_listeners: dict[Hashable, Listener] = {}


def listener_for(scenario: Scenario, settings: Settings, model: Model) -> Listener:
    """The same one for missions that differ only in what the source knows nothing of."""
    stated = json.loads(scenario.settings)
    own = json.dumps([stated.get(name) for name in _OF_THE_SOURCE])
    key = own, scenario.model, tuple(scenario.examples.voices), scenario.road.speed_kmh
    if key not in _listeners:
        if len(_listeners) >= _MOST_LISTENERS:
            _listeners.clear()
        _listeners[key] = Listener(scenario, settings, model)
    return _listeners[key]
