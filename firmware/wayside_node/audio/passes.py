"""From a stream of blocks to passing vehicles, each with the sound about its own passing."""

from array import array

from wayside_node.audio import layout
from wayside_node.audio.peaks import Peaks, loudness
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from wayside_node.audio.channel import Channel
    from wayside_node.model import Model

# A model's section: its version, 1, and how many blocks either side of a passing it was trained
# on. It is skippable, so the level detector can run the model too.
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
    then. `measure(channel, True)` gives them for the block being heard. Ages are in blocks before
    the last, and nothing is allocated after `__init__`.
    """

    def __init__(
        self,
        channels: "list[Channel]",
        half_window: int,
        measure: "Callable[[Channel, bool], array[int]]",
    ) -> None:
        self.channels, self.half_window, self._measure = channels, half_window, measure
        self.peaks = Peaks(half_window)
        self.brief = False  # whether the listening will be too short for a sweep
        self.cycles = 0  # the price of what was done, beyond measuring, for the ledger to clear
        # The vehicle last taken.
        self.ago_ms = self.direction = self.speed_kmh = self.strength_percent = 0
        self._newest = 0
        self._levels = array("H", range(_KEPT))
        blank = bytes(4 * layout.MEASURES)
        self._room = [array("i", blank) for _ in range(_KEPT * len(channels))]
        self._kept: list[Any] = [None] * len(self._room)  # by lane, then by block

    def saved(self) -> "list[int]":
        return [self.peaks.floor]

    def restore(self, saved: "list[int]") -> None:
        if len(saved) == len(self.saved()):
            self.peaks.set_floor(saved[0])

    def hear(self, block: "array[int]") -> None:
        at = self._newest = (self._newest + 1) % _KEPT
        while at < len(self._kept):
            channel = self.channels[at // _KEPT]
            channel.measures = self._room[at]
            self._kept[at] = self._measure(channel, True)
            at += _KEPT
        at = self._newest
        self._levels[at] = loudness(self._kept[at], self.channels[0])
        self.peaks.hear(self._levels[at])

    def skip(self, ended: bool) -> None:
        """Move on by a block that was lost or, if the listening has `ended`, never came."""
        at = self._newest = (self._newest + 1) % _KEPT
        self._levels[at] = self.peaks.level
        while at < len(self._kept):
            self._kept[at] = None
            at += _KEPT
        self.peaks.skip(ended)

    def take(self) -> bool:
        """Whether there is another vehicle. If so, the fields describe it."""
        age = self.peaks.take()
        if age:
            self.ago_ms = age * layout.BLOCK_MS + layout.BLOCK_MS // 2
            self.direction = self.speed_kmh = 0
            self.strength_percent = self.peaks.strength_percent(self.level_at(age))
        return age > 0

    def level_at(self, age: int) -> int:
        return self._levels[(self._newest - age) % _KEPT]

    def gather(self, kernel: "Any", age: int, half_window: int) -> int:
        """Give the channels the blocks about that age, and return how many there were."""
        for lane in range(len(self.channels)):
            self.channels[lane].blocks = 0
        oldest = min(age + half_window, _KEPT - 1)
        while oldest > age - half_window and oldest >= 0:
            self._add(kernel, (self._newest - oldest) % _KEPT)
            oldest -= 1
        return self.channels[0].blocks

    def _add(self, kernel: "Any", at: int) -> None:
        while at < len(self._kept) and self._kept[at] is not None:
            self.channels[at // _KEPT].add(kernel, self._kept[at])
            at += _KEPT
