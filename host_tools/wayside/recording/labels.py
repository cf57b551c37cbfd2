"""Cutting a long recording into clips by its labels."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from wayside.audio.clips import MAX_CLIP_S, AudioOptions
from wayside.audio.decoding import length_s, open_sound, read_stretch
from wayside.errors import WaysideError, warn
from wayside.recording.collection import UNDONE, Collection, check_rolls
from wayside.recording.label_file import Label, parse_labels, read_labels
from wayside_node.audio.framing import BLOCK_MS

__all__ = ["Label", "cut_recording", "parse_labels"]

_SOURCE = "cut_from"
_PRINT_FRAMES = 1 << 16
_SUBTYPES = {"pcm_s16": "PCM_16", "pcm_s24": "PCM_24", "pcm_s32": "PCM_32", "flac": "PCM_24"}


def cut_recording(
    recording: str | Path,
    labels: str | Path,
    folder: str | Path,
    outing: str = "",
    channels: tuple[str, ...] = (),
    around_s: tuple[float, float] = (2.5, 2.5),
    progress: Callable[[int, int], None] | None = None,
    keep: bool = False,
) -> list[str]:
    """Add each labelled stretch to the folder as a clip, and return their names.

    A point label takes `around_s` before and after it. Nothing is written unless every label is
    good. Clips that were cut from this recording before are withdrawn, unless `keep`.
    """
    check_rolls(around_s)
    parsed = read_labels(labels)
    stem = Path(recording).stem
    columns = {"outing": outing or stem}
    if AudioOptions(channels).channels:
        columns["channels"] = " ".join(channels)
    collection = Collection(folder)
    with open_sound(recording) as sound:
        rate_hz, subtype = sound.rate_hz, _SUBTYPES.get(sound.codec[:7], "FLOAT")
    frames = round(length_s(recording) * rate_hz)
    spans = [_frames(label, rate_hz, frames, around_s) for label in parsed]
    columns[_SOURCE] = source = _fingerprint(recording, rate_hz, frames)
    sources = collection.column(_SOURCE)

    def name_for(label: str, at_ms: int) -> str:
        name = collection.name_for(label, f"{columns['outing']}_{stem}_{at_ms:08}")
        if sources.get(name, "") in ("", source):
            return name
        return collection.name_for(label, f"{stem}_{source}_{at_ms:08}")

    names = [
        name_for(label.name, 1000 * start // rate_hz)
        for label, (start, _) in zip(parsed, spans, strict=True)
    ]
    earlier = () if keep else _cut_before(sources, source, name_for)
    stale = [name for name in set(earlier) - set(names) if (collection.folder / name).exists()]
    collection.list_clips(names, columns)
    for done, (name, (start, end)) in enumerate(zip(names, spans, strict=True), 1):
        samples = read_stretch(recording, start / rate_hz, (end - start) / rate_hz)
        collection.write(name, samples, rate_hz, subtype)
        if progress:
            progress(done, len(spans))
    if stale:
        collection.withdraw(*stale)
        warn(
            f"{labels}: lacks {len(stale)} of the clips cut from {recording} before. They are now "
            f"under {collection.folder / UNDONE}. To add to earlier labels, give --keep."
        )
    return names


def _fingerprint(recording: str | Path, rate_hz: int, frames: int) -> str:
    """Tells recordings apart, since recorders use the same names again and users rename files."""
    middle = read_stretch(recording, frames // 2 / rate_hz, _PRINT_FRAMES / rate_hz).tobytes()
    return "r" + hashlib.sha256(b"%d" % frames + middle).hexdigest()[:10]


def _cut_before(
    sources: Mapping[str, str], source: str, name_for: Callable[[str, int], str]
) -> Iterator[str]:
    for name, cut_from in sources.items():
        label, at_ms = name.partition("/")[0], Path(name).stem.rpartition("_")[2]
        # Version 0.1.0 kept no fingerprint, so its clips are known by their names.
        named = not cut_from and at_ms.isdecimal() and name == name_for(label, int(at_ms))
        if (cut_from == source or named) and name.count("/") == 1 and label.strip("."):
            yield name


def _frames(
    label: Label, rate_hz: int, frames: int, around_s: tuple[float, float]
) -> tuple[int, int]:
    start_s, end_s = label.start_s, label.end_s
    if start_s * rate_hz >= frames:
        raise WaysideError(
            f"{label.place}: starts after the recording's end at {frames / rate_hz:.1f} s. "
            "Check that the labels are this recording's."
        )
    if start_s == end_s:
        start_s, end_s = max(0, start_s - around_s[0]), end_s + around_s[1]
    start, end = round(start_s * rate_hz), min(round(end_s * rate_hz), frames)
    if not BLOCK_MS * rate_hz <= 1000 * (end - start) <= 1000 * MAX_CLIP_S * rate_hz:
        raise WaysideError(
            f"{label.place}: lasts {(end - start) / rate_hz:.3f} s, and a clip may last from "
            f"{BLOCK_MS / 1000} to {MAX_CLIP_S} s. Change the label."
        )
    return start, end
