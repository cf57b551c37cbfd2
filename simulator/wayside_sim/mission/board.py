"""The board that the simulator hands to the firmware."""

from collections.abc import Callable, Iterator
from typing import Any

from wayside_node.board import SLEEP_SLICE_MS, UNKNOWN_MV, Board
from wayside_node.compat import TICKS_MASK
from wayside_node.energy.ledger import FLASH, RADIO, SENSORS, SLEEP
from wayside_node.model import MISSING
from wayside_node.sensing.source import Source
from wayside_sim.mission.flash import Flash
from wayside_sim.mission.radio import PublishingRadio, SimRadio
from wayside_sim.mission.scenario import Rail, Scenario
from wayside_sim.mission.supply import Supply
from wayside_sim.world.traffic import NO_VEHICLE, Passage

NEVER_US = 1 << 62
NOBODY = Passage(-NEVER_US, -NEVER_US, NO_VEHICLE)
_NO_MORE = Passage(NEVER_US, NEVER_US, NO_VEHICLE)
_FIRST_MIDNIGHT_UTC_S = 978_307_200  # 2001, which nobody will take for a real deployment's date
_NO_RAIL = Rail()
# Ticks start a minute before they wrap, so that every run crosses a wrap.
_FIRST_TICK_MS = TICKS_MASK - 60_000
_WAKE_EVERY_MS = SLEEP_SLICE_MS + 8  # a real board's sleep ends a little late


def _seed(scenario: Scenario) -> bytes:
    """What tells this mission's log from another's."""
    world = (scenario.days, scenario.road, scenario.mix, scenario.pack, scenario.resets_per_day)
    return scenario.settings + repr((scenario.seed, *world)).encode()


class PowerOff(BaseException):
    """The latch has cut the power in the middle of the node's step."""


