"""What a user may tell `count`."""

from dataclasses import dataclass
from datetime import datetime

from wayside.audio.clips import MAX_GAIN_DB, SKIP
from wayside.errors import WaysideError, suggest
from wayside_node.audio.framing import SENSORS
from wayside_sim.sound.passes import SPACING_M

LANES_M = (0.5, 50.0)
KNOWN_KMH = (5, 200)


@dataclass(frozen=True)
class CountOptions:
    spacing_m: float | None = None
    """Between the two microphones, along the road. It is checked against the sound."""
    lanes_m: tuple[float, float] | None = None
    """To the lane going right, and to the lane going left. Without them there is no speed."""
    channels: tuple[str, ...] = ()
    """Each file channel's sensor, or "-" to skip it. "microphone" may come twice."""
    gain_db: float | None = None
    """From the file to ADC counts. By default it is judged from the sound and the model."""
    start: datetime | None = None
    """When the first file began. By default the files say."""
    known_kmh: tuple[tuple[float, float], ...] = ()
    """The `time_s` and the speed of some passes, to calibrate the others by."""

    def __post_init__(self) -> None:
        if self.spacing_m is not None and not SPACING_M[0] <= self.spacing_m <= SPACING_M[1]:
            raise WaysideError(
                f"--spacing-m {self.spacing_m:g}: give metres, from {SPACING_M[0]} to "
                f"{SPACING_M[1]}. The best spacing is 0.3."
            )
        lanes_m = (LANES_M[0],) * 2 if self.lanes_m is None else self.lanes_m
        if len(lanes_m) != 2 or not all(LANES_M[0] <= m <= LANES_M[1] for m in lanes_m):
            raise WaysideError(
                "--lanes-m: give the metres to the lane going right and to the lane going left, "
                f"each from {LANES_M[0]} to {LANES_M[1]:g}, as in 5,8.5."
            )
        for name in set(self.channels) - {*SENSORS, SKIP}:
            raise WaysideError(f"--channels: no sensor {name!r}. {suggest(name, SENSORS)}")
        microphones, geophones = map(self.channels.count, SENSORS)
        if self.channels and not (microphones <= 2 and geophones <= 1 <= microphones + geophones):
            raise WaysideError(
                "--channels: name one or two microphones and at most one geophone, as in "
                "microphone,-,microphone."
            )
        if not abs(self.gain_db or 0) <= MAX_GAIN_DB:
            raise WaysideError(f"--gain-db: choose from -{MAX_GAIN_DB} to {MAX_GAIN_DB}.")
        for time_s, speed_kmh in self.known_kmh:
            if not (time_s >= 0 and KNOWN_KMH[0] <= speed_kmh <= KNOWN_KMH[1]):
                raise WaysideError(
                    f"--known-kmh: give each pass's time and its speed, from {KNOWN_KMH[0]} to "
                    f"{KNOWN_KMH[1]} km/h, as in 1:23=50,2:40=50."
                )
