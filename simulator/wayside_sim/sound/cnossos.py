"""Light and heavy vehicles with the sound powers of CNOSSOS-EU, the EU's method for road noise.

The coefficients are those of Directive 2002/49/EC, annex II, as amended in 2021. They describe
the mean vehicle. How far one vehicle strays from it, and its engine's tones, are assumed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.voices import LOOP, Loop, Voice

SOURCE = "cnossos"
"""What a model that was trained on these vehicles names as its data."""
LIGHT, HEAVY = "light", "heavy"
OCTAVES_HZ = 62.5 * 2.0 ** np.arange(7)
# By category, and then by octave: AR and BR for rolling, AP and BP for propulsion.
_COEFFICIENTS = {
    1: (  # cars, and vans to 3.5 t
        (83.1, 89.2, 87.7, 93.1, 100.1, 96.7, 86.8),
        (30.0, 41.5, 38.9, 25.7, 32.5, 37.2, 39.0),
        (97.9, 92.5, 90.7, 87.2, 84.7, 88.0, 84.4),
        (-1.3, 7.2, 7.7, 8.0, 8.0, 8.0, 8.0),
    ),
    2: (  # two axles, over 3.5 t
        (88.7, 93.2, 95.7, 100.9, 101.7, 95.1, 87.8),
        (30.0, 35.8, 32.6, 23.8, 30.1, 36.2, 38.3),
        (105.5, 100.2, 100.5, 98.7, 101.0, 97.8, 91.2),
        (-1.9, 4.7, 6.4, 6.5, 6.5, 6.5, 6.5),
    ),
    3: (  # three axles or more
        (91.7, 96.2, 98.2, 104.9, 105.1, 98.5, 91.1),
        (30.0, 33.5, 31.3, 25.4, 31.8, 37.1, 38.6),
        (108.8, 104.2, 103.5, 102.9, 102.6, 98.5, 93.8),
        (0.0, 3.0, 4.6, 5.0, 5.0, 5.0, 5.0),
    ),
}
_AXLES_M = {1: (-1.35, 1.35), 2: (-2.2, 2.2), 3: (-2.8, -1.5, 2.8)}
_FIRING_HZ = {1: (45, 100), 2: (45, 90), 3: (45, 80)}
_HEAVY_PACE = 0.92
_ELECTRIC_SHARE = 0.1  # of light vehicles
# Standard deviations from one vehicle to the next.
_ROLLING_DB, _PROPULSION_DB, _OCTAVE_DB = 2.0, 3.0, 1.5
_TONES_HZ = 300  # an engine's orders fade into its noise about here
_ONE_COUNT_DB = 63  # the sound power that is one count rms at the voices' distance
_HZ = np.fft.rfftfreq(LOOP, 1 / RATE_HZ).clip(1)
_OCTAVES = np.log2(_HZ / OCTAVES_HZ[0])


def powers_db(category: int, speed_kmh: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """The mean vehicle's rolling and propulsion sound power in each octave."""
    ar, br, ap, bp = np.array(_COEFFICIENTS[category])
    return ar + br * np.log10(speed_kmh / 70), ap + bp * (speed_kmh - 70) / 70


def cnossos_voice(
    heavy: bool, speed_kmh: float, random: np.random.Generator, surface_db: Any = 0.0
) -> Voice:
    """One vehicle at that speed. `surface_db` is what the road adds to rolling, by octave."""
    category = int(random.integers(2, 4)) if heavy else 1
    rolling, propulsion = (
        _by_bin(mean_db + random.normal(0, spread_db) + random.normal(0, _OCTAVE_DB, 7))
        for mean_db, spread_db in zip(
            np.add(powers_db(category, speed_kmh), [surface_db * np.ones(7), np.zeros(7)]),
            (_ROLLING_DB, _PROPULSION_DB),
            strict=True,
        )
    )
    if not heavy and random.random() < _ELECTRIC_SHARE:
        propulsion /= 10
    power = rolling + propulsion * _orders(random.uniform(*_FIRING_HZ[category]), random)
    phases = np.exp(2j * np.pi * random.random(len(power)))
    wave = np.fft.irfft(np.sqrt(power / 2) * phases) * LOOP
    label, pace = (HEAVY, _HEAVY_PACE) if heavy else (LIGHT, 1.0)
    return Voice(label, Loop(wave), _AXLES_M[category], pace=pace)


def cnossos_voices(
    count: int, seed: int = 0, heavy_share: float = 0.125, speed_kmh: float = 50
) -> list[Voice]:
    """`count` vehicles for a rendered road, with the heavy ones spread evenly among them."""
    random = np.random.default_rng([seed, 4])
    heavy = np.diff(np.floor(np.arange(count + 1) * heavy_share + 0.5)) > 0
    return [cnossos_voice(bool(each), speed_kmh, random) for each in heavy]


def _by_bin(octaves_db: NDArray[Any]) -> NDArray[Any]:
    """The mean square in each bin of the loop's spectrum, in counts squared."""
    level_db = np.interp(_OCTAVES, np.arange(7), octaves_db) + 12 * np.minimum(_OCTAVES + 0.5, 0)
    bins_in_octave = _HZ * LOOP / RATE_HZ / np.sqrt(2)
    power: NDArray[Any] = 10 ** ((level_db - _ONE_COUNT_DB) / 10) / bins_in_octave
    return power


def _orders(firing_hz: float, random: np.random.Generator) -> NDArray[Any]:
    """Gains with a mean of about one, which gather an engine's bass at its orders."""
    off_hz = (_HZ + firing_hz / 2) % firing_hz - firing_hz / 2
    comb = np.exp(-0.5 * (off_hz / 2) ** 2) * (firing_hz / 2 < _HZ)
    tonal = random.uniform(0.2, 0.9) / (1 + (_HZ / _TONES_HZ) ** 2)
    gains: NDArray[Any] = 1 - tonal + tonal * comb / comb.mean()
    return gains
