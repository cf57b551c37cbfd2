"""Recordings as training data, with the features that the node computes, bit for bit."""

from wayside.audio.clips import AudioOptions, read_clip
from wayside.audio.folder import is_sound
from wayside.audio.model import load_clips, recording_rows, with_front_end
from wayside.audio.recordings import Recordings, load_recordings, synthetic_recordings
from wayside.audio.stopping import STOP_BYTES, stopped_rows, with_margin_stop

__all__ = [
    "STOP_BYTES",
    "AudioOptions",
    "Recordings",
    "is_sound",
    "load_clips",
    "load_recordings",
    "read_clip",
    "recording_rows",
    "stopped_rows",
    "synthetic_recordings",
    "with_front_end",
    "with_margin_stop",
]
