"""Made-up vehicles for the demo and the tests. They are plausible, and fitted to no recording."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import BLOCK, RATE_HZ
from wayside_sim.sound.counts import Counts, to_counts
from wayside_sim.sound.voices import LOOP, REFERENCE_M, Loop, Voice

Wave = NDArray[np.float64]

BACKGROUND = "background"
"""The name of the class that is not a vehicle."""

SOUND_M_PER_S = 343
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
    axles_m: tuple[float, ...]


_KINDS = {
    "car": _Kind(75, 0.45, 1000, 0.05, 34, 0.25, 15, (-1.3, 1.3)),
    "van": _Kind(62, 0.8, 850, 0.05, 28, 0.4, 14, (-1.7, 1.7)),
    "truck": _Kind(48, 1.3, 650, 0.1, 21, 0.75, 12, (-2.6, -1.3, 2.6)),
    "tracked": _Kind(52, 1.3, 750, 0.55, 25, 1.1, 10, (-1.8, 0, 1.8)),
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
            swing = weather(samples, random)
        else:
            swing = _pass_by(_KINDS[label], samples, random)
        clips.append(to_counts(swing + quiet(samples, random)))
    return clips, labels


def synthetic_voices(count: int, seed: int = 0) -> list[Voice]:
    """`count` vehicles for a rendered road, of the same classes in turn."""
    random = np.random.default_rng(seed)
    voices = []
    for label, typical in islice(cycle(_KINDS.items()), count):
        kind = _driven(typical, random)
        sound, ground = _emitted(kind, np.arange(LOOP) / RATE_HZ, random).T / REFERENCE_M
        pace = kind.speed_m_per_s / _KINDS["van"].speed_m_per_s
        voices.append(Voice(label, Loop(sound), kind.axles_m, Loop(ground), pace))
    return voices


def synthetic_background(blocks: int = 64, seed: int = 0) -> Counts:
    """An empty road, on both sensors."""
    return to_counts(quiet(blocks * BLOCK, np.random.default_rng(seed)))


def _noise(samples: int, gain: Callable[[Wave], Wave], random: np.random.Generator) -> Wave:
    """Noise of unit rms whose amplitude spectrum is `gain(hz)`."""
    hz = np.arange(1, samples // 2 + 2, dtype=np.float64) * (RATE_HZ / samples)
    wave = np.fft.irfft(random.standard_normal(2 * len(hz)).view(complex) * gain(hz), samples)
    return wave / wave.std()


def _hump(centre_hz: float, width: float) -> Callable[[Wave], Wave]:
    return lambda hz: 1 / np.hypot(1, (hz / centre_hz - centre_hz / hz) / width)


def quiet(samples: int, random: np.random.Generator) -> Wave:
    air = _noise(samples, lambda hz: (hz + 60) ** -0.5, random)
    return _QUIET_COUNTS * np.column_stack([air, random.standard_normal(samples)])


def _about(typical: float, spread: float, random: np.random.Generator) -> float:
    return typical * random.lognormal(0, _SPREAD * spread)


def _driven(kind: _Kind, random: np.random.Generator) -> _Kind:
    # A driver's pace moves every pitch together. That makes the features depend on each other,
    # on purpose: it is what SPODEs can model and naive Bayes cannot.
    pace = float(np.exp(random.uniform(-0.45, 0.45)))
    return replace(
        kind,
        firing_hz=kind.firing_hz * pace,
        rolling_hz=kind.rolling_hz * pace,
        ground_hz=kind.ground_hz * pace,
        speed_m_per_s=_about(kind.speed_m_per_s * pace**0.5, 0.15, random),
        engine=kind.engine / pace,
        ground=kind.ground / pace,
    )


def _pass_by(kind: _Kind, samples: int, random: np.random.Generator) -> Wave:
    kind = _driven(kind, random)
    seconds = (np.arange(samples) - samples / 2) / RATE_HZ
    range_m = np.hypot(random.uniform(5, 9), kind.speed_m_per_s * seconds)
    emitted_s = seconds - range_m / SOUND_M_PER_S  # which gives the Doppler shift
    return _emitted(kind, emitted_s, random) / range_m[:, None]


def _emitted(kind: _Kind, emitted_s: Wave, random: np.random.Generator) -> Wave:
    """The sound and the ground's shaking, as they would be from a metre away."""
    about, samples = partial(_about, random=random), len(emitted_s)
    orders = np.arange(1, 17)
    harmonics = random.lognormal(0, 0.5, 16) * np.exp(2j * np.pi * random.random(16)) / orders
    stroke = np.fft.irfft(np.append(0, harmonics), _CYCLE)
    turns = about(kind.firing_hz, 0.16) * emitted_s
    engine = (stroke / stroke.std())[(turns * _CYCLE).astype(np.intp) % _CYCLE]

    links = np.sin(2 * np.pi * about(1.4, 0.15) * kind.speed_m_per_s * emitted_s)
    slap = 1 + min(0.95, about(kind.slap, 0.5)) * links
    rolling = slap * _noise(samples, _hump(about(kind.rolling_hz, 0.2), 1.2), random)
    sound = rolling + about(kind.engine, 0.35) * engine
    ground = slap * _noise(samples, _hump(about(kind.ground_hz, 0.2), 0.8), random) + 0.2 * engine
    return about(900, 0.25) * np.column_stack([sound, about(kind.ground, 0.4) * ground])


def weather(samples: int, random: np.random.Generator) -> Wave:
    """Anything from the hiss of drizzle to a downpour with drops, hardly felt in the ground."""
    slope, corner_hz = random.uniform(-0.6, 0.3), random.uniform(50, 1000)
    hiss = _noise(samples, lambda hz: (hz + corner_hz) ** slope, random)
    hits = random.exponential(1, samples) * (random.random(samples) < random.uniform(0, 0.01))
    drops = np.convolve(hits, np.exp(-np.arange(60) / 15))[:samples]
    sound = hiss * (1 + random.uniform(0, 3) * drops)
    sound *= np.exp(random.uniform(np.log(10), np.log(300))) / sound.std()
    return np.column_stack([sound, 0.03 * sound])
