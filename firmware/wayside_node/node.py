"""The node: sleep, sense, buffer, refine and report, one small step at a time."""

from array import array

from wayside_node.compat import const, ticks_since, unload
from wayside_node.convoy import Convoy
from wayside_node.energy.effort import COUNTING, FULL, SHUTDOWN, UNLIMITED, Pacing
from wayside_node.energy.ledger import AWAKE, LISTEN, SENSORS, SLEEP
from wayside_node.energy.meter import Meter
from wayside_node.engine.pool import DEFAULT, Pool
from wayside_node.report.journal import Journal
from wayside_node.sensing.source import COUNTED, NOTHING, SENSED
from wayside_node.sensing.trigger import Trigger
from wayside_node.store.log import BATCH_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.model import Model
    from wayside_node.settings import Settings

_LED_MS = const(200)
# The longest refinement between two feeds of the watchdog.
_BURST_MS = const(2000)
# Writing flash stops interrupts, so it waits this long for a source that is running.
_PUT_OFF_S = const(60)
_MOST_HELD = const(16)  # finished vehicles that may wait for the user's callback


def _source_for(model: "Model") -> "Any":
    if b"FRNT" in model.sections:
        from wayside_node.audio.pass_source import PassSource

        return PassSource
    from wayside_node.sensing.table import TableSource

    return TableSource


def _pacing_for(settings: "Settings") -> Pacing:
    if not settings.governor:
        return Pacing(settings)
    from wayside_node.energy.governor import Governor

    return Governor(settings)


