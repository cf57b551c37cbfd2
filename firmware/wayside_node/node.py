"""The node: sleep, sense, buffer, refine and report, one small step at a time."""

from wayside_node.chores import Led
from wayside_node.compat import const, ticks_since
from wayside_node.convoy import Convoy
from wayside_node.energy.effort import SHUTDOWN, UNLIMITED
from wayside_node.energy.ledger import AWAKE, SLEEP
from wayside_node.energy.meter import Meter
from wayside_node.engine.kernels import choose
from wayside_node.engine.pool import DEFAULT, Pool
from wayside_node.heap import release_boot_modules
from wayside_node.part import NEVER
from wayside_node.report.journal import Journal
from wayside_node.store.frames import record
from wayside_node.store.log import BATCH_BYTES
from wayside_node.watch import Watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from wayside_node.board import Board
    from wayside_node.model import Model
    from wayside_node.part import Part
    from wayside_node.power.clock import Clock
    from wayside_node.power.latch import Latch
    from wayside_node.sensing.source import Source
    from wayside_node.settings import Settings

    SomePart = TypeVar("SomePart", bound="Part | None")

# The longest refinement between two feeds of the watchdog.
_BURST_MS = const(2000)
# Writing flash stops interrupts, so patient work waits this long for a source that is running.
_PUT_OFF_S = const(60)
# A heap that is cut up may have no piece for a flush. This one is kept back for then.
_SPARE_BYTES = const(3000)
_MOST_HELD = const(16)  # finished vehicles that may wait for the user's callback


