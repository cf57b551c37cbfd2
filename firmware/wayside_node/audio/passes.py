"""From a stream of blocks to passing vehicles, each with the sound about its own passing."""

from array import array

from wayside_node.audio import framing, prices
from wayside_node.audio.peaks import NEARBY, Likeness, Peaks, loudness
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.audio.channel import Channel
    from wayside_node.model import Model

# A model's section: its version, 1, and how many blocks either side of a passing it was trained
# on.
TAG = b"PASS"
HALF_WINDOW = const(8)  # for a model without it
MOST_HALF_WINDOW = const(12)
EMPTY_AFTER = const(32)  # so many skipped blocks bring out every vehicle, and leave nothing
_KEPT = const(40)  # blocks


def half_window_of(model: "Model") -> int:
    data = model.section(TAG)
    if data is None:
        return HALF_WINDOW
    if len(data) < 2 or not 2 <= data[1] <= MOST_HALF_WINDOW:
        raise model.damaged("section PASS")
    return data[1]


class Passes:
    """With one microphone. After each `hear` or `skip`, call `take` until it is False.

    A vehicle is known only seconds after it has passed, so each block's measures are kept until
    then. `measure` is the audio kernel's. Ages are in blocks before
    the last, and nothing is allocated after `make_room`.
    """

    def __init__(
        self,
        channels: "list[Channel]",
        half_window: int,
        measure: "Callable[[array[int], Channel, bool], array[int]]",
    ) -> None:
        self.channels, self.half_window, self._measure = channels, half_window, measure
        self.peaks, self._likeness = Peaks(half_window), Likeness()
        self.block_cycles = prices.PASS_CYCLES + sum(
            channel.frames * (prices.FRAME_CYCLES + prices.SPECTRUM_CYCLES) for channel in channels
        )
        self.cycles = 0  # the price of other work, for the ledger to clear
        # The vehicle last taken.
        self.ago_ms = self.direction = self.speed_kmh = self.strength_percent = 0
        self._newest = self._oldest = self._count = 0
        self._levels = array("H", range(_KEPT))
        self._room: list[list[array[int]]] = []
        self._kept: list[list[Any]] = [[None] * _KEPT for _ in channels]
        self._add_room()

    def make_room(self) -> None:
        """Call it before the first `hear`. A second sensor fits only once the boot is over."""
        while len(self._room) < len(self.channels):
            self._add_room()

    def _add_room(self) -> None:
        blank = bytes(4 * framing.MEASURES)
        self._room.append([array("i", blank) for _ in range(_KEPT)])

    def doubts(self) -> int:
        return 0

    def saved(self) -> "list[int]":
        return [self.peaks.floor]

    def restore(self, saved: "list[int]") -> None:
        if len(saved) == len(self.saved()):
            self.peaks.set_floor(saved[0])

    def hear(self, block: "array[int]") -> None:
        at = self._newest = (self._newest + 1) % _KEPT
        lane = len(self.channels)
        while lane:  # the first comes last, since it is the one that finds vehicles
            lane -= 1
            channel = self.channels[lane]
            channel.measures = self._room[lane][at]
            self._kept[lane][at] = self._measure(block, channel, True)
        self._levels[at] = level = loudness(self._kept[0][at], channel)
        self.peaks.hear(level)
        self._likeness.hear(self._kept[0][at])

    def skip(self, ended: bool) -> None:
        """Move on by a block that was lost or, if the listening has `ended`, never came."""
        at = self._newest = (self._newest + 1) % _KEPT
        self._levels[at] = self.peaks.level
        for lane in range(len(self._kept)):
            self._kept[lane][at] = None
        self.peaks.skip(ended)

    def take(self) -> bool:
        """Whether there is another vehicle. If so, the fields describe it."""
        age = self.peaks.take()
        while age and not self._sounds_like_tyres(age):
            age = self.peaks.take()
        if age:
            self.ago_ms = age * framing.BLOCK_MS + framing.BLOCK_MS // 2
            self.direction = self.speed_kmh = 0
            self.strength_percent = self.peaks.strength_percent(self.level_at(age))
        return age > 0

    def _sounds_like_tyres(self, age: int) -> bool:
        self._likeness.begin()
        at = self._newest - age - NEARBY
        while at <= self._newest - age + NEARBY:
            if self._kept[0][at % _KEPT] is not None:
                self._likeness.add(self._kept[0][at % _KEPT], self._levels[at % _KEPT])
            at += 1
        return self.channels[0].sensor == framing.GEOPHONE or self._likeness.is_like()

    def level_at(self, age: int) -> int:
        return self._levels[(self._newest - age) % _KEPT]

    def last_measures(self, lane: int) -> "array[int]":
        measures: array[int] = self._kept[lane][self._newest]
        return measures

    def gather(self, kernel: "Any", age: int, half_window: int) -> int:
        """Give the channels the blocks about that age, and return how many there were."""
        self._oldest = min(age + half_window, _KEPT - 1)
        self._count = max(0, self._oldest - max(age - half_window, -1))
        for lane in range(len(self.channels)):
            self._give(kernel, lane)
        return self.channels[0].blocks

    def _give(self, kernel: "Any", lane: int) -> None:
        first = self._newest - self._oldest
        self.channels[lane].add_all(kernel, self._kept[lane], first, self._count)
