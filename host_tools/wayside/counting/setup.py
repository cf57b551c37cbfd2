"""Which of a recording's channels to listen to, how far apart they are, and at what gain."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from wayside.audio.clips import MAX_GAIN_DB, AudioOptions
from wayside.audio.model import front_end_of
from wayside.counting.opening import openings
from wayside.counting.options import CountOptions
from wayside.counting.pairing import Pairing, pairing_of
from wayside.counting.stream import Stream
from wayside.counting.timeline import Timeline
from wayside.dataset import Floats
from wayside.errors import WaysideError, warn
from wayside.modelfile import Classifier
from wayside_node.audio.framing import SENSORS

MICROPHONE, GEOPHONE = SENSORS
_FAR_FROM_MODEL_DB = 15


@dataclass(frozen=True)
class Setup:
    channels: list[int]
    """This and `geophone` list channels of the files, from 0. These are the microphones'."""
    geophone: list[int]
    pairing: Pairing = field(default_factory=Pairing)
    gain_db: float = 0.0

    @property
    def microphones(self) -> list[int]:
        """The channels that count."""
        return self.channels if self.pairing.geometry else [self.channels[self.pairing.lone]]

    @property
    def spacing_m(self) -> float | None:
        return self.pairing.geometry.spacing_m if self.pairing.geometry else None

    @property
    def by_geophone(self) -> bool:
        """The model has no microphone, so the geophone finds the vehicles too."""
        return self.channels == self.geophone

    def stream(self, timeline: Timeline) -> Stream:
        """Its lanes are the geophone, if there is one, and then the microphones."""
        return Stream(timeline, self.geophone + self.channels, len(self.geophone) + 1)


def set_up(
    name: str, timeline: Timeline, classifier: Classifier | None, options: CountOptions
) -> Setup:
    """What the options leave open, or have wrong, is judged from the first vehicles."""
    trained = front_end_of(classifier, Path(name))[1] if classifier else AudioOptions()
    usual = Counter(source.channels for source, _ in timeline.files).most_common(1)[0][0]
    channels, geophone = _columns(usual, name, trained, options)
    heard = openings(Setup(channels, []).stream(timeline).chunks(), len(channels))
    first = list(islice(heard, 1))
    pairing = Pairing()
    if len(channels) == 2:
        pairing = pairing_of(chain(first, heard), options.spacing_m)
    gain_db = options.gain_db
    if gain_db is None:
        peaks_db = first[0].peaks_db[pairing.lone] if first else np.empty(0)
        gain_db = _gain_db(peaks_db, name, classifier, trained.gain_db)
    return Setup(channels, geophone, pairing, gain_db)


def _columns(
    count: int, name: str, trained: AudioOptions, options: CountOptions
) -> tuple[list[int], list[int]]:
    channels: Sequence[str] = options.channels
    paired = options.spacing_m is not None or options.lanes_m is not None or options.known_kmh
    if len(channels) > count:
        raise WaysideError(f"{name}: has {count} channels, and --channels names {len(channels)}.")
    if MICROPHONE not in trained.file_channels:  # the geophone then finds the vehicles too
        named = channels if GEOPHONE in channels else trained.file_channels
        only = [min(named.index(GEOPHONE), count - 1)]
        return only, only
    if not channels:
        # The model's geophone is where its clips had it, unless that leaves too few microphones.
        channels = [MICROPHONE] * count
        if GEOPHONE in trained.file_channels[:count] and count > 1 + bool(paired):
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
    peaks_db: Floats, name: str, classifier: Classifier | None, stated_db: float
) -> float:
    trained_db = _vehicle_db(classifier) if classifier else None
    if trained_db is None or not len(peaks_db):
        return 0.0
    wanted_db = trained_db - float(np.median(peaks_db))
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
