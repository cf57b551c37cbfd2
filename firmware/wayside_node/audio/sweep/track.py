"""From the peaks of one direction's score to its vehicles, each with its speed."""

from wayside_node.audio.sweep import grid
from wayside_node.compat import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wayside_node.audio.sweep.sound_map import SoundMap

# The map is in units of its own noise, so one threshold serves every road.
THRESHOLD = const(1000)
_STILL_SHARE = const(6)  # a score must clear the threshold by 15% of the strongest straight line
_STRONGEST_LINE = const(100)
_STILL_FITS = const(7)  # what finding that line costs

# Ages and gaps are in frames.
_NOTICED_AGE = const(25)  # by when a peak is known
_FITTING_AGE = const(32)  # a later axle may yet be stronger, but the curve must still be whole
_OLDEST_AGE = const(61)
# A long vehicle draws a curve for each axle. Peaks less than 8 m apart, in a lane 6 m away, are
# one vehicle's, but no driver follows within 0.75 s and no gap of 1.5 s is inside a vehicle.
_AXLE_GAP_U = const(1365)
_LEAST_GAP = const(12)
_MOST_GAP = const(23)
_PARTED_AGES = const(4)
_HALF_WHEELBASE_MM = const(1300)  # a car's


class Track:
    """After `follow`, `found` says that a vehicle is complete. The four fields then describe it.

    `lane_mm` is the distance to this direction's lane, or 0. It changes only the speed.
    """

    def __init__(self, sound_map: "SoundMap", leftward: int, lane_mm: int) -> None:
        self._map, self.leftward, self._lane_mm = sound_map, leftward, lane_mm
        self._state = sound_map.state
        self._peak = grid.PEAKS + 3 * leftward
        self._car_axle_u = min(700, 1024 * _HALF_WHEELBASE_MM // lane_mm) if lane_mm else 0
        self.found = False
        self.ago_ms = self.strength_percent = self.rate = self.speed_kmh = 0
        # The vehicle under way: its best peak, and its first and last of half that score or more.
        self.score = self._rate = self._gap = self._best_age = self._first_age = self._last_age = 0
        self._fitted = False
        self._best_fit = self._middle_u = self._axle_u = 0
        self._fits = 0

    def follow(self) -> int:
        """Take what the map's last block gave. Returns the work done, in calls of `fit`."""
        score = self._state[self._peak]
        if score < THRESHOLD and not self.score:
            return 0
        self._fits = 0
        if self.score:
            self._age()
        if score >= THRESHOLD and 2 * score >= self.score:
            self._consider(score)
        return self._fits

    def _age(self) -> None:
        self._best_age += 2
        self._first_age += 2
        self._last_age += 2
        over = self._last_age >= _NOTICED_AGE + self._gap or self._first_age >= _OLDEST_AGE
        if self._lane_mm and not self._fitted and (over or self._best_age >= _FITTING_AGE):
            self._fit()
        if over:
            self.found = True
            self.ago_ms = (self._first_age + self._last_age + 1) * grid.FRAME_MS // 2
            self.strength_percent = 100 * self.score // THRESHOLD
            self.rate = self._rate
            # A rate of 1 in a lane 1 mm away is 3.6 / 65536 km/h.
            self.speed_kmh = (self._rate * self._lane_mm * 9 + 81920) // 163840
            self.score = 0

    def _consider(self, score: int) -> None:
        rate, age = grid.RATES[self._state[self._peak + 1]], self._state[self._peak + 2]
        if score < THRESHOLD + _STRONGEST_LINE * _STILL_SHARE:
            self._map.focus(age, self.leftward)
            self._fits += _STILL_FITS
            if score - (self._map.still(rate) * _STILL_SHARE >> 4) < THRESHOLD:
                return
        if score > 2 * self.score:
            self._first_age = age
        self._last_age = age
        if score > self.score:
            self.score, self._rate, self._best_age = score, rate, age
            self._gap = max(_LEAST_GAP, min(_MOST_GAP, _AXLE_GAP_U // rate))
            self._fitted = False

    def _fit(self) -> None:
        """Find the rate at which two axles fit best: on a grid, and then in ever smaller steps.

        One curve would follow the front axle in and the rear axle out, and so be too slow.
        """
        self._fitted = True
        self._best_fit = 0
        # Axles that drew peaks of their own are further apart than a car's: follow only the best.
        apart = self._first_age - self._last_age >= _PARTED_AGES
        self._axle_u = 0 if apart else self._car_axle_u
        self._map.focus(self._best_age, self.leftward)
        rate, step = self._rate * 4 // 5, 0
        while step < 15:
            self._try(rate, (step % 3 - 1) * 288)
            step += 1
            if step % 3 == 0:
                rate += rate >> 2
        self._refine(3)
        self._refine(4)
        self._refine(5)
        self._fits += 27

    def _refine(self, shift: int) -> None:
        """Try a step of 1 / 2**shift either way, in u and then in the rate."""
        middle_u, rate = self._middle_u, self._rate
        self._try(rate, middle_u - (1024 >> shift))
        self._try(rate, middle_u + (1024 >> shift))
        self._try(rate - (rate >> shift), self._middle_u)
        self._try(rate + (rate >> shift), self._middle_u)

    def _try(self, rate: int, middle_u: int) -> None:
        fit = self._map.fit(rate, middle_u, self._axle_u)
        if fit > self._best_fit:
            self._best_fit, self._rate, self._middle_u = fit, rate, middle_u
