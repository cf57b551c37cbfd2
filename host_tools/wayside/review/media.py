"""The recordings for a browser: any stretch as sound, as a map, as a spectrogram, or as a still.

Nothing is worked out before it is asked for, so a long recording opens as fast as a short one.
"""

import io
import wave
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from wayside.audio.decoding import open_sound, read_stretch
from wayside.dataset import Floats
from wayside.review.stops import VIEW_S
from wayside.review.vehicles import Counted

_PLAY_HZ, _MAP_HZ = 22_050, 8000
_FRAME, _HOP = 1024, 400
_HZ = np.fft.rfftfreq(_FRAME, 1 / _MAP_HZ)
_MAPPED = (_HZ > 300) & (_HZ < 3800)  # below this is wind, which has no direction
_BAND_EDGES = np.unique(np.geomspace(6, _FRAME // 2, 56).astype(int))
_DELAYS = 97
_WIDEST_MS = 4.0
_SAMPLED, _SAMPLED_S = 4, 6  # vehicles, and seconds of each, that set the scales
_PLAYED_RMS = 0.08
_SHOWN_DB = 40
_STILL_PIXELS = 720


def _spectra(sound: NDArray[Any]) -> NDArray[Any]:
    """Frames by microphones by frequencies. Frame n is centred n + 1/2 hops from the start."""
    padded = np.pad(sound, (((_FRAME - _HOP) // 2,) * 2, (0, 0)))
    frames = sliding_window_view(padded, _FRAME, axis=0)[::_HOP]
    return np.fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))


def _correlations(spectra: NDArray[Any], delays_ms: Floats) -> Floats:
    """Frames by delays of the second microphone, weighted by phase alone. 1 is the same sound."""
    cross = (spectra[:, 1] * spectra[:, 0].conj())[:, _MAPPED]
    turns = np.exp(2j * np.pi * np.outer(_HZ[_MAPPED], delays_ms / 1000)).astype(np.complex64)
    return ((cross / (np.abs(cross) + 1e-20)) @ turns).real / _MAPPED.sum()


def _bands_db(spectra: NDArray[Any]) -> Floats:
    power = (np.abs(spectra) ** 2).sum(axis=1)
    return 10 * np.log10(np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1] + 1e-20)


def _png(darkness: Floats) -> bytes:
    """Frames run to the right, and the other axis upwards."""
    stream = io.BytesIO()
    grey = 255 - 255 * np.nan_to_num(darkness).clip(0, 1).T[::-1]
    Image.fromarray(grey.astype(np.uint8)).save(stream, "PNG", compress_level=1)
    return stream.getvalue()


class Media:
    """Times are the table's `time_s`. Where nothing was recorded, there is silence."""

    def __init__(self, counted: Counted, channels: Sequence[str] = ()) -> None:
        self._counted = counted
        self._columns = [at for at, name in enumerate(channels) if name == "microphone"] or [0, 1]
        self._window = lru_cache(4)(lambda start_s: _spectra(self._read(start_s, VIEW_S, _MAP_HZ)))

    def _read(self, start_s: float, length_s: float, rate_hz: int) -> NDArray[np.float32]:
        """Samples by two microphones. One microphone stands for both."""
        sound = np.zeros((round(length_s * rate_hz), 2), np.float32)
        for source in self._counted.sources:
            from_s, to_s = max(start_s, source.start_s), min(start_s + length_s, source.end_s)
            if from_s < to_s:
                part = read_stretch(source.path, from_s - source.start_s, to_s - from_s, rate_hz)
                room = sound[round((from_s - start_s) * rate_hz) :][: len(part)]
                room[:] = part[: len(room)].take(self._columns[:2], axis=1, mode="clip")
        return np.nan_to_num(sound)

    @cached_property
    def _sample(self) -> NDArray[np.float32]:
        """A few vehicles from all over. One scale for all shows which vehicles are the loud."""
        counted = self._counted
        first_s, last_s = counted.sources[0].start_s, counted.sources[-1].end_s
        times_s = [one.time_s for one in counted.vehicles if first_s <= one.time_s <= last_s]
        chosen = np.unique(np.quantile(times_s, np.linspace(0, 1, _SAMPLED), method="nearest"))
        return np.vstack([self._read(at - _SAMPLED_S / 2, _SAMPLED_S, _MAP_HZ) for at in chosen])

    @cached_property
    def _delays_ms(self) -> Floats:
        """A little wider than the sweeps, whose ends show how far apart the microphones are."""
        wide_ms = np.linspace(-_WIDEST_MS, _WIDEST_MS, 2 * _DELAYS - 1)
        rows = _correlations(_spectra(self._sample), wide_ms)
        peaks = rows.max(axis=1)
        clear = rows[peaks >= np.quantile(peaks, 0.7)]
        reach_ms = 0.25 + 1.2 * np.quantile(np.abs(wide_ms[clear.argmax(axis=1)]), 0.95)
        return np.linspace(-reach_ms, reach_ms, _DELAYS)

    @cached_property
    def _loudest_db(self) -> float:
        return float(np.quantile(_bands_db(_spectra(self._sample)), 0.995)) + 5

    def sound_map(self, start_s: float) -> bytes:
        """A PNG of `VIEW_S` seconds, dark where the microphones agree at that delay."""
        rows = _correlations(self._window(start_s), self._delays_ms)
        return _png(rows / max(0.15, float(np.quantile(rows, 0.995))))

    def spectrogram(self, start_s: float) -> bytes:
        return _png(1 + (_bands_db(self._window(start_s)) - self._loudest_db) / _SHOWN_DB)

    def wav(self, start_s: float, length_s: float) -> bytes:
        sound = self._read(start_s, length_s, _PLAY_HZ)
        sound -= sound.mean(axis=0)
        loudest = max(float(self._sample.std()) / _PLAYED_RMS, float(np.abs(sound).max()), 1e-9)
        stream = io.BytesIO()
        with wave.open(stream, "wb") as file:
            file.setparams((2, 2, _PLAY_HZ, 0, "NONE", ""))
            file.writeframes((sound * (32_767 / loudest)).astype("<i2").tobytes())
        return stream.getvalue()

    def still(self, time_s: float) -> bytes | None:
        """A JPEG, if the recording is a video. Browsers cannot play many cameras' own formats."""
        if (source := self._counted.source_at(time_s)) is None:
            return None
        try:
            with open_sound(source.path):  # which refuses playlists, that lead to other files
                pass
            with av.open(f"file:{source.path}", "r", metadata_errors="replace") as container:
                picture = _frame_at(container, time_s - source.start_s)
        except av.FFmpegError:
            return None
        if picture is None:
            return None
        picture.thumbnail((_STILL_PIXELS, _STILL_PIXELS))
        stream = io.BytesIO()
        picture.save(stream, "JPEG", quality=85)
        return stream.getvalue()


def _frame_at(container: Any, sound_s: float) -> Image.Image | None:
    """The first frame that is not before that moment of the sound, turned upright."""
    cover = av.stream.Disposition.attached_pic
    video = next((one for one in container.streams.video if not one.disposition & cover), None)
    if video is None:
        return None
    audio = container.streams.audio[0]
    wanted_s = sound_s + float((audio.start_time or 0) * audio.time_base)
    container.seek(int(wanted_s / video.time_base), stream=video)
    frame = None
    for frame in container.decode(video):
        if frame.time is None or frame.time >= wanted_s:
            break
    return frame and frame.to_image().rotate(frame.rotation, expand=True)
