"""Parting vehicles with one microphone, at the peaks of the sound."""

from wayside_node.audio import framing
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from array import array

    from wayside_node.audio.channel import Channel

OVER_ONE_COUNT_CDB = (7207, 2408)  # for each sensor: the loudness of white noise of one count rms
_OVER_FLOOR_CDB = const(300)
_RISE_CDB = const(50)
_FALL_CDB = const(75)
_ABRUPT_CDB = const(800)  # from one block to the next. A vehicle swells, and a bark does not
# Ages are in blocks, and so are the bits of the two masks.
_DELAY = const(2)  # of the smoothing
NEARBY = const(6)
_OLDEST = const(22)
_MASK = const(0x1FFFFFFF)
_TYRE_BAND = const(10)  # in the measures: the seven bands from 656 Hz
# Nine real passes in ten have a greater spread than this, and three in four are smoother.
_NOISY_CDB = const(550)
_SMOOTH_CDB = const(130)  # the mean second difference of the loudness
_UNLIKE_CDB = const(200)
_USUAL_SHIFT = const(7)  # 16 s


def loudness(measures: "array[int]", channel: "Channel") -> int:
    """A block's level in cdB, where tyres are loud and wind is not. A mean of logarithms is
    hardly moved by a tone."""
    if channel.sensor:  # the geophone
        return measures[framing.LEVEL]
    total = measures[_TYRE_BAND] + measures[_TYRE_BAND + 1] + measures[_TYRE_BAND + 2]
    total += measures[_TYRE_BAND + 3] + measures[_TYRE_BAND + 4] + measures[_TYRE_BAND + 5]
    return (total + measures[_TYRE_BAND + 6]) // 28


class Likeness:
    """Whether a peak sounds like tyres: a noise with no tones in it, that changes smoothly.

    Voices, birds, bells and motors have tones, and blows and barks are rough. A peak is no vehicle
    if it is wholly one or the other, or partly both.
    """

    def __init__(self) -> None:
        self._usual = _NOISY_CDB << _USUAL_SHIFT
        self._blocks = self._spread = self._bends = self._last = self._step = 0

    def hear(self, measures: "array[int]") -> None:
        """Every block. Hard compression makes tones of everything, so the limit follows it."""
        self._usual += _spread_cdb(measures) - (self._usual >> _USUAL_SHIFT)

    def begin(self) -> None:
        self._blocks = self._spread = self._bends = 0

    def add(self, measures: "array[int]", level: int) -> None:
        """Each block about the peak, in turn."""
        if self._blocks >= 2:
            self._bends += abs(level - self._last - self._step)
        self._step, self._last = level - self._last, level
        self._spread += _spread_cdb(measures)
        self._blocks += 1

    def is_like(self) -> bool:
        if self._blocks <= 2:
            return True
        tonal = min(_NOISY_CDB, self._usual >> _USUAL_SHIFT) - self._spread // self._blocks
        rough = self._bends // (self._blocks - 2) - _SMOOTH_CDB
        return max(0, 4 * tonal) + max(0, rough) < _UNLIKE_CDB


def _spread_cdb(measures: "array[int]") -> int:
    """The power of the eight highest bands over that of their strongest bins."""
    return (measures[framing.SPREAD + 2] + measures[framing.SPREAD + 3]) >> 5


class Peaks:
    """A peak of the smoothed loudness is a vehicle, if it is over the floor and came gradually.

    `take` gives each once it is `wait` blocks old, so that the sound after it has been heard.
    """

    def __init__(self, wait: int) -> None:
        self._wait = max(wait, NEARBY)
        self._floor = -1  # in 64ths of a cdB, once something has been heard
        self.marks = self._abrupt = 0  # a bit for each block that had a peak, or a sudden change
        self.level = self._valley = self._top = self._top_age = 0
        self._past = [0, 0, 0, 0]  # the last blocks' loudness, newest first
        self._begun = False

    @property
    def floor(self) -> int:
        return self._floor >> 6

    def set_floor(self, floor: int) -> None:
        self._floor = floor << 6

    def hear(self, loudness: int) -> None:
        if not self._begun:
            self._begin(loudness)
        past = self._past
        abrupt = not -_ABRUPT_CDB <= loudness - past[0] <= _ABRUPT_CDB
        self._abrupt = (self._abrupt << 1 | abrupt) & _MASK
        self.level = level = (loudness + 2 * (past[0] + past[1] + past[2]) + past[3]) >> 3
        past[3], past[2], past[1] = past[2], past[1], past[0]
        past[0] = loudness
        # The floor sinks within a second, and rises over half a minute.
        excess = (level << 6) - self._floor
        self._floor += excess >> (2 if excess < 0 else 8)
        if self.marks:
            self.marks = self.marks << 1 & _MASK
        self._climb(level)

    def _begin(self, loudness: int) -> None:
        """What woke the node may be at its loudest already, so it has risen from the floor."""
        self._begun = True
        for age in range(4):
            self._past[age] = loudness
        if self._floor < 0:
            self.set_floor(loudness)
        self._valley = self.floor
        self._top = 0

    def _climb(self, level: int) -> None:
        top = self._top
        if not top and level < self._valley + _RISE_CDB:
            if level < self._valley:
                self._valley = level
            return
        self._top_age += 1
        if level > top:
            self._top, self._top_age = level, _DELAY
        elif level <= top - _FALL_CDB:
            self._mark()
            self._valley = level
        elif self._top_age >= _OLDEST:  # a plateau: rain, or an engine left running
            self._top, self._valley = 0, level

    def _mark(self) -> None:
        if self._top >= self.floor + _OVER_FLOOR_CDB:
            self.marks |= 1 << self._top_age
        self._top = 0

    def skip(self, ended: bool) -> None:
        """Move on by a block that was lost or, if the listening has `ended`, never came."""
        if self._begun and not ended:
            self.hear(self._past[0])
            return
        if self._top:
            self._mark()
        self._begun = False
        self.marks = self.marks << 1 & _MASK
        self._abrupt = self._abrupt << 1 & _MASK

    def take(self) -> int:
        """The age of the next vehicle's peak, or 0 if there is none."""
        age = _OLDEST
        while self.marks >> self._wait:
            if self.marks >> age & 1:
                self.marks ^= 1 << age
                if not self._abrupt >> (age - NEARBY) & (1 << 2 * NEARBY + 1) - 1:
                    return age
            age -= 1
        return 0

    def strength_percent(self, loudness: int) -> int:
        """How far a peak stands over the floor, against the least that would do."""
        return max(100, 100 * (loudness - self.floor) // _OVER_FLOOR_CDB)
