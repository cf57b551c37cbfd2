"""What two microphones hear besides the vehicles' own sound: noise, wind and echoes."""

import numpy as np

from wayside_node.audio.framing import RATE_HZ
from wayside_sim.sound.synthetic import SOUND_M_PER_S
from wayside_sim.sound.voices import Swing

_REPEAT = 1 << 18  # samples: noise repeats after half a minute
_GUST_S = 2.0
_FIRST_ECHO = 80  # samples


def noise(
    samples: int, random: np.random.Generator, spacing_m: float | None = None, slope: float = -0.5
) -> Swing:
    """Two rows of unit rms, whose amplitude goes with frequency to the power `slope`.

    With `spacing_m` it comes from all around, so the rows share their bass. Otherwise each row
    is a microphone's own.
    """
    size = min(_REPEAT, 2 << samples.bit_length())
    hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    spectra = random.standard_normal((2, 2 * len(hz))).view(complex) * (hz + 60) ** slope
    if spacing_m is not None:
        coherence = np.sinc(2 * hz * spacing_m / SOUND_M_PER_S)
        spectra[1] = coherence * spectra[0] + np.sqrt(1 - coherence**2) * spectra[1]
    waves = np.fft.irfft(spectra)
    return np.tile((waves / waves.std()).astype(np.float32), samples // size + 1)[:, :samples]


def wind(samples: int, random: np.random.Generator) -> Swing:
    """A rumble of about unit rms, in gusts that both microphones feel."""
    gusts = random.lognormal(-0.5, 0.7, int(samples / RATE_HZ / _GUST_S) + 2)
    strength = np.interp(np.arange(samples) / (RATE_HZ * _GUST_S), np.arange(len(gusts)), gusts)
    return noise(samples, random, slope=-1.5) * strength.astype(np.float32)


def echoes(wave: Swing, decay_s: float, spacing_m: float, random: np.random.Generator) -> Swing:
    """Two rows of diffuse reverberation, as strong as `wave`, that fall by 60 dB in `decay_s`."""
    from scipy.signal import oaconvolve

    size = _FIRST_ECHO + round(decay_s * RATE_HZ)
    response = noise(size, random, spacing_m, slope=0) * np.logspace(0, -3, size, dtype=np.float32)
    response[:, :_FIRST_ECHO] = 0
    response /= np.linalg.norm(response, axis=1, keepdims=True)
    return oaconvolve(wave[None], response, axes=1)[:, : len(wave)]
