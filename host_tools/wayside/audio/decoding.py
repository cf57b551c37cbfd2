"""Any sound file, or a video's sound, as samples. PyAV decodes it, to the real end of the file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from wayside.audio.folder import TRACES
from wayside.audio.riff import Riff, read_riff
from wayside.audio.traces import read_trace
from wayside.errors import WaysideError

Samples = NDArray[np.float32]
"""Samples by channels. Full scale is 1."""

MAX_FILE_CHANNELS = 16
RATES_HZ = (100, 384_000)
_PIECE_SAMPLES = 1 << 16  # few enough to stay in the processor's cache
_LOST_S = 0.25  # a jump in the file's own times that is no rounding
_LONGEST_FRAME_S = 10
_RUN_UP_S = 0.5  # a lossy decoder and a resampler both need some sound before they are right
# FFmpeg also follows playlists, to other files and to the network. These formats do not.
_FORMATS = "wav,w64,flac,mp3,ogg,mov,matroska,aac,aiff,caf,asf,amr,avi,mpegts,wv,au"


class Piece(NamedTuple):
    start_s: float
    """From the start of the file. It is later than the last piece's end if sound was lost."""
    rate_hz: int
    samples: Samples

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / self.rate_hz


class Sound:
    """An open file. `stated_s` is what it claims to last: a hint, and often wrong."""

    def __init__(self, path: str | Path, file: av.container.InputContainer, riff: Riff) -> None:
        codec = file.streams.audio[0].codec_context if file.streams.audio else None
        if not (codec and codec.format) or codec.format.name == "s64":
            raise WaysideError(f"{path}: has no sound that can be read. Export it as WAV or FLAC.")
        self.path, self.riff, self._file = path, riff, file
        self._stream = stream = file.streams.audio[0]
        self.rate_hz, self.channels = stream.rate, stream.channels
        self.codec = codec.name
        self.tags = {key.lower(): text for key, text in file.metadata.items()}
        self.stated_s = float((stream.duration or 0) * (stream.time_base or 0))
        if riff.runs_on and codec.bit_rate:
            self.stated_s = 8 * Path(path).stat().st_size / codec.bit_rate
        self.damaged = riff.cut_off
        """Whether some of the sound is missing. It is known once `pieces` has ended."""
        if not RATES_HZ[0] <= self.rate_hz <= RATES_HZ[1]:
            raise WaysideError(
                f"{path}: its rate is {self.rate_hz:,} Hz. Resample it to between "
                f"{RATES_HZ[0]} and {RATES_HZ[1]:,} Hz."
            )
        if not 1 <= self.channels <= MAX_FILE_CHANNELS:
            raise WaysideError(
                f"{path}: has {self.channels} channels, and the limit is "
                f"{MAX_FILE_CHANNELS}. Export the ones that a node would have."
            )

    def pieces(self, from_s: float = 0.0) -> Iterator[Piece]:
        """The sound in order, from `from_s` or a little before it. Call it once."""
        stream, fifo, form = self._stream, av.AudioFifo(), None
        first_s, start_s = float((stream.start_time or 0) * (stream.time_base or 0)), 0.0
        if from_s > 0:
            self._seek(first_s + from_s)
        rate_hz = self.rate_hz

        def taken() -> Iterator[Piece]:
            nonlocal start_s
            if gathered := fifo.read():
                piece = Piece(start_s, rate_hz, self._samples(gathered))
                start_s = piece.end_s
                yield piece

        for frame in self._frames():
            due_s = start_s + fifo.samples / rate_hz
            time_s = due_s if frame.time is None else frame.time - first_s
            # A time beyond the file's end is itself damaged.
            lost = due_s + _LOST_S < time_s < (self.stated_s or np.inf)
            jumped = lost or (from_s > 0 and form is None)
            own = frame.format.name, frame.layout.name, frame.rate
            if jumped or own != form:  # files that were joined need not be alike
                yield from taken()
                self.damaged |= jumped and form is not None
                fifo, form, rate_hz = av.AudioFifo(), own, frame.rate
                start_s = time_s if jumped else start_s
            frame.pts = None
            fifo.write(frame)
            if fifo.samples >= _PIECE_SAMPLES:
                yield from taken()
        yield from taken()
        if self.codec in ("flac", "aac", "alac") and self._file.format.name != "aac":
            self.damaged |= start_s < self.stated_s - _LOST_S  # these state it exactly

    def _seek(self, time_s: float) -> None:
        """FFmpeg cannot seek into the last frame of a FLAC file, or past it."""
        for each_s in (time_s, min(time_s, self.stated_s) - _LONGEST_FRAME_S, 0):
            with suppress(av.FFmpegError):
                place = int(max(0, each_s) / (self._stream.time_base or 1))
                return self._file.seek(place, stream=self._stream)

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Bad packets are passed over. They leave a jump in time, if they held any sound."""
        try:
            for packet in self._file.demux(self._stream):
                try:
                    yield from self._stream.decode(packet)
                except av.FFmpegError:
                    continue
        except av.FFmpegError:
            self.damaged = True

    def _samples(self, frame: av.AudioFrame) -> Samples:
        stored = frame.to_ndarray()
        stored = stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1)
        samples = stored.astype(np.float32, order="C")
        if stored.dtype.kind != "f":
            samples *= np.float32(2.0 ** (1 - frame.format.bits))
            return samples - 1 if stored.dtype.kind == "u" else samples
        if not np.isfinite(samples).all():
            raise WaysideError(f"{self.path}: has samples that are not numbers. Export it again.")
        return samples


@contextmanager
def open_sound(path: str | Path) -> Iterator[Sound]:
    """Open a sound file. Any fault in it, now or while reading, is a WaysideError."""
    try:
        source, riff = _source(Path(path))
        options = {
            "format_whitelist": _FORMATS,
            "ignore_length": str(int(riff.runs_on)),
            "max_size": str(4 * _PIECE_SAMPLES),
        }
        if Path(path).suffix.lower() == ".wav":
            options["max_probe_packets"] = "1"  # or it searches megabytes for a hidden codec
        if riff.runs_on:  # or FFmpeg would search the rest for chunks, for hours if it is silent
            options["seekable"] = "0"
        with av.open(source, "r", container_options=options, metadata_errors="replace") as file:
            yield Sound(path, file, riff)
    except (av.FFmpegError, soundfile.LibsndfileError):
        raise WaysideError(
            f"{path}: cannot be read as sound. It may be cut off or damaged: copy it again, or "
            "export it as WAV or FLAC."
        ) from None
    except OSError as error:
        raise WaysideError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def _source(path: Path) -> tuple[str | io.BytesIO, Riff]:
    if path.suffix.lower() in TRACES:
        return _as_wav(*read_trace(path)), Riff()
    with path.open("rb") as stream:
        if not (magic := stream.read(4)):
            raise WaysideError(f"{path}: the file is empty. Remove it, or copy it again.")
        if magic == b"RIFX":  # FFmpeg would read its big-endian samples as noise
            return _as_wav(*soundfile.read(path, dtype="float32")), Riff()
        return f"file:{path}", read_riff(stream)


def _as_wav(samples: NDArray[np.floating], rate_hz: int) -> io.BytesIO:
    soundfile.write(sound := io.BytesIO(), samples, rate_hz, "FLOAT", format="WAV")
    sound.seek(0)
    return sound


def length_s(path: str | Path, most_s: float = np.inf) -> float:
    """How long a file really lasts, found by decoding it. It stops once past `most_s`."""
    end_s = 0.0
    with open_sound(path) as sound:
        for piece in sound.pieces():
            if (end_s := piece.end_s) > most_s:
                break
    return end_s


def read_stretch(
    path: str | Path,
    start_s: float = 0.0,
    length_s: float | None = None,
    rate_hz: int | None = None,
) -> Samples:
    """Some of a file, or all, at its own rate or another. It is shorter if the file ends first."""
    with open_sound(path) as sound:
        end_s = np.inf if length_s is None else start_s + length_s
        # From a whole second, where the samples of any two rates fall together.
        first_s = max(0, int(start_s - _RUN_UP_S))
        samples = joined(sound, first_s, end_s + _RUN_UP_S)
        if rate_hz and rate_hz != sound.rate_hz and len(samples):
            samples = soxr.resample(samples, sound.rate_hz, rate_hz)
        rate_hz = rate_hz or sound.rate_hz
    samples = samples[max(0, round((start_s - first_s) * rate_hz)) :]
    return samples if length_s is None else samples[: round(length_s * rate_hz)]


def joined(sound: Sound, first_s: int = 0, end_s: float = np.inf) -> Samples:
    """From `first_s` to `end_s` or a little after, in one array. Lost sound is silence."""
    parts, done = [np.empty((0, sound.channels), np.float32)], first_s * sound.rate_hz
    for piece in sound.pieces(first_s):
        samples = piece.samples[:, np.arange(sound.channels) % piece.samples.shape[1]]
        if piece.rate_hz != sound.rate_hz:
            samples = soxr.resample(samples, piece.rate_hz, sound.rate_hz)
        lost = round(min(piece.start_s, end_s) * sound.rate_hz) - done
        parts.append(np.pad(samples, ((lost, 0), (0, 0))) if lost > 0 else samples[-lost:])
        done += len(parts[-1])
        if piece.end_s >= end_s:
            break
    return np.concatenate(parts)
