"""Telling a whole recording from a clip of one vehicle."""

from pathlib import Path

from wayside.audio.clips import MAX_CLIP_S
from wayside.audio.decoding import length_s
from wayside.audio.folder import files_of, is_sound
from wayside.errors import WaysideError, warn

_ONE_VEHICLE_S = 12  # a vehicle is loud for 5 to 10 s


def check_lengths(path: Path, model: Path) -> None:
    """Point to `wayside count` if sound that is to get one label a file may hold many vehicles."""
    if not is_sound(path):
        return
    folder, names = files_of(path)
    lengths_s = {folder / name: length_s(folder / name, MAX_CLIP_S) for name in names}
    longest = max(lengths_s, key=lengths_s.__getitem__)
    lasts_s = lengths_s[longest]
    lasts = f"over {MAX_CLIP_S}" if lasts_s > MAX_CLIP_S else f"{lasts_s:.0f}"
    advice = (
        f"{longest}: lasts {lasts} s, and `classify` gives a file one label. "
        f"For a row for each vehicle in it, run `wayside count {longest} --model {model}`."
    )
    if lasts_s > MAX_CLIP_S:
        raise WaysideError(advice)
    if lasts_s > _ONE_VEHICLE_S:
        warn(advice)
