"""A vehicle from the microphone and the geophone: one block of sound for each call of `sense`."""

from wayside_node.audio import detector, framing, prices
from wayside_node.audio.detector import Detector
from wayside_node.audio.framing import blocks_in
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.sensors import Sensors
from wayside_node.compat import const
from wayside_node.energy.effort import COUNTING
from wayside_node.energy.ledger import FEATURES
from wayside_node.model import MISSING
from wayside_node.sensing.source import COUNTED, NOTHING, SENSED, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model
    from wayside_node.sensing.tally import Tally
    from wayside_node.settings import Settings
    from wayside_node.vehicle import Vehicle

_CHECK_BLOCKS = const(4)
_PATIENCE_BLOCKS = const(80)  # how long the first floor waits for a quiet trigger

# The states. From _HEARING on, a sound is under way.
_ASLEEP = const(0)  # the sensors are off
_SETTLING = const(1)  # measuring the first floor, which starts again if the trigger fires
_CHECKING = const(2)  # measuring the floor at a heartbeat, which is given up if the trigger fires
_WAITING = const(3)  # listening for a sound to begin
_HEARING = const(4)  # adding a sound's blocks to the features
_FOLLOWING = const(5)  # the vehicle is reported, and only its level is followed until it ends


class AudioSource(Source):
    """Each vehicle is reported once: when it ends, or as soon as enough of it has been heard.

    A node that is always listening then follows the level alone until the sound is over. Any
    other stops sampling, and sleeps until its trigger is quiet.
    """

    slack_ms = 80

    def __init__(
        self,
        board: "Board",
        model: "Model",
        ledger: "Ledger",
        settings: "Settings",
        warn: "Callable[[str, str], None]",
        kernel: "Any" = None,  # in place of the fastest one: a `Kernel`, or its twin
    ) -> None:
        from wayside_node.sensing import plan  # here, so that it can be unloaded

        options = settings.audio
        self._board, self._model, self._ledger = board, model, ledger
        self._always = settings.wake == "always"
        self._front = FrontEnd(model)
        self.detector = Detector(options)
        self._sensors = Sensors(board, ledger, options, self._front.channels, warn, kernel)
        self._thresholds = plan.margin_thresholds(model, plan.AFTER_WINDOWS)
        self._tally: "Tally | None" = None
        if settings.stop != "none":
            self._load_tally()
        if settings.stop == "margin" and self._thresholds is None:
            warn("stop", "the model has no margin thresholds, so the exact stop is used")
        self.background = self._front.background
        self.unsure_below = self._front.unsure_percent * 16384 // 100
        self._allowed_blocks = 0  # how many the vehicle may have; 0 if it is only to be counted
        self._turn_blocks = 0  # after so many the second sensor takes over; 0 if both listen
        self._heard_blocks = 0  # how many the vehicle has had
        self._waited_blocks = 0  # with no sound, since the trigger woke the sensors
        self.reads = self.listened_ms = 0
        self._measures = self._front.channels[0].measures
        self._enter(_SETTLING)

    def _enter(self, state: int) -> None:
        self._state = state
        self.active = state != _ASLEEP
        self.listening = state != _FOLLOWING

    def _load_tally(self) -> "Tally":
        if self._tally is None:
            from wayside_node.sensing.tally import Tally

            self._tally = Tally(self._model, self._ledger)
        return self._tally

    def check(self) -> None:
        if self._state == _ASLEEP:
            self.detector.settle(_CHECK_BLOCKS)
            self._enter(_CHECKING)

    def stop(self) -> None:
        self._sensors.close()
        self.detector.interrupt()
        if self._state == _CHECKING:
            self.detector.settle(0)
        self._enter(_ASLEEP)
        self._waited_blocks = 0

    def saved(self) -> "list[int]":
        return [] if self.detector.settling else [self.detector.floor]

    def restore(self, saved: "list[int]") -> None:
        if saved:
            self.detector.settle(0)
            self.detector.floor = saved[0]
        self._enter(_ASLEEP)

    def fill(self, vehicle: "Vehicle", outcome: int) -> None:
        super().fill(vehicle, outcome)
        vehicle.backdate(self._sensors.behind_ms)

    def status(self) -> "dict[str, Any]":
        return {
            "level_db": (self.detector.level + 50) // 100,
            "floor_db": (self.detector.floor + 50) // 100,
            "overruns": self._sensors.overruns,
            "audio_kernel": self._sensors.kernel.name,
        }

    def sense(self, readings: "array[int]", effort: "Effort") -> int:
        if self._state < _HEARING and not self._prepare(effort):
            self.stop()
            return COUNTED
        self._sensors.next_block()
        triggered = not self._always and self._board.triggered()
        if self._state >= _WAITING and self._sensors.behind_ms > framing.BLOCK_MS:
            triggered = not self._always  # the trigger's state in a backlog is not known
        if self._state < _WAITING:
            self._settle(triggered)
            return NOTHING
        event = self._hear(triggered)
        if event == detector.QUIET:
            self._waited_blocks += not self._always
            self._rest_unless(self._expecting(triggered))
        elif event == detector.ENDED:
            return self._end(readings, triggered)
        elif self._state == _HEARING:
            return self._gather(readings, effort, event == detector.LOUD)
        return NOTHING

    def _prepare(self, effort: "Effort") -> bool:
        """Plan the next vehicle and power its sensors. False if there is nothing to listen for."""
        most = min(blocks_in(effort.listen_ms), self._sensors.affordable(effort.sensor_uj))
        self._allowed_blocks = most = (
            0 if effort.stage >= COUNTING else min(most, framing.MAX_BLOCKS)
        )
        exact = effort.stop == "exact" or (effort.stop == "margin" and not self._thresholds)
        self._turn_blocks = (most + 1) // 2 if exact and len(self._front.channels) > 1 else 0
        if self.detector.settling:
            if self._state != _CHECKING:
                self._enter(_SETTLING)
        elif not (most or self._always):
            return False
        elif self._state != _WAITING:
            self._enter(_WAITING)
        self._sensors.open(1 if self._turn_blocks or not most else 2)
        return True

    def _rest_unless(self, wanted: bool) -> None:
        if not (wanted or self._always):
            self.stop()

    def _settle(self, triggered: bool) -> None:
        """Take the block towards the floor, unless the trigger says that a vehicle is in it."""
        self._waited_blocks += not self._always
        if triggered and self._state == _CHECKING:
            self.detector.settle(0)
            self._enter(_WAITING)
        elif triggered and self._waited_blocks < _PATIENCE_BLOCKS:
            self.detector.settle(detector.SETTLE_BLOCKS)
        else:
            self._hear(triggered)
            self._rest_unless(self.detector.settling > 0)

    def _hear(self, triggered: bool) -> int:
        """Give the detector the first channel's level. The FFT runs only for a vehicle."""
        first = self._front.channels[0]
        spectral = self._front.spectral[first.sensor] and self._sensors.ready(first)
        self._measures = self._sensors.measure(
            first,
            spectral and self._state >= _HEARING and self._heard_blocks < self._allowed_blocks,
        )
        event = self.detector.hear(
            self._measures[framing.LEVEL] // first.frames - framing.FRAME_CDB, triggered
        )
        if self.detector.length == 1:
            self._enter(_HEARING)
            self._front.begin()
            self._heard_blocks = 0
            if spectral and self._allowed_blocks:
                self._measures = self._sensors.measure(first, True)
        return event

    def _expecting(self, triggered: bool) -> bool:
        """Whether to go on waiting for the vehicle that the trigger announced."""
        if self._waited_blocks >= max(self._allowed_blocks, framing.WINDOW_BLOCKS):
            return False
        return self._waited_blocks < framing.WINDOW_BLOCKS or triggered

    def _gather(self, readings: "array[int]", effort: "Effort", loud: bool) -> int:
        """Take one more block of the vehicle, and report it if that is enough."""
        if self._heard_blocks < self._allowed_blocks:
            self._add(loud)
        if self._heard_blocks < self._allowed_blocks and self._enough(readings, effort):
            self._allowed_blocks = self._heard_blocks
        # A trigger vouches for a vehicle that there is no time to confirm by ear.
        unconfirmed = self._always and not self.detector.vehicle
        if self._heard_blocks < self._allowed_blocks or unconfirmed:
            return NOTHING
        outcome = self._report(readings)
        self._rest_unless(False)
        return outcome

    def _add(self, loud: bool) -> None:
        """Add the block to the vehicle, unless it is only background."""
        sensors, channel = self._sensors, self._front.channels[0]
        self._heard_blocks += 1
        if loud and sensors.ready(channel):
            channel.add(sensors.kernel, self._measures)
        channel = self._front.channels[-1]
        if loud and channel.lane and sensors.ready(channel):
            measures = sensors.measure(channel, self._front.spectral[channel.sensor])
            channel.add(sensors.kernel, measures)

    def _enough(self, readings: "array[int]", effort: "Effort") -> bool:
        """Whether the stop rule ends the listening here."""
        thresholds = self._thresholds
        if self._heard_blocks == self._turn_blocks:
            tally = self._weigh(readings)
            settled = tally.certain()
            if not settled:
                self._sensors.hand_over()
        elif (
            thresholds
            and effort.stop == "margin"
            and not self._heard_blocks % framing.WINDOW_BLOCKS
        ):
            tally = self._weigh(readings)
            window = min(self._heard_blocks // framing.WINDOW_BLOCKS, len(thresholds)) - 1
            settled = tally.lead >= thresholds[window]
        else:
            return False
        tally.charge()
        return bool(settled)

    def _read(self, readings: "array[int]") -> None:
        self.reads = self._front.read(readings)
        self._ledger.charge_cycles(FEATURES, prices.READING_CYCLES, self.reads)

    def _weigh(self, readings: "array[int]") -> "Tally":
        """Naive Bayes on what has been heard. A sensor not yet heard stays unread."""
        self._read(readings)
        tally = self._load_tally()
        tally.start()
        for attribute in range(len(readings)):
            if readings[attribute] != MISSING:
                tally.add(attribute, readings[attribute])
        return tally

    def _report(self, readings: "array[int]") -> int:
        self._enter(_FOLLOWING)
        self.listened_ms = self._heard_blocks * framing.BLOCK_MS
        self._read(readings)
        self._sensors.report_clipping()
        return SENSED if self.reads else COUNTED

    def _end(self, readings: "array[int]", triggered: bool) -> int:
        vehicle = self.detector.vehicle
        outcome = self._report(readings) if vehicle and self._state != _FOLLOWING else NOTHING
        self._enter(_WAITING)
        self._rest_unless(not vehicle and self._expecting(triggered))
        return outcome
