"""A two-way road as two microphones hear it.

Each axle is a moving point. Its sound arrives directly and off the ground, each after its own
travel time, which gives the delay between the microphones and the Doppler shift. Walls are only
diffuse echoes, and no vehicle hides another.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT, Crossing
from wayside_sim.sound import air
from wayside_sim.sound.counts import Counts, to_counts
from wayside_sim.sound.synthetic import SOUND_M_PER_S, synthetic_voices
from wayside_sim.sound.voices import LOOP, REFERENCE_M, Loop, Swing, Voice
from wayside_sim.world.headways import headway_s

_KNOT = 32  # samples between the points at which the geometry is worked out
_BATCH_KNOTS = 384  # few enough to stay in the processor's cache
_RAMP = np.arange(_KNOT, dtype=np.float32) / _KNOT
_SOURCE_HEIGHT_M = 0.3
_FADE_SHARE = 0.3  # of the way out of earshot
SPEED_SPREAD = 0.15
_EMPTY_END_S = 4.0


@dataclass(frozen=True)
class Site:
    spacing_m: float = 0.3
    lanes_m: tuple[float, float] = (5.0, 8.5)
    """From the microphones to the lane going right, and to the lane going left."""
    height_m: float = 1.0
    reflection: float = 0.6
    """What the ground gives back, as a share of the amplitude."""
    second_gain: float = 0.85
    second_late_samples: float = 0.0
    """0.5 where one converter serves both microphones in turn."""
    noise_counts: float = 6.0
    """The rms of each microphone's own noise."""
    diffuse_counts: float = 0.0
    """The rms of noise that comes from all around, as a town's does."""
    wind_counts: float = 0.0
    reverberation: float = 0.0
    """The rms of the echoes, over that of the sound."""
    reverberation_s: float = 0.8
    earshot_m: float = 90.0
    """How far along the road a vehicle is rendered."""
    turn_deg: float = 0.0
    """Of the pair from the road's line. The second microphone is then the further from it."""

    def place_m(self, side: Any) -> tuple[Any, Any]:
        """Along the road and towards it, of the first microphone at -0.5 or the second at 0.5."""
        turn = np.radians(self.turn_deg)
        return side * self.spacing_m * np.cos(turn), -side * self.spacing_m * np.sin(turn)

    def lane_m(self, direction: str) -> float:
        return self.lanes_m[direction == LEFT]


class Mover(NamedTuple):
    time_s: float
    """When its middle is abreast of the microphones."""
    direction: str
    speed_kmh: float
    voice: Voice

    @property
    def crossing(self) -> Crossing:
        return Crossing(self.time_s, self.direction, self.speed_kmh, self.voice.label)


class Still(NamedTuple):
    """A sound from a fixed place. `swing` is what the first microphone hears of it."""

    time_s: float
    swing: NDArray[Any]
    along_m: float
    """Towards the right."""
    away_m: float


class Rendered(NamedTuple):
    swing: Swing
    """Samples by two microphones."""
    truth: list[Crossing]

    @property
    def counts(self) -> Counts:
        return to_counts(self.swing)


def pass_by(
    mover: Mover, site: Site, before: int, after: int, microphones: int = 2, geophone: bool = False
) -> Swing:
    """So many samples before and after the closest approach, faded at both ends, with no noise.

    The columns are the microphones, and then the geophone if asked for.
    """
    knots = np.arange(-before, after + _KNOT, _KNOT)
    velocity = mover.speed_kmh / 3.6 * (1 if mover.direction == RIGHT else -1)
    lane_m, voice = site.lane_m(mover.direction), mover.voice
    edge = np.minimum((knots + before) / max(before, 1), (after - knots) / max(after, 1))
    fade = np.sin(np.clip(edge / _FADE_SHARE, 0, 1) * np.pi / 2) ** 2
    paths = [(site.height_m - _SOURCE_HEIGHT_M, 1.0)]
    if site.reflection:
        paths.append((site.height_m + _SOURCE_HEIGHT_M, site.reflection))
    loudness = REFERENCE_M / np.sqrt(len(voice.axles_m) * (1 + site.reflection**2))

    out = np.zeros((microphones + geophone, before + after), dtype=np.float32)
    places = (-0.5, 1.0, 0.0), (0.5, site.second_gain, site.second_late_samples)
    for heard, (side, gain, late) in zip(out[:microphones], places, strict=False):
        right_m, nearer_m = site.place_m(side)
        for axle, ahead_m in enumerate(voice.axles_m):
            along_m = velocity * (knots + late) / RATE_HZ + np.sign(velocity) * ahead_m
            # Each axle reads its own stretch of the loop, so that they are not coherent.
            now = knots + late + before + LOOP * (1 + 0.382 * axle)
            for rise_m, share in paths:
                range_m = _range_m(along_m - right_m, lane_m - nearer_m, rise_m, velocity)
                emitted = now - range_m * (RATE_HZ / SOUND_M_PER_S)
                _add(heard, voice.sound, emitted, fade * (gain * share * loudness) / range_m)
    if geophone and voice.ground:
        level = fade * REFERENCE_M / np.hypot(lane_m, velocity * knots / RATE_HZ)
        _add(out[-1], voice.ground, knots + before, level)
    return out.T


def _range_m(along_m: Any, lane_m: float, rise_m: float, velocity: float) -> Any:
    """How far the sound has come that arrives when its source has reached `along_m`."""
    mach = velocity / SOUND_M_PER_S
    root = np.sqrt(along_m**2 + (1 - mach**2) * (lane_m**2 + rise_m**2))
    return (root - mach * along_m) / (1 - mach**2)


