"""Sound files to the counts that a node's converter would have given."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wayside.audio.decoding import MAX_FILE_CHANNELS, joined, open_sound
from wayside.dataset import Floats
from wayside.errors import WaysideError, suggest, warn
from wayside_node.audio.framing import BLOCK, BLOCK_MS, RATE_HZ, SENSORS
from wayside_node.audio.passes import MOST_HALF_WINDOW
from wayside_sim.sound.counts import MID_RAIL, Counts, to_counts

MAX_CLIP_S = 60
MAX_GAIN_DB = 80
WINDOWS_MS = (4 * BLOCK_MS, 2 * MOST_HALF_WINDOW * BLOCK_MS)
SKIP = "-"
_CLIPPED_SHARE = 0.01


@dataclass(frozen=True)
class AudioOptions:
    """How sound files stand for a node's sensors. The model file keeps them."""

    channels: tuple[str, ...] = ()
    """Each file channel's sensor, or "-" to skip it. By default the first is the microphone,
    unless the folder's clips.csv has a `channels` column."""
    gain_db: float = 0.0
    """At 0 dB a file's full scale is the converter's: 2,048 counts either side of the middle."""
    window_ms: int = 0
    """How much of the sound about a passing a model hears, as a node cuts it. A
    clip's passing is its loudest moment. 0 takes whole clips."""
    against_road: bool = False
    """Whether each feature is taken less the median of the clip's group, as of its road."""

    def __post_init__(self) -> None:
        named = [name for name in self.channels if name != SKIP]
        for name in named:
            if name not in SENSORS:
                raise WaysideError(f"--channels: no sensor {name!r}. {suggest(name, SENSORS)}")
        if self.channels and not (
            0 < len(named) == len(set(named)) and len(self.channels) <= MAX_FILE_CHANNELS
        ):
            raise WaysideError(
                f"--channels: name one sensor or both, once each, among at most "
                f"{MAX_FILE_CHANNELS} channels, as in microphone,geophone."
            )
        if not abs(self.gain_db) <= MAX_GAIN_DB:
            raise WaysideError(f"--gain-db: choose from -{MAX_GAIN_DB} to {MAX_GAIN_DB}.")
        if self.window_ms and not WINDOWS_MS[0] <= self.window_ms <= WINDOWS_MS[1]:
            raise WaysideError(
                f"--window-ms: choose from {WINDOWS_MS[0]} to {WINDOWS_MS[1]}, or 0 for all."
            )

    @property
    def half_window(self) -> int:
        """In blocks."""
        return round(self.window_ms / (2 * BLOCK_MS))

    @property
    def file_channels(self) -> tuple[str, ...]:
        return self.channels or SENSORS[:1]

    @property
    def sensors(self) -> list[int]:
        """The sensors in use, in the order of a clip's columns."""
        return [sensor for sensor, name in enumerate(SENSORS) if name in self.file_channels]

    @property
    def gain_cdb(self) -> int:
        return round(100 * self.gain_db)


def read_swing(path: str | Path, options: AudioOptions) -> Floats:
    """A clip at 8 kHz as samples by sensors, in counts about zero, neither rounded nor clipped."""
    channels = options.file_channels
    with open_sound(path) as sound:
        rate_hz, samples = sound.rate_hz, joined(sound, 0, MAX_CLIP_S + 1).astype(float)
        if len(samples) > MAX_CLIP_S * rate_hz:
            raise WaysideError(
                f"{path}: longer than {MAX_CLIP_S} s, the limit for one clip. Cut it up with "
                "`wayside record --from FILE --labels LABELS`."
            )
        if sound.channels < len(channels):
            raise WaysideError(
                f"{path}: has {sound.channels} of the {len(channels)} channels expected "
                f"({','.join(channels)}). Use files that have them all, or change --channels."
            )
    samples = samples[:, [channels.index(SENSORS[sensor]) for sensor in options.sensors]]
    if len(samples) * RATE_HZ < BLOCK * rate_hz:
        raise WaysideError(
            f"{path}: holds {1000 * len(samples) // rate_hz} ms of sound, and a clip needs "
            f"{BLOCK_MS} ms. Remove it, or copy it again if it is cut off."
        )
    if sound.riff.runs_on:
        warn(f"{path}: its recorder never wrote its length. Using all the sound that is there.")
    if sound.damaged:
        warn(f"{path}: is cut off. Using the {len(samples) / rate_hz:.1f} s that are there.")
    if rate_hz != RATE_HZ:
        from scipy.signal import resample_poly

        common = math.gcd(RATE_HZ, rate_hz)
        samples = resample_poly(samples, RATE_HZ // common, rate_hz // common, padtype="mean")
    return samples * (MID_RAIL * 10 ** (options.gain_cdb / 2000))


def read_clip(path: str | Path, options: AudioOptions | None = None) -> Counts:
    """A sound file as 12-bit counts at 8 kHz, samples by sensors. Warns if silent or clipped."""
    options = options or AudioOptions()
    return checked(to_counts(read_swing(path, options)), path, options)


def checked(counts: Counts, path: str | Path, options: AudioOptions) -> Counts:
    for fault in faults(counts, [SENSORS[sensor] for sensor in options.sensors]):
        warn(f"{path}: {fault}. Check the recording's gain, --gain-db and --channels.")
    return counts


def faults(counts: Counts, sensors: Sequence[str]) -> Iterator[str]:
    """What is wrong with each of a clip's columns."""
    for sensor, column in zip(sensors, counts.T, strict=True):
        clipped = np.mean((column == 0) | (column == 2 * MID_RAIL - 1))
        if clipped > _CLIPPED_SHARE:
            yield f"{clipped:.0%} of the {sensor}'s samples are clipped"
        elif column.std() < 1:
            yield f"the {sensor} is silent, at under one count"
