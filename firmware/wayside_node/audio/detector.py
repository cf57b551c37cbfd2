"""Cutting a stream of block levels into vehicles, against a floor that follows the background."""

from wayside_node.audio.framing import BLOCK_MS, blocks_in
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.settings import Options

QUIET = const(0)
LOUD = const(1)  # this block belongs to a sound, which may have begun with it
LULL = const(2)  # the sound has dipped, and may come back
ENDED = const(3)  # the sound is over; `vehicle` says whether it was one

SETTLE_BLOCKS = const(16)
_FAR_BELOW_CDB = const(-800)


class Detector:
    """A sound begins `onset_db` over the floor, and ends after `hang_ms` under `release_db`.

    It is a vehicle once it has spent `min_vehicle_ms` over the onset. Levels are in cdB.
    """

    def __init__(self, options: "Options") -> None:
        self._onset = 100 * options.onset_db
        self._release = 100 * options.release_db
        self._hang = blocks_in(options.hang_ms)
        self._least = blocks_in(options.min_vehicle_ms)
        self._most = max(self._least, options.max_vehicle_ms // BLOCK_MS)
        self.floor = self.level = 0
        self.length = 0  # of the sound under way, in blocks
        self.vehicle = False
        self._loud = self._quiet = self._lowest = 0
        self.settle(SETTLE_BLOCKS)

    def settle(self, blocks: int) -> None:
        """Detect nothing in the next so many blocks, and take their mean as the floor."""
        self.settling = self._settle_blocks = blocks
        self._settled = 0

    def interrupt(self) -> None:
        """The stream has stopped. Forget the sound under way, but keep the floor."""
        self.length = 0

    def hear(self, level: int, triggered: bool = False) -> int:
        """What a node hears only because it was `triggered` is too loud to raise the floor by."""
        self.level = level
        if self.settling:
            self._settled += level
            self.settling -= 1
            if not self.settling:
                self.floor = self._settled // self._settle_blocks
            return QUIET
        excess = level - self.floor
        if not self.length:
            if excess < self._onset:
                # It follows over four seconds, or at once if it was measured inside a vehicle.
                if excess < 0 or not triggered:
                    self.floor += (excess + 16) >> (2 if excess < _FAR_BELOW_CDB else 5)
                return QUIET
            self.vehicle = False
            self._loud = self._quiet = 0
            self._lowest = level
        self.length += 1
        if level < self._lowest:
            self._lowest = level
        self._quiet = self._quiet + 1 if excess < self._release else 0
        if excess >= self._onset:
            self._loud += 1
            self.vehicle = self._loud >= self._least
        if self.length > self._most:
            # What never fell below this level is background now: rain, say.
            self.floor = max(self.floor, self._lowest)
        elif self._quiet < self._hang:
            return LULL if self._quiet else LOUD
        self.length = 0
        return ENDED
