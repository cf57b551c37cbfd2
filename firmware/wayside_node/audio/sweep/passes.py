"""Passing vehicles with two microphones, or with one while the pair cannot be trusted."""

from wayside_node.audio import prices
from wayside_node.audio.framing import BLOCK_MS
from wayside_node.audio.passes import Passes
from wayside_node.audio.sweep import pair
from wayside_node.audio.sweep.ends import Ends
from wayside_node.audio.sweep.track import Track
from wayside_node.compat import const
from wayside_node.store.quarters import GEOMETRY, ONE_MICROPHONE
from wayside_node.vehicle import LEFT, MOST_KMH, RIGHT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from wayside_node.audio.channel import Channel
    from wayside_node.audio.sweep.sound_map import SoundMap
    from wayside_node.settings import Options

# Hours of plain noise will draw a faint curve now and then. So where the loudness stays within
# 2 dB for two seconds, a curve must be clear.
_STEADY_CDB = const(200)
_STEADY_BLOCKS = const(16)
_CLEAR_PERCENT = const(150)
_ENDS_AT = const(11)  # in the saved state. That of the first release stops there


class SweptPasses(Passes):
    """A block has one more lane than there are `channels`, which is the second microphone's."""

    def __init__(
        self,
        channels: "list[Channel]",
        half_window: int,
        measure: "Callable[[array[int], Channel, bool], array[int]]",
        sound_map: "SoundMap",
        options: "Options",
        warn: "Callable[[str, str], None]",
    ) -> None:
        super().__init__(channels, half_window, measure)
        for channel in channels:
            channel.lanes = len(channels) + 1
        self.sound_map = sound_map
        self.block_cycles += prices.SIGN_CYCLES + prices.MAP_CYCLES
        self.pair = pair.Pair(options.right_lane_mm, options.left_lane_mm, warn)
        self.ends = Ends(sound_map.state, warn)
        self.rate = 0  # of the last sweep that was taken
        self._fault = pair.SOUND
        self._right = Track(sound_map, 0, options.right_lane_mm)
        self._left = Track(sound_map, 1, options.left_lane_mm)

    def doubts(self) -> int:
        misfit = self.pair.swapped or self.ends.skewed
        return ONE_MICROPHONE * bool(self.pair.fault) | GEOMETRY * bool(misfit)

    def saved(self) -> "list[int]":
        return super().saved() + self.pair.saved() + self.ends.saved()

    def restore(self, saved: "list[int]") -> None:
        if len(saved) >= _ENDS_AT:
            self.peaks.set_floor(saved[0])
            self.pair.restore(saved[1:_ENDS_AT])
        if len(saved) == len(self.saved()):
            self.ends.restore(saved[_ENDS_AT:])

    def hear(self, block: "array[int]") -> None:
        self.sound_map.hear(block)
        self.pair.watch(self.sound_map.state)
        self.ends.watch()
        if self.pair.fault != self._fault:
            self._fault = self.pair.fault
            self.channels[0].first = len(self.channels) if self._fault == pair.FIRST_DEAD else 0
        Passes.hear(self, block)
        self._follow()

    def skip(self, ended: bool) -> None:
        self.sound_map.skip()
        Passes.skip(self, ended)
        self.cycles += prices.MAP_CYCLES
        self._follow()

    def _follow(self) -> None:
        fits = self._right.follow() + self._left.follow()
        if fits:
            self.cycles += fits * prices.FIT_CYCLES

    def take(self) -> bool:
        if self._fault:
            self._right.found = self._left.found = False
            return Passes.take(self)
        self.peaks.marks = 0
        if self._right.found and self._take_from(self._right):
            return True
        return self._left.found and self._take_from(self._left)

    def _take_from(self, track: Track) -> bool:
        track.found = False
        age = track.ago_ms // BLOCK_MS
        if track.strength_percent < _CLEAR_PERCENT and self._steady(age - _STEADY_BLOCKS // 2):
            return False
        self.pair.count(track, self.level_at(age))
        self.ago_ms, self.strength_percent = track.ago_ms, track.strength_percent
        self.direction = self.speed_kmh = 0
        self.rate = track.rate
        if not self.pair.swapped:
            self.direction = LEFT if track.leftward else RIGHT
            self.speed_kmh = 0 if self.ends.skewed else min(track.speed_kmh, MOST_KMH)
        return True

    def _steady(self, age: int) -> bool:
        """Over the blocks from that age back."""
        lowest = highest = self.level_at(age)
        end = age + _STEADY_BLOCKS
        while age < end:
            lowest = min(lowest, self.level_at(age))
            highest = max(highest, self.level_at(age))
            age += 1
        return highest - lowest < _STEADY_CDB
