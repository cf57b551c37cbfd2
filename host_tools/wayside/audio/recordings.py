"""Clips as a Dataset: one row a clip, with altered copies that only training sees."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wayside.audio.clips import AudioOptions, read_clip
from wayside.audio.decoding import open_sound
from wayside.audio.features import NAMES, Rows, codes_of, running_rows
from wayside.audio.folder import indexed, labelled_files, stated_channels
from wayside.audio.road import references
from wayside.audio.windows import about_passing
from wayside.dataset import Attribute, Dataset, Floats, Ints
from wayside.errors import WaysideError, warn
from wayside.tables.table import fold
from wayside_node.audio.framing import SENSORS, WINDOW_BLOCKS
from wayside_node.audio.reference import SETTLED
from wayside_sim.sound import BACKGROUND, synthetic_clips
from wayside_sim.sound.counts import Counts, to_counts, to_swing
from wayside_sim.twins import audio_twin

Measure = Callable[[NDArray[Any], int], NDArray[Any]]
"""From one sensor's swing about zero, and which sensor it is, to blocks by measures."""

_ALTERED = 2  # copies of each clip as another microphone would have heard it
_GAIN_DB = 6
_GEOPHONE_HZ = 2000
_TILT = 0.2  # of a first difference: up to 3.5 dB from the lowest band to the highest
_NOISE_BELOW_DB = (20, 40)


@dataclass(frozen=True, eq=False, kw_only=True)
class Recordings(Dataset):
    """`x` has each clip as it was recorded: all of it, or the window that `options` asks for."""

    options: AudioOptions
    copies: Floats
    """Clips by copies by attributes: cut short, or with another gain, response and noise."""
    windows: tuple[Rows, ...]
    """For each clip, its row after each listening window. The last is the whole clip's."""
    blocks: Ints
    """Each clip's length."""
    grouped_by_copies: bool = False
    """Whether `groups` only keeps files of one sound together."""

    def take(self, rows: Ints | NDArray[np.bool_]) -> Self:
        windows = tuple(self.windows[row] for row in np.arange(len(self))[rows])
        return replace(
            super().take(rows), copies=self.copies[rows], windows=windows, blocks=self.blocks[rows]
        )

    def for_training(self) -> Dataset:
        """The clips and their copies. Each copy is in its clip's group, so no fold parts them."""
        groups = np.arange(len(self))
        if self.groups is not None:
            # Given a class within one group, the learner would drop all groups, and so part them.
            spread = [len(set(self.groups[self.y == y])) > 1 for y in range(len(self.classes))]
            groups = np.where(np.array(spread)[self.y], self.groups + len(self), groups)
        each = self.copies.shape[1]
        return Dataset(
            self.source,
            self.attributes,
            np.vstack([self.x, self.copies.reshape(-1, len(self.attributes))]),
            self.classes,
            np.append(self.y, self.y.repeat(each)),
            np.append(groups, groups.repeat(each)),
        )


def as_the_node(swing: NDArray[Any], sensor: int) -> NDArray[Any]:
    return audio_twin.measure(to_counts(swing), sensor)


def from_clips(
    source: str,
    swings: Iterable[NDArray[Any]],
    labels: Sequence[str],
    options: AudioOptions,
    groups: Sequence[str] | None = None,
    seed: int = 0,
    measure: Measure = as_the_node,
) -> Recordings:
    """Recordings of clips in memory, each samples by sensors, in counts about zero."""
    random = np.random.default_rng(seed)
    sensors, codes = options.sensors, codes_of(options.sensors, options.against_road)
    windows, copies, blocks = [], [], []
    for swing in swings:
        heard = [
            [measure(column, sensor) for column, sensor in zip(version.T, sensors, strict=True)]
            for version in (swing, *(_altered(swing, random) for _ in range(_ALTERED)))
        ]
        whole, heard = heard, [_windowed(measures, options) for measures in heard]
        rows = running_rows(heard[0], sensors, codes)
        blocks.append(len(rows))
        windows.append(_after_each_window(rows))
        if options.half_window:
            shift = int(random.integers(-options.half_window, options.half_window + 1))
            # A pass may be placed off its loudest moment, cut short, or drawn out.
            others = [_windowed(whole[0], options, shift), _cut_short(heard[1], random), whole[2]]
        else:
            others = [_cut_short(measures, random) for measures in heard]
        parts = heard[1:] + others
        copies.append(np.array([running_rows(measures, sensors, codes)[-1] for measures in parts]))
    classes, y = np.unique(labels, return_inverse=True)
    recordings = Recordings(
        source,
        tuple(Attribute(NAMES[code]) for code in codes),
        np.array([rows[-1] for rows in windows], dtype=float),
        tuple(classes.tolist()),
        y,
        None if groups is None else np.unique(groups, return_inverse=True)[1],
        options=options,
        copies=np.array(copies, dtype=float),
        windows=tuple(windows),
        blocks=np.array(blocks),
    )
    return _against_their_roads(recordings) if options.against_road else recordings


