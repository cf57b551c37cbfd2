"""Telling a whole recording from a clip of one vehicle."""

from pathlib import Path

from wayside.audio.clips import MAX_CLIP_S, open_sound
from wayside.audio.folder import files_of, is_sound
from wayside.errors import WaysideError, warn

_ONE_VEHICLE_S = 12  # a vehicle is loud for 5 to 10 s


def check_lengths(path: Path, model: Path) -> None:
    """Point to `wayside count` if sound that is to get one label a file may hold many vehicles."""
    if not is_sound(path):
        return
    folder, names = files_of(path)
    lengths_s = {}
    for name in names:
        with open_sound(folder / name) as sound:
            lengths_s[folder / name] = sound.frames / sound.samplerate
    longest = max(lengths_s, key=lengths_s.__getitem__)
    advice = (
        f"{longest}: lasts {lengths_s[longest]:,.0f} s, and `classify` gives a file one label. "
        f"For a row for each vehicle in it, run `wayside count {longest} --model {model}`."
    )
    if lengths_s[longest] > MAX_CLIP_S:
        raise WaysideError(advice)
    if lengths_s[longest] > _ONE_VEHICLE_S:
        warn(advice)
