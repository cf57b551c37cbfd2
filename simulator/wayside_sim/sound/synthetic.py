"""Made-up vehicles for the demo and the tests. They are plausible, and fitted to no recording."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.layout import BLOCK, RATE_HZ
from wayside_sim.sound.counts import Counts, to_counts

Wave = NDArray[np.float64]

BACKGROUND = "background"
"""The name of the class that is not a vehicle."""

_SOUND_M_PER_S = 343
_QUIET_COUNTS = 6  # rms of a dry, empty road
_SPREAD = 0.35  # scales how far each vehicle strays from its kind
_CYCLE = 1024  # points in the table of one engine cycle


@dataclass(frozen=True)
class _Kind:
    """Typical values. Each vehicle draws its own around them, so that the kinds overlap."""

    firing_hz: float
    engine: float  # against the rolling noise
    rolling_hz: float
    slap: float  # how deeply track links modulate the rolling noise
    ground_hz: float
    ground: float  # against the sound
    speed_m_per_s: float


_KINDS = {
    "car": _Kind(75, 0.45, 1000, 0.05, 34, 0.25, 15),
    "van": _Kind(62, 0.8, 850, 0.05, 28, 0.4, 14),
    "truck": _Kind(48, 1.3, 650, 0.1, 21, 0.75, 12),
    "tracked": _Kind(52, 1.3, 750, 0.55, 25, 1.1, 10),
}


def synthetic_clips(
    count: int, seed: int = 0, background: bool = False
) -> tuple[list[Counts], list[str]]:
    """`count` pass-bys, as microphone and geophone samples, and their classes in turn.

    With `background`, gusts and showers that are no vehicle form one more class.
    """
    random = np.random.default_rng(seed)
    names = [*_KINDS, BACKGROUND] if background else list(_KINDS)
    labels = [names[index % len(names)] for index in range(count)]
    clips = []
    for label in labels:
        samples = BLOCK * int(random.choice([24, 27, 30, 32, 36]))
        if label == BACKGROUND:
            swing = _weather(samples, random)
        else:
            swing = _pass_by(_KINDS[label], samples, random)
        clips.append(to_counts(swing + _quiet(samples, random)))
    return clips, labels


def synthetic_background(blocks: int = 64, seed: int = 0) -> Counts:
    """An empty road, on both sensors."""
    return to_counts(_quiet(blocks * BLOCK, np.random.default_rng(seed)))


def _noise(samples: int, gain: Callable[[Wave], Wave], random: np.random.Generator) -> Wave:
    """Noise of unit rms whose amplitude spectrum is `gain(hz)`."""
    hz = np.arange(1, samples // 2 + 2, dtype=np.float64) * (RATE_HZ / samples)
    wave = np.fft.irfft(random.standard_normal(2 * len(hz)).view(complex) * gain(hz), samples)
    return wave / wave.std()


def _hump(centre_hz: float, width: float) -> Callable[[Wave], Wave]:
    return lambda hz: 1 / np.hypot(1, (hz / centre_hz - centre_hz / hz) / width)


def _quiet(samples: int, random: np.random.Generator) -> Wave:
    air = _noise(samples, lambda hz: (hz + 60) ** -0.5, random)
    return _QUIET_COUNTS * np.column_stack([air, random.standard_normal(samples)])


def _pass_by(kind: _Kind, samples: int, random: np.random.Generator) -> Wave:
    def about(typical: float, spread: float) -> float:
        return typical * random.lognormal(0, _SPREAD * spread)

    # A driver's pace moves every pitch together. That makes the features depend on each other,
    # on purpose: it is what SPODEs can model and naive Bayes cannot.
    pace = float(np.exp(random.uniform(-0.45, 0.45)))
    kind = replace(
        kind,
        firing_hz=kind.firing_hz * pace,
        rolling_hz=kind.rolling_hz * pace,
        ground_hz=kind.ground_hz * pace,
        speed_m_per_s=kind.speed_m_per_s * pace**0.5,
        engine=kind.engine / pace,
        ground=kind.ground / pace,
    )
    seconds = (np.arange(samples) - samples / 2) / RATE_HZ
    speed, nearest_m = about(kind.speed_m_per_s, 0.15), random.uniform(5, 9)
    range_m = np.hypot(nearest_m, speed * seconds)
    emitted_s = seconds - range_m / _SOUND_M_PER_S  # which gives the Doppler shift

    orders = np.arange(1, 17)
    harmonics = random.lognormal(0, 0.5, 16) * np.exp(2j * np.pi * random.random(16)) / orders
    cycle = np.fft.irfft(np.append(0, harmonics), _CYCLE)
    turns = about(kind.firing_hz, 0.16) * emitted_s
    engine = (cycle / cycle.std())[(turns * _CYCLE).astype(np.intp) % _CYCLE]

    links = np.sin(2 * np.pi * about(1.4, 0.15) * speed * emitted_s)
    slap = 1 + min(0.95, about(kind.slap, 0.5)) * links
    rolling = slap * _noise(samples, _hump(about(kind.rolling_hz, 0.2), 1.2), random)
    sound = rolling + about(kind.engine, 0.35) * engine
    ground = slap * _noise(samples, _hump(about(kind.ground_hz, 0.2), 0.8), random) + 0.2 * engine

    envelope = about(900, 0.25) / range_m
    return np.column_stack([sound, about(kind.ground, 0.4) * ground]) * envelope[:, None]


def _weather(samples: int, random: np.random.Generator) -> Wave:
    """Anything from the hiss of drizzle to a downpour with drops, hardly felt in the ground."""
    slope, corner_hz = random.uniform(-0.6, 0.3), random.uniform(50, 1000)
    hiss = _noise(samples, lambda hz: (hz + corner_hz) ** slope, random)
    hits = random.exponential(1, samples) * (random.random(samples) < random.uniform(0, 0.01))
    drops = np.convolve(hits, np.exp(-np.arange(60) / 15))[:samples]
    sound = hiss * (1 + random.uniform(0, 3) * drops)
    sound *= np.exp(random.uniform(np.log(10), np.log(300))) / sound.std()
    return np.column_stack([sound, 0.03 * sound])