class SimBoard(Board):
    """Time moves only when the node sleeps, waits or counts work.

    `arrived` is called with each passage as its time comes. No sleep outlasts `alarm_us`.
    """

    kind = "simulated"
    storage: Flash
    make_source: Callable[..., Source] | None = None
    sampling_since_us: int | None = None
    """When a stream began that is waiting to be opened, in a ring of `backlog_blocks`."""
    backlog_blocks = 2
    power_off_us = NEVER_US
    """When a latch that has been released cuts the power."""

    def __init__(
        self,
        scenario: Scenario,
        supply: Supply,
        passages: Iterator[Passage],
        arrived: Callable[[Passage], None],
    ) -> None:
        self.unique_id = f"sim{scenario.seed}"
        self.storage = Flash(
            lambda: self.worked(FLASH, scenario.draw.flash_write_ms * 1000), _seed(scenario)
        )
        self.sleep_slice_ms = supply.step_us // 1000
        self.now_us = 0
        self.first_utc_s = _FIRST_MIDNIGHT_UTC_S + scenario.road.start_hour * 3600
        if scenario.publishing:
            self.first_utc_s = scenario.publishing.first_utc_s
        self.alarm_us = 0
        self.awake_us = 0
        self.spared_wakes = 0
        """Those that a real board's watchdog would have forced on it during long sleeps."""
        self.cause = "power"
        self.subject = NOBODY
        """The passage that the sensors are aimed at."""
        self.latest = NOBODY
        self.patience_us: Callable[[], int] = lambda: 0
        """How long the node has nothing to do but listen."""
        self.coming = next(passages, _NO_MORE)
        self._scenario = scenario
        self._supply = supply
        self._used_us = supply.used_us
        self._passages = passages
        self._arrived = arrived
        self._loud_until_us = -1
        self._asked_us = 0
        self._on_since_us: dict[str, int] = {}
        self._fails_us = {
            sensor: round(day * 86_400e6) for sensor, day in scenario.sensor_fails_on_day.items()
        }

    def catch_up(self) -> None:
        """Let in every passage whose time has come."""
        while self.coming.start_us <= self.now_us:
            self.latest = passage = self.coming
            self.coming = next(self._passages, _NO_MORE)
            if passage.end_us > self._loud_until_us:
                self._loud_until_us = passage.end_us
            self._arrived(passage)

    def ticks_ms(self) -> int:
        return (self.now_us // 1000 + _FIRST_TICK_MS) & TICKS_MASK

    def ticks_us(self) -> int:
        return (self.now_us + _FIRST_TICK_MS * 1000) & TICKS_MASK

    def sleep(self, duration_ms: int, wake: bool) -> None:
        now_us = self.now_us
        until_us = now_us + duration_ms * 1000
        if self.power_off_us < NEVER_US:
            until_us = min(until_us, self.power_off_us)
        elif until_us > self.alarm_us:
            until_us = self.alarm_us
        if wake:
            if self._loud_until_us > self._asked_us:
                return
            if self.coming.start_us < until_us:
                until_us = self.coming.start_us
        if until_us > now_us:
            self._used_us[SLEEP] += until_us - now_us
            self.spared_wakes += (until_us // 1000 - now_us // 1000) // _WAKE_EVERY_MS
            self.now_us = until_us
        if self.now_us >= self.power_off_us:
            raise PowerOff

    def wait(self, duration_ms: int) -> None:
        self.worked(SENSORS, duration_ms * 1000)

    def worked(self, use: int, duration_us: int) -> None:
        self._used_us[use] += duration_us
        self.now_us += duration_us
        self.awake_us += duration_us

    def triggered(self) -> bool:
        if self.coming.start_us <= self.now_us:
            self.catch_up()
        asked_us, self._asked_us = self._asked_us, self.now_us
        return self._loud_until_us > asked_us

    def power(self, sensor: str, on: bool) -> None:
        supply = self._supply
        rails = supply.draw.rails
        rail = rails.get(sensor, _NO_RAIL)
        if sensor in self._on_since_us:
            supply.sensors_j += (self.now_us - self._on_since_us.pop(sensor)) * rail.on_mw / 1e9
        elif on:
            supply.sensors_j += rail.wake_uj / 1e6
        if on:
            self._on_since_us[sensor] = self.now_us
            on_mw = sum([rails.get(name, _NO_RAIL).on_mw for name in self._on_since_us])
            if on_mw > supply.rails_peak_mw:
                supply.rails_peak_mw = on_mw

    def claim_backlog(self) -> int | None:
        """For `open_stream`: the time from which the stream has sound, if not from now."""
        since_us, self.sampling_since_us, self.sampling_early = self.sampling_since_us, None, False
        return since_us

    def rails_off(self) -> None:
        self.claim_backlog()
        for sensor in list(self._on_since_us):
            self.power(sensor, False)

    def settle(self) -> None:
        """Bring the battery up to now, rails that are still on included."""
        for sensor in list(self._on_since_us):
            self.power(sensor, True)
        self.awake_us = 0
        self._supply.settle(self.now_us)

    def failed(self, sensor: str) -> bool:
        return self.now_us >= self._fails_us.get(sensor, NEVER_US)

    def read(self, sensor: str, attribute: int) -> int:
        end_us, example = self.subject.end_us, self.subject.example
        if example == NO_VEHICLE or self.now_us > end_us:
            return MISSING
        if self._fails_us and self.failed(sensor):
            return MISSING
        return self._scenario.examples.readings[example][attribute]

    def supply_mv(self) -> int:
        return (
            round(self._supply.terminal_v() * self._scenario.supply_reading * 1000) or UNKNOWN_MV
        )

    def open_radio(self, deadline_ms: int) -> SimRadio:
        def spend() -> None:
            draw = self._supply.draw
            self.worked(RADIO, round(draw.call_s * 1e6))
            self._supply.rails_peak_mw = max(self._supply.rails_peak_mw, draw.radio_mw)

        def now_utc_s() -> int:
            return self.first_utc_s + self.now_us // 1_000_000

        if self._scenario.publishing:
            return PublishingRadio(spend, now_utc_s, deadline_ms)
        return SimRadio(spend, now_utc_s)

    def secrets(self) -> bytes:
        publishing = self._scenario.publishing
        return publishing.secrets if publishing else b'{"authorities": ["none"]}'

    def reset_cause(self) -> str:
        return self.cause

    on_result: Callable[[dict[str, Any]], None] | None = None
