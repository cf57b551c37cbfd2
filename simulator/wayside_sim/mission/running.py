"""Running the firmware's Node through a mission."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np

from wayside_node.energy.effort import SHUTDOWN, STAGE_NAMES
from wayside_node.energy.ledger import AWAKE, SLEEP
from wayside_node.model import Model
from wayside_node.node import Node
from wayside_node.settings import parse_settings
from wayside_node.store.quarters import QUARTER_S
from wayside_sim.mission.board import NEVER_US, NOBODY, PowerOff
from wayside_sim.mission.heard import TimeHeard
from wayside_sim.mission.kernels import cached_kernels
from wayside_sim.mission.latch import SimLatch, SimRtc
from wayside_sim.mission.outcome import Moment, Outcome
from wayside_sim.mission.parts import PoolKeeper, SparedWakes
from wayside_sim.mission.radio import Publishing
from wayside_sim.mission.scenario import Scenario
from wayside_sim.mission.staging import staged
from wayside_sim.mission.story import Storyteller
from wayside_sim.mission.supply import Supply
from wayside_sim.world.traffic import poisson_us

_DAY_US = 86_400_000_000
_MOMENTS = 240
_LEAST_STEP_US = 120_000_000  # a step cuts a sleep short, and the node pays for that wake
_BOOT_US = 2_000_000  # about what the emulated Pico takes to load the firmware and test it
_LINGER_US = 2_000_000  # a detection this soon after a vehicle has gone is still of that vehicle
_RESTART_CHARGE = 0.05  # what sunlight must add before a browned-out board stays up


def _patience_us(node: Node) -> int:
    meter, convoy = node.meter, node.convoy
    if convoy.untold or convoy.arrived:
        return 0
    due_ms = (node.due_s - meter.uptime_s) * 1000 - meter.ms
    return 1000 * (1 + (min(due_ms, convoy.wait_ms(meter.now)) if convoy.vehicles else due_ms))


class _Mission:
    node: Node

    def __init__(self, scenario: Scenario, story: bool) -> None:
        self.scenario = scenario
        self.settings = parse_settings(scenario.settings)
        self.model = Model(io.BytesIO(scenario.model), "model")
        if scenario.paged:
            self.model.page_out()
        self.end_us = round(scenario.days * _DAY_US)
        self.supply = Supply(scenario)
        self.board, self.score = staged(scenario, self.settings, self.model, self.supply)
        board = self.board
        board.on_result = self.score.results.append
        self.storyteller = None
        if story:
            self.storyteller = Storyteller(
                lambda: (board.now_us / _DAY_US, self.score.label_of(board.subject))
            )
        self.timeline: list[Moment] = []
        self.stage_us = [0] * len(STAGE_NAMES)
        self.ended_by = "mission"
        self.resets = 0
        self.believed_j = 0.0
        self.heard = TimeHeard()
        self._moment_us = 0
        self._pools, self._spared = PoolKeeper(), SparedWakes(board)
        self.latch: SimLatch | None = None
        if self.settings.rtc:
            board.rtc = rtc = SimRtc(board, board.first_utc_s)
            if times := scenario.draw.latching:
                board.latch = self.latch = SimLatch(board, rtc, self.supply, self.settings, times)

    @property
    def off(self) -> bool:
        return bool(self.latch and self.latch.off)

    def boot(self) -> None:
        board = self.board
        board.rails_off()
        board.spared_wakes = 0
        self.score.forget()
        boot_us = self.latch.boot() if self.latch else _BOOT_US
        if not self.latch:
            self.heard.turn(False, board.now_us)
            board.worked(AWAKE, boot_us)
        kernels = cached_kernels(self.scenario.model)
        parts = (kernels, board.make_source, self._pools.make, [self._spared])
        self.node = node = Node(board, self.settings, self.model, *parts)
        self._spared.meter = node.meter
        board.patience_us = partial(_patience_us, node)
        node.meter.add_awake(boot_us // 1000)
        if not (self.resets or self.settings.rtc):
            node.anchor(board.first_utc_s)
        if self.storyteller:
            self.storyteller.watch(node.pool)

    def advance(self, until_us: int) -> None:
        """Go on until a time, or until the battery is due to be brought up to date."""
        board, latch = self.board, self.latch
        while (now_us := board.now_us) < until_us and board.awake_us <= self.supply.awake_step_us:
            if latch and latch.off:
                if latch.wait(until_us):
                    board.cause = "power"
                    self.boot()
                self.stage_us[self.node.journal.stage] += board.now_us - now_us
            else:
                self.step(self.node, until_us)
        self.believed_j = self.node.gauge.spent_mj / 1000

    def step(self, node: Node, until_us: int) -> None:
        """The same, but no further than the node's switching off."""
        board, score, convoy = self.board, self.score, node.convoy
        stage_us, results, step = self.stage_us, score.results, node.step
        awake_step_us = self.supply.awake_step_us
        heard, hears, detections = self.heard, node.journal.hears, convoy.detections
        board.alarm_us = until_us
        on = True
        while on and (now_us := board.now_us) < until_us and board.awake_us <= awake_step_us:
            if board.coming.start_us <= now_us:
                board.catch_up()
            latest = board.latest
            board.subject = latest if now_us < latest.end_us + _LINGER_US else NOBODY
            try:
                step()
            except PowerOff:
                on = False
            stage_us[node.journal.stage] += board.now_us - now_us
            if not on and node.latch and node.latch.rest_s:
                heard.turn(False, board.now_us)
            elif hears() != heard.on:
                heard.follow(node, now_us, board.now_us)
            if convoy.detections != detections:
                detections = convoy.detections
                score.detected(detections, board.subject)
            if results:
                score.tally()

    def note(self, stage: int, last: bool = False) -> None:
        now_us = self.board.now_us
        if last or now_us >= self._moment_us:
            self._moment_us = now_us + self.end_us // _MOMENTS
            charge, volts = max(0.0, self.supply.battery.charge), self.supply.terminal_v()
            pacing = self.node.pacing
            share = pacing.stretch_s / pacing.period_s if stage != SHUTDOWN else 0.0
            moment = Moment(now_us / _DAY_US, charge, volts, stage, self.believed_j, share)
            self.timeline.append(moment)

    def live(self, until_us: int, progress: Callable[[int, int], None]) -> bool:
        """Run the node until it is reset. False if it ends for want of power."""
        board, supply = self.board, self.supply
        while board.now_us < until_us:
            step_us = min(supply.step_us, max(self.end_us // _MOMENTS + 1, _LEAST_STEP_US))
            self.advance(min(until_us, board.now_us + step_us))
            board.settle()
            if self.scenario.publishing:
                self.scenario.publishing.follow(self.node)
            stage = self.node.journal.stage
            self.note(stage)
            progress(board.now_us // 3_600_000_000, self.end_us // 3_600_000_000)
            powered = supply.carries_peak()
            if self.ended_by == "mission" and (stage == SHUTDOWN or not powered):
                self.ended_by = "shutdown" if stage == SHUTDOWN else "brown-out"
            if not powered or (stage == SHUTDOWN and not self.scenario.solar):
                return False
        return True

    def wait_for_sun(self) -> bool:
        """Lie dead until the battery has been charged. False if the mission ends first."""
        board, battery = self.board, self.supply.battery
        if not (self.scenario.solar and battery.pack.cell.rechargeable):
            return False
        board.rails_off()
        enough = max(0.0, battery.charge) + _RESTART_CHARGE
        while board.now_us < self.end_us and battery.charge < enough:
            board.now_us = min(self.end_us, board.now_us + self.supply.step_us)
            board.settle()
            self.note(SHUTDOWN)
        board.triggered()  # nothing latches a trigger while the board is dead
        return board.now_us < self.end_us

    def run(self, progress: Callable[[int, int], None]) -> None:
        board = self.board
        resets_us = poisson_us(self.scenario.resets_per_day, f"resets {self.scenario.seed}")
        self.boot()
        self.note(0)
        while True:
            reset_us = next((time_us for time_us in resets_us if time_us > board.now_us), NEVER_US)
            if not self.live(min(reset_us, self.end_us), progress):
                board.cause = "power"
                self.heard.turn(False, board.now_us)
                if not self.wait_for_sun():
                    break
            elif board.now_us >= self.end_us:
                if not self.off:
                    self._spared.run()
                    self.node.stop()
                self.score.tally()
                board.settle()
                break
            elif self.off:
                continue  # nothing was running that could hang
            else:
                board.cause = "watchdog"
            self.resets += 1
            self.boot()
        self.heard.turn(False, board.now_us)
        self.note(self.node.journal.stage, last=True)
        board.now_us = max(board.now_us, self.end_us)
        board.catch_up()
        self.score.finish()
        if self.storyteller:
            self.storyteller.finish()
        if self.scenario.publishing:
            self.last_call(self.scenario.publishing)

    def last_call(self, publishing: Publishing) -> None:
        """After the mission, and at no cost to it, send the quarters that were still open."""
        node = self.node
        node.journal.hear(False)
        self.board.now_us += (QUARTER_S + node.journal.totals.late_s) * 1_000_000
        node.meter.charge(SLEEP)
        assert node.uplink
        node.uplink.run()
        publishing.follow(node)

    def outcome(self) -> Outcome:
        score, supply, days = self.score, self.supply, self.scenario.days
        stage_days = {
            name: us / _DAY_US for name, us in zip(STAGE_NAMES, self.stage_us, strict=True)
        }
        alive_days = sum(self.stage_us[:SHUTDOWN]) / _DAY_US
        return Outcome(
            seed=self.scenario.seed,
            mission_days=days,
            days_alive=days if self.ended_by == "mission" else min(days, alive_days),
            ended_by=self.ended_by,
            classes=tuple(self.model.classes),
            confusion=score.confusion,
            reported=score.reported,
            false_detections=score.false_detections,
            counted_twice=score.counted_twice,
            resets=self.resets,
            wakes=self.latch.wakes if self.latch else 0,
            spodes=score.spodes,
            stage_days=stage_days,
            energy_j=supply.energy_j(),
            drawn_j=supply.drawn_j(),
            harvested_j=supply.battery.harvested_j,
            charge_left=max(0.0, supply.battery.charge),
            awake_s=supply.awake_s,
            timeline=self.timeline,
            files={name: bytes(data) for name, data in self.board.storage.files.items()},
            heard=self.heard.spans_s(),
            passed_s=np.frombuffer(score.passed_s),
            motion=score.motion(),
            story=self.storyteller.best if self.storyteller else None,
        )


def run(
    scenario: Scenario,
    progress: Callable[[int, int], None] | None = None,
    story: bool = False,
) -> Outcome:
    """Simulate one mission. `progress` hears of hours done; `story` records one convoy's steps."""
    mission = _Mission(scenario, story)
    mission.run(progress or (lambda done, total: None))
    return mission.outcome()
