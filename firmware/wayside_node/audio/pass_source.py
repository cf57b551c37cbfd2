"""Every vehicle of a convoy, each from the sound about its passing."""

from wayside_node.audio import framing, prices
from wayside_node.audio.front_end import FrontEnd
from wayside_node.audio.kernel import Kernel
from wayside_node.audio.passes import EMPTY_AFTER, Passes, half_window_of
from wayside_node.audio.peaks import OVER_ONE_COUNT_CDB
from wayside_node.audio.sensors import Sensors
from wayside_node.compat import const
from wayside_node.energy.ledger import FEATURES
from wayside_node.engine import kernels
from wayside_node.sensing.source import COUNTED, NOTHING, SENSED, Source
from wayside_node.store import frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.board import Board
    from wayside_node.energy.effort import Effort
    from wayside_node.energy.ledger import Ledger
    from wayside_node.model import Model
    from wayside_node.settings import Settings
    from wayside_node.vehicle import Vehicle

# All in blocks.
_FIRST_CHECK = const(16)
_CHECK = const(4)
_AT_A_TIME = const(4)  # for each `sense`, since the node's own loop is costly
_LINGER = const(16)  # after the trigger, in case another vehicle follows

LEAST_LISTEN_MS = const(5000)  # an approach and a departure
_FEW = const(12)  # attributes, which are read in good time without the native code
_APPROACH_CDB = const(300)  # a rise that keeps the node listening, as its trigger does

# The states. From _CHECKING on, the sensors are on.
_ASLEEP = const(0)
_DRAINING = const(1)  # reporting the vehicles that were still to be confirmed
_CHECKING = const(2)  # measuring the floor, unless the trigger fires
_LISTENING = const(3)


def _front_end(model: "Model", quick: bool) -> FrontEnd:
    if not quick:
        return FrontEnd(model)
    from wayside_node.audio.quick_front_end import QuickFrontEnd

    return QuickFrontEnd(model)


