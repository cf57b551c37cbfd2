"""Cutting a long recording into clips by the labels that Audacity exports."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import soundfile

from wayside.audio.clips import MAX_CLIP_S, AudioOptions, open_sound
from wayside.audio.folder import MAX_CLIPS
from wayside.errors import WaysideError
from wayside.recording.collection import Collection, check_class, check_rolls
from wayside.tables.streams import read_lines
from wayside_node.audio.layout import BLOCK_MS


class Label(NamedTuple):
    start_s: float
    end_s: float
    name: str
    place: str


def parse_labels(lines: Iterable[str], source: str) -> list[Label]:
    """Each line is a start and an end in seconds, and a class, with tabs between them."""
    labels = []
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("\\"):  # that is the last label's frequencies
            continue
        place = f"{source}, line {number}"
        try:
            start, end, name = line.split(None, 2)
            start_s, end_s = float(start.replace(",", ".")), float(end.replace(",", "."))
        except ValueError:
            start_s = end_s = math.nan
        if not 0 <= start_s <= end_s < 1e9:
            raise WaysideError(
                f"{place}: expected a start and an end in seconds, and a class. Name every label "
                "in Audacity, and use File > Export Labels."
            )
        check_class(name.strip(), place)
        labels.append(Label(start_s, end_s, name.strip(), place))
        if len(labels) > MAX_CLIPS:
            raise WaysideError(f"{source}: more than {MAX_CLIPS:,} labels, the limit. Use fewer.")
    if not labels:
        raise WaysideError(f"{source}: holds no label. Export them from Audacity again.")
    return labels


def cut_recording(
    recording: str | Path,
    labels: str | Path,
    folder: str | Path,
    outing: str = "",
    channels: tuple[str, ...] = (),
    around_s: tuple[float, float] = (2.5, 2.5),
    progress: Callable[[int, int], None] | None = None,
) -> list[str]:
    """Add each labelled stretch to the folder as a clip, and return their names.

    A point label takes `around_s` before and after it. Nothing is written unless every label is
    good, and cutting the same recording again replaces its clips.
    """
    check_rolls(around_s)
    parsed = parse_labels(read_lines(labels), str(labels))
    stem = Path(recording).stem
    columns = {"outing": outing or stem}
    if AudioOptions(channels).channels:
        columns["channels"] = " ".join(channels)
    collection, names = Collection(folder), []
    with open_sound(recording) as sound:
        spans = [_frames(label, sound, around_s) for label in parsed]
        whole = sound.subtype in ("PCM_16", "PCM_24", "PCM_32")
        for label, (start, end) in zip(parsed, spans, strict=True):
            sound.seek(start)
            samples = sound.read(end - start, dtype="int32" if whole else "float32")
            at_ms = 1000 * start // sound.samplerate
            names.append(collection.name_for(label.name, f"{columns['outing']}_{stem}_{at_ms:08}"))
            subtype = sound.subtype if whole else "FLOAT"
            collection.add(names[-1], samples, sound.samplerate, subtype, columns)
            if progress:
                progress(len(names), len(spans))
    return names


def _frames(
    label: Label, sound: soundfile.SoundFile, around_s: tuple[float, float]
) -> tuple[int, int]:
    start_s, end_s, rate_hz = label.start_s, label.end_s, sound.samplerate
    if start_s * rate_hz >= sound.frames:
        raise WaysideError(
            f"{label.place}: starts after the recording's end at {sound.frames / rate_hz:.1f} s. "
            "Check that the labels are this recording's."
        )
    if start_s == end_s:
        start_s, end_s = max(0, start_s - around_s[0]), end_s + around_s[1]
    start, end = round(start_s * rate_hz), min(round(end_s * rate_hz), sound.frames)
    if not BLOCK_MS * rate_hz <= 1000 * (end - start) <= 1000 * MAX_CLIP_S * rate_hz:
        raise WaysideError(
            f"{label.place}: lasts {(end - start) / rate_hz:.3f} s, and a clip may last from "
            f"{BLOCK_MS / 1000} to {MAX_CLIP_S} s. Change the label."
        )
    return start, end