def _add(heard: Swing, loop: Loop, places: NDArray[Any], levels: NDArray[Any]) -> None:
    """Add a loop to what is heard, given at each knot where to read it and how loud it is."""
    for first in range(0, len(places) - 1, _BATCH_KNOTS):
        knots = slice(first, first + _BATCH_KNOTS + 1)
        part = heard[first * _KNOT : (first + _BATCH_KNOTS) * _KNOT]
        sound = loop.at(_between(places[knots] - places[first] // LOOP * LOOP, len(part)))
        part += sound * _between(levels[knots], len(part))


def _between(at_knots: NDArray[Any], samples: int) -> Swing:
    values = at_knots.astype(np.float32)
    ramps: Any = values[:-1, None] + np.diff(values)[:, None] * _RAMP
    return ramps.ravel()[:samples]


def standing(still: Still, site: Site) -> Swing:
    """A sound from a fixed place, as samples by two microphones."""
    from scipy import fft

    right_m, nearer_m = site.place_m(np.r_[-0.5, 0.5])
    first_m, second_m = np.hypot(still.along_m - right_m, still.away_m - nearer_m)
    lag = (second_m - first_m) * RATE_HZ / SOUND_M_PER_S - site.second_late_samples
    wave = np.asarray(still.swing, dtype=np.float32)
    size = fft.next_fast_len(len(wave) + 256, real=True)
    delayed = fft.irfft(fft.rfft(wave, size) * np.exp(-2j * np.pi * fft.rfftfreq(size) * lag))
    second = delayed[: len(wave)] * (site.second_gain * first_m / second_m)
    return np.column_stack([wave, second]).astype(np.float32)


def _mix(swing: Swing, sound: Swing, start: int) -> None:
    part = swing[max(0, start) : max(0, start + len(sound))]
    part += sound[max(0, -start) :][: len(part)]


def _drive(swing: Swing, movers: Iterable[Mover], site: Site, microphones: int) -> None:
    """With no microphones, the one column is a geophone's."""
    for mover in movers:
        reach = round(site.earshot_m / (mover.speed_kmh / 3.6) * RATE_HZ)
        sound = pass_by(mover, site, reach, reach, microphones, not microphones)
        _mix(swing, sound, round(mover.time_s * RATE_HZ) - reach)


def shaking(samples: int, movers: Iterable[Mover], site: Site) -> Swing:
    """What a geophone between the microphones feels."""
    swing = site.noise_counts * air.noise(samples, np.random.default_rng(0), slope=0)[:1].T
    _drive(swing, movers, site, microphones=0)
    return swing[:, 0]


def render(
    seconds: float,
    movers: Iterable[Mover],
    stills: Iterable[Still] = (),
    site: Site | None = None,
    seed: int = 0,
) -> Rendered:
    """The truth lists the movers whose closest approach is within the sound."""
    site, samples = site or Site(), round(seconds * RATE_HZ)
    rows = np.zeros((2, samples), dtype=np.float32)
    swing = rows.T

    movers = sorted(movers, key=lambda mover: mover.time_s)
    _drive(swing, movers, site, microphones=2)
    for still in stills:
        _mix(swing, standing(still, site), round(still.time_s * RATE_HZ))

    rng, gains = np.random.default_rng(seed), np.array([[1], [site.second_gain]], np.float32)
    if site.reverberation:
        echoes = air.echoes(rows[0], site.reverberation_s, site.spacing_m, rng)
        rows += site.reverberation * gains * echoes
    if site.diffuse_counts:
        rows += site.diffuse_counts * gains * air.noise(samples, rng, site.spacing_m)
    if site.wind_counts:
        rows += site.wind_counts * gains * air.wind(samples, rng)
    rows += site.noise_counts * air.noise(samples, rng)
    return Rendered(swing, [mover.crossing for mover in movers if 0 <= mover.time_s < seconds])


def random_movers(
    seconds: float, per_hour: float, voices: Sequence[Voice], speed_kmh: float, seed: int = 0
) -> list[Mover]:
    """Traffic with the gaps of real roads. `per_hour` counts both directions together."""
    rng = random.Random(f"movers {seed}")
    movers = []
    for direction in (RIGHT, LEFT) if per_hour > 0 else ():
        time_s = _EMPTY_END_S + rng.random() * headway_s(per_hour / 2, rng)
        while time_s < seconds - _EMPTY_END_S:
            voice = rng.choice(voices)
            pace = voice.pace * rng.lognormvariate(0, SPEED_SPREAD)
            movers.append(Mover(time_s, direction, speed_kmh * pace, voice))
            time_s += headway_s(per_hour / 2, rng)
    return movers


def random_stills(
    seconds: float, per_hour: float, sounds: Sequence[NDArray[Any]], seed: int = 0
) -> list[Still]:
    """`sounds`, in counts about zero, at random times and places, and up to 12 dB quieter."""
    rng = np.random.default_rng([seed, 1])
    return [
        Still(
            rng.uniform(0, seconds),
            sounds[int(rng.integers(len(sounds)))] * 10 ** (-rng.uniform(0, 12) / 20),
            rng.uniform(-20, 20),
            rng.uniform(3, 20),
        )
        for _ in range(rng.poisson(per_hour * seconds / 3600) if len(sounds) else 0)
    ]


def random_road(
    seconds: float,
    per_hour: float = 300,
    seed: int = 0,
    site: Site | None = None,
    speed_kmh: float = 50,
    voices: Sequence[Voice] = (),
    sounds: Sequence[NDArray[Any]] = (),
    sounds_per_hour: float = 90,
) -> Rendered:
    """A stretch of time on a road. With no `voices` the vehicles are synthetic."""
    movers = random_movers(
        seconds, per_hour, voices or synthetic_voices(24, seed), speed_kmh, seed
    )
    return render(
        seconds, movers, random_stills(seconds, sounds_per_hour, sounds, seed), site, seed
    )
