"""Which of a recording's channels to listen to, how far apart they are, and at what gain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wayside.audio.clips import MAX_GAIN_DB, SKIP, AudioOptions
from wayside.audio.model import front_end_of
from wayside.counting.opening import Opening, opening_of
from wayside.counting.reading import pieces
from wayside.counting.treble import merged_from_hz, without_treble
from wayside.errors import WaysideError, suggest, warn
from wayside.modelfile import Classifier
from wayside_node.audio.framing import SENSORS
from wayside_sim.sound.counts import to_counts
from wayside_sim.sound.passes import SPACING_M, PassFinder

MICROPHONE, GEOPHONE = SENSORS
LANES_M = (0.5, 50.0)
_TRIED_M = (0.3, 0.24, 0.18, 0.14, 0.1, 0.4, 0.5)
_QUIET_DB = 15  # over one count: below it, rounding to counts loses the quiet sound
_LOUD_DB = 60  # above it the converter's range clips
_ROOM_DB = 6
_FAR_FROM_MODEL_DB = 15
_DEAD_SHARE = 0.01  # of the other channel's rms


@dataclass(frozen=True)
class CountOptions:
    spacing_m: float | None = None
    """Between the two microphones, along the road. By default it is judged from the sound."""
    lanes_m: tuple[float, float] | None = None
    """To the lane going right, and to the lane going left. Without them there is no speed."""
    channels: tuple[str, ...] = ()
    """Each file channel's sensor, or "-" to skip it. "microphone" may come twice."""
    gain_db: float | None = None
    """From the file to ADC counts. By default it is judged from the sound and the model."""

    def __post_init__(self) -> None:
        if self.spacing_m is not None and not SPACING_M[0] <= self.spacing_m <= SPACING_M[1]:
            raise WaysideError(
                f"--spacing-m {self.spacing_m:g}: give metres, from {SPACING_M[0]} to "
                f"{SPACING_M[1]}. The best spacing is 0.3."
            )
        lanes_m = (LANES_M[0],) * 2 if self.lanes_m is None else self.lanes_m
        if len(lanes_m) != 2 or not all(LANES_M[0] <= m <= LANES_M[1] for m in lanes_m):
            raise WaysideError(
                "--lanes-m: give the metres to the lane going right and to the lane going left, "
                f"each from {LANES_M[0]} to {LANES_M[1]:g}, as in 5,8.5."
            )
        for name in set(self.channels) - {*SENSORS, SKIP}:
            raise WaysideError(f"--channels: no sensor {name!r}. {suggest(name, SENSORS)}")
        microphones, geophones = map(self.channels.count, SENSORS)
        if self.channels and not (microphones <= 2 and geophones <= 1 <= microphones + geophones):
            raise WaysideError(
                "--channels: name one or two microphones and at most one geophone, as in "
                "microphone,-,microphone."
            )
        if not abs(self.gain_db or 0) <= MAX_GAIN_DB:
            raise WaysideError(f"--gain-db: choose from -{MAX_GAIN_DB} to {MAX_GAIN_DB}.")


@dataclass(frozen=True)
class Setup:
    microphones: list[int]
    """This and `geophone` list channels of the file, from 0."""
    geophone: list[int]
    spacing_m: float | None
    gain_db: float
    merged_hz: int | None = None
    """Above it, compression has made the two channels alike."""


def set_up(
    name: str, channels: int, classifier: Classifier | None, options: CountOptions
) -> Setup:
    """What the options leave open is judged from the recording's opening."""
    trained = front_end_of(classifier, Path(name))[1] if classifier else AudioOptions()
    microphones, geophone = _columns(channels, name, trained, options)
    opening = opening_of(pieces(name, microphones))
    if opening and len(microphones) == 2 and (fault := _fault(opening, microphones)):
        warn(f"{name}: {fault[0]}, so it is counted as one microphone, with no direction.")
        microphones = [fault[1]]
        opening = opening_of(pieces(name, microphones))
    if not opening:
        warn(f"{name}: holds no sound. Check the recorder, and --channels.")
        return Setup(microphones[:1], geophone, None, options.gain_db or 0.0)
    gain_db = options.gain_db
    if gain_db is None:
        gain_db = _gain_db(opening, name, classifier, trained.gain_db)
    if len(microphones) == 1:
        return Setup(microphones, geophone, None, gain_db)
    merged_hz = merged_from_hz(opening.excerpt)
    excerpt = without_treble(opening.excerpt, merged_hz)
    spacing_m = options.spacing_m or _spacing_m(replace(opening, excerpt=excerpt), gain_db, name)
    if not spacing_m:
        return Setup(microphones[:1], geophone, None, gain_db)
    if merged_hz:
        warn(
            f"{name}: its channels are alike above {merged_hz:,} Hz, as hard compression leaves "
            "them, so only the sound below is followed. WAV or FLAC is better."
        )
    return Setup(microphones, geophone, spacing_m, gain_db, merged_hz)