class Node:
    """Making one is a boot; then call `step` for ever. Bad input raises WaysideError.

    A simulator or a test may pass in parts: `kernels` that need no self-test, stand-ins for the
    model's own Source class and for Pool, and more `parts` of its own.
    """

    def __init__(
        self,
        board: "Board",
        settings: "Settings",
        model: "Model",
        kernels: "Any" = None,
        make_source: "Callable[..., Source] | None" = None,
        make_pool: "Callable[..., Pool]" = Pool,
        parts: "Sequence[Part]" = (),
    ) -> None:
        from wayside_node import assembly

        self.board, self.settings, self.model = board, settings, model
        self.meter = meter = Meter(board, settings)
        self.journal = journal = Journal(board, settings, model, meter, self.flush)
        self.led = Led(board)
        self._spare: Any = bytearray(_SPARE_BYTES)
        self.started_utc_s = 0  # when the uptime was 0, once it has been told the time
        self._commands: Any = None
        self._parts: list[Part] = []
        self._saved: dict[int, list[int]] = {}  # by kind, until every part has resumed

        # What did the last run leave, and does this boot go on with it?
        self.woke = False
        self._fit_power(self._load_state())

        # The pool is large, so it is made before imports cut up what the model left of the heap.
        self.kernels = kernels or self._choose("engine", model)
        rule = (settings.capacity, settings.scheduler or DEFAULT)
        self.pool = make_pool(
            model, meter.ledger, *rule, self.kernels, settings.cycles, settings.settled_bits
        )
        self.pacing = self._fit(assembly.pacing_for(self))
        if assembly.by_hand(self):
            self.pacing.touch()
        board.attach(model, journal.warn)
        meter.read_usb()
        self.read_supply()
        release_boot_modules()  # now, since the source is the largest part
        self.source = source = self._fit(assembly.source_for(self, make_source, self._choose))
        self.convoy = self._fit(Convoy(board, settings, self.pool, meter, journal, source))
        reference = self._fit(assembly.reference_for(self))
        self.watch = Watch(board, settings, meter, journal, source, self.convoy, reference)
        self.schedule = self._fit(assembly.schedule_for(self))
        self.uplink = self._fit(assembly.uplink_for(self))
        for part in list(parts) + assembly.other_parts(self):
            self._fit(part)
        self._saved = {}

        self.due_s = meter.uptime_s  # when it next keeps house
        self._flush_due_s = meter.uptime_s + settings.flush_s if self.woke else -_PUT_OFF_S
        if self.woke:
            journal.announce("wake", self.kernels.NAME)
        else:
            journal.booted(self.kernels.NAME)
        self.plan()
        if self.latch:
            self.latch.begin(self.watch, self.convoy)

    def _load_state(self) -> "Any":
        from wayside_node.store.parsing import numbers_of, saved_state

        state = saved_state(self.board.storage)
        self._saved = {kind: numbers_of(body) for kind, body in state[2]}
        self.journal.log.load(state)
        self.gauge = self._fit(self.meter.gauge)
        return state

    def _fit(self, part: "SomePart") -> "SomePart":
        if part is not None:
            self._parts.append(part)
            if part.kind in self._saved:
                part.resume(self._saved[part.kind], self.woke)
        return part

    def _fit_power(self, state: "Any") -> None:
        board, settings, meter, journal = self.board, self.settings, self.meter, self.journal
        self.clock: Clock | None = None
        self.latch: Latch | None = None
        self._choose: Callable[..., Any] = choose
        if not settings.rtc:
            return
        from wayside_node.power import clock

        self.clock = self._fit(clock.Clock(board, meter, journal))
        if settings.hold_pin >= 0:
            from wayside_node.power import latch, self_tests

            self.latch = latch.Latch(board, settings, meter, journal, self.clock)
            self.woke = self.latch.goes_on(self._saved.get(self.latch.kind, []), state)
            self._fit(self.latch)
            self._choose = self._fit(self_tests.SelfTests()).choose
        if not self.woke:
            self.clock.begin()

    # The loop

    def step(self) -> None:
        """Sense if there is something to sense, do what is due, and rest once if nothing is."""
        board, meter, convoy, watch = self.board, self.meter, self.convoy, self.watch
        if board.on_usb() != self.gauge.on_usb:
            self._supply_changed()
        arrived = (self.source.active or watch.woken()) and watch.sense()
        if arrived and meter.uptime_s < self.settings.led_s:
            self.led.light(meter.now)
        if convoy.untold or convoy.arrived or (convoy.vehicles and convoy.wait_ms(meter.now) <= 0):
            self._tend_convoy()
        if meter.uptime_s >= self.due_s:
            self._keep_house()
        if board.listened_to():
            self._serve_console()
        if self.led.lit and self.led.wait_ms(meter.now) <= 0:
            self.led.put_out()
        if self.source.active or watch.fired or convoy.untold:
            board.feed()
        else:
            self._rest()

    def _tend_convoy(self) -> None:
        convoy, watch = self.convoy, self.watch
        if self.source.active:
            # It cannot wait for a whole convoy's lines. A callback waits until it has stopped, if
            # it will, and otherwise has a block's slack to itself.
            blocking = self.board.callback_blocks
            if blocking and len(convoy.untold) > (0 if watch.always else _MOST_HELD):
                convoy.tell(1)
                return
            closed = convoy.vehicles and convoy.tend(self.source.slack_ms // 2, None)
            convoy.tell(0 if blocking else 2)
        else:
            interrupt = watch.interrupt if watch.trigger.armed else None
            closed = convoy.vehicles and convoy.tend(_BURST_MS, interrupt)
            if convoy.untold:
                convoy.tell(UNLIMITED)
        if closed:
            self.plan()
            if self.journal.writable and self.journal.log.batch_bytes > BATCH_BYTES // 2:
                self._flush_due_s = self.due_s = min(self.due_s, self.meter.uptime_s)

    def _keep_house(self) -> None:
        """Run the parts that are due, and flush if that is."""
        journal, uptime_s = self.journal, self.meter.uptime_s
        busy = self.source.active and not self.watch.always
        patient_s = uptime_s - _PUT_OFF_S * busy
        for part in self._parts:
            if part.due_s <= (patient_s if part.patient or part.deafens else uptime_s):
                self._run(part)
        due_s = NEVER
        if journal.stage != SHUTDOWN:
            if min(self._flush_due_s, journal.hour_ends_s) <= patient_s:
                self.flush()
            due_s = min(self._flush_due_s, journal.hour_ends_s)
        for part in self._parts:
            if part.due_s < due_s:
                due_s = part.due_s
        self.due_s = due_s

    def _run(self, part: "Part") -> None:
        if not part.deafens:
            part.run()
        elif self.source.active:
            self.source.finish()  # the part's turn comes once it has given its last vehicles
        else:
            self.watch.pause(True)
            try:
                part.run()
            finally:
                self.watch.pause(False)

    def _serve_console(self) -> None:
        words = self.journal.port.command()
        if not words:
            return
        if not self._commands:
            from wayside_node.service.commands import Commands

            self._commands = Commands(self)
        self._commands.run(words)
        self.due_s = min(self.due_s, self.journal.hour_ends_s)

    def _supply_changed(self) -> None:
        self.meter.post()
        self.meter.read_usb()
        self.pacing.touch()
        self._commands = None  # they may hold a pool of fed rows
        self.read_supply()
        self.plan()

    def _rest(self) -> None:
        """Sleep until something is due or, with a latch, switch off if that is cheaper."""
        meter, convoy, latch = self.meter, self.convoy, self.latch
        awake_ms = meter.charge(AWAKE)
        most_ms = latch.stay_ms(self._alarm_s()) if latch else UNLIMITED
        if latch and most_ms <= 0 and not self.led.lit:
            self._switch_off(latch)
            return
        if self.led.lit:
            most_ms = self.led.wait_ms(meter.now)
        # On a board, `min` takes as long as three of these lines.
        if (due_ms := (self.due_s - meter.uptime_s) * 1000 - meter.ms) < most_ms:
            most_ms = due_ms
        if (due_ms := self.board.sleep_slice_ms) < most_ms:
            most_ms = due_ms
        if (due_ms := self.watch.wait_ms(meter.now)) < most_ms:
            most_ms = due_ms
        if convoy.vehicles and (due_ms := convoy.wait_ms(meter.now)) < most_ms:
            most_ms = due_ms
        if most_ms > 0:
            self.watch.sleep(most_ms, awake_ms)
        else:
            self.board.feed()

    def _switch_off(self, latch: "Latch") -> None:
        """Finish the convoy and the parts' work first. A vehicle may still come between."""
        self.board.feed()
        self.convoy.judge(not self.watch.trigger.stuck)
        if self.convoy.vehicles:
            self.convoy.finish(None if latch.rest_s else self.watch.interrupt)
        if self.convoy.vehicles or self.convoy.untold:
            return
        self._keep_house()
        if not self.source.active:
            self.plan()
            latch.switch_off(self._alarm_s(), self.flush)

    def _alarm_s(self) -> int:
        return min([part.due_s for part in self._parts if not part.patient])

    # What the loop, the console and the appliance ask of it

    def plan(self) -> None:
        """Ask the pacing what effort to make from now on."""
        self.meter.charge(AWAKE)
        self.meter.post()
        effort = self.pacing.plan(self.gauge)
        self.watch.follow(effort)
        if effort.stage != self.journal.stage:
            self.journal.reach(effort.stage)
            if effort.stage == SHUTDOWN:
                self.journal.warn("shutdown", "The battery is spent. The log is closed.")
                self.stop()
        if self.schedule:
            self.schedule.follow()
            self.due_s = min(self.due_s, self.schedule.due_s)

    def heartbeat(self) -> None:
        self.read_supply()
        self.meter.ledger.charge_cycles(AWAKE, self.meter.cycles["heartbeat"])
        self.plan()
        self.watch.check()
        if self.journal.stage != SHUTDOWN:
            self.journal.heartbeat(self.watch.early_wakes, self.pacing.days_left)
        if self.board.listened_to():
            self.journal.send("heartbeat", self.vitals())

    def vitals(self) -> "list[tuple[str, Any]]":
        """The fields of a heartbeat line."""
        own = (self.watch.early_wakes, self.convoy.detections, self.pool.count)
        fields = self.journal.teller().vitals(*own)
        for part in self._parts:
            fields += sorted(part.status().items())
        return fields

    def read_supply(self) -> None:
        self.journal.heed_supply(self.meter.read_supply())

    def flush(self) -> bool:
        """Save everything, if the supply allows. False if that could not be done."""
        meter = self.meter
        meter.charge(AWAKE)
        meter.post()
        self.read_supply()
        self._flush_due_s = meter.uptime_s + self.settings.flush_s
        try:
            state = [record(part.kind, part.save()) for part in self._parts if part.kind]
            return self.journal.flush(b"".join(state))
        except MemoryError:
            if not self._spare:
                raise
        self._spare = None
        return self.flush()

    def anchor(self, utc_s: int) -> bool:
        """Record that it is now this many seconds after 1970, and flush."""
        self.started_utc_s = utc_s - self.meter.uptime_s
        self.journal.anchor(utc_s)
        return self.flush()

    def set_time(self, utc_s: int) -> bool:
        """The same, for a time that is known to be right. It also sets a real-time clock."""
        if self.clock and self.clock.set(utc_s):
            return self.flush()
        return self.anchor(utc_s)

    def recover(self, text: str, rest_ms: int) -> None:
        """After an error in `step`: everything off, say so, and rest before trying again."""
        self.watch.stop()
        self.journal.warn("exception", text)
        self._close_convoy()
        self.watch.pause(True)
        meter = self.meter
        started = meter.now
        while (left_ms := rest_ms - ticks_since(meter.now, started)) > 0:
            self.board.sleep(min(left_ms, self.board.sleep_slice_ms), False)
            meter.charge(SLEEP)
            if self.board.listened_to():
                self._serve_console()
        self.watch.pause(False)

    def stop(self) -> None:
        """Switch the sensors off, report the open convoy and save everything."""
        self.watch.stop()
        self._close_convoy()
        self.flush()

    def _close_convoy(self) -> None:
        self.led.put_out()
        self.convoy.close()
        self.convoy.tell(UNLIMITED)
