"""Watching the road: from a trigger, through the source, to a vehicle in the convoy."""

from array import array

from wayside_node.energy.effort import COUNTING, SHUTDOWN, UNLIMITED
from wayside_node.energy.ledger import AWAKE, LISTEN, SENSORS, SLEEP
from wayside_node.sensing.source import COUNTED, NOTHING, SENSED
from wayside_node.sensing.trigger import Trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from wayside_node.audio.reference import Reference
    from wayside_node.board import Board
    from wayside_node.convoy import Convoy
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.meter import Meter
    from wayside_node.report.journal import Journal
    from wayside_node.sensing.source import Source
    from wayside_node.settings import Settings


class Watch:
    """It also tells the journal of all the time in which a vehicle would have been missed."""

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        meter: "Meter",
        journal: "Journal",
        source: "Source",
        convoy: "Convoy",
        reference: "Reference | None",
    ) -> None:
        self._board, self._meter, self._journal = board, meter, journal
        self._source, self._convoy, self._wake = source, convoy, settings.wake
        self._reference = reference
        self.trigger = Trigger(board, settings, journal.warn, meter.now)
        self.on_duty = True  # a schedule takes it off between two stretches
        self.attending = False  # whether the trigger is heeded: on duty, and with the energy
        self.turned_s = 0  # the uptime from which time has been heard, or not heard
        self._counting, self._paused, self._stuck = True, False, False
        self._covers: Callable[[int], bool] | None = None
        self.fired = False  # whether a vehicle is waiting to be sensed
        self.early_wakes = 0
        self.always = settings.wake == "always"
        # With a trigger, the warm-up is part of sensing each vehicle.
        self._warm_up_ms = settings.audio.warm_up_ms * self.always
        # What long work asks now and then, to learn whether it should give way to a vehicle.
        self.interrupt = self.woken if settings.wake == "pin" else None
        self._late_ms = 0
        self._readings = array("i", [0] * convoy.pool.model.attribute_count)
        self._use = LISTEN if source.parts_vehicles else SENSORS

    # What is heard

    def follow(self, effort: "Effort") -> None:
        """Make this effort from now on."""
        self._effort = effort
        was_attending = self.attending
        # With no trigger there is nothing to count.
        last_stage = COUNTING if self._wake == "timer" else SHUTDOWN
        self.attending = self.on_duty and effort.stage < last_stage
        if effort.stage == COUNTING and self._source.active and not self.always:
            self.stop()
        elif self.attending and not was_attending and self._journal.stage == SHUTDOWN:
            self.trigger.hold_off(self._meter.now)

    def keep_to(self, covers: "Callable[[int], bool]") -> None:
        """Report a vehicle only if this is true of the uptime at which it passed."""
        self._covers = covers

    def go_on_duty(self) -> None:
        self.on_duty = True
        self.follow(self._effort)
        self.trigger.hold_off(self._meter.now, True)
        self._heed_trigger()
        if self.attending and not self._stuck:
            self._source.check()

    def go_off_duty(self) -> None:
        """The source stays active until it has given the vehicles that it has heard."""
        self.on_duty = self.attending = self.fired = False
        self._source.finish()

    def count(self, counting: bool, since_s: int) -> None:
        """Time counts as heard, or does not, since this uptime."""
        self._counting = counting
        self._tell_journal(since_s)

    def pause(self, paused: bool) -> None:
        """The node is busy with something else."""
        self._paused = paused
        self._meter.charge(AWAKE)
        self._tell_journal(self._meter.uptime_s, 0 if paused else self._warm_up_ms)

    def begin(self) -> None:
        """The boot is over, and nothing was heard during it."""
        self._meter.charge(AWAKE)
        self._journal.hear(False, 1000 * self._meter.uptime_s + self._meter.ms)
        self.pause(False)

    def _tell_journal(self, since_s: int, later_ms: int = 0) -> None:
        meter, self.turned_s = self._meter, since_s
        hears = self._counting and not (self._paused or self._stuck)
        self._journal.hear(hears, (meter.uptime_s - since_s) * 1000 + meter.ms - later_ms)

    # The trigger

    def woken(self) -> bool:
        if not self.fired and self.attending:
            armed = self.trigger.armed
            self.fired = self.trigger.fires(self._meter.now)
            if not armed:
                self._heed_trigger()
        return self.fired

    def _heed_trigger(self) -> None:
        """One that fires again without a pause is a close convoy, unless it proves to be stuck."""
        trigger = self.trigger
        if self.fired and not self._source.parts_vehicles:
            self._convoy.doubt()
        elif trigger.armed or trigger.jammed(self._meter.now):
            self._convoy.judge(trigger.armed)
        if trigger.stuck != self._stuck:
            self._stuck = trigger.stuck
            self._tell_journal(self._meter.uptime_s)

    def stick(self) -> None:
        """The trigger was stuck when the node was last on."""
        self.trigger.stick(self._meter.now)
        self._heed_trigger()

    def fire(self, ago_ms: int) -> None:
        """The trigger fired this long ago, before there was a node to notice."""
        self.fired, self._late_ms = self.attending, ago_ms

    # Sensing

    def sense(self) -> bool:
        """Go on sensing, for a second at most. True if a vehicle has joined the convoy."""
        meter, source = self._meter, self._source
        if self.fired:
            self.fired = False
            meter.count_wake()
        meter.charge(AWAKE)
        listened = source.active
        asked = self._effort.stage != COUNTING or self.always
        outcome = source.sense(self._readings, self._effort) if asked else COUNTED
        elapsed_ms = meter.charge(self._use)
        self._journal.lose(source.take_lost_ms())
        if not source.active:
            self._journal.add_deaf(elapsed_ms)
            self.trigger.hold_off(meter.now, listened and source.parts_vehicles)
        elif not source.listening:
            self._journal.add_deaf(elapsed_ms)
        arrived = outcome != NOTHING and self._arrive(outcome, asked)
        self._late_ms = 0
        return arrived

    def _arrive(self, outcome: int, asked: bool) -> bool:
        vehicle = self._convoy.arrival(self._effort.stage)
        if asked:
            self._source.fill(vehicle, outcome)
        if self._late_ms and not (asked and self._source.parts_vehicles):  # which dates its own
            vehicle.backdate(self._late_ms)
        if self._covers and not self._covers(vehicle.uptime_s):
            return False
        sensed = outcome == SENSED
        if (
            sensed and self._reference
        ):  # it is only counted until the road's usual vehicle is known
            sensed = self._reference.compare(self._readings, vehicle.direction)
        self._meter.count_vehicle()
        self._convoy.add(vehicle, self._readings if sensed else None, self._effort)
        return True

    def check(self) -> None:
        """Let an idle source test its sensors."""
        if self.attending and self._effort.stage < COUNTING and self.trigger.armed:
            self._source.check()

    def wait_ms(self, now: int) -> int:
        """How long the node may sleep before it asks again."""
        return self.trigger.wait_ms(now) if self.attending else UNLIMITED

    def sleep(self, duration_ms: int, awake_ms: int) -> None:
        """Sleep until the trigger, if it is armed. `awake_ms` have passed since the last sleep."""
        board, meter = self._board, self._meter
        if not (self.attending and self.trigger.armed):
            board.sleep(duration_ms, False)
            self._journal.add_deaf(awake_ms + meter.charge(SLEEP))
            return
        board.sleep(duration_ms, self.interrupt is not None)
        if meter.charge(SLEEP) < duration_ms - 2 and self.interrupt and not self.woken():
            self.early_wakes += not board.on_usb()

    def stop(self) -> None:
        """Switch the sensors off, and give up whatever is under way."""
        self._board.rails_off()
        self._source.stop()
        self._convoy.judge(not self.trigger.stuck)
        self.fired = False
        self.trigger.hold_off(self._meter.now)
