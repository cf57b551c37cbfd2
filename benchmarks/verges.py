"""What a microphone hears beside many different roads, to train the ready model `road` on.

The vehicles' sound powers are CNOSSOS-EU's. Every spread here is assumed, and is meant to be wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_sim.scoring import LEFT, RIGHT
from wayside_sim.sound import BACKGROUND, Counts, air, to_counts
from wayside_sim.sound.cnossos import cnossos_voice
from wayside_sim.sound.road import Mover, Site, pass_by
from wayside_sim.sound.synthetic import weather

Wave = NDArray[Any]

_HALF = 16 * BLOCK
_SAMPLES = 2 * _HALF
_SECONDS = np.arange(-_HALF, _HALF) / RATE_HZ
_HZ = np.fft.rfftfreq(_SAMPLES, 1 / RATE_HZ).clip(20)
_HEAVY_SHARE = 0.25  # of vehicles
_OTHER_SHARE = 0.12  # of sounds: they are no vehicle
_FOLLOWED_SHARE = 0.25  # of vehicles: another passes within three seconds
_DISTURBED_SHARE = 0.3  # of vehicles: something else sounds as they pass


@dataclass(frozen=True)
class Verge:
    """One road, and one recorder beside it."""

    site: Site
    speed_kmh: float
    speed_spread: float
    surface_db: Wave
    response: Wave
    """The microphone's gain at each frequency."""
    ambient_db: float
    wind_db: float
    """These two are against a car."""
    car_counts: float


def random_verge(random: np.random.Generator) -> Verge:
    near_m = random.uniform(2.5, 12)
    tilt = (_HZ / 500) ** (random.uniform(-3, 3) / 6)
    return Verge(
        site=Site(
            lanes_m=(near_m, near_m + 3.5),
            height_m=random.uniform(0.5, 3),
            reflection=random.uniform(0.2, 0.9),
        ),
        speed_kmh=random.uniform(35, 95),
        speed_spread=random.uniform(0.08, 0.2),
        surface_db=random.normal(0, 2) + random.normal(0, 1.5, 7),
        response=tilt / np.hypot(1, (random.uniform(20, 150) / _HZ) ** 2),
        ambient_db=random.uniform(-35, -12),
        wind_db=random.uniform(-30, -5),
        car_counts=10 ** random.uniform(1, 2.3),
    )


def sounds(
    verge: Verge, count: int, random: np.random.Generator
) -> Iterator[tuple[Counts, str, str]]:
    """The four seconds about each of `count` sounds, with its class and its lane's direction."""
    lanes = random.choice([RIGHT, LEFT], count).tolist()
    passes = [_vehicle(verge, lane, random) for lane in lanes]
    car_rms = float(np.median([wave[_HALF // 2 : -_HALF // 2].std() for wave, _ in passes]))
    for (wave, label), lane in zip(passes, lanes, strict=True):
        if random.random() < _OTHER_SHARE:
            wave, label = _other(random) * car_rms * _gain(random.uniform(-15, 6)), BACKGROUND
        elif random.random() < _DISTURBED_SHARE:
            wave = wave + _other(random) * car_rms * _gain(random.uniform(-25, -3))
        if random.random() < _FOLLOWED_SHARE:
            wave = wave + _shifted(passes[random.integers(count)][0], random)
        yield _recorded(wave / car_rms, verge, random), label, lane


def _gain(db: Any) -> Any:
    return 10 ** (db / 20)


def _wander(random: np.random.Generator) -> Wave:
    return np.interp(_SECONDS, np.linspace(-2, 2, 24), random.normal(0, 1, 24))


def _vehicle(verge: Verge, lane: str, random: np.random.Generator) -> tuple[Wave, str]:
    speed_kmh = verge.speed_kmh * random.lognormal(0, verge.speed_spread)
    voice = cnossos_voice(random.random() < _HEAVY_SHARE, speed_kmh, random, verge.surface_db)
    wave = pass_by(Mover(0, lane, speed_kmh, voice), verge.site, _HALF, _HALF, microphones=1)
    # Joints, bumps and things in the way make a real pass less smooth than a rendered one.
    flutter_db = random.uniform(0, 1.5) * _wander(random)
    return wave[:, 0] * _gain(flutter_db), voice.label


def _shifted(wave: Wave, random: np.random.Generator) -> Wave:
    gap = round(random.uniform(1.3, 3) * RATE_HZ)
    return (
        np.pad(wave, (gap, 0))[:_SAMPLES]
        if random.random() < 0.5
        else np.pad(wave, (0, gap))[gap:]
    )


def _recorded(wave: Wave, verge: Verge, random: np.random.Generator) -> Counts:
    """`wave` is in a car's rms."""
    gust = _gain(verge.wind_db + random.normal(0, 5)) * air.wind(_SAMPLES // 2 - 1, random)[0]
    hum = _gain(verge.ambient_db + random.normal(0, 3)) * air.noise(_SAMPLES // 2 - 1, random)[0]
    wave = np.fft.irfft(np.fft.rfft(wave + np.resize(gust + hum, _SAMPLES)) * verge.response)
    hiss = random.normal(0, 0.5, _SAMPLES)
    return to_counts(verge.car_counts * wave + hiss)


def _other(random: np.random.Generator) -> Wave:
    """A sound of unit rms that is no vehicle: a call or a machine, knocks, or weather."""
    kind = random.choice(["tones", "tones", "knocks", "weather"])
    if kind == "tones":
        wander = _wander(random)
        pitch_hz = np.exp(
            random.uniform(np.log(90), np.log(3000)) + random.uniform(0, 0.15) * wander
        )
        turns = np.cumsum(pitch_hz) / RATE_HZ
        orders = np.arange(1, min(30, int(3900 / pitch_hz.max())) + 1)
        stroke = np.zeros(513, complex)
        stroke[1] = 1
        stroke[orders] = random.lognormal(0, 1, len(orders)) * orders ** -random.uniform(0, 1.5)
        wave = np.fft.irfft(stroke)[(turns * 1024).astype(int) % 1024]
    else:
        wave = weather(_SAMPLES, random)[:, 0]
    if kind == "knocks" or (kind == "tones" and random.random() < 0.6):
        since_s = _SECONDS % random.uniform(0.15, 0.9)
        wave = wave * np.exp(-since_s / random.uniform(0.02, 0.3))
    wave = wave / (1 + (_SECONDS / random.uniform(0.4, 3)) ** 2)
    return wave / wave[_HALF // 2 : -_HALF // 2].std()
