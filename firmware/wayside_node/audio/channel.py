"""One sensor's running totals for a vehicle, and the features that follow from them."""

from array import array

from wayside_node.audio import framing
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from wayside_node.audio.kernel import Kernel

# The features, by the numbers that model files store. Those from CENTROID on need the FFT.
LEVEL = const(0)
SWELL = const(1)
LEVEL_CHANGE = const(2)
CREST = const(3)
CROSSINGS = const(4)
CENTROID = const(5)
SPREAD = const(6)  # four of each of these three, from the lowest bands to the highest
FLUX = const(10)
CHANGE = const(14)
SHAPE = const(18)  # each band against the mean of them all, which no change of gain moves
CEPSTRUM = const(34)  # eight
# The rest are for models that measure against the road.
RUMBLE = const(42)  # the octaves at 125, 250 and 500 Hz, over those at 1 and 2 kHz
LOUDNESS = const(43)  # the mean of those five
SWEPT = const(44)  # 0 here. `Reference` makes it 1 for a vehicle that has a direction
FEATURES = const(45)


class Channel:
    """A sensor whose samples are every `lanes`-th of a block, starting at `lane`."""

    def __init__(self, sensor: int, lane: int = 0, lanes: int = 1) -> None:
        self.sensor, self.lane, self.lanes = sensor, lane, lanes
        self.first = lane  # where its samples are taken from, which a spare microphone may change
        self.fold = framing.FOLDS[sensor]
        self.frames = framing.BLOCK // framing.FRAME // self.fold
        self.route, self.edges = framing.route(sensor), framing.EDGES[sensor]
        self.measures = array("i", bytes(4 * framing.MEASURES))
        self.totals = array("i", bytes(4 * framing.TOTALS_SIZE))
        self.blocks = 0  # set it to zero to begin another vehicle
        self.loudest = 0
        self._means = array("i", bytes(4 * framing.BANDS))
        self._mean = -1  # of those means, once they are worked out
        self._kernel: "Any" = None  # now, since a new attribute may allocate

    def add(self, kernel: "Kernel", measures: "array[int]") -> None:
        kernel.accumulate(measures, self.totals, self.blocks)
        if self.blocks == 0 or measures[framing.LEVEL] > self.loudest:
            self.loudest = measures[framing.LEVEL]
        self.blocks += 1
        self._mean = -1
        self._kernel = kernel

    def add_all(self, kernel: "Kernel", ring: "list[Any]", at: int, count: int) -> None:
        """Begin another vehicle with so many blocks of a ring, in which None was not heard."""
        self.blocks = self.loudest = 0
        while count:
            count -= 1
            measures = ring[at % len(ring)]
            at += 1
            if measures is not None:
                kernel.accumulate(measures, self.totals, self.blocks)
                self.blocks += 1
                if measures[0] > self.loudest:  # its level
                    self.loudest = measures[0]
        self._mean = -1
        self._kernel = kernel

    def feature(self, number: int) -> int:
        """A feature of the blocks added so far, of which there must be one at least."""
        if number >= SHAPE:
            if self._mean < 0:
                self._average_bands()
            if number < CEPSTRUM:
                return self._means[number - SHAPE] - self._mean
            if number >= RUMBLE:
                return self._octaves(number)
            return self._kernel.cepstrum(self._means, framing.HANN, number - CEPSTRUM + 1)
        totals = self.totals
        frames = self.frames * self.blocks
        if number >= CHANGE:
            return self._moved(framing.BAND + 4 * (number - CHANGE), 4)
        if number >= FLUX:
            return totals[framing.FLUX + number - FLUX] // (12 * self.blocks)
        if number >= SPREAD:
            return totals[framing.SPREAD + number - SPREAD] // (4 * frames)
        if number == CENTROID:
            return totals[framing.CENTROID] // frames * 125 * self.frames // 512
        if number == CROSSINGS:
            return totals[framing.CROSSINGS] * 125 // (16 * self.blocks)
        if number == LEVEL_CHANGE:
            return self._moved(framing.LEVEL, 1)
        level = totals[framing.LEVEL] // frames
        if number == CREST:
            return totals[framing.PEAK] // frames - level + framing.FRAME_CDB
        if number == SWELL:
            return self.loudest // self.frames - level
        return level - framing.FRAME_CDB

    def _octaves(self, number: int) -> int:
        low = high = 0
        for band in range(2, 9):
            low += self._means[band]
        for band in range(9, 15):
            high += self._means[band]
        if number == RUMBLE:
            return low // 7 - high // 6
        return (low + high) // 13 if number == LOUDNESS else 0

    def _moved(self, first: int, count: int) -> int:
        """How far so many measures move from block to block, on average."""
        total = 0
        for at in range(count):
            total += self.totals[framing.MOVED + first + at]
        count *= max(1, self.frames * (self.blocks - 1))
        return total // count

    def _average_bands(self) -> None:
        means, totals, frames = self._means, self.totals, self.frames * self.blocks
        first = framing.BAND
        for band in range(framing.BANDS):
            means[band] = totals[first + band] // frames
        self._mean = sum(means) >> 4