def _against_their_roads(clips: Recordings) -> Recordings:
    vehicles = np.array([fold(name) != BACKGROUND for name in clips.classes])[clips.y]
    if vehicles.sum() < SETTLED:
        raise WaysideError(
            f"{clips.source}: has {vehicles.sum()} vehicles, and --against-road needs {SETTLED} "
            "to show the road. Add clips."
        )
    roads = [None] * len(clips) if clips.groups is None else clips.groups.tolist()
    usual = references(clips.x, roads, vehicles)
    windows = (rows - own.astype(int) for rows, own in zip(clips.windows, usual, strict=True))
    return replace(
        clips, x=clips.x - usual, copies=clips.copies - usual[:, None], windows=tuple(windows)
    )


def _after_each_window(rows: Rows) -> Rows:
    return np.vstack([rows[WINDOW_BLOCKS - 1 : -1 : WINDOW_BLOCKS], rows[-1:]])


def _windowed(
    measures: list[NDArray[Any]], options: AudioOptions, shift: int = 0
) -> list[NDArray[Any]]:
    blocks = about_passing(measures[0], options.sensors[0], options.half_window, shift)
    return [of_sensor[blocks] for of_sensor in measures]


def _altered(swing: NDArray[Any], random: np.random.Generator) -> NDArray[Any]:
    sensors = swing.shape[1]
    swing = swing - swing.mean(axis=0)
    swing[1:] += random.uniform(-_TILT, _TILT, sensors) * swing[:-1]
    noise_rms = swing.std(axis=0) * 10 ** (-random.uniform(*_NOISE_BELOW_DB, sensors) / 20)
    noise = random.standard_normal(swing.shape, dtype=np.float32) * noise_rms
    return (swing + noise) * 10 ** (random.uniform(-_GAIN_DB, _GAIN_DB, sensors) / 20)


def _cut_short(measures: list[NDArray[Any]], random: np.random.Generator) -> list[NDArray[Any]]:
    """As a node hears a vehicle that woke it late, or at the end of a stretch."""
    blocks = len(measures[0])
    first = int(random.integers(blocks // 3 + 1))
    end = random.integers(min(first + WINDOW_BLOCKS, blocks), blocks + 1)
    return [of_sensor[first:end] for of_sensor in measures]


def load_recordings(
    folder: str | Path,
    group: str | None = None,
    options: AudioOptions | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Recordings:
    """Read a folder with a subfolder for each class. `group` is a column of its clips.csv."""
    folder = Path(folder)
    names, labels = labelled_files(folder)
    groups = indexed(folder, group, names) if group else None
    stated = options or AudioOptions()
    stated = replace(stated, channels=stated.channels or stated_channels(folder))
    if not stated.channels:
        with open_sound(folder / names[0]) as sound:
            if sound.channels > 1:
                warn(
                    f"{folder / names[0]}: has {sound.channels} channels. Taking the first of "
                    "each file as the microphone; --channels says otherwise."
                )
            elif sound.rate_hz <= _GEOPHONE_HZ:
                warn(
                    f"{folder / names[0]}: {sound.rate_hz} Hz is slow for a microphone. For a "
                    "geophone's recordings, give --channels geophone."
                )
    digests: list[bytes] = []

    def swings() -> Iterator[NDArray[Any]]:
        for done, name in enumerate(names):
            counts = read_clip(folder / name, stated)
            digests.append(hashlib.sha256(counts.tobytes()).digest())
            yield to_swing(counts)
            if progress:
                progress(done + 1, len(names))

    recordings = from_clips(str(folder), swings(), labels, stated, groups, seed)
    return _with_copies_together(recordings, [folder / name for name in names], digests)


def _with_copies_together(
    recordings: Recordings, paths: list[Path], digests: list[bytes]
) -> Recordings:
    """One sound in two folds would be tested on a model that has heard it."""
    first_of: dict[bytes, int] = {}
    pairs = [(first_of.setdefault(digest, at), at) for at, digest in enumerate(digests)]
    pairs = [(first, copy) for first, copy in pairs if first != copy]
    if not pairs:
        return recordings
    groups = np.arange(len(paths)) if recordings.groups is None else recordings.groups.copy()
    for first, copy in pairs:
        groups[groups == groups[copy]] = groups[first]
    first, copy = max(pairs, key=lambda pair: recordings.y[pair[0]] != recordings.y[pair[1]])
    warn(
        f"{paths[copy]}: is the same sound as {paths[first]}"
        f"{', in another class' * int(recordings.y[first] != recordings.y[copy])}. Remove one. "
        f"Copies ({len(pairs)} in all) are kept in the same fold as their originals."
    )
    return replace(recordings, groups=groups, grouped_by_copies=recordings.groups is None)


def synthetic_recordings(count: int, seed: int = 0, background: bool = False) -> Recordings:
    """`wayside_sim.sound.synthetic_clips`, ready to train on."""
    clips, labels = synthetic_clips(count, seed, background)
    return from_clips("synthetic", map(to_swing, clips), labels, AudioOptions(SENSORS), seed=seed)


def clip_windows(clip: Counts, sensors: Sequence[int], codes: Sequence[int]) -> Rows:
    """A clip's row after each listening window and at its end."""
    measures = [
        audio_twin.measure(lane, sensor) for lane, sensor in zip(clip.T, sensors, strict=True)
    ]
    return _after_each_window(running_rows(measures, sensors, codes))
