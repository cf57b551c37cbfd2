"""The last four seconds of delays between the microphones, and the curves in them."""

from array import array

from wayside_node.audio.sweep import grid
from wayside_node.audio.sweep.grid import AXLE_BIAS, FRONT_AXLE, RATE, REAR_AXLE, SINES
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LEAST_REACH = const(9)  # fewer lags would say too little of a row's noise


def repeat(items: "Any", length: int) -> None:
    """Fill `items` with its first `length`, in place: a booting node has few large holes."""
    view = memoryview(items)
    while length < len(view):
        more = min(length, len(view) - length)
        view[length : length + more] = view[:more]
        length += more


class SoundMap:
    """Each block leaves its results in `state`. Nothing is allocated after `__init__`.

    `kernels` is a module such as `plain`. By default it is the fastest that passes its self-test.
    """

    def __init__(
        self, spacing_mm: int, lanes: int, kernels: "Any" = None, offset_us: int = 0
    ) -> None:
        from wayside_node.engine.kernels import choose

        self.kernels = kernels or choose("audio.sweep")
        self._fit: Callable[[bytearray, bytes, array[int]], int] = self.kernels.fit
        span = grid.span_of(spacing_mm)
        self.state = state = array("i", bytes(4 * grid.STATE_SIZE))
        state[grid.LANES], state[grid.SPAN] = lanes, span
        shift = grid.shift_of(offset_us)
        state[grid.REACH] = max(_LEAST_REACH, ((span + abs(shift + 1)) >> 2) + 3)
        state[grid.FIRST] = 4 * state[grid.REACH] - span + shift
        columns = 2 * span + 1
        self.picture = bytearray(columns * grid.COLUMN)
        self.picture[0] = grid.NEUTRAL
        repeat(self.picture, 1)
        self._totals = array("H", [(2 * grid.HALF_WINDOW + 1) * grid.NEUTRAL] * columns)
        self._curves = grid.curves(span)
        self._work = bytearray(self.kernels.WORK_BYTES)
        self._differing = array("H", bytes(4 * grid.MOST_LAGS))
        self._nothing = array("H", bytes(4 * grid.MOST_LAGS))
        self.sums = array("i", bytes(8 * grid.PARTS * len(grid.RATES)))

    def hear(self, block: "array[int]") -> None:
        kernels, work, state = self.kernels, self._work, self.state
        kernels.survey(block, work, state)
        kernels.whiten(state)
        kernels.signs(block, work, state)
        kernels.compare(work, self._differing, state)
        self._advance(self._differing, 0)
        self._advance(self._differing, 1)

    def skip(self) -> None:
        """Move on by a block that was not heard."""
        self._advance(self._nothing, 0)
        self._advance(self._nothing, 1)

    def _advance(self, differing: "array[int]", frame: int) -> None:
        kernels, state = self.kernels, self.state
        kernels.scale(differing, frame, state)
        kernels.paint(self.picture, self._totals, state)
        kernels.trace(self.picture, self._curves, self.sums, state)
        kernels.rank(self.sums, frame, state)

    def focus(self, age: int, leftward: int) -> None:
        """Say which pass `still` and `fit` are about."""
        self.state[grid.AGE] = age
        self.state[grid.LEFTWARD] = leftward

    def still(self, rate: int) -> int:
        """How well a sound that stands still would explain it."""
        self.state[RATE] = rate
        return int(self.kernels.still(self.picture, SINES, self.state))

    def fit(self, rate: int, middle_u: int, axle_u: int) -> int:
        """How well two axles do, each `axle_u` from a middle that was then at `middle_u`."""
        state = self.state
        state[RATE] = rate
        middle_u += AXLE_BIAS
        state[FRONT_AXLE] = middle_u + axle_u
        state[REAR_AXLE] = middle_u - axle_u
        return self._fit(self.picture, SINES, state)