class PassSource(Source):
    """It listens until the trigger has been quiet for two seconds, or until `listen_ms` has gone
    by with no vehicle. Vehicles come some seconds late, and are backdated.

    Nothing shortens that, since a vehicle that is heard in part is missed or counted twice.
    """

    kind = frames.SOURCE
    slack_ms = 60
    parts_vehicles = True

    def __init__(
        self,
        board: "Board",
        model: "Model",
        ledger: "Ledger",
        settings: "Settings",
        warn: "Callable[[str, str], None]",
        kernel: "Any" = None,  # a `Kernel` or its twin, whose `sweep` may have another SoundMap
        choose: "Callable[[str], Any]" = kernels.choose,
    ) -> None:
        self._board, self._ledger = board, ledger
        self._always = settings.wake == "always"
        self._patience_blocks = framing.blocks_in(max(settings.listen_ms, LEAST_LISTEN_MS))
        paired = settings.audio.second_microphone_pin >= 0
        kernel = kernel or Kernel(choose("audio").NAME)
        quick = paired and model.attribute_count > _FEW and kernel.name in ("thumb", "viper")
        self._front = front = _front_end(model, quick)
        self._sensors = Sensors(board, ledger, settings.audio, front.channels, warn, kernel)
        parts = (front.channels, half_window_of(model), kernel.measure)
        if not paired:
            self.passes = Passes(*parts)
        else:
            from wayside_node.audio.sweep import sound_map

            sizes = (settings.audio.spacing_mm, len(front.channels) + 1)
            offset_us = settings.audio.channel_offset_us
            if hasattr(kernel, "sweep"):
                made = kernel.sweep.SoundMap(*sizes, offset_us)
            else:
                made = sound_map.SoundMap(*sizes, choose("audio.sweep"), offset_us)
            # The map's large pieces come before more code cuts up the heap.
            from wayside_node.audio.sweep.passes import SweptPasses

            self.passes = SweptPasses(*parts, made, settings.audio, warn)
        if settings.audio.had_level_detector:
            warn("settings", "the level detector is gone, so each vehicle of a convoy is found")
        self.background = front.background
        self.unsure_below = front.unsure_percent * 16384 // 100
        self.reads = self.listened_ms = 0
        self._left_blocks = _FIRST_CHECK  # of this listening, unless a vehicle renews it
        self._quiet_blocks = self._quietest = 0  # since the trigger was on, or the sound rose
        self._skips = 0  # blocks that were lost, or are to be drained
        self._ahead_ms = 0  # how far those have put the detector ahead of the last real block
        self._stale = False
        self._new = True
        self._enter(_LISTENING if self._always else _CHECKING)

    def _enter(self, state: int) -> None:
        self._state = state
        self.active = state != _ASLEEP
        self.listening = state != _DRAINING

    def check(self) -> None:
        if self._state == _ASLEEP and not self._always:
            self._left_blocks = _CHECK
            self._enter(_CHECKING)

    def finish(self) -> None:
        """Switch the sensors off. It stays `active` until it has given the vehicles under way."""
        if self._state >= _CHECKING:
            self._sensors.close()
            self._skips = EMPTY_AFTER
            self._enter(_DRAINING)

    def stop(self) -> None:
        self._sensors.close()
        self._stale = self._stale or self.active
        self._skips = 0
        self._enter(_ASLEEP)

    def save(self) -> "list[int]":
        return self.passes.saved()

    def resume(self, saved: "list[int]", woke: bool) -> None:
        if woke:  # it knows the noise floor, and is ready for its trigger
            self.passes.restore(saved)
            self._enter(_ASLEEP)

    def take_lost_ms(self) -> int:
        return self._sensors.take_lost_ms()

    def doubts(self) -> int:
        return self.passes.doubts()

    def status(self) -> "dict[str, Any]":
        peaks, zero = self.passes.peaks, OVER_ONE_COUNT_CDB[self._front.channels[0].sensor] - 50
        return {
            "level_db": max(0, peaks.level - zero) // 100,
            "floor_db": max(0, peaks.floor - zero) // 100,
            "overruns": self._sensors.overruns,
            "audio_kernel": self._sensors.kernel.name,
        }

    def sense(self, readings: "array[int]", effort: "Effort") -> int:
        if self._state == _ASLEEP:
            self._wake()
        found = self.passes.take()
        if not found:
            found = self._skip() if self._skips else self._listen()
        if self.passes.cycles:
            self._ledger.charge_cycles(FEATURES, self.passes.cycles)
            self.passes.cycles = 0
        return self._report(readings) if found else NOTHING

    def fill(self, vehicle: "Vehicle", outcome: int) -> None:
        Source.fill(self, vehicle, outcome)
        vehicle.direction, vehicle.speed_kmh = self.passes.direction, self.passes.speed_kmh
        vehicle.backdate(max(0, self.passes.ago_ms + self._sensors.behind_ms - self._ahead_ms))

    def _wake(self) -> None:
        self._left_blocks, self._quiet_blocks = self._patience_blocks, 0
        self._enter(_LISTENING)

    def _listen(self) -> bool:
        if self._state == _DRAINING:
            self._enter(_ASLEEP)
            return False
        if self._stale:
            self._forget()
        if self._new:
            self._new = False
            self.passes.make_room()
        self._sensors.open()
        blocks, found = 0, False
        while blocks < _AT_A_TIME and not (found or self._skips):
            blocks += 1
            self._hear()
            if not self._always and self._over():
                self.finish()
            found = self.passes.take()
        self._account(blocks)
        return found

    def _hear(self) -> None:
        sensors = self._sensors
        lost = sensors.overruns
        sensors.next_block()
        lost = sensors.overruns - lost
        if lost or self._ahead_ms:
            self._skips, self._ahead_ms = min(lost, EMPTY_AFTER), -lost * framing.BLOCK_MS
        self.passes.hear(sensors.block)

    def _account(self, blocks: int) -> None:
        passes = self.passes
        passes.cycles += blocks * passes.block_cycles
        self._sensors.heed(passes.channels[0], passes.last_measures(0), blocks)
        if len(passes.channels) > 1:
            self._sensors.heed(passes.channels[1], passes.last_measures(1), blocks)

    def _forget(self) -> None:
        """What was under way when the source was stopped can no longer be dated."""
        self._stale = False
        for _ in range(EMPTY_AFTER):
            self.passes.skip(True)
            while self.passes.take():
                pass

    def _skip(self) -> bool:
        while self._skips:
            self._skips -= 1
            self._ahead_ms += framing.BLOCK_MS
            self.passes.skip(self._state == _DRAINING)
            if self.passes.take():
                return True
        return False

    def _over(self) -> bool:
        """Whether the listening ends with this block."""
        peaks = self.passes.peaks
        # The trigger's state in a backlog is not known.
        triggered = self._board.triggered() or self._sensors.behind_ms > framing.BLOCK_MS
        self._left_blocks -= 1
        if self._state == _CHECKING:
            if triggered:
                self._wake()
            elif self._left_blocks <= 0:
                peaks.set_floor(peaks.level)
            return self._left_blocks <= 0
        self._quiet_blocks += 1
        if triggered or peaks.level > self._quietest + _APPROACH_CDB:
            self._quiet_blocks, self._quietest = 0, peaks.level
        self._quietest = min(self._quietest, peaks.level)
        return self._left_blocks <= 0 or self._quiet_blocks >= _LINGER

    def _read(self, readings: "array[int]", age: int) -> None:
        blocks = self.passes.gather(self._sensors.kernel, age, self.passes.half_window)
        self.listened_ms = blocks * framing.BLOCK_MS
        self.reads = self._front.read(readings)
        self._ledger.charge_cycles(FEATURES, prices.READING_CYCLES, self.reads)

    def _report(self, readings: "array[int]") -> int:
        if self._state == _LISTENING:
            self._left_blocks = self._patience_blocks
        self._read(readings, self.passes.ago_ms // framing.BLOCK_MS)
        self._sensors.report_clipping()
        return SENSED if self.reads else COUNTED
