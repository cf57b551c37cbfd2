"""The microphone and the geophone as hardware: their rails, their stream, and their faults."""

from wayside_node.audio import framing, prices
from wayside_node.audio.framing import blocks_in
from wayside_node.audio.kernel import choose_kernel
from wayside_node.compat import const
from wayside_node.energy.ledger import FEATURES, SENSORS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from wayside_node.audio.channel import Channel
    from wayside_node.audio.kernel import Kernel
    from wayside_node.board import Board, Stream
    from wayside_node.energy.ledger import Ledger
    from wayside_node.settings import Options

_DEAD_CDB = const(352)  # 1.5 counts rms, little more than the converter's own noise
_DEAD_BLOCKS = const(16)
_SETTLING_BLOCKS = const(16)  # at most: two seconds
_RAIL_COUNTS = const(128)
_DRIFT_COUNTS = const(64)


class Sensors:
    """Only `channels` are ever powered. The first hears for the detector."""

    def __init__(
        self,
        board: "Board",
        ledger: "Ledger",
        options: "Options",
        channels: "list[Channel]",
        warn: "Callable[[str, str], None]",
        kernel: "Kernel | None",
    ) -> None:
        self._board, self._ledger, self._options, self._warn = board, ledger, options, warn
        self._channels, self._i2s = channels, options.i2s
        self._pins = options.stream_pins([channel.sensor for channel in channels])
        self.kernel = kernel or choose_kernel()
        self.overruns = 0  # blocks lost since the node started
        self.behind_ms = 0  # how long ago the last block ended
        self._stream: "Stream | None" = None
        self.block: "Any" = None
        self._seen_overruns = self._lost_ms = 0
        self._powered = self._fresh = False
        self._flat_blocks = [0] * len(channels)
        self._power_uw = sum(options.power_uw[channel.sensor] for channel in channels)
        board.reserve_stream(self._pins, framing.RATE_HZ, framing.BLOCK)

    def open(self) -> None:
        """Have the sensors powered, and the stream running."""
        self._power(True)
        if not self._stream:
            self._ledger.charge_time(SENSORS, self._power_uw, self._options.warm_up_ms)
            early = self._board.sampling_early
            self._board.wait(0 if early else self._options.warm_up_ms)
            self._stream = self._board.open_stream(self._pins, framing.RATE_HZ, framing.BLOCK)
            self._fresh = self._channels[0].sensor == framing.MICROPHONE
            # A stream that began with the power has the warm-up in it.
            for _ in range(blocks_in(self._options.warm_up_ms) if early else 0):
                self._stream.next_block()
            self._seen_overruns = self._stream.overruns

    def close(self) -> None:
        stream, self._stream = self._stream, None
        self._power(False)
        if stream:
            stream.close()

    def _power(self, on: bool) -> None:
        if on != self._powered:
            self._powered = on
            for lane in range(len(self._channels)):
                self._board.power(framing.SENSORS[self._channels[lane].sensor], on)

    def next_block(self) -> None:
        """Take the next block, or after a warm-up the first in which the microphone is settled."""
        self._take_block()
        if self._fresh:
            self._fresh = False
            dropped = 0
            while dropped < _SETTLING_BLOCKS and self._unsettled():
                dropped += 1
                self._board.feed()
                self._take_block()
            if dropped == _SETTLING_BLOCKS:
                self._fault("settling", self._channels[0], "does not settle: check its bias")
            elif dropped:
                took_ms = self._options.warm_up_ms + dropped * framing.BLOCK_MS
                self._fault("settling", self._channels[0], f"needs a warm_up_ms of {took_ms}")

    def _unsettled(self) -> bool:
        """Whether the block starts at a rail, or wholly above or below where it ends."""
        lanes = len(self._pins)
        low = self._extreme(lanes, min)
        high = self._extreme(lanes, max)
        if high < _RAIL_COUNTS or low > 4095 - _RAIL_COUNTS:
            return True
        falling = low - self._extreme(-lanes, max) > _DRIFT_COUNTS
        return falling or self._extreme(-lanes, min) - high > _DRIFT_COUNTS

    def _extreme(self, step: int, pick: "Callable[[int, int], int]") -> int:
        """Over the first channel's first 30 ms, or its last if `step` is negative."""
        at = 0 if step > 0 else len(self.block) + step
        found = self.block[at]
        for k in range(22):  # in uneven steps, so that no tone is caught at one phase
            at += step * k
            found = pick(found, self.block[at])
        return found

    def _take_block(self) -> None:
        stream = self._stream
        assert stream
        self.block = stream.next_block()
        self.behind_ms = getattr(stream, "behind_ms", 0)  # a stream need not be a `Stream`
        lost = stream.overruns - self._seen_overruns
        if lost:
            self._seen_overruns += lost
            self.overruns += lost
            self._lost_ms += lost * framing.BLOCK_MS
            self._warn("overrun", "samples were lost, because the node was busy for too long")
        self._ledger.charge_time(SENSORS, self._power_uw, framing.BLOCK_MS * (1 + lost))
        if self._i2s:
            self._ledger.charge_cycles(FEATURES, prices.I2S_CYCLES)
            self._lost_ms += stream.deaf * framing.BLOCK_MS

    def take_lost_ms(self) -> int:
        """The sound that was lost, or that no microphone gave, since the last call."""
        lost_ms, self._lost_ms = self._lost_ms, 0
        return lost_ms

    def heed(self, channel: "Channel", measures: "array[int]", blocks: int) -> None:
        """Warn of a silent channel. These measures stand for so many blocks."""
        if self._i2s:  # a quiet night is fainter than this, and the stream knows its own faults
            return
        if measures[framing.LEVEL] >= (_DEAD_CDB + framing.FRAME_CDB) * channel.frames:
            self._flat_blocks[channel.lane] = 0
        elif self._flat_blocks[channel.lane] < _DEAD_BLOCKS:
            self._flat_blocks[channel.lane] += blocks
            if self._flat_blocks[channel.lane] >= _DEAD_BLOCKS:
                self._fault("dead_sensor", channel, "is silent: check its wiring and its gain")

    def report_clipping(self) -> None:
        """Warn of a channel that reached a rail in over an eighth of the vehicle's frames."""
        for lane in range(len(self._channels)):
            channel = self._channels[lane]
            if 0 < channel.blocks * channel.frames < 8 * channel.totals[framing.CLIPPED]:
                self._clips(channel)

    def _clips(self, channel: "Channel") -> None:
        cure = "check its windscreen, or move it back" if self._i2s else "lower its gain"
        self._fault("clipping", channel, "is clipping: " + cure)

    def _fault(self, code: str, channel: "Channel", text: str) -> None:
        self._warn(code, "the " + framing.SENSORS[channel.sensor] + " " + text)
