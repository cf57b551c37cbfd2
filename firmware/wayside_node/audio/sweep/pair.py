"""Whether two microphones can be trusted, by what their sound map and their vehicles show."""

from wayside_node.audio.sweep.grid import ACTIVITY, REACH, RIDGE, RIDGE_LAG, TROUGH
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from wayside_node.audio.sweep.track import Track

SOUND = const(0)
FIRST_DEAD = const(1)
SECOND_DEAD = const(2)
IDENTICAL = const(3)
INVERTED = const(4)
_WARNINGS = (
    ("dead_sensor", "the first microphone is silent"),
    ("dead_sensor", "the second microphone is silent"),
    ("same_channels", "both microphone inputs carry the same sound"),
    ("swapped_channels", "one microphone's two wires are swapped"),
)

_CLEAR = const(350)  # of 1024: a correlation that only a sound heard by both can give
_CERTAIN = const(240)  # the evidence at which a fault is declared. It is over at none
_STRONG = const(15)  # two seconds of such blocks are enough
# A loud sound right in front is much like one input wired to both. That takes 15 seconds, and is
# not suspected once a vehicle has swept by.
_WEAK = const(2)
_LEAST_VEHICLES = const(12)  # each way, to judge the lanes by
_MOST_VEHICLES = const(256)


class Pair:
    """`fault` is SOUND or why one microphone must do. `swapped` says that directions are wrong."""

    def __init__(
        self, right_lane_mm: int, left_lane_mm: int, warn: "Callable[[str, str], None]"
    ) -> None:
        self._warn = warn
        self.fault = self._suspected = SOUND
        self._evidence = 0
        self.swapped = False
        self._proven = False
        # Lanes at much the same distance cannot be told apart.
        self._judged = 4 * max(right_lane_mm, left_lane_mm) > 5 * min(right_lane_mm, left_lane_mm)
        self._near_leftward = int(left_lane_mm < right_lane_mm)
        self._lanes = [0] * 6  # near and far: the vehicles, their rates, and their levels

    def trust(self) -> None:
        """The caller has heard sweeps from this pair, and judges the lanes by itself."""
        self._proven, self._judged = True, False

    def saved(self) -> "list[int]":
        return [self.fault, self._suspected, self._evidence, int(self.swapped)] + self._lanes

    def restore(self, saved: "list[int]") -> None:
        self.fault, self._suspected, self._evidence = saved[:3]
        self.swapped, self._lanes = bool(saved[3]), saved[4:]
        self._proven = self._lanes[0] + self._lanes[3] > 0

    def watch(self, state: "array[int]") -> None:
        """Weigh the map's last block."""
        first, second = state[ACTIVITY], state[ACTIVITY + 1]
        if state[TROUGH] > _CLEAR and 2 * state[TROUGH] > 3 * state[RIDGE]:
            self._suspect(INVERTED, _STRONG)
        elif state[RIDGE] < _CLEAR:
            if first >> 6 > second or second >> 6 > first:  # 18 dB
                self._suspect(FIRST_DEAD if first < second else SECOND_DEAD, _STRONG)
            elif self._evidence and not self.fault:
                self._evidence -= 1
        # The converter takes the second input late, so its own sound may come a lag early.
        elif 0 <= state[REACH] - state[RIDGE_LAG] <= 1:
            if first == second:
                self._suspect(IDENTICAL, _STRONG)
            elif abs(first - second) < first >> 2 and not self._proven:
                self._suspect(IDENTICAL, _WEAK)
        elif self._evidence:
            self._doubt(2 * _STRONG)

    def _suspect(self, fault: int, weight: int) -> None:
        if self._evidence and fault != self._suspected:
            self._doubt(weight)
            return
        self._suspected = fault
        self._evidence = min(_CERTAIN, self._evidence + weight)
        if self._evidence == _CERTAIN and not self.fault:
            self.fault = fault
            code, text = _WARNINGS[fault - 1]
            self._warn(code, text + ", so one microphone counts: check the wiring")

    def _doubt(self, weight: int) -> None:
        self._evidence = max(0, self._evidence - weight)
        if not self._evidence:
            self.fault = SOUND

    def count(self, track: "Track", level_cdb: int) -> None:
        """The microphones are swapped if the far lane both sweeps faster and sounds louder."""
        lanes, self._proven = self._lanes, True
        at = 0 if track.leftward == self._near_leftward else 3
        if lanes[at] == _MOST_VEHICLES:
            lanes[at] >>= 1
            lanes[at + 1] >>= 1
            lanes[at + 2] >>= 1
        lanes[at] += 1
        lanes[at + 1] += track.rate
        lanes[at + 2] += level_cdb
        if self._judged and min(lanes[0], lanes[3]) >= _LEAST_VEHICLES:
            self._judge(lanes)

    def _judge(self, lanes: "list[int]") -> None:
        faster = lanes[4] // lanes[3] * 8 > lanes[1] // lanes[0] * 9
        swapped = faster and lanes[5] // lanes[3] > lanes[2] // lanes[0]
        if swapped and not self.swapped:
            self._warn(
                "swapped_channels",
                "the far lane sounds the nearer, so directions and speeds are left out: "
                "swap the microphones, or the two distances",
            )
        self.swapped = swapped
