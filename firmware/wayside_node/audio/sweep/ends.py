"""Whether the delay sweeps between the two ends that the settings lead one to expect."""

from wayside_node.audio.sweep.grid import FIRST, RIDGE, RIDGE_LAG, SPAN
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

_CLEAR = const(190)  # of 1024: four deviations of the noise
_LEAST_STEPS = const(3)  # in one direction, which a sound that stands still does not take
_RUNS = const(24)  # for each verdict


class Ends:
    """It follows the ridge itself, since with the wrong geometry few vehicles are found.

    A run is the ridge moving one way by small steps. `skewed` says that speeds would be wrong.
    """

    def __init__(self, state: "array[int]", warn: "Callable[[str, str], None]") -> None:
        self._state, self._warn = state, warn
        self.judging, self.skewed = True, False
        self._first = self._last = self._steps = 0  # of the run under way, in lags
        self._runs = self._reaching = self._beyond = 0

    def saved(self) -> "list[int]":
        return [int(self.skewed), self._runs, self._reaching, self._beyond]

    def restore(self, saved: "list[int]") -> None:
        self.skewed = bool(saved[0])
        self._runs, self._reaching, self._beyond = saved[1:]

    def watch(self) -> None:
        """Weigh the map's last block."""
        state = self._state
        step = state[RIDGE_LAG] - self._last
        if state[RIDGE] < _CLEAR or not step:
            return
        if abs(step) > 2 + (state[SPAN] >> 3) or step * (self._last - self._first) < 0:
            if self._steps >= _LEAST_STEPS:
                self._count(max(self._from_middle(self._first), self._from_middle(self._last)))
            self._first, self._steps = state[RIDGE_LAG], 0
        else:
            self._steps += 1
        self._last = state[RIDGE_LAG]

    def _from_middle(self, lag: int) -> int:
        """In quarters of a sample, as SPAN is."""
        return abs(4 * lag - self._state[FIRST] - self._state[SPAN])

    def _count(self, furthest: int) -> None:
        span = self._state[SPAN]
        slack = max(4, span >> 3)
        self._runs += 1
        self._reaching += furthest >= span - slack
        self._beyond += furthest > span + slack
        if self._runs < _RUNS or not self.judging:
            return
        skewed = 8 * self._reaching < _RUNS or 4 * self._beyond > _RUNS
        if skewed and not self.skewed:
            self._warn(
                "geometry",
                "the sound does not fit spacing_m and channel_offset_us, so speeds are left out "
                "and vehicles may be missed: measure them with `wayside doctor --board`",
            )
        self.skewed = skewed
        self._runs = self._reaching = self._beyond = 0