class Node:
    """Making one is a boot; then call `step` for ever. Bad input raises WaysideError.

    `kernels` skips the self-test, and `make_source` stands in for the model's own Source class.
    """

    woke = False  # whether this boot goes on with the last, after the latch had switched it off
    _saved: "Any" = None  # the saved state, if it had to be read before the node was made

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        model: "Model",
        kernels: "Any" = None,
        make_source: "Any" = None,
    ) -> None:
        from wayside_node.engine.kernels import choose

        self.board = board
        self.settings = settings
        self.model = model
        self.meter = meter = Meter(board, settings)
        self.ledger = meter.ledger
        self.gauge = meter.gauge
        self.kernels = kernels or choose("engine", model)
        # The pool is large, so it is made before imports cut up what the model left of the heap.
        self.pool = self._make_pool()
        self.pacing = _pacing_for(settings)
        self.stage = FULL
        self.journal = journal = Journal(board, settings, model, meter, self.flush)
        self._restore()
        board.attach(model, journal.warn)
        make_source = make_source or _source_for(model)
        meter.read_usb()
        self.read_supply()
        self.source = make_source(board, model, self.ledger, settings, journal.warn)
        self.convoy = Convoy(board, settings, self.pool, meter, journal, self.source)
        self._attending = False
        self.trigger = Trigger(board, settings, journal.warn, meter.now)
        self.early_wakes = 0
        self.late_ms = 0  # how long before it was noticed the next vehicle will have passed
        self.started_utc_s = 0  # when the uptime was 0, once it has been told the time
        self._commands: Any = None
        self._readings = array("i", [0] * model.attribute_count)
        self._sensing_use = LISTEN if b"FRNT" in model.sections else SENSORS
        self._always = settings.wake == "always"
        self._interrupt = self._woken if settings.wake == "pin" else None
        self._fired = False
        self._led_s = settings.led_s
        self._lit_at = -1
        self._heartbeat_due_s = settings.heartbeat_s
        self._due_s = self._flush_due_s = 0
        self._begin()

    def _make_pool(self) -> Pool:
        settings = self.settings
        return Pool(
            self.model,
            self.ledger,
            settings.capacity,
            settings.scheduler or DEFAULT,
            self.kernels,
            settings.cycles,
            settings.settled_bits,
        )

    def _begin(self) -> None:
        self.journal.booted(self.kernels.NAME)
        self.plan()

    def _restore(self) -> None:
        gauge, pacing = self.journal.log.load(self._saved)
        self.gauge.restore(gauge if len(gauge) == len(self.gauge.saved()) else [])
        # What was saved under other settings may not fit these.
        self.pacing.restore(pacing if len(pacing) == len(self.pacing.saved()) else [])

    def step(self) -> None:
        """Sense if there is something to sense, do what is due, and sleep once if nothing is."""
        board = self.board
        meter = self.meter
        source = self.source
        if board.on_usb() != self.gauge.on_usb:
            self._supply_changed()
        if source.active or self._woken():
            self._sense()
        convoy = self.convoy
        if convoy.untold or convoy.arrived or (convoy.vehicles and convoy.wait_ms(meter.now) <= 0):
            self._tend_convoy()
        if meter.uptime_s >= self._due_s:
            self._keep_house()
        if board.listened_to():
            self._serve_console()
        if self._lit_at >= 0 and ticks_since(meter.now, self._lit_at) >= _LED_MS:
            self._lit_at = -1
            board.led(False)
        if source.active or self._fired or convoy.untold:
            board.feed()
        else:
            self._sleep()

    def _woken(self) -> bool:
        """Whether a vehicle is waiting to be sensed."""
        if not self._fired and self._attending:
            self._fired = self.trigger.fires(self.meter.now)
        return self._fired

    def _sense(self) -> None:
        meter = self.meter
        source = self.source
        if self._fired:
            self._fired = False
            self.gauge.wakes += not self.gauge.on_usb
        meter.charge(AWAKE)
        listened = source.active
        asked = self.effort.stage != COUNTING or self._always
        outcome = source.sense(self._readings, self.effort) if asked else COUNTED
        elapsed_ms = meter.charge(self._sensing_use)
        if not source.active:
            self.journal.add_deaf(elapsed_ms)
            self.trigger.hold_off(meter.now)
            if listened and source.parts_vehicles and not self.board.triggered():
                self.trigger.armed = True
        elif not source.listening:
            self.journal.add_deaf(elapsed_ms)
        if outcome != NOTHING:
            self._arrive(outcome, asked)

    def _arrive(self, outcome: int, asked: bool) -> None:
        vehicle = self.convoy.arrival(self.effort.stage)
        if asked:
            self.source.fill(vehicle, outcome)
        if self.late_ms:
            vehicle.backdate(self.late_ms)
        self.meter.count_vehicle()
        if self.meter.uptime_s < self._led_s:
            self.blink()
        self.convoy.add(vehicle, self._readings if outcome == SENSED else None, self.effort)

    def blink(self) -> None:
        """Light the LED. A later step puts it out."""
        self._lit_at = self.meter.now
        self.board.led(True)

    def _tend_convoy(self) -> None:
        convoy = self.convoy
        if self.source.active:
            # It cannot wait for a whole convoy's lines. A callback waits until it has stopped, if
            # it will, and otherwise has a block's slack to itself.
            blocking = self.board.callback_blocks
            if blocking and len(convoy.untold) > (0 if self._always else _MOST_HELD):
                convoy.tell(1)
                return
            closed = convoy.vehicles and convoy.tend(self.source.slack_ms // 2, None)
            convoy.tell(0 if blocking else 2)
        else:
            interrupt = self._interrupt if self.trigger.armed else None
            closed = convoy.vehicles and convoy.tend(_BURST_MS, interrupt)
            if convoy.untold:
                convoy.tell(UNLIMITED)
        if closed:
            self.plan()
            if self.journal.writable and self.journal.log.batch_bytes > BATCH_BYTES // 2:
                self._flush_due_s = self._due_s = min(self._due_s, self.meter.uptime_s)

    def plan(self) -> None:
        """Ask the pacing what effort to make from now on."""
        self.meter.charge(AWAKE)
        self.meter.post()
        self.effort = self.pacing.plan(self.gauge)
        before = self.stage
        self.stage = stage = self.effort.stage
        if stage != before:
            self.journal.reach(stage)
        # With no trigger there is nothing to count.
        self._attending = stage < (COUNTING if self.settings.wake == "timer" else SHUTDOWN)
        if stage == SHUTDOWN and before != SHUTDOWN:
            self.journal.warn("shutdown", "The battery is spent. The log is closed.")
            self.stop()
        elif stage == COUNTING and self.source.active and not self._always:
            self._quench()
        elif before == SHUTDOWN and stage != SHUTDOWN:
            self.trigger.hold_off(self.meter.now)

    def _keep_house(self) -> None:
        journal = self.journal
        uptime_s = self.meter.uptime_s
        if self.source.active and not self._always and 0 < self._due_s > uptime_s - _PUT_OFF_S:
            return
        if uptime_s >= self._heartbeat_due_s:
            self._heartbeat_due_s = uptime_s + self.settings.heartbeat_s
            self.heartbeat()
        self._due_s = self._heartbeat_due_s
        if self.stage != SHUTDOWN:
            if uptime_s >= self._flush_due_s or uptime_s >= journal.hour_ends_s:
                self.flush()
            self._due_s = min(self._due_s, self._flush_due_s, journal.hour_ends_s)

    def heartbeat(self) -> None:
        self.read_supply()
        self.ledger.charge_cycles(AWAKE, self.meter.cycles["heartbeat"])
        self.plan()
        if self.stage < COUNTING and self.trigger.armed and not self.source.active:
            self.source.check()
        if self.stage != SHUTDOWN:
            self.journal.heartbeat(self.stage, self.early_wakes)
        if self.board.listened_to():
            self.journal.send("heartbeat", self.vitals())

    def vitals(self) -> "list[tuple[str, Any]]":
        """The fields of a heartbeat line."""
        own = (self.stage, self.early_wakes, self.convoy.detections, self.pool.count)
        return self.journal.vitals(*own) + sorted(self.source.status().items())

    def read_supply(self) -> None:
        self.journal.heed_supply(self.meter.read_supply())

    def flush(self) -> bool:
        """Save everything, if the supply allows. False if that could not be done."""
        meter = self.meter
        meter.charge(AWAKE)
        meter.post()
        self.read_supply()
        self._flush_due_s = meter.uptime_s + self.settings.flush_s
        return self.journal.flush(self.pacing.saved())

    def anchor(self, utc_s: int) -> bool:
        """Record that it is now this many seconds after 1970, and flush."""
        self.started_utc_s = utc_s - self.meter.uptime_s
        self.journal.anchor(utc_s)
        return self.flush()

    def set_time(self, utc_s: int) -> bool:
        """The same, for a time that is known to be right. It also sets a real-time clock."""
        return self.anchor(utc_s)

    def _serve_console(self) -> None:
        words = self.journal.port.command()
        if not words:
            return
        if not self._commands:
            from wayside_node.service.commands import Commands

            self._commands = Commands(self)
        self._commands.run(words)
        self._due_s = min(self._due_s, self.journal.hour_ends_s)

    def _sleep(self, most_ms: int = UNLIMITED) -> None:
        meter = self.meter
        awake_ms = meter.charge(AWAKE)
        duration_ms = self._until_due_ms(most_ms, meter.now)
        if duration_ms <= 0:
            self.board.feed()
            return
        if not (self._attending and self.trigger.armed):
            self.board.sleep(duration_ms, False)
            self.journal.add_deaf(awake_ms + meter.charge(SLEEP))
            return
        self.board.sleep(duration_ms, self._interrupt is not None)
        if meter.charge(SLEEP) < duration_ms - 2 and self._interrupt and not self._woken():
            self.early_wakes += not self.board.on_usb()

    def _until_due_ms(self, most_ms: int, now: int) -> int:
        due_ms = (self._due_s - self.meter.uptime_s) * 1000 - self.meter.ms
        if due_ms < most_ms:
            most_ms = due_ms
        if (due_ms := self.board.sleep_slice_ms) < most_ms:
            most_ms = due_ms
        if self._attending and (due_ms := self.trigger.wait_ms(now)) < most_ms:
            most_ms = due_ms
        if self.convoy.vehicles and (due_ms := self.convoy.wait_ms(now)) < most_ms:
            most_ms = due_ms
        if self._lit_at >= 0:
            most_ms = min(most_ms, _LED_MS - ticks_since(now, self._lit_at))
        return most_ms

    def _supply_changed(self) -> None:
        self.meter.post()
        self.meter.read_usb()
        if self._commands:
            # A deployed node needs neither them nor a pool of fed rows, and the heap is small.
            self._commands = None
            unload("wayside_node.service.commands")
        unload("wayside_node.console.encoding")
        self.read_supply()
        self.plan()

    def _quench(self) -> None:
        self.board.rails_off()
        self.source.stop()
        self.board.led(False)
        self._fired = False
        self.trigger.hold_off(self.meter.now)

    def recover(self, text: str, rest_ms: int) -> None:
        """After an error in `step`: everything off, say so, and rest before trying again."""
        self._quench()
        self.journal.warn("exception", text)
        self.convoy.close()
        self.convoy.tell(UNLIMITED)
        meter = self.meter
        meter.charge(AWAKE)
        started = meter.now
        while ticks_since(meter.now, started) < rest_ms:
            left_ms = rest_ms - ticks_since(meter.now, started)
            self.board.sleep(min(left_ms, self.board.sleep_slice_ms), False)
            self.journal.add_deaf(meter.charge(SLEEP))
            if self.board.listened_to():
                self._serve_console()

    def stop(self) -> None:
        """Switch the sensors off, report the open convoy and save everything."""
        self._quench()
        self.convoy.close()
        self.convoy.tell(UNLIMITED)
        self.flush()