def _columns(
    count: int, name: str, trained: AudioOptions, options: CountOptions
) -> tuple[list[int], list[int]]:
    channels: Sequence[str] = options.channels
    paired = options.spacing_m is not None or options.lanes_m is not None
    if len(channels) > count:
        raise WaysideError(f"{name}: has {count} channels, and --channels names {len(channels)}.")
    if MICROPHONE not in trained.file_channels:  # the geophone then finds the vehicles too
        named = channels if GEOPHONE in channels else trained.file_channels
        only = [min(named.index(GEOPHONE), count - 1)]
        return only, only
    if not channels:
        # The model's geophone is where its clips had it, unless that leaves too few microphones.
        channels = [MICROPHONE] * count
        if GEOPHONE in trained.file_channels[:count] and count > 1 + paired:
            channels[trained.file_channels.index(GEOPHONE)] = GEOPHONE
    microphones, geophone = ([i for i, c in enumerate(channels) if c == s] for s in SENSORS)
    if not microphones:
        raise WaysideError("--channels: name a microphone, as in -,microphone.")
    if len(microphones) > 2:
        warn(f"{name}: has {count} channels. Using the first two; --channels says otherwise.")
    if paired and len(microphones) < 2:
        warn(f"{name}: direction and speed need two microphones, and it has one.")
    if GEOPHONE not in trained.file_channels:
        geophone = []
    elif not geophone:
        raise WaysideError(
            f"{name}: has no channel for a geophone, which the model uses. Name it in --channels, "
            "or use a model of the microphone alone."
        )
    return microphones[:2], geophone


def _fault(opening: Opening, microphones: list[int]) -> tuple[str, int] | None:
    """Why the two channels are not two microphones, and the one to use."""
    first, second = np.diff(opening.excerpt, axis=0).T
    if second.std() <= _DEAD_SHARE * first.std():
        return f"channel {microphones[1] + 1} is silent", microphones[0]
    if first.std() <= _DEAD_SHARE * second.std():
        return f"channel {microphones[0] + 1} is silent", microphones[1]
    if abs(np.corrcoef(first, second)[0, 1]) > 0.98:
        return "its two channels are the same sound", microphones[0]
    return None


def _vehicle_db(classifier: Classifier) -> float | None:
    """How loud the model's vehicles were, or None if it makes no use of the level."""
    names, model = [attribute.name for attribute in classifier.attributes], classifier.model
    if "mic_level" not in names:
        return None
    if isinstance(stated_db := classifier.info.get("vehicle_db"), int):
        return stated_db
    level = names.index("mic_level")  # the cuts of a model that does not say lie about its levels
    cuts_cdb = np.array(model.edges(level)) / 10 ** model.scales[level]
    return float(cuts_cdb.mean()) / 100 if len(cuts_cdb) else None


def _gain_db(
    opening: Opening, name: str, classifier: Classifier | None, stated_db: float
) -> float:
    trained_db = _vehicle_db(classifier) if classifier else None
    if trained_db is None or opening.peak_db is None:
        # The level matters only in that it must fit the converter's range.
        gain_db = max(0.0, _QUIET_DB + _ROOM_DB - opening.quiet_db)
        gain_db *= opening.quiet_db < _QUIET_DB
        return math.floor(min(gain_db, _LOUD_DB - opening.loud_db, MAX_GAIN_DB))
    wanted_db = trained_db - opening.peak_db
    # A model's gain brings its clips' recorder to the node's level. This may be either's sound.
    gain_db = min(stated_db, 0.0, key=lambda gain_db: abs(gain_db - wanted_db))
    if abs(gain_db - wanted_db) > _FAR_FROM_MODEL_DB:
        gain_db = round(np.clip(wanted_db, -MAX_GAIN_DB, MAX_GAIN_DB))
    if gain_db != stated_db:
        warn(
            f"{name}: its vehicles are as loud as the model's at a gain of {gain_db:g} dB, so "
            f"that is used in place of the model's {stated_db:g} dB. --gain-db says otherwise."
        )
    return gain_db


def _spacing_m(opening: Opening, gain_db: float, name: str) -> float | None:
    """The spacing at which the loudest passes sweep most clearly, or None if they do not."""
    counts = to_counts((opening.excerpt - opening.excerpt.mean(axis=0)) * 10 ** (gain_db / 20))
    strengths = {}
    for spacing_m in _TRIED_M:
        finder = PassFinder(2, spacing_m)
        passes = finder.feed(counts) + finder.finish()
        found = sorted(one.strength for one in passes if one.direction)
        strengths[spacing_m] = found[-max(1, opening.peaks) :]
    best_m = max(strengths, key=lambda spacing_m: sum(strengths[spacing_m]))
    if opening.peaks >= 4 and len(strengths[best_m]) < opening.peaks / 4:
        warn(
            f"{name}: its loudest sounds do not sweep from one channel to the other, so it is "
            "counted as one microphone. If the two were apart along the road, give --spacing-m."
        )
        return None
    warn(f"{name}: taking its microphones to be {best_m} m apart. --spacing-m says otherwise.")
    return best_m
