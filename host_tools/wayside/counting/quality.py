"""What is wrong with the sound of a vehicle."""

import numpy as np

from wayside.audio.decoding import Samples
from wayside_node.audio.framing import RATE_HZ

CLIPPED, WIND, FAINT, DEAD, COMPRESSED = "clipped", "wind", "faint", "dead_channel", "compressed"
"""The words of the column `doubts`."""

FAINT_DB = -6  # over one count, so 72 dB under full scale
_FRAME, _FRAMES = 512, 32
_RUMBLE, _TRAFFIC = slice(1, 3), slice(19, 230)  # bins: 15 to 40 Hz, and 300 to 3,600
_MOST_COHERENCE = 0.3  # sound that deep reaches two microphones alike, and wind does not
# Of the rumble's power to the traffic's, with one microphone and with two. Few lorries reach 5.
_RUMBLE_RATIO = (7, 3)


def is_windy(microphones: Samples, time_s: float) -> bool:
    """Over the two seconds about that time, in lanes by samples."""
    first = max(0, round(time_s * RATE_HZ) - _FRAME * _FRAMES // 2)
    about = microphones[:, first : first + _FRAME * _FRAMES]
    frames = about[:, : about.shape[1] // _FRAME * _FRAME].reshape(len(about), -1, _FRAME)
    frames = frames - frames.mean(axis=2, keepdims=True)
    spectra = np.fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))
    rumble = spectra[:, :, _RUMBLE].reshape(len(about), -1)
    powers = np.vecdot(rumble, rumble).real
    if powers[0] <= _RUMBLE_RATIO[len(about) - 1] * np.sum(np.abs(spectra[0, :, _TRAFFIC]) ** 2):
        return False
    shared = abs(np.vdot(rumble[0], rumble[-1])) ** 2
    return len(about) == 1 or bool(shared < _MOST_COHERENCE * powers.prod())
