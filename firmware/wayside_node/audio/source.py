"""A vehicle from the microphone and the geophone: one block of sound for each call of `sense`."""

from wayside_node.audio import detector, layout, prices
from wayside_node.audio.detector import Detector, blocks_in
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.options import Options
from wayside_node.audio.sensors import Sensors
from wayside_node.compat import const
from wayside_node.effort import COUNTING
from wayside_node.energy.ledger import FEATURES
from wayside_node.model import MISSING
from wayside_node.sensing.plan import AFTER_WINDOWS, margin_thresholds
from wayside_node.source import COUNTED, NOTHING, SENSED, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.effort import Effort
    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model
    from wayside_node.sensing.tally import Tally
    from wayside_node.settings import Settings

_CHECK_BLOCKS = const(4)
_PATIENCE_BLOCKS = const(80)  # how long the first floor waits for a quiet trigger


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
    ) -> None:
        options = Options(settings.audio)
        self._board, self._model, self._ledger = board, model, ledger
        self._always = settings.wake == "always"
        self._front = FrontEnd(model)
        self.detector = Detector(options)
        self._sensors = Sensors(board, ledger, options, self._front.channels, warn)
        self._thresholds = margin_thresholds(model, AFTER_WINDOWS)
        self._tally: "Tally | None" = None
        if settings.stop != "none":
            self._load_tally()
        if settings.stop == "margin" and self._thresholds is None:
            warn("stop", "the model has no margin thresholds, so the exact stop is used")
        self.background = self._front.background
        self.unsure_below = self._front.unsure_percent * 16384 // 100
        self._heard = self._waited = self._most = 0
        self._reported = self._in_turns = self._checking = False
        self.active = True  # to measure the floor

    def _load_tally(self) -> "Tally":
        if self._tally is None:
            from wayside_node.sensing.tally import Tally

            self._tally = Tally(self._model, self._ledger)
        return self._tally

    def check(self) -> None:
        if not self.active:
            self.detector.settle(_CHECK_BLOCKS)
            self.active = self._checking = True

    def stop(self) -> None:
        self._sensors.close()
        self.detector.interrupt()
        if self._checking:
            self.detector.settle(0)
        self.active = self._checking = self._reported = False
        self.listening = True
        self._waited = 0

    def status(self) -> "dict[str, Any]":
        return {
            "level_db": (self.detector.level + 50) // 100,
            "floor_db": (self.detector.floor + 50) // 100,
            "overruns": self._sensors.overruns,
            "audio_kernel": self._sensors.kernel.name,
        }

    def sense(self, readings: "array[int]", effort: "Effort") -> int:
        sensors, ear = self._sensors, self.detector
        if not ear.length:
            self._plan(effort)
            if not (self._most or self._always or ear.settling):
                self.stop()
                return COUNTED
            self.active = True
            sensors.open(1 if self._in_turns or not self._most else len(self._front.channels))
        block = sensors.next_block()
        triggered = not self._always and self._board.triggered()
        if self._checking and triggered:
            ear.settle(0)  # a vehicle is no floor
            self._checking = False
        elif ear.settling and triggered and self._waited < _PATIENCE_BLOCKS:
            ear.settle(detector.SETTLE_BLOCKS)
        settling = ear.settling
        first = self._front.channels[0]
        wanted = self._heard < self._most and sensors.ready(first)
        spectral = self._front.spectral[first.sensor]
        measures = sensors.measure(block, first, spectral and wanted and ear.length > 0)
        event = ear.hear(measures[layout.LEVEL] // first.frames - layout.FRAME_CDB, triggered)

        if event == detector.QUIET:
            if not self._always:
                self._waited += 1
                if not (ear.settling if settling else self._expecting(triggered)):
                    self.stop()
            return NOTHING
        if event == detector.ENDED:
            outcome = self._report(readings) if ear.vehicle and not self._reported else NOTHING
            self._end_sound(ear.vehicle, triggered)
            return outcome
        if self._reported:
            return NOTHING
        if ear.length == 1:
            self._front.begin()
            self._heard = 0
            if spectral and self._most:
                measures = sensors.measure(block, first, True)
        if self._heard < self._most:
            self._listen(block, measures, event == detector.LOUD)
        if self._heard < self._most and self._settled(readings, effort):
            self._most = self._heard
        # A trigger vouches for a vehicle that there is no time to confirm by ear.
        if self._heard >= self._most and (ear.vehicle or not self._always):
            outcome = self._report(readings)
            if not self._always:
                self.stop()
            return outcome
        return NOTHING

    def _plan(self, effort: "Effort") -> None:
        """How many blocks the next vehicle may have, and whether its sensors take turns."""
        most = min(blocks_in(effort.listen_ms), self._sensors.affordable(effort.sensor_uj))
        self._most = 0 if effort.stage >= COUNTING else min(most, layout.MAX_BLOCKS)
        exact = effort.stop == "exact" or (effort.stop == "margin" and not self._thresholds)
        self._in_turns = exact and len(self._front.channels) > 1

    def _expecting(self, triggered: bool) -> bool:
        """Whether to go on waiting for the vehicle that the trigger announced."""
        if self._waited >= max(self._most, layout.WINDOW_BLOCKS):
            return False
        return self._waited < layout.WINDOW_BLOCKS or triggered

    def _listen(self, block: "array[int]", measures: "array[int]", loud: bool) -> None:
        """Add a block to the vehicle, unless it is only background. `measures` are lane 0's."""
        front, sensors = self._front, self._sensors
        self._heard += 1
        for channel in front.channels:
            if loud and sensors.ready(channel):
                if channel.lane:
                    measures = sensors.measure(block, channel, front.spectral[channel.sensor])
                channel.add(sensors.kernel, measures)

    def _settled(self, readings: "array[int]", effort: "Effort") -> bool:
        """Whether the stop rule ends the listening here."""
        thresholds = self._thresholds
        if self._in_turns and self._heard == (self._most + 1) // 2:
            tally = self._weigh(readings)
            settled = tally.certain()
            if not settled:
                self._sensors.hand_over()
        elif thresholds and effort.stop == "margin" and not self._heard % layout.WINDOW_BLOCKS:
            tally = self._weigh(readings)
            window = min(self._heard // layout.WINDOW_BLOCKS, len(thresholds)) - 1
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
        self._reported = True
        self.listening = False
        self.listened_ms = self._heard * layout.BLOCK_MS
        self._read(readings)
        self._sensors.report_clipping()
        return SENSED if self.reads else COUNTED

    def _end_sound(self, vehicle: bool, triggered: bool) -> None:
        self._reported = False
        self.listening = True
        if not self._always and (vehicle or not self._expecting(triggered)):
            self.stop()
