"""A vehicle from the microphone and the geophone: one block of sound for each call of `sense`."""

from wayside_node.audio import detector, layout, prices
from wayside_node.audio.detector import Detector, blocks_in
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.options import Options
from wayside_node.audio.sensors import Sensors
from wayside_node.compat import const
from wayside_node.energy.effort import COUNTING
from wayside_node.energy.ledger import FEATURES
from wayside_node.model import MISSING
from wayside_node.sensing.plan import AFTER_WINDOWS, margin_thresholds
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
        self._reported = self._in_turns = self._checking = self._triggered = False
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
        if not self.detector.length:
            self._plan(effort)
            if not (self._most or self._always or self.detector.settling):
                self.stop()
                return COUNTED
            self.active = True
            self._sensors.open(1 if self._in_turns or not self._most else 2)
        self._sensors.next_block()
        self._triggered = not self._always and self._board.triggered()
        if self.detector.settling:
            self._settle()
            return NOTHING
        event = self._hear()
        if event == detector.QUIET:
            self._waited += not self._always
            self._rest_unless(self._expecting())
            return NOTHING
        if event == detector.ENDED:
            return self._end(readings)
        if self._reported:
            return NOTHING
        if self._heard < self._most:
            self._add(event == detector.LOUD)
        if self._heard < self._most and self._enough(readings, effort):
            self._most = self._heard
        # A trigger vouches for a vehicle that there is no time to confirm by ear.
        if self._heard < self._most or (self._always and not self.detector.vehicle):
            return NOTHING
        outcome = self._report(readings)
        self._rest_unless(False)
        return outcome

    def _rest_unless(self, wanted: bool) -> None:
        if not (wanted or self._always):
            self.stop()

    def _settle(self) -> None:
        """Take the block towards the floor, unless the trigger says that a vehicle is in it."""
        self._waited += not self._always
        if self._triggered and self._checking:
            self.detector.settle(0)
            self._checking = False
        elif self._triggered and self._waited < _PATIENCE_BLOCKS:
            self.detector.settle(detector.SETTLE_BLOCKS)
        else:
            self._hear()
            self._rest_unless(self.detector.settling > 0)

    def _hear(self) -> int:
        """Give the detector the first channel's level. The FFT runs only for a vehicle."""
        first = self._front.channels[0]
        spectral = self._front.spectral[first.sensor] and self._sensors.ready(first)
        wanted = self.detector.length > 0 and self._heard < self._most
        self._measures = self._sensors.measure(first, spectral and wanted)
        event = self.detector.hear(
            self._measures[layout.LEVEL] // first.frames - layout.FRAME_CDB, self._triggered
        )
        if self.detector.length == 1:
            self._front.begin()
            self._heard = 0
            if spectral and self._most:
                self._measures = self._sensors.measure(first, True)
        return event

    def _plan(self, effort: "Effort") -> None:
        """How many blocks the next vehicle may have, and whether its sensors take turns."""
        most = min(blocks_in(effort.listen_ms), self._sensors.affordable(effort.sensor_uj))
        self._most = 0 if effort.stage >= COUNTING else min(most, layout.MAX_BLOCKS)
        exact = effort.stop == "exact" or (effort.stop == "margin" and not self._thresholds)
        self._in_turns = exact and len(self._front.channels) > 1

    def _expecting(self) -> bool:
        """Whether to go on waiting for the vehicle that the trigger announced."""
        if self._waited >= max(self._most, layout.WINDOW_BLOCKS):
            return False
        return self._waited < layout.WINDOW_BLOCKS or self._triggered

    def _add(self, loud: bool) -> None:
        """Add the block to the vehicle, unless it is only background."""
        sensors, channel = self._sensors, self._front.channels[0]
        self._heard += 1
        if loud and sensors.ready(channel):
            channel.add(sensors.kernel, self._measures)
        channel = self._front.channels[-1]
        if loud and channel.lane and sensors.ready(channel):
            measures = sensors.measure(channel, self._front.spectral[channel.sensor])
            channel.add(sensors.kernel, measures)

    def _enough(self, readings: "array[int]", effort: "Effort") -> bool:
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

    def _end(self, readings: "array[int]") -> int:
        vehicle = self.detector.vehicle
        outcome = self._report(readings) if vehicle and not self._reported else NOTHING
        self._reported = False
        self.listening = True
        self._rest_unless(not vehicle and self._expecting())
        return outcome
