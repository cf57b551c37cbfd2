"""Writing the front end into a model, and reading recordings the way that a model says."""

import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from wayside.audio.clips import SKIP, AudioOptions, checked, read_clip, read_swing
from wayside.audio.features import NAMES
from wayside.audio.folder import files_of, labelled_files, stated_channels
from wayside.audio.recordings import clip_windows
from wayside.audio.road import against_road, without_gain
from wayside.audio.windows import window_of
from wayside.dataset import Floats
from wayside.errors import WaysideError
from wayside.modelfile import Classifier, with_sections
from wayside.tables.table import fold
from wayside_node.audio import framing, front_end, passes, reference
from wayside_node.audio.front_end import FrontEnd
from wayside_sim.sound import BACKGROUND, Counts
from wayside_sim.sound.counts import MID_RAIL, to_counts

UNSURE_PERCENT = 50  # below this, the label is more likely wrong than right


def with_front_end(blob: bytes, options: AudioOptions) -> bytes:
    """The model file, with the section that makes a node compute its attributes from sound."""
    classifier = Classifier(blob)
    code_of = {name: code for code, name in NAMES.items()}
    classes = [fold(name) for name in classifier.classes]
    head = struct.pack(
        front_end.HEAD,
        front_end.VERSION,
        UNSURE_PERCENT,
        classes.index(BACKGROUND) if BACKGROUND in classes else -1,
        framing.RATE_HZ,
        framing.BLOCK,
        options.gain_cdb,
        len(options.file_channels),
    )
    channels = bytes(
        front_end.UNUSED if name == SKIP else framing.SENSORS.index(name)
        for name in options.file_channels
    )
    codes = bytes(code_of[attribute.name] for attribute in classifier.attributes)
    if options.half_window:
        blob = with_sections(blob, {passes.TAG: bytes((1, options.half_window))}, required=False)
    if options.against_road:
        blob = with_sections(blob, {reference.TAG: bytes((reference.VERSION,))})
    return with_sections(blob, {front_end.TAG: head + channels + codes})


def front_end_of(classifier: Classifier, path: Path) -> tuple[FrontEnd, AudioOptions]:
    """The model's front end, and how it says to read the recordings at `path`."""
    if classifier.model.section(front_end.TAG) is None:
        raise WaysideError(
            f"{path}: these are recordings, and {classifier.name} was trained on a table. "
            "Give it a table, or train a model on recordings."
        )
    front = FrontEnd(classifier.model)
    if not all(code in NAMES for code in front.codes):
        raise classifier.model.damaged("section FRNT")
    used = {channel.sensor: framing.SENSORS[channel.sensor] for channel in front.channels}
    channels = [used.get(sensor, SKIP) for sensor in front.file_channels]
    while channels[-1] == SKIP:
        channels.pop()
    windowed = passes.TAG in classifier.model.sections
    window_ms = 2 * framing.BLOCK_MS * passes.half_window_of(classifier.model) if windowed else 0
    return front, AudioOptions(
        tuple(channels), front.gain_cdb / 100, window_ms, classifier.against_road
    )


def recording_rows(
    classifier: Classifier, path: str | Path, progress: Callable[[int, int], None] | None = None
) -> tuple[list[str], Floats]:
    """The names of a sound file or of a folder's, and their rows of the model's attributes.

    For a model that measures against the road, the clips are taken as one road's.
    """
    names, clips = window_rows(classifier, path, progress)
    x = np.array([rows[-1] for rows in clips])
    if not classifier.against_road:
        return names, x
    readings = against_road(classifier, x.astype(np.int32))
    if readings is None:
        raise WaysideError(
            f"{path}: {classifier.name} measures each vehicle against the others of its road, "
            f"so it needs {reference.SETTLED} clips at least, and there are {len(names)}. Give it "
            "a folder of one road's clips, or give a whole recording to `wayside count`."
        )
    return names, readings.astype(float)


def window_rows(
    classifier: Classifier, path: str | Path, progress: Callable[[int, int], None] | None = None
) -> tuple[list[str], list[Floats]]:
    """The clips' names, and each one's own row after every listening window."""
    front, options = front_end_of(classifier, Path(path))
    folder, names = files_of(Path(path))
    clips = []
    for name in names:
        clip, gain_db = _read(folder / name, options)
        rows = clip_windows(window_of(clip, options), options.sensors, front.codes)
        clips.append(without_gain(rows, list(front.codes), gain_db))
        if progress:
            progress(len(clips), len(names))
    return names, clips


def _read(path: Path, options: AudioOptions) -> tuple[Counts, float]:
    """A clip, and the gain that was added to it.

    A model that measures against the road suits any recorder, so its clips fill the 12 bits.
    """
    if not options.against_road:
        return read_clip(path, options), 0
    swing = read_swing(path, options)
    peak = np.abs(swing).max()
    gain = 2 ** np.floor(np.log2(MID_RAIL / peak)) if peak else 1
    return checked(to_counts(swing * gain), path, options), 20 * np.log10(gain)


def load_clips(
    folder: str | Path, classifier: Classifier | None = None
) -> tuple[list[Counts], list[str]]:
    """A folder's clips and their classes, to play to a node that runs `classifier`.

    Each clip has a column for the microphone and one for the geophone, silent if not in use.
    """
    folder = Path(folder)
    if classifier:
        options = front_end_of(classifier, folder)[1]
    else:
        options = AudioOptions(stated_channels(folder))
    names, labels = labelled_files(folder)
    clips = []
    for name in names:
        counts = read_clip(folder / name, options)
        clips.append(np.full((len(counts), len(framing.SENSORS)), MID_RAIL, dtype=np.uint16))
        clips[-1][:, options.sensors] = counts
    return clips, labels
